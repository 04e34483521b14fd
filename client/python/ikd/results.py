"""The daemon's answers, with their numbers as NumPy arrays."""

from __future__ import annotations

import contextlib
import dataclasses
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np

from . import errors, messages
from .messages import Status

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .transforms import Array

Field = messages.Column.Field
Body = TypeVar("Body")

# How many values each of a rig's joints has, in the order of a full pose.
Widths = Mapping[str, int]

# Sends a batch or a bake, and yields its tables, each with the widths of the rig that answered.
Send = Callable[[], Generator[tuple[messages.Table, Widths], None, None]]

_MAX_RESTARTS = 8


def body(part: Body | None) -> Body:
    if part is None:
        raise errors.BadResponseError("the answer lacks what was asked for")
    return part


def _by_joint(values: Array, joints: Sequence[str], widths: Widths) -> dict[str, Array]:
    """Splits the last axis. A joint that has one value loses that axis."""
    parts, at = {}, 0
    for joint in joints:
        width = widths[joint]
        parts[joint] = values[..., at][()] if width == 1 else values[..., at : at + width]
        at += width
    return parts


class Solution:
    """A pose, and how near it comes to each goal. It can be given as `start` or `near`."""

    def __init__(self, message: messages.Solution, widths: Widths) -> None:
        self._widths = widths
        self.status: Status = message.status
        self.pose: messages.Pose = body(message.pose)
        self.goals: list[messages.GoalResult] = message.goals
        self.singularity: messages.Singularity | None = message.singularity
        self.configuration: list[str] = message.configuration
        # The values of `joint_names`, one joint after another.
        self.joints: Array = np.asarray(self.pose.values, float)
        self.joint_names: list[str] = self.pose.joints or list(widths if self.joints.size else [])

    @property
    def reached(self) -> bool:
        return self.status == Status.REACHED

    @property
    def by_joint(self) -> dict[str, Array]:
        return _by_joint(self.joints, self.joint_names, self._widths)

    @property
    def translations(self) -> dict[str, Array]:
        """The local positions of the bones that can shift."""
        bones = self.pose.translated
        return _by_joint(np.asarray(self.pose.translations, float), bones, dict.fromkeys(bones, 3))

    def __repr__(self) -> str:
        return f"<ikd.Solution {self.status}: {self.joints}>"


class Solutions(Sequence[Solution]):
    """The ways to reach a target, the nearest first."""

    def __init__(self, message: messages.Solutions, widths: Widths) -> None:
        self._solutions = [Solution(solution, widths) for solution in message.solutions]
        self.complete: bool = message.complete  # there are provably no others
        self.over_budget: bool = message.over_budget
        # When there is none.
        self.closest = Solution(message.closest, widths) if message.closest else None
        # A row for each solution.
        self.joints: Array = np.array([solution.joints for solution in self._solutions])
        if not self._solutions:
            self.joints = np.empty((0, len(self.closest.joints) if self.closest else 0))

    @overload
    def __getitem__(self, index: int) -> Solution:
        ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Solution]:
        ...

    def __getitem__(self, index: int | slice) -> Solution | Sequence[Solution]:
        return self._solutions[index]

    def __len__(self) -> int:
        return len(self._solutions)

    def __repr__(self) -> str:
        return f"<ikd.Solutions: {'all' if self.complete else 'at least'} {len(self)}>"


def _numbers(column: messages.Column) -> NDArray[Any]:
    return np.asarray(column.floats if len(column.floats) else column.doubles)


def _join(blocks: Sequence[messages.Table]) -> messages.Table:
    filled = [block for block in blocks if block.count] or blocks
    whole = messages.Table(
        first_row=filled[0].first_row,
        count=sum(block.count for block in filled),
        statuses=np.concatenate([block.statuses for block in filled]),
        events=[event for block in blocks for event in block.events],
    )
    for parts in zip(*(block.columns for block in filled)):
        values = np.concatenate([_numbers(part) for part in parts])
        whole.columns.append(dataclasses.replace(parts[0], doubles=values, floats=[]))
    return whole


@dataclasses.dataclass
class Rows:
    """An answer's tables. They are apart from Baking, so that dropping that stops `collect`."""

    blocks: list[messages.Table]
    widths: Widths

    def collect(self, send: Send) -> Generator[int, None, None]:
        """Takes in one whole answer, and yields how many rows it has so far.

        One that breaks off is begun again, so that no table holds the rows of two daemons.
        """
        for restarts_left in range(_MAX_RESTARTS, -1, -1):
            self.blocks, done = [], 0
            try:
                with contextlib.closing(send()) as tables:
                    for table, self.widths in tables:
                        self.blocks.append(table)
                        done += table.count
                        yield done
                return
            except errors.InterruptedStreamError:
                if restarts_left == 0:
                    raise

    def joined(self) -> messages.Table:
        if len(blocks := self.blocks) > 1:
            self.blocks = blocks = [_join(blocks)]
        return blocks[0]


