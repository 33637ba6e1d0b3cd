"""From a Python function to RISE source, for arguments of known types and shapes.

What is known at compile time is an ordinary Python value, and the rest is an `array.Array`. From the top down:

- `entry` traces a whole function, and `inclusion` calls a RISE program from one.
- `interpreter` runs the syntax tree. `control` turns its branches and loops into `if`, folds and `while`.
- `library` lists the functions that take an `Array`, and `members` gives it NumPy's operators and methods.
- `elementwise`, `indexing`, `shapes`, `reductions`, `creation`, `composites` and `scalars` have those functions.
  `ragged` and `masks` have the parts of an array whose length is not a constant.
- They add to a `graph`, which `printer` writes out.
"""

from . import members

members.install()
