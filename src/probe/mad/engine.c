#include "probe/mad/engine.h"

#include "probe/mad/mad_header.h"

#include <stdlib.h>
#include <string.h>

enum {
    SLOT_BITS = 14, /* a transaction ID is a serial number above a slot's index */
    SLOT_COUNT = 1 << SLOT_BITS,
    OVERDUE_A_NODE = 4,   /* on top of its window */
    REPLIES_A_RUN = 512,  /* after which the screen gets its turn */
    RETRIES_A_BURST = 64, /* they hold no place in a window, so this keeps them from flooding */
    BACKGROUND_SHARE = 4, /* a background window is this many times narrower */
    MAX_REDIRECTS = 3,
    KEPT_TRIES = 4,      /* whose answers are recognised */
    NARROWEST_SHARE = 4, /* loss narrows a window to this part of itself, and no further */
    GMPS_AN_SMP = 4,     /* at a slow node for which both wait */
    STATUS_BUSY = 1,
    STATUS_REDIRECT = 2,
};

/* A request is overdue after this many usual round trips, and this long at least. */
#define SOFT_TIMEOUT 10
#define LEAST_SOFT_TIMEOUT (10 * MILLISECOND)
/* A node that takes longer than this to answer is slow. */
#define SLOW_RESPONSE (2 * MILLISECOND)
/* How far ahead of the rate cap a burst may run. */
#define BURST (5 * MILLISECOND)
/* Background requests are sent this far apart, on average. */
#define BACKGROUND_SEND_INTERVAL MILLISECOND
/* Real nodes declare response times of up to 2.1 s. */
#define LATEST_ANSWER (2500 * MILLISECOND)

struct request {
    struct request *next;
    struct channel *channel;
    struct address *address;
    answer_handler *done;
    void *context, *subject;
    struct query query;
    micros first_sent;
    int tries;
    enum queue_id queue_id;
    uint8_t payload[];
};

/*
 * A request that has been sent. It holds a place in the window until it is overdue. Once it has
 * been given up it is kept as expired for a while: an answer then only teaches us how slow its node
 * is.
 */
struct pending {
    struct request *request;
    TAILQ_ENTRY(pending) by_deadline, by_age;
    struct attempt {
        uint32_t id;
        micros sent;
    } tries[KEPT_TRIES]; /* the latest first */
    micros launched;     /* once the send has returned; deadlines count from here */
    micros deadline;
    micros *response_time; /* NULL while the slot is spare */
    uint16_t busy_status;
    uint8_t redirects;
    bool in_window;
};

TAILQ_HEAD(pending_list, pending);

struct queue_state {
    TAILQ_HEAD(, channel_queue) turns; /* channels that have something to send, and room */
    struct pending_list in_window;
    int window_count, window, full_window;
    micros narrowed; /* when the window was last narrowed */
    micros usual_round_trip;
};

struct engine {
    struct transport *transport;
    struct engine_config config;
    struct queue_state queues[QUEUE_COUNT];
    struct pending_list in_flight, expired_requests, spare;
    struct pending *slots;
    size_t slots_used;
    uint32_t serial;
    double paced_until; /* the rate cap's clock, in microseconds */
    micros background_ends, background_paced_until;
    micros last_empty; /* when there was last no reply to take */
    micros retries_resume;
    bool gone, more_replies;
    struct engine_totals totals;
};

static enum queue_id queue_for(const struct query *query)
{
    bool is_smp = mad_classes[query->mad_class].is_smp;
    if (query->priority == PRIORITY_UNPACED)
        return UNPACED_GMP_QUEUE;
    if (query->priority == PRIORITY_BACKGROUND)
        return is_smp ? BACKGROUND_SMP_QUEUE : BACKGROUND_GMP_QUEUE;
    return is_smp ? SMP_QUEUE : GMP_QUEUE;
}

/* Such a queue has a narrow window, and its requests are sent far apart. */
static bool is_throttled(enum queue_id queue_id)
{
    return queue_id == BACKGROUND_SMP_QUEUE || queue_id == BACKGROUND_GMP_QUEUE;
}

static bool is_background(enum queue_id queue_id)
{
    return is_throttled(queue_id) || queue_id == UNPACED_GMP_QUEUE;
}

