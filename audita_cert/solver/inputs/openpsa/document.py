"""Reads the XML files of a model, and puts each included file in its place."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn
from urllib.parse import unquote
from xml.parsers import expat

from audita_cert.common.files import read_bytes
from audita_cert.common.sizes import MODEL
from audita_check.errors import InputError, quoted

MAX_NESTING = 30
MAX_INCLUDES = 1000
ROOTS = ("opsa-mef", "open-psa")
ALL_DEFINITIONS = "xpointer(/opsa-mef/*)"


@dataclass
class Element:
    tag: str
    attributes: dict[str, str]
    """With no white space around their values: the format asks tools to take that for noise."""
    where: str
    children: list["Element"] = field(default_factory=list)

    def fail(self, message: str, help: str) -> NoReturn:
        raise InputError(message, help, self.where)

    def get(self, attribute: str) -> str:
        if not self.attributes.get(attribute):
            self.fail(f"<{self.tag}> has no `{attribute}`", "add that attribute")
        return self.attributes[attribute]

    def count(self, attribute: str) -> int:
        text = self.get(attribute).removeprefix("+")
        if not (text.isascii() and text.isdigit() and len(text) < 10):
            self.fail(f"`{attribute}` is {quoted(text)}", "give a whole number, 0 or more")
        return int(text)

    def within(self, tag: str) -> list["Element"]:
        """What the children with this tag hold."""
        return [inner for child in self.children if child.tag == tag for inner in child.children]

    def find(self, tag: str) -> list["Element"]:
        """The elements with this tag, at any depth."""
        return [self] if self.tag == tag else [found for child in self.children for found in child.find(tag)]


def read_files(paths: Sequence[Path]) -> Element:
    """One root with the definitions of all the files. A file counts once, so `*.xml` can name included ones too."""
    files = _Files()
    given = [files.read(path, chain=(), depth=0, outermost=True) for path in paths]
    if len(rest := [path for path in paths if _identity(path) not in files.included]) < len(paths):
        return read_files(rest)  # An included file belongs where it is included, which may be inside a container.
    for root in given:
        if root.tag not in ROOTS:
            root.fail("this is not an Open-PSA file", "its outermost element must be <opsa-mef>")
    return Element(ROOTS[0], {}, given[0].where, [child for root in given for child in root.children])


def _identity(path: Path) -> str:
    return os.path.realpath(path)


class _Files:
    def __init__(self) -> None:
        self.included: set[str] = set()
        self._at_model_level: set[str] = set()
        self._includes = 0

    def read(self, path: Path, chain: tuple[str, ...], depth: int, outermost: bool) -> Element:
        """`chain` is the files that led here. `outermost` says that this one lands outside every container."""
        root = _parse(path)
        if outermost:
            if _identity(path) in self._at_model_level:
                return Element(ROOTS[0], {}, root.where)
            self._at_model_level.add(_identity(path))
        self._expand(root, path, (*chain, _identity(path)), depth, outermost and root.tag in ROOTS)
        return root

    def _expand(self, element: Element, path: Path, chain: tuple[str, ...], depth: int, outermost: bool) -> None:
        if depth > MAX_NESTING:
            _too_deep(element)
        children = []
        for child in element.children:
            if child.tag.rpartition(":")[2] != "include":
                self._expand(child, path, chain, depth + 1, outermost=False)
                children.append(child)
                continue
            target = _target(child, path)
            if _identity(target) in chain:
                child.fail(f"{quoted(str(target))} includes itself", "remove this include")
            self._includes += 1
            if self._includes > MAX_INCLUDES:
                child.fail(f"the model has more than {MAX_INCLUDES} includes", "join some of its files")
            self.included.add(_identity(target))
            root = self.read(target, chain, depth + 1, outermost)
            if "xpointer" in child.attributes and root.tag not in ROOTS:
                child.fail(f"{quoted(str(target))} has no <opsa-mef>", "remove `xpointer` to include the whole file")
            children += root.children if root.tag in ROOTS else [root]
        element.children = children


def _target(include: Element, path: Path) -> Path:
    """The file that an XInclude names, or an <include file="..."/> of the format's earlier editions."""
    if include.attributes.get("parse", "xml") != "xml":
        include.fail("a file is included as text", "remove `parse`")
    if (pointer := include.attributes.get("xpointer", ALL_DEFINITIONS)) != ALL_DEFINITIONS:
        help = f"move that part into a file of its own, and include it with {ALL_DEFINITIONS}"
        include.fail(f"the xpointer {quoted(pointer)} is not supported", help)
    name = include.attributes.get("file") or unquote(include.get("href"))
    if "://" in name:
        include.fail(f"the include {quoted(name)} is a URL", "save that file beside this one, and give its name")
    target = path.parent / name
    if not os.path.isfile(target):  # noqa: PTH113  Path.is_file raises for a name that is too long.
        include.fail(f"there is no file {quoted(str(target))} to include", "give its path from this file's folder")
    return target


def _too_deep(element: Element) -> NoReturn:
    help = "give the inner formulas their own gates, or include files more directly"
    element.fail(f"the XML nests more than {MAX_NESTING} levels deep", help)


def _parse(path: Path) -> Element:
    parser = expat.ParserCreate()
    stack = [Element("", {}, str(path))]

    def start(tag: str, attributes: dict[str, str]) -> None:
        values = {name: value.strip() for name, value in attributes.items()}
        element = Element(tag, values, f"{path}:{parser.CurrentLineNumber}")
        if len(stack) > MAX_NESTING:
            _too_deep(element)
        if tag.rpartition(":")[2] == "include" and any("xml:base" in each.attributes for each in [*stack, element]):
            element.fail("`xml:base` is not supported", "remove it, and give the path from this file's folder")
        if tag not in ("label", "attributes"):
            stack[-1].children.append(element)
        stack.append(element)

    def refuse_entity(*_: object) -> None:
        help = "write its text in place, or use <xi:include> for a file"
        raise InputError("the XML uses an entity of its own", help, f"{path}:{parser.CurrentLineNumber}")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: stack.pop()
    parser.EntityDeclHandler = refuse_entity
    parser.SkippedEntityHandler = refuse_entity  # One from an outside DTD would vanish, with the events in it.
    try:
        parser.Parse(read_bytes(path, MODEL), True)
    except expat.ExpatError as error:
        message = f"not well-formed XML: {expat.ErrorString(error.code)}"
        raise InputError(message, "mend the XML there", f"{path}:{error.lineno}") from None
    except (LookupError, ValueError) as error:
        raise InputError(f"cannot decode the XML: {error}", "save it again as UTF-8", f"{path}:1") from None
    return stack[0].children[0] if stack[0].children else stack[0]
