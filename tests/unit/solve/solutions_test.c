// Every way to reach a pose, on random arms of each geometric class.
#include "audit.h"

// At a singular pose, joints move by the square root of the tool's rounding error, or more.
#define SAME_POSE 1e-3

static bool lists(const Scene *scene, const IkSolutions *found, Pose pose) {
    for (int i = 0; i < found->count; i++) {
        if (distance_within_turn(pose_of(scene, &found->solutions[i]), pose) < SAME_POSE)
            return true;
    }
    return false;
}

static int count_unlisted(Scene *scene, int count) {
    int unlisted = 0;
    for (int i = 0; i < count; i++) {
        Pose truth = aim_nearby(scene, INFINITY);
        unlisted += !lists(scene, find_solutions(scene), truth);
    }
    return unlisted;
}

// Every joint at a multiple of `step`: many such poses are singular, some in several ways.
static Pose round_pose(Scene *scene, double step) {
    Pose pose = draw_pose(scene);
    for (int i = 0; i < scene->rig->value_count; i++)
        pose.values[i] = step * round(pose.values[i] / step);
    return pose;
}

#define POSE_FORMAT "%.9g %.9g %.9g %.9g %.9g %.9g"
#define POSE_VALUES(pose)                                                                          \
    (pose).values[0], (pose).values[1], (pose).values[2], (pose).values[3], (pose).values[4],      \
        (pose).values[5]

// Where solutions form a family, the one to list is the member nearest the start.
static void assert_as_near_as(Scene *scene, Pose truth) {
    aim(scene, truth);
    const IkSolutions *found = find_solutions(scene);
    ck_assert_msg(found->count > 0, "none for " POSE_FORMAT, POSE_VALUES(truth));
    double listed = pose_distance(pose_of(scene, &found->solutions[0]), scene->start);
    double known = pose_distance(truth, scene->start);
    ck_assert_msg(listed < known + SAME_POSE, "the first is %g away, but " POSE_FORMAT " is %g",
                  listed, POSE_VALUES(truth), known);
    ck_assert_double_lt(pose_distance(reach(scene), scene->start), known + SAME_POSE);
}

START_TEST(closed_forms_list_the_generating_pose_and_are_complete) {
    for (int seed = 0; seed < 10; seed++) {
        Scene *scene = scene_open(random_arm(seed, _i));
        for (int i = 0; i < 50; i++) {
            Pose truth = aim_nearby(scene, INFINITY);
            scene->goals[0].tool = random_frame(&scene->random, 0.1);
            aim(scene, truth);
            const IkSolutions *found = find_solutions(scene);
            ck_assert_msg(lists(scene, found, truth), "seed %d: " POSE_FORMAT, seed,
                          POSE_VALUES(truth));
            ck_assert(found->complete);
            ck_assert_int_le(found->count, _i == LEG ? 4 : 8);
            Pose first = pose_of(scene, &found->solutions[0]);
            ck_assert_double_lt(pose_distance(reach(scene), first), SAME_POSE);
        }
    }
}
END_TEST

START_TEST(other_arms_list_the_generating_pose) {
    int unlisted = 0;
    for (int seed = 0; seed < 7; seed++)
        unlisted += count_unlisted(scene_open(random_arm(seed, _i)), 50);
    ck_assert_int_le(unlisted, 1); // 99.7%
}
END_TEST

START_TEST(chains_with_slides_or_mimics_list_the_generating_pose) {
    Design design = _i ? random_chain(1, 7, MIMICS) : random_chain(1, 6, SLIDES);
    ck_assert_int_le(count_unlisted(scene_open(design), 350), 1);
}
END_TEST

START_TEST(a_search_never_claims_to_be_complete) {
    Scene *scene = scene_open(random_arm(1, _i));
    for (int i = 0; i < 20; i++) {
        aim(scene, draw_pose(scene));
        ck_assert(!find_solutions(scene)->complete);
    }
}
END_TEST

START_TEST(an_offset_wrist_has_more_than_eight) {
    Scene *scene = scene_open(random_arm(1, OFFSET_WRIST));
    int most = 0, odd = 0;
    for (int i = 0; i < 300; i++) {
        aim(scene, draw_pose(scene));
        int count = find_solutions(scene)->count;
        most = count > most ? count : most;
        odd += count % 2; // real roots come in pairs, so one is missing
    }
    ck_assert_int_gt(most, 8);
    ck_assert_int_le(most, 16);
    ck_assert_int_le(odd, 3);
}
END_TEST

