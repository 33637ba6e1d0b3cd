"""The wide set: plain programs from many fields. Their sources are in `wide/`."""

import math
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from model import Array, Case, Formula, Shape, Tensor, integers, normal, uniform

FOLDER = Path(__file__).with_name("wide")
EPSILON = 1e-5
GELU = (0.7978845608, 0.044715)
LUMA = (77, 150, 29)
GAUSSIAN = (1, 4, 6, 4, 1)
SHIFT = 11


def layernorm(xp: ModuleType, x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
    centred = x - x.mean(-1, keepdims=True)
    return centred * (1 / xp.sqrt((centred * centred).mean(-1, keepdims=True) + EPSILON)) * gain + bias


def batchnorm(xp: ModuleType, x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
    centred = x - x.mean((0, 2, 3), keepdims=True)
    scale = gain / xp.sqrt((centred * centred).mean((0, 2, 3)) + EPSILON)
    return xp.maximum(centred * scale[:, None, None] + bias[:, None, None], 0)


def batch_matmul(xp: ModuleType, a: Tensor, b: Tensor) -> Tensor:
    return a @ b


def gelu(xp: ModuleType, v: Tensor) -> Tensor:
    return 0.5 * v * (1 + xp.tanh(GELU[0] * (v + GELU[1] * v * v * v)))


def linear_gelu(xp: ModuleType, x: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
    return gelu(xp, x @ weights.T + bias)


def covariance(xp: ModuleType, x: Tensor, y: Tensor) -> Tensor:
    return (x - x.mean(0)).T @ (y - y.mean(0)) / (len(x) - 1)


def block_dct(xp: ModuleType, blocks: Tensor, basis: Tensor) -> Tensor:
    return basis @ blocks @ basis.T


def skinny(xp: ModuleType, x: Tensor, weights: Tensor) -> Tensor:
    return x @ weights


def maxpool(xp: ModuleType, x: Tensor) -> Tensor:
    rows = xp.maximum(xp.maximum(x[:, :-2:2], x[:, 1:-1:2]), x[:, 2::2])
    return xp.maximum(xp.maximum(rows[..., :-2:2], rows[..., 1:-1:2]), rows[..., 2::2])


def strided_conv(xp: ModuleType, x: Tensor, filters: Tensor) -> Tensor:
    h, w = x.shape[1] - 2, x.shape[2] - 2
    taps = ((filters[:, :, i, j], x[:, i : i + h : 2, j : j + w : 2]) for i, j in np.ndindex(3, 3))
    return sum(xp.tensordot(weights, pixels, 1) for weights, pixels in taps)


def depthwise_interior(xp: ModuleType, padded: Tensor, weights: Tensor) -> Tensor:
    h, w = padded.shape[0] - 2, padded.shape[1] - 2
    return xp.clip(sum(padded[i : i + h, j : j + w] * weights[i, j] for i, j in np.ndindex(3, 3)), 0, 6)


def depthwise(xp: ModuleType, x: Tensor, weights: Tensor) -> Tensor:
    return depthwise_interior(xp, xp.pad(x, ((1, 1), (1, 1), (0, 0))), weights)


def neighbours(u: Tensor, halo: int, distance: int) -> Tensor:
    """For each cell inside the halo, the sum of the six that are `distance` away along an axis."""

    def shifted(axis: int, by: int) -> Tensor:
        starts = [halo + by * (each == axis) for each in range(3)]
        return u[tuple(slice(at, at + n - 2 * halo) for at, n in zip(starts, u.shape, strict=True))]

    first, second, *others = (shifted(axis, by) for axis in range(3) for by in (-distance, distance))
    total = first + second
    for other in others:
        total += other
    return total


def jacobi3d(xp: ModuleType, u: Tensor) -> Tensor:
    return neighbours(neighbours(u, 1, 1) * (1 / 6), 1, 1) * (1 / 6)


def wave3d(xp: ModuleType, now: Tensor, before: Tensor, speed: Tensor) -> Tensor:
    u = now[2:-2, 2:-2, 2:-2]
    laplacian = (4 / 3) * neighbours(now, 2, 1) - (1 / 12) * neighbours(now, 2, 2) - 7.5 * u
    return 2 * u - before + speed * speed * laplacian


def edges(xp: ModuleType, rgb: Tensor) -> Tensor:
    r, g, b = (rgb[..., c].astype(xp.uint16) * weight for c, weight in enumerate(LUMA))
    gray = ((r + g + b) >> 8).astype(xp.int16)
    dx, dy = gray[:, 2:] - gray[:, :-2], gray[2:] - gray[:-2]
    gx, gy = dx[:-2] + 2 * dx[1:-1] + dx[2:], dy[:, :-2] + 2 * dy[:, 1:-1] + dy[:, 2:]
    return xp.minimum(abs(gx) + abs(gy), 255).astype(xp.uint8)


def sharpen_interior(xp: ModuleType, padded: Tensor) -> Tensor:
    p = padded.astype(xp.uint16)
    p = p[:-4] + p[4:] + 4 * (p[1:-3] + p[3:-1]) + 6 * p[2:-2]
    p = p[:, :-4] + p[:, 4:] + 4 * (p[:, 1:-3] + p[:, 3:-1]) + 6 * p[:, 2:-2]
    sharp = 2 * padded[2:-2, 2:-2].astype(xp.int16) - ((p + 128) >> 8).astype(xp.int16)
    return xp.clip(sharp, 0, 255).astype(xp.uint8)


def sharpen(xp: ModuleType, image: Tensor) -> Tensor:
    return sharpen_interior(xp, xp.pad(image, 2, mode="edge"))


def row_norms(xp: ModuleType, x: Tensor) -> Tensor:
    return xp.sqrt((x * x).sum(1))


def column_range(xp: ModuleType, x: Tensor) -> Tensor:
    return x.max(0) - x.min(0)


def mean_pool(xp: ModuleType, x: Tensor) -> Tensor:
    return x.mean(1)


def transposition(xp: ModuleType, x: Tensor) -> Tensor:
    return x.T


def requantise(xp: ModuleType, totals: Tensor, bias: Tensor) -> Tensor:
    return xp.clip((totals + (bias + 2 ** (SHIFT - 1))) >> SHIFT, -128, 127).astype(xp.int8)


def dense_i8(xp: ModuleType, x: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
    return requantise(xp, x.astype(xp.int32) @ weights.astype(xp.int32), bias)


def cityblock(xp: ModuleType, xs: Tensor, ys: Tensor) -> Tensor:
    return abs(xs[:, None] - ys).sum(-1)


def shifted_normal(rng: np.random.Generator, shape: Shape) -> Array:
    """A mean that is not zero shows whether it was subtracted."""
    return normal(rng, shape) + 1


def small_normal(rng: np.random.Generator, shape: Shape) -> Array:
    """Weights that keep a layer's sums near 1, where its activation bends."""
    return normal(rng, shape) / math.sqrt(shape[-1])


def photograph(rng: np.random.Generator, shape: Shape) -> Array:
    """Flat patches with some noise. On pure noise nearly every pixel would saturate."""
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    patches = rng.integers(0, 224, (shape[0] // 16 + 1, shape[1] // 16 + 1, *shape[2:]))
    return patches[rows // 16, columns // 16] + rng.integers(0, 33, shape)


def case(
    formula: Formula, sizes: dict[str, int], inputs: list[Shape], output: Shape, flops: int, **rest: Any
) -> Case:
    """A case and its program are named after the formula."""
    name = formula.__name__
    return Case(name, name, sizes, inputs, output, formula, flops, folder=FOLDER, **rest)


F64 = {"input_types": np.float64, "output_type": np.float64, "tolerance": 1e-12}
U8 = {"input_types": np.uint8, "output_type": np.uint8, "sample": photograph}

# fmt: off
CASES = [
    case(layernorm, {"m": 2048, "n": 768},
         [(2048, 768), (768,), (768,)], (2048, 768), 8 * 2048 * 768, sample=shifted_normal),
    case(batchnorm, {"n": 16, "c": 96, "h": 28, "w": 28},
         [(16, 96, 28, 28), (96,), (96,)], (16, 96, 28, 28), 7 * 16 * 96 * 28 * 28, sample=shifted_normal),
    case(batch_matmul, {"batch": 24, "m": 197, "k": 64, "n": 197},
         [(24, 197, 64), (24, 64, 197)], (24, 197, 197), 2 * 24 * 197 * 64 * 197),
    case(linear_gelu, {"m": 256, "k": 768, "n": 1536},
         [(256, 768), (1536, 768), (1536,)], (256, 1536), 256 * 1536 * (2 * 768 + 10),
         sample=[normal, small_normal, normal]),
    case(covariance, {"n": 3000, "p": 200, "q": 120},
         [(3000, 200), (3000, 120)], (200, 120), 2 * 3000 * 200 * 120, sample=shifted_normal, **F64),
    case(block_dct, {"n": 8160},
         [(8160, 8, 8), (8, 8)], (8160, 8, 8), 8160 * 4 * 8**3),
    case(skinny, {"m": 4, "k": 1024, "n": 2816},
         [(4, 1024), (1024, 2816)], (4, 2816), 2 * 4 * 1024 * 2816),
    case(maxpool, {"c": 256, "h": 56, "w": 56},
         [(256, 113, 113)], (256, 56, 56), 6 * 256 * 56 * 56),
    case(strided_conv, {"ci": 64, "co": 128, "h": 28, "w": 28},
         [(64, 57, 57), (128, 64, 3, 3)], (128, 28, 28), 2 * 9 * 64 * 128 * 28 * 28),
    case(depthwise, {"h": 112, "w": 112, "c": 96},
         [(112, 112, 96), (3, 3, 96)], (112, 112, 96), 19 * 112 * 112 * 96),
    case(jacobi3d, {"d": 120, "h": 120, "w": 120},
         [(124, 124, 124)], (120, 120, 120), 6 * (122**3 + 120**3), **F64),
    case(wave3d, {"d": 96, "h": 128, "w": 160},
         [(100, 132, 164), (96, 128, 160), (96, 128, 160)], (96, 128, 160), 20 * 96 * 128 * 160,
         sample=[normal, normal, uniform]),
    case(edges, {"h": 1080, "w": 1920},
         [(1082, 1922, 3)], (1080, 1920), 0, **U8),
    case(sharpen, {"h": 2160, "w": 3840},
         [(2160, 3840)], (2160, 3840), 0, **U8),
    case(row_norms, {"m": 40000, "n": 100},
         [(40000, 100)], (40000,), 2 * 40000 * 100),
    case(column_range, {"m": 10000, "n": 500},
         [(10000, 500)], (500,), 2 * 10000 * 500),
    case(mean_pool, {"batch": 32, "tokens": 128, "d": 384},
         [(32, 128, 384)], (32, 384), 32 * 128 * 384),
    case(transposition, {"m": 1500, "n": 2048},
         [(1500, 2048)], (2048, 1500), 0),
    case(dense_i8, {"m": 256, "k": 512, "n": 512},
         [(256, 512), (512, 512), (512,)], (256, 512), 0,
         input_types=[np.int8, np.int8, np.int32], output_type=np.int8,
         sample=[integers(-128, 127), integers(-128, 127), integers(-50000, 50000)]),
    case(cityblock, {"m": 600, "n": 800, "d": 48},
         [(600, 48), (800, 48)], (600, 800), 2 * 600 * 800 * 48),
]
# fmt: on
