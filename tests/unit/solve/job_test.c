// Plans and jobs: the same bits however a call is run, and an honest answer when time runs out.
#include <pthread.h>

#include "audit.h"
#include "workloads.h"

#define LONG_AGO 1
#define THREADS 3

static uint64_t undisturbed_digest(const Workload *workload) {
    uint64_t digest = workload_run(workload, workload->scene->job, (IkTimes){0});
    ck_assert_uint_ne(digest, 0);
    return digest;
}

START_TEST(pausing_at_every_chance_changes_no_bit) {
    Workload workload = workload_open(_i);
    IkTimes times = {.pause_ns = LONG_AGO, .deadline_ns = UINT64_MAX};
    uint64_t digest = workload_run(&workload, workload.scene->job, times);
    ck_assert_uint_eq(digest, undisturbed_digest(&workload));
}
END_TEST

START_TEST(what_a_job_did_before_changes_no_bit) {
    Workload workload = workload_open(_i);
    uint64_t digest = undisturbed_digest(&workload);
    IkJob *job = workload.scene->job;
    for (int i = 1; i <= 3; i++) {
        Workload abandoned = workload_open((_i + 11 * i) % WORKLOADS);
        ck_assert_int_eq(workload_begin(&abandoned, job, NULL), IK_OK);
        ik_job_run(job, (IkTimes){.pause_ns = LONG_AGO});
        ck_assert_uint_eq(undisturbed_digest(&workload), digest);
    }
}
END_TEST

// `moved_only` and `hold_slides` change a job's layout, and the rest do not.
static void vary(Scene *scene) {
    IkProblem *problem = &scene->problem;
    unsigned choices = (unsigned)random_between(&scene->random, 0, 1 << 10);
    aim(scene, draw_pose(scene));
    if ((choices & 3) == 0)
        scene->goals[0].target.position.x += 10;
    problem->options.search = (IkSearch)(choices >> 2 & 3);
    problem->options.diagnose = choices >> 4 & 1;
    problem->options.moved_only = (choices >> 5 & 3) == 0;
    problem->root.scale.y = choices >> 7 & 3 ? 1 : 1.1;
    problem->hold_slides = choices % 7 == 0;
}

START_TEST(a_job_that_keeps_its_layout_answers_as_a_new_one) {
    Workload workload = workload_open(_i / 2 * CALLS + _i % 2);
    Scene *scene = workload.scene;
    for (int i = 0; i < 24; i++) {
        vary(scene);
        if (i % 3 == 0) {
            ck_assert_int_eq(workload_begin(&workload, scene->job, NULL), IK_OK);
            ik_job_run(scene->job, (IkTimes){.pause_ns = LONG_AGO});
            continue;
        }
        IkJob *fresh = ik_job_create();
        ck_assert_uint_eq(undisturbed_digest(&workload),
                          workload_run(&workload, fresh, (IkTimes){0}));
        ik_job_destroy(fresh);
    }
}
END_TEST

typedef struct Runner {
    const Workload *workload;
    IkJob *job;
    uint64_t digest;
    IkJobState state;
} Runner;

static void *run_a_while(void *context) {
    Runner *runner = context;
    for (int i = 0; i < 5 && runner->state != IK_JOB_DONE; i++) {
        runner->state = workload_step(runner->workload, runner->job,
                                      (IkTimes){.pause_ns = LONG_AGO}, &runner->digest);
    }
    return NULL;
}

