#include "net/station.h"

#include <stdlib.h>

#include "base/log.h"
#include "net/session.h"

#define MAX_SPARE_BYTES (4 * MIB)
#define MAX_TICK_NS (250 * MILLISECOND)
#define TICKS_PER_TIMEOUT 4
#define SLOW_LOG_INTERVAL_NS (100 * MILLISECOND) // an overload must not also flood the log

static uint64_t tick_ms(const Config *config) {
    const uint64_t timeouts_ns[] = {config->keep_alive_ns, config->limits[LIMIT_RECEIVE_TIMEOUT],
                                    config->limits[LIMIT_SEND_TIMEOUT]};
    uint64_t tick_ns = MAX_TICK_NS;
    for (size_t i = 0; i < COUNT_OF(timeouts_ns); i++)
        if (timeouts_ns[i] / TICKS_PER_TIMEOUT < tick_ns)
            tick_ns = timeouts_ns[i] / TICKS_PER_TIMEOUT;
    return tick_ns > MILLISECOND ? tick_ns / MILLISECOND : 1;
}

static void change_phase(Errand *errand) {
    Station *station = CONTAINER_OF(errand, Station, phase_change);
    station->is_changing_phase = false;
    if (station->phase == PHASE_STOPPED)
        return;
    station->phase = station->next_phase;
    if (station->phase == PHASE_STOPPED)
        loop_stop(&station->loop);
    for (ListNode *node = station->sessions.first; node; node = node->next)
        session_ask_attention(CONTAINER_OF(node, Session, in_station));
}

void station_enter_phase(Station *station, Phase phase) {
    station->next_phase = phase;
    if (!atomic_exchange(&station->is_changing_phase, true))
        loop_post(&station->loop, &station->phase_change);
}

Station *station_create(const Services *services, LoopMetrics *metrics) {
    Station *station = calloc(1, sizeof *station);
    if (!station || loop_init(&station->loop, tick_ms(services->config)) != 0) {
        free(station);
        return NULL;
    }
    station->services = services;
    station->metrics = metrics;
    station->phase_change.run = change_phase;
    return station;
}

static void destroy_request(Request *request) {
    task_free(&request->task);
    free(request);
}

void station_destroy(Station *station) {
    if (station->phase != PHASE_STOPPED)
        loop_stop(&station->loop);
    loop_destroy(&station->loop);
    for (ListNode *node; (node = list_take_first(&station->spare_requests));)
        destroy_request(CONTAINER_OF(node, Request, node));
    proto_buffer_free(&station->spare_output);
    free(station);
}

// ---- Requests ----------------------------------------------------------------------------------

Request *station_take_request(Station *station) {
    ListNode *spare = list_take_first(&station->spare_requests);
    Request *request = spare ? CONTAINER_OF(spare, Request, node) : malloc(sizeof *request);
    if (spare)
        station->spare_bytes -= request->spare_bytes;
    else if (request)
        *request = (Request){.task = task_new(station->services)};
    return request;
}

static void count_request(Station *station, const Task *task, uint64_t duration_ns) {
    CallMetrics *call = &station->metrics->calls[task->envelope.call];
    count_add_alone(&call->outcomes[task->failure.code], 1);
    for (int status = IK_REACHED; status < STATUS_COUNT; status++)
        count_add_alone(&call->rows[status], task->rows[status]);
    count_add_alone(&call->overruns,
                    task->work.deadline_ns && task->now_ns >= task->work.deadline_ns);
    histogram_record_alone(&call->duration, duration_ns);
    histogram_record_alone(&call->queued, duration_ns - task->solving_ns);
    histogram_record_alone(&call->solving, task->solving_ns);
    if (task->rig)
        histogram_record(&task->rig->durations[task->envelope.call], duration_ns);
}

static void log_slow_request(Station *station, const Task *task, uint64_t duration_ns) {
    uint64_t rows = 0;
    for (int status = IK_REACHED; status < STATUS_COUNT; status++)
        rows += task->rows[status];
    station->next_slow_log_ns = task->now_ns + SLOW_LOG_INTERVAL_NS;
    LOG(LOG_WARNING, "slow request", "call", call_kind_name(task->envelope.call), "rig",
        task->rig ? task->rig->id.text : "", "outcome", outcome_name(task->failure.code), "rows",
        LOG_NUMBER(rows), "duration_ms", LOG_NUMBER((double)duration_ns / MILLISECOND),
        "solving_ms", LOG_NUMBER((double)task->solving_ns / MILLISECOND));
}

void station_retire_request(Station *station, Request *request) {
    Task *task = &request->task;
    uint64_t duration_ns = task->now_ns - task->arrived_ns;
    uint64_t slow_ns = station->services->config->slow_request_ns;
    count_request(station, task, duration_ns);
    if (task->failure.code)
        metrics_log_refusal(station->services->metrics, &task->failure);
    if (slow_ns && duration_ns >= slow_ns && task->now_ns >= station->next_slow_log_ns)
        log_slow_request(station, task, duration_ns);

    size_t arena_bytes = task->request_memory.used_bytes; // about what a reset keeps
    task_reset(task);
    request->ended_by = 0;
    request->spare_bytes = task_bytes(task) + arena_bytes;
    if (station->spare_bytes + request->spare_bytes > MAX_SPARE_BYTES) {
        destroy_request(request);
        return;
    }
    station->spare_bytes += request->spare_bytes;
    list_insert_after(&station->spare_requests, NULL, &request->node); // the warmest goes first
}
