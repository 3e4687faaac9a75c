#include "probe/control/writes.h"

#include "probe/control/guards.h"

#include <stdlib.h>
#include <string.h>

/* An action on one port, from the first Get to the reading back. */
struct job {
    struct action action;
    struct topo_port *port;
    enum outcome set; /* the worst, if there were two */
    uint16_t status;
    bool was_sent;
    int awaited;
    write_listener *done; /* if set, it gets the outcome in place of the operator */
    void *context;
};

static uint32_t modifier_of(const struct topo_port *port)
{
    return port_info_modifier(port->endpoint->capabilities, port->number);
}

static void conclude(struct writes *writes, struct job *job, const char *text)
{
    if (job->done)
        job->done(job->context, job->was_sent && job->set != REFUSED, text);
    else
        probe_note(writes->probe, job->port, true, text);
    free(job);
}

static void ask(struct writes *writes, struct job *job, struct query query, answer_handler *done)
{
    query.priority = PRIORITY_URGENT;
    query.tries = query.is_set ? 1 : 0;
    probe_ask(writes->probe, job->port->endpoint, &query, done, writes, job);
}

static struct text describe(const struct action *action)
{
    static const char *const names[] = {[ACTION_RETRAIN] = "retrain",
                                        [ACTION_DISABLE] = "disable",
                                        [ACTION_ENABLE] = "enable",
                                        [ACTION_CLEAR] = "clear counters"};
    if (action->kind == ACTION_SET_ENABLED)
        return text_of("set Enabled %s to %s", link_property_name(action->property),
                       lanes_list(action->property, action->enabled).s);
    return text_of("%s", names[action->kind]);
}

static struct text describe_set(const struct job *job)
{
    if (job->set == REFUSED)
        return text_of("%s: refused, with status 0x%04x", describe(&job->action).s, job->status);
    return text_of("%s: %s", describe(&job->action).s,
                   job->set == ANSWERED ? "accepted" : "no reply came, and it was not sent again");
}

static void note_set(struct job *job, const struct answer *answer)
{
    job->set = MAX(job->set, answer->outcome);
    job->status |= answer->status;
    job->was_sent = answer->outcome != CANCELLED;
}

static void on_read_back(void *context, void *subject, const struct answer *answer)
{
    struct writes *writes = context;
    struct job *job = subject;
    struct topo_port *port = job->port;
    struct text text = describe_set(job);
    struct port_info info;
    if (answer->outcome != ANSWERED ||
        !port_info_decode(answer->data, port_role(port->node->info.type, port->number),
                          port->endpoint->capabilities, &info)) {
        text_add(&text, "; the result could not be read back.");
    } else if (job->action.kind == ACTION_SET_ENABLED) {
        unsigned enabled = info.lanes[job->action.property].enabled;
        text_add(&text, "; it now reads %s%s.", lanes_list(job->action.property, enabled).s,
                 enabled ==
                         (job->action.enabled & ~(job->action.property == SPEED ? SPEED_FDR10 : 0))
                     ? ""
                     : ", which is not what was asked");
    } else {
        text_add(&text, "; it now reads %s, %s.", port_state_name(info.state),
                 physical_state_name(info.physical));
    }
    ports_read_link(writes->ports, port);
    conclude(context, job, text.s);
}

static void on_port_set(void *context, void *subject, const struct answer *answer)
{
    struct job *job = subject;
    note_set(job, answer);
    if (answer->outcome == CANCELLED)
        conclude(
            context, job,
            text_of("%s: not sent, since the node has stopped answering.", describe(&job->action).s)
                .s);
    else
        ask(context, job, (struct query){SMP_BY_PATH, SMP_PORT_INFO, modifier_of(job->port)},
            on_read_back);
}

/* A Set rewrites all of PortInfo, the LID and the M_Key too, so it starts from a fresh Get. */
static void on_fresh_port_info(void *context, void *subject, const struct answer *answer)
{
    struct job *job = subject;
    const struct action *action = &job->action;
    struct capabilities capabilities = job->port->endpoint->capabilities;
    struct port_info info;
    if (answer->outcome != ANSWERED ||
        !port_info_decode(answer->data, port_role(job->port->node->info.type, job->port->number),
                          capabilities, &info)) {
        conclude(context, job,
                 text_of("%s: not sent, since its PortInfo cannot be read.", describe(action).s).s);
        return;
    }
    port_info_ask_nothing(answer->data, capabilities);
    if (action->kind == ACTION_SET_ENABLED)
        port_info_ask_enabled(answer->data, capabilities, action->property, action->enabled);
    else
        port_info_ask_physical(answer->data, action->kind == ACTION_DISABLE ? PHYSICAL_DISABLED
                                                                            : PHYSICAL_POLLING);

    if (action->kind == ACTION_RETRAIN)
        probe_emit(((struct writes *)context)->probe,
                   &(struct reading){.kind = READING_RETRAINING, .key = action->port});
    ask(context, job,
        (struct query){SMP_BY_PATH, SMP_PORT_INFO, modifier_of(job->port), .is_set = true,
                       .payload = answer->data},
        on_port_set);
}

