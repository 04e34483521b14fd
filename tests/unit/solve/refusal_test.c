// Bad requests are refused when a job begins, by the name that the protocol gives the field.
#include "rows.h"

static const double UNUSABLE[] = {NAN, INFINITY, -INFINITY, 1e300};

// Two arms, the second of which uses every field.
static Scene *open_valid_problem(void) {
    static IkStiffness stiffness = {2, 0.5};
    Scene *scene = scene_open(random_tree(1, 1, 2, 6));
    scene->goals[1].kind = IK_GOAL_AXIS;
    scene->goals[1].pole.kind = IK_POLE_POSITION;
    scene->problem.stiffness = &stiffness;
    scene->problem.stiffness_count = 1;
    scene->problem.body.joint = 0;
    hold(scene, 3);
    aim_nearby(scene, 0.1);
    begin_near(scene, scene->start);
    return scene;
}

// Through whichever of the three calls comes first to refuse it.
static IkResult begin(Scene *scene, int call, IkError *error) {
    const IkPlan *plan;
    IkResult result = ik_plan_create(scene->rig, &scene->problem, &plan, error);
    if (result != IK_OK)
        return result;
    IkFindSolutions find = {.problem = scene->problem, .max_solutions = 4};
    IkBatch batch = {.problem = scene->problem, .count = 2};
    result = call == 0   ? ik_job_begin_solve(scene->job, plan, &scene->problem, error)
             : call == 1 ? ik_job_begin_find_solutions(scene->job, plan, &find, error)
                         : ik_job_begin_batch(scene->job, plan, &batch, error);
    ik_plan_release(plan);
    return result;
}

static void assert_refused(Scene *scene, const char *field) {
    for (int call = 0; call < 3; call++) {
        IkError error = {0};
        IkResult result = begin(scene, call, &error);
        ck_assert_msg(result != IK_OK, "a bad %s is accepted", field);
        ck_assert_int_eq(error.code, result);
        assert_contains(error.message, field);
        ck_assert_int_eq(begin(scene, call, NULL), result);
    }
}

// Checks that the problem is refused while `place` holds `value`, and only then.
#define assert_bad(place, value, field)                                                            \
    do {                                                                                           \
        __typeof__(place) good = (place);                                                          \
        (place) = (value);                                                                         \
        assert_refused(scene, field);                                                              \
        (place) = good;                                                                            \
        IkError error;                                                                             \
        assert_ok(begin(scene, 0, &error), error);                                                 \
    } while (0)

START_TEST(numbers_that_cannot_be_computed_with_are_refused) {
    Scene *scene = open_valid_problem();
    IkGoal *goal = &scene->goals[1];
    IkProblem *problem = &scene->problem;
    double bad = UNUSABLE[_i];
    assert_bad(goal->target.position.y, bad, "goals[1].target.position");
    assert_bad(goal->target.rotation.w, bad, "goals[1].target.rotation");
    assert_bad(goal->tool.position.z, bad, "goals[1].tool.position");
    assert_bad(goal->tool.rotation.x, bad, "goals[1].tool.rotation");
    assert_bad(goal->axis.x, bad, "goals[1].axis");
    assert_bad(goal->pole.vector.x, bad, "goals[1].pole");
    assert_bad(goal->pole.swivel, bad, "goals[1].pole.swivel");
    assert_bad(goal->pole.alpha, bad, "goals[1].pole.alpha");
    assert_bad(goal->position_alpha, bad, "goals[1].position_alpha");
    assert_bad(goal->rotation_alpha, bad, "goals[1].rotation_alpha");
    assert_bad(goal->blend, bad, "goals[1].blend");
    assert_bad(goal->weight, bad, "goals[1].weight");
    assert_bad(scene->start.values[9], bad, "start");
    assert_bad(scene->near.values[9], bad, "near");
    assert_bad(problem->root.position.x, bad, "root");
    assert_bad(problem->root.rotation.y, bad, "root");
    assert_bad(problem->root.scale.z, bad, "root");
    assert_bad(problem->body.freedom.x, bad, "body.freedom");
    assert_bad(((IkStiffness *)problem->stiffness)->value, bad, "stiffness");
}
END_TEST

START_TEST(numbers_outside_their_ranges_are_refused) {
    Scene *scene = open_valid_problem();
    IkGoal *goal = &scene->goals[1];
    IkOptions *options = &scene->problem.options;
    assert_bad(goal->target.rotation, (IkQuat){0}, "goals[1].target.rotation");
    assert_bad(goal->tool.rotation, (IkQuat){0}, "goals[1].tool.rotation");
    assert_bad(goal->axis, (IkVec3){0}, "goals[1].axis");
    assert_bad(goal->position_alpha, 1.5, "position_alpha");
    assert_bad(goal->rotation_alpha, -0.5, "rotation_alpha");
    assert_bad(goal->blend, 2, "blend");
    assert_bad(goal->weight, -1, "weight");
    assert_bad(goal->pole.alpha, 2, "pole.alpha");
    assert_bad(scene->problem.root.rotation, (IkQuat){0}, "root");
    assert_bad(scene->problem.root.scale, (IkVec3){0}, "root");
    assert_bad(scene->problem.body.freedom.y, 2, "body.freedom");
    assert_bad(((IkStiffness *)scene->problem.stiffness)->value, -1, "stiffness");
    for (int i = 0; i < 2; i++) {
        assert_bad(options->position_tolerance, i ? NAN : -1, "options.position_tolerance");
        assert_bad(options->rotation_tolerance, i ? NAN : -1, "options.rotation_tolerance");
        assert_bad(options->max_step, i ? NAN : -1, "options.max_step");
    }
}
END_TEST

