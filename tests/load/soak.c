// Clients come, ask for anything, and leave at any moment, while the rig folder is reloaded. Those
// that stay must get exactly one last response to each request, and nothing after it.
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "load/load.h"

#define CLIENTS 8
#define MAX_REQUESTS 24 // of one connection
#define SAMPLES 20
#define PATIENCE_SECONDS 120
#define NEAR_PROBLEM                                                                               \
    "{'rig':'seven_axis','goals':[{'target':{'position':[0.4,0.1,0.6]}}],'options':{'search':'"    \
    "ANY'}}"
#define FAR_PROBLEM "{'rig':'spherical_wrist','goals':[{'target':{'position':[3,0,0]}}]}"

typedef struct Soak {
    int port;
    atomic_uint client_count;
    atomic_ulong answered, stayed, left;
    atomic_bool is_stopping;
} Soak;

typedef struct Client {
    Soak *soak;
    unsigned seed;
    ProtoArena arena;
} Client;

static int below(Client *client, int bound) {
    return (int)(rand_r(&client->seed) / (RAND_MAX + 1.0) * bound);
}

// Uploads and bakes mostly differ, so that both caches keep turning over.
static Ikd__V1__Request *any_request(Client *client) {
    ProtoArena *arena = &client->arena;
    int variant = below(client, 4) ? below(client, 100000) : 0, frames = 2 + variant % 3000;
    switch (below(client, 12)) {
    case 0:
        return request_of(arena, "{" BAKE_FORMAT "}", variant, frames, frames - 1,
                          frames < 60 ? "true" : "false");
    case 1:
        return request_of(arena, "{'batch':{'problem':" NEAR_PROBLEM ",'count':%d}}", 3 * frames);
    case 2:
        return request_of(arena, "{'budget_us':500,'batch':{'problem':" FAR_PROBLEM ",'count':%d}}",
                          frames);
    case 3:
        return request_of(arena,
                          "{'load_rig':{'from_rig':'seven_axis','setup':{'limits':"
                          "[{'joint':'joint_1','limit':{'velocity':%d}}]}}}",
                          1 + variant);
    case 4:
        return request_of(arena,
                          "{'find_solutions':{'problem':" ARM_PROBLEM ",'max_solutions':4}}");
    case 5:
        return request_of(arena, "{'cancel':{'id':%d}}", 1 + below(client, MAX_REQUESTS));
    case 6:
        return request_of(arena, "{'get_stats':{}}");
    case 7:
        return request_of(arena, "{'forward':{'rig':'character'}}");
    case 8:
        return request_of(arena, "{'solve':{'rig':'nowhere'}}");
    default:
        return request_of(arena, "{'budget_us':2000,'solve':" ARM_PROBLEM "}");
    }
}

static bool is_expected(const Ikd__V1__Error *error) {
    return error->retryable || error->code == IKD__V1__ERROR__CODE__CANCELLED ||
           (error->code == IKD__V1__ERROR__CODE__UNKNOWN_RIG && strstr(error->message, "nowhere"));
}

static void take_answers(Link *link, int sent, int wanted) {
    bool has_ended[MAX_REQUESTS] = {false};
    while (wanted > 0) {
        const Ikd__V1__Response *response = link_decode(link, link_take_frame(link));
        if (response->id - 1 >= (uint64_t)sent || has_ended[response->id - 1])
            errx(EXIT_FAILURE, "a response came for a request that was not in flight");
        if (response->body_case == IKD__V1__RESPONSE__BODY_ERROR && !is_expected(response->error))
            errx(EXIT_FAILURE, "a request was refused: %s", response->error->message);
        has_ended[response->id - 1] = !response->more;
        wanted -= !response->more;
    }
}

static void stay(Client *client, Link *link, const ProtoBuffer *frames, int count) {
    link_send(link, frames->bytes, frames->size);
    shutdown(link->socket, SHUT_WR);
    take_answers(link, count, count);
    char byte;
    if (link->used_bytes != link->input.size || recv(link->socket, &byte, 1, 0) != 0)
        errx(EXIT_FAILURE, "the connection did not end after its last answer");
    client->soak->answered += count;
    client->soak->stayed++;
}