START_TEST(a_round_pose_is_listed_when_it_is_the_start) {
    for (int seed = 0; seed < 4; seed++) {
        Scene *scene = scene_open(random_arm(seed, _i));
        for (int i = 0; i < 40; i++) {
            scene->start = round_pose(scene, i % 2 ? M_PI / 2 : M_PI / 4);
            assert_as_near_as(scene, scene->start);
        }
    }
}
END_TEST

START_TEST(a_round_pose_gives_the_member_nearest_the_start) {
    for (int seed = 0; seed < 4; seed++) {
        Scene *scene = scene_open(random_arm(seed, _i));
        for (int i = 0; i < 100; i++) {
            Pose truth = round_pose(scene, i % 2 ? M_PI / 2 : M_PI / 4);
            scene->start = draw_near(scene, truth, 0.3);
            assert_as_near_as(scene, truth);
        }
    }
}
END_TEST

START_TEST(poses_at_and_beside_a_straight_wrist_or_elbow_are_solved) {
    static const double GAPS[] = {0, 1e-13, 1e-10, 1e-8, 1e-6, 1e-4, M_PI, M_PI - 1e-8};
    Scene *scene = scene_open(random_arm(5, _i));
    for (int i = 0; i < 240; i++) {
        Pose truth = draw_pose(scene);
        if (i % 3 != 0)
            truth.values[4] = GAPS[i % COUNT_OF(GAPS)];
        if (i % 3 != 1)
            truth.values[2] = GAPS[i % COUNT_OF(GAPS)];
        scene->start = draw_near(scene, truth, 0.3);
        assert_as_near_as(scene, truth);
    }
}
END_TEST

// The solution next to the start is barely illegal, which only polishing can tell.
START_TEST(the_nearest_is_the_first_listed_when_a_branch_is_just_past_a_limit) {
    Scene *scene = scene_open(random_arm(3, _i));
    for (int i = 0; i < 120; i++) {
        Pose truth = draw_pose(scene);
        truth.values[i % 6] = -TURN - 2e-4;
        scene->start = draw_near(scene, truth, 0.01);
        aim(scene, truth);
        Pose first = pose_of(scene, find_solutions(scene)->solutions);
        ck_assert_double_lt(pose_distance(reach(scene), scene->start),
                            pose_distance(first, scene->start) + 0.01);
    }
}
END_TEST

START_TEST(a_straight_wrist_shares_its_turn_between_two_joints) {
    Design design = random_arm(1, SPHERICAL_WRIST);
    design.joints[3].limit = between(-1, _i ? 0.3 : 3);
    Scene *scene = scene_open(design);
    scene->start = (Pose){{0.3, -0.7, 1.1, 0.2, 0, -0.4}};
    aim(scene, (Pose){{0.3, -0.7, 1.1, 0, 0, 0.8}});
    double fourth = _i ? 0.3 : 0.7; // half each, unless a limit comes first
    ck_assert_double_lt(
        pose_distance(reach(scene), (Pose){{0.3, -0.7, 1.1, fourth, 0, 0.8 - fourth}}), 1e-5);
}
END_TEST

START_TEST(a_wrist_on_the_first_axis_is_solved) {
    Scene *scene = scene_open(random_arm(1, SPHERICAL_WRIST));
    scene->goals[0].tip = 6; // the wrist's centre
    for (int i = 0; i < 50; i++) {
        scene->goals[0].target = (IkFrame){{0, 0, 1.2}, random_rotation(&scene->random)};
        scene->start = draw_pose(scene);
        Pose truth = reach(scene);
        scene->start = draw_near(scene, truth, 0.1);
        assert_as_near_as(scene, truth);
    }
}
END_TEST

