/* A monitor owns one subnet's source, fabric, recorder and event sinks, and knows of no other. */
#pragma once

#include "app/event_file.h"
#include "app/monitor/check_memory.h"
#include "app/monitor/history_recorder.h"
#include "app/monitor/judgement.h"
#include "app/monitor/resumer.h"
#include "app/monitor/sources.h"
#include "app/monitor/subnet_plan.h"
#include "core/model/fabric.h"
#include "probe/reference/reference.h"
#include "store/recording/archive_writer.h"

struct monitor;

/* What a monitor tells its owner. */
struct monitor_observer {
    /* The fabric has taken in a reading. */
    void (*on_reading)(struct monitor *monitor, const struct reading *reading);
    /* There is a sweep, a change of phase or a note to present, and the sinks have its events. */
    void (*on_change)(struct monitor *monitor, bool is_sweep);
};

/* What all the monitors of a run have in common. It outlives them. */
struct monitor_context {
    const struct config *config;
    const struct policy *policy;
    struct display *display;
    const struct monitor_observer *observer;
    bool on_screen; /* without a screen, a replay does not wait between sweeps */
    struct mad_trace trace;
};

struct monitor {
    const struct monitor_context *context;
    struct subnet_plan plan; /* once its port has been opened, no other ever is */
    struct subnet_view view; /* what presenters see; the source is in it */
    struct source_request source_request;
    struct fabric *fabric, *reference;
    struct reference_reader *reference_reader; /* while the reference is still being read */
    ev_io reference_ready;
    struct archive_writer *writer;
    uint64_t site_digest;              /* of the block with which the writer begins each file */
    struct judgement *judgement;       /* with a recording to play, or a folder to resume */
    struct history_recorder *history;  /* with --record-dir */
    struct resumer *resumer;           /* with --record-dir */
    struct check_memory *check_memory; /* with --local --check */
    int claim;                         /* see `recorded_subnet_claim`; -1 if there is none */
    struct event_file log;
    VECTOR(struct event_sink) sinks; /* each gets every event; the log is the first */
    struct text error;               /* what has stopped it after it was opened */
    port_key_list polled_ports;      /* with --verify */
    bool is_paused;                  /* readings are dropped, since nobody will look at them */

    /* The run keeps these. */
    bool is_duplicate; /* another monitor sees the same subnet, so this one is out of use */
    bool has_swept;
    bool has_seen_subnet;  /* a sweep has ended with a link, so we know where its port leads */
    uint64_t jobs_emitted; /* the answer of squeue that its hosts bear */
    size_t hosts_emitted;
};

static inline struct monitor *monitor_of(struct subnet_view *view)
{
    return CONTAINER_OF(view, struct monitor, view);
}
