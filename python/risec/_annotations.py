"""Annotations that fix the types of arguments, or name their sizes and element types."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np


@dataclass(frozen=True)
class ArrayType:
    """Each length, and the element type, is given or is the name of a template parameter."""

    shape: tuple[int | str, ...]
    element: np.dtype[Any] | str

    def __class_getitem__(cls, parts: Any) -> ArrayType:
        *shape, element = (
            part.__name__ if isinstance(part, TypeVar) else part
            for part in (parts if isinstance(parts, tuple) else [parts])
        )
        if not all(isinstance(length, int | str) for length in shape):
            raise TypeError("an Array has lengths or names, and then an element type or a name")
        return cls(tuple(shape), element if isinstance(element, str) else np.dtype(element))

    def match(
        self, argument: str, shape: tuple[int, ...], dtype: np.dtype[Any], known: dict[str, Any]
    ) -> None:
        """Checks an argument, and adds to `known` the names that it gives a value."""
        if len(shape) != len(self.shape):
            raise ValueError(
                f"argument `{argument}`: expected {len(self.shape)} dimensions, found shape {shape}"
            )
        for axis, (wanted, length) in enumerate(zip(self.shape, shape, strict=True)):
            value = known.setdefault(wanted, length) if isinstance(wanted, str) else wanted
            if value != length:
                expected = f"{wanted} = {value}" if isinstance(wanted, str) else value
                raise ValueError(
                    f"argument `{argument}`: expected length {expected} along axis {axis}, found {length}"
                )
        element = np.dtype(
            known.setdefault(self.element, dtype.type) if isinstance(self.element, str) else self.element
        )
        if element != dtype:
            raise TypeError(f"argument `{argument}`: expected {element}, found {dtype}")

    def number_type(self, known: dict[str, Any]) -> np.dtype[Any] | None:
        """The type that a Python number takes under this annotation."""
        element = known.get(self.element) if isinstance(self.element, str) else self.element
        return None if self.shape or element is None else np.dtype(element)


def understood(annotation: Any) -> ArrayType | None:
    """A scalar type, or a type variable, stands for an array without dimensions."""
    if isinstance(annotation, TypeVar) or (
        isinstance(annotation, type) and annotation in np.sctypeDict.values()
    ):
        return ArrayType.__class_getitem__(annotation)
    return annotation if isinstance(annotation, ArrayType) else None


if TYPE_CHECKING:
    # Lengths are not types, so a type checker is told nothing about them.
    Array: Any
else:
    Array = ArrayType
