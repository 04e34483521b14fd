#include "solve/survey.h"

#include <string.h>

#include "rig/limits.h"

#define SAME_SOLUTION 1e-3 // radians
#define SAME_SAMPLE 0.5    // where spare joints make solutions a continuous family
#define SAME_POLE_MISS 1e-5
#define QUIET_TRIES 32
#define MAX_TRIES 512

void ik__survey_lay_out(Survey *survey, Solver *solver, int capacity, Scratch *scratch) {
    const IkPlan *plan = solver->source.plan;
    size_t value_count = plan->rig->value_count;
    survey->solver = solver;
    survey->capacity = capacity;
    survey->furnished = 0;
    survey->lists_turns = false;
    survey->draws_balls = true;
    SCRATCH_TAKE(scratch, survey->uses, plan->rig->joint_count);
    SCRATCH_TAKE(scratch, survey->turns, capacity);
    SCRATCH_TAKE(scratch, survey->near, value_count);
    SCRATCH_TAKE(scratch, survey->found, capacity + 1);
    SCRATCH_TAKE(scratch, survey->values, (capacity + 1) * value_count);
    SCRATCH_TAKE(scratch, survey->results, (size_t)(capacity + 1) * plan->goal_count);
}

// ---- The list ----------------------------------------------------------------------------------

// Over the moved joints, and given up once it passes `enough`.
static inline double distance_squared(const IkPlan *plan, const double *a, const double *b,
                                      bool wraps, double enough) {
    double sum = 0;
    const MovedValue *end = plan->moved_values + plan->moved_value_count;
    for (const MovedValue *value = plan->moved_values; value < end && sum <= enough; value++) {
        double way = fabs(a[value->index] - b[value->index]);
        if (value->in_rotation) {
            way = quat_angle_between(quat_load(a + value->index), quat_load(b + value->index));
            value += 3;
        } else if (wraps) {
            way = lesser(way, fabs(way - value->period));
        }
        sum += way * way;
    }
    return sum;
}

// The entry past the last solution, in which to build the next.
static inline Found *spare_entry(Survey *survey) {
    const IkPlan *plan = survey->solver->source.plan;
    Found *entry = &survey->found[survey->count];
    if (survey->count == survey->furnished) {
        entry->values = survey->values + (size_t)survey->count * plan->rig->value_count;
        entry->results = survey->results + (size_t)survey->count * plan->goal_count;
        survey->furnished++;
    }
    return entry;
}

static bool comes_before(const Found *a, const Found *b) {
    if (fabs(a->pole_miss - b->pole_miss) > SAME_POLE_MISS)
        return a->pole_miss < b->pole_miss;
    return a->distance_squared < b->distance_squared;
}

// A full list loses its last.
static void count_one_more(Survey *survey) {
    survey->overflowed |= survey->count == survey->capacity;
    survey->count += survey->count < survey->capacity;
}

// Moves the solution that has been built past the last one into its place. False if it has none.
static inline bool insert(Survey *survey) {
    Found *found = survey->found, added = found[survey->count];
    int place = survey->count;
    for (; place > 0 && comes_before(&added, &found[place - 1]); place--)
        found[place] = found[place - 1];
    found[place] = added;
    count_one_more(survey);
    return place < survey->capacity;
}

static bool is_same(const Survey *survey, const Found *found, const double *values) {
    double apart = survey->separation * survey->separation;
    return distance_squared(survey->solver->source.plan, found->values, values, true, apart) <=
           apart;
}

// Drops the solutions that `values` replaces. Their entries move behind the others, to be reused.
static void drop_same(Survey *survey, const double *values) {
    int kept = 0;
    for (int i = 0; i < survey->count; i++) {
        Found other = survey->found[i];
        if (!is_same(survey, &other, values)) {
            survey->found[i] = survey->found[kept];
            survey->found[kept++] = other;
        }
    }
    survey->count = kept;
}

