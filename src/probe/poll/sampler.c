#include "probe/poll/sampler.h"

#include <stdlib.h>

enum { NARROW, WIDE, MOST_REPEATS = 3, STATUS_UNSUPPORTED = 0x0C };

#define LONGEST_SKEW (2 * MILLISECOND)
/* A slow node's skew may be this part of an interval, which bends a ratio by as much at worst. */
enum { SKEWS_A_DELAY = 10 };

struct job {
    struct topo_port *port;
    sample_handler *done;
    void *context;
    int awaited, repeats;
    micros sent[2];
    struct sample_result result;
};

static void on_counters(void *context, void *subject, const struct answer *answer);

static void ask(struct probe_context *probe, struct job *job, int bank)
{
    struct query query = {PERFORMANCE,
                          bank == WIDE ? PMA_PORT_COUNTERS_EXTENDED : PMA_PORT_COUNTERS};
    query.port_select = job->port->number;
    if (job->result.reading.kind == READING_FOCUS_SAMPLE || job->repeats)
        query.priority = PRIORITY_URGENT;
    job->awaited++;
    probe_ask(probe, job->port->endpoint, &query, on_counters, probe, job);
}

/* A ratio of waits from one attribute to packets from the other needs both from the same moment. */
static micros skew_of(const struct job *job)
{
    const struct counter_sample *sample = &job->result.reading.counters;
    if (job->result.outcome != SAMPLE_READ || !sample->wide.present ||
        !(sample->narrow.present & ~sample->wide.present & COUNTER_BIT(XMIT_WAIT)))
        return 0;
    return llabs(job->sent[WIDE] - job->sent[NARROW]);
}

static micros allowed_skew(const struct probe_context *probe)
{
    double cap = probe->config.engine.max_rate;
    micros allowed = LONGEST_SKEW;
    if (cap > 0)
        allowed += (micros)(3 * SECOND / cap);
    return allowed;
}

static void conclude(struct probe_context *probe, struct job *job)
{
    /* A slow node takes its MADs one after another, and asking again brings them no closer. */
    micros unavoidable = 2 * job->port->node->channel.response_time;
    micros excess = skew_of(job) - allowed_skew(probe);
    if (excess > unavoidable && job->repeats++ < MOST_REPEATS) {
        ask(probe, job, job->sent[WIDE] < job->sent[NARROW] ? WIDE : NARROW);
        return;
    }
    /* Only the waits are spoilt by skew. The errors and the traffic are as good as any. */
    if (excess > MIN(unavoidable, probe->config.delay / SKEWS_A_DELAY))
        job->result.reading.counters.narrow.present &= ~COUNTER_BIT(XMIT_WAIT);
    job->result.reading.time = job->sent[job->result.reading.counters.wide.present ? WIDE : NARROW];
    job->done(job->context, job->port, &job->result);
    free(job);
}

static void on_counters(void *context, void *subject, const struct answer *answer)
{
    struct probe_context *probe = context;
    struct job *job = subject;
    struct pma_capabilities *pma = &agent_of(job->port->endpoint)->capabilities;
    struct counter_sample *sample = &job->result.reading.counters;
    bool wide = answer->query->attribute == PMA_PORT_COUNTERS_EXTENDED;

    if (answer->outcome == ANSWERED && counters_are_plausible(answer->data, job->port->number)) {
        counter_set supported = wide ? pma->wide : pma->narrow;
        struct counter_bank *bank = wide ? &sample->wide : &sample->narrow;
        counters_decode(answer->data, answer->query->attribute, supported, bank);
        job->sent[wide] = answer->sent;
    } else {
        if (wide && answer->outcome == REFUSED && answer->status == STATUS_UNSUPPORTED)
            pma->wide = 0; /* it promised more than it has */
        enum sample_outcome outcome =
            answer->outcome <= REFUSED ? SAMPLE_REFUSED : SAMPLE_UNANSWERED;
        job->result.outcome = MAX(job->result.outcome, outcome);
        job->result.began = answer->first_sent;
    }
    if (--job->awaited == 0)
        conclude(probe, job);
}

void sampler_read(struct probe_context *probe, struct topo_port *port, enum reading_kind kind,
                  sample_handler *done, void *context)
{
    const struct pma_capabilities *pma = &agent_of(port->endpoint)->capabilities;
    struct job *job = allocate_uninitialised(sizeof *job);
    *job = (struct job){port, done, context,
                        .result.reading = {kind, .key = topo_key(port), .counters = {{0}}}};
    if (pma->wide)
        ask(probe, job, WIDE);
    /* Real adapters have shown errors only in their narrow counters, whatever they claim. */
    if (!topo_is_switch(port->node) || pma->narrow & ~pma->wide)
        ask(probe, job, NARROW);
}
