#include "core/model/rates.h"

#include "core/model/planes.h"

/* Ticks a second. A port that waits less is near idle, whatever its ratio. */
#define LEAST_WAITING 100000

bool port_is_stale(const struct fabric *fabric, const struct port *port)
{
    return port->activity && (port->sampled < fabric->sweeps || fabric->phase == PHASE_LOST);
}

const struct counter_deltas *port_deltas(const struct fabric *fabric, const struct port *port,
                                         enum scope scope, struct counter_deltas *spare)
{
    static const struct counter_deltas nothing;
    if (!port->activity || (scope == SCOPE_INTERVAL && port->sampled < fabric->sweeps))
        return &nothing;
    const struct counter_state *counter_state = &port->activity->counter_state;
    if (scope == SCOPE_INTERVAL)
        *spare = counter_state_interval(counter_state);
    else if (scope == SCOPE_MARK)
        *spare = counter_state_since_mark(counter_state);
    else
        *spare = counter_state_lifetime(counter_state);
    return spare;
}

double delta_count(const struct counter_deltas *deltas, enum counter counter)
{
    return deltas->known & COUNTER_BIT(counter) ? (double)deltas->count[counter] : NAN;
}

double delta_rate(const struct counter_deltas *deltas, enum counter counter)
{
    return deltas->span ? delta_count(deltas, counter) / to_seconds(deltas->span) : NAN;
}

double delta_sum(const struct counter_deltas *deltas, counter_set counters)
{
    counters &= deltas->known | deltas->at_least;
    double sum = counters ? 0 : NAN;
    FOR_EACH_COUNTER (counter, counters)
        if (deltas->count[counter])
            sum += (double)deltas->count[counter];
    return sum;
}

/* Quantum switches, the first with HDR, tick by the port; older ones by the lane. */
static double bytes_a_tick(const struct port *port)
{
    double tick = node_is_switch(port->node) ? port_attribute(port, SAMPLE_TICK) : NAN;
    bool by_port = port->info.lanes[SPEED].supported >= SPEED_HDR || tick == 7;
    return (tick + 1) * (by_port ? 1 : width_lane_count(link_active(port, WIDTH)));
}

struct rates delta_rates(const struct counter_deltas *deltas, const struct port *port)
{
    double capacity = link_capacity(port), packets = delta_count(deltas, XMIT_PACKETS);
    struct rates rates = {
        .tx = delta_rate(deltas, XMIT_DATA) * BYTES_A_WORD,
        .rx = delta_rate(deltas, RCV_DATA) * BYTES_A_WORD,
        .tx_bytes = delta_count(deltas, XMIT_DATA) * BYTES_A_WORD,
        .rx_bytes = delta_count(deltas, RCV_DATA) * BYTES_A_WORD,
        /* A port that waits and sends nothing is the most congested of all. */
        .ratio = delta_count(deltas, XMIT_WAIT) / (packets < 1 ? 1 : packets),
        .waiting = deltas->span ? delta_rate(deltas, XMIT_WAIT) : delta_count(deltas, XMIT_WAIT),
        .stall = delta_rate(deltas, XMIT_WAIT) * bytes_a_tick(port) / capacity,
    };
    if (rates.tx > capacity * LOAD_TOLERANCE)
        rates.tx = NAN;
    if (rates.rx > capacity * LOAD_TOLERANCE)
        rates.rx = NAN;
    rates.load = rates.tx > capacity ? 1 : rates.tx / capacity;
    if (rates.stall > 1)
        rates.stall = 1;
    return rates;
}

struct rates port_rates(const struct fabric *fabric, const struct port *port, enum scope scope)
{
    struct counter_deltas spare;
    if (scope == SCOPE_INTERVAL && port->activity && port->sampled >= fabric->sweeps)
        return port->latest;
    return delta_rates(port_deltas(fabric, port, scope, &spare), port);
}

double link_traffic(const struct fabric *fabric, const struct port *port, enum scope scope)
{
    struct rates rates = port_rates(fabric, port, scope);
    if (isnan(rates.tx + rates.rx) && port->peer)
        rates = port_rates(fabric, port->peer, scope);
    return rates.tx + rates.rx;
}

