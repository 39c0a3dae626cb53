"""The public surface, as the text that tests/engine/commands/surface.txt keeps: commands, Python names and HTTP routes.

Each line that is not indented names a thing, and the lines under it are its parts.
"""

import argparse
import ast
import asyncio
import inspect
import re
import tempfile
from collections.abc import Iterator
from contextlib import closing
from importlib import import_module
from pathlib import Path

from audita_cert.cli import STATUSES, build_parser
from audita_check.cli import build_parser as build_checker
from tests.support import ROOT

SNAPSHOT = Path(__file__).with_name("surface.txt")
REQUIRED = ", required"

Surface = dict[str, list[str]]


def arguments_of(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    return [each for each in parser._actions if each.dest != "help" and each.nargs != argparse.PARSER]


def commands() -> Surface:
    found = {}
    for parser in [build_checker(), *build_parser().walk()]:
        positionals = [each for each in arguments_of(parser) if not each.option_strings]
        parts = [
            part for number, each in enumerate(positionals, 1) for part in _argument(f"{number}. {each.metavar}", each)
        ]
        for flag, action in sorted((flag, each) for each in arguments_of(parser) for flag in each.option_strings):
            parts += _argument(flag if action.nargs == 0 else f"{flag} {action.metavar}", action)
        found[parser.prog] = parts
    found["audita"] += [f"exits {status}" for status in STATUSES]
    return found


def _argument(name: str, action: argparse.Action) -> Iterator[str]:
    is_plain = action.nargs == 0 or action.default in (None, []) or action.dest == "jobs"  # That is the machine's.
    required = action.required and action.nargs not in ("?", "*")
    yield name + REQUIRED * required + ("" if is_plain else f" = {action.default}")
    if isinstance(action, argparse._AppendAction) or action.nargs in ("+", "*"):
        yield f"{name} may be repeated"
    yield from (f"{name} may be {choice}" for choice in action.choices or ())


def listed() -> dict[str, list[str]]:
    """For each module that docs/api.md has a heading for, what the first column of its tables holds."""
    sections = re.split(r"^## ", (ROOT / "docs/api.md").read_text(encoding="utf-8"), flags=re.MULTILINE)
    return {
        name[1]: [each for cell in re.findall(r"^\| (`.*?`) \|", text, re.MULTILINE) for each in cell.split("`")[1::2]]
        for text in sections
        if (name := re.match(r"`([\w.]+)`\n", text))
    }


def public_names() -> dict[str, set[str]]:
    return {module: {re.match(r"\w+", entry)[0] for entry in entries} for module, entries in listed().items()}


def python() -> Surface:
    found = {}
    for module, entries in listed().items():
        for entry in entries:
            name, called, written = entry.partition("(")
            owner, _, member = name.rpartition(".")
            holder = getattr(import_module(module), owner) if owner else import_module(module)
            if called:
                found[f"{module}.{name}"] = list(_callable(name, getattr(holder, member), written[:-1]))
            elif owner:
                assert _has_attribute(holder, member), f"docs/api.md lists {name}, which does not exist"
                found[f"{module}.{name}"] = []
            else:
                found[f"{module}.{name}"] = list(_bases(getattr(holder, member)))
    return found


def _callable(name: str, thing: object, written: str) -> Iterator[str]:
    """Only the parameters that the docs list are public. `a` may be given by position, and `a=` by keyword."""
    yield from _bases(thing)
    signature = inspect.signature(thing)
    real = {key: each for key, each in signature.parameters.items() if key != "self"}
    words = written.split(", ") if written else []
    for number, word in enumerate(words, 1):
        parameter = real.get(word.strip("*="))
        assert parameter, f"docs/api.md gives {name} a `{word}`, which it lacks"
        assert parameter.annotation is not parameter.empty, f"`{word}` of {name} has no type"
        by_position = not word.endswith("=") and not word.startswith("*")
        assert not by_position or list(real)[number - 1] == word, f"docs/api.md has `{word}` out of place in {name}"
        label = f"{number}. {word}" if by_position else word.rstrip("=")
        if parameter.default is parameter.empty:
            yield f"{label}: {_type(parameter.annotation)}{REQUIRED * (not word.startswith('*'))}"
        else:
            yield f"{label}: {_type(parameter.annotation)} = {_default(parameter.default)}"
    needed = {key for key, each in real.items() if each.default is each.empty and not str(each).startswith("*")}
    assert needed <= {word.strip("*=") for word in words}, f"docs/api.md leaves out a parameter that {name} needs"
    if not inspect.isclass(thing):
        assert signature.return_annotation is not signature.empty, f"{name} has no return type"
        yield f"{'awaited, ' * inspect.iscoroutinefunction(thing)}returns {_type(signature.return_annotation)}"


def _bases(thing: object) -> Iterator[str]:
    if inspect.isclass(thing):
        public = {"tuple", *(name for names in public_names().values() for name in names)}
        yield from (f"subclass of {base.__name__}" for base in thing.__mro__[1:] if base.__name__ in public)
        for method, statement in (("__enter__", "with"), ("__aenter__", "async with")):
            if hasattr(thing, method):
                yield f"works in `{statement}`"


def _has_attribute(owner: type, name: str) -> bool:
    """Also one that only instances have."""
    if hasattr(owner, name) or any(name in inspect.get_annotations(each) for each in owner.__mro__):
        return True
    sources = [inspect.getsource(each) for each in owner.__mro__ if each.__module__.startswith("audita_")]
    nodes = (node for source in sources for node in ast.walk(ast.parse(source)))
    return any(ast.unparse(node) == f"self.{name}" for node in nodes if isinstance(node, ast.Attribute))


def _type(annotation: object) -> str:
    """One spelling in every version of Python, and wherever a class has its home."""
    text = re.sub(r"ForwardRef\((.*?)\)|['\"]", r"\1", inspect.formatannotation(annotation))
    text = re.sub(r"\b(?:\w+\.)+(?=\w)", "", text).replace("NoneType", "None")
    return re.sub(r"^Optional\[(.*)\]$", r"\1 | None", text)


def _default(value: object) -> str:
    return getattr(value, "__name__", None) or repr(value)


def routes() -> Surface:
    """What the real servers would answer, read from them as they are about to listen."""
    from audita_cert import PrivateKey, Recorder
    from audita_cert.adapters.otlp import PATH, Intake
    from audita_cert.client.credentials import Readers
    from audita_cert.client.limits import Limits
    from audita_cert.gate import remote
    from audita_cert.server.routes import Service
    from audita_cert.server.witness import Witness

    class Routes(list):
        async def serve(self, app, *_):
            self.extend(f"{r.method} {r.resource.canonical}" for r in app.router.routes() if r.method != "HEAD")

    key, recorder, witness = PrivateKey(), Routes(), Routes()
    with tempfile.TemporaryDirectory() as folder:
        with Recorder.create(Path(folder, "record"), "log", key, PrivateKey()) as log:
            service = Service(log, key, Readers(None), [], 5, Limits())
            asyncio.run(service.run(recorder, {PATH: Intake(service, key, "").take}))
        with closing(Witness(Path(folder, "state"), "witness", PrivateKey(), [])) as server:
            asyncio.run(server.run(witness))
    metrics = re.findall(r"^# TYPE (\w+ \w+)", service.metrics.text(), re.MULTILINE)
    return {
        "HTTP: the recorder": sorted(recorder),
        "HTTP: the recorder's metrics": sorted(metrics),
        "HTTP: the witness": sorted(witness),
        "HTTP: the gate": [f"POST / takes {remote.REQUEST}", f"POST / gives {remote.ANSWER} and {remote.SIGNATURE}"],
    }


def current() -> Surface:
    return dict(sorted(commands().items())) | python() | routes()


def write(surface: Surface) -> str:
    lines = (line for name, parts in surface.items() for line in [name, *(f"    {part}" for part in parts)])
    return "".join(f"{line}\n" for line in ["# The public surface. `make surface` writes this file.", *lines])


def read(text: str) -> Surface:
    things = re.findall(r"^([^#\s].*)\n((?:    .*\n)*)", text, re.MULTILINE)
    return {name: [part.strip() for part in parts.splitlines()] for name, parts in things}


def breaks(old: Surface, new: Surface) -> list[str]:
    """The changes that could stop a program that was written against the old surface."""
    found = [f"{name} is gone" for name in old if name not in new]
    for name in (name for name in old if name in new):
        kept = [*new[name], *(part.partition(" = ")[0] + REQUIRED for part in new[name])]
        found += [f"{name} no longer has `{part}`" for part in old[name] if part not in kept]
        found += [f"{name} now needs `{part}`" for part in new[name] if REQUIRED in part and part not in old[name]]
    return found
