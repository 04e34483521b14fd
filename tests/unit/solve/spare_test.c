// What to do with more joints than a goal needs: holds, stiffness, and the elbow's swivel.
#include "scene.h"

#define BENT ((Pose){{0.1, 0.9, 0.2, -1.3, 0.3, 0.9, 0}})

// The audit checks that held joints keep their bits.
START_TEST(the_other_joints_reach_round_a_held_one) {
    Scene *scene = scene_open(random_arm(1, OFFSET_SEVEN_AXES));
    hold(scene, _i);
    for (int i = 0; i < 50; i++) {
        scene->start.values[_i] = random_between(&scene->random, -3, 3);
        ck_assert_int_eq(count_misses(scene, 2), 0);
    }
}
END_TEST

START_TEST(holds_work_on_every_class_of_arm) {
    Scene *scene = scene_open(random_arm(1, _i));
    hold(scene, 0);
    for (int joint = 0; joint < scene->rig->joint_count; joint++) {
        scene->held[0] = joint;
        scene->start = draw_pose(scene);
        ck_assert_int_eq(count_misses(scene, 10), 0);
    }
}
END_TEST

START_TEST(a_held_joint_stays_even_outside_its_limits) {
    Scene *scene = scene_open(limited(flat_arm(3), between(-1, 1)));
    scene->start.values[1] = 1.5;
    hold(scene, 1);
    ck_assert_int_eq(count_misses(scene, 20), 0);
}
END_TEST

START_TEST(holding_a_leader_holds_its_follower) {
    Scene *scene = scene_open(random_chain(1, 8, MIMICS));
    hold(scene, 0);
    ck_assert_int_eq(count_misses(scene, 50), 0);
}
END_TEST

START_TEST(with_every_joint_held_the_start_is_judged) {
    Scene *scene = scene_open(flat_arm(2));
    hold(scene, 0);
    hold(scene, 1);
    aim(scene, scene->start);
    solve_expecting(scene, IK_REACHED);
    aim(scene, (Pose){{0.1, 0.1}});
    solve_expecting(scene, IK_CLOSEST);
}
END_TEST

// ---- External axes -----------------------------------------------------------------------------

static Scene *arm_on_two_rails(void) {
    IkExternalAxis rails[] = {
        {"inner", IK_JOINT_PRISMATIC, NULL, {.rotation = NO_TURN}, X_AXIS, .limit = between(-2, 2)},
        {"outer", IK_JOINT_PRISMATIC, NULL, {.rotation = NO_TURN}, Y_AXIS, .limit = between(-2, 2)},
    };
    Design design = random_arm(1, SPHERICAL_WRIST);
    design.setup = (IkRigSetup){.external_axes = rails, .external_axis_count = 2};
    return scene_open(design);
}

START_TEST(rails_extend_the_reach) {
    ck_assert_int_eq(count_misses(arm_on_two_rails(), 200), 0);
}
END_TEST

START_TEST(hold_slides_leaves_a_six_axis_problem) {
    Scene *scene = arm_on_two_rails();
    int inner = ik_rig_find_joint(scene->rig, "inner"),
        outer = ik_rig_find_joint(scene->rig, "outer");
    scene->problem.hold_slides = true;
    for (int i = 0; i < 50; i++) {
        Pose truth = aim_nearby(scene, 0.5);
        scene->start.values[inner] = truth.values[inner];
        scene->start.values[outer] = truth.values[outer];
        Pose pose = reach(scene);
        ck_assert_double_eq(pose.values[inner], truth.values[inner]);
        ck_assert_double_eq(pose.values[outer], truth.values[outer]);
        ck_assert_double_le(pose_distance(pose, scene->start),
                            pose_distance(truth, scene->start) + 1e-4);
    }
}
END_TEST

START_TEST(hold_slides_goes_base_first_and_stops_at_six) {
    Scene *scene = arm_on_two_rails();
    int inner = ik_rig_find_joint(scene->rig, "inner"),
        outer = ik_rig_find_joint(scene->rig, "outer");
    scene->problem.hold_slides = true;
    hold(scene, ik_rig_find_joint(scene->rig, "joint0"));
    Pose truth = aim_nearby(scene, 0.1);
    scene->start.values[outer] = truth.values[outer];
    Pose pose = reach(scene);
    ck_assert_double_eq(pose.values[outer], scene->start.values[outer]);
    ck_assert_double_ne(pose.values[inner], scene->start.values[inner]);
}
END_TEST