START_TEST(indices_counts_and_kinds_that_do_not_exist_are_refused) {
    Scene *scene = open_valid_problem();
    IkGoal *goal = &scene->goals[1];
    IkProblem *problem = &scene->problem;
    int bad = _i ? 1000 : -7;
    assert_bad(goal->tip, bad, "goals[1].tip");
    assert_bad(goal->chain_root, bad, "goals[1].chain_root");
    assert_bad(goal->chain_length, bad, "goals[1].chain_length");
    assert_bad(goal->kind, bad, "goals[1].kind");
    assert_bad(goal->solver, bad, "goals[1].solver");
    assert_bad(goal->position_space, bad, "goals[1].position_space");
    assert_bad(goal->rotation_space, bad, "rotation_space");
    assert_bad(goal->pole.space, bad, "goals[1].pole");
    assert_bad(goal->pole.elbow, bad, "elbow");
    assert_bad(problem->goal_count, bad, "goals");
    assert_bad(problem->start.value_count, bad, "start");
    assert_bad(problem->near.value_count, 3, "near");
    assert_bad(problem->body.joint, bad, "body.joint");
    assert_bad(problem->options.search, bad, "options.search");
    assert_bad(scene->held[0], bad, "held");
    assert_bad(((IkStiffness *)problem->stiffness)->joint, bad, "stiffness");
}
END_TEST

START_TEST(requests_that_make_no_sense_are_refused) {
    Scene *scene = open_valid_problem();
    IkGoal *goal = &scene->goals[1];
    assert_bad(scene->problem.goal_count, 0, "goal");
    assert_bad(goal->tip, IK_NONE, "goals[1].tip"); // the rig has two ends
    assert_bad(goal->chain_root, scene->goals[0].tip - 1, "goals[1].chain_root");
    assert_bad(goal->position_space, IK_SPACE_LINK, "goals[1].link");
    assert_bad(scene->problem.body.joint, 4, "body.joint"); // a hinge
    goal->pole.kind = IK_POLE_DIRECTION;
    goal->pole.vector = X_AXIS;
    assert_bad(goal->pole.vector.x, 0, "goals[1].pole.direction");
    goal->chain_length = 7;
    assert_bad(goal->chain_root, 2, "chain_root");
}
END_TEST

START_TEST(goals_that_depend_on_each_other_in_a_circle_are_refused) {
    Scene *scene = open_valid_problem();
    scene->goals[0].position_space = scene->goals[1].rotation_space = IK_SPACE_LINK;
    scene->goals[0].link = scene->goals[1].tip;
    scene->goals[1].link = 0;
    assert_bad(scene->goals[1].link, scene->goals[0].tip, "circle");
}
END_TEST

START_TEST(a_configuration_must_be_one_that_the_arm_can_have) {
    Scene *scene = scene_open(random_arm(1, SPHERICAL_WRIST));
    assert_bad(scene->problem.options.configuration, IK_FRONT | IK_BACK, "options.configuration");
    scene = scene_open(flat_arm(4));
    assert_bad(scene->problem.options.configuration, IK_WRIST_FLIPPED, "options.configuration");
}
END_TEST

START_TEST(a_plan_for_other_chains_is_refused) {
    Scene *scene = scene_open(flat_arm(4));
    const IkPlan *plan = scene_plan(scene);
    scene->goals[0].tip = 2;
    IkError error;
    ck_assert_int_eq(ik_job_begin_solve(scene->job, plan, &scene->problem, &error),
                     IK_INVALID_ARGUMENT);
    assert_contains(error.message, "plan");
}
END_TEST

START_TEST(max_solutions_has_bounds) {
    Scene *scene = scene_open(flat_arm(2));
    IkFindSolutions find = {.problem = scene->problem,
                            .max_solutions = _i * (IK_MAX_SOLUTIONS + 1)};
    IkError error;
    ck_assert_int_ne(ik_job_begin_find_solutions(scene->job, scene_plan(scene), &find, &error),
                     IK_OK);
    assert_contains(error.message, "max_solutions");
}
END_TEST

// ---- Batches -----------------------------------------------------------------------------------

static void assert_batch_refused(Scene *scene, IkBatch batch, const char *field) {
    IkError error;
    ck_assert_int_ne(ik_job_begin_batch(scene->job, scene_plan(scene), &batch, &error), IK_OK);
    assert_contains(error.message, field);
}