// In the middle of a frame or of the answers, with a reset or without.
static void leave(Client *client, Link *link, const ProtoBuffer *frames, int count) {
    bool sends_all = below(client, 2);
    link_send(link, frames->bytes,
              sends_all ? frames->size : (size_t)below(client, (int)frames->size));
    take_answers(link, count, sends_all ? below(client, count) : 0);
    struct linger reset = {.l_onoff = below(client, 2)};
    setsockopt(link->socket, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    client->soak->left++;
}

static void *visit_until_stopped(void *soak) {
    Client client = {soak, ++((Soak *)soak)->client_count, {.cap_bytes = SIZE_MAX}};
    ProtoBuffer frames = {0};
    do {
        int count = 1 + below(&client, MAX_REQUESTS);
        frames.size = 0;
        for (int id = 1; id <= count; id++, proto_arena_reset(&client.arena)) {
            Ikd__V1__Request *request = any_request(&client);
            request->has_id = true;
            request->id = id;
            encode_request(&frames, request);
        }
        Link link = link_open(client.soak->port);
        (below(&client, 2) ? stay : leave)(&client, &link, &frames, count);
        link_close(&link);
    } while (!client.soak->is_stopping);
    proto_buffer_free(&frames);
    proto_arena_free(&client.arena);
    return NULL;
}

// Whether the daemon holds nothing for any client but the one that asks.
static bool is_at_rest(Link *link) {
    ProtoArena arena = {.cap_bytes = SIZE_MAX};
    link_send_request(link, request_of(&arena, "{'id':1,'get_stats':{}}"));
    proto_arena_free(&arena);
    const Ikd__V1__Stats *stats = link_receive(link)->stats;
    double held = 0; // the question itself is one connection
    for (size_t i = 0; i < stats->n_metrics; i++)
        if (strcmp(stats->metrics[i]->name, "ikd_connections") == 0 ||
            strcmp(stats->metrics[i]->name, "ikd_queued_requests") == 0)
            held += stats->metrics[i]->value;
    return held == 1;
}

static bool comes_to_rest(int port) {
    Link link = link_open(port);
    double give_up_at = wall_seconds() + PATIENCE_SECONDS;
    while (!is_at_rest(&link) && wall_seconds() < give_up_at)
        usleep(10000);
    link_close(&link);
    return wall_seconds() < give_up_at;
}

bool run_soak(double seconds) {
    // The caches are small, so that they fill early and later growth can only be a leak.
    Child daemon = CHILD_DAEMON("--rig-cache-bytes=8MiB", "--bake-cache-bytes=8MiB");
    Soak soak = {.port = daemon.port};
    pthread_t clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++)
        if (pthread_create(&clients[i], NULL, visit_until_stopped, &soak) != 0)
            errx(EXIT_FAILURE, "cannot start a thread");

    puts(" seconds  resident MB     answered");
    double quarters[4] = {0};
    for (int sample = 0; sample < SAMPLES; sample++) {
        usleep((useconds_t)(seconds / SAMPLES * 1e6));
        double megabytes = child_resident_megabytes(&daemon);
        quarters[4 * sample / SAMPLES] += megabytes * 4 / SAMPLES;
        printf("%8.1f %12.1f %12lu\n", seconds * (sample + 1) / SAMPLES, megabytes, soak.answered);
        fflush(stdout);
        kill(daemon.pid, SIGHUP);
    }
    soak.is_stopping = true;
    for (int i = 0; i < CLIENTS; i++)
        pthread_join(clients[i], NULL);

    bool rests = comes_to_rest(daemon.port);
    printf("Mean memory in each quarter: %.1f, %.1f, %.1f and %.1f MB\n"
           "%lu requests on %lu connections were each answered once, and %lu connections left "
           "abruptly\n%s\n",
           quarters[0], quarters[1], quarters[2], quarters[3], soak.answered, soak.stayed,
           soak.left,
           rests ? "Nothing was left behind" : "Connections or requests were LEFT BEHIND");
    child_stop(&daemon);
    return rests;
}