START_TEST(an_arm_on_held_rails_has_a_complete_list) {
    Scene *scene = arm_on_two_rails();
    scene->start = aim(scene, draw_pose(scene));
    scene->problem.hold_slides = true;
    ck_assert(find_solutions(scene)->complete);
}
END_TEST

// ---- Stiffness ---------------------------------------------------------------------------------

START_TEST(a_stiffer_joint_moves_less) {
    double last_moved = INFINITY;
    static const double VALUES[] = {0, 0.5, 0.9, 0.99};
    for (int k = 0; k < COUNT_OF(VALUES); k++) {
        Scene *scene = scene_open(flat_arm(4));
        scene->problem.options.search = _i;
        scene->problem.stiffness = &(IkStiffness){0, VALUES[k]};
        scene->problem.stiffness_count = 1;
        double moved = 0;
        for (int i = 0; i < 30; i++) {
            scene->start = draw_near(scene, (Pose){{0, 1, 1, 1}}, 0.3);
            aim(scene, draw_near(scene, scene->start, 0.1));
            moved += fabs(reach(scene).values[0] - scene->start.values[0]);
        }
        ck_assert_double_lt(moved, 0.9 * last_moved);
        last_moved = moved;
    }
}
END_TEST

START_TEST(a_stiff_joint_still_moves_when_it_must) {
    Scene *scene = scene_open(random_arm(1, _i));
    scene->problem.stiffness = (IkStiffness[]){{0, 0.99}, {2, 0.9}};
    scene->problem.stiffness_count = 2;
    ck_assert_int_eq(count_misses(scene, 50), 0);
}
END_TEST

// ---- The swivel --------------------------------------------------------------------------------

typedef struct Limb {
    IkVec3 shoulder, line, elbow; // the last two are directions, at a right angle
    double bend;                  // the elbow's distance from the line
} Limb;

static IkVec3 across(IkVec3 line, IkVec3 v) {
    return minus(v, scaled(line, dot(v, line)));
}

// By default, the links of the second, middle and second-to-last joints.
static Limb limb_of(const Scene *scene, Pose pose) {
    const IkPole *pole = &scene->goals[0].pole;
    IkVec3 shoulder =
        link_frame(scene, pose, pole->shoulder == IK_NONE ? 2 : pole->shoulder).position;
    IkVec3 elbow = link_frame(scene, pose, pole->elbow == IK_NONE ? 4 : pole->elbow).position;
    IkVec3 wrist = link_frame(scene, pose, pole->wrist == IK_NONE ? 6 : pole->wrist).position;
    IkVec3 line = unit(minus(wrist, shoulder)), out = across(line, minus(elbow, shoulder));
    return (Limb){shoulder, line, unit(out), length(out)};
}

static double swivel_from(const Scene *scene, Pose pose, IkVec3 direction) {
    Limb limb = limb_of(scene, pose);
    return atan2(dot(limb.line, cross(direction, limb.elbow)), dot(direction, limb.elbow));
}

static Scene *arm_with_pole(Design design, IkPoleKind kind) {
    Scene *scene = scene_open(design);
    scene->goals[0].pole.kind = kind;
    scene->goals[0].pole.vector = Z_AXIS;
    scene->problem.options.position_tolerance = 1e-9;
    scene->problem.options.rotation_tolerance = 1e-9;
    return scene;
}

#define assert_same_angle(a, b, tolerance)                                                         \
    ck_assert_double_eq_tol(remainder((a) - (b), TURN), 0, tolerance)

START_TEST(the_elbow_goes_where_it_is_asked_from_any_start) {
    Scene *scene = arm_with_pole(limited(random_arm(1, _i), between(-2.6, 2.6)), IK_POLE_POSITION);
    IkPole *pole = &scene->goals[0].pole;
    int misplaced = 0;
    for (int i = 0; i < 200; i++) {
        Limb limb = limb_of(scene, aim_nearby(scene, INFINITY));
        if (limb.bend < 0.03)
            continue;
        pole->swivel = random_between(&scene->random, -3, 3);
        pole->vector = plus(limb.shoulder, turned(about(limb.line, -pole->swivel), limb.elbow));
        double swivel = swivel_from(scene, reach(scene), minus(pole->vector, limb.shoulder));
        misplaced += fabs(remainder(swivel - pole->swivel, TURN)) > 1e-4;

        const IkGoalResult *result = &ik_job_solution(scene->job)->goals[0];
        ck_assert(result->has_swivel);
        assert_same_angle(result->swivel, swivel, 1e-6);
    }
    ck_assert_int_le(misplaced, 2);
}
END_TEST

