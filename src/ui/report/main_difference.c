/* Each kind of difference has a function that words it if there is one. The first is the chief. */
#include "ui/report/main_difference.h"

#include "core/model/names.h"
#include "ui/format.h"

/* Traffic differs from run to run by less than this share anyway. */
#define LEAST_CHANGE 0.05
/* A cause that both runs have is a difference if it held for this much more of one. */
#define LEAST_LONGER 0.2

/* The result is in bytes a second, or NaN. */
static double sent_by(const struct compared_run *run)
{
    struct job_traffic traffic = {0};
    FOR_EACH_PORT_IN (link, &run->fabric->host_ports)
        if (selection_has_host_link(run->selection, link))
            job_traffic_add(&traffic, run->fabric, link, SCOPE_MARK);
    return traffic.unread ? NAN : job_traffic_sent(&traffic);
}

static struct text traffic_text(const struct comparison *comparison)
{
    double a = sent_by(&comparison->runs[0]), b = sent_by(&comparison->runs[1]);
    double change = b / a - 1;
    if (!(fabs(change) >= LEAST_CHANGE) || isinf(change))
        return (struct text){0};
    return text_of("B's hosts sent %.0f%% %s than A's", 100 * fabs(change),
                   change < 0 ? "less" : "more");
}

static bool is_worse(const struct job_answer *own, const struct job_answer *other)
{
    if (own->cause != other->cause)
        return own->cause > MAX(other->cause, CAUSE_UNKNOWN);
    if (own->fault && other->fault)
        return own->fault->key != other->fault->key;
    if (own->sender && other->sender && !sender_equal(own->sender, other->sender))
        return true;
    return own->share_of_run >= other->share_of_run + LEAST_LONGER;
}

static struct text by_answer(const struct comparison *comparison, int run)
{
    const struct compared_run *own = &comparison->runs[run], *other = &comparison->runs[!run];
    /* The faster run is rightly limited by its own traffic, which explains nothing. */
    bool is_no_trouble = own->answer.cause == CAUSE_OWN_TRAFFIC && sent_by(own) > sent_by(other);
    if (!own->selection->of_job || is_no_trouble || !is_worse(&own->answer, &other->answer))
        return (struct text){0};
    return text_of("in %c %s", 'A' + run, own->answer.clause.s);
}

static struct text by_incident(const struct comparison *comparison, int run)
{
    const struct compared_run *own = &comparison->runs[run];
    if (!own->own_incidents.findings.count)
        return (struct text){0};
    struct explanation words = finding_explain(own->fabric, own->own_incidents.findings.items[0]);
    return text_of("only %c had a fault at %s (%s)", 'A' + run, words.where.s, words.brief.s);
}

static double share_full(const struct compared_run *run, const struct port *port)
{
    const struct contention *contention = &run->period->contention;
    const struct full_link *link = contention_link(contention, port);
    return link ? (double)link->full / (double)contention->watched : 0;
}

static struct text by_full_trunk(const struct comparison *comparison, int run)
{
    const struct compared_run *own = &comparison->runs[run];
    const struct port *fullest = NULL;

    double most = LEAST_LONGER;
    FOR_EACH_PORT_IN (port, selection_ports(own->selection, own->fabric)) {
        double longer = share_full(own, port) - share_full(&comparison->runs[!run], port);
        if (port_is_trunk(port) && longer > most) {
            fullest = port;
            most = longer;
        }
    }
    if (!fullest)
        return (struct text){0};
    struct text text =
        text_of("%s was full for %s of %c and for %s of %c", port_label(fullest).s,
                format_percent(share_full(own, fullest)).s, 'A' + run,
                format_percent(share_full(&comparison->runs[!run], fullest)).s, 'A' + !run);
    const struct full_link *link = contention_link(&own->period->contention, fullest);
    const struct feeder *heaviest = heaviest_feeder(link);
    if (heaviest && !isnan(feeder_part(link, heaviest)))
        text_add(&text, ", with about %.0f%% of its traffic from %s",
                 rounded_percent(feeder_part(link, heaviest)),
                 sender_text(own->fabric, &heaviest->sender, true).s);
    return text;
}

static struct text by_host(const struct comparison *comparison, int unused)
{
    FOR_EACH (host, &comparison->differences[BY_HOST])
        if (fabs(host->moved[1] / host->moved[0] - 1) >= LEAST_CHANGE)
            return text_of("the largest change is that %s moved %s in A and %s in B", host->name,
                           format_bit_rate(host->moved[0]).s, format_bit_rate(host->moved[1]).s);
    return (struct text){0};
}

/* For each kind, the slower run is asked first. */
static struct text first_reason(const struct comparison *comparison)
{
    static struct text (*const kinds[])(const struct comparison *, int) = {by_answer, by_incident,
                                                                           by_full_trunk, by_host};
    int slower = sent_by(&comparison->runs[0]) < sent_by(&comparison->runs[1]) ? 0 : 1;
    struct text reason = {0};

    for (size_t i = 0; i < COUNT_OF(kinds) && !reason.length; i++) {
        reason = kinds[i](comparison, slower);
        if (!reason.length)
            reason = kinds[i](comparison, !slower);
    }
    return reason;
}

struct text main_difference_text(const struct comparison *comparison)
{
    struct text text = traffic_text(comparison), reason = first_reason(comparison);
    if (reason.length)
        text_join(&text, ", and ", reason.s);
    if (!text.length)
        return text_of("What differs most: nothing notable in faults, full trunks or traffic.");
    return text_of("What differs most: %s.", text.s);
}