static bool carries_smps(enum queue_id queue_id)
{
    return queue_id == SMP_QUEUE || queue_id == BACKGROUND_SMP_QUEUE;
}

/* Returns the microseconds between two MADs under the rate cap. */
static double send_interval(const struct engine *engine)
{
    return engine->config.max_rate > 0 ? SECOND / engine->config.max_rate : 0;
}

static micros now(const struct engine *engine)
{
    return engine->transport->now(engine->transport);
}

struct engine *engine_new(struct transport *transport, const struct engine_config *config)
{
    struct engine *engine = NEW(struct engine);
    *engine = (struct engine){.transport = transport,
                              .config = *config,
                              .background_ends = NEVER,
                              .slots = allocate(SLOT_COUNT, sizeof(struct pending))};
    TAILQ_INIT(&engine->in_flight);
    TAILQ_INIT(&engine->expired_requests);
    TAILQ_INIT(&engine->spare);
    for (int queue_id = 0; queue_id < QUEUE_COUNT; queue_id++) {
        TAILQ_INIT(&engine->queues[queue_id].turns);
        TAILQ_INIT(&engine->queues[queue_id].in_window);
        int window = carries_smps(queue_id) ? config->smp_window : config->gmp_window;
        engine->queues[queue_id].window = engine->queues[queue_id].full_window =
            is_throttled(queue_id) ? MAX(window / BACKGROUND_SHARE, 1) : window;
    }
    return engine;
}

static bool has_room(const struct engine *engine, const struct channel *channel,
                     enum queue_id queue_id)
{
    int window = engine->config.node_window;
    if (channel->unlimited)
        return true;
    if (is_background(queue_id))
        return !channel->in_window && !channel->background;
    /* At a slow or busy node, what is overdue is not lost, and more would only wait behind it. */
    int spare =
        channel->response_time > LEAST_SOFT_TIMEOUT || channel->background ? 0 : OVERDUE_A_NODE;
    int waiting = channel->in_window + channel->overdue + MIN(channel->background, window - 1);
    return channel->in_window < window && waiting < window + spare;
}

static bool has_turn(const struct channel *channel, enum queue_id queue_id)
{
    return channel->queues[queue_id].turn.tqe_prev;
}

static struct channel *next_in_turn(const struct engine *engine, enum queue_id queue_id)
{
    return TAILQ_FIRST(&engine->queues[queue_id].turns)->first->channel;
}

static void give_up_turn(struct engine *engine, struct channel *channel, enum queue_id queue_id)
{
    struct channel_queue *queue = &channel->queues[queue_id];
    if (has_turn(channel, queue_id))
        TAILQ_REMOVE(&engine->queues[queue_id].turns, queue, turn);
    queue->turn = (__typeof__(queue->turn)){0};
}

static inline void request_turn(struct engine *engine, struct channel *channel,
                                enum queue_id queue_id)
{
    struct channel_queue *queue = &channel->queues[queue_id];
    if (!queue->first || has_turn(channel, queue_id) || !has_room(engine, channel, queue_id))
        return;
    if (queue->first->query.priority == PRIORITY_URGENT)
        TAILQ_INSERT_HEAD(&engine->queues[queue_id].turns, queue, turn);
    else
        TAILQ_INSERT_TAIL(&engine->queues[queue_id].turns, queue, turn);
}

static void enqueue(struct engine *engine, struct request *request, bool ahead)
{
    enum queue_id queue_id = request->queue_id;
    struct channel_queue *queue = &request->channel->queues[queue_id];
    request->next = NULL;
    if (!queue->first) {
        queue->first = queue->last = request;
    } else if (ahead) {
        request->next = queue->first;
        queue->first = request;
        give_up_turn(engine, request->channel, queue_id);
    } else {
        queue->last = queue->last->next = request;
    }
    request_turn(engine, request->channel, queue_id);
}

void engine_ask(struct engine *engine, struct channel *channel, struct address *address,
                const struct query *query, answer_handler *done, void *context, void *subject)
{
    assert(query->mad_class < MAD_CLASS_COUNT);
    assert(query->priority != PRIORITY_UNPACED || !mad_classes[query->mad_class].is_smp);
    size_t size = query->payload ? mad_classes[query->mad_class].data_size : 0;
    struct request *request = allocate_uninitialised(sizeof *request + size);
    *request = (struct request){NULL,    channel, address, done,
                                context, subject, *query,  .queue_id = queue_for(query)};
    if (query->payload)
        request->query.payload = memcpy(request->payload, query->payload, size);
    enqueue(engine, request, query->priority == PRIORITY_URGENT);
}

