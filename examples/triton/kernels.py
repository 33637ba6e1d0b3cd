"""Four Triton kernels, which `risec.from_triton` runs on the CPU."""

import triton
import triton.language as tl


@triton.jit
def add(x: tl.tensor, y: tl.tensor, out: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < n
    tl.store(out + at, tl.load(x + at, mask=inside) + tl.load(y + at, mask=inside), mask=inside)


@triton.jit
def softmax(x: tl.tensor, out: tl.tensor, stride: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    """One program for each row, which fits in a block."""
    start, at = tl.program_id(0) * stride, tl.arange(0, BLOCK)
    row = tl.load(x + start + at, mask=at < n, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + start + at, powers / tl.sum(powers, axis=0), mask=at < n)


@triton.jit
def layer_norm(
    x: tl.tensor,
    gain: tl.tensor,
    bias: tl.tensor,
    out: tl.tensor,
    stride: tl.tensor,
    n: tl.tensor,
    epsilon: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    """One program for each row, which it passes over three times, a block at a time."""
    x += tl.program_id(0) * stride
    out += tl.program_id(0) * stride
    sums = tl.zeros([BLOCK], dtype=tl.float32)
    for start in range(0, n, BLOCK):
        at = start + tl.arange(0, BLOCK)
        sums += tl.load(x + at, mask=at < n, other=0.0)
    mean = tl.sum(sums, axis=0) / n
    squares = tl.zeros([BLOCK], dtype=tl.float32)
    for start in range(0, n, BLOCK):
        at = start + tl.arange(0, BLOCK)
        centred = tl.where(at < n, tl.load(x + at, mask=at < n, other=0.0) - mean, 0.0)
        squares += centred * centred
    scale = 1 / tl.sqrt(tl.sum(squares, axis=0) / n + epsilon)
    for start in range(0, n, BLOCK):
        at = start + tl.arange(0, BLOCK)
        normal = (tl.load(x + at, mask=at < n) - mean) * scale
        scaled = normal * tl.load(gain + at, mask=at < n) + tl.load(bias + at, mask=at < n)
        tl.store(out + at, scaled, mask=at < n)


@triton.jit
def product(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """One program for each tile of the result, on a grid of two dimensions."""
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    steps = tl.arange(0, DEPTH)
    left = a + rows * k + steps[None, :]
    right = b + steps[:, None] * n + columns
    tile = tl.zeros([ROWS, COLUMNS], dtype=tl.float32)
    for done in range(0, k, DEPTH):
        x = tl.load(left, mask=(rows < m) & (steps[None, :] < k - done), other=0.0)
        y = tl.load(right, mask=(steps[:, None] < k - done) & (columns < n), other=0.0)
        tile = tl.dot(x, y, tile)
        left += DEPTH
        right += DEPTH * n
    tl.store(c + rows * n + columns, tile, mask=(rows < m) & (columns < n))
