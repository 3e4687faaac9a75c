/* The one way in: hands each reading to the part of the fabric that it changes. */
#include "core/findings/diagnose.h"
#include "core/findings/rules/rules.h"
#include "core/key_frame/saved_state.h"
#include "core/model/names.h"
#include "core/model/own_gap.h"
#include "core/model/restart.h"
#include "core/model/sending.h"
#include "core/model/sensors.h"
#include "core/model/update.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_CLOCK_STEP (2 * SECOND)

static void apply_phase(struct fabric *fabric, const struct reading *reading)
{
    enum phase phase = MIN(reading->phase.phase, PHASE_STALLED);
    bool is_lost = phase == PHASE_LOST && fabric->phase != PHASE_LOST;
    if (is_lost) {
        fabric_note(fabric, EVENT_NOTE, NULL, "%s", reading->phase.text);
        fabric->adapter_outage = (struct downtime){MAX(fabric->now, 1)};
    }
    if (phase == PHASE_DISCOVERING && fabric->phase == PHASE_LOST) {
        fabric_note(fabric, EVENT_NOTE, NULL, "The adapter is back.");
        begin_rediscovery(fabric);
    }
    fabric->phase = phase;
    text_clean(fabric->phase_text, sizeof fabric->phase_text, reading->phase.text);
    if (is_lost && fabric->sweeps)
        fabric_diagnose(fabric, SCOPE_INTERVAL);
    fabric->version++;
}

/* The time of day and the steady clock keep pace, unless somebody sets the former. */
static void note_clock_step(struct fabric *fabric, const struct reading *reading)
{
    micros step = reading->sweep.wall - fabric_wall(fabric, reading->time);
    bool has_stepped = fabric->sweep.wall && reading->sweep.wall && llabs(step) > LEAST_CLOCK_STEP;
    fabric->clock_step = has_stepped ? step : 0;
    if (has_stepped)
        fabric_note(fabric, EVENT_NOTICE, NULL, "The host's clock was set %s by %s.",
                    step > 0 ? "forward" : "back", text_duration(llabs(step)).s);
}

static void apply_sweep(struct fabric *fabric, const struct reading *reading)
{
    note_clock_step(fabric, reading);
    bool is_first = fabric->sweeps++ == 0;
    if (is_first && !fabric->restarted)
        fabric->started = fabric->now;
    if (fabric->is_rediscovering)
        end_rediscovery(fabric);
    fabric->sweep = reading->sweep;
    fabric->wall_offset = reading->sweep.wall - reading->time;
    index_update_order(fabric);
    update_port_statuses(fabric);
    index_update_order(fabric); /* It has work only if a node was replaced. */

    end_retrainings(fabric);
    fabric_select_ports(fabric);
    log_pending_link_ups(fabric);
    update_switch_downtimes(fabric);
    if (fabric->rediscovered)
        end_pma_timeouts(fabric, rule_ports(fabric, &unreachable_rule));
    detect_rerouting(fabric);
    sending_end_sweep(fabric);
    if (is_first)
        fabric->started = fabric->marked = fabric->now;
    shares_end_sweep(fabric, rule_ports(fabric, &interference_rule));
    /* Without an interval, what rests on rates would seem to end, and then begin again. */
    if (!is_first || !fabric->restarted)
        fabric_diagnose(fabric, SCOPE_INTERVAL);
    event_log_end_sweep(fabric->events);
    fabric->previous_sweep = fabric->now;
}

static void emit_sm_change(struct fabric *fabric, const struct port *port, enum event_cause cause)
{
    struct event event = event_about(fabric, EVENT_SM_CHANGED, port, port_label(port).s);
    event.cause = cause;
    fabric_emit(fabric, &event, NULL);
}

static void apply_sm(struct fabric *fabric, const struct reading *reading)
{
    const struct port *master =
        reading->sm == SM_MASTER ? fabric_ensure_port(fabric, reading->key) : NULL;
    if (fabric->sm != SM_UNKNOWN && master && (fabric->sm != SM_MASTER || master != fabric->master))
        emit_sm_change(fabric, master, EVENT_CAUSE_NONE);
    else if (fabric->sm == SM_MASTER && !master)
        emit_sm_change(fabric, fabric->master, EVENT_CAUSE_SM_LOST);
    if (master && fabric->sm == SM_ABSENT) {
        fabric->sm_since = fabric->now;
        FOR_EACH_PORT_IN (port, &fabric->ports)
            port->left_inactive = false;
    }
    fabric->sm = master ? SM_MASTER : SM_ABSENT;
    if (master)
        fabric->master = master;
}