START_TEST(jobs_share_a_plan_and_go_on_in_any_thread) {
    Workload workload = workload_open(_i);
    Runner runners[THREADS];
    for (int i = 0; i < THREADS; i++) {
        runners[i] = (Runner){&workload, ik_job_create(), 0, IK_JOB_PAUSED};
        ck_assert_int_eq(workload_begin(&workload, runners[i].job, NULL), IK_OK);
    }
    for (int done = 0; done < THREADS;) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            ck_assert_int_eq(pthread_create(&threads[i], NULL, run_a_while, &runners[i]), 0);
        done = 0;
        for (int i = 0; i < THREADS; i++) {
            pthread_join(threads[i], NULL);
            done += runners[i].state == IK_JOB_DONE;
        }
    }
    uint64_t digest = undisturbed_digest(&workload);
    for (int i = 0; i < THREADS; i++) {
        ck_assert_uint_eq(runners[i].digest, digest);
        ik_job_destroy(runners[i].job);
    }
}
END_TEST

// ---- Deadlines ---------------------------------------------------------------------------------

START_TEST(a_solve_that_begins_too_late_answers_with_its_start) {
    Scene *scene = workload_open(_i * CALLS).scene;
    begin_solve(scene);
    ck_assert_int_eq(ik_job_run(scene->job, (IkTimes){.deadline_ns = LONG_AGO}), IK_JOB_DONE);
    const IkSolution *solution = ik_job_solution(scene->job);
    ck_assert_int_eq(solution->status, IK_NOT_SOLVED);
    ck_assert_double_lt(pose_distance(pose_of(scene, solution), scene->start), 1e-12);
    audit_solution(scene, solution);
}
END_TEST

START_TEST(a_solve_that_runs_out_of_time_answers_with_the_best_so_far) {
    Scene *scene = scene_open(limited(random_tree(1, 30, 1 + _i, 30), between(-0.05, 0.05)));
    scene->goals[0].target.position = Y_AXIS;
    double at_start = distance(tool_frame(scene, scene->start, 0).position, Y_AXIS);
    begin_solve(scene);
    ck_assert_int_eq(ik_job_run(scene->job, (IkTimes){.pause_ns = LONG_AGO}), IK_JOB_PAUSED);
    ck_assert_int_eq(ik_job_run(scene->job, (IkTimes){LONG_AGO, LONG_AGO}), IK_JOB_DONE);
    const IkSolution *solution = ik_job_solution(scene->job);
    ck_assert_int_eq(solution->status, IK_OVER_BUDGET);
    ck_assert(_i > 0 || solution->goals[0].position_error <= at_start);
    audit_solution(scene, solution);
}
END_TEST

START_TEST(a_search_for_solutions_that_runs_out_of_time_says_so) {
    Scene *scene = workload_open(CALLS).scene;
    IkFindSolutions request = ik_default_find_solutions();
    begin_find(scene, request);
    if (_i)
        ck_assert_int_eq(ik_job_run(scene->job, (IkTimes){.pause_ns = LONG_AGO}), IK_JOB_PAUSED);
    ck_assert_int_eq(ik_job_run(scene->job, (IkTimes){.deadline_ns = LONG_AGO}), IK_JOB_DONE);
    const IkSolutions *found = ik_job_solutions(scene->job);
    ck_assert(found->over_budget && !found->complete);
    audit_solutions(scene, &request, found);
}
END_TEST

// ---- Plans -------------------------------------------------------------------------------------

START_TEST(a_plan_fits_whatever_changes_but_the_chains) {
    Scene *scene = scene_open(random_arm(1, SEVEN_AXES));
    const IkPlan *plan = scene_plan(scene);
    ck_assert_uint_gt(ik_plan_bytes(plan), 0);
    IkGoal *goal = &scene->goals[0];
    goal->target = goal->tool = random_frame(&scene->random, 1);
    goal->weight = 2;
    goal->pole.kind = IK_POLE_START;
    goal->pole.swivel = 1;
    hold(scene, 2);
    scene->problem.hold_slides = true;
    scene->problem.options.search = IK_SEARCH_LOCAL;
    ck_assert(ik_plan_fits(plan, &scene->problem));

    IkGoal original = *goal;
    goal->chain_length = 6;
    ck_assert(!ik_plan_fits(plan, &scene->problem));
    *goal = original;
    for (goal->tip = -3; goal->tip < 12; goal->tip++)
        ck_assert(ik_plan_fits(plan, &scene->problem) == (goal->tip == 8 || goal->tip == IK_NONE));
    scene->goals[1] = *goal = original;
    scene->problem.goal_count = 2;
    ck_assert(!ik_plan_fits(plan, &scene->problem));
}
END_TEST

