/* Reads the counters of every linked port once an interval. */
#pragma once

#include "probe/poll/agents.h"

struct sweep_listener {
    /* Returning true keeps the port's round open until the listener calls `sweep_finish_port`. */
    bool (*sampled)(void *context, struct topo_port *port, const struct counter_sample *sample);
    void (*ended)(void *context, const struct sweep *sweep);
    void *context;
};

struct sweeper {
    struct probe_context *probe;
    struct ports *ports;
    struct agents *agents;
    struct sweep_listener listener;
    uint64_t number;
    bool running;
    bool is_held;                   /* the next sweep waits, unless it was requested */
    bool requested, next_requested; /* by `sweep_request`: this sweep, and the one to come */
    int rounds_left;
    size_t endpoints, visits; /* at its start; each is visited twice, switches taking the first */
    micros started, due;
    struct engine_totals before;
};

/* The first sweep is due now. */
void sweep_start(struct sweeper *sweeper, micros now);
void sweep_step(struct sweeper *sweeper, micros now);
micros sweep_next_deadline(const struct sweeper *sweeper);
void sweep_set_delay(struct sweeper *sweeper, micros delay);
/* Starts a sweep as soon as the current one ends. */
void sweep_request(struct sweeper *sweeper);
void sweep_hold(struct sweeper *sweeper, bool is_held);
void sweep_finish_port(struct sweeper *sweeper, struct topo_port *port);
/* The sweep no longer waits for an endpoint that cannot answer, so its loss is told at once. */
void sweep_leave_behind(struct sweeper *sweeper, struct endpoint *endpoint);
/* Doubtful samples from the old LID are dropped, since the new one can confirm nothing of them. */
void sweep_note_new_lid(struct endpoint *endpoint);