static void finish(struct request *request, struct answer answer)
{
    answer.query = &request->query;
    answer.first_sent = request->first_sent;
    request->done(request->context, request->subject, &answer);
    free(request);
}

void engine_cancel(struct engine *engine, struct channel *channel, enum queue_id queue_id)
{
    struct request *request = channel->queues[queue_id].first;
    channel->queues[queue_id].first = NULL;
    give_up_turn(engine, channel, queue_id);
    while (request) {
        struct request *next = request->next;
        finish(request, (struct answer){.outcome = CANCELLED});
        request = next;
    }
}

static void request_turns(struct engine *engine, struct channel *channel)
{
#pragma GCC unroll 8
    for (int queue_id = 0; queue_id < QUEUE_COUNT; queue_id++)
        request_turn(engine, channel, queue_id);
}

static void leave_window(struct engine *engine, struct pending *pending)
{
    const struct request *request = pending->request;
    struct queue_state *state = &engine->queues[request->queue_id];
    if (!pending->in_window)
        return;
    pending->in_window = false;
    TAILQ_REMOVE(&state->in_window, pending, by_age);
    assert(state->window_count > 0);
    state->window_count--;
    if (is_background(request->queue_id))
        return;
    request->channel->in_window--;
    request->channel->overdue++;
}

/* The request waits on, but others no longer wait for it. */
static void give_up_place(struct engine *engine, struct pending *pending)
{
    leave_window(engine, pending);
    request_turns(engine, pending->request->channel);
}

static struct request *end_pending(struct engine *engine, struct pending *pending, bool is_answered)
{
    struct request *request = pending->request;
    struct channel *channel = request->channel;
    leave_window(engine, pending);
    if (is_background(request->queue_id))
        channel->background--;
    else
        channel->overdue--;
    assert(channel->in_window >= 0 && channel->overdue >= 0 && channel->background >= 0);
    request_turns(engine, channel);
    pending->request = NULL;
    TAILQ_REMOVE(&engine->in_flight, pending, by_deadline);
    if (is_answered) {
        pending->response_time = NULL;
        TAILQ_INSERT_HEAD(&engine->spare, pending, by_deadline);
    } else {
        TAILQ_INSERT_TAIL(&engine->expired_requests, pending, by_deadline);
    }
    return request;
}

static void complete_request(struct engine *engine, struct pending *pending, struct answer answer)
{
    finish(end_pending(engine, pending, answer.outcome != TIMED_OUT), answer);
}

static micros timeout(const struct engine *engine)
{
    return engine->config.timeout_ms * MILLISECOND;
}

static int tries_allowed(const struct engine *engine, const struct request *request)
{
    return request->query.tries ? request->query.tries : engine->config.tries;
}

/* The search starts at the end, where nearly every request belongs since few nodes are slow. */
static void insert_by_deadline(struct engine *engine, struct pending *pending)
{
    struct pending *before = TAILQ_LAST(&engine->in_flight, pending_list);
    while (before && before->deadline > pending->deadline)
        before = TAILQ_PREV(before, pending_list, by_deadline);
    if (before)
        TAILQ_INSERT_AFTER(&engine->in_flight, before, pending, by_deadline);
    else
        TAILQ_INSERT_HEAD(&engine->in_flight, pending, by_deadline);
}

/* Only the last node of a route checks the key. It is looked up at each try, since keys change. */
static uint64_t m_key_of(const struct engine *engine, const struct request *request)
{
    const struct query *query = &request->query;
    if (!mad_classes[query->mad_class].is_smp)
        return 0;
    return engine_m_key(&engine->config,
                        query->beyond ? query->beyond_guid : request->address->guid);
}

