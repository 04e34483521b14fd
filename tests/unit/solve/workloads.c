#include "workloads.h"

static Scene *open_problem(int index) {
    switch (index) {
    case 0:
        return scene_open(random_arm(1, PARALLEL_AXES));
    case 1:
        return scene_open(random_arm(1, OFFSET_WRIST));
    case 2:
        return scene_open(random_chain(1, 20, SLIDES | MIMICS | BALLS));
    case 3:
        return scene_open(random_tree(1, 2, 2, 6));
    case 4:
        return scene_open(random_tree(1, 2, 5, 7)); // large enough for BLAS
    case 5: {
        Scene *scene = scene_open(random_tree(1, 2, 3, 5));
        scene->problem.body.joint = 0;
        scene->goals[1].priority = 1;
        scene->goals[2].blend = 0.5;
        return scene;
    }
    case 6: {
        Scene *scene = scene_open(limited(random_arm(1, OFFSET_SEVEN_AXES), between(-2, 2)));
        scene->goals[0].pole.kind = IK_POLE_START;
        scene->goals[0].pole.swivel = 2;
        return scene;
    }
    case 7: {
        Scene *scene = scene_open(random_chain(1, 7, 0));
        scene->problem.options.search = IK_SEARCH_ANY;
        return scene;
    }
    default: {
        Scene *scene = scene_open(random_chain(1, 5, 0));
        scene->goals[0].rotation_alpha = 0.5; // which five axes cannot meet
        return scene;
    }
    }
}

Workload workload_open(int index) {
    Workload workload = {.scene = open_problem(index / CALLS), .call = index % CALLS};
    Scene *scene = workload.scene;
    scene->problem.options.diagnose = true;
    if (workload.call == CALL_FIND_SOLUTIONS && scene->problem.goal_count > 1)
        scene->problem.options.max_step = 0.25; // or the search of a whole tree takes seconds
    workload.batch = random_batch(scene, 13, scene->problem.goal_count > 1 ? 0.2 : INFINITY);
    workload.batch.hold_bytes = workload.call == CALL_HELD_BATCH ? 1 << 24 : 0;
    scene_plan(scene);
    return workload;
}

IkResult workload_begin(const Workload *workload, IkJob *job, IkError *error) {
    const Scene *scene = workload->scene;
    IkFindSolutions find = {.problem = scene->problem, .max_solutions = 16, .turns = true};
    if (workload->call == CALL_SOLVE)
        return ik_job_begin_solve(job, scene->plan, &scene->problem, error);
    if (workload->call == CALL_FIND_SOLUTIONS)
        return ik_job_begin_find_solutions(job, scene->plan, &find, error);
    return ik_job_begin_batch(job, scene->plan, &workload->batch, error);
}

// FNV-1a.
static void mix(uint64_t *digest, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        *digest = (*digest ^ ((const unsigned char *)data)[i]) * 0x100000001B3u;
}

static void mix_solution(uint64_t *digest, const IkSolution *solution) {
    mix(digest, &solution->status, sizeof solution->status);
    mix(digest, &solution->singularity.margin, sizeof(double));
    mix(digest, solution->pose.values, solution->pose.value_count * sizeof(double));
    for (int i = 0; i < solution->goal_count; i++) {
        mix(digest, &solution->goals[i].position_error, sizeof(double));
        mix(digest, &solution->goals[i].miss, sizeof(IkMiss));
    }
}

// Row by row, since where one table ends and the next begins is no part of the answer.
static void mix_table(uint64_t *digest, const IkTable *table) {
    for (uint32_t row = 0; row < table->count; row++) {
        size_t width = table->columns[0].value_count / table->count;
        mix(digest, &table->statuses[row], sizeof(uint32_t));
        mix(digest, &table->columns[0].doubles[row * width], width * sizeof(double));
    }
}

IkJobState workload_step(const Workload *workload, IkJob *job, IkTimes times, uint64_t *digest) {
    IkJobState state = ik_job_run(job, times);
    if (state == IK_JOB_PAUSED)
        return state;
    if (workload->call == CALL_SOLVE) {
        mix_solution(digest, ik_job_solution(job));
    } else if (workload->call == CALL_FIND_SOLUTIONS) {
        const IkSolutions *found = ik_job_solutions(job);
        for (int i = 0; i < found->count; i++)
            mix_solution(digest, &found->solutions[i]);
        if (found->closest)
            mix_solution(digest, found->closest);
    } else {
        mix_table(digest, ik_job_table(job));
    }
    return state;
}

uint64_t workload_run(const Workload *workload, IkJob *job, IkTimes times) {
    uint64_t digest = 0;
    if (workload_begin(workload, job, NULL) == IK_OK) {
        while (workload_step(workload, job, times, &digest) != IK_JOB_DONE)
            continue;
    }
    return digest;
}
