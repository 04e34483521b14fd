// The daemon as a whole, by the wall clock: a round trip, two workers against one, and at rest.
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "support.h"
#include "wire.h"

#define TRIPS_IN_A_ROW 100
#define SECONDS_PER_TRIAL 1e-5 // that one worker takes over the rows that two share
#define MAX_SHARED_ROWS 400000
#define SMALL_BATCHES 50
#define TIMINGS 7
#define SETTLING_US 300000 // for the daemon's last timer
#define IDLE_US 500000

static Wire open_with_rig(Child daemon, const Row *row) {
    Wire wire = wire_open(daemon);
    wire_upload(&wire, row->trials.subject->urdf, row->trials.subject->urdf_size);
    ProtoBuffer frame = {0};
    wire_encode_solve(&frame, &wire, row, 0); // which builds the plan
    link_send(&wire.link, frame.bytes, frame.size);
    link_receive(&wire.link);
    proto_buffer_free(&frame);
    return wire;
}

// ---- A round trip ------------------------------------------------------------------------------

static void time_trips(const Wire *wire, Row *row, Link *link, int first, double *seconds) {
    ProtoBuffer frame = {0};
    for (int i = first; i < first + TRIPS_IN_A_ROW && i < row->trials.count; i++, frame.size = 0) {
        wire_encode_solve(&frame, wire, row, i);
        double before = wall_seconds();
        link_send(link, frame.bytes, frame.size);
        ProtobufCBinaryData answer = link_take_frame(link);
        seconds[i] = wall_seconds() - before;
        if (link == &wire->link) {
            const Ikd__V1__Response *response = link_decode(link, answer);
            row->successes += response->body_case == IKD__V1__RESPONSE__BODY_SOLUTION &&
                              response->solution->status == IKD__V1__STATUS__REACHED;
        }
    }
    proto_buffer_free(&frame);
}

// The daemon and the echo take turns at the same frames.
static void judge_round_trip(Row *row) {
    int count = row->trials.count;
    Wire wire = open_with_rig(CHILD_DAEMON(), row), echo = wire_open(child_echo());
    double *solves = allocate(count, sizeof *solves), *echoes = allocate(count, sizeof *echoes);
    for (int first = 0; first < count; first += TRIPS_IN_A_ROW) {
        time_trips(&wire, row, &wire.link, first, solves);
        time_trips(&wire, row, &echo.link, first, echoes);
    }
    row->seconds = percentile(solves, count, 0.5);
    double echo_median = percentile(echoes, count, 0.5), echo_p99 = percentile(echoes, count, 0.99);
    snprintf(row->note, sizeof row->note,
             "the median: %.2f times a bare echo's %.1f µs; p99: %.2f times its %.1f µs",
             row->seconds / echo_median, echo_median * 1e6,
             percentile(solves, count, 0.99) / echo_p99, echo_p99 * 1e6);
    free(solves);
    free(echoes);
    wire_close(&wire);
    wire_close(&echo);
}

// ---- Two workers -------------------------------------------------------------------------------

// Tells it from the two fields that a response begins with, its id and `more`.
static bool has_more(ProtobufCBinaryData response) {
    enum {
        MORE_TAG = 2 << 3
    };
    size_t id_end = 1;
    while (response.data[id_end] >= 0x80)
        id_end++;
    return response.data[id_end + 1] == MORE_TAG;
}

// From the first byte sent to the last received. The client decodes only last responses, so that
// it leaves the cores to the daemon.
static double time_batches(Wire *wire, const ProtoBuffer *frames, int batch_count) {
    double before = wall_seconds();
    link_send(&wire->link, frames->bytes, frames->size);
    while (batch_count > 0) {
        ProtobufCBinaryData response = link_take_frame(&wire->link);
        if (has_more(response))
            continue;
        if (link_decode(&wire->link, response)->body_case != IKD__V1__RESPONSE__BODY_TABLE)
            die("the daemon refused a batch");
        batch_count--;
    }
    return wall_seconds() - before;
}

