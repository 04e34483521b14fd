"""The keywords that describe a problem. Each means what its namesake in ikd.proto does.

In a batch or a bake, a `Varying` value may have one more leading axis, with an entry for each row.
In a bake it may also be `Keys`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypedDict, Union

from . import messages
from .results import Solution

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Keys:
    """A quantity at some frames of a bake, counted from 0: Keys([0, 48], [here, there]).

    Between them it runs in a straight line, and a rotation takes the shortest arc.
    """

    def __init__(self, frames: ArrayLike, values: ArrayLike) -> None:
        self.frames = frames
        self.values = values


Varying = Union["ArrayLike", Keys]

# All of the joints' values in order, some joints' by name, or an earlier answer.
Pose = Union[Varying, Mapping[str, Varying], Solution, messages.Pose]


class Pole(TypedDict, total=False):
    """Which way an elbow or a knee points."""

    position: Varying
    direction: Varying
    space: messages.Space | str
    link: str
    alpha: Varying
    blender: bool
    shoulder: str
    elbow: str
    wrist: str


class Body(TypedDict, total=False):
    """The hips or a mobile base, which may shift."""

    joint: str
    freedom: ArrayLike


class Goal(TypedDict, total=False):
    """Where one link must be.

    A transform is a 4x4 matrix, a position followed by a quaternion, or only a position.
    """

    target: Varying  # a transform; or give its parts:
    position: Varying
    rotation: Varying  # a quaternion x, y, z, w, or a 3x3 matrix
    tip: str
    tool: Varying  # a transform
    kind: messages.Goal.Kind | str
    axis: ArrayLike
    position_space: messages.Space | str
    rotation_space: messages.Space | str
    link: str
    chain_root: str
    chain_length: int
    pole: Pole | Varying  # a point
    swivel: Varying
    position_alpha: Varying
    rotation_alpha: Varying
    blend: Varying
    priority: int
    weight: Varying
    soften: float
    stretch: float
    solver: messages.Goal.Solver | str


class Posing(TypedDict, total=False):
    """What a pose has besides its joints' values."""

    clip: str | Varying  # a name; or indices, for rows
    time: Varying
    translations: Mapping[str, Varying]  # by bone
    scales: Mapping[str, Varying]
    root: Varying  # a transform, which may have a scale


class Options(TypedDict, total=False):
    search: messages.Options.Search | str
    position_tolerance: float
    rotation_tolerance: float
    max_step: float
    max_iterations: int
    random_seed: int
    configuration: Sequence[str]
    moved_only: bool
    diagnose: bool


class Problem(Goal, Posing, Options, total=False):
    """A goal's keywords stand for one goal, or are the defaults of those that are listed."""

    start: Pose
    near: Pose
    held: Sequence[str] | Mapping[str, Varying]  # joints; or for each, whether it is held
    hold_slides: bool
    stiffness: Mapping[str, float]
    body: Body | messages.Body | str  # a joint
    budget: float  # seconds; 0 is no limit


class Batch(Problem, total=False):
    count: int  # of rows, if nothing else says
    outputs: Sequence[messages.Column.Field | str]
    floats: bool


class Bake(Batch, total=False):
    fps: float
    plan: bool
    first_frame: int
    frame_count: int
