"""Kernels from Python functions."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import io
import pickle
from collections.abc import Callable, Sequence
from types import CodeType, FunctionType
from typing import Any, overload

import numpy as np

from . import _overlap
from ._annotations import understood
from ._arguments import check_hashable
from ._kernel import Kernel, Prepared
from ._specialisation import Options, Specialisation, StrategyLike, one_file, read_strategy
from ._trace import source
from ._trace.array import as_array
from ._trace.elementwise import astype
from ._trace.entry import Parameter, Window, translate
from ._trace.graph import current
from ._trace.interpreter import calls
from ._trace.values import F64, NUMBERS, adapts

Function = Callable[..., Any]


@overload
def compile(
    function: Function, /, *, strategy: StrategyLike = "auto", target: str = "cpu", strict_float: bool = False
) -> FunctionKernel: ...
@overload
def compile(
    *, strategy: StrategyLike = "auto", target: str = "cpu", strict_float: bool = False
) -> Callable[[Function], FunctionKernel]: ...
def compile(
    function: Function | None = None,
    /,
    *,
    strategy: StrategyLike = "auto",
    target: str = "cpu",
    strict_float: bool = False,
) -> Any:
    """Compiles a function, when it is first called with arguments of each type and shape."""
    make = functools.partial(FunctionKernel, options=Options(read_strategy(strategy), target, strict_float))
    return make(function) if function else make


@overload
def template(
    function: Function, /, *, strategy: StrategyLike = "auto", target: str = "cpu", strict_float: bool = False
) -> FunctionKernel: ...
@overload
def template(
    *, strategy: StrategyLike = "auto", target: str = "cpu", strict_float: bool = False
) -> Callable[[Function], FunctionKernel]: ...
def template(
    function: Function | None = None,
    /,
    *,
    strategy: StrategyLike = "auto",
    target: str = "cpu",
    strict_float: bool = False,
) -> Any:
    """Like `compile`, but the keyword-only parameters are known at compile time.

    Each takes its value from `kernel[...]`, from a keyword in the call, from an `Array` annotation that names it,
    or from its default.
    """
    make = functools.partial(
        FunctionKernel, options=Options(read_strategy(strategy), target, strict_float), constants={}
    )
    return make(function) if function else make


class FunctionKernel(Kernel):
    """A Python function, which `__wrapped__` has as it was."""

    __wrapped__: Function

    def __init__(self, function: Function, options: Options, constants: dict[str, Any] | None = None) -> None:
        """`constants` are the template parameters that have been given, or `None` if it is no template."""
        if not isinstance(function, FunctionType):
            raise TypeError(f"expected a Python function, found {type(function).__name__}")
        source.text_of(function)
        parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
        for each in (each for each in parameters if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)):
            raise TypeError(
                f"`{function.__name__}` cannot take `{each}`: a kernel has a fixed list of parameters"
            )
        fixed = [each for each in parameters if each.kind is each.KEYWORD_ONLY and constants is not None]
        self._defaults = {each.name: each.default for each in fixed if each.default is not each.empty}
        self._keywords = [each.name for each in fixed]
        self._template = [each.__name__ for each in getattr(function, "__type_params__", ())] + self._keywords
        functools.update_wrapper(self, function, updated=())
        name = function.__name__ if function.__name__.isidentifier() else "kernel"
        super().__init__(name, inspect.Signature([each for each in parameters if each not in fixed]))
        self._options, self._constants = options, constants
        self._variants: dict[Any, FunctionKernel] = {}
        self._specialisations: dict[Any, Specialisation] = {}

    def __getitem__(self, values: Any) -> FunctionKernel:
        """Gives the template parameters their values, in order."""
        values = values if isinstance(values, tuple) else (values,)
        names = [name for name in self._template if name not in (self._constants or {})]
        if len(values) > len(names):
            raise TypeError(f"`{self.__name__}` has {len(names)} template parameters, not {len(values)}")
        return self.replace(strategy=None, **dict(zip(names, values, strict=False)))

    def replace(self, *, strategy: StrategyLike | None = None, **constants: Any) -> FunctionKernel:
        for name, value in constants.items():
            if name not in self._template:
                raise TypeError(f"`{self.__name__}` has no template parameter `{name}`")
            check_hashable(name, value, "a template parameter")
        options = (
            self._options
            if strategy is None
            else dataclasses.replace(self._options, strategy=read_strategy(strategy))
        )
        # 1, 1.0 and True are equal, and yet give different code.
        key = (options.strategy, *((name, value, repr(value)) for name, value in sorted(constants.items())))
        if key not in self._variants:
            given = None if self._constants is None else self._constants | constants
            self._variants[key] = FunctionKernel(self.__wrapped__, options, given)._sharing(self)
        return self._variants[key]

    def _bind(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> tuple[Kernel, dict[str, Any], Any]:
        if constants := {name: value for name, value in keywords.items() if name in self._template}:
            rest = {name: value for name, value in keywords.items() if name not in constants}
            return self.replace(**constants)._bind(arguments, rest)
        return super()._bind(arguments, keywords)

    def _accept(self, values: dict[str, Any]) -> dict[str, Any]:
        """An argument that is `None` is left out of the kernel."""
        return super()._accept({name: value for name, value in values.items() if value is not None})

    def _prepare(self, values: dict[str, Any]) -> Prepared:
        parameters, constants = self._resolve([_parameter(name, value) for name, value in values.items()])
        apart = self._specialisation(list(values), parameters, range(len(parameters)), constants)
        if (merged := _overlap.merge(values, apart._written)) is None:
            return Prepared(apart, list(values), list(values.values()), self._is_whole_call(values))
        shared, places = merged
        numbers = {each.name: each for each in parameters if not each.is_array}
        parameters = [numbers.get(name) or _parameter(name, value) for name, value in shared.items()]
        together = self._specialisation(list(values), parameters, places, constants)
        return Prepared(together, list(shared), list(shared.values()), False)

    def _is_whole_call(self, values: dict[str, Any]) -> bool:
        """Whether a call with just these arguments, in order, means the same. Only such a one may have a plan."""
        rest = list(self.__signature__.parameters.values())[len(values) :]
        return all(each.default is None and each.name not in [*values, "out"] for each in rest)

    def _specialisation(
        self,
        names: list[str],
        parameters: Sequence[Parameter],
        places: Sequence[int | Window],
        constants: dict[str, Any],
    ) -> Specialisation:
        """`places` says where the argument of each name is."""
        key = (*names, *parameters, *places)
        if key not in self._specialisations:
            run = functools.partial(self._run, constants, names)
            program = translate(self.__wrapped__, self.__name__, parameters, places, run)
            is_strict = self._options.strict_float or program.is_strict
            self._specialisations[key] = Specialisation(
                one_file(f"{self.__name__}.rise", program.source),
                None,
                dataclasses.replace(self._options, strict_float=is_strict),
                self._images,
                program.is_idle,
            )
        return self._specialisations[key]

    def _trace(self, values: dict[str, Any]) -> Any:
        current().is_strict |= self._options.strict_float
        values = {name: value for name, value in values.items() if value is not None}
        arrays = {name: as_array(value) for name, value in values.items()}
        given = [
            Parameter(name, array.shape, array.dtype, array.is_weak, array.is_writable)
            for name, array in arrays.items()
        ]
        parameters, constants = self._resolve(given)
        each = zip(given, parameters, values.values(), strict=True)
        return self._run(
            constants,
            list(values),
            [value if old == new else astype(value, new.dtype) for old, new, value in each],
        )

    def _run(self, constants: dict[str, Any], names: list[str], arguments: Sequence[Any]) -> Any:
        """Traces the function's body. A parameter that is not among the names is `None`."""
        values = dict.fromkeys(self.__signature__.parameters) | dict(zip(names, arguments, strict=True))
        bound = inspect.BoundArguments(self.__signature__, values)  # type: ignore[arg-type, unused-ignore]
        keywords = {name: constants[name] for name in self._keywords}
        others = {name: constants[name] for name in self._template if name not in keywords}
        body = calls.interpreted(self.__wrapped__, others)
        return calls.call(body, list(bound.args), bound.kwargs | keywords)

    def _resolve(self, given: Sequence[Parameter]) -> tuple[list[Parameter], dict[str, Any]]:
        """Checks the annotations. Gives the types that they give to numbers, and each template parameter."""
        known, resolved = dict(self._constants or {}), {each.name: each for each in given}
        # Arrays first, so that a number follows their type.
        for each in sorted(given, key=lambda each: each.is_weak):
            annotation = self._annotations.get(each.name)
            if annotation is float and each.is_weak:
                resolved[each.name] = dataclasses.replace(each, dtype=F64)
            if (wanted := understood(annotation)) is None:
                continue
            if (
                each.is_weak
                and (dtype := wanted.number_type(known)) is not None
                and adapts(each.dtype, dtype)
            ):
                each = resolved[each.name] = dataclasses.replace(each, dtype=dtype, is_weak=False)
            wanted.match(each.name, each.shape, each.dtype, known)
        known = self._defaults | known
        for name in (name for name in self._template if name not in known):
            raise TypeError(f"`{self.__name__}`: nothing gives the template parameter `{name}` a value")
        return list(resolved.values()), known

    @functools.cached_property
    def _annotations(self) -> dict[str, Any]:
        function, found = self.__wrapped__, {}
        names = {each.__name__: each for each in getattr(function, "__type_params__", ())}
        for name, annotation in function.__annotations__.items():
            try:
                found[name] = (
                    eval(annotation, function.__globals__, names)
                    if isinstance(annotation, str)
                    else annotation
                )
            except (NameError, SyntaxError):
                # It is prose, or uses a name that is imported only for a type checker. So it is not one of ours.
                continue
        return found

    def _recipe(self) -> bytes:
        import cloudpickle

        texts: list[tuple[CodeType, str]] = []

        class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
            def reducer_override(self, value: Any) -> Any:
                reduced = super().reducer_override(value)
                # A function that goes by value may come from a file that the other side lacks.
                if isinstance(value, FunctionType) and reduced is not NotImplemented:
                    texts.append((value.__code__, source.text_of(value)))
                return reduced

        Pickler(stream := io.BytesIO()).dump(
            (self.__wrapped__, self._options, self._constants, self._annotations)
        )
        return bytes(cloudpickle.dumps((_unpickle, (stream.getvalue(), texts))))


def _unpickle(pickled: bytes, texts: list[tuple[CodeType, str]]) -> FunctionKernel:
    for code, text in texts:
        source.remember(code, text)
    *arguments, annotations = pickle.loads(pickled)
    kernel = FunctionKernel(*arguments)
    kernel._annotations = annotations
    return kernel


def _parameter(name: str, value: Any) -> Parameter:
    if type(value) in NUMBERS:
        return Parameter(name, (), NUMBERS[type(value)], is_weak=True, is_array=False)
    return Parameter(name, value.shape, value.dtype.newbyteorder("="), is_array=isinstance(value, np.ndarray))