/* Each try has an ID of its own, so a reply shows which try it answers and when that was sent. */
static void transmit(struct engine *engine, struct pending *pending)
{
    const struct request *request = pending->request;
    struct packet packet;
    engine->serial = engine->serial % (UINT32_MAX >> SLOT_BITS) + 1;
    uint32_t id = engine->serial << SLOT_BITS | (uint32_t)(pending - engine->slots);
    bool sendable =
        mad_header_build(&packet, request->address, &request->query, id, m_key_of(engine, request));
    /* The wait allows twice the time that the node needs for a full window. */
    micros wait = MAX(timeout(engine), MIN(4 * *pending->response_time, 2 * LATEST_ANSWER));
    /* The kernel drops an answer that comes after this. It also limits how many it waits for. */
    micros listening = wait * (tries_allowed(engine, request) - request->tries + 1);
    if (request->tries == 1 && !is_background(request->queue_id))
        listening = MAX(listening, LATEST_ANSWER);

    memmove(pending->tries + 1, pending->tries, sizeof pending->tries - sizeof *pending->tries);
    pending->tries[0] = (struct attempt){id, now(engine)};
    if (sendable && !engine->gone) {
        engine->gone = engine->transport->send(engine->transport, &packet,
                                               (int)(listening / MILLISECOND)) == DEVICE_GONE;
        engine->totals.sent += !is_background(request->queue_id);
    }
    pending->launched = now(engine);
    pending->deadline = pending->launched + wait;
    if (engine->config.max_rate > 0)
        engine->paced_until =
            MAX(engine->paced_until, (double)pending->tries[0].sent) + send_interval(engine);
    if (is_throttled(request->queue_id))
        engine->background_paced_until =
            MAX(engine->background_paced_until, pending->launched) + BACKGROUND_SEND_INTERVAL;
    insert_by_deadline(engine, pending);
}

/* `pending` is NULL for a stray reply. */
static void trace(const struct engine *engine, const struct pending *pending,
                  const struct attempt *attempt, enum try_outcome outcome, struct packet *reply)
{
    const struct mad_trace *sink = &engine->config.trace;
    if (!sink->accept)
        return;
    struct traced_try traced = {outcome, engine->transport->local.label, now(engine),
                                .reply = reply};
    if (pending) {
        traced.elapsed = traced.time - attempt->sent;
        traced.address = pending->request->address;
        traced.query = &pending->request->query;
        traced.number = MAX(pending->request->tries - (int)(attempt - pending->tries), 1);
        traced.m_key = m_key_of(engine, pending->request);
    }
    sink->accept(sink->context, &traced);
}

static enum try_outcome outcome_of(uint16_t status)
{
    if (status & STATUS_BUSY)
        return TRY_BUSY;
    if (status & STATUS_REDIRECT)
        return TRY_REDIRECTED;
    return status ? TRY_REFUSED : TRY_ANSWERED;
}

static void retransmit(struct engine *engine, struct pending *pending)
{
    TAILQ_REMOVE(&engine->in_flight, pending, by_deadline);
    transmit(engine, pending);
}

static bool has_slot(const struct engine *engine)
{
    return engine->slots_used < SLOT_COUNT || !TAILQ_EMPTY(&engine->spare) ||
           !TAILQ_EMPTY(&engine->expired_requests);
}

/* Returns whether a background request that is sent at that time would end before other work. */
static bool ends_in_time(const struct engine *engine, micros time)
{
    micros start = MAX(time, (micros)engine->paced_until);
    start = MAX(start, engine->background_paced_until - BURST);
    return start + MAX((micros)send_interval(engine), LEAST_SOFT_TIMEOUT) < engine->background_ends;
}

/* Returns whether only the clock could still hold the queue back. The background yields to all. */
static inline bool is_ready(const struct engine *engine, enum queue_id queue_id)
{
    const struct queue_state *state = &engine->queues[queue_id];
    if (TAILQ_EMPTY(&state->turns) || state->window_count >= state->window || !has_slot(engine) ||
        engine->gone)
        return false;
    return !is_background(queue_id) ||
           (engine->background_ends && !engine_has_backlog(engine, SMP_QUEUE) &&
            !engine_has_backlog(engine, GMP_QUEUE));
}

static inline bool wants_to_send(const struct engine *engine, enum queue_id queue_id)
{
    return is_ready(engine, queue_id) &&
           (!is_background(queue_id) || ends_in_time(engine, now(engine)));
}

static bool is_paced(const struct engine *engine, enum queue_id queue_id)
{
    return engine->config.max_rate > 0 || is_throttled(queue_id);
}