START_TEST(the_tool_holds_still_while_the_elbow_swings_round) {
    Scene *scene = arm_with_pole(limited(random_arm(1, SEVEN_AXES), (IkLimit){0}), IK_POLE_START);
    scene->problem.options.search = _i;
    Pose pose = scene->start = aim(scene, (Pose){{0.1, 0.9, 0.2, -1.3, 0.3, 1.2, 0}});
    IkVec3 first = limb_of(scene, pose).elbow;
    for (int frame = 0; frame <= 200; frame++) {
        scene->goals[0].pole.swivel = TURN * frame / 200;
        begin_near(scene, pose);
        pose = reach(scene);
        assert_same_angle(swivel_from(scene, pose, first), TURN * frame / 200, 1e-6);
        ck_assert_double_lt(largest_step(pose, scene->near), 0.3);
    }
}
END_TEST

START_TEST(a_pole_is_a_point_or_a_direction_in_its_space) {
    bool is_point = _i % 2;
    Scene *scene =
        arm_with_pole(random_arm(1, SEVEN_AXES), is_point ? IK_POLE_POSITION : IK_POLE_DIRECTION);
    IkFrame root = random_frame(&scene->random, 2);
    scene->problem.root = (IkTransform){root.position, root.rotation, {1, 1, 1}};
    scene->start = aim(scene, BENT);
    IkPole *pole = &scene->goals[0].pole;
    pole->vector = (IkVec3){0.2, 3, 0.4};
    pole->space = (IkSpace[]){IK_SPACE_WORLD, IK_SPACE_RIG, IK_SPACE_LINK}[_i / 2];
    pole->link = pole->space == IK_SPACE_LINK ? 0 : IK_NONE;

    IkFrame space = pole->space == IK_SPACE_WORLD ? (IkFrame){.rotation = NO_TURN} : root;
    IkVec3 direction = turned(space.rotation, pole->vector);
    if (is_point)
        direction = minus(plus(space.position, direction), limb_of(scene, BENT).shoulder);
    assert_same_angle(swivel_from(scene, reach(scene), direction), 0, 1e-6);
}
END_TEST

START_TEST(a_pole_may_name_its_own_three_links) {
    Scene *scene = arm_with_pole(random_arm(1, OFFSET_SEVEN_AXES), IK_POLE_START);
    IkPole *pole = &scene->goals[0].pole;
    pole->shoulder = 1;
    pole->elbow = 3;
    pole->wrist = 8;
    pole->swivel = 0.4;
    scene->start = aim(scene, BENT);
    assert_same_angle(swivel_from(scene, reach(scene), limb_of(scene, BENT).elbow), 0.4, 1e-6);
}
END_TEST

START_TEST(the_poles_alpha_moves_the_elbow_part_of_the_way) {
    Scene *scene = arm_with_pole(random_arm(1, SEVEN_AXES), IK_POLE_START);
    scene->start = aim(scene, BENT);
    scene->goals[0].pole.swivel = 1;
    scene->goals[0].pole.alpha = _i / 4.0;
    assert_same_angle(swivel_from(scene, reach(scene), limb_of(scene, BENT).elbow), _i / 4.0, 1e-4);
}
END_TEST

START_TEST(where_limits_forbid_the_angle_the_tool_arrives_and_the_elbow_comes_near) {
    Design design = limited(random_arm(1, SEVEN_AXES), between(-1.5, 1.5));
    design.joints[2].limit = between(0, 0.4);
    design.joints[3].limit = between(-2, -0.1);
    Scene *scene = arm_with_pole(design, IK_POLE_START);
    scene->start = aim(scene, BENT);
    IkVec3 first = limb_of(scene, BENT).elbow;

    // The furthest swivel that is met exactly, in small steps.
    double furthest = 0;
    for (int step = 1; step < 100; step++) {
        scene->goals[0].pole.swivel = 0.01 * step;
        if (fabs(swivel_from(scene, reach(scene), first) - 0.01 * step) < 1e-6)
            furthest = 0.01 * step;
    }
    ck_assert_msg(furthest > 0.1 && furthest < 0.9, "the limits stop it at %g", furthest);
    scene->goals[0].pole.swivel = 1.5;
    ck_assert_double_eq_tol(swivel_from(scene, reach(scene), first), furthest + 0.005, 0.006);
}
END_TEST

