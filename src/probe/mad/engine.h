/*
 * Asynchronous MADs. Every request is finished exactly once, by its callback, whatever the fabric
 * does: replies may be lost, late, doubled or stray.
 *
 * The engine has no event loop. Its owner calls `engine_run` when the transport is readable and at
 * `engine_next_deadline`.
 */
#pragma once

#include "core/ib/port_keys.h"
#include "probe/mad/mad_trace.h"

#include <sys/queue.h>

struct engine_config {
    int smp_window, gmp_window; /* in flight at once; SMPs have no flow control, so few */
    int node_window;
    int timeout_ms; /* of one try, unless the node is known to be slow */
    int tries;
    double max_rate;                   /* MADs a second; 0 for no cap */
    uint64_t m_key;                    /* for the ports that have none of their own */
    const struct port_keys *port_keys; /* may be NULL */
    struct mad_trace trace;
};

static inline uint64_t engine_m_key(const struct engine_config *config, uint64_t port_guid)
{
    return port_keys_m_key(config->port_keys, port_guid, config->m_key);
}

#define ENGINE_DEFAULTS      \
    ((struct engine_config){ \
        .smp_window = 8, .gmp_window = 128, .node_window = 2, .timeout_ms = 200, .tries = 4})

/* Each queue has a window of its own. A request's class and priority choose its queue. */
enum queue_id {
    SMP_QUEUE,
    GMP_QUEUE,
    UNPACED_GMP_QUEUE,
    BACKGROUND_SMP_QUEUE,
    BACKGROUND_GMP_QUEUE,
    QUEUE_COUNT
};

enum outcome { ANSWERED, REFUSED, TIMED_OUT, CANCELLED };

struct answer {
    enum outcome outcome;
    uint16_t status; /* of a refusal */
    uint8_t *data;   /* the attribute, if answered */
    const struct query *query;
    micros first_sent, sent; /* the first try, and the one that was answered */
    micros round_trip;
};

/* `context` is the asker, and `subject` is what it asked about. A handler may make requests. */
typedef void answer_handler(void *context, void *subject, const struct answer *answer);

/* A channel holds one node's requests. It starts as all zeros, and must not move while in use. */
struct channel {
    struct channel_queue {
        struct request *first, *last;
        TAILQ_ENTRY(channel_queue) turn; /* all zeros unless it is waiting for one */
    } queues[QUEUE_COUNT];
    int in_window, overdue; /* in flight, but not in the background */
    int background;         /* in flight there */
    uint8_t gmps_in_a_row;  /* sent since its last SMP, up to a limit */
    bool unlimited;         /* it stands for many nodes */
    micros last_answer[QUEUE_COUNT];
    micros response_time; /* how long its answers have lately taken, at the most */
};

struct engine_totals {
    uint64_t sent, timeouts; /* but not in the background */
    uint64_t strays;
    uint64_t lost; /* requests of which only a later try was answered */
};

struct engine;

struct engine *engine_new(struct transport *transport, const struct engine_config *config);
/* Finishes what is left as CANCELLED. */
void engine_free(struct engine *engine);

/* The callback never runs before this returns. */
void engine_ask(struct engine *engine, struct channel *channel, struct address *address,
                const struct query *query, answer_handler *done, void *context, void *subject);
/* Finishes, as CANCELLED, those of the channel's requests that have not been sent. */
void engine_cancel(struct engine *engine, struct channel *channel, enum queue_id queue_id);
/*
 * Other work is expected at `time`, so background requests stop early enough to be out of its way,
 * and wait until a later time is given. At first it is NEVER.
 */
void engine_end_background_by(struct engine *engine, micros time);

/* Handles replies and timeouts, and sends what fits. It returns false once the device has gone. */
bool engine_run(struct engine *engine);
/* Returns NEVER if the engine has nothing to do. */
micros engine_next_deadline(const struct engine *engine);
/* Returns whether a request is ready, but waits for room in the window or under the rate cap. */
bool engine_has_backlog(const struct engine *engine, enum queue_id queue_id);
/* Returns whether a request waits to be sent, or was sent and is not yet overdue. */
bool engine_is_busy(const struct engine *engine, enum queue_id queue_id);
/* Returns whether any queue has a request that is about to be sent, or sent and not yet overdue. */
bool engine_expects_replies(const struct engine *engine);
struct engine_totals engine_totals(const struct engine *engine);
