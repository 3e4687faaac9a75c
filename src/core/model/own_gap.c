#include "core/model/own_gap.h"

#include "core/model/names.h"
#include "core/model/update.h"

void own_gap_begin(struct fabric *fabric)
{
    FOR_EACH_PORT_IN (port, &fabric->ports)
        port->recabled = true;
}

static void note_reload(const struct fabric *fabric, struct node *node)
{
    FOR_EACH_PORT (port, node) {
        if (port_has_link(port))
            count_latest_drop(port_ensure_outages(port));
        port_ensure_outages(port)->is_judged = true;
        port_ensure_outages(port)->uncounted = 0;
        port_ensure_outages(port)->was_reloaded = port->activity != NULL;
        /* The link went with its driver, so it is no outage if it is not back yet. */
        index_link_changed(port);
        port->info.state = STATE_DOWN;
        port->state_since = fabric->now;
    }
}

void own_gap_note_announcement(struct fabric *fabric, struct node *node,
                               const struct reading *reading)
{
    struct port *port = node_port(node, reading->key.port);
    uint32_t before = node->info.driver_load, now = reading->node.driver_load;
    if (!port || !port->recabled)
        return;
    port->recabled = false;
    index_mark_stale(fabric, STALE_STATUSES);
    if (before && now && before != now)
        note_reload(fabric, node);
}

static uint64_t sampled_total(const struct counter_sample *sample, enum counter counter)
{
    return MAX(sample->narrow.value[counter], sample->wide.value[counter]);
}

/* A tool that clears the error counters leaves the traffic running on, and a reset does not. */
static bool was_reset(const struct counter_state *before, const struct counter_sample *sample)
{
    counter_set fell = 0;
    FOR_EACH_COUNTER (counter, before->nonzero & (sample->narrow.present | sample->wide.present))
        if (sampled_total(sample, counter) < counter_state_total(before, counter))
            fell |= COUNTER_BIT(counter);
    bool has_run_on = before->nonzero & COUNTER_BIT(XMIT_DATA) && !(fell & TRAFFIC_COUNTERS) &&
                      sampled_total(sample, XMIT_DATA) > counter_state_total(before, XMIT_DATA);
    return fell && !has_run_on;
}

void own_gap_excuse_training(struct fabric *fabric, struct port *port,
                             const struct counter_sample *sample)
{
    struct counter_state *before = &port->activity->counter_state;
    bool is_reset = was_reset(before, sample);
    if (!is_reset && !port_outages(port)->was_reloaded)
        return;
    fabric_note(fabric, EVENT_NOTE, port, "%s was %s, so its errors are counted afresh.",
                port_label(port).s, is_reset ? "reset" : "restarted");
    uint64_t drops = sampled_total(sample, LINK_DOWNED);
    if (drops < counter_state_total(before, LINK_DOWNED))
        counter_state_cleared(before, COUNTER_BIT(LINK_DOWNED), COUNTER_BIT(LINK_DOWNED), false);
    drops -= counter_state_total(before, LINK_DOWNED);
    counter_set still_compared = drops >= TOO_MANY_FOR_TRAINING ? COUNTER_BIT(LINK_DOWNED) : 0;
    before->narrow_present &= still_compared;
    before->wide_present &= still_compared;
    port_ensure_outages(port)->was_reloaded = false;
    port_ensure_outages(port)->excuse = EXCUSE_REBOOT;
}

static uint16_t whole_minutes(micros span)
{
    return (uint16_t)CLAMP((span + MINUTE - SECOND) / MINUTE, 0, UINT16_MAX);
}

void own_gap_judge_drops(struct port *port, bool are_scattered)
{
    const struct counter_state *counter_state = &port->activity->counter_state;
    struct outages *outages = port_ensure_outages(port);
    if (outages->last < counter_state->time)
        return;
    if (are_scattered) {
        /* They are most likely long past, and so neither raise an alarm nor begin a flap. */
        outages->last = outages->before = counter_state->time - counter_state->interval.span;
        outages->drops = (struct drops){0};
        outages->is_judged = true;
    } else {
        count_latest_drop(outages);
        outages->unwatched_minutes = whole_minutes(counter_state->interval.span);
    }
}

/* A port that was up before the gap, and is down after it, may have gone at any time in it. */
static void date_outage(const struct fabric *fabric, struct port *port)
{
    micros sampled = port->activity ? port->activity->counter_state.time : NEVER;
    if (sampled < fabric->restarted && port_outages(port)->last >= fabric->restarted)
        port_ensure_outages(port)->unwatched_minutes =
            whole_minutes(port_outages(port)->last - sampled);
}

static bool is_announced(const struct node *node)
{
    FOR_EACH_PORT (port, node)
        if (!port->recabled)
            return true;
    return false;
}

/*
 * An adapter may have been taken out, or left out of -C. That is no outage, and the node is then
 * listed nowhere, as one whose cables have all moved. A lone port is taken for one without a cable.
 */
static void retire_unannounced(struct fabric *fabric, struct port *port)
{
    index_link_changed(port);
    port->info.state = STATE_DOWN;
    port->was_up = !is_announced(port->node);
    index_mark_stale(fabric, STALE_ORDER | STALE_STATUSES);
}

void own_gap_end(struct fabric *fabric)
{
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        if (port->recabled)
            retire_unannounced(fabric, port);
        else
            date_outage(fabric, port);
    }
}
