"""Runs Blender without a window, against a real daemon."""

import os
import re
import socket
import sys
import zipfile
from pathlib import Path

import pytest
from support import BUILD, ROOT, Daemon, code_blocks, run

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def daemon():
    with Daemon() as daemon:
        yield daemon


@pytest.fixture
def archive(daemon, tmp_path, monkeypatch):
    """The add-on's zip, in a working folder that holds Blender's settings too."""
    monkeypatch.chdir(tmp_path)
    for name in ["IKD_TOKEN", "IKD_CA_FILE", "PYTHONPATH"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("IKD_SERVER", daemon.address)
    for name in ["PWD", "HOME", "XDG_CONFIG_HOME", "TMPDIR"]:
        monkeypatch.setenv(name, str(tmp_path))
    # An embedded Python looks for its library beside the first interpreter on the PATH.
    monkeypatch.setenv("PATH", f"/usr/bin:{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    run(sys.executable, ROOT / "client/blender/pack.py", "ikd_blender.zip")
    return tmp_path / "ikd_blender.zip"


def blender(*arguments, status=0):
    return run("blender", "-b", "--python-exit-code", "99", *arguments, status=status)


def script(code, *files):
    prelude = f"import sys; sys.dont_write_bytecode = True; sys.path.append({str(HERE)!r})\n"
    return blender(*files, "--python-expr", f"{prelude}import bpy, scenes\n{code}")


def test_the_installed_addon(archive):
    printed = blender("--python", HERE / "inside.py", "--", archive)
    assert re.search(r"Ran \d\d tests.*\s+OK", printed)


def test_the_versions_agree(archive):
    with zipfile.ZipFile(archive) as opened:
        manifest = opened.read("ikd_blender/blender_manifest.toml").decode()
        module = opened.read("ikd_blender/__init__.py").decode()
    version = re.search(r'^version = "(.*)"', manifest, re.M)[1]
    assert f'"version": ({version.replace(".", ", ")})' in module
    assert version in run(BUILD / "ikd", "--version")


def test_the_guides_examples(archive):
    """The first builds and saves a scene, which the farm's command then bakes again."""
    first = code_blocks("docs/blender.md", "python")[0]
    install = f"bpy.ops.preferences.addon_install(filepath={str(archive)!r})\n"
    shown = re.findall(r"print\(.*\)  # (.*)", first)
    assert shown and "\n".join(shown) in script(install + first)

    (command,) = [code for code in code_blocks("docs/blender.md", "sh") if "headless" in code]
    zipfile.ZipFile(archive).extractall()
    assert "Arm: 24 frames, 0 events" in run("sh", "-ec", command)
    measure = """
scenes.FRAMES = range(1, 25)
arm = bpy.data.objects["Arm"]
(constraint,) = arm.pose.bones["forearm"].constraints
assert constraint.mute and scenes.gaps(arm, "forearm", constraint.target).max() < 2e-5
"""
    script(measure, "baked.blend")


def test_a_farm_learns_of_each_failure_from_the_exit_status(archive):
    zipfile.ZipFile(archive).extractall()
    save = f"bpy.ops.wm.save_as_mainfile(filepath={os.path.abspath('shot.blend')!r})"
    scene = """
scenes.clear()
hero, _ = scenes.leg((0, 0, 0.3), (0, 0, -0.3))
scenes.animate(hero.pose.bones["foot"], "scale", (1, 1, 1), (2, 2, 2))
scenes.empty((0, 0, 0)).driver_add("scale", 0).driver.expression = "len(bpy.data.objects)"
"""
    script(scene + save)

    def bake(*flags, status):
        headless = ["--python", "ikd_blender/headless.py", "--", "-o", "out/baked.blend"]
        return blender("shot.blend", *headless, *flags, status=status)

    assert "it has: Hero" in bake("--armature", "Villain", status=2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        bake("--server", f"127.0.0.1:{reserved.getsockname()[1]}", "--retry", "0", status=4)
    with Daemon("--max-rows=5") as daemon:
        bake("--server", daemon.address, status=3)
    bake("--build", "other", status=3)
    assert not Path("out/baked.blend").exists()
    printed = bake("--frames", "11-30", "--strict", status=1)
    assert "out of reach until 30: shin" in printed and "does not run its Python drivers" in printed

    # The saved scene still holds the animator's own action.
    go_back = f"""
sys.path.append({os.getcwd()!r})
import ikd_blender
hero = bpy.data.objects["Hero"]
assert hero.animation_data.action.name == "HeroAction.ikd"
assert ikd_blender.unbake(hero) == []
assert hero.animation_data.action.name == "HeroAction" and not bpy.context.scene.timeline_markers
"""
    script(go_back, "out/baked.blend")
