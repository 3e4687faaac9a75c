/* Notes the links that have far more link-downs or discards on record than similar ones. */
#include "core/findings/rules/rules.h"
#include "core/model/drops.h"

/* A total stands out from this size on, if it is as many times that of most similar ports. */
enum { FAR_MORE = 10, LEAST_SIMILAR = 4, TOTAL_BITS = 64 };

/* A host's reboots clear its own counters and add to its switch port's, so these differ. */
enum port_class { OF_ADAPTER, FACING_ADAPTER, OF_TRUNK, PORT_CLASS_COUNT };

/* The ports of one class are counted by the number of bits in their totals. */
struct histogram {
    size_t ports, by_bits[TOTAL_BITS + 1];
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

static void count_totals(const struct fabric *fabric, enum counter counter,
                         struct histogram histograms[PORT_CLASS_COUNT])
{
    FOR_EACH_LINK_END_IN (port, &fabric->linked_ports) {
        if (!port->activity)
            continue;
        uint64_t total = total_of(port, counter);
        struct histogram *histogram = &histograms[class_of(port)];
        histogram->ports++;
        histogram->by_bits[total ? TOTAL_BITS - __builtin_clzll(total) : 0]++;
    }
}

/* Gives a total that three quarters of the ports do not exceed. */
static uint64_t usual_total(const struct histogram *histogram)
{
    size_t within = 0;
    for (int bits = 0; bits < TOTAL_BITS; bits++) {
        within += histogram->by_bits[bits];
        if (4 * within >= 3 * histogram->ports)
            return ((uint64_t)1 << bits) - 1;
    }
    return UINT64_MAX;
}

static bool stands_out(const struct port *port, enum counter counter,
                       const struct histogram histograms[PORT_CLASS_COUNT])
{
    uint64_t total = total_of(port, counter);
    if (total < FAR_MORE)
        return false;
    const struct histogram *similar = &histograms[class_of(port)];
    return similar->ports >= LEAST_SIMILAR && total / FAR_MORE >= usual_total(similar);
}

/* Both ends count a link's downs, so one note serves them, and a flap says more than any. */
static bool is_told_elsewhere(const struct fabric *fabric, const struct port *port,
                              const struct histogram histograms[PORT_CLASS_COUNT])
{
    return link_is_flapping(fabric, port) ||
           (!port->is_primary_end && stands_out(port->peer, LINK_DOWNED, histograms));
}

static void check_counter(struct diagnosis *diagnosis, enum counter counter, enum finding_kind kind)
{
    struct histogram histograms[PORT_CLASS_COUNT] = {0};
    bool is_counted = false;
    FOR_EACH_PORT_IN (port, diagnosis->ports) {
        uint64_t total = total_of(port, counter);
        if (total < FAR_MORE)
            continue;
        if (!is_counted)
            count_totals(diagnosis->fabric, counter, histograms);
        is_counted = true;
        if (!stands_out(port, counter, histograms) ||
            (counter == LINK_DOWNED && is_told_elsewhere(diagnosis->fabric, port, histograms)))
            continue;
        struct finding *finding = diagnosis_add(diagnosis, kind, SEVERITY_INFO, port);
        finding->evidence.old_total.total = total;
        finding->evidence.old_total.usual = usual_total(&histograms[class_of(port)]);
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
    struct text usual = text_of("none");
    if (finding->evidence.old_total.usual)
        usual = text_of("at most %s", text_quantity((double)finding->evidence.old_total.usual).s);
    text_add(&out->what, "%s has %s %s on record, where most similar ports have %s.", place.s,
             total.s, noun, usual.s);
    out->brief = text_of("%s %s on record", total.s, noun);
    out->impact = finding_far_end(finding);
    text_add(&out->next, "Watch it: the total may be as old as the last reset, but a link that has "
                         "failed often tends to fail again.");
}
