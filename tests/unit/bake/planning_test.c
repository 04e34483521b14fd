// Planned bakes: whole shots are followed where that can be done, and with few jumps where not.
#include "shots.h"

#define SHOTS 12

static const ArmClass CLASSES[] = {
    SPHERICAL_WRIST,  PARALLEL_AXES,    SKEW_SPHERICAL_WRIST, LEG,
    CALIBRATED_WRIST, OFFSET_WRIST,     GENERAL_SIX_AXES,     FIVE_AXES,
    SEVEN_AXES,       OFFSET_SEVEN_AXES};

// From the middle of each range, so that nothing gives the motion away.
static Baked bake_blind(Scene *scene, Motion motion, bool plan) {
    IkBake bake = shot_of(scene, motion);
    scene->start = (Pose){0};
    bake.plan = plan;
    Baked baked = run_bake(scene, &bake);
    assert_meets(scene, &baked, motion);
    return baked;
}

START_TEST(wide_motions_are_followed_without_a_jump) {
    ArmClass class = CLASSES[_i / 2];
    Scene *scene = open_arm(_i, class, _i % 2 ? 2.6 : 5);
    int followed = 0;
    for (int shot = 0; shot < SHOTS; shot++) {
        Baked baked = bake_blind(scene, wavy_motion(scene, 250, 0.6), true);
        followed += longest_step(&baked) < 0.2 && count_events(&baked, IK_EVENT_JUMP) == 0;
    }
    bool is_exhaustive = class < CLOSED_FORM_CLASSES;
    ck_assert_int_ge(followed, is_exhaustive ? SHOTS : SHOTS - 1);
}
END_TEST

// The wrist's two configurations are half a turn apart, so a leg can use all of the range.
START_TEST(turns_are_chosen_for_the_fewest_jumps) {
    Scene *scene = open_arm(1, SPHERICAL_WRIST, 7);
    Pose first = bent_pose(), last = bent_pose();
    first.values[5] = -0.5;
    last.values[5] = (double[]){12.5, 24, 36}[_i];
    Motion motion = straight_motion(first, last, 600);
    Baked planned = bake_blind(scene, motion, true), unplanned = bake_blind(scene, motion, false);
    ck_assert_int_eq(count_events(&planned, IK_EVENT_JUMP), _i);
    ck_assert_int_gt(count_events(&unplanned, IK_EVENT_JUMP), _i);
}
END_TEST

// The target spins on past the limit, and so comes round to the arm again from behind.
START_TEST(a_local_bake_never_jumps) {
    Scene *scene = open_arm(1, SPHERICAL_WRIST, 7);
    scene->problem.options.search = IK_SEARCH_LOCAL;
    Pose last = bent_pose();
    last.values[5] += 20;
    IkBake bake = shot_of(scene, straight_motion(bent_pose(), last, 200));
    bake.plan = _i;
    Baked baked = run_bake(scene, &bake);
    ck_assert_double_le(longest_step(&baked), 0.5);
    ck_assert_int_gt(count_reached(&baked), bake.plan ? 120 : 60);
    ck_assert_int_lt(count_reached(&baked), 200);
}
END_TEST

START_TEST(a_start_that_works_is_kept) {
    Scene *scene = open_arm(_i, CLASSES[_i], 7);
    Pose first = bent_pose();
    first.values[0] -= TURN;
    Motion motion = straight_motion(first, draw_near(scene, first, 0.1), 50);
    IkBake bake = shot_of(scene, motion);
    bake.plan = true;
    Baked baked = run_bake(scene, &bake);
    for (int i = 0; i < scene->rig->value_count; i++)
        ck_assert_double_eq_tol(row_pose(&baked.rows, 0).values[i], first.values[i], 1e-3);
}
END_TEST

// While the wrist is straight, nothing but the frames to come says how its joints should stand.
START_TEST(a_shot_that_begins_at_a_singularity_is_ready_to_leave_it) {
    Scene *scene = open_arm(_i, SPHERICAL_WRIST, 3);
    Pose first = bent_pose(), last = bent_pose();
    first.values[3] = last.values[3] = 1.5;
    first.values[4] = -0.2;
    Motion motion = straight_motion(first, last, 100);
    for (int frame = 0; frame < 100; frame++)
        motion.poses[frame].values[4] = fmax(motion.poses[frame].values[4], 0);
    Baked baked = bake_blind(scene, motion, true);
    ck_assert_double_lt(longest_step(&baked), 0.05);
}
END_TEST

START_TEST(frames_out_of_reach_do_not_break_a_plan) {
    Scene *scene = open_arm(_i, _i % 2 ? SEVEN_AXES : SPHERICAL_WRIST, 3);
    IkBake bake = out_and_back(scene, bent_pose(), 2.5, 301);
    bake.plan = true;
    IkColumn *positions = (IkColumn *)bake.frames.columns;
    if (_i >= 4) { // the shot begins out of reach
        positions->doubles += 3, positions->value_count -= 3;
        positions->keys++, positions->key_count--;
    }
    Baked baked = run_bake(scene, &bake);
    ck_assert(baked.rows.statuses[150] == IK_CLOSEST && baked.rows.statuses[300] == IK_REACHED);
    ck_assert_int_eq(count_events(&baked, IK_EVENT_JUMP), 0);
    if (_i < 4 && _i % 2 == 0)
        ck_assert_double_lt(largest_step(row_pose(&baked.rows, 0), row_pose(&baked.rows, 300)),
                            1e-4);
}
END_TEST

