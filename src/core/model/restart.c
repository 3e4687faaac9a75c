/*
 * Carries a fabric over a gap in watching. The new walk knows nothing of the old one, so it reports
 * only what it finds. Whatever it does not confirm by the first sweep has ended.
 */
#include "core/model/restart.h"

#include "core/model/downtime.h"
#include "core/model/drops.h"
#include "core/model/names.h"
#include "core/model/own_gap.h"
#include "core/model/sensors.h"
#include "core/model/update.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* After a longer gap, bit errors are measured afresh, since an average hides the present. */
#define LONGEST_GAP_IN_A_WINDOW (5 * MINUTE)

void begin_rediscovery(struct fabric *fabric)
{
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        if (port->unresponsive)
            port->unresponsive->is_unconfirmed = true;
        if (port->reachability)
            port->reachability->reachable = false;
    }
    if (fabric->adapter_outage.since && !fabric->adapter_outage.until)
        fabric->adapter_outage.until = fabric->now;
    fabric->is_rediscovering = true;
    fabric->rediscovered = fabric->now;
    index_mark_stale(fabric, STALE_STATUSES);
}

/* A port whose cable has moved is taken for down with its former peer, though it was read up. */
static void restore_moved_end(struct port *port)
{
    const struct port *peer = port->peer;
    const struct reachability *reachability = port_base(port)->reachability;
    bool is_assumed_down = port->info.state == STATE_DOWN && !port->info.physical;
    if (!is_assumed_down || !peer || !port_has_link(peer) || !reachability ||
        !reachability->reachable)
        return;
    port->info.state = peer->info.state;
    port->info.physical = peer->info.physical;
}

void end_rediscovery(struct fabric *fabric)
{
    static const struct reading answers = {READING_UNRESPONSIVE};
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        if (port->unresponsive && port->unresponsive->is_unconfirmed)
            update_unresponsive(fabric, port, &answers);
        restore_moved_end(port);
    }
    if (source_traits(fabric)->sees_own_host)
        own_gap_end(fabric);
    fabric->is_rediscovering = false;
    index_layout_changed(fabric);
}

void end_pma_timeouts(struct fabric *fabric, const port_list *candidates)
{
    FOR_EACH_PORT_IN (base_port, candidates) {
        struct reachability *reachability = base_port->reachability;
        if (!reachability || !reachability->pma_timeout_since ||
            reachability->pma_timeout_since >= fabric->rediscovered)
            continue;
        FOR_EACH_PORT (port, base_port->node)
            if (port_base(port) == base_port && port->activity &&
                port->activity->counter_state.time > fabric->rediscovered)
                reachability->pma_timeout_since = 0;
    }
}

/* Nothing would ever replace what the new run does not read, so an alarm on it would never end. */
static void drop_unrenewed(struct fabric *fabric, const struct run_setup *setup)
{
    bool reads_less = setup->health < fabric->origin.setup.health;
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        if (!reads_less && (setup->health || !port->phy))
            continue;
        free(port->phy);
        free(port->attributes.bytes);
        port->phy = NULL;
        port->attributes = (struct attributes){0};
        index_health_dropped(port);
    }
    FOR_EACH (node, &fabric->nodes) {
        if (attributes_text(&(*node)->attributes, JOBS).length)
            attributes_put(&(*node)->attributes, &(struct attribute_value){JOBS, .text = ""});
        if (!setup->health)
            forget_sensors(*node);
    }
    memset(fabric->named_adapters, 0, sizeof fabric->named_adapters);
    fabric->routing.read = fabric->routing.total = 0;
    if (!setup->checks_routes) {
        fabric->routing.checked = 0;
        fabric->routing.findings.count = fabric->routing.routes.count = 0;
    }
}

void restart_watching(struct fabric *fabric, const struct reading *reading)
{
    if (fabric->sweep.wall)
        fabric_note(fabric, EVENT_NOTE, NULL, "Watching goes on after a gap of %s.",
                    text_duration(fabric->now - fabric->previous_sweep).s);
    drop_unrenewed(fabric, &reading->origin.setup);
    fabric->origin = reading->origin;
    text_clean(fabric->origin.label, sizeof fabric->origin.label, reading->origin.label);

    /* Sweeps are counted afresh, so that every output waits for a whole interval of this run. */
    fabric->sweeps = fabric->resumed = 0;
    fabric->has_interval = false;
    fabric->phase = PHASE_DISCOVERING;
    fabric->started = fabric->marked = fabric->restarted = MAX(fabric->now, 1);
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        port->sampled = 0;
        if (fabric->now - fabric->previous_sweep > LONGEST_GAP_IN_A_WINDOW)
            phy_invalidate(port->phy);
        if (!port->activity)
            continue;
        history_clear(&port->activity->history);
        port->activity->peaks = (struct peaks){NAN, NAN, NAN};
        counter_state_mark(&port->activity->counter_state);
    }
    index_abandon_sweep(fabric);
    fabric->version++;
    begin_rediscovery(fabric);
    if (source_traits(fabric)->sees_own_host)
        own_gap_begin(fabric);
}

