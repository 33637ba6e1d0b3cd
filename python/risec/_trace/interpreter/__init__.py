"""Runs a function's syntax tree, so that it may branch and loop on traced values.

`calls`, `expressions`, `statements` and `loops` import each other, since Python's grammar is recursive.
"""
