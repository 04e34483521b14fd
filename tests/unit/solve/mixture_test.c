// Problems in which features are thrown together at random keep every promise of the audit.
#include "audit.h"

#define RIGS 100
#define PROBLEMS 25
#define LONG_AGO 1

static int one_of(Scene *scene, int count) {
    return (int)random_between(&scene->random, 0, count);
}

static bool sometimes(Scene *scene) {
    return one_of(scene, 5) == 0;
}

static Design any_design(int seed) {
    switch (seed % 4) {
    case 0:
        return limited(random_arm(seed, seed / 4 % ARM_CLASSES), between(-2.9, 0.4));
    case 1:
        return random_chain(seed, 2 + seed % 7, SLIDES | (seed / 4 & (CONTINUOUS | MIMICS)));
    case 2:
        return random_chain(seed, 2 + seed % 7,
                            seed % 8 == 2 ? BALLS | PLANES | SLIDES
                                          : SLIDES | SHARED_LINKS | FIXED_LINKS);
    default:
        return random_tree(seed, seed / 4 % 2, 2, 4);
    }
}

// A joint may be held anywhere, even far outside its limits.
static void mix_start(Scene *scene) {
    scene->problem.held_count = 0;
    scene->start = draw_pose(scene);
    int index = one_of(scene, scene->rig->joint_count);
    const IkJoint *joint = &scene->rig->joints[index];
    if (one_of(scene, 2))
        hold(scene, index);
    if (scene->problem.held_count > 0 && joint->value_count == 1 && one_of(scene, 2))
        scene->start.values[joint->first_value] = random_between(&scene->random, -20, 20);
    if (sometimes(scene))
        begin_near(scene, draw_pose(scene));
}

static void mix_goal(Scene *scene, IkGoal *goal) {
    goal->kind = IK_GOAL_POSE + one_of(scene, IK_GOAL_AXIS);
    goal->priority = one_of(scene, 2);
    if (sometimes(scene))
        goal->tool = random_frame(&scene->random, 0.3);
    if (sometimes(scene))
        goal->blend = one_of(scene, 2) * 0.5;
    if (sometimes(scene))
        goal->solver = IK_SOLVER_LEAST_SQUARES;
    if (sometimes(scene) && scene->rig->joint_count > 3) {
        goal->pole.kind = IK_POLE_START;
        goal->pole.alpha = one_of(scene, 3) * 0.5;
    }
}

static void mix_problem(Scene *scene) {
    IkProblem *problem = &scene->problem;
    mix_start(scene);
    for (int goal = 0; goal < problem->goal_count; goal++)
        mix_goal(scene, &scene->goals[goal]);
    if (sometimes(scene)) {
        IkFrame root = random_frame(&scene->random, 3);
        problem->root = (IkTransform){root.position, root.rotation, {2, 2, 2}};
    }
    problem->options.search = one_of(scene, IK_SEARCH_ANY + 1);
    if (sometimes(scene))
        problem->options.max_step = random_between(&scene->random, 0, 2);
    if (sometimes(scene))
        problem->options.max_iterations = 1 + one_of(scene, 8);
    if (sometimes(scene))
        problem->options.position_tolerance = problem->options.rotation_tolerance = 0.01;
}

// The audit of a list knows nothing of poles, or of the distance between rotations.
static bool orders_by_distance(const Scene *scene) {
    for (int i = 0; i < scene->rig->joint_count; i++)
        if (scene->rig->joints[i].type == IK_JOINT_BALL)
            return false;
    return scene->goals[0].pole.kind == IK_POLE_NONE && scene->goals[1].pole.kind == IK_POLE_NONE;
}

START_TEST(a_mixture_that_has_a_solution_is_never_called_out_of_reach) {
    Scene *scene = scene_open(any_design(_i));
    const Scene plain = *scene;
    for (int i = 0; i < PROBLEMS; i++) {
        scene->problem = plain.problem;
        scene->start = plain.start;
        memcpy(scene->goals, plain.goals, sizeof plain.goals);
        mix_problem(scene);
        aim(scene, draw_pose(scene));
        const IkSolution *solution = solve(scene);
        for (int goal = 0; goal < solution->goal_count; goal++)
            if (solution->goals[goal].miss == IK_MISS_OUT_OF_REACH)
                ck_abort_msg("goal %d of problem %d is called out of reach", goal, i);
        if (i % 5 == 0 && orders_by_distance(scene))
            find_solutions(scene);
    }
}
END_TEST