// Puts a pose on the turns nearest `near`. False if it is then further than max_step allows.
static bool bring_near(const Survey *survey, const Row *row) {
    const IkPlan *plan = survey->solver->source.plan;
    bool allowed = true;
    for (int i = 0; i < plan->moved_count; i++) {
        int index = plan->moved_joints[i];
        const IkJoint *joint = &plan->rig->joints[index];
        double *value = row->pose.values + joint->first_value,
               *near = survey->near + joint->first_value;
        if (!row_moves(row, survey->uses, index))
            continue;
        if (plan->periodic[index]) {
            Range range =
                range_around(*near, joint->limit.lower, joint->limit.upper, INFINITY, true);
            *value = range_wrap(&range, *value);
        }
        double way = joint->type == IK_JOINT_BALL
                         ? quat_angle_between(quat_load(near), quat_load(value))
                         : fabs(*value - *near);
        allowed &= way <= survey->options.max_step;
    }
    return allowed;
}

// Of solutions that are too close together, the nearest stays.
static bool offer(void *context, const Row *row) {
    Survey *survey = context;
    const IkPlan *plan = survey->solver->source.plan;
    if (survey->options.search == IK_SEARCH_LOCAL) // which never wraps by itself
        bring_near(survey, row);
    double distance = distance_squared(plan, survey->near, row->pose.values, false, INFINITY);
    bool is_new = true;
    for (int i = 0; i < survey->count && is_new; i++) {
        is_new = !is_same(survey, &survey->found[i], row->pose.values);
        if (!is_new && survey->found[i].distance_squared <= distance + 1e-9)
            return false;
    }
    if (!is_new)
        drop_same(survey, row->pose.values);

    Found *added = spare_entry(survey);
    for (int i = 0; i < plan->rig->value_count; i++)
        added->values[i] = row->pose.values[i];
    if (shifting_link(plan) != IK_NONE)
        added->body_translation = row->pose.translations[shifting_link(plan)];
    added->distance_squared = distance;
    added->pole_miss = 0;
    for (int goal = 0; goal < plan->goal_count; goal++) {
        const IkPole *pole = &row->goals[goal].pole;
        added->results[goal] = row->results[goal];
        if (pole->kind != IK_POLE_NONE && pole->alpha == 1)
            added->pole_miss += fabs(remainder(row->results[goal].swivel - pole->swivel, TURN));
    }
    return insert(survey) && is_new && !(survey->overflowed && survey->separation == SAME_SAMPLE);
}

void ik__survey_recall(const Survey *survey, const Found *found) {
    const IkPlan *plan = survey->solver->source.plan;
    Row *row = survey->solver->rows;
    memcpy(row->pose.values, found->values, plan->rig->value_count * sizeof(double));
    memcpy(row->results, found->results, plan->goal_count * sizeof *row->results);
    if (shifting_link(plan) != IK_NONE)
        row->pose.translations[shifting_link(plan)] = found->body_translation;
    row->measured = ~(GoalSet)0;
    row->status = IK_REACHED;
}

// ---- Searching ---------------------------------------------------------------------------------

static bool is_hunted(const Survey *survey) {
    return ik__solver_is_one_arm(survey->solver) && survey->solver->rows->goals[0].blend == 1;
}

static void find_near(Survey *survey) {
    const IkPlan *plan = survey->solver->source.plan;
    const Row *row = survey->solver->rows;
    memcpy(survey->near, row->near, plan->rig->value_count * sizeof(double));
    for (int i = 0; i < plan->moved_count; i++) {
        const IkJoint *joint = &plan->rig->joints[plan->moved_joints[i]];
        double *near = survey->near + joint->first_value;
        if (joint->value_count == 1)
            *near = clamp(*near, joint->limit.lower, joint->limit.upper);
        else
            ik__limits_enforce(joint, near);
    }
}

void ik__survey_start(Survey *survey) {
    survey->count = 0;
    survey->overflowed = survey->complete = survey->has_closed_form = survey->is_searching = false;
    survey->is_turning = false;
    survey->options = survey->solver->rows->options;
    ik__solver_start(survey->solver, 1);
}

static void begin_searching(Survey *survey) {
    Solver *solver = survey->solver;
    survey->is_searching = true;
    find_near(survey);
    survey->tries = 0;
    survey->allowance = QUIET_TRIES;
    survey->random = random_from(survey->options.random_seed);
    ik__list_joint_uses(solver->source.plan, survey->uses);
    bool has_spare = spare_count(solver->source.plan, survey->uses, solver->rows) > 0;
    survey->separation = has_spare ? SAME_SAMPLE : SAME_SOLUTION;
    solver->context.collect = is_hunted(survey) ? offer : NULL;
    solver->context.collector = survey;
}

