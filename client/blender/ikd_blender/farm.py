"""The command line for farms. headless.py runs it."""

from __future__ import annotations

import argparse
import os
import re
import sys

import bpy

from . import ikd
from .baking import bake
from .chains import SceneError, find_chains
from .record import is_baked

# As ikctl's.
DONE, EVENTS, BAD_INPUT, REFUSED, UNREACHABLE = range(5)


def _frames(text: str) -> range:
    parts = re.fullmatch(r"(-?[0-9]+)-(-?[0-9]+)", text)
    if not parts:
        raise argparse.ArgumentTypeError("write FIRST-LAST, such as 1-240")
    return range(int(parts[1]), int(parts[2]) + 1)


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="blender -b SHOT.blend --python headless.py --",
        description="Bake IK constraints to keys, and save the scene. A token is IKD_TOKEN.",
    )
    parser.add_argument("--output", "-o", required=True, metavar="FILE.blend")
    parser.add_argument(
        "--armature", action="append", metavar="NAME", help="default: all that have IK constraints"
    )
    parser.add_argument("--frames", type=_frames, metavar="A-B", help="default: the scene's")
    parser.add_argument("--strict", action="store_true", help="exit with 1 on an event or warning")
    parser.add_argument("--server", metavar="ADDRESS", help="default: IKD_SERVER, or this machine")
    parser.add_argument("--retry", type=float, default=30, metavar="SECONDS", help="default: 30")
    parser.add_argument("--build", help="refuse a daemon of any other build")
    return parser.parse_args(arguments)


def _armatures(names: list[str] | None) -> list[bpy.types.Object]:
    present = {each.name: each for each in bpy.context.scene.objects if each.type == "ARMATURE"}
    for name in set(names or []) - set(present):
        raise SceneError(f"the scene has no armature {name}; it has: {', '.join(present)}")
    names = names or [name for name, each in present.items() if is_baked(each) or find_chains(each)]
    if not names:
        raise SceneError("the scene has no IK constraint that is enabled and has a target")
    return [present[name] for name in names]


def _run(options: argparse.Namespace) -> int:
    # Blender may go on with its start-up scene after failing to open a file.
    if not bpy.data.filepath:
        raise SceneError("no .blend file is open; name it before --python")
    has_findings = False
    with ikd.Client(options.server, retry=options.retry, build=options.build) as client:
        for armature in _armatures(options.armature):
            report = bake(armature, client, frames=options.frames)
            print(f"{armature.name}: {len(report.frames)} frames, {len(report.events)} events")
            for frame, text in report.markers:
                print(f"  frame {frame}: {text.removeprefix('ikd ')}")
            for warning in report.warnings:
                print(f"  warning: {warning}")
            has_findings |= bool(report.events or report.warnings)

    output = os.path.abspath(options.output)
    os.makedirs(os.path.dirname(output), exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=output, copy=True)
    return EVENTS if options.strict and has_findings else DONE


def main() -> int:
    options = _parse(sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else [])
    try:
        return _run(options)
    except (ikd.Error, ValueError, OSError, RuntimeError) as error:
        print(f"ikd: {error}", file=sys.stderr)
        if isinstance(error, (ikd.RefusedError, ikd.WrongBuildError)):
            return REFUSED
        return UNREACHABLE if isinstance(error, ikd.Error) else BAD_INPUT
