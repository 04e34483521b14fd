"""An armature as ikd sees it: links, joints with limits, and a chain for each IK constraint."""

from __future__ import annotations

import collections
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import bpy
import numpy as np

from .ikd import messages

if TYPE_CHECKING:
    from .ikd.transforms import Array


class SceneError(ValueError):
    """The scene cannot be baked as it is. The message says what to change."""


@dataclass
class Chain:
    owner: bpy.types.PoseBone
    constraint: bpy.types.KinematicConstraint
    bones: list[bpy.types.PoseBone]  # from the root to the one whose tail must arrive
    is_shared: bool = False  # whether another chain has one of them

    @property
    def has_pole(self) -> bool:
        return self.wants_pole and not self.pole_obstacle

    @property
    def wants_pole(self) -> bool:
        return bool(self.constraint.pole_target and self.constraint.use_location)

    @property
    def pole_obstacle(self) -> str | None:
        """Why the daemon could not follow a pole."""
        if self.is_shared:
            return "its chain shares bones with another"
        return "its chain has one bone, and so no elbow" if len(self.bones) == 1 else None

    @property
    def tip(self) -> bpy.types.PoseBone:
        return self.bones[-1]


def find_chains(armature: bpy.types.Object, owners: Collection[str] | None = None) -> list[Chain]:
    """Those of the IK constraints that are enabled and have a target."""
    chains = []
    for owner in armature.pose.bones:
        if owners is not None and owner.name not in owners:
            continue
        for constraint in owner.constraints:
            if constraint.type == "IK" and constraint.target and not constraint.mute:
                lineage = [owner, *owner.parent_recursive][0 if constraint.use_tail else 1 :]
                bones = lineage[: constraint.chain_count or None]
                if bones and (constraint.use_location or constraint.use_rotation):
                    chains.append(Chain(owner, constraint, bones[::-1]))
    uses = collections.Counter(bone.name for chain in chains for bone in chain.bones)
    for chain in chains:
        chain.is_shared = any(uses[bone.name] > 1 for bone in chain.bones)
    return chains


def check(chain: Chain) -> None:
    constraint = chain.constraint
    for target, part in [
        (constraint.target, constraint.subtarget),
        (constraint.pole_target, constraint.pole_subtarget),
    ]:
        if target and part and target.type in ("MESH", "LATTICE"):
            raise SceneError(
                f"{chain.owner.name} follows the vertex group {part}; "
                "give it an empty that is parented to those vertices"
            )
        if target and part and target.type == "ARMATURE" and part not in target.pose.bones:
            raise SceneError(f"{chain.owner.name} follows {part}, which {target.name} lacks")


def stretchiness(chain: Chain, bone: bpy.types.PoseBone) -> float:
    """Bones share a stretch in proportion to this, as they are seen to in Blender's solver."""
    stretches = chain.constraint.use_stretch and chain.constraint.use_location
    return float(bone.ik_stretch**3) if stretches else 0


def tails(chain: Chain, matrices: Mapping[str, Array]) -> Array:
    """Where the chain ends on each frame."""
    return np.asarray(matrices[chain.tip.name][:, :3] @ np.array([0, chain.tip.bone.length, 0, 1]))


def moved_bones(chains: Sequence[Chain]) -> dict[str, bpy.types.PoseBone]:
    return {bone.name: bone for chain in chains for bone in chain.bones}


def lineage(chains: Sequence[Chain]) -> list[bpy.types.PoseBone]:
    """The chains' bones and all that carry them, parents first."""
    lines = ([chain.tip, *chain.tip.parent_recursive][::-1] for chain in chains)
    return list({bone.name: bone for line in lines for bone in line}.values())


def free_axes(bone: bpy.types.PoseBone) -> list[str]:
    return [axis for axis in "xyz" if not getattr(bone, f"lock_ik_{axis}")]


def stiffness(bone: bpy.types.PoseBone) -> float:
    """ikd has one value for a joint, and Blender one for each axis."""
    values: list[float] = [getattr(bone, f"ik_stiffness_{axis}") for axis in free_axes(bone)]
    return sum(values) / max(len(values), 1)


def _range(bone: bpy.types.PoseBone, axis: str) -> tuple[float, float]:
    if axis not in free_axes(bone):
        return 0, 0
    if not getattr(bone, f"use_ik_limit_{axis}"):
        return -math.inf, math.inf
    return getattr(bone, f"ik_min_{axis}"), getattr(bone, f"ik_max_{axis}")


def _limit(bone: bpy.types.PoseBone) -> messages.Limit | None:
    free = free_axes(bone)
    if len(free) == 1:
        hinge = [float(axis in free) for axis in "xyz"]
        return messages.Limit(*_range(bone, free[0]), hinge_axis=hinge)
    lower, upper = zip(*(_range(bone, axis) for axis in "xyz"))
    if not free or all(map(math.isinf, lower)):  # a bone with no free axis is held instead
        return None
    return messages.Limit(axis_lower=lower, axis_upper=upper)


def describe(armature: bpy.types.Object) -> messages.LoadRig:
    """Each bone is a link and a ball joint, in the armature's own space."""
    rig = messages.LoadRig()
    for bone in armature.pose.bones:
        rest, parent = bone.bone.matrix_local, bone.parent
        local = parent.bone.matrix_local.inverted() @ rest if parent else rest
        w, x, y, z = local.to_quaternion()
        transform = messages.Transform(tuple(local.translation), (x, y, z, w))
        rig.links.append(messages.Link(bone.name, parent.name if parent else "", transform))
        ball = messages.Joint(bone.name, messages.Joint.Type.BALL, bone.name, limit=_limit(bone))
        rig.joints.append(ball)
    return rig