START_TEST(without_a_spare_joint_the_pole_picks_the_configuration) {
    Scene *scene = arm_with_pole(random_arm(1, _i), IK_POLE_DIRECTION);
    IkPole *pole = &scene->goals[0].pole;
    pole->shoulder = 2;
    pole->elbow = 3;
    pole->wrist = 5;
    scene->start = aim(scene, (Pose){{0.3, -0.7, 1.6, 0.4, 0.8, 0.2}}); // with the elbow up
    ck_assert_double_gt(limb_of(scene, reach(scene)).elbow.z, 0);
    pole->vector.z = -1;
    ck_assert_double_lt(limb_of(scene, reach(scene)).elbow.z, 0);
}
END_TEST

START_TEST(a_pole_on_the_line_or_a_straight_elbow_costs_the_tool_nothing) {
    Scene *scene = arm_with_pole(random_arm(1, SEVEN_AXES), IK_POLE_POSITION);
    scene->problem.options = ik_default_problem().options;
    Pose truth = BENT;
    truth.values[3] = _i ? 0 : truth.values[3];
    aim(scene, truth);
    scene->goals[0].pole.vector = _i ? Y_AXIS : link_frame(scene, truth, 6).position;
    ck_assert(isfinite(solve_expecting(scene, IK_REACHED)->goals[0].swivel));
}
END_TEST

START_TEST(a_local_search_never_gives_up_the_target_for_a_pole) {
    Scene *scene =
        scene_open(limited(random_arm(1, _i % 2 ? SEVEN_AXES : OFFSET_WRIST), between(-1.5, 1.5)));
    scene->goals[0].kind = _i % 2 ? IK_GOAL_POSE : IK_GOAL_AXIS;
    scene->goals[0].pole.kind = IK_POLE_START;
    scene->goals[0].solver = IK_SOLVER_LEAST_SQUARES;
    scene->problem.options.search = IK_SEARCH_LOCAL;
    for (int i = 0; i < 100; i++) {
        scene->start = aim(scene, draw_pose(scene));
        scene->goals[0].pole.swivel = random_between(&scene->random, -3, 3);
        reach(scene);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_other_joints_reach_round_a_held_one, 0, 7);
    tcase_add_loop_test(tests, holds_work_on_every_class_of_arm, 0, ARM_CLASSES);
    tcase_add_test(tests, a_held_joint_stays_even_outside_its_limits);
    tcase_add_test(tests, holding_a_leader_holds_its_follower);
    tcase_add_test(tests, with_every_joint_held_the_start_is_judged);
    tcase_add_test(tests, rails_extend_the_reach);
    tcase_add_test(tests, hold_slides_leaves_a_six_axis_problem);
    tcase_add_test(tests, hold_slides_goes_base_first_and_stops_at_six);
    tcase_add_test(tests, an_arm_on_held_rails_has_a_complete_list);
    tcase_add_loop_test(tests, a_stiffer_joint_moves_less, IK_SEARCH_NEAREST, IK_SEARCH_LOCAL + 1);
    tcase_add_loop_test(tests, a_stiff_joint_still_moves_when_it_must, 0, ARM_CLASSES);
    tcase_add_loop_test(tests, the_elbow_goes_where_it_is_asked_from_any_start, SEVEN_AXES,
                        ARM_CLASSES);
    tcase_add_loop_test(tests, the_tool_holds_still_while_the_elbow_swings_round, IK_SEARCH_NEAREST,
                        IK_SEARCH_LOCAL + 1);
    tcase_add_loop_test(tests, a_pole_is_a_point_or_a_direction_in_its_space, 0, 6);
    tcase_add_test(tests, a_pole_may_name_its_own_three_links);
    tcase_add_loop_test(tests, the_poles_alpha_moves_the_elbow_part_of_the_way, 0, 5);
    tcase_add_test(tests, where_limits_forbid_the_angle_the_tool_arrives_and_the_elbow_comes_near);
    tcase_add_loop_test(tests, without_a_spare_joint_the_pole_picks_the_configuration,
                        SPHERICAL_WRIST, PARALLEL_AXES + 1);
    tcase_add_loop_test(tests, a_pole_on_the_line_or_a_straight_elbow_costs_the_tool_nothing, 0, 2);
    tcase_add_loop_test(tests, a_local_search_never_gives_up_the_target_for_a_pole, 0, 2);
}
