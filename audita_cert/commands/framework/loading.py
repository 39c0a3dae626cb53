"""Importing the command that was chosen, and no other."""

from argparse import Namespace
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from audita_check.errors import InputError


class Extra(NamedTuple):
    name: str
    need: str


LSP = Extra("lsp", "the language server needs pygls")
EXTRAS = {
    "aiohttp": Extra("server", "a server needs aiohttp"),
    "prometheus_client": Extra("server", "the recorder needs prometheus-client"),
    "rfc3161_client": Extra("timestamp", "a time stamp needs rfc3161-client"),
    **dict.fromkeys(("anyio", "mcp", "mcp_types", "starlette", "uvicorn"), Extra("mcp", "this needs the MCP SDK")),
    "pygls": LSP,
    "lsprotocol": LSP,
}
"""The optional libraries that a command's file may import, each with the extra that installs it."""


def load(name: str) -> Callable[[Namespace], int]:
    run: Callable[[Namespace], int] = module(name).run
    return run


def module(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if (extra := EXTRAS.get((error.name or "").partition(".")[0])) is None:
            raise
        raise InputError(extra.need, f"run `pip install 'audita-cert[{extra.name}]'`") from None