START_TEST(limits_remove_exactly_the_solutions_outside_them) {
    Scene *free = scene_open(random_arm(2, _i));
    Scene *bound = scene_open(limited(random_arm(2, _i), between(-2.6, 2.6)));
    for (int i = 0; i < 100; i++) {
        aim(bound, aim(free, draw_pose(free)));
        const IkSolutions *all = find_solutions(free);
        int legal = 0;
        for (int k = 0; k < all->count; k++)
            legal += largest_step(pose_of(free, &all->solutions[k]), free->start) <= 2.6;
        const IkSolutions *found = find_solutions(bound);
        ck_assert_int_eq(found->count, legal);
        ck_assert(found->complete);
    }
}
END_TEST

START_TEST(turns_lists_every_legal_turn) {
    Design design = limited(random_arm(1, _i), between(-M_PI, M_PI));
    design.joints[0].limit = between(-TURN, TURN);
    design.joints[2].limit = between(-M_PI, 5 * M_PI);
    Scene *scene = scene_open(design);
    IkFindSolutions request = {.max_solutions = IK_MAX_SOLUTIONS, .turns = true};
    for (int i = 0; i < 5; i++) {
        aim_nearby(scene, INFINITY);
        int once = find_solutions(scene)->count;
        ck_assert_int_eq(find_with(scene, request)->count, 2 * 3 * once);
    }
}
END_TEST

START_TEST(turns_of_joints_without_limits_are_never_complete) {
    Scene *scene = scene_open(limited(random_arm(1, PARALLEL_AXES), (IkLimit){0}));
    aim(scene, draw_pose(scene));
    IkFindSolutions request = {.max_solutions = 100, .turns = true};
    ck_assert(!find_with(scene, request)->complete);
}
END_TEST

// Two joints without limits have one solution, on any of their turns.
START_TEST(the_turns_that_are_listed_are_the_nearest) {
    Design design = bare_design(1);
    int link = add_link(&design, 0, (IkFrame){.rotation = NO_TURN});
    add_joint(&design, IK_JOINT_CONTINUOUS, Z_AXIS, (IkLimit){0});
    link = add_link(&design, link, (IkFrame){X_AXIS, NO_TURN});
    add_joint(&design, IK_JOINT_CONTINUOUS, Y_AXIS, (IkLimit){0});
    add_tip(&design, link, (IkFrame){X_AXIS, NO_TURN});
    Scene *scene = scene_open(design);
    scene->goals[0].kind = IK_GOAL_POSE;
    aim(scene, (Pose){{0.5, -2}});
    const IkSolutions *found =
        find_with(scene, (IkFindSolutions){.max_solutions = 90, .turns = true});
    ck_assert_int_eq(found->count, 90);
    double furthest = pose_distance(pose_of(scene, &found->solutions[89]), scene->start);
    int as_near = 0;
    for (int first = -9; first <= 9; first++)
        for (int second = -9; second <= 9; second++)
            as_near += hypot(0.5 + first * TURN, second * TURN - 2) < furthest + 1e-4;
    ck_assert_int_eq(as_near, 90);
}
END_TEST

// Late, it lists no more turns, and diagnoses only so many of those that it has.
START_TEST(listing_turns_pauses_and_keeps_its_deadline) {
    Scene *scene = scene_open(limited(random_arm(1, PARALLEL_AXES), (IkLimit){0}));
    aim(scene, draw_pose(scene));
    scene->problem.options.diagnose = _i;
    IkFindSolutions request = {.max_solutions = IK_MAX_SOLUTIONS, .turns = true};
    begin_find(scene, request);
    for (int i = 0; i < 20; i++)
        ck_assert_int_eq(ik_job_run(scene->job, (IkTimes){.pause_ns = 1}), IK_JOB_PAUSED);
    ck_assert_int_eq(ik_job_run(scene->job, (IkTimes){.deadline_ns = 1}), IK_JOB_DONE);
    const IkSolutions *found = ik_job_solutions(scene->job);
    ck_assert(found->over_budget && !found->complete);
    ck_assert(found->count > 8 && found->count <= (_i ? 64 : 1000));
    audit_solutions(scene, &request, found);
}
END_TEST

// Two elbows that are close together are two solutions, and not samples of one family.
START_TEST(a_joint_whose_limits_leave_it_no_freedom_is_not_spare) {
    Design design = flat_arm(4);
    design.joints[1].limit = design.joints[3].limit = between(0, 0);
    Scene *scene = scene_open(design);
    aim(scene, (Pose){{0.3, 0, 0.15, 0}});
    ck_assert_int_eq(find_solutions(scene)->count, 2);
}
END_TEST