// Returns false if there is no joint to draw.
static bool start_from_random_pose(Survey *survey) {
    Solver *solver = survey->solver;
    const IkPlan *plan = solver->source.plan;
    Row *row = solver->rows;
    bool has_drawn = false;
    for (int i = 0; i < plan->moved_count; i++) {
        const IkJoint *joint = &plan->rig->joints[plan->moved_joints[i]];
        double *near = row->near + joint->first_value;
        if (!row_moves(row, survey->uses, plan->moved_joints[i]) ||
            (joint->type == IK_JOINT_BALL && !survey->draws_balls))
            continue;
        has_drawn = true;
        if (joint->value_count == 1) {
            Range range = range_around(survey->near[joint->first_value], joint->limit.lower,
                                       joint->limit.upper, PI, false);
            *near = random_in(&survey->random, range.lower, range.upper);
        } else if (joint->type == IK_JOINT_BALL) {
            for (int part = 0; part < 4; part++)
                near[part] = random_in(&survey->random, -1, 1);
            quat_store(near, quat_normalize(quat_load(near)));
        }
    }
    if (!has_drawn)
        return false;
    row->options.search = IK_SEARCH_ANY;
    row->options.max_step = INFINITY;
    row->options.position_tolerance = lesser(survey->options.position_tolerance, 1e-6);
    row->options.rotation_tolerance = lesser(survey->options.rotation_tolerance, 1e-6);
    row->options.random_seed = random_bits(&survey->random);
    solver->context.is_sampling = true;
    ik__row_rewind(&solver->source, row);
    ik__solver_start(solver, 1);
    return true;
}

// Returns false to pause.
static bool search(Survey *survey, Clock *clock) {
    Solver *solver = survey->solver;
    Row *row = solver->rows;
    if (!survey->is_searching) {
        if (is_hunted(survey) && !clock->expired && ik__survey_glance(survey))
            return true;
        begin_searching(survey);
    }
    while (ik__solver_run(solver, clock)) {
        solver->context.is_sampling = false;
        ik__unblend(solver->source.plan, row);
        if (is_hunted(survey)) {
            // An elbow that cannot be placed leaves only the solution that comes nearest.
            if (survey->count == 0 && row->status == IK_REACHED)
                offer(survey, row);
            survey->complete = row->exhaustive && !survey->overflowed;
            survey->has_closed_form = row->tried && hunt_has_closed_form(&solver->arm.slots->hunt);
            solver->context.collect = NULL;
            return true;
        }
        if (row->status == IK_REACHED && (bring_near(survey, row) || survey->tries == 0) &&
            offer(survey, row))
            survey->allowance = QUIET_TRIES + 2 * survey->tries;
        if (survey->count == 0 || clock->expired || survey->options.search == IK_SEARCH_LOCAL ||
            ++survey->tries >= lesser(survey->allowance, MAX_TRIES) ||
            !start_from_random_pose(survey))
            return true;
    }
    return false;
}

// ---- Whole turns -------------------------------------------------------------------------------

// Every solution is on its nearest turns, so a copy with one more turn is never nearer. Each copy
// has one base: itself, with a turn less of the last joint that it has turned. So the list can be
// made in order, by always taking the nearest of the next copies of the solutions so far.

static double turn_of_way(int way) {
    return way % 2 ? TURN : -TURN;
}

// The copy, with its base's numbers still.
static Found copy_of(const Survey *survey, const Turn *turn) {
    Found copy = survey->found[turn->base];
    copy.distance_squared = turn->distance_squared;
    copy.way = turn->way;
    return copy;
}

static bool turn_comes_before(const Survey *survey, const Turn *a, const Turn *b) {
    Found first = copy_of(survey, a), second = copy_of(survey, b);
    return comes_before(&first, &second);
}

