"""Calls: which functions are interpreted, which are replaced, and which Python runs itself."""

from __future__ import annotations

import ast
import functools
import inspect
import math
from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

import numpy as np

from ..array import is_traced, no_text
from ..graph import NeedsConstant, Refusal, current
from ..iteration import ITERATORS
from ..library import CREATORS, FUNCTIONS
from ..source import Definition, Source, captured, find, is_interpreted
from . import effects, expressions, returning, statements
from .frame import Frame


@dataclass
class Closure:
    """A function that is run by walking its syntax tree."""

    definition: Definition
    signature: inspect.Signature
    source: Source
    outer: Frame | Mapping[str, Any]

    @staticmethod
    def of(function: FunctionType, constants: Mapping[str, Any] | None = None) -> Closure | None:
        """`None` without its source, and for a generator or a coroutine."""
        is_plain = not function.__code__.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE)
        if not (is_plain and (found := find(function))):
            return None
        outer = ChainMap(dict(constants or {}), captured(function), function.__globals__)
        return Closure(found[1], inspect.signature(function, follow_wrapped=False), found[0], outer)

    @staticmethod
    def define(frame: Frame, definition: Definition) -> Closure:
        spec, kinds = definition.args, inspect.Parameter
        positional = [(arg, kinds.POSITIONAL_ONLY) for arg in spec.posonlyargs] + [
            (arg, kinds.POSITIONAL_OR_KEYWORD) for arg in spec.args
        ]
        defaults = [None] * (len(positional) - len(spec.defaults)) + spec.defaults
        each: list[Any] = [(*pair, default) for pair, default in zip(positional, defaults, strict=True)]
        each.append((spec.vararg, kinds.VAR_POSITIONAL, None))
        each += [
            (arg, kinds.KEYWORD_ONLY, default)
            for arg, default in zip(spec.kwonlyargs, spec.kw_defaults, strict=True)
        ]
        each.append((spec.kwarg, kinds.VAR_KEYWORD, None))
        parameters = [
            inspect.Parameter(
                arg.arg, kind, default=expressions.evaluate(frame, default) if default else kinds.empty
            )
            for arg, kind, default in each
            if arg
        ]
        return Closure(definition, inspect.Signature(parameters), frame.source, frame)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        bound = self.signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        frame = Frame(
            self.source, self.outer, dict(bound.arguments, **dict.fromkeys(statements.FLAGS, False))
        )
        try:
            if isinstance(self.definition, ast.Lambda):
                value = expressions.evaluate(frame, self.definition.body)
                returning.note_place(frame, self.definition.body)
                return value
            statements.execute_all(frame, [*self.definition.body, ast.Return(None)])
            with frame.at(self.definition):
                return returning.result(frame)
        except Refusal as refusal:
            refusal.is_placed = False
            raise


def call(function: Callable[..., Any], arguments: list[Any], keywords: dict[str, Any]) -> Any:
    if isinstance(function, functools.partial):
        return call(function.func, [*function.args, *arguments], function.keywords | keywords)
    if isinstance(function, MethodType) and is_interpreted(function.__func__):
        return call(function.__func__, [function.__self__, *arguments], keywords)
    if function is print:
        raise Refusal("a kernel cannot print")
    takes_traced = is_traced(arguments) or is_traced(keywords)
    if takes_traced and function in (repr, ascii, str):
        raise no_text()
    if takes_traced and function is complex:
        raise NeedsConstant("complex numbers are not supported: keep the real and the imaginary part apart")
    if type(function).__hash__ is not None and (
        replacement := ITERATORS.get(function) or (FUNCTIONS if takes_traced else CREATORS).get(function)
    ):
        return replacement(*arguments, **keywords)
    if takes_traced and isinstance(
        function.__self__ if isinstance(function, BuiltinMethodType) else function, np.ufunc
    ):
        arguments = [
            CREATORS[np.array](each) if isinstance(each, list | tuple) else each for each in arguments
        ]
    if takes_traced and getattr(function, "__module__", None) == "math" and function is not math.prod:
        raise NeedsConstant(f"`math.{function.__name__}` is not supported")
    # A body that is traced must see what a helper does to a container.
    opaque = (Closure, *effects.CONTAINERS) if current().block.parent else (Closure,)
    if takes_traced or any(isinstance(each, opaque) for each in arguments):
        function = interpreted(function)
    if isinstance(function, Closure):
        return function(*arguments, **keywords)
    return effects.run(function, arguments, keywords)


def interpreted(
    function: Callable[..., Any], constants: Mapping[str, Any] | None = None
) -> Callable[..., Any]:
    """The function, in a form that can branch and loop on traced values if its source allows."""
    closure = (
        Closure.of(function, constants)
        if isinstance(function, FunctionType) and is_interpreted(function)
        else None
    )
    return closure or function