// Returns how many times as fast two workers are, and gives their time.
static double speed_up(Wire wires[2], const Row *row, int batch_rows, double *seconds) {
    ProtoBuffer frames = {0};
    int batch_count = 0;
    for (int first = 0; first < row->trials.count; first += batch_rows, batch_count++) {
        int left = row->trials.count - first;
        wire_encode_batch(&frames, &wires[0], row, first, left < batch_rows ? left : batch_rows);
    }
    double least[2] = {INFINITY, INFINITY};
    for (int timing = 0; timing < 2 * TIMINGS; timing++)
        least[timing % 2] =
            fmin(least[timing % 2], time_batches(&wires[timing % 2], &frames, batch_count));
    proto_buffer_free(&frames);
    *seconds = least[1];
    return least[0] / least[1];
}

static int rows_to_share(Wire *wire, const Row *row) {
    ProtoBuffer frame = {0};
    wire_encode_batch(&frame, wire, row, 0, row->trials.count);
    double seconds = time_batches(wire, &frame, 1);
    proto_buffer_free(&frame);
    double count = row->trials.count, wanted_seconds = count * SECONDS_PER_TRIAL;
    return 1 + (int)fmin(count * wanted_seconds / seconds, MAX_SHARED_ROWS);
}

static void judge_workers(Row *row) {
    Wire wires[2] = {
        open_with_rig(CHILD_DAEMON("--loops=1", "--workers=1"), row),
        open_with_rig(CHILD_DAEMON("--loops=1", "--workers=2"), row),
    };
    int count = rows_to_share(&wires[0], row), small_count = 1 + count / SMALL_BATCHES;
    Row *large = row_create(row->measurement, row->trials.subject, count, 1);
    double seconds, on_many = speed_up(wires, large, small_count, &seconds);
    double on_one = speed_up(wires, large, count, &seconds);
    row->seconds = seconds / count;
    row->successes = -1;
    snprintf(row->note, sizeof row->note,
             "%.2f times as fast as one, on a batch of %d; %.2f on batches of %d", on_one, count,
             on_many, small_count);
    wire_close(&wires[0]);
    wire_close(&wires[1]);
    row_destroy(large);
}

// ---- At rest -----------------------------------------------------------------------------------

static void judge_idle(Row *row) {
    Wire wire = open_with_rig(CHILD_DAEMON(), row);
    usleep(SETTLING_US);
    double before = wire_cpu_seconds(&wire);
    usleep(IDLE_US);
    row->seconds = (wire_cpu_seconds(&wire) - before) * 1e6 / IDLE_US;
    row->successes = -1;
    snprintf(row->note, sizeof row->note, "of CPU time a second; %.1f MB resident",
             child_resident_megabytes(&wire.daemon));
    wire_close(&wire);
}

const Measurement WIRE_ROUND_TRIP = {
    .name = "wire-round-trip",
    .label = "Wire: a round trip",
    .trials = TRIALS_WARM,
    .applies = has_one_tip,
    .judge = judge_round_trip,
};

const Measurement WIRE_WORKERS = {
    .name = "wire-workers",
    .label = "Wire: two workers",
    .trials = TRIALS_COLD,
    .applies = has_one_tip,
    .judge = judge_workers,
};

// These rows are so quick that sending them keeps the client and the loop busy.
const Measurement WIRE_WORKERS_ANY = {
    .name = "wire-workers-any",
    .label = "Wire: two workers, ANY",
    .trials = TRIALS_COLD,
    .search = IK_SEARCH_ANY,
    .applies = has_one_tip,
    .judge = judge_workers,
};

const Measurement WIRE_IDLE = {
    .name = "wire-idle",
    .label = "Wire: idle daemon",
    .trials = TRIALS_WARM,
    .applies = has_one_tip,
    .judge = judge_idle,
};
