"""An optimising compiler for array programs.

Decorate a NumPy-style function with `compile`, or `load` a RISE or MLIR file, and call the result on arrays.
"""

from . import _native
from ._annotations import Array
from ._builtins import macro, reduce
from ._function import compile, template
from ._kernel import Kernel
from ._loaded import load, parse
from ._native import CompileError
from ._specialisation import Specialisation
from ._term import Term
from ._triton import from_triton
from ._tuning import autotune

__version__ = _native.VERSION
__all__ = [
    "Array",
    "CompileError",
    "Kernel",
    "Specialisation",
    "Term",
    "autotune",
    "compile",
    "from_triton",
    "load",
    "macro",
    "parse",
    "reduce",
    "template",
]
