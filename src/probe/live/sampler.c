/* Reads one port's counters, in the widest form that its node offers. */
#include "probe/live/parts.h"

#include <stdlib.h>

enum { NARROW, WIDE, MOST_REPEATS = 3, STATUS_UNSUPPORTED = 0x0C };

#define LONGEST_SKEW (2 * MILLISECOND)

struct job {
    struct map_port *port;
    sample_handler *done;
    enum sample_outcome outcome;
    int awaited, repeats;
    micros began, sent[2];
    struct reading reading;
};

static void on_counters(void *context, void *subject, const struct answer *answer);

static void ask(struct prober *prober, struct job *job, int bank)
{
    struct query query = {
        PERFORMANCE, bank == WIDE ? PMA_PORT_COUNTERS_EXTENDED : PMA_PORT_COUNTERS,
        .port_select = job->port->number,
        .priority =
            job->reading.kind == READING_ZOOM || job->repeats ? PRIORITY_URGENT : PRIORITY_NORMAL};
    job->awaited++;
    prober_ask(prober, job->port->endpoint, &query, on_counters, job);
}

/* A ratio of waits from one attribute to packets from the other needs both from the same moment. */
static bool is_skewed(const struct prober *prober, const struct job *job)
{
    const struct counter_sample *sample = &job->reading.counters;
    if (!sample->wide.present ||
        !(sample->narrow.present & ~sample->wide.present & COUNTER_BIT(XMIT_WAIT)))
        return false;
    double cap = prober->config.engine.max_rate;
    return llabs(job->sent[WIDE] - job->sent[NARROW]) >
           LONGEST_SKEW + (cap > 0 ? (micros)(3 * SECOND / cap) : 0);
}

static void conclude(struct prober *prober, struct job *job)
{
    if (job->outcome == SAMPLE_READ && is_skewed(prober, job)) {
        if (job->repeats++ < MOST_REPEATS) {
            ask(prober, job, job->sent[WIDE] < job->sent[NARROW] ? WIDE : NARROW);
            return;
        }
        job->outcome = SAMPLE_REFUSED;
    }
    job->reading.time = job->sent[job->reading.counters.wide.present ? WIDE : NARROW];
    job->done(prober, job->port, job->outcome, &job->reading, job->began);
    free(job);
}

static void on_counters(void *context, void *subject, const struct answer *answer)
{
    struct prober *prober = context;
    struct job *job = subject;
    struct offer *offer = &job->port->endpoint->poll.offer;
    struct counter_sample *sample = &job->reading.counters;
    bool wide = answer->query->attribute == PMA_PORT_COUNTERS_EXTENDED;

    if (answer->outcome == ANSWERED && counters_are_plausible(answer->data, job->port->number)) {
        counters_decode(answer->data, answer->query->attribute, wide ? offer->wide : offer->narrow,
                        wide ? &sample->wide : &sample->narrow);
        job->sent[wide] = answer->sent;
    } else {
        if (wide && answer->outcome == REFUSED && answer->status == STATUS_UNSUPPORTED)
            offer->wide = 0; /* it promised more than it has */
        job->outcome =
            GREATER(job->outcome, answer->outcome <= REFUSED ? SAMPLE_REFUSED : SAMPLE_UNANSWERED);
        job->began = answer->first_sent;
    }
    if (--job->awaited == 0)
        conclude(prober, job);
}

void sampler_read(struct prober *prober, struct map_port *port, enum reading_kind kind,
                  sample_handler *done)
{
    const struct offer *offer = &port->endpoint->poll.offer;
    struct job *job = NEW(struct job);
    job->port = port;
    job->done = done;
    job->reading.kind = kind;
    job->reading.key = map_key(port);
    if (offer->wide)
        ask(prober, job, WIDE);
    /* Real adapters have shown errors only in their narrow counters, whatever they offer. */
    if (!map_is_switch(port->node) || offer->narrow & ~offer->wide)
        ask(prober, job, NARROW);
}

bool sampler_may_ask_optional(const struct prober *prober, const struct endpoint *endpoint)
{
    const struct port_info *info = &endpoint->home->info;
    bool hosts_sm = info->is_sm || info->lid == prober->map.local->home->info.sm_lid;
    return endpoint->poll.offer.details && !(prober->transport->is_ibsim && hosts_sm);
}
