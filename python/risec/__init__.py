"""An optimising compiler for array programs.

Decorate a NumPy-style function with `compile`, or `load` a RISE or MLIR file, and call the result on arrays.
"""

from ._annotations import Array
from ._builtins import macro, reduce
from ._function import FunctionKernel, compile, template
from ._kernel import Kernel
from ._loaded import LoadedKernel, load, parse
from ._native import VERSION, CompileError
from ._specialisation import Specialisation
from ._term import Term
from ._triton import TritonKernel, from_triton
from ._tuning import Trial, TunedKernel, autotune

__version__ = VERSION
__all__ = [
    "Array",
    "CompileError",
    "FunctionKernel",
    "Kernel",
    "LoadedKernel",
    "Specialisation",
    "Term",
    "Trial",
    "TritonKernel",
    "TunedKernel",
    "autotune",
    "compile",
    "from_triton",
    "load",
    "macro",
    "parse",
    "reduce",
    "template",
]
