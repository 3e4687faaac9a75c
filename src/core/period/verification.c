#include "core/period/verification.h"

#include "core/findings/findings.h"
#include "core/metrics/confidence.h"
#include "core/model/health.h"
#include "core/model/names.h"
#include "core/model/negotiation.h"

#include <inttypes.h>
#include <math.h>

/* A subnet manager may take this long to make a link Active, and a node to answer again. */
#define LEAST_PATIENCE MINUTE
/* A ratio close to its limit could take for ever to prove, so it gets four times the usual bits. */
#define MOST_EXPECTED_ERRORS 12

/* One of these means that the link had to retrain, or lost its way in the stream of packets. */
#define FATAL_COUNTERS                                                   \
    (COUNTER_BIT(LINK_RECOVERIES) | COUNTER_BIT(LINK_INTEGRITY_ERRORS) | \
     COUNTER_BIT(BUFFER_OVERRUNS))
#define JUDGED_COUNTERS (PHYSICAL_COUNTERS | COUNTER_BIT(LINK_DOWNED))

void verification_begin(struct verification *verification, const struct fabric *fabric,
                        const struct port *port, micros wanted)
{
    *verification =
        (struct verification){port_key(port), MAX(wanted, LEAST_VERIFICATION), fabric->now};
}

/* The first reason stands, and the checks are made in the order of their weight. */
void verification_end(struct verification *verification, enum verification_result result,
                      const char *format, ...)
{
    va_list arguments;
    if (verification->result != VERIFICATION_RUNS)
        return;
    verification->result = result;
    va_start(arguments, format);
    text_add_list(&verification->reason, format, arguments);
    va_end(arguments);
}

static micros patience(const struct fabric *fabric)
{
    return MAX(LEAST_PATIENCE, 3 * fabric->sweep.delay);
}

static void check_state(struct verification *verification, const struct port *plane)
{
    struct text which = text_of("It");
    if (plane->plane)
        which = text_of("Its plane %u", plane->plane);
    if (port_outages(plane)->last)
        verification_end(verification, VERIFICATION_FAILED, "%s went down.", which.s);
    else if (port_physical_state(plane) == PHYSICAL_DISABLED)
        verification_end(verification, VERIFICATION_FAILED, "%s is disabled; enable it first.",
                         port_label(plane).s);
    else if (port_status(plane) == PORT_DOWN)
        verification_end(verification, VERIFICATION_FAILED, "%s is down.", which.s);
}

static void check_rate(struct verification *verification, const struct fabric *fabric,
                       const struct port *plane, enum link_property property)
{
    struct negotiation link = link_negotiation(fabric, plane, property);
    if (link.shortfall == SHORTFALL_NONE || link.shortfall == SHORTFALL_ACCEPTED)
        return;
    struct text why = negotiation_limit_text(&link, plane, plane->peer);
    struct text text = text_of("It runs at %s", link_rate_text(plane).s);
    if (link.shortfall == SHORTFALL_EXPECTED)
        text_add(&text, ", not the expected %s", negotiation_expected_text(&link).s);
    /* A rate in Gb/s asks for no one width or speed, so none is said to be unsupported. */
    if (why.length && !(link.shortfall == SHORTFALL_EXPECTED && link.expected_gbps > 0))
        text_add(&text, "%s%s",
                 link.shortfall == SHORTFALL_TRAINED && !link.lanes ? " although " : ": ", why.s);
    if (link.shortfall == SHORTFALL_HELD)
        text_add(&text, ". If that is meant, say so with --expect-%s",
                 link_property_name(property));
    verification_end(verification, VERIFICATION_FAILED, "%s.", text.s);
}

static bool is_ready(const struct port *plane)
{
    return link_is_up(plane) && plane->info.state == STATE_ACTIVE &&
           plane->peer->info.state == STATE_ACTIVE && link_capacity(plane) > 0;
}

