"""What a baked armature remembers, so that going back to IK loses nothing.

It is a custom property, and so is saved with the scene.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import bpy

from . import keys

_PROPERTY = "ikd_unbaked"


class Baked(NamedTuple):
    """An armature's bake as it is now."""

    record: keys.State  # what keys.capture gave before it, and its markers
    action: bpy.types.Action | None
    is_edited: bool


def is_baked(armature: bpy.types.Object) -> bool:
    return _PROPERTY in armature


def markers_of(armature: bpy.types.Object) -> list[tuple[int, str]]:
    return [(each["frame"], each["name"]) for each in armature[_PROPERTY]["markers"]]


def remember(
    armature: bpy.types.Object, before: keys.State, markers: Sequence[tuple[int, str]]
) -> None:
    """Also puts the markers on the timeline."""
    made = [bpy.context.scene.timeline_markers.new(text, frame=frame) for frame, text in markers]
    armature[_PROPERTY] = {
        **before,
        "markers": [{"name": each.name, "frame": each.frame} for each in made],
        "fingerprint": keys.fingerprint(armature),
    }


def recall(armature: bpy.types.Object) -> Baked | None:
    if not is_baked(armature):
        return None
    record = armature[_PROPERTY].to_dict()
    action = armature.animation_data.action if armature.animation_data else None
    if action == record.get("action"):
        action = None  # the animator has gone back to it by hand
    return Baked(record, action, keys.fingerprint(armature) != record["fingerprint"])


def forget(armature: bpy.types.Object, baked: Baked) -> list[str]:
    """Clears up after a bake whose action is no longer played, and returns warnings."""
    del armature[_PROPERTY]
    timeline = bpy.context.scene.timeline_markers
    for made in baked.record["markers"]:
        same = [m for m in timeline if (m.name, m.frame) == (made["name"], made["frame"])]
        if same:
            timeline.remove(same[0])

    warnings = [
        f"{name} was renamed or removed after the bake; check its keys and unmute its constraints"
        for name in keys.lost_names(armature, baked.record)
    ]
    if baked.action and baked.is_edited:
        baked.action.use_fake_user = True  # or it would not be saved
        warnings.append(f"the changes since the bake are only in the action {baked.action.name}")
    elif baked.action and baked.action.users == 0:
        bpy.data.actions.remove(baked.action)
    return warnings
