/*
 * The only file that sends a Set. Each is tried once, since a lost reply does not mean that it
 * failed, and what came of it is read back.
 */
#include "probe/live/parts.h"

#include <stdlib.h>
#include <string.h>

#define ANNOUNCE_EXTENDED_SPEEDS 0x80000000U

struct deed {
    struct action action;
    struct map_port *port;
    enum outcome set; /* the worst, if there were two */
    uint16_t status;
    int awaited;
};

static void conclude(struct prober *prober, struct deed *deed, const char *text)
{
    if (!prober->closing)
        sink_put_note(&prober->sink, prober_now(prober), map_key(deed->port), true, text);
    free(deed);
}

static void ask(struct prober *prober, struct deed *deed, struct query query, answer_handler *done)
{
    query.priority = PRIORITY_URGENT;
    query.tries = query.is_set ? 1 : 0;
    prober_ask(prober, deed->port->endpoint, &query, done, deed);
}

static struct text describe(const struct action *action)
{
    static const char *const names[] = {[ACTION_RETRAIN] = "retrain",
                                        [ACTION_DISABLE] = "disable",
                                        [ACTION_ENABLE] = "enable",
                                        [ACTION_CLEAR] = "clear counters"};
    if (action->kind == ACTION_SET_ENABLED)
        return text_of("set Enabled %s to %s", aspect_name(action->aspect),
                       lanes_list(action->aspect, action->enabled).s);
    return text_of("%s", names[action->kind]);
}

static struct text describe_set(const struct deed *deed)
{
    if (deed->set == REFUSED)
        return text_of("%s: refused, with status 0x%04x", describe(&deed->action).s, deed->status);
    return text_of("%s: %s", describe(&deed->action).s,
                   deed->set == ANSWERED ? "accepted" : "no reply came, and it was not sent again");
}

static void note_set(struct deed *deed, const struct answer *answer)
{
    deed->set = GREATER(deed->set, answer->outcome);
    deed->status |= answer->status;
}

static void on_read_back(void *context, void *subject, const struct answer *answer)
{
    struct deed *deed = subject;
    struct map_port *port = deed->port;
    struct text text = describe_set(deed);
    struct port_info info;
    if (answer->outcome != ANSWERED ||
        !port_info_decode(answer->data, port_role(port->node->info.type, port->number),
                          port->endpoint->capabilities, &info)) {
        text_add(&text, "; the result could not be read back.");
    } else if (deed->action.kind == ACTION_SET_ENABLED) {
        unsigned enabled = info.lanes[deed->action.aspect].enabled;
        text_add(&text, "; it now reads %s%s.", lanes_list(deed->action.aspect, enabled).s,
                 enabled ==
                         (deed->action.enabled & ~(deed->action.aspect == SPEED ? SPEED_FDR10 : 0))
                     ? ""
                     : ", which is not what was asked");
    } else {
        text_add(&text, "; it now reads %s, %s.", port_state_name(info.state),
                 physical_state_name(info.physical));
    }
    walk_recheck(context, port);
    conclude(context, deed, text.s);
}

static void on_port_set(void *context, void *subject, const struct answer *answer)
{
    struct deed *deed = subject;
    note_set(deed, answer);
    if (answer->outcome == CANCELLED)
        conclude(context, deed,
                 text_of("%s: not sent, since the node has stopped answering.",
                         describe(&deed->action).s)
                     .s);
    else
        ask(context, deed, (struct query){SMP_BY_PATH, SMP_PORT_INFO, deed->port->number},
            on_read_back);
}