/* Returns the earliest time at which the rate caps allow a send. */
static micros next_send(const struct engine *engine, enum queue_id queue_id)
{
    micros paced = (micros)engine->paced_until + 1;
    if (is_throttled(queue_id))
        paced = MAX(paced, engine->background_paced_until);
    return MAX(paced - BURST, 0);
}

/* Each wake costs more than a MAD, so a throttled queue sleeps until it may send a whole burst. */
static micros next_wake(const struct engine *engine, enum queue_id queue_id)
{
    micros burst_is_ready =
        is_throttled(queue_id) ? engine->background_paced_until - BACKGROUND_SEND_INTERVAL : 0;
    return MAX(next_send(engine, queue_id), burst_is_ready);
}

static struct pending *acquire_slot(struct engine *engine)
{
    struct pending *expired = TAILQ_FIRST(&engine->expired_requests);
    bool can_reuse = expired && (engine->slots_used == SLOT_COUNT ||
                                 now(engine) - expired->launched > LATEST_ANSWER);
    struct pending_list *from = &engine->spare;
    if (TAILQ_EMPTY(from) && can_reuse)
        from = &engine->expired_requests;
    assert(has_slot(engine));
    if (TAILQ_EMPTY(from))
        return &engine->slots[engine->slots_used++];
    struct pending *pending = TAILQ_FIRST(from);
    TAILQ_REMOVE(from, pending, by_deadline);
    return pending;
}

static void launch_next(struct engine *engine, struct queue_state *state,
                        struct channel_queue *queue)
{
    struct pending *pending = acquire_slot(engine);
    struct request *request = queue->first;
    struct channel *channel = request->channel;
    *pending = (struct pending){.request = request,
                                .in_window = true,
                                .response_time = request->query.response_time
                                                     ? request->query.response_time
                                                     : &channel->response_time};
    queue->first = request->next;
    if (is_background(request->queue_id))
        channel->background++;
    else
        channel->in_window++;
    if (request->queue_id == SMP_QUEUE)
        channel->gmps_in_a_row = 0;
    else if (request->queue_id == GMP_QUEUE && channel->gmps_in_a_row < GMPS_AN_SMP)
        channel->gmps_in_a_row++;
    state->window_count++;
    TAILQ_INSERT_TAIL(&state->in_window, pending, by_age);
    request->tries++;
    transmit(engine, pending);
    if (request->tries == 1)
        request->first_sent = pending->tries[0].sent;
}

/* SMPs go first, but a slow node would then spend all its time on them and give no counters. */
static bool yields_to_counters(const struct engine *engine, const struct channel *channel)
{
    return channel->response_time > SLOW_RESPONSE && channel->gmps_in_a_row < GMPS_AN_SMP &&
           has_turn(channel, GMP_QUEUE) && wants_to_send(engine, GMP_QUEUE);
}

/*
 * An SMP turn is one request, which spreads the few of them over many nodes. A counter turn fills
 * the node's window, which keeps a port's two attributes close in time.
 */
static void take_turn(struct engine *engine, struct channel *channel, enum queue_id queue_id)
{
    struct channel_queue *queue = &channel->queues[queue_id];
    if (has_room(engine, channel, queue_id))
        launch_next(engine, &engine->queues[queue_id], queue);
    if (carries_smps(queue_id) || !queue->first || !has_room(engine, channel, queue_id)) {
        give_up_turn(engine, channel, queue_id);
        request_turn(engine, channel, queue_id);
    }
}

static inline bool may_send_now(const struct engine *engine, enum queue_id queue_id)
{
    if (!is_ready(engine, queue_id))
        return false;
    if (!is_paced(engine, queue_id) && !is_background(queue_id))
        return true;
    micros time = now(engine);
    return (!is_paced(engine, queue_id) || next_send(engine, queue_id) <= time) &&
           (!is_background(queue_id) || ends_in_time(engine, time));
}

static void send_what_fits(struct engine *engine)
{
#pragma GCC unroll 8
    for (int queue_id = 0; queue_id < QUEUE_COUNT; queue_id++) {
        while (may_send_now(engine, queue_id)) {
            struct channel *channel = next_in_turn(engine, queue_id);
            if (queue_id == SMP_QUEUE && yields_to_counters(engine, channel))
                take_turn(engine, channel, GMP_QUEUE);
            else
                take_turn(engine, channel, queue_id);
        }
    }
}