static void send_clear(struct writes *writes, struct topo_port *port, unsigned attribute,
                       counter_set counters, answer_handler *done, void *subject)
{
    uint8_t payload[MAX_PAYLOAD_SIZE] = {0};
    counters_select(payload, attribute, counters);
    probe_ask(writes->probe, port->endpoint,
              &(struct query){PERFORMANCE, attribute, .port_select = port->number, .tries = 1,
                              .priority = PRIORITY_URGENT, .is_set = true, .payload = payload},
              done, writes, subject);
}

static void on_counters_read_back(void *context, void *subject, const struct answer *answer)
{
    struct job *job = subject;
    struct text text = describe_set(job);
    struct counter_bank bank;
    uint64_t errors = 0;
    if (answer->outcome == ANSWERED) {
        counters_decode(answer->data, PMA_PORT_COUNTERS,
                        agent_of(job->port->endpoint)->capabilities.narrow & ERROR_COUNTERS, &bank);
        FOR_EACH_COUNTER (counter, bank.present)
            errors += bank.value[counter];
        text_add(&text, "; it now reads %s.", text_count(errors, "error").s);
    } else {
        text_add(&text, "; the result could not be read back.");
    }
    conclude(context, job, text.s);
}

static void on_cleared(void *context, void *subject, const struct answer *answer)
{
    struct job *job = subject;
    note_set(job, answer);
    if (--job->awaited)
        return;
    if (job->set == CANCELLED)
        conclude(context, job, "clear counters: not sent.");
    else
        ask(context, job,
            (struct query){PERFORMANCE, PMA_PORT_COUNTERS, .port_select = job->port->number},
            on_counters_read_back);
}

/* Cables move and LIDs are given out again, so first make sure who is there. */
static void on_identity(void *context, void *subject, const struct answer *answer)
{
    struct job *job = subject;
    struct topo_port *port = job->port;
    const struct pma_capabilities *pma = &agent_of(port->endpoint)->capabilities;
    struct identity identity;
    if (answer->outcome != ANSWERED || !node_info_decode(answer->data, &identity) ||
        identity.guid != port->node->guid) {
        conclude(context, job,
                 text_of("%s: not sent, since the node does not answer as itself.",
                         describe(&job->action).s)
                     .s);
    } else if (job->action.kind != ACTION_CLEAR) {
        ask(context, job, (struct query){SMP_BY_PATH, SMP_PORT_INFO, modifier_of(port)},
            on_fresh_port_info);
    } else {
        job->awaited = pma->wide ? 2 : 1;
        send_clear(context, port, PMA_PORT_COUNTERS, pma->narrow, on_cleared, job);
        if (pma->wide)
            send_clear(context, port, PMA_PORT_COUNTERS_EXTENDED, pma->wide, on_cleared, job);
    }
}

void writes_begin(struct writes *writes, const struct action *action, struct topo_port *port,
                  write_listener *done, void *context)
{
    struct job *job = NEW(struct job);
    *job = (struct job){*action, port, ANSWERED, .done = done, .context = context};
    ask(writes, job,
        (struct query){action->kind == ACTION_CLEAR ? SMP_BY_LID : SMP_BY_PATH, SMP_NODE_INFO},
        on_identity);
}

bool writes_act(struct writes *writes, const struct action *action, struct text *refusal)
{
    if (!guards_allow(writes->probe, action, refusal))
        return false;
    struct topo_port *port = topology_find(&writes->probe->topology, action->port);
    writes_begin(writes, action, port, NULL, NULL);
    if (action->kind == ACTION_CLEAR && port->peer &&
        agent_is_readable(writes->probe, port->peer->endpoint))
        writes_begin(writes, action, port->peer, NULL, NULL);
    return true;
}

static void on_saturated_cleared(void *context, void *subject, const struct answer *answer)
{
    struct writes *writes = context;
    struct topo_port *port = subject;
    uint8_t payload[MAX_PAYLOAD_SIZE];
    memcpy(payload, answer->query->payload, mad_classes[PERFORMANCE].data_size);
    /* With no answer we do not know, and the next sample will look like anyone's reset. */
    if (answer->outcome == ANSWERED) {
        struct reading reading = {READING_CLEARED, 0, topo_key(port)};
        reading.cleared.narrow = counters_selected(payload, PMA_PORT_COUNTERS);
        reading.cleared.carry = true;
        probe_emit(writes->probe, &reading);
        if (!polled(port)->was_cleared)
            probe_note(writes->probe, port, false,
                       "cleared a counter that was nearly full, and will again as needed; our "
                       "totals carry on.");
        polled(port)->was_cleared = true;
    }
    sweep_finish_port(writes->sweeper, port);
}

bool writes_clear_saturated(struct writes *writes, struct topo_port *port,
                            const struct counter_sample *sample)
{
    counter_set nearly_full = 0;
    if (!writes->probe->config.allow_writes || !writes->probe->config.clear_saturated)
        return false;
    FOR_EACH_COUNTER (counter, sample->narrow.present & ~sample->wide.present)
        if (sample->narrow.value[counter] > counter_narrow_limit(counter) / 4 * 3)
            nearly_full |= COUNTER_BIT(counter);
    if (nearly_full)
        send_clear(writes, port, PMA_PORT_COUNTERS, nearly_full, on_saturated_cleared, port);
    return nearly_full != 0;
}
