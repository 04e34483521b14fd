"""Asks the daemon for the motion that follows the sampled targets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from . import ikd
from .chains import Chain, free_axes, lineage, moved_bones, stiffness, tails
from .sampling import INFLUENCE, POLE, POLE_ANGLE, POSITION, ROTATION, SCALE, WEIGHT, Samples
from .stretching import scale_factors

if TYPE_CHECKING:
    from .ikd.transforms import Array

# Blender's matrices are single floats, and a bone that is only carried along wavers by this much.
_NOISE = 5e-6


class Motion(NamedTuple):
    matrices: dict[str, Array]  # of the chains' lineage
    events: list[ikd.Event]
    stretched: set[str]  # bones


def _steadied(rows: Array) -> Array:
    """A bone's transforms without their noise."""
    steady = rows.copy()
    steady[:, SCALE] = np.round(rows[:, SCALE], 5)
    for part in (steady[:, POSITION], steady[:, ROTATION], steady[:, SCALE]):
        if np.ptp(part, axis=0).max() <= _NOISE * max(1, np.abs(part).max()):
            part[:] = part[0]
    return steady


def _varying(rows: Array) -> Array:
    """One value if it is not animated, so that each frame goes on from the one before."""
    return np.asarray(rows[0]) if (rows == rows[0]).all() else rows


def _place(
    chains: Sequence[Chain], start: Mapping[str, Array], rotations: Mapping[str, Array]
) -> dict[str, Array]:
    matrices: dict[str, Array] = {}
    for bone in lineage(chains):
        rows = start[bone.name]
        rotation = rotations.get(bone.name, rows[:, ROTATION])
        local = ikd.compose(rows[:, POSITION], rotation, rows[:, SCALE])
        matrices[bone.name] = matrices[bone.parent.name] @ local if bone.parent else local
    return matrices


def _aim(chain: Chain, rows: Array, before: Mapping[str, Array]) -> tuple[Array, Array]:
    """Where the chain reaches for, and how much of that pose is mixed in.

    With a pole, Blender's influence mixes the poses. Without one, it moves the target.
    """
    if chain.has_pole:
        return rows[:, POSITION], rows[:, INFLUENCE]
    unmoved = tails(chain, before)
    targets = unmoved + rows[:, [INFLUENCE]] * (rows[:, POSITION] - unmoved)
    return targets, (rows[:, INFLUENCE] > 0).astype(float)  # at 0 it must not hold others back


def _goal(chain: Chain, rows: Array, targets: Array, blend: Array) -> ikd.Goal:
    goal = ikd.Goal(
        tip=chain.tip.name,
        tool=(0, chain.tip.bone.length, 0),
        chain_root=chain.bones[0].name,
        weight=_varying(rows[:, WEIGHT]),
        blend=_varying(blend),
    )
    if chain.constraint.use_location:
        goal["position"] = targets
    if chain.constraint.use_rotation:
        goal["rotation"] = rows[:, ROTATION]
    if chain.has_pole:
        goal["pole"] = ikd.Pole(position=rows[:, POLE], blender=True)
        goal["swivel"] = _varying(rows[:, POLE_ANGLE])
    else:
        goal["rotation_alpha"] = _varying(rows[:, INFLUENCE])
    return goal


def _follow(
    rig: ikd.Rig,
    chains: Sequence[Chain],
    goals: Sequence[ikd.Goal],
    start: Mapping[str, Array],
    fps: float,
) -> tuple[dict[str, Array], list[ikd.Event]]:
    moved = moved_bones(chains)
    scales = {name: rows[:, SCALE] for name, rows in start.items()}
    table = rig.bake(
        *goals,
        start={name: _varying(rows[:, ROTATION]) for name, rows in start.items()},
        translations={name: _varying(rows[:, POSITION]) for name, rows in start.items()},
        scales={name: _varying(rows) for name, rows in scales.items() if (rows != 1).any()},
        held=[name for name, bone in moved.items() if not free_axes(bone)],
        stiffness={name: stiffness(bone) for name, bone in moved.items() if stiffness(bone)},
        moved_only=True,
        fps=fps,
    )
    return _place(chains, start, table.by_joint), table.events


def solve(rig: ikd.Rig, chains: Sequence[Chain], samples: Samples, fps: float) -> Motion:
    start = {name: _steadied(rows) for name, rows in samples.locals.items()}
    before = _place(chains, start, {})
    aims = [_aim(chain, rows, before) for chain, rows in zip(chains, samples.goals)]
    goals = [_goal(chain, rows, *aim) for chain, rows, aim in zip(chains, samples.goals, aims)]
    matrices, events = _follow(rig, chains, goals, start, fps)

    # How far a chain falls short is known once those that carry it have been solved.
    stretched: set[str] = set()
    for chain, aim in zip(chains, aims):
        if factors := scale_factors(chain, matrices, *aim):
            for name, by_frame in factors.items():
                start[name][:, SCALE] *= by_frame[:, None]
            stretched.update(factors)
            matrices, events = _follow(rig, chains, goals, start, fps)
    return Motion(matrices, events, stretched)