START_TEST(a_bad_column_is_refused) {
    const double zeros[8] = {0}, halves[] = {0.5, 0.5, 0.5, 0.5}, nan_last[6] = {[5] = NAN};
    const float floats[6] = {[4] = INFINITY};
    const IkColumn bad[] = {
        column_of(IK_FIELD_POSITION, 0, zeros, 5),
        column_of(IK_FIELD_POSITION, 0, zeros, 7),
        column_of(IK_FIELD_POSITION, 1, zeros, 6),
        column_of(IK_FIELD_POSITION, -1, zeros, 6),
        column_of(IK_FIELD_POSITION, 0, nan_last, 6),
        column_of(IK_FIELD_ROTATION, 0, zeros, 8),
        column_of(IK_FIELD_BLEND, 0, (double[]){1, 1.5}, 2),
        column_of(IK_FIELD_WEIGHT, 0, (double[]){1, -1}, 2),
        column_of(IK_FIELD_HELD, 0, halves, 4),
        column_of(IK_FIELD_SWIVEL, 0, zeros, 2), // without a pole
        column_of(IK_FIELD_MARGIN, 0, zeros, 2),
        column_of(IK_FIELD_POSITION_ALPHA, 0, halves, 2), // for the second time
        column_of(99, 0, zeros, 2),
        {IK_FIELD_POSITION, .floats = floats, .value_count = 6},
        {IK_FIELD_JOINTS, .joints = (int[]){2}, .joint_count = 1, .doubles = zeros,
         .value_count = 2},
        {IK_FIELD_BLEND, .doubles = zeros, .value_count = 2, .keys = (uint32_t[]){0, 1},
         .key_count = 2},
    };
    Scene *scene = scene_open(flat_arm(2));
    scene->goals[0].kind = IK_GOAL_POSE;
    for (int i = 0; i < COUNT_OF(bad); i++) {
        IkColumn columns[] = {column_of(IK_FIELD_POSITION_ALPHA, 0, halves, 2), bad[i]};
        IkBatch batch = {scene->problem, 2, columns, .column_count = 2};
        ck_assert_msg(ik_job_begin_batch(scene->job, scene_plan(scene), &batch, NULL) != IK_OK,
                      "bad column %d is accepted", i);
        assert_batch_refused(scene, batch, "columns[1]");
    }
}
END_TEST

START_TEST(a_field_that_is_no_output_of_a_batch_is_refused) {
    Scene *scene = scene_open(flat_arm(2));
    IkField output = (IkField[]){IK_FIELD_TOOL, IK_FIELD_RETIMED, 99}[_i];
    assert_batch_refused(scene, (IkBatch){scene->problem, 2, .outputs = &output, .output_count = 1},
                         "outputs");
}
END_TEST

START_TEST(a_list_that_is_missing_is_refused) {
    Scene *scene = open_valid_problem();
    assert_bad(scene->problem.held, NULL, "held");
    assert_bad(scene->problem.stiffness_count, -1, "stiffness");
    assert_batch_refused(scene, (IkBatch){scene->problem, 2, .column_count = -1}, "columns");
    assert_batch_refused(scene, (IkBatch){scene->problem, 2, .output_count = 1}, "outputs");
}
END_TEST

START_TEST(a_time_without_a_clip_is_refused) {
    Scene *scene = open_valid_problem();
    assert_bad(scene->problem.start.time, 0.5, "start.time");
    assert_bad(scene->problem.near.time, 0.5, "near.time");
}
END_TEST

START_TEST(a_batch_too_large_to_hold_is_refused) {
    Scene *scene = scene_open(flat_arm(2));
    IkBatch batch = {scene->problem, UINT32_MAX, .hold_bytes = 1 << 20};
    ck_assert_int_eq(ik_job_begin_batch(scene->job, scene_plan(scene), &batch, NULL), IK_TOO_LARGE);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, numbers_that_cannot_be_computed_with_are_refused, 0,
                        COUNT_OF(UNUSABLE));
    tcase_add_test(tests, numbers_outside_their_ranges_are_refused);
    tcase_add_loop_test(tests, indices_counts_and_kinds_that_do_not_exist_are_refused, 0, 2);
    tcase_add_test(tests, requests_that_make_no_sense_are_refused);
    tcase_add_test(tests, goals_that_depend_on_each_other_in_a_circle_are_refused);
    tcase_add_test(tests, a_configuration_must_be_one_that_the_arm_can_have);
    tcase_add_test(tests, a_plan_for_other_chains_is_refused);
    tcase_add_loop_test(tests, max_solutions_has_bounds, 0, 2);
    tcase_add_test(tests, a_bad_column_is_refused);
    tcase_add_loop_test(tests, a_field_that_is_no_output_of_a_batch_is_refused, 0, 3);
    tcase_add_test(tests, a_list_that_is_missing_is_refused);
    tcase_add_test(tests, a_time_without_a_clip_is_refused);
    tcase_add_test(tests, a_batch_too_large_to_hold_is_refused);
}
