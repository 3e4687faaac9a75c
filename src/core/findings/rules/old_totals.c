/* Notes the links that have far more link-downs or discards on record than similar ones. */
#include "core/findings/rules/rules.h"
#include "core/model/drops.h"

/* A total stands out from this size on, if it is as many times that of most similar ports. */
enum { FAR_MORE = 10, LEAST_SIMILAR = 4, TOTAL_BITS = 64 };
/* A file is all that there is to go by, so its highest total is noted from this size on. */
enum { LEAST_HIGHEST = 3 };
#define NOT_COMPARED UINT64_MAX
/* This puts the highest before the other notes, which a report folds into one line. */
#define IMPACT_OF_HIGHEST 0.001F

/* A host's reboots clear its own counters and add to its switch port's, so these differ. */
enum port_class { OF_ADAPTER, FACING_ADAPTER, OF_TRUNK, PORT_CLASS_COUNT };

/* The ports of one class are counted by the number of bits in their totals. */
struct histogram {
    size_t ports, by_bits[TOTAL_BITS + 1];
};

struct totals {
    enum counter counter;
    uint64_t usual[PORT_CLASS_COUNT];
    const struct port *highest; /* of a file; else NULL */
};

static enum port_class class_of(const struct port *port)
{
    if (!node_is_switch(port->node))
        return OF_ADAPTER;
    return port_is_trunk(port) ? OF_TRUNK : FACING_ADAPTER;
}

static uint64_t total_of(const struct port *port, enum counter counter)
{
    if (!port || !port->has_errors || !port->activity)
        return 0;
    return counter_state_total(&port->activity->counter_state, counter);
}

/* Gives a total that three quarters of the ports do not exceed. `unlisted` more have none. */
static uint64_t usual_total(const struct histogram *histogram, size_t unlisted)
{
    size_t within = unlisted, ports = histogram->ports + unlisted;
    for (int bits = 0; ports >= LEAST_SIMILAR && bits < TOTAL_BITS; bits++) {
        within += histogram->by_bits[bits];
        if (4 * within >= 3 * ports)
            return ((uint64_t)1 << bits) - 1;
    }
    return NOT_COMPARED;
}

static struct totals count_totals(const struct fabric *fabric, enum counter counter)
{
    struct histogram histograms[PORT_CLASS_COUNT] = {0};
    struct totals totals = {counter};
    size_t unlisted = fabric->origin.ports_checked;
    uint64_t highest = LEAST_HIGHEST - 1;
    FOR_EACH_LINK_END_IN (port, &fabric->linked_ports) {
        if (!port->activity)
            continue;
        uint64_t total = total_of(port, counter);
        struct histogram *histogram = &histograms[class_of(port)];
        histogram->ports++;
        histogram->by_bits[total ? TOTAL_BITS - __builtin_clzll(total) : 0]++;
        unlisted -= unlisted > 0;
        if (total > highest && source_traits(fabric)->is_imported) {
            highest = total;
            totals.highest = port;
        }
    }
    /* An excerpt has the worst ports, which say nothing of the usual ones. */
    bool is_biased = fabric->origin.is_excerpt && !fabric->origin.ports_checked;
    for (int class = 0; class < PORT_CLASS_COUNT; class ++)
        totals.usual[class] = is_biased ? NOT_COMPARED : usual_total(&histograms[class], unlisted);
    return totals;
}

static bool stands_out(const struct fabric *fabric, const struct port *port,
                       const struct totals *totals)
{
    uint64_t total = total_of(port, totals->counter);
    if (total < FAR_MORE)
        return port && port == totals->highest;
    uint64_t usual = totals->usual[class_of(port)];
    if (usual == NOT_COMPARED)
        return source_traits(fabric)->is_imported;
    return total / FAR_MORE >= usual || port == totals->highest;
}

/* Both ends count a link's downs, so one note serves them, and a flap says more than any. */
static bool is_told_elsewhere(const struct fabric *fabric, const struct port *port,
                              const struct totals *totals)
{
    return link_is_flapping(fabric, port) ||
           (!port->is_primary_end && stands_out(fabric, port->peer, totals));
}

static void check_counter(struct diagnosis *diagnosis, enum counter counter, enum finding_kind kind)
{
    const struct fabric *fabric = diagnosis->fabric;
    uint64_t least = source_traits(fabric)->is_imported ? LEAST_HIGHEST : FAR_MORE;
    struct totals totals = {0};
    bool is_counted = false;
    FOR_EACH_PORT_IN (port, diagnosis->ports) {
        uint64_t total = total_of(port, counter);
        if (total < least)
            continue;
        if (!is_counted)
            totals = count_totals(fabric, counter);
        is_counted = true;
        if (!stands_out(fabric, port, &totals) ||
            (counter == LINK_DOWNED && is_told_elsewhere(fabric, port, &totals)))
            continue;
        struct finding *finding = diagnosis_add(diagnosis, kind, SEVERITY_INFO, port);
        if (port == totals.highest || (port->peer && port->peer == totals.highest))
            finding->impact = IMPACT_OF_HIGHEST;
        finding->evidence.old_total.total = total;
        finding->evidence.old_total.usual = totals.usual[class_of(port)];
    }
}

void find_old_totals(struct diagnosis *diagnosis)
{
    check_counter(diagnosis, LINK_DOWNED, FINDING_LINK_FLAP);
    check_counter(diagnosis, XMIT_DISCARDS, FINDING_DISCARDS);
}

void explain_old_total(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out)
{
    bool is_of_downs = finding->kind == FINDING_LINK_FLAP;
    const char *noun = is_of_downs ? "link-downs" : "discards";
    struct text place = is_of_downs ? finding_link(finding) : port_label(finding->port);
    struct text total = text_quantity((double)finding->evidence.old_total.total);
    uint64_t usual = finding->evidence.old_total.usual;
    text_add(&out->what, "%s has %s on record: %s %s", place.s, noun,
             counter_types[is_of_downs ? LINK_DOWNED : XMIT_DISCARDS].name, total.s);
    if (!usual)
        text_add(&out->what, ", while most similar ports have none");
    else if (usual != NOT_COMPARED)
        text_add(&out->what, ", while most similar ports have at most %s",
                 text_quantity((double)usual).s);
    text_add(&out->what, ".");
    out->brief = text_of("%s %s on record", total.s, noun);
    out->impact = finding_far_end(finding);
    text_add(&out->next, "Watch this link. The total may be old, but links that have failed before "
                         "tend to fail again.");
}
