"""Scalar functions in RISE, where it has no such operation, or treats signs, NaN and long shifts in another way."""

import math
import re

from .graph import current

_ARCTAN_SERIES = "".join(f"({1 / n} - s * " for n in range(1, 21, 2)) + str(1 / 21) + ")" * 10

DEFINITIONS = {
    "floorDiv": "(a, b) = if b != 0 && a % b != 0 && (a < 0) != (b < 0) then a / b - 1 else a / b",
    # Its divisor depends on the dividend for the same reason as that of `exactDiv`.
    "floatFloorDiv": "(a, b) = let r = a % b in if b == 0 then a / b else round((a - r) / (if r != r then r else b)) - (if r != 0 && (r < 0) != (b < 0) then 1 else 0)",
    "floorMod": "(a, b) = let r = a % b in if r != 0 && (r < 0) != (b < 0) then r + b else r",
    "intMod": "(a, b) = let r = a % b in if b == 0 then 0 else if r != 0 && (r < 0) != (b < 0) then r + b else r",
    "intPow": "(x, n) = fst(while(fun((r, (b, e)) => e > 0), fun((r, (b, e)) => (if bitAnd(e, 1) == 1 then r * b else r, b * b, shr(e, 1))), (1, x, n)))",
    # Exact at the powers of the base, where `floor` or `int` would turn a rounding error into a whole unit.
    "logTo": "(x, base, factor) = let y = log(x) * factor in if abs(y - round(y)) < 0.0001 && pow(base, round(y)) == x then round(y) else y",
    "maximum": "(a, b) = if a > b || a != a then a else b",
    "minimum": "(a, b) = if a < b || a != a then a else b",
    # A divisor that depends on the dividend is not replaced by its reciprocal, under which 49 / 49 is below 1.
    # The test is for the bits of one NaN, which LLVM cannot rule out even where the dividend was an integer.
    "exactDiv": "(t: DataType, nanBits, a, b) = a / (if bitcast(t, abs(a)) == nanBits then a else b)",
    "sign": "(x) = if x > 0 then 1 else if x < 0 then 0 - 1 else x",
    "square": "(x) = x * x",
    "trunc": "(x) = if x < 0 then neg(floor(neg(x))) else floor(x)",
    "tan": "(x) = sin(x) / cos(x)",
    "isNan": "(x) = x != x",
    "invert": "(x) = neg(x) - 1",
    "shiftLeft": "(x, n, bits) = if n < 0 || n >= bits then 0 else shl(x, n)",
    "shiftRight": "(x, n, bits) = if n < 0 || n >= bits then shr(shr(x, bits - 1), 1) else shr(x, n)",
    "fmax": "(a, b) = if a > b || b != b then a else b",
    "fmin": "(a, b) = if a < b || b != b then a else b",
    "isNegative": "(x) = x < 0 || 1.0 / x < 0",
    "copysign": "(x, y) = if isNegative(y) then neg(abs(x)) else abs(x)",
    # These stay exact near zero however they are regrouped, which would undo the usual `(1 + x) - 1`.
    "expm1": "(x) = if abs(x) < 1 then (let t = tanh(0.5 * x) in 2 * t / (1 - t)) else exp(x) - 1",
    "log1p": "(x) = let y = log(1 + x) in if abs(x) < 0.5 then y + (x - expm1(y)) / (1 + x) else y",
    "cosh": "(x) = let h = exp(0.5 * abs(x)) in 0.5 * h * h + 0.5 / h / h",
    "sinh": "(x) = tanh(x) * cosh(x)",
    # The smaller magnitude over the larger, also where both are zero or infinite.
    "ratio": "(a, b) = if a == b then (if a == 0 then 0 else 1) else if a < b then a / b else b / a",
    "hypot": "(x, y) = let a = abs(x) in let b = abs(y) in if a == inf || b == inf then inf else fmax(a, b) * sqrt(1 + square(ratio(a, b)))",
    # Halving the angle leaves a tangent below 0.2, where eleven terms of the series give all of a `float64`.
    "smallArctan": f"(z) = let k = 2 / (1 + sqrt(1 + z * z)) in let s = square(0.5 * k * z) in z * k * {_ARCTAN_SERIES}",
    "unitArctan": f"(r) = let far = r > 0.4142 in (if far then {math.pi / 4} else 0) + smallArctan(if far then (r - 1) / (r + 1) else r)",
    "arctan2": f"(y, x) = let t = unitArctan(ratio(abs(x), abs(y))) in let u = if abs(y) > abs(x) then {math.pi / 2} - t else t in copysign(if isNegative(x) then {math.pi} - u else u, y)",
    "arcsin": "(x) = arctan2(x, sqrt((1 - x) * (1 + x)))",
    "arccos": "(x) = arctan2(sqrt((1 - x) * (1 + x)), x)",
}


def defined(name: str) -> str:
    """Adds one of the definitions to the program, after those that it calls."""
    for called in re.findall(r"(\w+)\(", DEFINITIONS[name]):
        if called in DEFINITIONS:
            defined(called)
    laws = "associative commutative " if name in ("maximum", "minimum") else ""
    current().definitions[name] = f"{laws}def {name}{DEFINITIONS[name]}"
    return name
