#include "probe/mad/engine.h"

#include "probe/mad/envelope.h"

#include <stdlib.h>
#include <string.h>

enum {
    SLOT_BITS = 14, /* a transaction ID is a serial number above a slot's index */
    SLOT_COUNT = 1 << SLOT_BITS,
    OVERDUE_A_NODE = 4,   /* on top of its window */
    REPLIES_A_RUN = 512,  /* then the screen gets its turn */
    RETRIES_A_BURST = 64, /* they hold no place in a window, so this keeps them from flooding */
    BACKGROUND_SHARE = 4, /* a background window is this many times narrower */
    MAX_REDIRECTS = 3,
    KEPT_TRIES = 4,      /* whose answers are recognised */
    NARROWEST_SHARE = 4, /* loss narrows a window to this part of itself, and no further */
    STATUS_BUSY = 1,
    STATUS_REDIRECT = 2,
};

/* A request is overdue after this many usual round trips, and this long at least. */
#define PATIENCE 10
#define LEAST_PATIENCE (10 * MILLISECOND)
/* How far ahead of the rate cap a burst may run. */
#define BURST (5 * MILLISECOND)
/* From one background request to the next. */
#define BACKGROUND_PACE MILLISECOND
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
    uint8_t payload[];
};

/*
 * A request that has been sent. It is prompt while it holds a place in the window. Once it has been
 * given up it is a ghost for a while: an answer then only teaches us how slow its node is.
 */
struct flight {
    struct request *request;
    TAILQ_ENTRY(flight) by_deadline, by_age;
    struct attempt {
        uint32_t id;
        micros sent;
    } tries[KEPT_TRIES]; /* the latest first */
    micros launched;     /* once the send has returned; deadlines count from here */
    micros deadline;
    micros *pace; /* NULL while the slot is spare */
    uint16_t busy_status;
    uint8_t redirects;
    bool prompt;
};

TAILQ_HEAD(flight_list, flight);

struct lane_state {
    TAILQ_HEAD(, channel_lane) turns; /* channels that have something to send, and room */
    struct flight_list prompt;
    int prompt_count, window, full_window;
    micros narrowed; /* when the window last was */
    micros usual_round_trip;
};

struct engine {
    struct transport *transport;
    struct engine_config config;
    struct lane_state lanes[LANE_COUNT];
    struct flight_list in_flight, ghosts, spare;
    struct flight *slots;
    size_t slots_used;
    uint32_t serial;
    double paced_until; /* the rate cap's clock, in microseconds */
    micros background_ends, background_paced_until;
    micros last_empty; /* when there was last no reply to take */
    micros retries_resume;
    bool gone, more_replies;
    struct engine_totals totals;
};

static enum lane lane_of(const struct request *request)
{
    bool is_smp = mad_classes[request->query.mad_class].is_smp;
    if (request->query.priority == PRIORITY_BACKGROUND)
        return is_smp ? BACKGROUND_SMP_LANE : BACKGROUND_GMP_LANE;
    return is_smp ? SMP_LANE : GMP_LANE;
}

static bool is_background(enum lane lane)
{
    return lane == BACKGROUND_SMP_LANE || lane == BACKGROUND_GMP_LANE;
}

static bool carries_smps(enum lane lane)
{
    return lane == SMP_LANE || lane == BACKGROUND_SMP_LANE;
}

/* The microseconds that one MAD takes of the rate cap. */
static double pace(const struct engine *engine)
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
                              .slots = allocate(SLOT_COUNT, sizeof(struct flight))};
    TAILQ_INIT(&engine->in_flight);
    TAILQ_INIT(&engine->ghosts);
    TAILQ_INIT(&engine->spare);
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        TAILQ_INIT(&engine->lanes[lane].turns);
        TAILQ_INIT(&engine->lanes[lane].prompt);
        int window = carries_smps(lane) ? config->smp_window : config->gmp_window;
        engine->lanes[lane].window = engine->lanes[lane].full_window =
            is_background(lane) ? GREATER(window / BACKGROUND_SHARE, 1) : window;
    }
    return engine;
}