// Moves `turn` on to the next nearest copy of its base. False if there is none.
static bool find_next_turn(const Survey *survey, Turn *turn) {
    const IkPlan *plan = survey->solver->source.plan;
    const Found *base = &survey->found[turn->base];
    Turn next = {turn->base, IK_NONE, INFINITY};
    for (int way = base->way == IK_NONE ? 0 : base->way; way < 2 * plan->moved_count; way++) {
        int index = plan->moved_joints[way / 2];
        bool turns_back = base->way != IK_NONE && way == (base->way ^ 1);
        if (turns_back || !plan->periodic[index] ||
            !row_moves(survey->solver->rows, survey->uses, index))
            continue;
        const IkJoint *joint = &plan->rig->joints[index];
        double near = survey->near[joint->first_value], from = base->values[joint->first_value];
        double to = from + turn_of_way(way);
        double distance = base->distance_squared + (to - from) * (to + from - 2 * near);
        bool is_later = distance > turn->distance_squared ||
                        (distance == turn->distance_squared && way > turn->way);
        if (is_later && distance < next.distance_squared && to >= joint->limit.lower &&
            to <= joint->limit.upper && fabs(to - near) <= survey->options.max_step)
            next = (Turn){turn->base, way, distance};
    }
    *turn = next;
    return next.way != IK_NONE;
}

static void push_turn(Survey *survey, Turn turn) {
    Turn *heap = survey->turns;
    int place = survey->turn_count++;
    for (; place > 0 && turn_comes_before(survey, &turn, &heap[(place - 1) / 2]);
         place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = turn;
}

static Turn pop_turn(Survey *survey) {
    Turn *heap = survey->turns, nearest = heap[0], last = heap[--survey->turn_count];
    int place = 0;
    for (int child; (child = 2 * place + 1) < survey->turn_count; place = child) {
        child += child + 1 < survey->turn_count &&
                 turn_comes_before(survey, &heap[child + 1], &heap[child]);
        if (!turn_comes_before(survey, &heap[child], &last))
            break;
        heap[place] = heap[child];
    }
    heap[place] = last;
    return nearest;
}

// Puts a copy straight after the settled solutions.
static void add_turned(Survey *survey, const Turn *turn) {
    const IkPlan *plan = survey->solver->source.plan;
    Found *place = &survey->found[survey->settled], added = copy_of(survey, turn);
    const Found *spare = spare_entry(survey);
    added.values = memcpy(spare->values, added.values, plan->rig->value_count * sizeof(double));
    added.results = memcpy(spare->results, added.results, plan->goal_count * sizeof *added.results);
    added.values[plan->rig->joints[plan->moved_joints[turn->way / 2]].first_value] +=
        turn_of_way(turn->way);
    memmove(place + 1, place, (survey->count - survey->settled) * sizeof *place);
    *place = added;
    count_one_more(survey);
}

static bool is_a_copy_next(const Survey *survey) {
    if (survey->turn_count == 0)
        return false;
    Found copy = copy_of(survey, survey->turns);
    return survey->settled == survey->count || comes_before(&copy, &survey->found[survey->settled]);
}

static void begin_turning(Survey *survey) {
    survey->is_turning = true;
    survey->settled = survey->turn_count = 0;
    ik__list_joint_uses(survey->solver->source.plan, survey->uses);
    for (int i = 0; i < survey->count; i++)
        survey->found[i].way = IK_NONE;
}

// Returns false to pause.
static bool add_turns(Survey *survey, Clock *clock) {
    const IkPlan *plan = survey->solver->source.plan;
    while (survey->settled < survey->capacity &&
           (survey->settled < survey->count || survey->turn_count > 0) && !clock->expired) {
        if (clock->pausing)
            return false;
        if (is_a_copy_next(survey)) {
            Turn turn = pop_turn(survey);
            add_turned(survey, &turn);
            if (find_next_turn(survey, &turn))
                push_turn(survey, turn);
        }
        Turn first = {survey->settled++, IK_NONE, -INFINITY};
        if (find_next_turn(survey, &first))
            push_turn(survey, first);
        clock_charge(clock, 4 + plan->moved_count +
                                (plan->rig->value_count + survey->count - survey->settled) / 8);
    }
    survey->complete &=
        !survey->overflowed && survey->turn_count == 0 && survey->settled == survey->count;
    return true;
}

bool ik__survey_run(Survey *survey, Clock *clock) {
    if (!survey->is_turning) {
        if (!search(survey, clock))
            return false;
        if (!survey->lists_turns)
            return true;
        begin_turning(survey);
    }
    return add_turns(survey, clock);
}
