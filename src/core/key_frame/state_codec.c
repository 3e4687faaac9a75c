#include "core/key_frame/state_codec.h"

#include "core/findings/phy_evidence.h"
#include "core/findings/rules/rules.h"

#include <math.h>
#include <string.h>

#define MOST_SWEEPS ((uint64_t)1 << 40)

uint64_t state_codec_integer(struct state_codec *codec, uint64_t value, uint64_t most)
{
    assert(codec->at < SAVED_STATE_SIZE);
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
static micros code_time(struct state_codec *codec, micros time)
{
    time = (micros)state_codec_integer(codec, (uint64_t)time, LATEST_TIME);
    return time && codec->shift ? CLAMP(time + codec->shift, 1, (micros)LATEST_TIME) : time;
}

#define WHOLE(field, most) ((field) = state_codec_integer(codec, field, most))
#define FLAG(field) WHOLE(field, 1)
#define TIME(field) ((field) = code_time(codec, field))
#define REAL(field, most) ((field) = real(codec, field, most, false))
#define REAL_OR_NAN(field, most) ((field) = real(codec, (float)(field), most, true))

void state_codec_port(struct state_codec *codec, struct port *port, struct outages *outages,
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

void state_codec_errors(struct state_codec *codec, struct error_growth *errors)
{
    WHOLE(errors->since_start, UINT64_MAX);
    WHOLE(errors->burst, UINT64_MAX);
    TIME(errors->last);
    int64_t narrow = (int64_t)state_codec_integer(codec, MAX(errors->narrow_lead, 0), UINT32_MAX);
    errors->narrow_lead =
        narrow - (int64_t)state_codec_integer(codec, MAX(-errors->narrow_lead, 0), UINT32_MAX);
}

void state_codec_drops(struct state_codec *codec, struct port *port, struct outages *outages)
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

void state_codec_recent_errors(struct state_codec *codec, struct recent_errors *recent)
{
    TIME(recent->over_trickle);
    for (size_t i = 0; i < COUNT_OF(recent->times); i++)
        TIME(recent->times[i]);
}

void state_codec_phy(struct state_codec *codec, struct phy *phy)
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

void state_codec_node(struct state_codec *codec, struct node *node)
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

void state_codec_shares(struct state_codec *codec, struct share shares[KEPT_SHARES])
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
void state_codec_finding(struct state_codec *codec, const struct fabric *fabric,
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

void state_codec_fabric(struct state_codec *codec, struct fabric *fabric)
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
