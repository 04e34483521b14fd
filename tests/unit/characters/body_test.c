// Several goals on the example character.
#include "actor.h"

#define LEG 0.85

static Actor *open_walker(double time, IkVec3 freedom) {
    Actor *walker = example_character(time);
    add_goal(walker, "left_thigh", "left_foot", IK_GOAL_POSE);
    add_goal(walker, "right_thigh", "right_foot", IK_GOAL_POSE);
    walker->problem.body = (IkBody){ik_rig_find_joint(walker->rig, "hips"), freedom};
    return walker;
}

static void put_foot(Actor *walker, int goal, IkVec3 offset) {
    place_start(walker);
    const IkTransform *foot = &walker->before[walker->goals[goal].tip];
    walker->goals[goal].target = (IkFrame){plus(foot->position, offset), foot->rotation};
}

static IkVec3 hips_shift(const Actor *walker) {
    return minus(walker->after[0].position, walker->before[0].position);
}

static double span_of(const Actor *walker, int goal) {
    return distance(walker->after[walker->goals[goal].chain_root].position,
                    walker->after[walker->goals[goal].tip].position);
}

START_TEST(the_hips_drop_no_more_than_the_lower_foot_needs) {
    uint64_t random = _i;
    Actor *walker = open_walker(0, Y_AXIS);
    walker->goals[0].soften = walker->goals[1].soften = _i ? 0.99 : 1;
    int drops = 0;
    for (int i = 0; i < 200; i++) {
        walker->problem.start.time = random_between(&random, 0, 1);
        walker->problem.root.rotation = draw_turn(&random, 0.2);
        for (int foot = 0; foot < 2; foot++)
            put_foot(walker, foot, scaled(Y_AXIS, random_between(&random, -0.2, 0.2)));
        arrive(walker);
        IkVec3 shift = hips_shift(walker);
        require(hypot(shift.x, shift.z) < 1e-12 && shift.y < 1e-12, "they do not go straight down");
        if (shift.y < -1e-9)
            require_near(fmax(span_of(walker, 0), span_of(walker, 1)), walker->goals->soften * LEG,
                         1e-6);
        drops += shift.y < -1e-9;
    }
    ck_assert(drops > 50 && drops < 190);
}
END_TEST

START_TEST(feet_that_cannot_both_be_met_go_by_priority_or_by_weight) {
    Actor *walker = open_walker(0, UNSCALED);
    put_foot(walker, 0, (IkVec3){1.2, 0, 0});
    put_foot(walker, 1, (IkVec3){-1.2, 0, 0});
    walker->goals[0].weight = 3;
    const IkGoalResult *results = act(walker)->goals;
    require_near(results[1].position_error / results[0].position_error, 3, 1e-3);
    ck_assert(results[0].miss == IK_MISS_OTHER_GOALS && results[1].miss == IK_MISS_OTHER_GOALS);
    double gap = results[0].position_error + results[1].position_error;

    walker->goals[1].priority = 1;
    results = act(walker)->goals;
    ck_assert_int_eq(results[1].miss, IK_MISS_NONE);
    require_near(results[0].position_error, gap, 1e-4);

    walker->problem.body.freedom = Y_AXIS;
    ck_assert_int_eq(act(walker)->goals->miss, IK_MISS_OUT_OF_REACH);
}
END_TEST

START_TEST(a_goal_that_is_off_or_a_held_body_shifts_nothing) {
    Actor *walker = open_walker(0.2, UNSCALED);
    put_foot(walker, 0, (IkVec3){0, -0.3, 0});
    put_foot(walker, 1, (IkVec3){0});
    arrive(walker);
    double whole = length(hips_shift(walker));
    for (int halves = 0; halves < 2; halves++) {
        walker->goals->blend = halves / 2.0;
        arrive(walker);
        require_near(length(hips_shift(walker)), whole * halves / 2, 1e-9);
        ck_assert_int_eq(act(walker)->goals->miss, IK_MISS_NONE);
    }
    walker->goals->blend = 1;
    walker->problem.held = &walker->problem.body.joint;
    walker->problem.held_count = 1;
    ck_assert_int_eq(act(walker)->goals->miss, IK_MISS_OUT_OF_REACH);
    require_below(length(hips_shift(walker)), 1e-15);
}
END_TEST