// Six equations take up all of a ball and three hinges.
START_TEST(a_ball_joint_has_three_freedoms) {
    Design design = bare_design(1);
    int link = add_link(&design, 0, (IkFrame){.rotation = NO_TURN});
    add_joint(&design, IK_JOINT_REVOLUTE, Z_AXIS, between(-1, 1));
    for (int i = 0; i < 2; i++) {
        link = add_link(&design, link, (IkFrame){X_AXIS, NO_TURN});
        add_joint(&design, IK_JOINT_REVOLUTE, Y_AXIS, between(-1, 1));
    }
    link = add_link(&design, link, (IkFrame){X_AXIS, NO_TURN});
    add_joint(&design, IK_JOINT_BALL, Z_AXIS, (IkLimit){0});
    add_tip(&design, link, (IkFrame){X_AXIS, NO_TURN});
    Scene *scene = scene_open(design);
    scene->goals[0].kind = IK_GOAL_POSE;
    aim(scene, (Pose){{0.3, 0.2, 0.15, 0, 0, 0, 1}});
    ck_assert_int_eq(find_solutions(scene)->count, 2);
}
END_TEST

// The audit checks the order, which each width of lanes works out in its own way.
START_TEST(every_instruction_set_lists_the_same_branches) {
    int counts[40] = {0};
    for (int set = 0; ik_instruction_set(set); set++) {
        ck_assert_int_eq(ik_use_instruction_set(ik_instruction_set(set), NULL), IK_OK);
        Scene *scene = scene_open(limited(random_arm(2, _i), between(-2.9, 2.2)));
        for (int i = 0; i < COUNT_OF(counts); i++) {
            aim_nearby(scene, 3);
            const IkSolutions *found = find_solutions(scene);
            counts[i] = set == 0 ? found->count : counts[i];
            ck_assert(found->count > 0 && found->count == counts[i]);
            Pose nearest = pose_of(scene, found->solutions);
            ck_assert_double_lt(pose_distance(reach(scene), nearest), SAME_POSE);
        }
    }
}
END_TEST

START_TEST(max_solutions_keeps_the_nearest) {
    Scene *scene = scene_open(random_arm(1, _i / 2 ? OFFSET_WRIST : SPHERICAL_WRIST));
    aim(scene, (Pose){{0.3, -0.7, 1.9, 0.9, -0.5, 0.2}});
    IkFindSolutions request = {.max_solutions = 600, .turns = _i % 2};
    const IkSolutions *found = find_with(scene, request);
    ck_assert_int_gt(found->count, 3);
    Pose third = pose_of(scene, &found->solutions[2]);

    request.max_solutions = 3;
    found = find_with(scene, request);
    ck_assert_int_eq(found->count, 3);
    ck_assert(!found->complete);
    ck_assert_double_lt(pose_distance(pose_of(scene, &found->solutions[2]), third), SAME_POSE);
}
END_TEST

START_TEST(max_step_leaves_out_distant_solutions) {
    Scene *scene = scene_open(random_arm(1, _i));
    scene->problem.options.max_step = 0.5;
    for (int i = 0; i < 20; i++) {
        Pose truth = aim_nearby(scene, 0.4);
        ck_assert(lists(scene, find_solutions(scene), truth));
    }
}
END_TEST

START_TEST(a_target_out_of_reach_has_none_but_a_closest_pose) {
    Scene *scene = scene_open(random_arm(1, _i));
    scene->goals[0].target.position = (IkVec3){3, 2, 1};
    const IkSolutions *found = find_solutions(scene);
    ck_assert_int_eq(found->count, 0);
    ck_assert(found->complete || _i >= CLOSED_FORM_CLASSES);
    ck_assert_int_eq(found->closest->status, IK_CLOSEST);
    ck_assert_int_eq(found->closest->goals[0].miss, IK_MISS_OUT_OF_REACH);
}
END_TEST

// ---- Spare joints ------------------------------------------------------------------------------

