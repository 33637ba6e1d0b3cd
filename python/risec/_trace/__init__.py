"""From a Python function to RISE source, for arguments of known types and shapes.

`interpreter` runs the function's syntax tree. What is known at compile time is an ordinary Python value, and
the rest is an `array.Array`, whose operations add to a `graph`. `control` turns branches and loops on such
values into `if`, folds and `while`, and `printer` writes the graph out.
"""