/* A discard reason counts if it grew. At first, any counts but that of an inactive port. */
static bool explains_discards(const struct port *port, const struct attribute_value *value)
{
    if (value->id < INACTIVE_DISCARDS || value->id > HOQ_DISCARDS)
        return false;
    double before = port_attribute(port, value->id);
    return isnan(before) ? value->whole && value->id != INACTIVE_DISCARDS
                         : (double)value->whole > before;
}

static void apply_attribute(struct fabric *fabric, struct port *port, const struct reading *reading)
{
    const struct attribute_value *value = &reading->attribute;
    if (explains_discards(port, value))
        port->discard_reason = value->id;
    if (value->id == DOWN_REASON)
        note_down_reason(port, value->whole);
    if (value->id == CABLE_SERIAL)
        note_cable_serial(port, value->text);
    if (value->id == POWER_SUPPLIES)
        note_power_supplies(fabric, port, value->text);
    if (value->id == JOBS)
        sending_note_jobs(port->node, value->text);
    fabric->has_jobs |= value->id == JOBS;
    if (attribute_is_of_phy(value->id)) {
        port->phy = port->phy ? port->phy : NEW(struct phy);
        phy_take(port->phy, &port->attributes, value, reading->time, link_capacity(port) * 8);
        index_phy_changed(port);
    }
    attributes_put(attribute_specs[value->id].owner == OF_NODE ? &port->node->attributes
                                                               : &port->attributes,
                   value);
    index_attribute_changed(port, value);
}

static void apply_origin(struct fabric *fabric, const struct reading *reading)
{
    fabric_clear(fabric);
    fabric->origin = reading->origin;
    text_clean(fabric->origin.label, sizeof fabric->origin.label, reading->origin.label);
}

static void apply_mark(struct fabric *fabric, const struct reading *reading)
{
    fabric_mark(fabric);
    fabric_forget_ended(fabric);
}

/* Such a reading is for the fabric's owner, who reports on a command or chooses the policy. */
static void apply_nothing(struct fabric *fabric, const struct reading *reading)
{
}

static void apply_groups(struct fabric *fabric, const struct reading *reading)
{
    fabric->groups = reading->groups;
}

static void apply_named_adapter(struct fabric *fabric, const struct reading *reading)
{
    assert(reading->named_adapter.place < MAX_NAMED_ADAPTERS);
    struct named_adapter *adapter = &fabric->named_adapters[reading->named_adapter.place];
    *adapter = reading->named_adapter;
    text_clean(adapter->name, sizeof adapter->name, reading->named_adapter.name);
}

static void apply_logged(struct fabric *fabric, const struct reading *reading)
{
    struct log_entry entry = reading->logged;
    assert(entry.event < LOG_EVENT_COUNT);
    text_clean(entry.name, sizeof entry.name, reading->logged.name);
    text_clean(entry.detail, sizeof entry.detail, reading->logged.detail);
    VECTOR_ADD(&fabric->log, entry);
}

static void apply_unresponsive(struct fabric *fabric, const struct reading *reading)
{
    update_unresponsive(fabric, fabric_ensure_port(fabric, reading->key), reading);
}

static void apply_unjudged(struct fabric *fabric, const struct reading *reading)
{
    struct unjudged clean = {0};
    text_clean(clean.what, sizeof clean.what, reading->unjudged.what);
    text_clean(clean.next, sizeof clean.next, reading->unjudged.next);
    /* A damaged recording may lack either sentence. */
    if (clean.what[0] && clean.next[0])
        VECTOR_ADD(&fabric->unjudged, clean);
}

static void apply_note(struct fabric *fabric, const struct reading *reading)
{
    const struct port *port = fabric_port(fabric, reading->key);
    fabric_note(fabric, reading->note.important ? EVENT_NOTICE : EVENT_NOTE, port, "%s%s%s",
                port ? port_label(port).s : "", port ? ": " : "", reading->note.text);
}