static void give_up_waiting(struct verification *verification, const struct port *plane)
{
    if (!link_is_up(plane))
        verification_end(verification, VERIFICATION_UNKNOWN, "The other end does not answer.");
    else if (!(link_capacity(plane) > 0))
        verification_end(verification, VERIFICATION_UNKNOWN, "Its ends report no rate.");
    else
        verification_end(verification, VERIFICATION_FAILED,
                         "It is up, but no subnet manager has made it Active.");
}

static void add_receiver(struct verification *verification, const struct port *port)
{
    if (verification->receiver_count < COUNT_OF(verification->receivers))
        verification->receivers[verification->receiver_count++] = (struct receiver){port_key(port)};
}

static void await_link(struct verification *verification, const struct fabric *fabric,
                       const struct port *port)
{
    FOR_EACH_PLANE (plane, port) {
        if (is_ready(plane))
            continue;
        if (fabric->now - verification->asked > patience(fabric))
            give_up_waiting(verification, plane);
        return;
    }
    verification->began = MAX(fabric->now, 1);
    FOR_EACH_PLANE (plane, port) {
        add_receiver(verification, plane);
        add_receiver(verification, plane->peer);
    }
}

/* A link sends at its full rate whether or not it has packets, and its receiver checks it all. */
static void add_step(struct error_tally *tally, const struct port *port, micros span,
                     uint64_t errors)
{
    tally->span += span;
    tally->bits += to_seconds(span) * fmax(link_capacity(port), 0) * 8;
    tally->errors += errors;
}

static void check_counters(struct verification *verification, const struct port *port)
{
    const struct counter_state *state = &port->activity->counter_state;
    const counter_set needed = COUNTER_BIT(SYMBOL_ERRORS) | COUNTER_BIT(LINK_DOWNED);
    struct text name = plane_label(port);
    FOR_EACH_COUNTER (counter, FATAL_COUNTERS & state->interval.known)
        if (counter_state_growth(state, counter))
            verification_end(verification, VERIFICATION_FAILED, "%s: %s +%" PRIu64 ".", name.s,
                             counter_types[counter].name, counter_state_growth(state, counter));
    FOR_EACH_COUNTER (counter, JUDGED_COUNTERS & state->saturated)
        verification_end(verification, VERIFICATION_UNKNOWN,
                         "%s: %s is saturated. Clear it with perfquery -R %u %u, and start again.",
                         name.s, counter_types[counter].name, port_lid(port), port->number);
    if (state->reset)
        verification_end(verification, VERIFICATION_UNKNOWN,
                         "%s: its counters were reset, which may have hidden errors.", name.s);
    if ((counter_state_present(state) & needed) != needed)
        verification_end(verification, VERIFICATION_UNKNOWN, "%s gives no error counters.", name.s);
}

/* One error may show in both counters, so the one that has grown more stands for them. */
static void take_standard_counters(struct verification *verification, struct receiver *receiver,
                                   const struct port *port)
{
    struct error_tally *tally = &receiver->tallies[STANDARD_COUNTERS];
    if (!port->activity || port->activity->counter_state.time == tally->last_read)
        return;
    const struct counter_state *state = &port->activity->counter_state;
    bool has_interval = tally->last_read && state->interval.known & COUNTER_BIT(SYMBOL_ERRORS);
    if (tally->last_read) {
        receiver->symbol_errors += counter_state_growth(state, SYMBOL_ERRORS);
        receiver->receive_errors += counter_state_growth(state, RCV_ERRORS);
    }
    add_step(tally, port, has_interval ? state->time - tally->last_read : 0,
             MAX(receiver->symbol_errors, receiver->receive_errors) - tally->errors);
    tally->last_read = state->time;
    tally->limit = ber_limit(port, BER_SYMBOL);
    check_counters(verification, port);
}

static bool read_total(const struct port *port, enum attribute id, uint64_t *total)
{
    struct attribute_value value;
    bool is_known = attributes_get(&port->attributes, id, &value);
    *total = is_known ? value.whole : 0;
    return is_known;
}

