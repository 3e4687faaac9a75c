#include "core/model/figures.h"

#include <math.h>

/* Ticks a second. A port that waits less is near idle, whatever its ratio. */
#define LEAST_WAITING 100000

bool port_is_stale(const struct fabric *fabric, const struct port *port)
{
    return port->activity && (port->sampled < fabric->sweeps || fabric->phase == PHASE_LOST);
}

const struct tally *port_tally(const struct fabric *fabric, const struct port *port,
                               enum scope scope, struct tally *spare)
{
    static const struct tally nothing;
    if (!port->activity)
        return &nothing;
    const struct meter *meter = &port->activity->meter;
    if (scope == SCOPE_INTERVAL)
        return port->sampled < fabric->sweeps ? &nothing : &meter->interval;
    if (scope == SCOPE_MARK)
        return &meter->since_mark;
    *spare = meter_lifetime(meter);
    return spare;
}

double tally_count(const struct tally *tally, enum counter counter)
{
    return tally->known & COUNTER_BIT(counter) ? (double)tally->count[counter] : NAN;
}

double tally_rate(const struct tally *tally, enum counter counter)
{
    return tally->span ? tally_count(tally, counter) / to_seconds(tally->span) : NAN;
}

double tally_sum(const struct tally *tally, counter_set counters)
{
    counters &= tally->known | tally->at_least;
    double sum = counters ? 0 : NAN;
    FOR_EACH_COUNTER (counter, counters)
        if (tally->count[counter])
            sum += (double)tally->count[counter];
    return sum;
}

/* Quantum switches, the first with HDR, tick by the port; older ones by the lane. */
static double bytes_a_tick(const struct port *port)
{
    double tick = node_is_switch(port->node) ? port_attribute(port, SAMPLE_TICK) : NAN;
    bool by_port = port->info.lanes[SPEED].supported >= SPEED_HDR || tick == 7;
    return (tick + 1) * (by_port ? 1 : width_lane_count(link_active(port, WIDTH)));
}

struct figures tally_figures(const struct tally *tally, const struct port *port)
{
    double capacity = link_capacity(port), packets = tally_count(tally, XMIT_PACKETS);
    struct figures figures = {
        .tx = tally_rate(tally, XMIT_DATA) * BYTES_A_WORD,
        .rx = tally_rate(tally, RCV_DATA) * BYTES_A_WORD,
        .tx_bytes = tally_count(tally, XMIT_DATA) * BYTES_A_WORD,
        .rx_bytes = tally_count(tally, RCV_DATA) * BYTES_A_WORD,
        /* A port that waits and sends nothing is the most congested of all. */
        .ratio = tally_count(tally, XMIT_WAIT) / (packets < 1 ? 1 : packets),
        .waiting = tally->span ? tally_rate(tally, XMIT_WAIT) : tally_count(tally, XMIT_WAIT),
        .stall = tally_rate(tally, XMIT_WAIT) * bytes_a_tick(port) / capacity,
    };
    if (figures.tx > capacity * LOAD_TOLERANCE)
        figures.tx = NAN;
    if (figures.rx > capacity * LOAD_TOLERANCE)
        figures.rx = NAN;
    figures.load = figures.tx > capacity ? 1 : figures.tx / capacity;
    if (figures.stall > 1)
        figures.stall = 1;
    return figures;
}

struct figures port_figures(const struct fabric *fabric, const struct port *port, enum scope scope)
{
    struct tally spare;
    if (scope == SCOPE_INTERVAL && port->activity && port->sampled >= fabric->sweeps)
        return port->latest;
    return tally_figures(port_tally(fabric, port, scope, &spare), port);
}

double link_traffic(const struct fabric *fabric, const struct port *port, enum scope scope)
{
    struct figures figures = port_figures(fabric, port, scope);
    if (isnan(figures.tx + figures.rx) && port->peer)
        figures = port_figures(fabric, port->peer, scope);
    return figures.tx + figures.rx;
}

struct shares figures_shares(const struct figures *figures, const struct port *port)
{
    enum { QUANTUM_TICK = 8, OLDER_TICK = 128, USUAL_PACKET = 4096 }; /* bytes */
    double tick = link_active(port, SPEED) && link_active(port, SPEED) < SPEED_HDR ? OLDER_TICK
                                                                                   : QUANTUM_TICK;
    double load = figures->load, stall = figures->stall,
           waited = figures->ratio * tick / USUAL_PACKET;
    /* With no rates, a port is taken to be busy all the time if it waits much, and else idle. */
    if (isnan(load) && isnan(stall)) {
        stall = waited / (1 + waited);
        load = fmin(stall, 1 - stall);
    } else if (isnan(stall)) {
        stall = isnan(figures->waiting)
                    ? 0
                    : fmin(figures->waiting * tick / link_capacity(port), 1 - load);
    }
    return (struct shares){(float)fmax(load, 0), (float)fmax(stall, 0)};
}

bool figures_congested(const struct figures *figures, const struct policy *policy)
{
    return figures->ratio >= policy->congestion_threshold && figures->waiting >= LEAST_WAITING;
}

double port_retransmission(const struct port *port)
{
    return fmax(port_attribute(port, MAX_RETRANSMISSION), 0);
}

counter_set port_alarming_errors(const struct fabric *fabric, const struct port *port)
{
    const struct meter *meter = port->activity ? &port->activity->meter : NULL;
    counter_set alarming = 0;
    if (!meter || !meter->errors)
        return 0;
    FOR_EACH_COUNTER (counter, policy_judged_errors(fabric->policy)) {
        const struct error_growth *errors = &meter->errors[counter];
        if (errors->burst > fabric->policy->error_threshold[counter] &&
            fabric->now - errors->last <= ERROR_HOLD)
            alarming |= COUNTER_BIT(counter);
    }
    return alarming;
}
