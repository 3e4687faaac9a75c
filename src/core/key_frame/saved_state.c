#include "core/key_frame/saved_state.h"

#include "core/findings/diagnose.h"
#include "core/findings/findings.h"
#include "core/findings/phy_evidence.h"
#include "core/findings/rules/rules.h"
#include "core/model/update.h"

#include <math.h>
#include <string.h>

/*
 * The layout of each kind of saved state. One function both writes and reads its numbers, and so
 * takes a copy when it writes. Recordings store them in this order: a new one goes at the end, and
 * 0 must be a sensible value for it.
 */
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

struct state_codec {
    struct saved_state saved_state;
    bool is_read;
    int at;
    micros shift; /* It is added to the times that are read. */
};

#define MOST_SWEEPS ((uint64_t)1 << 40)

/* Writes `value` and returns it, or returns what is read; 0 if that is more than `most`. */
static uint64_t state_codec_integer(struct state_codec *codec, uint64_t value, uint64_t most)
{
    assert(codec->at < MEMORY_SIZE);
    if (!codec->is_read) {
        codec->saved_state.value[codec->at++] = value;
        codec->saved_state.count = value ? codec->at : codec->saved_state.count;
        return value;
    }
    value = codec->at < codec->saved_state.count ? codec->saved_state.value[codec->at] : 0;
    codec->at++;
    return value <= most ? value : 0;
}

/* NaN stays only where it has a meaning. */
static float real(struct state_codec *codec, float value, float most, bool may_be_unknown)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = state_codec_integer(codec, bits, UINT32_MAX);
    memcpy(&value, &bits, sizeof value);
    if (!codec->is_read || (value >= 0 && value <= most))
        return value;
    return may_be_unknown ? NAN : 0;
}

/* A time of 0 means never, on any clock. */
static micros state_codec_time(struct state_codec *codec, micros time)
{
    time = (micros)state_codec_integer(codec, (uint64_t)time, LATEST_TIME);
    return time && codec->shift ? CLAMP(time + codec->shift, 1, (micros)LATEST_TIME) : time;
}

#define WHOLE(field, most) ((field) = state_codec_integer(codec, field, most))
#define FLAG(field) WHOLE(field, 1)
#define TIME(field) ((field) = state_codec_time(codec, field))
#define REAL(field, most) ((field) = real(codec, field, most, false))
#define REAL_OR_NAN(field, most) ((field) = real(codec, (float)(field), most, true))

static void state_codec_port(struct state_codec *codec, struct port *port, struct outages *outages,
                             struct reachability *reachability, struct unresponsive *unresponsive)
{
    unsigned reason = port->discard_reason ? port->discard_reason - INACTIVE_DISCARDS + 1 : 0;
    REAL(port->smoothed.load, 1e3F);
    REAL(port->smoothed.stall, 1e3F);
    REAL_OR_NAN(port->latest.load, 1e3F);
    FLAG(port->was_up);
    FLAG(port->left_inactive);
    FLAG(reachability->reachable);
    FLAG(port->has_errors);
    WHOLE(port->sampled, MOST_SWEEPS);
    TIME(port->state_since);
    TIME(outages->last);
    TIME(outages->before);
    TIME(outages->planned);
    WHOLE(outages->since_mark, UINT16_MAX);
    WHOLE(outages->uncounted, UINT16_MAX);
    FLAG(outages->only_counted);
    FLAG(port->out_of_reach);
    FLAG(port->recabled);
    FLAG(port->looped);
    WHOLE(port->pending_link_up, LINK_UP_HAS_PEER);
    WHOLE(reason, HOQ_DISCARDS - INACTIVE_DISCARDS + 1);
    port->discard_reason = reason ? INACTIVE_DISCARDS + reason - 1 : 0;
    TIME(reachability->pma_timeout_since);
    TIME(unresponsive->since);
    FLAG(unresponsive->from_start);
    for (int property = 0; property < LINK_PROPERTY_COUNT; property++) {
        bool is_down = port->info.state == STATE_DOWN;
        unsigned last =
            state_codec_integer(codec, is_down ? port->info.lanes[property].active : 0, UINT16_MAX);
        if (is_down)
            port->info.lanes[property].active = lanes_best(last & lanes_all(property));
    }
}

