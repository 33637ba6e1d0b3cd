"""From a `@triton.jit` function and the facts of a launch to IR that the importer reads. All use of Triton is here."""

from __future__ import annotations

import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._errors import Place, compile_error
from ._native import CompileError
from ._trace.graph import DType
from ._trace.values import type_name


@dataclass(frozen=True)
class Constexpr:
    value: Any
    spelling: str
    """Tells 1 from 1.0 and True, which are equal and yet give different code."""


@dataclass(frozen=True)
class Number:
    dtype: DType
    value: int | None
    """`None` if it is given at run time."""


@dataclass(frozen=True)
class Pointer:
    dtype: DType
    length: int
    same_as: str | None
    """The earlier parameter that points to the same array."""


Argument = Constexpr | Number | Pointer


class Source:
    """A kernel, under any number of Triton's `autotune` and `heuristics`."""

    def __init__(self, kernel: Any) -> None:
        try:
            import triton
        except ImportError as error:
            raise ImportError("`risec.from_triton` needs Triton: pip install 'risec[triton]'") from error
        self._wrappers = []
        while isinstance(kernel, triton.runtime.Autotuner | triton.runtime.Heuristics):
            self._wrappers.append(kernel)
            kernel = kernel.fn
        if not isinstance(kernel, triton.JITFunction):
            raise TypeError(f"expected a function under `@triton.jit`, found {type(kernel).__name__}")
        self._function = kernel
        self.name: str = kernel.fn.__name__
        self.signature: inspect.Signature = kernel.signature
        self.constexprs = {each.name for each in kernel.params if each.is_constexpr}
        self.unspecialised = {each.name for each in kernel.params if each.do_not_specialize}
        self.annotations: dict[str, str] = {each.name: each.annotation_type for each in kernel.params}

    def completed(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> dict[str, Any]:
        """The keywords, with what the wrappers add. Triton's tuner needs a GPU, so its first choice stands."""
        positional = dict(zip(self.signature.parameters, arguments, strict=False))
        for wrapper in self._wrappers:
            rules: dict[str, Callable[[dict[str, Any]], Any]] = getattr(wrapper, "values", {})
            for name, rule in rules.items():
                keywords = keywords | {name: rule(positional | keywords)}
            for choice in getattr(wrapper, "configs", [])[:1]:
                keywords = choice.kwargs | keywords
                if choice.pre_hook:
                    choice.pre_hook(positional | keywords)
        return keywords

    def module(self, grid: tuple[int, ...], arguments: dict[str, Argument]) -> str:
        """The kernel's IR in generic form, with the attributes that describe this launch."""
        passed = {name: each for name, each in arguments.items() if not isinstance(each, Constexpr)}
        entries = ", ".join(_entry(each, list(passed)) for each in passed.values())
        launch = f"rise.grid = array<i64: {', '.join(map(str, grid))}>, rise.arguments = [{entries}]"
        before, mark, after = self._generic(arguments).rpartition(f"{_UNVERIFIABLE} = true")
        if not mark:
            raise CompileError("this version of Triton does not print its IR in generic form")
        return before + launch + after

    def _generic(self, arguments: dict[str, Argument]) -> str:
        from triton._C.libtriton import ir, passes
        from triton.backends.compiler import GPUTarget
        from triton.compiler import ASTSource, CompilationError, make_backend

        types = {name: _triton_type(each) for name, each in arguments.items()}
        constants = {name: each.value for name, each in arguments.items() if isinstance(each, Constexpr)}
        # The front end wants some target. Nothing that depends on it is run.
        backend = make_backend(target := GPUTarget("cuda", 80, 32))
        options = backend.parse_options({"sanitize_overflow": False, "enable_fp_fusion": True})
        ir.load_dialects(context := ir.context())
        backend.load_dialects(context)
        try:
            module = ASTSource(self._function, types, constants).make_ir(
                target,
                options,
                backend.get_codegen_implementation(options),
                backend.get_module_map(),
                context,
            )
        except CompilationError as error:
            message = f"Triton cannot compile `{self.name}`: {_cause(error)}"
            raise compile_error(message, _of_the_user(_front_end_places(error))) from error
        manager = ir.pass_manager(context)
        passes.common.add_inliner(manager)
        passes.ttir.add_rewrite_tensor_descriptor_to_pointer(manager)
        passes.common.add_canonicalizer(manager)
        passes.common.add_cse(manager)
        passes.common.add_symbol_dce(manager)
        manager.run(module, "risec")
        module.set_attr(_UNVERIFIABLE, ir.builder(context).get_bool_attr(True))
        return str(module)


def at_python_line(error: CompileError) -> CompileError:
    """An error of the importer, shown at the places that the operation's location names."""
    location = str(error).partition(".ttir, at ")[2].partition("\n")[0]
    found = re.findall(r"(?:^|\(| at )([^(]+?):(\d+):\d+", location)
    places = _of_the_user(Place.of_line(filename, int(line)) for filename, line in found)
    return compile_error(str(error).splitlines()[0], places) if places else error


def _front_end_places(error: BaseException) -> list[Place]:
    """Each function has a generator of its own, which wraps the error of the function that it calls."""
    generators: list[Any] = [
        owner
        for cause in _causes(error)
        for frame, _ in traceback.walk_tb(cause.__traceback__)
        if hasattr(owner := frame.f_locals.get("self"), "begin_line")
    ]
    return [
        Place.of_line(each.file_name, each.begin_line + getattr(each.cur_node, "lineno", 1))
        for each in reversed(dict.fromkeys(generators))
    ]


def _of_the_user(places: Iterable[Place]) -> list[Place]:
    """Leaves out the lines of Triton's own library."""
    library = Path(sys.modules["triton"].__file__ or "").parent
    return [place for place in places if not Path(place.filename).is_relative_to(library)]


def _causes(error: BaseException) -> list[BaseException]:
    return [error, *(_causes(error.__cause__) if error.__cause__ else [])]


def _cause(error: BaseException) -> str:
    first = _causes(error)[-1]
    return getattr(first, "error_message", None) or str(first)


# Triton's bindings print the generic form only of a module that fails to verify, as one does with an attribute that
# belongs to no dialect.
_UNVERIFIABLE = "unverifiable"


def _triton_type(argument: Argument) -> str:
    if isinstance(argument, Constexpr):
        return "constexpr"
    name = type_name(argument.dtype).replace("bool", "u1").replace("f", "fp")
    return f"*{name}" if isinstance(argument, Pointer) else name


def _entry(argument: Number | Pointer, names: list[str]) -> str:
    if isinstance(argument, Number):
        return "unit" if argument.value is None else f"{argument.value} : i64"
    if argument.same_as is not None:
        return f"array<i32: {names.index(argument.same_as)}>"
    element = type_name(argument.dtype).replace("bool", "i1").replace("u", "ui")
    return f"tensor<{argument.length}x{element}>"
