// What the closed forms give: the branches of an arm's solution. A branch counts only once forward
// kinematics has confirmed it, or a descent has polished it.
#ifndef IK_METHODS_CLOSED_FORM_H
#define IK_METHODS_CLOSED_FORM_H

#include "math/lanes.h"
#include "methods/arm_task.h"
#include "methods/quartic.h"
#include "plan/shape.h"

#define MAX_BRANCHES (2 * WAVE_ROOTS)
#define AS_GOOD_AS_THERE 1e-3 // radians from `near`, within which a start that arrives should stay

// One branch in each lane.
typedef struct BranchSet {
    Lanes values[6];        // of Shape.variables: on their nearest legal turn, and inside bounds
    Lanes distance_squared; // from `near`

    // By forward kinematics, for a possible branch of a shape that is its whole arm.
    Lanes position_error_squared, sine_error_squared;
    Lanes position_error, sine_error; // only in Branches
} BranchSet;

// All the branches of one task, WAVE_ROOTS in each set.
typedef struct Branches {
    BranchSet sets[2];
    unsigned count;
    unsigned possible; // a bit for each that next to meets the target and the bounds
    unsigned arrived;  // those of them that are within the task's bounds, if they are measured
    bool has_double;   // two of them may be the same solution
    int possible_count;
    uint8_t order[MAX_BRANCHES]; // the possible ones come first, from the nearest to the furthest

    // The target is at a singularity, or so near one that the arm's flaws matter. Then solutions
    // may come in families, or lie where no branch does.
    bool ambiguous;
} Branches;

static inline bool shape_fits(const Shape *shape, IkGoalKind kind) {
    return shape->kind != SHAPE_OTHER &&
           kind == (shape->kind == SHAPE_LEG ? IK_GOAL_POSITION : IK_GOAL_POSE);
}

static inline bool shape_is_whole_arm(const Shape *shape, const Arm *arm) {
    return shape->count == arm->axis_count;
}

#endif