/* A Set rewrites all of PortInfo, the LID and the M_Key too, so it starts from a fresh Get. */
static void on_fresh_port_info(void *context, void *subject, const struct answer *answer)
{
    struct deed *deed = subject;
    const struct action *action = &deed->action;
    struct capabilities capabilities = deed->port->endpoint->capabilities;
    struct port_info info;
    if (answer->outcome != ANSWERED ||
        !port_info_decode(answer->data, port_role(deed->port->node->info.type, deed->port->number),
                          capabilities, &info)) {
        conclude(context, deed,
                 text_of("%s: not sent, since its PortInfo cannot be read.", describe(action).s).s);
        return;
    }
    port_info_ask_nothing(answer->data, capabilities);
    if (action->kind == ACTION_SET_ENABLED)
        port_info_ask_enabled(answer->data, capabilities, action->aspect, action->enabled);
    else
        port_info_ask_physical(answer->data, action->kind == ACTION_DISABLE ? PHYSICAL_DISABLED
                                                                            : PHYSICAL_POLLING);
    uint32_t modifier =
        deed->port->number | (has_extended_speeds(capabilities) ? ANNOUNCE_EXTENDED_SPEEDS : 0);
    ask(context, deed,
        (struct query){SMP_BY_PATH, SMP_PORT_INFO, modifier, .is_set = true,
                       .payload = answer->data},
        on_port_set);
}

static void send_clear(struct prober *prober, struct map_port *port, unsigned attribute,
                       counter_set counters, answer_handler *done, void *subject)
{
    uint8_t payload[MAX_PAYLOAD_SIZE] = {0};
    counters_select(payload, attribute, counters);
    prober_ask(prober, port->endpoint,
               &(struct query){PERFORMANCE, attribute, .port_select = port->number, .tries = 1,
                               .priority = PRIORITY_URGENT, .is_set = true, .payload = payload},
               done, subject);
}

static void on_counters_read_back(void *context, void *subject, const struct answer *answer)
{
    struct deed *deed = subject;
    struct text text = describe_set(deed);
    struct counter_bank bank;
    uint64_t errors = 0;
    if (answer->outcome == ANSWERED) {
        counters_decode(answer->data, PMA_PORT_COUNTERS,
                        deed->port->endpoint->poll.offer.narrow & ERROR_COUNTERS, &bank);
        FOR_EACH_COUNTER (counter, bank.present)
            errors += bank.value[counter];
        text_add(&text, "; it now reads %s.", text_count(errors, "error").s);
    } else {
        text_add(&text, "; the result could not be read back.");
    }
    conclude(context, deed, text.s);
}

static void on_cleared(void *context, void *subject, const struct answer *answer)
{
    struct deed *deed = subject;
    note_set(deed, answer);
    if (--deed->awaited)
        return;
    if (deed->set == CANCELLED)
        conclude(context, deed, "clear counters: not sent.");
    else
        ask(context, deed,
            (struct query){PERFORMANCE, PMA_PORT_COUNTERS, .port_select = deed->port->number},
            on_counters_read_back);
}

/* Cables move and LIDs are given out again, so first make sure who is there. */
static void on_identity(void *context, void *subject, const struct answer *answer)
{
    struct deed *deed = subject;
    struct map_port *port = deed->port;
    const struct offer *offer = &port->endpoint->poll.offer;
    struct identity identity;
    if (answer->outcome != ANSWERED || !node_info_decode(answer->data, &identity) ||
        identity.guid != port->node->guid) {
        conclude(context, deed,
                 text_of("%s: not sent, since the node does not answer as itself.",
                         describe(&deed->action).s)
                     .s);
    } else if (deed->action.kind != ACTION_CLEAR) {
        ask(context, deed, (struct query){SMP_BY_PATH, SMP_PORT_INFO, port->number},
            on_fresh_port_info);
    } else {
        deed->awaited = offer->wide ? 2 : 1;
        send_clear(context, port, PMA_PORT_COUNTERS, offer->narrow, on_cleared, deed);
        if (offer->wide)
            send_clear(context, port, PMA_PORT_COUNTERS_EXTENDED, offer->wide, on_cleared, deed);
    }
}

