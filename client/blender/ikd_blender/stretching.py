"""IK Stretch: scales a chain's bones on the frames where it would fall short of its target."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from .chains import Chain, stretchiness, tails

if TYPE_CHECKING:
    from .ikd.transforms import Array

_LEAST_SHORTFALL = 1e-6  # the daemon's tolerance


def scale_factors(
    chain: Chain, matrices: Mapping[str, Array], targets: Array, share: Array
) -> dict[str, Array]:
    """What each bone's local scale must be multiplied by, on each frame. Empty if by nothing.

    The bones make up `share` of the shortfall. As in Blender, each grows alike along all its axes.
    """
    weights = np.array([stretchiness(chain, bone) for bone in chain.bones])
    if not weights.any():
        return {}
    heads = [matrices[bone.name][:, :3, 3] for bone in chain.bones]
    lengths = np.linalg.norm(np.diff([*heads, tails(chain, matrices)], axis=0), axis=-1)
    shortfall = share * (np.linalg.norm(targets - heads[0], axis=-1) - lengths.sum(axis=0))
    if shortfall.max() < _LEAST_SHORTFALL:
        return {}
    growth = np.outer(weights / weights.sum(), np.maximum(shortfall, 0))
    sizes = 1 + np.divide(growth, lengths, out=np.zeros_like(growth), where=lengths > 0)
    # A bone inherits the size of the one before.
    sizes[1:] = sizes[1:] / sizes[:-1]
    return {bone.name: factors for bone, factors in zip(chain.bones, sizes)}