// Under AddressSanitizer, a count that is wrong either way fails this.
START_TEST(a_plan_keeps_its_rig_alive) {
    Scene *scene = scene_open(flat_arm(2));
    aim(scene, (Pose){{0.5, 0.5}});
    const IkPlan *plan = ik_plan_retain(scene_plan(scene));
    ik_plan_release(scene->plan);
    ik_rig_release(scene->rig);
    scene->plan = NULL;
    scene->rig = NULL;
    ck_assert_int_eq(ik_job_begin_solve(scene->job, plan, &scene->problem, NULL), IK_OK);
    scene->problem = (IkProblem){0}; // the request itself need not last
    ik_job_run(scene->job, (IkTimes){0});
    ck_assert_int_eq(ik_job_solution(scene->job)->status, IK_REACHED);
    ik_plan_release(plan);
}
END_TEST

#ifdef __x86_64__
static int rank_of(const char *name) {
    for (int rank = 0; ik_instruction_set(rank); rank++)
        if (strcmp(ik_instruction_set(rank), name) == 0)
            return rank;
    return IK_NONE;
}

START_TEST(every_instruction_set_of_the_cpu_is_offered_and_the_baseline_last) {
    int last = rank_of("baseline");
    ck_assert_int_ne(last, IK_NONE);
    ck_assert_ptr_null(ik_instruction_set(last + 1));
    for (int rank = 0; rank < last; rank++)
        ck_assert_int_eq(rank_of(ik_instruction_set(rank)), rank);
    if (__builtin_cpu_supports("avx512dq"))
        ck_assert_int_ne(rank_of("avx512"), IK_NONE);
    if (__builtin_cpu_supports("avx2"))
        ck_assert_int_ne(rank_of("avx2"), IK_NONE);
}
END_TEST
#endif

START_TEST(the_build_names_the_instruction_set_in_use) {
    for (int set = 0; ik_instruction_set(set); set++) {
        char text[256];
        ck_assert_int_eq(ik_use_instruction_set(ik_instruction_set(set), NULL), IK_OK);
        ik_describe_build(text, sizeof text);
        assert_contains(text, ik_instruction_set(set));
    }
    IkError error;
    ck_assert_int_ne(ik_use_instruction_set("abacus", &error), IK_OK);
    assert_contains(error.message, "abacus");
    assert_contains(error.message, ik_instruction_set(0));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, pausing_at_every_chance_changes_no_bit, 0, WORKLOADS);
    tcase_add_loop_test(tests, what_a_job_did_before_changes_no_bit, 0, WORKLOADS);
    tcase_add_loop_test(tests, a_job_that_keeps_its_layout_answers_as_a_new_one, 0, 4);
    tcase_add_loop_test(tests, jobs_share_a_plan_and_go_on_in_any_thread, 0, WORKLOADS);
    tcase_add_loop_test(tests, a_solve_that_begins_too_late_answers_with_its_start, 0,
                        WORKLOADS / CALLS);
    tcase_add_loop_test(tests, a_solve_that_runs_out_of_time_answers_with_the_best_so_far, 0, 2);
    tcase_add_loop_test(tests, a_search_for_solutions_that_runs_out_of_time_says_so, 0, 2);
    tcase_add_test(tests, a_plan_fits_whatever_changes_but_the_chains);
    tcase_add_test(tests, a_plan_keeps_its_rig_alive);
#ifdef __x86_64__
    tcase_add_test(tests, every_instruction_set_of_the_cpu_is_offered_and_the_baseline_last);
#endif
    tcase_add_test(tests, the_build_names_the_instruction_set_in_use);
}
