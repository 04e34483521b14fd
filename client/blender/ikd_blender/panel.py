"""The sidebar's panel, its two buttons, and the preferences."""

# Blender reads its properties from annotations, so they must not be postponed in this file.

import bpy

from . import ikd
from .baking import bake, unbake
from .chains import SceneError, find_chains
from .record import is_baked, markers_of

_MAX_LISTED_EVENTS = 8


class Preferences(bpy.types.AddonPreferences):
    """They are the user's and not the scene's, so that no token travels in a .blend file."""

    bl_idname = __package__

    address: bpy.props.StringProperty(  # type: ignore[valid-type]
        name="Server",
        description="HOST:PORT, tls://HOST:PORT or unix:PATH. Empty: IKD_SERVER, or this machine",
    )
    token: bpy.props.StringProperty(  # type: ignore[valid-type]
        name="Token", description="Empty: IKD_TOKEN", subtype="PASSWORD"
    )
    ca_file: bpy.props.StringProperty(  # type: ignore[valid-type]
        name="Certificates",
        description="The PEM file that TLS trusts. Empty: IKD_CA_FILE, or the system's",
        subtype="FILE_PATH",
    )

    def draw(self, context: bpy.types.Context) -> None:
        for name in ("address", "token", "ca_file"):
            self.layout.prop(self, name)


def _connect(context: bpy.types.Context) -> ikd.Client:
    addon = context.preferences.addons.get(__package__)
    address, token, ca_file = (
        getattr(addon.preferences, name) if addon else ""
        for name in ("address", "token", "ca_file")
    )
    # The window is frozen meanwhile, so an absent daemon is reported at once.
    trusted = bpy.path.abspath(ca_file) or None
    return ikd.Client(address, token=token or None, ca_file=trusted, retry=0)


def _has_armature(context: bpy.types.Context) -> bool:
    return bool(context.object and context.object.type == "ARMATURE")


class Bake(bpy.types.Operator):
    """Solve the IK constraints over the frame range, and key the result in a copy of the action"""

    bl_idname = "ikd.bake"
    bl_label = "Bake IK"
    bl_options = {"REGISTER", "UNDO"}

    only_selected: bpy.props.BoolProperty(  # type: ignore[valid-type]
        name="Only Selected",
        description="Bake only the chains that have a selected bone",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return _has_armature(context)

    def execute(self, context: bpy.types.Context) -> set[str]:
        owners = None
        if self.only_selected:
            selected = set(context.selected_pose_bones or [])
            chains = find_chains(context.object)
            owners = [c.owner.name for c in chains if selected & {c.owner, *c.bones}]
            if not owners:
                self.report({"ERROR"}, "In Pose Mode, select a bone of a chain that is not baked")
                return {"CANCELLED"}

        window = context.window_manager
        window.progress_begin(0, 1)
        try:
            with _connect(context) as client:
                report = bake(context.object, client, bones=owners, progress=window.progress_update)
        except (ikd.Error, ValueError) as error:
            self.report({"ERROR"}, f"ikd: {error}")
            return {"CANCELLED"}
        finally:
            window.progress_end()

        summary = f"Baked {len(report.frames)} frames, with {len(report.events)} events"
        self.report({"WARNING" if report.events else "INFO"}, summary)
        for warning in report.warnings:
            self.report({"WARNING"}, warning)
        return {"FINISHED"}


class Unbake(bpy.types.Operator):
    """Bring back the action and the constraints from before the bake, and remove its markers"""

    bl_idname = "ikd.unbake"
    bl_label = "Back to IK"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return _has_armature(context) and is_baked(context.object)

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            for warning in unbake(context.object):
                self.report({"WARNING"}, warning)
        except SceneError as error:
            self.report({"ERROR"}, f"ikd: {error}")
            return {"CANCELLED"}
        return {"FINISHED"}


class Panel(bpy.types.Panel):
    bl_idname = "IKD_PT_bake"
    bl_label = "Bake IK"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "ikd"

    def draw(self, context: bpy.types.Context) -> None:
        if not _has_armature(context):
            self.layout.label(text="Select an armature", icon="INFO")
        elif is_baked(context.object):
            self._draw_baked(context.object)
        else:
            self._draw_live(context)

    def _draw_live(self, context: bpy.types.Context) -> None:
        layout, chains = self.layout, find_chains(context.object)
        if not chains:
            layout.label(text="Add an IK constraint with a target", icon="INFO")
            return
        column = layout.box().column(align=True)
        for chain in chains:
            column.label(text=f"{chain.bones[0].name} to {chain.tip.name}", icon="CON_KINEMATIC")
        row = layout.row(align=True)
        row.prop(context.scene, "frame_start", text="Start")
        row.prop(context.scene, "frame_end", text="End")
        row = layout.row(align=True)
        row.operator(Bake.bl_idname, text="Bake All")
        row.operator(Bake.bl_idname, text="Selected").only_selected = True

    def _draw_baked(self, armature: bpy.types.Object) -> None:
        markers = markers_of(armature)
        column = self.layout.box().column(align=True)
        column.label(text=f"Baked, with {len(markers)} events", icon="KEYFRAME_HLT")
        for frame, name in markers[:_MAX_LISTED_EVENTS]:
            text = f"{frame} {name.removeprefix('ikd ')}"
            button = column.operator("wm.context_set_int", text=text, icon="MARKER_HLT")
            button.data_path, button.value = "scene.frame_current", frame
        self.layout.operator(Unbake.bl_idname, icon="LOOP_BACK")


register, unregister = bpy.utils.register_classes_factory([Preferences, Bake, Unbake, Panel])
