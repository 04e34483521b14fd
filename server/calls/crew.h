// Shares the rest of a streamed batch among the workers that have nothing else to do.
//
// Rows are independent, so they are cut into parts. Each is solved as a batch of its own, by the
// task or by a helper, and the task sends them in order. The rows are the same as without help.
// Helpers leave as soon as other work wants the workers, so they take nothing from other clients.
#ifndef IKD_CALLS_CREW_H
#define IKD_CALLS_CREW_H

#include "calls/task.h"

// The task is on a worker, has no deadline, and has just sent `table` of `batch`, which lives in
// its request's memory. If help is to be had, this replaces the task's stage and state.
void crew_offer(Task *task, const IkBatch *batch, const IkTable *table);

#endif