START_TEST(the_pole_chooses_a_six_axis_arms_configuration) {
    Scene *scene = open_arm(2, SPHERICAL_WRIST, 4);
    scene->goals[0].pole.kind = IK_POLE_DIRECTION;
    scene->goals[0].pole.vector = (IkVec3){0, 0, _i ? 1 : -1};
    Pose first = {{0.2, 0.9, 1.2, 0.6, 1.0, 0.5}};
    Motion motion = straight_motion(first, draw_near(scene, first, 0.1), 30);
    IkBake bake = shot_of(scene, motion);
    bake.plan = true;
    bake.frames.outputs = (IkField[]){IK_FIELD_JOINTS, IK_FIELD_SWIVEL};
    bake.frames.output_count = 2;
    Baked baked = run_bake_with(scene, &bake, (IkTimes){0});
    assert_meets(scene, &baked, motion);
    ck_assert_double_lt(fabs(output_at(&baked, IK_FIELD_SWIVEL, 15)), M_PI / 2);
}
END_TEST

// A goal that is off leaves its joints at the start, which need not be inside their limits.
START_TEST(a_goal_may_be_off_while_the_start_is_illegal) {
    Scene *scene = open_arm(1, _i % 2 ? SEVEN_AXES : SPHERICAL_WRIST, 2);
    IkBake bake = shot_of(scene, straight_motion(bent_pose(), bent_pose(), 20));
    bake.plan = true;
    scene->start.values[3] = 3;
    const double blends[] = {_i >= 2, 0, 0, 1};
    add_column(&bake, IK_FIELD_BLEND, blends, 4, (uint32_t[]){4, 5, 10, 11}, 4);
    Baked baked = run_bake(scene, &bake);
    ck_assert_int_eq(count_reached(&baked), 20);
    ck_assert_double_eq(row_pose(&baked.rows, 7).values[3], 3);
    ck_assert_double_le(output_at(&baked, IK_FIELD_POSITION_ERROR, 19), 1e-6);
}
END_TEST

// The first goal takes the carriage a fifth of the way, which leaves the second within its reach.
START_TEST(a_goal_is_planned_from_where_a_blend_leaves_its_chain) {
    Design design = bare_design(1);
    for (int link = 0; link < 2; link++) {
        add_link(&design, link, (IkFrame){.rotation = NO_TURN});
        add_joint(&design, IK_JOINT_PRISMATIC, X_AXIS, between(-1, 1));
    }
    add_tip(&design, 1, (IkFrame){.rotation = NO_TURN});
    add_tip(&design, 2, (IkFrame){.rotation = NO_TURN});
    Scene *scene = scene_open(design);
    scene->goals[0].kind = scene->goals[1].kind = IK_GOAL_POSITION;
    scene->goals[0].target.position = X_AXIS;
    scene->goals[0].blend = 0.2;
    scene->goals[1].chain_length = 1;
    IkBake bake = empty_shot(scene, 20);
    bake.plan = true;
    add_column(&bake, IK_FIELD_POSITION, (double[]){0.3, 0, 0, -0.7, 0, 0}, 6, (uint32_t[]){0, 19},
               2)
        ->goal = 1;
    Baked baked = run_bake_with(scene, &bake, (IkTimes){0});
    ck_assert_int_eq(count_reached(&baked), 20);
    ck_assert_double_lt(largest_step(row_pose(&baked.rows, 19), (Pose){{0.2, -0.9}}), 1e-5);
}
END_TEST

// Only the elbow that the arm does not start with keeps its base inside the limits.
START_TEST(a_goal_that_is_out_of_reach_does_not_excuse_missing_another) {
    Design design = flat_arm(2);
    design.joints[0].limit = between(-1, 1);
    int slide = add_link(&design, 0, (IkFrame){.rotation = NO_TURN});
    add_joint(&design, IK_JOINT_PRISMATIC, X_AXIS, between(-0.01, 0.01));
    add_tip(&design, slide, (IkFrame){.rotation = NO_TURN});
    Scene *scene = scene_open(design);
    scene->start = (Pose){{0.8, -1.6}};
    IkBake bake = empty_shot(scene, 40);
    bake.plan = true;
    add_column(&bake, IK_FIELD_POSITION, (double[]){1.4, 0, 0, 1.2, 0.8, 0}, 6, (uint32_t[]){0, 39},
               2);
    add_column(&bake, IK_FIELD_POSITION, (double[]){0, 0, 0, 1, 0, 0}, 6, (uint32_t[]){0, 39}, 2)
        ->goal = 1;
    Baked baked = run_bake_with(scene, &bake, (IkTimes){0});
    ck_assert_int_eq(only_event(&baked, IK_EVENT_MISSED)->goal, 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, wide_motions_are_followed_without_a_jump, 0, 2 * COUNT_OF(CLASSES));
    tcase_add_loop_test(tests, turns_are_chosen_for_the_fewest_jumps, 0, 3);
    tcase_add_loop_test(tests, a_local_bake_never_jumps, 0, 2);
    tcase_add_loop_test(tests, a_start_that_works_is_kept, 0, COUNT_OF(CLASSES));
    tcase_add_loop_test(tests, a_shot_that_begins_at_a_singularity_is_ready_to_leave_it, 0, 3);
    tcase_add_loop_test(tests, frames_out_of_reach_do_not_break_a_plan, 0, 8);
    tcase_add_loop_test(tests, the_pole_chooses_a_six_axis_arms_configuration, 0, 2);
    tcase_add_loop_test(tests, a_goal_may_be_off_while_the_start_is_illegal, 0, 4);
    tcase_add_test(tests, a_goal_is_planned_from_where_a_blend_leaves_its_chain);
    tcase_add_test(tests, a_goal_that_is_out_of_reach_does_not_excuse_missing_another);
}