// The look turns the spine, which carries the arms, which may pull the hips down.
START_TEST(feet_hands_head_and_tail_are_met_together) {
    uint64_t random = 2;
    Actor *walker = open_walker(0, Y_AXIS);
    IkGoal *left = add_goal(walker, "left_upper_arm", "left_hand", IK_GOAL_POSE);
    IkGoal *right = add_goal(walker, "right_upper_arm", "right_hand", IK_GOAL_POSE);
    IkGoal *look = add_goal(walker, "spine", "head", IK_GOAL_LOOK_AT);
    IkGoal *tail = add_goal(walker, "tail_1", "tail_6_end", IK_GOAL_POSITION);
    left->position_space = left->rotation_space = IK_SPACE_LINK;
    left->link = right->tip;
    left->target.position = (IkVec3){0.15, 0.15, 0};
    tail->solver = IK_SOLVER_FABRIK;
    tail->target.position = (IkVec3){0.2, 0.8, -0.4};
    for (int i = 0; i < 60; i++) {
        walker->problem.start.time = random_between(&random, 0, 1);
        put_foot(walker, 0, scaled(Y_AXIS, random_between(&random, -0.1, 0.1)));
        put_foot(walker, 1, (IkVec3){0});
        right->target.position = (IkVec3){-0.1, random_between(&random, 0.7, 1.2), 0.2};
        look->target.position = plus((IkVec3){0, 1.4, 3}, draw_direction(&random));
        arrive(walker);
        IkFrame grip = seen_from(tool_of(walker, 3), tool_of(walker, 2));
        require_below(distance(grip.position, left->target.position), 1e-6);
    }
}
END_TEST

START_TEST(hands_that_share_the_spine_reach_what_neither_arm_could) {
    Actor *walker = open_walker(0, UNSCALED);
    put_foot(walker, 0, (IkVec3){0});
    put_foot(walker, 1, (IkVec3){0});
    add_goal(walker, "spine", "left_hand", IK_GOAL_POSITION)->target.position =
        (IkVec3){0.2, _i ? 0.2 : 1.2, 0.7};
    add_goal(walker, "spine", "right_hand", IK_GOAL_POSITION)->target.position =
        (IkVec3){-0.2, _i ? 0.2 : 1.1, 0.7};
    arrive(walker);
    require_below(0.2, turn_of(walker, bone(walker, "spine")));
    require((length(hips_shift(walker)) > 0.05) == _i, "the hips shift only for the low targets");
}
END_TEST

START_TEST(a_blend_mixes_the_solved_joints_with_the_clip) {
    Actor *walker = example_character(0.3);
    IkGoal *hand = add_goal(walker, "left_upper_arm", "left_hand", IK_GOAL_POSE);
    hand->target.position = (IkVec3){0.3, 1.3, 0.3};
    arrive(walker);
    double whole = turn_of(walker, hand->chain_root);
    hand->blend = 0.3;
    arrive(walker);
    require_near(turn_of(walker, hand->chain_root), 0.3 * whole, 1e-9);
}
END_TEST

// Each pause comes after the same amount of work.
static int count_slices(Actor *actor, bool plan) {
    IkBake bake = ik_default_bake();
    bake.frames.problem = actor->problem;
    bake.frames.count = 32;
    bake.plan = plan;
    ck_assert_int_eq(ik_job_begin_bake(actor->job, actor_plan(actor), &bake, NULL), IK_OK);
    int slices = 1;
    while (ik_job_run(actor->job, (IkTimes){.pause_ns = 1}) != IK_JOB_DONE)
        slices++;
    return slices;
}

// The hands need the body, or are out of its reach too.
START_TEST(planning_a_characters_shot_takes_a_few_times_the_work_of_tracking_it) {
    Actor *walker = open_walker(0, Y_AXIS);
    put_foot(walker, 0, (IkVec3){0});
    put_foot(walker, 1, (IkVec3){0});
    add_goal(walker, "spine", "left_hand", IK_GOAL_POSITION)->target.position =
        (IkVec3){0.2, 0.2, _i ? 3 : 0.7};
    add_goal(walker, "spine", "right_hand", IK_GOAL_POSITION)->target.position =
        (IkVec3){-0.2, 0.2, 0.7};
    int tracking = count_slices(walker, false);
    ck_assert_int_lt(count_slices(walker, true), 8 * tracking);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_hips_drop_no_more_than_the_lower_foot_needs, 0, 2);
    tcase_add_test(tests, feet_that_cannot_both_be_met_go_by_priority_or_by_weight);
    tcase_add_test(tests, a_goal_that_is_off_or_a_held_body_shifts_nothing);
    tcase_add_test(tests, feet_hands_head_and_tail_are_met_together);
    tcase_add_loop_test(tests, hands_that_share_the_spine_reach_what_neither_arm_could, 0, 2);
    tcase_add_test(tests, a_blend_mixes_the_solved_joints_with_the_clip);
    tcase_add_loop_test(tests, planning_a_characters_shot_takes_a_few_times_the_work_of_tracking_it,
                        0, 2);
}