static void take_vendor_counters(struct verification *verification, const struct fabric *fabric,
                                 struct receiver *receiver, const struct port *port)
{
    uint64_t milliseconds, total, before = receiver->vendor_milliseconds;
    if (!read_total(port, PHY_MILLISECONDS, &milliseconds) || milliseconds == before)
        return;
    receiver->vendor_milliseconds = milliseconds;
    for (enum error_source source = VENDOR_SYMBOL; source <= VENDOR_EFFECTIVE; source++) {
        struct error_tally *tally = &receiver->tallies[source];
        enum ber ber = source == VENDOR_SYMBOL ? BER_SYMBOL : BER_EFFECTIVE;
        if (!read_total(port, PHY_RAW_ERRORS + ber, &total))
            continue;
        if (tally->last_read && (milliseconds < before || total < receiver->vendor_totals[source]))
            verification_end(verification, VERIFICATION_UNKNOWN,
                             "%s: its BER counters were reset, which may have hidden errors.",
                             plane_label(port).s);
        else if (tally->last_read)
            add_step(tally, port, fabric->now - tally->last_read,
                     total - receiver->vendor_totals[source]);
        receiver->vendor_totals[source] = total;
        tally->last_read = fabric->now;
        tally->limit = ber_limit(port, ber);
    }
}

static void check_cable_alarms(struct verification *verification, const struct fabric *fabric,
                               const struct port *port)
{
    const finding_set kinds = KIND(RETRANSMISSIONS) | KIND(CABLE_ALARM);
    if (!(port->alarms & kinds))
        return;
    FOR_EACH (finding, &fabric->findings)
        if (finding->port == port && FINDING_BIT(finding->kind) & kinds && !finding->ended)
            verification_end(verification, VERIFICATION_FAILED, "%s",
                             finding_explain(fabric, finding).what.s);
}

static void check_answers(struct verification *verification, const struct fabric *fabric,
                          const struct receiver *receiver, const struct port *port)
{
    for (enum error_source source = 0; source < ERROR_SOURCE_COUNT; source++) {
        micros last_read = receiver->tallies[source].last_read;
        bool is_awaited = last_read || source == STANDARD_COUNTERS;
        if (is_awaited && fabric->now - MAX(last_read, verification->began) > patience(fabric))
            verification_end(verification, VERIFICATION_UNKNOWN,
                             "%s: no answer to %s counter queries for %s.", plane_label(port).s,
                             source == STANDARD_COUNTERS ? "port" : "BER",
                             text_duration(patience(fabric)).s);
    }
}

static struct text ratio_text(const struct error_tally *tally, enum error_source source,
                              const struct port *port)
{
    return text_of("%s RX: %s in %s, %s BER %s (limit %s)", plane_label(port).s,
                   text_count(tally->errors, "error").s, text_duration(tally->span).s,
                   source == VENDOR_EFFECTIVE ? "effective" : "symbol",
                   text_ratio((double)tally->errors / tally->bits).s, text_ratio(tally->limit).s);
}

/* Returns whether the tally proves the ratio, and ends the verification if it never will. */
static bool judge_tally(struct verification *verification, const struct error_tally *tally,
                        enum error_source source, const struct port *port)
{
    double at_limit = tally->limit * tally->bits;
    bool is_long_enough = tally->span >= verification->wanted;
    if (count_upper_bound(tally->errors) <= at_limit)
        return is_long_enough;
    /* One lost codeword is a few errors at once, which proves nothing however early it comes. */
    bool is_over =
        tally->errors > PHY_MOST_HARMLESS_ERRORS && count_lower_bound(tally->errors) > at_limit;
    bool is_overdue = is_long_enough && at_limit >= MOST_EXPECTED_ERRORS;
    if (is_over || (is_overdue && (double)tally->errors > at_limit))
        verification_end(verification, VERIFICATION_FAILED, "%s.",
                         ratio_text(tally, source, port).s);
    else if (is_overdue)
        verification_end(verification, VERIFICATION_UNKNOWN,
                         "%s. That is too close to tell; watch for longer with --for.",
                         ratio_text(tally, source, port).s);
    return false;
}

