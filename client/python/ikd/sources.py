"""Reads a rig's file, with the files that it refers to and its setup, into a LoadRig."""

from __future__ import annotations

import codecs
import collections
import contextlib
import dataclasses
import json
import os
import posixpath
import urllib.parse
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Union
from xml.parsers import expat

from . import messages

Source = Union[str, "os.PathLike[str]", bytes, messages.LoadRig]

# A message, its JSON mapping, or the path of a file that holds that.
Setup = Union[messages.RigSetup, Mapping[str, Any], str, "os.PathLike[str]"]

_MAX_FILES = 1024
_RIG_SUFFIXES = (".urdf", ".xacro", ".xml", ".mjcf", ".gltf", ".glb", ".bvh")
_SETUP_SUFFIX = ".setup.json"


def is_file(name: str) -> bool:
    """As ikctl tells a path from the name of a daemon's rig."""
    return bool(os.path.dirname(name)) or name.lower().endswith(_RIG_SUFFIXES)


def read(
    source: Source, setup: Setup | None = None, files: Mapping[str, bytes] | None = None
) -> messages.LoadRig:
    given = dict(files or {})
    if isinstance(source, messages.LoadRig):
        upload = source
    elif isinstance(source, (bytes, bytearray, memoryview)):
        upload = messages.LoadRig(content=bytes(source))
    elif isinstance(source, str) and source.lstrip().startswith(("<", '{"', "{\n", "HIERARCHY\n")):
        raise ValueError("a str is taken for a path; give a rig's text as bytes, with .encode()")
    else:
        path = Path(source)
        content = path.read_bytes()
        upload = messages.LoadRig(content=content)
        _gather(path, content, given)
        setup = _setup_beside(path) if setup is None else setup
    return dataclasses.replace(
        upload,
        files=upload.files + [messages.File(name, content) for name, content in given.items()],
        setup=upload.setup if setup is None else _read_setup(setup),
    )


def _setup_beside(path: Path) -> Path | None:
    """Its suffix may be in any case. One that was passed over would silently lift the limits."""
    usual, stem = path.with_suffix(_SETUP_SUFFIX), path.stem
    found = [usual] if os.path.lexists(usual) else []
    with contextlib.suppress(PermissionError):  # a folder that may be entered, but not listed
        found = [
            other
            for other in sorted(path.parent.iterdir())
            if other.name.startswith(stem) and other.name[len(stem) :].lower() == _SETUP_SUFFIX
        ] or found
    if len(found) > 1:
        raise ValueError(f"{found[0]} and {found[1]} are both the setup of {path}; keep one")
    return found[0] if found else None


def _read_setup(setup: Setup) -> messages.RigSetup:
    if isinstance(setup, messages.RigSetup):
        return setup
    if isinstance(setup, Mapping):
        return messages.RigSetup.from_dict(setup)
    try:
        members = json.loads(_text(Path(setup).read_bytes()), object_pairs_hook=_each_once)
        return messages.RigSetup.from_dict(members)
    except ValueError as error:
        raise ValueError(f"{os.fspath(setup)}: {error}") from None


def _each_once(members: list[tuple[str, Any]]) -> dict[str, Any]:
    """Left to itself, json would drop the first of two lists of limits."""
    for name, count in collections.Counter(name for name, _ in members).items():
        if count > 1:
            raise ValueError(f"{name} is given {count} times; merge them")
    return dict(members)


def _gather(path: Path, content: bytes, files: dict[str, bytes]) -> None:
    """Adds what `content` refers to, and what that refers to in turn."""
    unread = [("", content)]
    for referrer, content in unread:
        for name in _references(content):
            # A file is looked for beside the rig, and then beside the file that names it.
            if not os.path.isfile(path.parent / name):
                name = posixpath.join(posixpath.dirname(referrer), name)
            # The daemon names a missing file, and knows whether it matters.
            if name in files or not os.path.isfile(path.parent / name):
                continue
            if len(files) >= _MAX_FILES:
                raise ValueError(f"{path} refers to more than {_MAX_FILES} files")
            files[name] = _confined(path, name).read_bytes()
            unread.append((name, files[name]))


def _confined(path: Path, name: str) -> Path:
    """A rig from a stranger must not make us hand over whatever it likes."""
    file = (path.parent / name).resolve()
    folders = [path.parent.resolve()]
    if not os.path.isabs(name) and Path.cwd() != Path.cwd().parent:
        folders.append(Path.cwd().resolve())
    if not any(folder in file.parents for folder in folders):
        raise ValueError(
            f"{path} refers to {name}, outside its folder; use a relative path and work in a "
            "folder that holds both, or give it in `files`"
        )
    return file


def _text(content: bytes) -> str:
    with contextlib.suppress(UnicodeDecodeError):
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return content.decode("utf-16")
        if 0 in content[:2]:
            return content.decode("utf-16-be" if content[0] == 0 else "utf-16-le")
        return content.decode("utf-8-sig")
    return content.decode("cp1252", "replace")


def _references(content: bytes) -> list[str]:
    """What cannot be read has none: the daemon says what is wrong with it."""
    if content.startswith(b"glTF"):
        content = content[20 : 20 + int.from_bytes(content[12:16], "little")]
    text = _text(content).lstrip().rstrip("\0\x1a")
    names = _buffers(text) if text.startswith("{") else _includes(text)
    return [name.replace("\\", "/") for name in names]


def _buffers(text: str) -> list[str]:
    try:
        gltf = json.loads(text)
        # Only a clip's keys are ever read from a buffer.
        uris = [buffer.get("uri", "data:") for buffer in gltf["buffers"] if gltf["animations"]]
        return [urllib.parse.unquote(uri) for uri in uris if not uri.lower().startswith("data:")]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def _includes(text: str) -> list[str]:
    names = []

    def note(tag: str, attributes: dict[str, str]) -> None:
        if tag == "include" and "file" in attributes:
            names.append(attributes["file"])

    def refuse_entity(*declaration: object) -> None:
        raise expat.ExpatError

    parser = expat.ParserCreate()
    parser.StartElementHandler = note
    parser.EntityDeclHandler = refuse_entity
    with contextlib.suppress(expat.ExpatError):
        parser.Parse(text, True)
    return names