static void state_codec_errors(struct state_codec *codec, struct error_growth *errors)
{
    WHOLE(errors->since_start, UINT64_MAX);
    WHOLE(errors->burst, UINT64_MAX);
    TIME(errors->last);
    int64_t narrow = (int64_t)state_codec_integer(codec, MAX(errors->narrow_lead, 0), UINT32_MAX);
    errors->narrow_lead =
        narrow - (int64_t)state_codec_integer(codec, MAX(-errors->narrow_lead, 0), UINT32_MAX);
}

static void state_codec_drops(struct state_codec *codec, struct port *port, struct outages *outages)
{
    FLAG(outages->is_judged);
    TIME(outages->drops.first);
    TIME(outages->drops.last);
    WHOLE(outages->drops.count, UINT16_MAX);
    TIME(outages->cleared);
    TIME(outages->recabled);
    WHOLE(outages->former_peer.guid, UINT64_MAX);
    WHOLE(outages->former_peer.port, MAX_PORT_NUMBER);
    TIME(port->answers_since);
    WHOLE(outages->pulled_serial, UINT32_MAX);
    FLAG(outages->was_reloaded);
    WHOLE(outages->unwatched_minutes, UINT16_MAX);
}

static void state_codec_recent_errors(struct state_codec *codec, struct recent_errors *recent)
{
    TIME(recent->over_trickle);
    for (size_t i = 0; i < COUNT_OF(recent->times); i++)
        TIME(recent->times[i]);
}

static void state_codec_phy(struct state_codec *codec, struct phy *phy)
{
    FLAG(phy->uses_plr);
    TIME(phy->retries_read);
    for (struct phy_sums *sums = phy->halves; sums < phy->halves + COUNT_OF(phy->halves); sums++) {
        REAL(sums->seconds, 1e12F);
        REAL(sums->bits, 1e30F);
        REAL(sums->retry_seconds, 1e12F);
        REAL(sums->retries, 1e30F);
        for (int ber = 0; ber < BER_COUNT; ber++) {
            REAL(sums->errors[ber], 1e30F);
            WHOLE(sums->grew[ber], UINT8_MAX);
        }
    }
    for (int age = 0; age < PHY_TREND_LENGTH; age++)
        phy->trend[age] =
            state_codec_integer(codec, phy->trend[age] > 1 ? phy->trend[age] : 0, UINT8_MAX);
    FLAG(phy->needs_recheck);
}

static void state_codec_node(struct state_codec *codec, struct node *node)
{
    TIME(node->first_seen);
    TIME(node->downtime.since);
    TIME(node->downtime.until);
    FLAG(node->replaced);
    WHOLE(node->sending.jobs_digest, UINT32_MAX);
    REAL(node->sending.busy, 1e9F);
    REAL(node->sending.quiet, 1e9F);
    REAL(node->sending.longest_pause, 1e9F);
}

static const struct port *code_port_key(struct state_codec *codec, const struct fabric *fabric,
                                        const struct port *port)
{
    uint64_t guid = state_codec_integer(codec, port ? port->node->guid : 0, UINT64_MAX);
    return fabric_port(fabric,
                       (struct port_key){guid, state_codec_integer(codec, port ? port->number : 0,
                                                                   MAX_PORT_NUMBER)});
}

static void code_root(struct state_codec *codec, struct root_evidence *root)
{
    REAL_OR_NAN(root->load, 1e3F);
    REAL_OR_NAN(root->stall, 1e3F);
    REAL_OR_NAN(root->lost, 1e20F);
    WHOLE(root->victims, UINT32_MAX);
    WHOLE(root->hosts, UINT32_MAX);
    FLAG(root->faces_host);
    FLAG(root->degraded);
    WHOLE(root->rate.width, UINT16_MAX);
    WHOLE(root->rate.speed, UINT16_MAX);
    REAL(root->pcie.speed, 1e3F);
    REAL(root->pcie.max_speed, 1e3F);
    WHOLE(root->pcie.width, UINT8_MAX);
    WHOLE(root->pcie.max_width, UINT8_MAX);
    TIME(root->seen);
    FLAG(root->has_rough_shares);
}

static void code_shares(struct state_codec *codec, struct share shares[KEPT_SHARES])
{
    for (struct share *share = shares; share < shares + KEPT_SHARES; share++) {
        WHOLE(share->kind, SHARE_OF_HOST);
        WHOLE(share->id, UINT64_MAX);
        REAL(share->part, 1);
        FLAG(share->is_uncertain);
    }
}