START_TEST(a_spare_joint_gives_well_separated_samples) {
    Scene *scene = scene_open(random_arm(1, _i));
    aim(scene, (Pose){{0.1, 0.6, 0.2, -1.2, 0.3, 0.9, 0}});
    const IkSolutions *found = find_solutions(scene);
    ck_assert_int_gt(found->count, 8);
    for (int i = 0; i < found->count; i++) {
        Pose pose = pose_of(scene, &found->solutions[i]);
        for (int k = 0; k < i; k++)
            ck_assert_double_gt(distance_within_turn(pose, pose_of(scene, &found->solutions[k])),
                                0.1);
    }
}
END_TEST

START_TEST(a_hold_makes_the_set_finite) {
    Scene *scene = scene_open(random_arm(1, _i));
    scene->start.values[2] = 0.4;
    hold(scene, 2);
    ck_assert_int_le(count_unlisted(scene, 1000), 3); // 99.7%, as for any search
    ck_assert_int_le(find_solutions(scene)->count, 16);
}
END_TEST

START_TEST(a_pole_makes_the_set_finite) {
    Scene *scene = scene_open(random_arm(1, SEVEN_AXES));
    for (int i = 0; i < 20; i++) {
        Pose truth = aim(scene, draw_near(scene, (Pose){{0, 1, 0, -1.3, 0, 1, 0}}, 0.7));
        scene->goals[0].pole.kind = IK_POLE_POSITION;
        scene->goals[0].pole.vector = link_frame(scene, truth, 4).position;
        const IkSolutions *found = find_solutions(scene);
        ck_assert(lists(scene, found, truth));
        ck_assert_int_eq(found->count, 8); // two each for the shoulder, the elbow and the wrist
    }
}
END_TEST

// ---- Configurations ----------------------------------------------------------------------------

START_TEST(each_solution_has_a_name_of_its_own_that_selects_it) {
    Scene *scene = scene_open(random_arm(3, _i));
    scene->problem.options.diagnose = true;
    for (int i = 0; i < 50; i++) {
        aim_nearby(scene, INFINITY);
        scene->problem.options.configuration = 0;
        const IkSolutions *found = find_solutions(scene);
        int count = found->count;
        Pose poses[8];
        unsigned names[8];
        for (int k = 0; k < count; k++) {
            poses[k] = pose_of(scene, &found->solutions[k]);
            names[k] = found->solutions[k].configuration;
            ck_assert_uint_eq((names[k] ^ names[k] >> 1) & 0x15, 0x15); // one word of each pair
        }
        for (int k = 0; k < count; k++) {
            scene->problem.options.configuration = names[k];
            scene->problem.options.search = k % 2 ? IK_SEARCH_ANY : IK_SEARCH_NEAREST;
            ck_assert_double_lt(distance_within_turn(reach(scene), poses[k]), SAME_POSE);
            scene->problem.options.search = IK_SEARCH_DEFAULT;
            ck_assert_int_eq(find_solutions(scene)->count, 1);
        }
    }
}
END_TEST

START_TEST(the_words_mean_what_they_say) {
    Scene *scene = scene_open(random_arm(1, _i));
    scene->problem.options.diagnose = true;
    scene->start = aim(scene, (Pose){{0.3, -0.7, 1.6, 0.4, 0.8, 0.2}}); // reaching forwards
    unsigned natural = solve(scene)->configuration;
    ck_assert_uint_eq(natural & (IK_FRONT | IK_ELBOW_UP), IK_FRONT | IK_ELBOW_UP);

    scene->problem.options.configuration = IK_FRONT | IK_ELBOW_DOWN;
    ck_assert_double_lt(link_frame(scene, reach(scene), 3).position.z,
                        link_frame(scene, scene->start, 3).position.z);
    scene->problem.options.configuration = IK_BACK;
    ck_assert_double_gt(fabs(reach(scene).values[0] - 0.3), 2);
    scene->problem.options.configuration = natural ^ (IK_WRIST_FLIPPED | IK_WRIST_UNFLIPPED);
    ck_assert_double_lt(sin(reach(scene).values[4]), 0);
}
END_TEST