static void apply_node(struct fabric *fabric, struct node *node, const struct reading *reading)
{
    bool is_new = node->info.type == NODE_UNKNOWN;
    if (source_traits(fabric)->sees_own_host)
        own_gap_note_announcement(fabric, node, reading);
    node->info = reading->node;
    if (is_new)
        index_node_identified(fabric, node);
}

static void apply_description(struct fabric *fabric, struct node *node,
                              const struct reading *reading)
{
    char description[DESCRIPTION_SIZE] = "";
    text_clean(description, sizeof description, reading->description);
    if (strcmp(description, node->description) != 0) {
        memcpy(node->description, description, sizeof description);
        node_rename(fabric, node);
        index_mark_stale(fabric, STALE_ORDER | STALE_STATUSES);
    }
}

static void set_exit(struct node *node, unsigned lid, uint8_t exit)
{
    if (lid > MAX_UNICAST_LID)
        return;
    while (node->forwarding.count <= lid)
        VECTOR_ADD(&node->forwarding, 0);
    node->forwarding.items[lid] = exit ? exit : NO_EXIT;
}

static void apply_forward(struct fabric *fabric, struct node *node, const struct reading *reading)
{
    set_exit(node, reading->forwarded_lid, reading->key.port);
}

static void apply_table(struct fabric *fabric, struct node *node, const struct reading *reading)
{
    for (unsigned i = 0; i < LIDS_A_BLOCK; i++)
        set_exit(node, reading->table.block * LIDS_A_BLOCK + i, reading->table.exits[i]);
    shares_note_block(fabric, node, reading->table.block);
}

static void apply_tables_read(struct fabric *fabric, const struct reading *reading)
{
    fabric->routing.read = reading->tables.read;
    fabric->routing.total = reading->tables.total;
    FOR_EACH (node, &fabric->nodes)
        if (!reading->tables.read)
            (*node)->forwarding.count = 0;
    if (reading->tables.read >= reading->tables.total) {
        index_update_order(fabric);
        fabric_check_routes(fabric);
    }
}

static void apply_local(struct fabric *fabric, struct port *port, const struct reading *reading)
{
    fabric->local = port;
}

static void apply_port(struct fabric *fabric, struct port *port, const struct reading *reading)
{
    update_port_info(fabric, port, &reading->port);
}

static void apply_link(struct fabric *fabric, struct port *port, const struct reading *reading)
{
    struct port *peer = fabric_ensure_port(fabric, reading->peer);
    if (peer)
        update_link(fabric, port, peer);
}

static void apply_agent(struct fabric *fabric, struct port *port, const struct reading *reading)
{
    struct reachability *reachability = port_reachability(port);
    /* Another tool found the node by a path, and does not say which. */
    reachability->reachable |= source_traits(fabric)->is_imported;
    if (reading->answers)
        reachability->pma_timeout_since = 0;
    else if (!reachability->pma_timeout_since)
        reachability->pma_timeout_since = MAX(fabric->now, 1);
}

static void apply_counters(struct fabric *fabric, struct port *port, const struct reading *reading)
{
    if (port->activity && port->activity->counter_state.time < fabric->restarted)
        update_counters_after_gap(fabric, port, reading);
    else
        update_counters(fabric, port, reading);
}

static void apply_cleared(struct fabric *fabric, struct port *port, const struct reading *reading)
{
    if (port->activity)
        counter_state_cleared(&port->activity->counter_state, reading->cleared.narrow,
                              reading->cleared.wide, reading->cleared.carry);
}

/* Just one function is set. The node or port that the reading names is added if it is new. */
struct handler {
    void (*of_fabric)(struct fabric *fabric, const struct reading *reading);
    void (*of_node)(struct fabric *fabric, struct node *node, const struct reading *reading);
    void (*of_port)(struct fabric *fabric, struct port *port, const struct reading *reading);
    bool keeps_layout; /* It leaves the layout alone, or marks any change itself. */
};

#define KEEPS_LAYOUT .keeps_layout = true