static void code_phy_finding(struct state_codec *codec, struct finding *finding)
{
    struct phy_evidence evidence = EVIDENCE(finding, struct phy_evidence);
    WHOLE(finding->severity, SEVERITY_ERROR);
    WHOLE(evidence.ber, BER_SYMBOL);
    REAL(evidence.figure, 1e30F);
    REAL(evidence.limit, 1e30F);
    REAL(evidence.seconds, 1e12F);
    PUT_EVIDENCE(finding, evidence);
    if (!finding->port->phy)
        finding->port = NULL;
}

/* A finding keeps its port and its evidence only if it does not follow from the state alone. */
static void state_codec_finding(struct state_codec *codec, const struct fabric *fabric,
                                struct finding *finding)
{
    static const enum finding_kind whole_kinds[] = {FINDING_CONGESTED, FINDING_SLOW_RECEIVER,
                                                    FINDING_OVERSUBSCRIBED, FINDING_BIT_ERRORS,
                                                    FINDING_RETRANSMISSIONS};
    size_t which = COUNT_OF(whole_kinds);
    while (which && whole_kinds[which - 1] != finding->kind)
        which--;
    WHOLE(finding->key, UINT64_MAX);
    TIME(finding->since);
    REAL(finding->impact, 1e12F);
    REAL(finding->peak, 1e30F);
    if (!WHOLE(which, COUNT_OF(whole_kinds)) ||
        !(finding->port = code_port_key(codec, fabric, finding->port))) {
        finding->port = NULL;
        return;
    }
    finding->kind = whole_kinds[which - 1];
    finding->peer = finding->port->peer;
    if (finding->kind == FINDING_BIT_ERRORS || finding->kind == FINDING_RETRANSMISSIONS) {
        code_phy_finding(codec, finding);
        return;
    }
    WHOLE(finding->severity, SEVERITY_WARNING);
    TIME(finding->ended);
    finding->part_of =
        state_codec_integer(codec, finding->ended ? finding->part_of : 0, UINT64_MAX);
    if (finding_is_cause(finding)) {
        code_root(codec, &finding->evidence.root);
        WHOLE(finding->ruled_out.causes, UINT16_MAX);
        WHOLE(finding->ruled_out.pcie_generation, UINT8_MAX);
        WHOLE(finding->ruled_out.pcie_width, UINT8_MAX);
        return;
    }
    finding->cause = code_port_key(codec, fabric, finding->cause);
    finding->cause_peer = finding->cause ? finding->cause->peer : NULL;
    finding->next = code_port_key(codec, fabric, finding->next);
    finding->next = finding->next ? finding->next : finding->cause;
    finding->evidence.congested.ratio =
        real(codec, (float)finding->evidence.congested.ratio, 1e30F, false);
    if (!WHOLE(finding->evidence.congested.unknown_reason, UNKNOWN_CAUSE_CYCLE) && !finding->cause)
        finding->evidence.congested.unknown_reason = UNKNOWN_CAUSE_SLIGHT;
}

static void state_codec_fabric(struct state_codec *codec, struct fabric *fabric)
{
    WHOLE(fabric->sweeps, MOST_SWEEPS);
    TIME(fabric->started);
    TIME(fabric->sweep.wall);
    TIME(fabric->sweep.duration);
    TIME(fabric->sweep.delay);
    TIME(fabric->adapter_outage.since);
    TIME(fabric->adapter_outage.until);
    FLAG(fabric->has_interval);
    WHOLE(fabric->sm, fabric->master ? SM_ABSENT : SM_UNKNOWN);
    if (state_codec_integer(codec, fabric->sm == SM_ABSENT, 1))
        fabric->sm = SM_ABSENT;
    TIME(fabric->sm_since);
    TIME(fabric->reroute_began);
    FLAG(fabric->is_retraining);
    TIME(fabric->routing.checked);
    TIME(fabric->previous_sweep);
    TIME(fabric->restarted);
    TIME(fabric->rediscovered);
}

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
            code_shares(
                &emitter.codec, (struct finding[]) { *finding } -> evidence.root.shares);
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
            code_shares(&codec, finding->evidence.root.shares);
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
