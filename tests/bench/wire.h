// Measurements through a socket, of a daemon that the benchmark starts on loopback.
#ifndef BENCH_WIRE_H
#define BENCH_WIRE_H

#include "load/child.h"
#include "load/link.h"
#include "row.h"

#define RIG_ID_BYTES 64

// A daemon, and a connection to it.
typedef struct Wire {
    Child daemon;
    Link link;
    char rig_id[RIG_ID_BYTES]; // of the latest upload
} Wire;

Wire wire_open(Child daemon);
void wire_close(Wire *wire);
void wire_upload(Wire *wire, const void *content, size_t size);

// All of the daemon's CPU time so far, once it has come to rest.
double wire_cpu_seconds(const Wire *wire);

// Each adds the request of a row of one tip to `frames`. Its id is one more than its first trial.
void wire_encode_solve(ProtoBuffer *frames, const Wire *wire, const Row *row, int trial);
void wire_encode_batch(ProtoBuffer *frames, const Wire *wire, const Row *row, int first, int count);
void wire_encode_bake(ProtoBuffer *frames, const Wire *wire, const Row *row, int first, int count,
                      double fps);

extern const Measurement WIRE_COLD_BATCH, WIRE_WARM_BATCH, WIRE_SOLVES, WIRE_BAKE; // wire_cost.c
extern const Measurement WIRE_ROUND_TRIP, WIRE_WORKERS, WIRE_WORKERS_ANY,
    WIRE_IDLE; // wire_daemon.c

#endif