static bool has_room(const struct engine *engine, const struct channel *channel, enum lane lane)
{
    int window = engine->config.node_window;
    if (channel->unlimited)
        return true;
    if (is_background(lane))
        return !channel->prompt && !channel->background;
    /* At a slow or busy node, what is overdue is not lost, and more would only wait behind it. */
    int spare = channel->pace > LEAST_PATIENCE || channel->background ? 0 : OVERDUE_A_NODE;
    int waiting = channel->prompt + channel->overdue + LESSER(channel->background, window - 1);
    return channel->prompt < window && waiting < window + spare;
}

static void leave_turn(struct engine *engine, struct channel *channel, enum lane lane)
{
    if (channel->lanes[lane].has_turn)
        TAILQ_REMOVE(&engine->lanes[lane].turns, &channel->lanes[lane], turn);
    channel->lanes[lane].has_turn = false;
}

static void take_turn(struct engine *engine, struct channel *channel, enum lane lane)
{
    struct channel_lane *queue = &channel->lanes[lane];
    if (queue->has_turn || !queue->first || !has_room(engine, channel, lane))
        return;
    queue->channel = channel;
    queue->has_turn = true;
    if (queue->first->query.priority == PRIORITY_URGENT)
        TAILQ_INSERT_HEAD(&engine->lanes[lane].turns, queue, turn);
    else
        TAILQ_INSERT_TAIL(&engine->lanes[lane].turns, queue, turn);
}

static void enqueue(struct engine *engine, struct request *request, bool ahead)
{
    enum lane lane = lane_of(request);
    struct channel_lane *queue = &request->channel->lanes[lane];
    request->next = NULL;
    if (!queue->first) {
        queue->first = queue->last = request;
    } else if (ahead) {
        request->next = queue->first;
        queue->first = request;
        leave_turn(engine, request->channel, lane);
    } else {
        queue->last = queue->last->next = request;
    }
    take_turn(engine, request->channel, lane);
}