double cable_traffic(const struct fabric *fabric, const struct port *port, enum scope scope)
{
    if (!port->plane || !cable_first_up(port))
        return link_traffic(fabric, port, scope);
    double traffic = 0;
    FOR_EACH_PLANE (plane, port)
        if (port_has_link(plane))
            traffic += link_traffic(fabric, plane, scope);
    return traffic;
}

struct rates cable_rates(const struct fabric *fabric, const struct port *port, enum scope scope)
{
    if (!port->plane || !cable_first_up(port))
        return port_rates(fabric, port, scope);
    struct rates sum = {.ratio = NAN, .waiting = NAN, .stall = NAN};
    FOR_EACH_PLANE (plane, port) {
        struct rates rates = port_rates(fabric, plane, scope);
        if (!port_has_link(plane) && isnan(rates.tx_bytes))
            continue;
        sum.tx += rates.tx;
        sum.rx += rates.rx;
        sum.tx_bytes += rates.tx_bytes;
        sum.rx_bytes += rates.rx_bytes;
        sum.ratio = fmax(sum.ratio, rates.ratio);
        sum.waiting = fmax(sum.waiting, rates.waiting);
        sum.stall = fmax(sum.stall, rates.stall);
    }
    double capacity = cable_capacity(port);
    sum.load = sum.tx > capacity ? 1 : sum.tx / capacity;
    return sum;
}

bool link_was_steady(const struct fabric *fabric, const struct port *port, enum scope scope)
{
    struct counter_deltas spare;
    micros span = port_deltas(fabric, port, scope, &spare)->span;
    micros changed = MAX(port_outages(port)->last, port->state_since);
    if (!port_is_up(port))
        return false;
    return !span || !changed || changed < port->activity->counter_state.time - span;
}

struct time_shares rates_time_shares(const struct rates *rates, const struct port *port)
{
    enum { QUANTUM_TICK = 8, OLDER_TICK = 128, USUAL_PACKET = 4096 }; /* bytes */
    double load = rates->load, stall = rates->stall;
    unsigned speed = isnan(stall) ? link_active(port, SPEED) : 0;
    double tick = speed && speed < SPEED_HDR ? OLDER_TICK : QUANTUM_TICK;
    /* With no rates, a port is taken to be busy all the time if it waits much, and else idle. */
    if (isnan(load) && isnan(stall)) {
        double waited = rates->ratio * tick / USUAL_PACKET;
        stall = waited / (1 + waited);
        load = fmin(stall, 1 - stall);
    } else if (isnan(stall)) {
        stall =
            isnan(rates->waiting) ? 0 : fmin(rates->waiting * tick / link_capacity(port), 1 - load);
    }
    return (struct time_shares){load > 0 ? (float)load : 0, stall > 0 ? (float)stall : 0};
}

bool rates_congested(const struct rates *rates, const struct policy *policy)
{
    return rates->ratio >= policy->congestion_threshold && rates->waiting >= LEAST_WAITING;
}

double port_retransmission(const struct port *port)
{
    return fmax(port_attribute(port, MAX_RETRANSMISSION), 0);
}

/* The errors of a gap are first judged a whole interval after they are found, however long. */
bool errors_are_held(const struct fabric *fabric, micros time)
{
    bool awaits_judgement = fabric->restarted && time >= fabric->restarted && fabric->sweeps <= 2;
    return awaits_judgement || fabric->now - time <= ERROR_HOLD;
}

counter_set port_alarming_errors(const struct fabric *fabric, const struct port *port)
{
    const struct counter_state *counter_state =
        port->activity ? &port->activity->counter_state : NULL;
    counter_set alarming = 0;
    if (!counter_state || !counter_state->errors)
        return 0;
    FOR_EACH_COUNTER (counter, policy_checked_errors(fabric->policy)) {
        const struct error_growth *errors = &counter_state->errors[counter];
        if (errors->burst > fabric->policy->error_threshold[counter] &&
            errors_are_held(fabric, errors->last))
            alarming |= COUNTER_BIT(counter);
    }
    return alarming;
}
