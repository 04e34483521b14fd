// batch: many independent rows of one problem.
#include "calls/crew.h"
#include "calls/solving.h"

// More would not be done in a loop's slice anyway.
#define MAX_LIGHT_ROWS 128

static bool accept_batch(Task *task) {
    bool ok = accept_rows(task, "batch", task->request->batch);
    task->is_light = ok && task->is_light && task->request->batch->count <= MAX_LIGHT_ROWS;
    return ok;
}

// After each table, it looks for idle workers to share the rest with.
static Step stream_and_share(Task *task) {
    if (run_job(task) == IK_JOB_PAUSED)
        return STEP_PAUSE;
    const IkBatch *batch = task->state;
    const IkTable *table = ik_job_table(task->job);
    Step step = respond_with_table(task, table, table->first_row + table->count < batch->count);
    if (step != STEP_DONE && !task->is_on_loop)
        crew_offer(task, batch, table);
    return step;
}

static Step begin_batch(Task *task) {
    Reader reader = task_reader(task);
    IkBatch *batch = task->state = reader_allocate(&reader, 1, sizeof *batch);
    if (!batch || !read_batch(&reader, task->request->batch, batch))
        return STEP_DONE;
    Step step = prepare_job(task, &batch->problem);
    if (step != STEP_NEXT)
        return step;

    batch->short_tables = !task->is_light; // or slow rows would go unshared for a whole table
    if (task->work.deadline_ns)
        batch->hold_bytes = task->services->config->limits[LIMIT_HELD_BYTES];
    IkError error;
    IkResult result = ik_job_begin_batch(task->job, task->plan, batch, &error);
    if (result == IK_TOO_LARGE && batch->hold_bytes) {
        metrics_refuse(task->services->metrics, LIMIT_HELD_BYTES, &task->failure,
                       ERROR_CODE(TOO_LARGE), "%s", error.message);
        return STEP_DONE;
    }
    return start_job(task, result, &error, batch->hold_bytes ? stream_tables : stream_and_share);
}

const Call call_batch = {.accept = accept_batch,
                         .begin = begin_batch,
                         .urgency = URGENCY_NEAR_DEADLINE,
                         .streams = true};