void engine_ask(struct engine *engine, struct channel *channel, struct address *address,
                const struct query *query, answer_handler *done, void *context, void *subject)
{
    assert(query->mad_class < MAD_CLASS_COUNT);
    size_t size = query->payload ? mad_classes[query->mad_class].data_size : 0;
    struct request *request = reallocate(NULL, 1, sizeof *request + size);
    *request = (struct request){NULL, channel, address, done, context, subject, *query};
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

void engine_cancel(struct engine *engine, struct channel *channel, enum lane lane)
{
    struct request *request = channel->lanes[lane].first;
    channel->lanes[lane].first = NULL;
    leave_turn(engine, channel, lane);
    while (request) {
        struct request *next = request->next;
        finish(request, (struct answer){.outcome = CANCELLED});
        request = next;
    }
}

static void take_turns(struct engine *engine, struct channel *channel)
{
    for (int lane = 0; lane < LANE_COUNT; lane++)
        take_turn(engine, channel, lane);
}

/* The request waits on, but others no longer wait for it. */
static void give_up_place(struct engine *engine, struct flight *flight)
{
    struct lane_state *lane = &engine->lanes[lane_of(flight->request)];
    if (!flight->prompt)
        return;
    flight->prompt = false;
    TAILQ_REMOVE(&lane->prompt, flight, by_age);
    lane->prompt_count--;
    if (is_background(lane_of(flight->request)))
        return;
    flight->request->channel->prompt--;
    flight->request->channel->overdue++;
    take_turns(engine, flight->request->channel);
}

static struct request *end_flight(struct engine *engine, struct flight *flight, bool is_answered)
{
    struct request *request = flight->request;
    struct channel *channel = request->channel;
    give_up_place(engine, flight);
    if (is_background(lane_of(request)))
        channel->background--;
    else
        channel->overdue--;
    assert(channel->prompt >= 0 && channel->overdue >= 0 && channel->background >= 0);
    take_turns(engine, channel);
    flight->request = NULL;
    TAILQ_REMOVE(&engine->in_flight, flight, by_deadline);
    if (is_answered) {
        flight->pace = NULL;
        TAILQ_INSERT_HEAD(&engine->spare, flight, by_deadline);
    } else {
        TAILQ_INSERT_TAIL(&engine->ghosts, flight, by_deadline);
    }
    return request;
}

static void land(struct engine *engine, struct flight *flight, struct answer answer)
{
    finish(end_flight(engine, flight, answer.outcome != TIMED_OUT), answer);
}

static micros timeout(const struct engine *engine)
{
    return engine->config.timeout_ms * MILLISECOND;
}

static int tries_allowed(const struct engine *engine, const struct request *request)
{
    return request->query.tries ? request->query.tries : engine->config.tries;
}

/* Nearly always at the end, since few nodes are slow. */
static void insert_by_deadline(struct engine *engine, struct flight *flight)
{
    struct flight *before = TAILQ_LAST(&engine->in_flight, flight_list);
    while (before && before->deadline > flight->deadline)
        before = TAILQ_PREV(before, flight_list, by_deadline);
    if (before)
        TAILQ_INSERT_AFTER(&engine->in_flight, before, flight, by_deadline);
    else
        TAILQ_INSERT_HEAD(&engine->in_flight, flight, by_deadline);
}

/* Each try has an ID of its own, so a reply tells which try it answers, and so when it was true. */
static void transmit(struct engine *engine, struct flight *flight)
{
    const struct request *request = flight->request;
    struct packet packet;
    engine->serial = engine->serial % (UINT32_MAX >> SLOT_BITS) + 1;
    uint32_t id = engine->serial << SLOT_BITS | (uint32_t)(flight - engine->slots);
    bool sendable =
        envelope_build(&packet, request->address, &request->query, id, engine->config.m_key);
    /* Room for the node's window to wait before this one, and as much again. */
    micros wait = GREATER(timeout(engine), LESSER(4 * *flight->pace, 2 * LATEST_ANSWER));
    /* The kernel drops an answer that comes after this. It also limits how many it waits for. */
    micros listening = wait * (tries_allowed(engine, request) - request->tries + 1);
    if (request->tries == 1 && request->query.priority != PRIORITY_BACKGROUND)
        listening = GREATER(listening, LATEST_ANSWER);

    memmove(flight->tries + 1, flight->tries, sizeof flight->tries - sizeof *flight->tries);
    flight->tries[0] = (struct attempt){id, now(engine)};
    if (sendable && !engine->gone) {
        engine->gone = engine->transport->send(engine->transport, &packet,
                                               (int)(listening / MILLISECOND)) == DEVICE_GONE;
        engine->totals.sent += !is_background(lane_of(request));
    }
    flight->launched = now(engine);
    flight->deadline = flight->launched + wait;
    if (engine->config.max_rate > 0)
        engine->paced_until =
            GREATER(engine->paced_until, (double)flight->tries[0].sent) + pace(engine);
    if (is_background(lane_of(request)))
        engine->background_paced_until =
            GREATER(engine->background_paced_until, flight->launched) + BACKGROUND_PACE;
    insert_by_deadline(engine, flight);
}

static void retransmit(struct engine *engine, struct flight *flight)
{
    TAILQ_REMOVE(&engine->in_flight, flight, by_deadline);
    transmit(engine, flight);
}

static bool has_slot(const struct engine *engine)
{
    return engine->slots_used < SLOT_COUNT || !TAILQ_EMPTY(&engine->spare) ||
           !TAILQ_EMPTY(&engine->ghosts);
}

/* Nothing else waits, and a request sent now is answered or overdue before other work comes. */
static bool has_leisure(const struct engine *engine)
{
    if (engine_has_backlog(engine, SMP_LANE) || engine_has_backlog(engine, GMP_LANE))
        return false;
    micros start = GREATER(now(engine), (micros)engine->paced_until);
    start = GREATER(start, engine->background_paced_until - BURST);
    return start + GREATER((micros)pace(engine), LEAST_PATIENCE) < engine->background_ends;
}

static bool wants_to_send(const struct engine *engine, enum lane index)
{
    const struct lane_state *lane = &engine->lanes[index];
    return !TAILQ_EMPTY(&lane->turns) && lane->prompt_count < lane->window && has_slot(engine) &&
           !engine->gone && (!is_background(index) || has_leisure(engine));
}

static bool is_paced(const struct engine *engine, enum lane lane)
{
    return engine->config.max_rate > 0 || is_background(lane);
}

/* The soonest that the caps on rates allow. */
static micros next_send(const struct engine *engine, enum lane lane)
{
    micros paced = GREATER((micros)engine->paced_until + 1,
                           is_background(lane) ? engine->background_paced_until : 0);
    return GREATER(paced - BURST, 0);
}

static struct flight *take_slot(struct engine *engine)
{
    struct flight *ghost = TAILQ_FIRST(&engine->ghosts);
    bool is_laid = ghost && (engine->slots_used == SLOT_COUNT ||
                             now(engine) - ghost->launched > LATEST_ANSWER);
    struct flight_list *from = !TAILQ_EMPTY(&engine->spare) ? &engine->spare
                               : is_laid                    ? &engine->ghosts
                                                            : NULL;
    if (!from)
        return &engine->slots[engine->slots_used++];
    struct flight *flight = TAILQ_FIRST(from);
    TAILQ_REMOVE(from, flight, by_deadline);
    return flight;
}

static void launch_next(struct engine *engine, struct lane_state *lane, struct channel_lane *queue)
{
    struct flight *flight = take_slot(engine);
    struct request *request = queue->first;
    *flight =
        (struct flight){.request = request,
                        .prompt = true,
                        .pace = request->query.pace ? request->query.pace : &queue->channel->pace};
    queue->first = request->next;
    if (is_background(lane_of(request)))
        queue->channel->background++;
    else
        queue->channel->prompt++;
    lane->prompt_count++;
    TAILQ_INSERT_TAIL(&lane->prompt, flight, by_age);
    request->tries++;
    transmit(engine, flight);
    if (request->tries == 1)
        request->first_sent = flight->tries[0].sent;
}

/*
 * An SMP turn is one request, which spreads the few of them over many nodes. A counter turn fills
 * the node's window, which keeps a port's two attributes close in time.
 */
static void send_what_fits(struct engine *engine)
{
    for (int index = 0; index < LANE_COUNT; index++) {
        struct lane_state *lane = &engine->lanes[index];
        while (wants_to_send(engine, index) &&
               (!is_paced(engine, index) || next_send(engine, index) <= now(engine))) {
            struct channel_lane *queue = TAILQ_FIRST(&lane->turns);
            struct channel *channel = queue->channel;
            if (has_room(engine, channel, index))
                launch_next(engine, lane, queue);
            if (carries_smps(index) || !queue->first || !has_room(engine, channel, index)) {
                leave_turn(engine, channel, index);
                take_turn(engine, channel, index);
            }
        }
    }
}

static bool follow_redirect(struct engine *engine, struct flight *flight, struct packet *packet)
{
    struct request *request = flight->request;
    struct destination to = envelope_redirect(packet, &request->query);
    if (carries_smps(lane_of(request)) || !lid_is_valid(to.lid) ||
        flight->redirects++ == MAX_REDIRECTS)
        return false;
    request->address->redirect = to;
    request->address->redirected = request->query.mad_class;
    retransmit(engine, flight);
    return true;
}

/* Loss halves a window, at most once in a timeout. Each answer after that widens it by one. */
static void adapt_window(struct engine *engine, struct lane_state *lane, bool was_lost, micros time)
{
    engine->totals.lost += was_lost;
    if (time - lane->narrowed < timeout(engine))
        return;
    if (was_lost) {
        lane->window = GREATER(lane->window / 2, GREATER(lane->full_window / NARROWEST_SHARE, 1));
        lane->narrowed = time;
    } else if (lane->window < lane->full_window) {
        lane->window++;
    }
}

static const struct attempt *attempt_with_id(const struct flight *flight, uint32_t id)
{
    for (const struct attempt *attempt = flight->tries;
         flight->pace && id && attempt < flight->tries + KEPT_TRIES; attempt++)
        if (attempt->id == id)
            return attempt;
    return NULL;
}

/*
 * A round trip also counts the time that we ourselves were kept from reading it. That time is no
 * fault of the node's, so only what lay before our last look at an empty queue is taken for its
 * pace.
 */
static void learn_pace(const struct engine *engine, const struct flight *flight,
                       const struct attempt *attempt)
{
    micros at_least = GREATER(engine->last_empty - attempt->sent, 0);
    *flight->pace = GREATER(at_least, *flight->pace - *flight->pace / 8);
}

static void take_reply(struct engine *engine, struct packet *packet)
{
    uint32_t id = envelope_id(packet);
    struct flight *flight = &engine->slots[id % SLOT_COUNT];
    struct request *request = flight->request;
    const struct attempt *attempt = attempt_with_id(flight, id);
    if (attempt && !packet->expired)
        learn_pace(engine, flight, attempt);
    if (!attempt || !request || !(packet->expired || envelope_answers(packet, &request->query))) {
        engine->totals.strays += !packet->expired;
        return;
    }

    /* ibsim's notices come at once, and a busy node needs time: both wait out the deadline. */
    uint16_t status = packet->expired ? 0 : envelope_status(packet, &request->query);
    if (packet->expired || status & STATUS_BUSY) {
        flight->busy_status = attempt == flight->tries ? status : flight->busy_status;
        give_up_place(engine, flight);
        return;
    }
    if (status & STATUS_REDIRECT &&
        (attempt != flight->tries || follow_redirect(engine, flight, packet)))
        return;

    struct lane_state *lane = &engine->lanes[lane_of(request)];
    micros time = now(engine), round_trip = time - attempt->sent;
    if (*flight->pace <= LEAST_PATIENCE)
        lane->usual_round_trip += (round_trip - lane->usual_round_trip) / 16;
    adapt_window(engine, lane, attempt->sent > request->first_sent && request->tries > 1, time);
    request->channel->last_answer[lane_of(request)] = time;
    land(engine, flight,
         (struct answer){.outcome = status ? REFUSED : ANSWERED,
                         .status = status,
                         .data = envelope_data(packet, &request->query),
                         .sent = attempt->sent,
                         .round_trip = round_trip});
}

static micros overdue_at(const struct engine *engine, const struct lane_state *lane)
{
    const struct flight *oldest = TAILQ_FIRST(&lane->prompt);
    micros patience = GREATER(PATIENCE * lane->usual_round_trip, LEAST_PATIENCE);
    return oldest ? oldest->launched + LESSER(patience, timeout(engine)) : NEVER;
}

static void retry_or_give_up(struct engine *engine, struct flight *flight)
{
    struct request *request = flight->request;
    bool in_background = is_background(lane_of(request));
    engine->totals.timeouts += !flight->busy_status && !in_background;
    if (request->tries >= tries_allowed(engine, request)) {
        if (request->address->redirected == request->query.mad_class)
            request->address->redirect.lid = 0;
        land(engine, flight, (struct answer){.outcome = TIMED_OUT, .status = flight->busy_status});
    } else if (in_background) {
        enqueue(engine, end_flight(engine, flight, false), true); /* each try waits for leisure */
    } else {
        request->tries++;
        flight->busy_status = 0;
        retransmit(engine, flight);
    }
}

static micros next_retry(const struct engine *engine)
{
    const struct flight *first = TAILQ_FIRST(&engine->in_flight);
    return first ? GREATER(first->deadline, engine->retries_resume) : NEVER;
}

static void expire(struct engine *engine, micros time)
{
    engine->last_empty = time;
    for (struct lane_state *lane = engine->lanes; lane < engine->lanes + LANE_COUNT; lane++)
        while (overdue_at(engine, lane) <= time)
            give_up_place(engine, TAILQ_FIRST(&lane->prompt));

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
            take_reply(engine, &packet);
        else if (delivery == UNDELIVERED)
            expire(engine, time);
        send_what_fits(engine);
    }
    return !engine->gone;
}