static void judge_receivers(struct verification *verification, const struct fabric *fabric)
{
    bool is_proven = true;
    for (struct receiver *receiver = verification->receivers;
         receiver < verification->receivers + verification->receiver_count; receiver++) {
        const struct port *port = fabric_port(fabric, receiver->key);
        assert(port);
        check_state(verification, port);
        take_standard_counters(verification, receiver, port);
        take_vendor_counters(verification, fabric, receiver, port);
        for (enum error_source source = 0; source < ERROR_SOURCE_COUNT; source++)
            if (source == STANDARD_COUNTERS || receiver->tallies[source].last_read)
                is_proven &= judge_tally(verification, &receiver->tallies[source], source, port);
        check_cable_alarms(verification, fabric, port);
        check_answers(verification, fabric, receiver, port);
        is_proven &= is_ready(port);
        if (!is_ready(port) && link_is_up(port) &&
            fabric->now - MAX(port->state_since, port->peer->state_since) > patience(fabric))
            give_up_waiting(verification, port);
    }
    if (is_proven && verification->result == VERIFICATION_RUNS)
        verification->result = VERIFICATION_PASSED;
}

void verification_update(struct verification *verification, const struct fabric *fabric)
{
    const struct port *port = fabric_port(fabric, verification->port);
    assert(port && verification->result == VERIFICATION_RUNS);
    FOR_EACH_PLANE (plane, port)
        check_state(verification, plane);
    FOR_EACH_PLANE (plane, port)
        for (int property = 0; property < LINK_PROPERTY_COUNT && link_is_up(plane); property++)
            check_rate(verification, fabric, plane, property);
    if (!verification->began)
        await_link(verification, fabric, port);
    if (verification->began)
        judge_receivers(verification, fabric);
}

static micros time_left(const struct verification *verification, const struct error_tally *tally,
                        const struct port *port, double limit)
{
    double bits = count_upper_bound(tally->errors) / limit - tally->bits;
    double seconds = bits / (link_capacity(port) * 8);
    micros left = MAX(verification->wanted - tally->span, 0);
    return seconds > to_seconds(left) ? (micros)(fmin(seconds, to_seconds(DAY)) * SECOND) : left;
}

struct verification_progress verification_progress(const struct verification *verification,
                                                   const struct fabric *fabric)
{
    struct verification_progress progress = {.ratio_bound = NAN, .limit = NAN};
    progress.has_vendor_counters = verification->receiver_count > 0;
    for (const struct receiver *receiver = verification->receivers;
         receiver < verification->receivers + verification->receiver_count; receiver++) {
        const struct port *port = fabric_port(fabric, receiver->key);
        const struct error_tally *standard = &receiver->tallies[STANDARD_COUNTERS];
        const struct error_tally *symbol = &receiver->tallies[VENDOR_SYMBOL];
        uint64_t errors = MAX(standard->errors, symbol->errors);
        if (receiver == verification->receivers || standard->span < progress.watched) {
            progress.watched = standard->span;
            progress.bits = standard->bits;
        }
        progress.errors += errors;
        progress.limit = ber_limit(port, BER_SYMBOL);
        progress.has_vendor_counters &= symbol->last_read != 0;
        if (standard->bits > 0)
            progress.ratio_bound =
                fmax(progress.ratio_bound, count_upper_bound(errors) / standard->bits);
        progress.left = MAX(progress.left, time_left(verification, standard, port, progress.limit));
        for (const struct error_tally *tally = symbol; tally < standard + ERROR_SOURCE_COUNT;
             tally++)
            if (tally->last_read)
                progress.left =
                    MAX(progress.left, time_left(verification, tally, port, tally->limit));
    }
    if (!(progress.bits > 0))
        progress.ratio_bound = NAN;
    return progress;
}