static bool follow_redirect(struct engine *engine, struct pending *pending, struct packet *packet)
{
    struct request *request = pending->request;
    struct destination to = mad_header_redirect(packet, &request->query);
    if (carries_smps(request->queue_id) || !lid_is_valid(to.lid) ||
        pending->redirects++ == MAX_REDIRECTS)
        return false;
    request->address->redirect = to;
    request->address->redirected = request->query.mad_class;
    retransmit(engine, pending);
    return true;
}

/* Loss halves a window, at most once in a timeout. Each answer after that widens it by one. */
static void adapt_window(struct engine *engine, struct queue_state *state, bool was_lost,
                         micros time)
{
    engine->totals.lost += was_lost;
    if (time - state->narrowed < timeout(engine))
        return;
    if (was_lost) {
        state->window = MAX(state->window / 2, MAX(state->full_window / NARROWEST_SHARE, 1));
        state->narrowed = time;
    } else if (state->window < state->full_window) {
        state->window++;
    }
}

static const struct attempt *attempt_with_id(const struct pending *pending, uint32_t id)
{
    for (const struct attempt *attempt = pending->tries;
         pending->response_time && id && attempt < pending->tries + KEPT_TRIES; attempt++)
        if (attempt->id == id)
            return attempt;
    return NULL;
}

/*
 * A round trip also counts the time that we ourselves were kept from reading it. That time is no
 * fault of the node's, so only what lay before our last look at an empty queue counts as its
 * response time.
 */
static void learn_response_time(const struct engine *engine, const struct pending *pending,
                                const struct attempt *attempt)
{
    micros at_least = MAX(engine->last_empty - attempt->sent, 0);
    *pending->response_time = MAX(at_least, *pending->response_time - *pending->response_time / 8);
}

static void handle_reply(struct engine *engine, struct packet *packet)
{
    uint32_t id = mad_header_id(packet);
    struct pending *pending = &engine->slots[id % SLOT_COUNT];
    struct request *request = pending->request;
    const struct attempt *attempt = attempt_with_id(pending, id);
    if (attempt && !packet->expired)
        learn_response_time(engine, pending, attempt);
    if (!attempt || !request || !(packet->expired || mad_header_answers(packet, &request->query))) {
        engine->totals.strays += !packet->expired;
        if (!packet->expired)
            trace(engine, NULL, NULL, TRY_STRAY, packet);
        return;
    }

    /* ibsim's notices come at once, and a busy node needs time: both wait out the deadline. */
    uint16_t status = packet->expired ? 0 : mad_header_status(packet, &request->query);
    if (!packet->expired)
        trace(engine, pending, attempt, outcome_of(status), packet);
    if (packet->expired || status & STATUS_BUSY) {
        pending->busy_status = attempt == pending->tries ? status : pending->busy_status;
        give_up_place(engine, pending);
        return;
    }
    if (status & STATUS_REDIRECT &&
        (attempt != pending->tries || follow_redirect(engine, pending, packet)))
        return;

    struct queue_state *state = &engine->queues[request->queue_id];
    micros time = now(engine), round_trip = time - attempt->sent;
    if (*pending->response_time <= LEAST_SOFT_TIMEOUT)
        state->usual_round_trip += (round_trip - state->usual_round_trip) / 16;
    adapt_window(engine, state, attempt->sent > request->first_sent && request->tries > 1, time);
    request->channel->last_answer[request->queue_id] = time;
    complete_request(engine, pending,
                     (struct answer){.outcome = status ? REFUSED : ANSWERED,
                                     .status = status,
                                     .data = mad_header_data(packet, &request->query),
                                     .sent = attempt->sent,
                                     .round_trip = round_trip});
}

static micros overdue_at(const struct engine *engine, const struct queue_state *state)
{
    const struct pending *oldest = TAILQ_FIRST(&state->in_window);
    if (!oldest)
        return NEVER;
    micros soft_timeout = MAX(SOFT_TIMEOUT * state->usual_round_trip, LEAST_SOFT_TIMEOUT);
    return oldest->launched + MIN(soft_timeout, timeout(engine));
}

