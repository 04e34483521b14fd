#include "report/pages.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"
#include "proto/json.h"
#include "proto/number.h"
#include "report/samples.h"

#define MAX_LISTED_UPLOADS 100

// ---- /metrics ----------------------------------------------------------------------------------

static void write_label(ProtoBuffer *text, const char *separator, Label label) {
    proto_buffer_printf(text, "%s%s=\"", separator, label.name);
    for (const char *c = label.value; *c; c++) {
        if (strchr("\\\"\n", *c))
            proto_buffer_append_text(text, "\\");
        proto_buffer_append(text, *c == '\n' ? "n" : c, 1);
    }
    proto_buffer_append_text(text, "\"");
}

static void write_sample(const Sample *sample, void *context) {
    ProtoBuffer *text = context;
    const Family *family = sample->family;
    if (sample->is_first)
        proto_buffer_printf(text, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help,
                            family->name, family->type);
    proto_buffer_append_text(text, sample->name);
    for (int i = 0; i < MAX_LABELS && sample->labels[i].name; i++)
        write_label(text, i == 0 ? "{" : ",", sample->labels[i]);
    proto_buffer_printf(text, "%s %s\n", sample->labels[0].name ? "}" : "",
                        proto_format_double(sample->value).text);
}

void write_metrics_page(const Services *services, ProtoBuffer *text) {
    samples_visit(services, write_sample, text);
}

// ---- /stats ------------------------------------------------------------------------------------

// Begins a member of the object that the text is in the middle of.
static void write_key(ProtoBuffer *text, const char *key) {
    if (text->size > 0 && text->bytes[text->size - 1] != '{')
        proto_buffer_append_text(text, ",");
    proto_json_quote(text, key);
    proto_buffer_append_text(text, ":");
}

static void open_object(ProtoBuffer *text, const char *key) {
    write_key(text, key);
    proto_buffer_append_text(text, "{");
}

static void close_object(ProtoBuffer *text) {
    proto_buffer_append_text(text, "}");
}

static void write_number(ProtoBuffer *text, const char *key, double value) {
    write_key(text, key);
    proto_buffer_append_text(text, proto_format_double(value).text);
}

static void write_microseconds(ProtoBuffer *text, const char *key, double nanoseconds) {
    write_key(text, key);
    proto_buffer_printf(text, "%.1f", nanoseconds / MICROSECOND);
}

static void write_latencies(ProtoBuffer *text, const char *key, const Histogram *live) {
    Histogram histogram = {0};
    histogram_add(&histogram, live);
    double count = (double)histogram_count(&histogram);
    open_object(text, key);
    write_microseconds(text, "mean", count ? (double)count_read(&histogram.sum_ns) / count : 0);
    write_microseconds(text, "p50", histogram_percentile_ns(&histogram, 0.5));
    write_microseconds(text, "p90", histogram_percentile_ns(&histogram, 0.9));
    write_microseconds(text, "p99", histogram_percentile_ns(&histogram, 0.99));
    write_microseconds(text, "p999", histogram_percentile_ns(&histogram, 0.999));
    close_object(text);
}

// Leaves the call's object open, and returns true, if the call has been made.
static bool open_call(ProtoBuffer *text, CallKind kind, const Histogram *durations) {
    uint64_t count = histogram_count(durations);
    if (count == 0)
        return false;
    open_object(text, call_kind_name(kind));
    write_number(text, "requests", (double)count);
    write_latencies(text, "duration_us", durations);
    return true;
}

static void write_call(ProtoBuffer *text, CallKind kind, const CallMetrics *call) {
    if (!open_call(text, kind, &call->duration))
        return;
    write_latencies(text, "queued_us", &call->queued);
    write_latencies(text, "solving_us", &call->solving);
    write_number(text, "budget_overruns", (double)count_read(&call->overruns));
    open_object(text, "outcomes");
    for (int code = 0; code < ERROR_CODE_COUNT; code++)
        if (count_read(&call->outcomes[code]))
            write_number(text, outcome_name((ErrorCode)code),
                         (double)count_read(&call->outcomes[code]));
    close_object(text);
    close_object(text);
}

static void write_rig_calls(ProtoBuffer *text, const char *name, const CachedRig *rig) {
    open_object(text, name);
    write_key(text, "id");
    proto_json_quote(text, rig->id.text);
    open_object(text, "calls");
    for (CallKind kind = 0; kind < CALL_KIND_COUNT; kind++)
        if (open_call(text, kind, &rig->durations[kind]))
            close_object(text);
    close_object(text);
    close_object(text);
}

typedef struct ListedRig {
    char name[NAME_MAX + 1];
    CachedRig *rig;
} ListedRig;

static void list_rig(const char *name, CachedRig *rig, void *context) {
    ProtoBuffer *list = context;
    ListedRig *listed = (void *)proto_buffer_reserve(list, sizeof *listed);
    if (!listed)
        return;
    snprintf(listed->name, sizeof listed->name, "%s", name);
    listed->rig = cached_rig_retain(rig);
    list->size += sizeof *listed;
}

// They are listed first, because writing them takes too long to keep the cache locked.
static void write_rigs(ProtoBuffer *text, RigCache *cache) {
    ProtoBuffer list = {0};
    rig_cache_visit(cache, MAX_LISTED_UPLOADS, list_rig, &list);
    const ListedRig *listed = (const void *)list.bytes;
    for (size_t i = 0; i < list.size / sizeof *listed; i++) {
        write_rig_calls(text, listed[i].name, listed[i].rig);
        cached_rig_release(listed[i].rig);
    }
    text->failed |= list.failed;
    proto_buffer_free(&list);
}

static void write_unlabelled_sample(const Sample *sample, void *context) {
    if (!sample->labels[0].name)
        write_number(context, sample->name, sample->value);
}

void write_stats_page(const Services *services, ProtoBuffer *text) {
    proto_buffer_append_text(text, "{\"version\":\"" IKD_VERSION "\"");
    write_key(text, "build");
    proto_json_quote(text, services->build);

    LoopMetrics totals;
    metrics_sum_loops(services->metrics, &totals);
    open_object(text, "calls");
    for (CallKind kind = 0; kind < CALL_KIND_COUNT; kind++)
        write_call(text, kind, &totals.calls[kind]);
    close_object(text);

    open_object(text, "rigs");
    write_rigs(text, services->rigs);
    close_object(text);

    open_object(text, "metrics");
    samples_visit(services, write_unlabelled_sample, text);
    proto_buffer_append_text(text, "}}\n");
}
