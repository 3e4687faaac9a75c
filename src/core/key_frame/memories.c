#include "core/key_frame/memories.h"

#include "core/findings/diagnose.h"
#include "core/key_frame/topics.h"
#include "core/model/update.h"

#include <math.h>

struct teller {
    const struct fabric *fabric;
    const struct sink *sink;
    struct memo memo;
};

static void finish(struct teller *teller, enum topic topic, struct port_key key)
{
    struct reading reading = {READING_MEMORY, teller->fabric->now, key,
                              .memory = teller->memo.memory};
    reading.memory.topic = topic;
    sink_put(teller->sink, &reading);
    teller->memo.at = teller->memo.memory.count = 0;
}

static void tell_meter(struct teller *teller, const struct port *port, const struct meter *meter)
{
    for (int counter = 0; meter->errors && counter < ERROR_COUNTER_COUNT; counter++) {
        struct error_growth errors = meter->errors[counter];
        if (!errors.since_start && !errors.narrow_lead)
            continue;
        memo_whole(&teller->memo, counter, 0);
        memo_errors(&teller->memo, &errors);
        finish(teller, OF_ERRORS, port_key(port));
    }
    for (int counter = 0; meter->carried && counter < NARROW_COUNTER_COUNT; counter++)
        memo_whole(&teller->memo, meter->carried[counter], 0);
    if (meter->carried)
        finish(teller, OF_CARRIED, port_key(port));
}

static void tell_port(struct teller *teller, const struct port *port)
{
    struct port copy = *port;
    struct access access = port->access ? *port->access : (struct access){0};
    struct silence silence = port->silence ? *port->silence : (struct silence){0};
    /* How many sweeps ago it was read compresses better than in which, and so does a bare "known".
     */
    copy.sampled =
        port->activity ? teller->fabric->sweeps - LESSER(port->sampled, teller->fabric->sweeps) : 0;
    copy.latest.load *= 0;
    memo_port(&teller->memo, &copy, &access, &silence);
    finish(teller, OF_A_PORT, port_key(port));
    if (port->activity)
        tell_meter(teller, port, &port->activity->meter);
    if (port->phy) {
        memo_phy(&teller->memo, (struct phy[]){*port->phy});
        finish(teller, OF_PHY, port_key(port));
    }
}

void memories_tell(const struct fabric *fabric, const struct sink *sink)
{
    struct teller teller = {fabric, sink};
    FOR_EACH_PORT_IN (port, &fabric->ports)
        tell_port(&teller, port);
    FOR_EACH (node, &fabric->nodes) {
        memo_node(&teller.memo, (struct node[]){**node});
        finish(&teller, OF_A_NODE, (struct port_key){(*node)->guid});
    }
    FOR_EACH (finding, &fabric->findings) {
        memo_finding(&teller.memo, fabric, (struct finding[]){*finding});
        finish(&teller, OF_A_FINDING, (struct port_key){0});
    }
    memo_fabric(&teller.memo, (struct fabric[]){*fabric});
    finish(&teller, OF_THE_FABRIC, (struct port_key){0});
}

static void recall_port(struct memo *memo, struct port *port)
{
    struct access access = port->access ? *port->access : (struct access){0};
    memo_port(memo, port, &access, port->silence ? port->silence : &(struct silence){0});
    if (port->access || access.mute_since)
        *port_access(port) = access;
}

static void recall_meter(struct memo *memo, struct meter *meter)
{
    if (memo->memory.topic == OF_ERRORS) {
        meter->errors =
            meter->errors ? meter->errors : allocate(ERROR_COUNTER_COUNT, sizeof *meter->errors);
        memo_errors(memo, &meter->errors[memo_whole(memo, 0, ERROR_COUNTER_COUNT - 1)]);
        return;
    }
    meter->carried =
        meter->carried ? meter->carried : allocate(COUNTER_COUNT, sizeof *meter->carried);
    for (int counter = 0; counter < NARROW_COUNTER_COUNT; counter++)
        meter->carried[counter] = memo_whole(memo, 0, UINT64_MAX);
}

/* It comes last. */
static void recall_fabric(struct memo *memo, struct fabric *fabric)
{
    memo_fabric(memo, fabric);
    fabric->sweeps = fabric->resumed = GREATER(fabric->sweeps, 1);
    fabric->phase = PHASE_RUNNING;
    fabric->marked = fabric->previous_sweep = fabric->now;
    fabric->wall_offset = fabric->sweep.wall - fabric->now;
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        port->sampled = port->activity ? fabric->sweeps - LESSER(port->sampled, fabric->sweeps) : 0;
        port->retired = port->node->retired;
    }
    fabric->order_is_stale = true;
    fabric_rank_ports(fabric);
    survey_fabric(fabric);
    if (fabric->routing.checked)
        fabric_judge_routes(fabric);
    fabric_recall_findings(fabric);
    fabric->events->forgotten = fabric->events->count;
    events_end_sweep(fabric->events, fabric->sweeps, fabric->now);
}

void memory_apply(struct fabric *fabric, const struct reading *reading)
{
    struct memo memo = {reading->memory, true};
    struct node *node = fabric_node(fabric, reading->key.guid);
    struct port *port = fabric_port(fabric, reading->key);
    enum topic topic = reading->memory.topic;
    if (fabric->sweeps)
        return;
    if (topic == OF_THE_FABRIC) {
        recall_fabric(&memo, fabric);
    } else if (topic == OF_A_FINDING) {
        struct finding finding = {0};
        memo_finding(&memo, fabric, &finding);
        VECTOR_ADD(&fabric->recalled, finding);
    } else if (topic == OF_A_NODE && node) {
        memo_node(&memo, node);
    } else if (topic == OF_A_PORT && port) {
        recall_port(&memo, port);
    } else if ((topic == OF_ERRORS || topic == OF_CARRIED) && port && port->activity) {
        recall_meter(&memo, &port->activity->meter);
    } else if (topic == OF_PHY && port && port->phy) {
        memo_phy(&memo, port->phy);
        port->has_phy_trouble = phy_has_grown(port->phy);
    }
}