micros engine_next_deadline(const struct engine *engine)
{
    micros next = engine->more_replies ? 0 : next_retry(engine);
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        next = LESSER(next, overdue_at(engine, &engine->lanes[lane]));
        if (wants_to_send(engine, lane))
            next = LESSER(next, next_send(engine, lane));
    }
    return next;
}

bool engine_has_backlog(const struct engine *engine, enum lane lane)
{
    return !TAILQ_EMPTY(&engine->lanes[lane].turns);
}

bool engine_is_busy(const struct engine *engine, enum lane lane)
{
    return engine->lanes[lane].prompt_count || engine_has_backlog(engine, lane);
}

bool engine_expects_replies(const struct engine *engine)
{
    for (int lane = 0; lane < LANE_COUNT; lane++)
        if (is_background(lane) ? engine->lanes[lane].prompt_count || wants_to_send(engine, lane)
                                : engine_is_busy(engine, lane))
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
    /* Landing gives each blocked channel its turn back, through which its queue is found. */
    for (size_t slot = 0; slot < engine->slots_used; slot++)
        if (engine->slots[slot].request)
            land(engine, &engine->slots[slot], (struct answer){.outcome = CANCELLED});
    for (int lane = 0; lane < LANE_COUNT; lane++)
        while (!TAILQ_EMPTY(&engine->lanes[lane].turns))
            engine_cancel(engine, TAILQ_FIRST(&engine->lanes[lane].turns)->channel, lane);
    free(engine->slots);
    free(engine);
}