class Table:
    """The rows of a batch or a bake. Each array has the rows as its first axis.

    An output that was not asked for raises AttributeError.
    """

    def __init__(self, rows: Rows) -> None:
        self._rows = rows

    def _finished(self) -> Rows:
        return self._rows

    @property
    def _whole(self) -> messages.Table:
        return self._finished().joined()

    @property
    def _widths(self) -> Widths:
        return self._finished().widths

    def _columns(self, field: Field) -> list[messages.Column]:
        columns = [column for column in self._whole.columns if column.field == field]
        if not columns:
            name = field.name.lower()
            raise AttributeError(f"this table has no {name}: ask for it with outputs=[{name!r}]")
        return columns

    def _output(self, field: Field, width: int = -1) -> NDArray[Any]:
        rows = self._whole.count
        if rows == 0:
            return np.empty((0, max(width, 0)))
        parts = [_numbers(column).reshape(rows, -1) for column in self._columns(field)]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def __len__(self) -> int:
        return self._whole.count

    def __repr__(self) -> str:
        return f"<ikd.Table: {self.reached.sum()} of {len(self)} rows reached>"

    @property
    def first_row(self) -> int:
        """Where these rows begin in the whole shot."""
        return self._whole.first_row

    @property
    def statuses(self) -> NDArray[np.uint8]:
        """Each row's Status."""
        return np.asarray(self._whole.statuses, np.uint8)

    @property
    def reached(self) -> NDArray[np.bool_]:
        return np.asarray(self.statuses == int(Status.REACHED))

    @property
    def events(self) -> list[messages.Event]:
        """What a person should look at in a bake."""
        return self._whole.events

    @property
    def joints(self) -> Array:
        """The values of `joint_names`, one joint after another."""
        return self._output(Field.JOINTS, sum(self._widths.values()))

    @property
    def joint_names(self) -> list[str]:
        """All of the rig's, unless `moved_only` was given."""
        listed = self._columns(Field.JOINTS)[0].joints if len(self) else []
        return listed or list(self._widths if self.joints.shape[1] else [])

    @property
    def by_joint(self) -> dict[str, Array]:
        return _by_joint(self.joints, self.joint_names, self._widths)

    @property
    def translations(self) -> dict[str, Array]:
        """The local positions of the bones that can shift."""
        values = self._output(Field.TRANSLATIONS)
        listed = self._columns(Field.TRANSLATIONS)[0].joints if len(self) else []
        bones = listed or list(self._widths if values.size else [])
        return _by_joint(values, bones, dict.fromkeys(bones, 3))

    @property
    def position_error(self) -> Array:
        """By row and goal, like the next two."""
        return self._output(Field.POSITION_ERROR)

    @property
    def rotation_error(self) -> Array:
        return self._output(Field.ROTATION_ERROR)

    @property
    def miss(self) -> NDArray[np.uint8]:
        return self._output(Field.MISS).astype(np.uint8)

    @property
    def swivel(self) -> Array:
        """By row, for each goal that has a pole."""
        return self._output(Field.SWIVEL)

    @property
    def margin(self) -> Array:
        """From a singularity, which is 0."""
        return self._output(Field.MARGIN).ravel()

    @property
    def retimed(self) -> Array:
        """When each frame of a bake must come for no joint to pass its velocity limit."""
        return self._output(Field.RETIMED).ravel()


class Baking(Table):
    """A bake that is under way. Using it as a Table waits for the rest.

    Iterating yields how many of its `count` frames have arrived. That starts again from the
    beginning if the connection is lost. Dropping the bake cancels it. Threads may share it.
    """

    def __init__(self, send: Send, count: int) -> None:
        super().__init__(Rows([], {}))
        self.count = count
        self._failure: errors.Error | None = None  # the rows so far must never pass for the whole
        self._receiving = threading.Lock()
        self._progress = self._rows.collect(send)
        self._done = next(self._progress)  # so that a refusal is raised by the call that earned it

    def _advance(self) -> bool:
        """Waits for more frames. False if there are none."""
        with self._receiving:
            done = None
            try:
                if self._failure is None:
                    done = next(self._progress, None)
            except BaseException as error:
                self._failure = error if isinstance(error, errors.Error) else _cancellation()
                raise
            if self._failure is not None:
                self._progress.close()
                raise self._failure
            self._done = self._done if done is None else done
            return done is not None

    def __iter__(self) -> Iterator[int]:
        if self._failure is None:
            yield self._done
        while self._advance():
            yield self._done

    def _finished(self) -> Rows:
        while self._advance():
            pass
        return self._rows

    def __len__(self) -> int:
        return self.count

    def __repr__(self) -> str:
        return f"<ikd.Baking: {self._done} of {self.count} frames>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self._finished(),)

    def result(self) -> Table:
        """Waits for the rest."""
        return Table(self._finished())

    def cancel(self) -> None:
        """Stops the daemon's work, unless every frame has arrived.

        A thread that is waiting for frames does so when it next gets some.
        """
        if self._done < self.count:
            self._failure = self._failure or _cancellation()
            if self._receiving.acquire(blocking=False):
                self._progress.close()
                self._receiving.release()


def _cancellation() -> errors.Error:
    return errors.RefusedError("the bake was cancelled", errors.Code.CANCELLED)