static void retry_or_give_up(struct engine *engine, struct pending *pending)
{
    struct request *request = pending->request;
    bool in_background = is_background(request->queue_id);
    engine->totals.timeouts += !pending->busy_status && !in_background;
    if (!pending->busy_status)
        trace(engine, pending, pending->tries, TRY_TIMED_OUT, NULL);
    if (request->tries >= tries_allowed(engine, request)) {
        if (request->address->redirected == request->query.mad_class)
            request->address->redirect.lid = 0;
        complete_request(engine, pending,
                         (struct answer){.outcome = TIMED_OUT, .status = pending->busy_status});
    } else if (in_background) {
        enqueue(engine, end_pending(engine, pending, false), true); /* to retry when idle */
    } else {
        request->tries++;
        pending->busy_status = 0;
        retransmit(engine, pending);
    }
}

static micros next_retry(const struct engine *engine)
{
    const struct pending *first = TAILQ_FIRST(&engine->in_flight);
    return first ? MAX(first->deadline, engine->retries_resume) : NEVER;
}

static void expire(struct engine *engine, micros time)
{
    engine->last_empty = time;
    for (struct queue_state *state = engine->queues; state < engine->queues + QUEUE_COUNT; state++)
        while (overdue_at(engine, state) <= time)
            give_up_place(engine, TAILQ_FIRST(&state->in_window));

    for (int retried = 0; next_retry(engine) <= time;) {
        retry_or_give_up(engine, TAILQ_FIRST(&engine->in_flight));
        if (++retried == RETRIES_A_BURST)
            engine->retries_resume = now(engine) + MILLISECOND;
    }
}

bool engine_run(struct engine *engine)
{
    engine->more_replies = true;
    for (int taken = 0; taken < REPLIES_A_RUN && engine->more_replies && !engine->gone; taken++) {
        struct packet packet;
        micros time = now(engine);
        enum delivery delivery = engine->transport->receive(engine->transport, &packet);
        engine->gone = delivery == DEVICE_GONE;
        engine->more_replies = delivery == DELIVERED;
        /* Only an empty queue shows what is missing: we may have been stopped, or kept waiting. */
        if (delivery == DELIVERED)
            handle_reply(engine, &packet);
        else if (delivery == UNDELIVERED)
            expire(engine, time);
        send_what_fits(engine);
    }
    return !engine->gone;
}

micros engine_next_deadline(const struct engine *engine)
{
    micros next = engine->more_replies ? 0 : next_retry(engine);
#pragma GCC unroll 8
    for (int queue_id = 0; queue_id < QUEUE_COUNT; queue_id++) {
        next = MIN(next, overdue_at(engine, &engine->queues[queue_id]));
        if (wants_to_send(engine, queue_id))
            next = MIN(next, next_wake(engine, queue_id));
    }
    return next;
}

bool engine_has_backlog(const struct engine *engine, enum queue_id queue_id)
{
    return !TAILQ_EMPTY(&engine->queues[queue_id].turns);
}

bool engine_is_busy(const struct engine *engine, enum queue_id queue_id)
{
    return engine->queues[queue_id].window_count || engine_has_backlog(engine, queue_id);
}

bool engine_expects_replies(const struct engine *engine)
{
    for (int queue_id = 0; queue_id < QUEUE_COUNT; queue_id++)
        if (is_background(queue_id)
                ? engine->queues[queue_id].window_count || wants_to_send(engine, queue_id)
                : engine_is_busy(engine, queue_id))
            return true;
    return false;
}

void engine_end_background_by(struct engine *engine, micros time)
{
    engine->background_ends = time;
}

struct engine_totals engine_totals(const struct engine *engine)
{
    return engine->totals;
}

void engine_free(struct engine *engine)
{
    /* Completion gives each blocked channel its turn back, through which its queue is found. */
    for (size_t slot = 0; slot < engine->slots_used; slot++) {
        struct pending *pending = &engine->slots[slot];
        if (!pending->request)
            continue;
        trace(engine, pending, pending->tries, TRY_ABANDONED, NULL);
        complete_request(engine, pending, (struct answer){.outcome = CANCELLED});
    }
    for (int queue_id = 0; queue_id < QUEUE_COUNT; queue_id++)
        while (!TAILQ_EMPTY(&engine->queues[queue_id].turns))
            engine_cancel(engine, next_in_turn(engine, queue_id), queue_id);
    free(engine->slots);
    free(engine);
}
