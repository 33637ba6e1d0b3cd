"""Finding the syntax tree of a function, and pointing into its source."""

import ast
import linecache
import os
import sys
import time
from dataclasses import dataclass
from functools import lru_cache
from types import CellType, CodeType, FunctionType
from typing import Any

from .._errors import Place

Definition = ast.FunctionDef | ast.Lambda
MACRO_MARK = "__risec_macro__"
_LIBRARIES = {"numpy", "risec", *sys.stdlib_module_names} - {"__main__"}
# Less a second, since the clock of a file system is coarse.
_STARTED = time.time() - 1

# The text of each function's file as it was when the function was first seen, here or in another process.
_texts: dict[tuple[str, CodeType], str] = {}


@dataclass(frozen=True)
class Source:
    filename: str
    text: str

    def point_at(self, node: ast.AST) -> Place:
        line: int = getattr(node, "lineno", 1)
        whole = self.text.split("\n")[line - 1].encode()
        end = getattr(node, "end_col_offset", None) if getattr(node, "end_lineno", line) == line else None
        before, span = (part.decode() for part in (whole[: getattr(node, "col_offset", 0)], whole[:end]))
        return Place(self.filename, line, whole.decode(), len(before), len(span))


def is_interpreted(function: Any) -> bool:
    """Whether it is a function of the user's, and no macro."""
    return (
        isinstance(function, FunctionType)
        and function.__globals__.get("__name__", "").partition(".")[0] not in _LIBRARIES
        and not hasattr(function, MACRO_MARK)
    )


def captured(function: FunctionType) -> dict[str, Any]:
    """The variables of enclosing functions that it uses, and that have a value yet."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells if cell != CellType()}


def text_of(function: FunctionType) -> str:
    """The text of its file, which is empty if there is none, or if the function has been edited since it was loaded."""
    code = function.__code__
    if (code.co_filename, code) not in _texts:
        linecache.checkcache(code.co_filename)
        text = "".join(linecache.getlines(code.co_filename, function.__globals__))
        remember(code, "" if _was_edited(code, text) else text)
    return _texts[code.co_filename, code]


def _was_edited(code: CodeType, text: str) -> bool:
    """Whether the file no longer holds the function. An old file is trusted, as an import hook may change its code."""
    try:
        return os.stat(code.co_filename).st_mtime >= _STARTED and code not in _codes(text)
    except OSError:
        return False


@lru_cache(maxsize=32)
def _codes(text: str) -> set[CodeType]:
    try:
        codes = [compile(text, "", "exec", dont_inherit=True)]
    except (SyntaxError, ValueError):
        return set()
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
    return set(codes)


def remember(code: CodeType, text: str) -> None:
    _texts[code.co_filename, code] = text


def find(function: FunctionType) -> tuple[Source, Definition] | None:
    code, text = function.__code__, text_of(function)
    found = _definitions(text).get((code.co_name, code.co_firstlineno), [])
    if len(found) > 1:
        # Of several lambdas on one line, it is the innermost that holds all of the code.
        spans = [(line, start, last, end) for line, last, start, end in code.co_positions() if start or end]
        found = [each for each in found if all(_holds(each, *span) for span in spans)][-1:]
    return (Source(code.co_filename, text), found[0]) if found else None


def _holds(
    definition: Definition, line: int | None, start: int | None, last: int | None, end: int | None
) -> bool:
    body = definition.body if isinstance(definition, ast.Lambda) else definition
    begins = (body.lineno, body.col_offset) <= (line or 0, start or 0)
    return begins and (last or 0, end or 0) <= (body.end_lineno or 0, body.end_col_offset or 0)


@lru_cache(maxsize=32)
def _definitions(text: str) -> dict[tuple[str, int], list[Definition]]:
    """By name and first line, outer ones first."""
    found: dict[tuple[str, int], list[Definition]] = {}
    try:
        tree = ast.parse(text)
    except SyntaxError:
        return found
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            found.setdefault((node.name, first), []).append(node)
    return found
