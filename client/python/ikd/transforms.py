"""Matrices and quaternions, with any number of leading axes.

A matrix acts on column vectors, so its position is its last column. Quaternions are x, y, z, w.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    Array = NDArray[np.float64]

# Matrices that were typed with three decimals are this far from exact.
TOLERANCE = 2e-3


def compose(position: ArrayLike, rotation: ArrayLike, scale: ArrayLike = (1, 1, 1)) -> Array:
    """The 4x4 matrices that scale, then turn by a quaternion or a 3x3 matrix, then move."""
    offset, turn, size = (np.asarray(part, float) for part in (position, rotation, scale))
    turn = quaternion(turn) if turn.shape[-2:] == (3, 3) else turn
    for name, part, width in [("position", offset, 3), ("rotation", turn, 4), ("scale", size, 3)]:
        if part.shape[-1:] != (width,):
            raise ValueError(f"{name}: takes {width} numbers, not the shape {part.shape}")
    length = np.linalg.norm(turn, axis=-1, keepdims=True)
    if (length == 0).any():
        raise ValueError("rotation: a quaternion is zero; no turn is 0, 0, 0, 1")
    x, y, z, w = np.moveaxis(turn / length, -1, 0)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    basis = np.moveaxis(np.array(rows), (0, 1), (-2, -1)) * size[..., None, :]
    matrix = np.zeros(np.broadcast(offset[..., 0], basis[..., 0, 0]).shape + (4, 4))
    matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., 3, 3] = basis, offset, 1
    return matrix


def decompose(matrix: ArrayLike) -> tuple[Array, Array, Array]:
    """The positions, quaternions and scales of 4x4 matrices. A mirror is a negative X scale."""
    matrices = np.asarray(matrix, float)
    if matrices.shape[-2:] != (4, 4) or not np.isfinite(matrices).all():
        raise ValueError("a matrix must be 4x4 and finite")
    if not _is_near(matrices[..., 3, :], np.array([0, 0, 0, 1])):
        raise ValueError("a matrix's last row must be 0, 0, 0, 1; if it is the position, transpose")
    basis = matrices[..., :3, :3]
    scale = np.linalg.norm(basis, axis=-2)
    if (scale == 0).any():
        raise ValueError("a matrix has a scale of 0, and so no rotation")
    scale[..., 0] *= np.where(_determinant(basis) < 0, -1, 1)
    return matrices[..., :3, 3], quaternion(basis / scale[..., None, :]), scale


def quaternion(matrix: ArrayLike) -> Array:
    """The quaternions of 3x3 rotation matrices."""
    basis = np.asarray(matrix, float)
    products = np.einsum("...ki,...kj->...ij", basis, basis)
    if not _is_near(products, np.eye(3)) or (_determinant(basis) < 0).any():
        raise ValueError("a matrix is no rotation: it is sheared, scaled, mirrored or not finite")
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(basis, (-2, -1), (0, 1))
    # Each row is the quaternion times four times one of its own parts. The largest is the surest.
    rows = [
        [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
        [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
        [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
        [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
    ]
    multiples = np.moveaxis(np.array(rows), (0, 1), (-2, -1))
    best = np.diagonal(multiples, axis1=-2, axis2=-1).argmax(axis=-1)
    chosen = np.take_along_axis(multiples, np.asarray(best)[..., None, None], axis=-2)[..., 0, :]
    return np.asarray(chosen / np.linalg.norm(chosen, axis=-1, keepdims=True))


def _is_near(values: Array, expected: Array) -> bool:
    return bool((np.abs(values - expected) <= TOLERANCE).all())


def _determinant(basis: Array) -> Array:
    # Without LAPACK, which may start threads.
    return np.asarray((np.cross(basis[..., 0], basis[..., 1]) * basis[..., 2]).sum(axis=-1))
