"""Calls that Python must not run while compiling, since the kernel would have to repeat them."""

from collections.abc import Iterator, MutableMapping, MutableSequence, MutableSet, Sequence
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ..graph import NeedsConstant, Refusal, current
from ..source import captured, is_interpreted
from .frame import check_may_change, check_may_hold, check_writable

CONTAINERS = (MutableSequence, MutableMapping, MutableSet)
_UNREPEATABLE = ("_random.", "numpy.random.", "random.", "secrets.", "time.")
_UNREPEATABLE_NAMES = {
    "date.today",
    "datetime.now",
    "datetime.today",
    "datetime.utcnow",
    "urandom",
    "uuid1",
    "uuid4",
}
_QUERIES = {"copy", "count", "index", "get", "items", "keys", "values"}
_ARRAY_WRITERS = {"fill", "partition", "put", "resize", "sort"}


def run(function: Any, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
    """Has Python make the call. In a body that is traced once, it must leave its arrays as they are."""
    _check(function, arguments)
    if not current().block.parent:
        return function(*arguments, **keywords)
    try:
        if isinstance(getattr(function, "__self__", None), np.ufunc) and function.__name__ == "at":
            # It does not heed the flag.
            check_writable(arguments[0])
        return function(*map(_sealed, arguments), **{name: _sealed(each) for name, each in keywords.items()})
    except ValueError as error:
        if "read-only" not in str(error):
            raise
        raise NeedsConstant(
            "a constant array cannot be written in a loop or a branch: copy it with np.array"
        ) from error


def _sealed(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_sealed, value))
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value


def _check(function: Any, arguments: Sequence[Any]) -> None:
    """Refuses a call whose result would be frozen into the kernel, or whose effect would be lost."""
    if _is_unrepeatable(function, set()) or any(_is_unrepeatable(each, set()) for each in arguments):
        raise Refusal(
            "a random number or the time would be the same in every call: pass it to the kernel as an argument"
        )
    owner = function.__self__ if isinstance(function, BuiltinMethodType) else None
    if isinstance(owner, CONTAINERS) and function.__name__ not in _QUERIES:
        check_may_change(owner)
        check_may_hold(owner, arguments)
    elif isinstance(owner, np.ndarray) and function.__name__ in _ARRAY_WRITERS:
        check_writable(owner)
    elif function is next or getattr(function, "__module__", None) == "_heapq":
        check_may_change(arguments[0])


def _is_unrepeatable(value: Any, seen: set[CodeType]) -> bool:
    if isinstance(value, MethodType | BuiltinMethodType) and _is_unrepeatable(value.__self__, seen):
        return True
    value = value.__func__ if isinstance(value, MethodType) else value
    if isinstance(value, ModuleType):
        return f"{value.__name__}.".startswith(_UNREPEATABLE)
    if f"{_module_of(value)}.".startswith(_UNREPEATABLE):
        return True
    if not is_interpreted(value):
        return (
            isinstance(value, BuiltinMethodType | FunctionType) and value.__qualname__ in _UNREPEATABLE_NAMES
        )
    if value.__code__ in seen:
        return False
    seen.add(value.__code__)
    return any(_is_unrepeatable(each, seen) for each in _mentioned(value))


def _module_of(value: Any) -> str:
    return getattr(value if callable(value) else type(value), "__module__", None) or ""


def _mentioned(function: FunctionType) -> Iterator[Any]:
    """The globals and captured values that it names, and what it may name in those that are modules."""
    names = _names(function.__code__)
    for value in [*captured(function).values(), *(function.__globals__.get(name) for name in names)]:
        yield value
        if isinstance(value, ModuleType):
            yield from (vars(value).get(name) for name in names)
        if value is np and "random" in names:
            # NumPy imports it only when it is first named.
            yield np.random


def _names(code: CodeType) -> set[str]:
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)
