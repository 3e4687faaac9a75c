#include "core/key_frame/saved_state.h"

#include "core/findings/diagnose.h"
#include "core/findings/findings.h"
#include "core/findings/rules/rules.h"
#include "core/key_frame/state_codec.h"
#include "core/model/update.h"

/* Recordings store these numbers, so a new kind goes at the end. */
enum record_kind {
    OF_A_PORT,
    OF_ERRORS,
    OF_CARRIED,
    OF_PHY,
    OF_A_NODE,
    OF_A_FINDING,
    OF_THE_FABRIC,
    OF_SINCE, /* the `since_wall` of the finding before it */
    OF_DROPS,
    OF_RECENT_ERRORS,
    OF_SHARES, /* of the finding before it */
};

struct emitter {
    const struct fabric *fabric;
    const struct sink *sink;
    struct state_codec codec;
};

static void finish(struct emitter *emitter, enum record_kind record_kind, struct port_key key)
{
    struct reading reading = {READING_SAVED_STATE, emitter->fabric->now, key,
                              .saved_state = emitter->codec.saved_state};
    reading.saved_state.record_kind = record_kind;
    sink_put(emitter->sink, &reading);
    emitter->codec.at = emitter->codec.saved_state.count = 0;
}

static void emit_counter_state(struct emitter *emitter, const struct port *port,
                               const struct counter_state *counter_state)
{
    for (int counter = 0; counter_state->errors && counter < ERROR_COUNTER_COUNT; counter++) {
        struct error_growth errors = counter_state->errors[counter];
        if (!errors.since_start && !errors.narrow_lead)
            continue;
        state_codec_integer(&emitter->codec, counter, 0);
        state_codec_errors(&emitter->codec, &errors);
        finish(emitter, OF_ERRORS, port_key(port));
    }
    for (int counter = 0; counter_state->carried && counter < NARROW_COUNTER_COUNT; counter++)
        state_codec_integer(&emitter->codec, counter_state->carried[counter], 0);
    if (counter_state->carried)
        finish(emitter, OF_CARRIED, port_key(port));
}

static void emit_port(struct emitter *emitter, const struct port *port)
{
    struct port copy = *port;
    struct outages outages = *port_outages(port);
    struct reachability reachability =
        port->reachability ? *port->reachability : (struct reachability){0};
    struct unresponsive unresponsive =
        port->unresponsive ? *port->unresponsive : (struct unresponsive){0};
    /* The sample's age compresses better than its sweep, and the load need only be known or NaN. */
    copy.sampled =
        port->activity ? emitter->fabric->sweeps - MIN(port->sampled, emitter->fabric->sweeps) : 0;
    copy.latest.load *= 0;
    state_codec_port(&emitter->codec, &copy, &outages, &reachability, &unresponsive);
    finish(emitter, OF_A_PORT, port_key(port));
    if (outages.last || outages.cleared || outages.recabled || outages.was_reloaded ||
        port->answers_since) {
        state_codec_drops(&emitter->codec, &copy, &outages);
        finish(emitter, OF_DROPS, port_key(port));
    }
    if (port->activity && port->activity->recent_errors &&
        port->activity->recent_errors->times[0]) {
        state_codec_recent_errors(&emitter->codec,
                                  (struct recent_errors[]){*port->activity->recent_errors});
        finish(emitter, OF_RECENT_ERRORS, port_key(port));
    }
    if (port->activity)
        emit_counter_state(emitter, port, &port->activity->counter_state);
    if (port->phy) {
        state_codec_phy(&emitter->codec, (struct phy[]){*port->phy});
        finish(emitter, OF_PHY, port_key(port));
    }
}

void saved_state_emit(const struct fabric *fabric, const struct sink *sink)
{
    struct emitter emitter = {fabric, sink};
    FOR_EACH_PORT_IN (port, &fabric->ports)
        emit_port(&emitter, port);
    FOR_EACH (node, &fabric->nodes) {
        state_codec_node(&emitter.codec, (struct node[]){**node});
        finish(&emitter, OF_A_NODE, (struct port_key){(*node)->guid});
    }
    FOR_EACH (finding, &fabric->findings) {
        state_codec_finding(&emitter.codec, fabric, (struct finding[]){*finding});
        finish(&emitter, OF_A_FINDING, (struct port_key){0});
        state_codec_integer(&emitter.codec, finding_since_wall(fabric, finding), 0);
        finish(&emitter, OF_SINCE, (struct port_key){0});
        if (finding->kind == FINDING_OVERSUBSCRIBED && finding_shares(finding)) {
            struct root_evidence root = finding->evidence.root;
            state_codec_shares(&emitter.codec, root.shares);
            finish(&emitter, OF_SHARES, (struct port_key){0});
        }
    }
    state_codec_fabric(&emitter.codec, (struct fabric[]){*fabric});
    finish(&emitter, OF_THE_FABRIC, (struct port_key){0});
}

