// A goal with its spaces worked out, and how far a pose is from meeting it.
//
// All solving is done in the root's frame, so that a rig far from the origin loses no precision.
// The root's scale is not taken out, so that lengths and errors are still the world's.
#ifndef IK_METHODS_AIM_H
#define IK_METHODS_AIM_H

#include "methods/arm_task.h"
#include "rig/placement.h"
#include "rig/pose.h"

// Places the links of one pose after another.
typedef struct Placer {
    const IkRig *rig;
    Placement root;   // the root's scale alone
    Placement *links; // valid for the links that were last placed
    int *path;        // room for every link
} Placer;

// Places `links`, which must include their parents, and list them first.
void ik__place_links(Placer *placer, const FullPose *pose, const int *links, int count);

// Places a link and all that are above it. IK_NONE is the root.
const Placement *ik__place_link(Placer *placer, const FullPose *pose, int link);

static inline const Placement *placement_of(const Placer *placer, int link) {
    return link == IK_NONE ? &placer->root : &placer->links[link];
}

typedef struct Aim {
    const IkGoal *goal; // with its tip filled in, and its rotations and axis at unit length
    IkGoalKind kind;
    IkFrame target;     // a part in LINK space is still relative to its link
    IkFrame tool_start; // only if an alpha is below 1

    bool has_pole;
    bool pole_is_position;
    IkVec3 pole;                 // likewise
    int pole_links[POLE_POINTS]; // IK_NONE stands for the tool
} Aim;

// Whether `target` is all that there is to it: no link carries it, and no alpha moves it.
static inline bool aim_is_direct(const Aim *aim) {
    const IkGoal *goal = aim->goal;
    return goal->link == IK_NONE && goal->position_alpha == 1 && goal->rotation_alpha == 1;
}

// The links that these read must have been placed: the tip, the anchors, and those of the pole.
IkFrame ik__aim_tool(const Aim *aim, const Placer *placer);
IkFrame ik__aim_target(const Aim *aim, const Placer *placer); // with the alphas applied
IkVec3 ik__aim_pole(const Aim *aim, const Placer *placer);
IkVec3 ik__aim_pole_point(const Aim *aim, const Placer *placer, int point);

// Places all of those links.
void ik__aim_place(const Aim *aim, Placer *placer, const FullPose *pose);

// The rotation vector that would turn the tool as the kind of goal asks.
IkVec3 ik__turn_to_target(IkGoalKind kind, IkVec3 axis, IkFrame tool, IkFrame target);

// The elbow's angle from the pole. `gradients`, which may be NULL, gets how the angle changes as
// each of the points moves.
double ik__aim_swivel(const Aim *aim, const Placer *placer, IkVec3 gradients[POLE_POINTS]);

// Fills in the errors and the swivel.
void ik__aim_measure(const Aim *aim, const Placer *placer, IkGoalResult *result);

#endif