START_TEST(a_configuration_that_the_limits_forbid_is_not_swapped_for_another) {
    Design design = random_arm(1, SPHERICAL_WRIST);
    design.joints[0].limit = between(-1, 1);
    Scene *scene = scene_open(design);
    aim(scene, (Pose){{0.3, -0.7, 1.6, 0.4, 0.8, 0.2}});
    scene->problem.options.configuration = IK_BACK;
    solve_expecting(scene, IK_CLOSEST);
    ck_assert_int_eq(find_solutions(scene)->count, 0);
}
END_TEST

START_TEST(the_words_are_the_protocols) {
    static const char *const WORDS[] = {"front",           "back",         "elbow_up", "elbow_down",
                                        "wrist_unflipped", "wrist_flipped"};
    for (int bit = 0; bit < IK_CONFIGURATION_WORDS; bit++)
        ck_assert_str_eq(ik_configuration_word(bit), WORDS[bit]);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, closed_forms_list_the_generating_pose_and_are_complete, 0,
                        CLOSED_FORM_CLASSES);
    tcase_add_loop_test(tests, other_arms_list_the_generating_pose, CLOSED_FORM_CLASSES,
                        FINITE_CLASSES);
    tcase_add_loop_test(tests, chains_with_slides_or_mimics_list_the_generating_pose, 0, 2);
    tcase_add_loop_test(tests, a_search_never_claims_to_be_complete, OFFSET_WRIST, ARM_CLASSES);
    tcase_add_test(tests, an_offset_wrist_has_more_than_eight);
    tcase_add_loop_test(tests, a_round_pose_is_listed_when_it_is_the_start, 0, FINITE_CLASSES);
    tcase_add_loop_test(tests, a_round_pose_gives_the_member_nearest_the_start, 0,
                        CLOSED_FORM_CLASSES);
    tcase_add_loop_test(tests, poses_at_and_beside_a_straight_wrist_or_elbow_are_solved,
                        SPHERICAL_WRIST, PARALLEL_AXES + 1);
    tcase_add_loop_test(tests, the_nearest_is_the_first_listed_when_a_branch_is_just_past_a_limit,
                        ROUNDED_WRIST, CALIBRATED_PARALLEL + 1);
    tcase_add_loop_test(tests, a_straight_wrist_shares_its_turn_between_two_joints, 0, 2);
    tcase_add_test(tests, a_wrist_on_the_first_axis_is_solved);
    tcase_add_loop_test(tests, limits_remove_exactly_the_solutions_outside_them, 0,
                        CLOSED_FORM_CLASSES);
    tcase_add_loop_test(tests, turns_lists_every_legal_turn, 0, FINITE_CLASSES);
    tcase_add_test(tests, turns_of_joints_without_limits_are_never_complete);
    tcase_add_test(tests, the_turns_that_are_listed_are_the_nearest);
    tcase_add_loop_test(tests, listing_turns_pauses_and_keeps_its_deadline, 0, 2);
    tcase_add_test(tests, a_joint_whose_limits_leave_it_no_freedom_is_not_spare);
    tcase_add_test(tests, a_ball_joint_has_three_freedoms);
    tcase_add_loop_test(tests, every_instruction_set_lists_the_same_branches, 0,
                        CLOSED_FORM_CLASSES);
    tcase_add_loop_test(tests, max_solutions_keeps_the_nearest, 0, 4);
    tcase_add_loop_test(tests, max_step_leaves_out_distant_solutions, 0, FINITE_CLASSES);
    tcase_add_loop_test(tests, a_target_out_of_reach_has_none_but_a_closest_pose, 0, ARM_CLASSES);
    tcase_add_loop_test(tests, a_spare_joint_gives_well_separated_samples, SEVEN_AXES, ARM_CLASSES);
    tcase_add_loop_test(tests, a_hold_makes_the_set_finite, SEVEN_AXES, ARM_CLASSES);
    tcase_add_test(tests, a_pole_makes_the_set_finite);
    tcase_add_loop_test(tests, each_solution_has_a_name_of_its_own_that_selects_it, SPHERICAL_WRIST,
                        PARALLEL_AXES + 1);
    tcase_add_loop_test(tests, the_words_mean_what_they_say, SPHERICAL_WRIST, PARALLEL_AXES + 1);
    tcase_add_test(tests, a_configuration_that_the_limits_forbid_is_not_swapped_for_another);
    tcase_add_test(tests, the_words_are_the_protocols);
}
