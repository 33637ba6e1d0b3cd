"""Errors that point into Python source."""

from __future__ import annotations

import linecache
from collections.abc import Sequence
from dataclasses import dataclass

from ._native import CompileError


@dataclass(frozen=True)
class Place:
    filename: str
    line: int
    text: str
    start: int
    end: int

    @staticmethod
    def of_line(filename: str, line: int) -> Place:
        text = linecache.getline(filename, line).rstrip()
        return Place(filename, line, text, len(text) - len(text.lstrip()), len(text))

    def __str__(self) -> str:
        indent = len(self.text) - len(self.text.lstrip())
        carets = " " * (self.start - indent) + "^" * max(self.end - self.start, 1)
        return f'  File "{self.filename}", line {self.line}\n    {self.text.strip()}\n    {carets}'


def compile_error(message: str, places: Sequence[Place], *hints: str) -> CompileError:
    """`places` has the fault, and then the calls that led to it."""
    callers = (f"called from\n{each}" for each in places[1:])
    error = CompileError("\n".join([message, *map(str, places[:1]), *callers, *hints]))
    if places:
        error.filename, error.lineno = places[0].filename, places[0].line
    return error