static void restore_port(struct state_codec *codec, struct port *port)
{
    struct reachability reachability =
        port->reachability ? *port->reachability : (struct reachability){0};
    struct outages outages = *port_outages(port);
    state_codec_port(codec, port, &outages, &reachability,
                     port->unresponsive ? port->unresponsive : &(struct unresponsive){0});
    if (port->reachability || reachability.pma_timeout_since)
        *port_reachability(port) = reachability;
    /* An older key frame has no OF_DROPS, so the outage before the last is taken for a drop. */
    outages.drops = (struct drops){outages.before, outages.before, outages.before != 0};
    if (port->outages || outages.last || outages.before || outages.planned || outages.since_mark ||
        outages.uncounted || outages.only_counted)
        *port_ensure_outages(port) = outages;
}

static void restore_counter_state(struct state_codec *codec, struct counter_state *counter_state)
{
    if (codec->saved_state.record_kind == OF_ERRORS) {
        counter_state->errors = counter_state->errors
                                    ? counter_state->errors
                                    : allocate(ERROR_COUNTER_COUNT, sizeof *counter_state->errors);
        state_codec_errors(
            codec, &counter_state->errors[state_codec_integer(codec, 0, ERROR_COUNTER_COUNT - 1)]);
        return;
    }
    counter_state->carried = counter_state->carried
                                 ? counter_state->carried
                                 : allocate(COUNTER_COUNT, sizeof *counter_state->carried);
    for (int counter = 0; counter < NARROW_COUNTER_COUNT; counter++)
        counter_state->carried[counter] = state_codec_integer(codec, 0, UINT64_MAX);
}

/* The fabric's own record comes last in a key frame, so all that is derived is rebuilt here. */
static void restore_fabric(struct state_codec *codec, struct fabric *fabric)
{
    state_codec_fabric(codec, fabric);
    fabric->sweeps = fabric->resumed = MAX(fabric->sweeps, 1);
    fabric->phase = PHASE_RUNNING;
    fabric->marked = fabric->now;
    if (!fabric->previous_sweep)
        fabric->previous_sweep = fabric->now;
    fabric->wall_offset = fabric->sweep.wall - fabric->previous_sweep;
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        port->sampled = port->activity ? fabric->sweeps - MIN(port->sampled, fabric->sweeps) : 0;
        port->replaced = port->node->replaced;
    }
    index_mark_stale(fabric, STALE_ORDER);
    index_update_order(fabric);
    fabric_select_ports(fabric);
    if (fabric->routing.checked)
        fabric_check_routes(fabric);
    fabric_restore_findings(fabric);
    fabric->events->forgotten = fabric->events->count;
    event_log_end_sweep(fabric->events);
}

void saved_state_apply(struct fabric *fabric, const struct reading *reading)
{
    saved_state_apply_shifted(fabric, reading, 0);
}

void saved_state_apply_shifted(struct fabric *fabric, const struct reading *reading, micros shift)
{
    struct state_codec codec = {reading->saved_state, true, .shift = shift};
    struct node *node = fabric_node(fabric, reading->key.guid);
    struct port *port = fabric_port(fabric, reading->key);
    enum record_kind record_kind = reading->saved_state.record_kind;
    if (fabric->sweeps)
        return;
    if (record_kind == OF_THE_FABRIC) {
        restore_fabric(&codec, fabric);
    } else if (record_kind == OF_A_FINDING) {
        struct finding finding = {0};
        state_codec_finding(&codec, fabric, &finding);
        VECTOR_ADD(&fabric->restored, finding);
    } else if (record_kind == OF_SINCE && fabric->restored.count) {
        fabric->restored.items[fabric->restored.count - 1].since_wall =
            (micros)state_codec_integer(&codec, 0, LATEST_TIME);
    } else if (record_kind == OF_SHARES && fabric->restored.count) {
        struct finding *finding = &fabric->restored.items[fabric->restored.count - 1];
        if (finding->kind == FINDING_OVERSUBSCRIBED)
            state_codec_shares(&codec, finding->evidence.root.shares);
    } else if (record_kind == OF_A_NODE && node) {
        state_codec_node(&codec, node);
    } else if (record_kind == OF_A_PORT && port) {
        restore_port(&codec, port);
    } else if ((record_kind == OF_ERRORS || record_kind == OF_CARRIED) && port && port->activity) {
        restore_counter_state(&codec, &port->activity->counter_state);
    } else if (record_kind == OF_DROPS && port) {
        state_codec_drops(&codec, port, port_ensure_outages(port));
    } else if (record_kind == OF_RECENT_ERRORS && port && port->activity) {
        if (!port->activity->recent_errors)
            port->activity->recent_errors = NEW(struct recent_errors);
        state_codec_recent_errors(&codec, port->activity->recent_errors);
    } else if (record_kind == OF_PHY && port && port->phy) {
        state_codec_phy(&codec, port->phy);
        index_phy_changed(port);
    }
}
