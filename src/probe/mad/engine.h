/*
 * Asynchronous MADs. Every request is finished exactly once, by its callback, whatever the fabric
 * does: replies may be lost, late, doubled or stray.
 *
 * The engine has no event loop. Its owner calls `engine_run` when the transport is readable and at
 * `engine_next_deadline`.
 */
#pragma once

#include "probe/mad/transport.h"

#include <sys/queue.h>

struct engine_config {
    int smp_window, gmp_window; /* in flight at once; SMPs have no flow control, so few */
    int node_window;
    int timeout_ms; /* of one try */
    int tries;
    double max_rate; /* MADs a second; 0 for no cap */
    uint64_t m_key;
};

#define ENGINE_DEFAULTS      \
    ((struct engine_config){ \
        .smp_window = 8, .gmp_window = 128, .node_window = 2, .timeout_ms = 200, .tries = 4})

enum service { SMP_BY_PATH, SMP_BY_LID, PERFORMANCE, ADMINISTRATION };
enum lane { SMP_LANE, GMP_LANE, LANE_COUNT };
enum { PAYLOAD_SIZE = 64 };

/* Read at each try, so a request follows a path or a LID that changes while it waits. */
struct address {
    struct path path;
    uint16_t lid;
    uint8_t sl;
    struct destination redirect; /* where the node has asked us to send instead; LID 0 if nowhere */
};

struct query {
    enum service service;
    uint16_t attribute;
    uint32_t modifier;
    uint8_t port_select; /* of a counter query */
    uint8_t beyond;      /* go one hop past the path, out of this port */
    uint8_t tries;       /* 0 for the engine's own number */
    bool urgent;         /* go ahead of what is waiting */
    bool is_set;
    uint64_t component_mask; /* of an SA query */
    const uint8_t *payload;  /* PAYLOAD_SIZE bytes, which the engine copies; or NULL */
};

enum outcome { ANSWERED, REFUSED, TIMED_OUT, CANCELLED };

struct answer {
    enum outcome outcome;
    uint16_t status; /* of a refusal */
    uint8_t *data;   /* the attribute, if answered */
    const struct query *query;
    micros first_sent, sent; /* the first try, and the last */
    micros round_trip;
};

/* `context` is the engine's; `subject` is the request's. It may make further requests. */
typedef void answer_handler(void *context, void *subject, const struct answer *answer);

/* One node's turn in the queue. All zeros is ready for use; it must stay put while in use. */
struct channel {
    struct channel_lane {
        struct request *first, *last;
        TAILQ_ENTRY(channel_lane) turn;
        struct channel *channel;
        bool has_turn;
    } lanes[LANE_COUNT];
    int prompt, overdue; /* in flight */
    bool unlimited;      /* it stands for many nodes */
    micros last_answer[LANE_COUNT];
};

struct engine_totals {
    uint64_t sent, timeouts, strays;
};

struct engine;

struct engine *engine_new(struct transport *transport, const struct engine_config *config,
                          void *context);
/* Finishes what is left as CANCELLED. */
void engine_free(struct engine *engine);

/* The callback never runs before this returns. */
void engine_ask(struct engine *engine, struct channel *channel, struct address *address,
                const struct query *query, answer_handler *done, void *subject);
/* Finishes, as CANCELLED, those of the channel's requests that have not been sent. */
void engine_cancel(struct engine *engine, struct channel *channel, enum lane lane);

/* Takes replies, retries and gives up, and sends what fits. False once the device has gone. */
bool engine_run(struct engine *engine);
/* NEVER if it has nothing to do. */
micros engine_next_deadline(const struct engine *engine);
/* Something is waiting to be sent, or was sent and is not yet overdue. */
bool engine_is_busy(const struct engine *engine, enum lane lane);
struct engine_totals engine_totals(const struct engine *engine);
