// Lists a closed form's branches as they are, where each is plainly a solution of its own.
#include <string.h>

#include "solve/arm_space.h"
#include "solve/survey.h"

static bool suits_a_glance(const Survey *survey, const Chain *chain, const Row *row) {
    return chain->arm->is_plain && shape_fits(&chain->shape, row->aims->kind) &&
           row->goals->solver == IK_SOLVER_BEST && !row->aims->has_pole && !row->held &&
           !row->options.configuration && row->options.search != IK_SEARCH_LOCAL &&
           survey->capacity >= MAX_BRANCHES;
}

// `joint_count` must be a constant.
static inline void list_branches(Survey *survey, const Arm *arm, int joint_count,
                                 const Branches *branches) {
    const Row *row = survey->solver->rows;
    size_t value_count = survey->solver->source.plan->rig->value_count;
    int count = survey->count = survey->furnished = branches->possible_count;
    for (int i = 0; value_count > (size_t)joint_count && i < count; i++)
        memcpy(survey->values + i * value_count, row->pose.values, value_count * sizeof(double));

    size_t places[6];
    UNROLLED
    for (int i = 0; i < joint_count; i++)
        places[i] = arm->variables[i].value;
    IkGoalKind kind = joint_count == 6 ? IK_GOAL_POSE : IK_GOAL_POSITION;
    double *restrict values = survey->values;
    IkGoalResult *restrict result = survey->results;
    Found *restrict found = survey->found;
    const int *joints = row->results->joints;
    for (int i = 0; i < count; i++, values += value_count, result++, found++) {
        const BranchSet *set = &branches->sets[branches->order[i] / WAVE_ROOTS];
        size_t lane = branches->order[i] % WAVE_ROOTS;
        UNROLLED
        for (int joint = 0; joint < joint_count; joint++)
            values[places[joint]] = set->values[joint].at[lane];
        *result = (IkGoalResult){.miss = IK_MISS_NONE, .joints = joints};
        write_errors(row, kind, set->position_error.at[lane], set->sine_error.at[lane], result);
        found->values = values;
        found->results = result;
        found->pole_miss = 0;
        found->distance_squared = set->distance_squared.at[lane];
    }
}

bool ik__survey_glance(Survey *survey) {
    Solver *solver = survey->solver;
    const Chain *chain = solver->source.plan->chains;
    const Row *row = solver->rows;
    if (!suits_a_glance(survey, chain, row))
        return false;

    ArmTask task;
    Range ranges[6];
    aim_arm(chain->arm, row, row->aims, &solver->context.placer, &task);
    task.ranges = ranges;
    for (int i = 0; i < chain->arm->variable_count; i++) {
        const ArmVariable *variable = &chain->arm->variables[i];
        ranges[i] = range_of(variable, row);
        survey->near[variable->value] = ranges[i].near;
    }
    Branches branches;
    solver->arm.runner.kernels->find_branches(chain->arm, &chain->shape, &task, &branches);
    if (branches.ambiguous || branches.has_double || !branches.possible ||
        branches.arrived != branches.possible)
        return false;

    if (chain->shape.kind == SHAPE_LEG)
        list_branches(survey, chain->arm, 3, &branches);
    else
        list_branches(survey, chain->arm, 6, &branches);
    survey->complete = survey->has_closed_form = true;
    return true;
}