/* The errors of a long gap all come in one sample, and a trickle must not pass for a burst. */
static void suppress_trickle(struct counter_state *counter_state, counter_set counters)
{
    double hours = (double)counter_state->interval.span / HOUR, errors = 0;
    FOR_EACH_COUNTER (counter, counters)
        errors += (double)counter_state_growth(counter_state, counter);
    if (hours <= 1 || errors > hours * TRICKLE)
        return;
    FOR_EACH_COUNTER (counter, counters)
        counter_state_suppress(counter_state, counter);
}

/* The drops of a long gap are a flap only if two of them must have come close together. */
static bool are_scattered(const struct counter_state *counter_state)
{
    uint64_t stretches = counter_state->interval.span / FLAP_MEMORY;
    return stretches && counter_state_growth(counter_state, LINK_DOWNED) <= stretches + 1;
}

static void excuse_scattered_drops(struct port *port)
{
    const struct counter_state *counter_state = &port->activity->counter_state;
    if (counter_state_growth(counter_state, LINK_DOWNED) < 2 || !are_scattered(counter_state))
        return;
    port_ensure_outages(port)->drops = (struct drops){0};
    if (port->peer)
        port_ensure_outages(port->peer)->drops = (struct drops){0};
}

void update_counters_after_gap(struct fabric *fabric, struct port *port,
                               const struct reading *reading)
{
    struct counter_state *counter_state = &port->activity->counter_state;
    micros watched = counter_state->since_mark.span;
    const struct counter_sample *sample = &reading->counters;
    counter_set physical = policy_checked_errors(fabric->policy) & ~COUNTER_BIT(XMIT_DISCARDS);
    bool is_own = source_traits(fabric)->sees_own_host;
    if (is_own)
        own_gap_excuse_training(fabric, port, sample);
    struct counter_sample last = counter_state_last_sample(counter_state);
    /* Traffic that fell gives no rate anyway, and is kept as the sign of a reboot. */
    if (sample->narrow.value[XMIT_DATA] >= last.narrow.value[XMIT_DATA])
        counter_state->narrow_present &= ERROR_COUNTERS;
    if (sample->wide.value[XMIT_DATA] >= last.wide.value[XMIT_DATA])
        counter_state->wide_present &= ERROR_COUNTERS;
    update_counters(fabric, port, reading);
    suppress_trickle(counter_state, physical);
    suppress_trickle(counter_state, COUNTER_BIT(XMIT_DISCARDS));
    if (is_own)
        own_gap_judge_drops(port, are_scattered(counter_state));
    else
        excuse_scattered_drops(port);
    counter_state->interval.span = 0;
    counter_state->since_mark.span = watched;
    counter_state->since_mark.at_least &= ERROR_COUNTERS;
}

bool port_can_be_forgotten(const struct port *port)
{
    if (port->replaced)
        return false;
    if (!port->peer)
        return port_outages(port)->last && port_has_link(port);
    bool is_on_lost_switch =
        downtime_lasts(&port->node->downtime) || downtime_lasts(&port->peer->node->downtime);
    return is_on_lost_switch || port_outages(port)->last || port_status(port) == PORT_DOWN;
}

static void forget_outages(struct port *port)
{
    if (port->outages)
        *port->outages = (struct outages){.uncounted = port->outages->uncounted};
}

static void retire_port(struct port *port)
{
    index_link_changed(port);
    port->peer = NULL;
    port->recabled = true;
    /* If it comes back, what it counted while it was away is no news. */
    if (port->activity && port->out_of_reach) {
        struct counter_state *counter_state = &port->activity->counter_state;
        counter_state->narrow_present = counter_state->wide_present = 0;
    }
    FOR_EACH_PORT (other, port->node)
        if (other->peer)
            return;
    port->node->downtime = (struct downtime){0};
}

void forget_link(struct fabric *fabric, const struct reading *reading)
{
    struct port *port = fabric_port(fabric, reading->key);
    if (!port || !port_can_be_forgotten(port))
        return;
    struct port *peer = port->peer;
    fabric_note(fabric, EVENT_NOTE, port, "%s is forgotten, as the operator asked.",
                link_label(port).s);
    forget_outages(port);
    if (!peer)
        return;
    forget_outages(peer);
    if (link_is_up(port))
        return;
    /* A node that has no cable left, and that no path leads to, is then listed nowhere. */
    retire_port(port);
    retire_port(peer);
    index_mark_stale(fabric, STALE_ORDER | STALE_STATUSES);
}