static bool may_cut(const struct prober *prober, const struct map_port *port, struct text *refusal)
{
    const struct map_port *local = prober->map.local->home;
    if (port == local || port->peer == local)
        return fail_with(refusal, "Refused: this is the link that we manage the fabric through. Do "
                                  "it from another host.");
    if (!map_is_switch(port->node))
        return fail_with(refusal,
                         "Refused: only a switch's port can be brought back once it is down.");
    if (port->peer && port->peer == port->endpoint->via)
        return fail_with(
            refusal,
            "Refused: we manage this switch through this very link. Act on its other end (o).");
    return true;
}

bool prober_may_act(struct prober *prober, const struct action *action, struct text *refusal)
{
    const struct map_port *port = map_find(&prober->map, action->port);
    if (!prober->config.allow_writes)
        return fail_with(refusal, "Refused: --allow-writes was not given.");
    if (!port || !port->number || !port->endpoint->reachable)
        return fail_with(refusal, "Refused: that port cannot be reached.");
    if (action->kind == ACTION_CLEAR)
        return sweep_can_read(prober, port->endpoint) ||
               fail_with(refusal, "Refused: that port does not answer counter queries.");
    if (action->kind == ACTION_ENABLE && map_is_up(port))
        return fail_with(refusal,
                         "That port is enabled already."); /* and the same Set would retrain it */
    if (action->kind != ACTION_SET_ENABLED)
        return may_cut(prober, port, refusal);
    if (!map_is_up(port))
        return fail_with(refusal, "Refused: a port that is down does not tell what it supports.");
    if (port->peer && !(action->enabled & port->peer->info.lanes[action->aspect].enabled))
        return fail_with(
            refusal,
            "Refused: the other end enables none of that, so the link would not come up again.");
    return true;
}

static void begin(struct prober *prober, const struct action *action, struct map_port *port)
{
    struct deed *deed = NEW(struct deed);
    *deed = (struct deed){*action, port, ANSWERED};
    ask(prober, deed,
        (struct query){action->kind == ACTION_CLEAR ? SMP_BY_LID : SMP_BY_PATH, SMP_NODE_INFO},
        on_identity);
}

bool prober_act(struct prober *prober, const struct action *action, struct text *refusal)
{
    if (!prober_may_act(prober, action, refusal))
        return false;
    struct map_port *port = map_find(&prober->map, action->port);
    begin(prober, action, port);
    if (action->kind == ACTION_CLEAR && port->peer && sweep_can_read(prober, port->peer->endpoint))
        begin(prober, action, port->peer);
    return true;
}

static void on_relieved(void *context, void *subject, const struct answer *answer)
{
    struct prober *prober = context;
    struct map_port *port = subject;
    uint8_t payload[MAX_PAYLOAD_SIZE];
    memcpy(payload, answer->query->payload, mad_classes[PERFORMANCE].data_size);
    /* With no answer we do not know, and the next sample will look like anyone's reset. */
    if (answer->outcome == ANSWERED) {
        prober_emit(
            prober,
            &(struct reading){READING_CLEARED, 0, map_key(port),
                              .cleared = {counters_selected(payload, PMA_PORT_COUNTERS), 0, true}});
        if (!port->relieved)
            sink_put_note(&prober->sink, prober_now(prober), map_key(port), false,
                          "cleared a counter that was nearly full, and will again as needed; our "
                          "totals carry on.");
        port->relieved = true;
    }
    sweep_port_done(prober, port);
}

bool writes_relieve(struct prober *prober, struct map_port *port,
                    const struct counter_sample *sample)
{
    counter_set nearly_full = 0;
    if (!prober->config.allow_writes || !prober->config.clear_saturated)
        return false;
    FOR_EACH_COUNTER (counter, sample->narrow.present & ~sample->wide.present)
        if (sample->narrow.value[counter] > counter_narrow_limit(counter) / 4 * 3)
            nearly_full |= COUNTER_BIT(counter);
    if (nearly_full)
        send_clear(prober, port, PMA_PORT_COUNTERS, nearly_full, on_relieved, port);
    return nearly_full != 0;
}