/* This is a switch statement so that a kind with no handler does not compile. */
static struct handler handler_of(enum reading_kind kind)
{
    // clang-format off
    switch (kind) {
    case READING_ORIGIN:      return (struct handler){.of_fabric = apply_origin};
    case READING_RESTART:     return (struct handler){.of_fabric = restart_watching};
    case READING_FORGET:      return (struct handler){.of_fabric = forget_link};
    case READING_VERIFIED:    return (struct handler){.of_fabric = note_verified_link};
    case READING_PHASE:       return (struct handler){.of_fabric = apply_phase};
    case READING_SWEEP:       return (struct handler){.of_fabric = apply_sweep, KEEPS_LAYOUT};
    case READING_MARK:        return (struct handler){.of_fabric = apply_mark};
    case READING_RUN_END:     return (struct handler){.of_fabric = apply_nothing};
    case READING_SITE:
    case READING_SILENCES:    return (struct handler){.of_fabric = apply_nothing, KEEPS_LAYOUT};
    case READING_SAVED_STATE: return (struct handler){.of_fabric = saved_state_apply};
    case READING_SM:          return (struct handler){.of_fabric = apply_sm};
    case READING_GROUPS:      return (struct handler){.of_fabric = apply_groups};
    case READING_NAMED_ADAPTER: return (struct handler){.of_fabric = apply_named_adapter};
    case READING_LOGGED:      return (struct handler){.of_fabric = apply_logged, KEEPS_LAYOUT};
    case READING_UNRESPONSIVE: return (struct handler){.of_fabric = apply_unresponsive};
    case READING_UNJUDGED:    return (struct handler){.of_fabric = apply_unjudged};
    case READING_NOTE:        return (struct handler){.of_fabric = apply_note, KEEPS_LAYOUT};
    case READING_NODE:        return (struct handler){.of_node = apply_node};
    case READING_DESCRIPTION: return (struct handler){.of_node = apply_description};
    case READING_FORWARD:     return (struct handler){.of_node = apply_forward};
    case READING_TABLE:       return (struct handler){.of_node = apply_table, KEEPS_LAYOUT};
    case READING_TABLES_READ: return (struct handler){.of_fabric = apply_tables_read};
    case READING_LOCAL:       return (struct handler){.of_port = apply_local};
    case READING_PORT:        return (struct handler){.of_port = apply_port};
    case READING_LINK:        return (struct handler){.of_port = apply_link};
    case READING_PATH:        return (struct handler){.of_port = update_path};
    case READING_AGENT:       return (struct handler){.of_port = apply_agent};
    case READING_COUNTERS:    return (struct handler){.of_port = apply_counters, KEEPS_LAYOUT};
    case READING_SAMPLE_OMITTED: return (struct handler){.of_port = hold_rates, KEEPS_LAYOUT};
    case READING_GROWTH:      return (struct handler){.of_port = update_counters, KEEPS_LAYOUT};
    case READING_FOCUS_SAMPLE: return (struct handler){.of_port = update_trace, KEEPS_LAYOUT};
    case READING_CLEARED:     return (struct handler){.of_port = apply_cleared, KEEPS_LAYOUT};
    case READING_RETRAINING:  return (struct handler){.of_port = plan_retraining};
    case READING_ATTRIBUTE:   return (struct handler){.of_port = apply_attribute, KEEPS_LAYOUT};
    }
    // clang-format on
    abort();
}

void fabric_apply(struct fabric *fabric, const struct reading *reading)
{
    struct handler handler = handler_of(reading->kind);
    fabric->now = MAX(fabric->now, reading->time);
    if (!handler.keeps_layout)
        index_layout_changed(fabric);
    if (handler.of_fabric) {
        handler.of_fabric(fabric, reading);
    } else if (handler.of_node) {
        struct node *node = fabric_ensure_node(fabric, reading->key.guid);
        if (node)
            handler.of_node(fabric, node, reading);
    } else {
        struct port *port = fabric_ensure_port(fabric, reading->key);
        if (port)
            handler.of_port(fabric, port, reading);
    }
}

static void accept_reading(void *fabric, const struct reading *reading)
{
    fabric_apply(fabric, reading);
}

struct sink fabric_sink(struct fabric *fabric)
{
    return (struct sink){accept_reading, fabric};
}