static void assert_same_solution(const IkSolution *a, const IkSolution *b) {
    ck_assert(a->status == b->status && a->configuration == b->configuration &&
              a->singularity.margin == b->singularity.margin);
    ck_assert_int_eq(a->pose.value_count, b->pose.value_count);
    ck_assert_mem_eq(a->pose.values, b->pose.values, a->pose.value_count * sizeof(double));
    for (int goal = 0; goal < a->goal_count; goal++) {
        const IkGoalResult *x = &a->goals[goal], *y = &b->goals[goal];
        ck_assert(x->position_error == y->position_error && x->rotation_error == y->rotation_error);
        ck_assert(x->has_swivel == y->has_swivel && x->swivel == y->swivel);
        ck_assert(x->miss == y->miss && x->joint_count == y->joint_count);
        ck_assert_mem_eq(x->joints, y->joints, x->joint_count * sizeof *x->joints);
    }
}

static void assert_same_answer(const IkJob *job, const IkJob *other) {
    const IkSolutions *a = ik_job_solutions(job), *b = ik_job_solutions(other);
    if (!a) {
        assert_same_solution(ik_job_solution(job), ik_job_solution(other));
        return;
    }
    ck_assert(a->count == b->count && a->complete == b->complete &&
              a->over_budget == b->over_budget && !a->closest == !b->closest);
    for (int i = 0; i < a->count; i++)
        assert_same_solution(&a->solutions[i], &b->solutions[i]);
    if (a->closest)
        assert_same_solution(a->closest, b->closest);
}

static IkResult begin_call(Scene *scene, IkJob *job, bool finds, bool turns) {
    IkFindSolutions find = {.problem = scene->problem, .max_solutions = 12, .turns = turns};
    return finds ? ik_job_begin_find_solutions(job, scene_plan(scene), &find, NULL)
                 : ik_job_begin_solve(job, scene_plan(scene), &scene->problem, NULL);
}

// The calls before are refused, abandoned, late or finished, and nearly all keep the job's layout.
START_TEST(a_mixture_owes_nothing_to_the_one_before) {
    Scene *scene = scene_open(any_design(_i));
    const Scene plain = *scene;
    bool finds = _i % 3 == 0 && scene->problem.goal_count == 1;
    for (int i = 0; i < PROBLEMS; i++) {
        scene->problem = plain.problem;
        scene->start = plain.start;
        memcpy(scene->goals, plain.goals, sizeof plain.goals);
        if (one_of(scene, 3))
            mix_problem(scene);
        aim(scene, draw_pose(scene));
        scene->goals[0].target.position.x += sometimes(scene) ? 10 : 0;
        scene->problem.held_count *= sometimes(scene);
        scene->problem.start.value_count *= !sometimes(scene);
        scene->problem.options.diagnose = sometimes(scene);
        scene->problem.options.configuration = one_of(scene, 10) ? 0 : IK_FRONT;
        bool turns = one_of(scene, 2);
        IkResult result = begin_call(scene, scene->job, finds, turns);
        if (sometimes(scene)) {
            ik_job_run(scene->job, (IkTimes){.pause_ns = LONG_AGO});
            continue;
        }

        IkTimes times = {.deadline_ns = sometimes(scene) ? LONG_AGO : 0};
        IkJob *fresh = ik_job_create();
        ck_assert_int_eq(begin_call(scene, fresh, finds, turns), result);
        ck_assert_int_eq(ik_job_run(scene->job, times), ik_job_run(fresh, times));
        if (result == IK_OK)
            assert_same_answer(scene->job, fresh);
        ik_job_destroy(fresh);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_mixture_that_has_a_solution_is_never_called_out_of_reach, 0, RIGS);
    tcase_add_loop_test(tests, a_mixture_owes_nothing_to_the_one_before, 0, RIGS);
}
