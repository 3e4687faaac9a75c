#include "probe/discover/manager.h"

#include "probe/mad/sa.h"

#include <string.h>

/* Any manager can miss a round. One that is routing a large fabric misses more, and keeps IsSM. */
enum { MISSES_TO_PROVE = 2, MISSES_OF_A_BUSY_MASTER = 6, MOST_CANDIDATES = 16 };

#define MANAGER_PERIOD (2 * SECOND)
#define GROUPS_PERIOD (5 * SECOND)
/* The driver asks the firmware for each entry of the P_Key table, so that is seldom reread. */
#define LOCAL_FACTS_PERIOD (10 * MINUTE)

static void report_groups(struct manager *manager, const struct groups *groups)
{
    struct groups *known = &manager->groups;
    if (groups->known != known->known || groups->count != known->count ||
        memcmp(groups->group, known->group, sizeof known->group) != 0)
        probe_emit(manager->probe, &(struct reading){READING_GROUPS, .groups = *groups});
    *known = *groups;
}

static void on_group(void *context, void *subject, const struct answer *answer)
{
    struct manager *manager = context;
    struct groups *gathered = &manager->gathered;
    struct group group;
    if (answer->outcome == ANSWERED && group_decode(answer->data, &group) &&
        gathered->count < MAX_GROUPS)
        gathered->group[gathered->count++] = group;
    else if (answer->outcome != REFUSED || answer->status != STATUS_NO_RECORDS)
        gathered->known = false;
    if (--manager->pending == 0)
        report_groups(manager, gathered);
}

/* This sends one Get a partition, since an SA may refuse whole tables and ibsim cuts them short. */
static void ask_groups(struct manager *manager)
{
    struct probe_context *probe = manager->probe;
    const struct local_port *local = &probe->transport->local;
    manager->administrator.lid = probe->topology.local->base_port->info.sm_lid;
    manager->administrator.sl = local->sm_sl;
    manager->gathered = (struct groups){.known = true};
    for (int i = 0; i < local->pkey_count; i++) {
        uint8_t record[MAX_PAYLOAD_SIZE] = {0};
        group_encode(record, (struct group){.pkey = local->pkeys[i]});
        manager->pending++;
        engine_ask(probe->engine, &manager->channel, &manager->administrator,
                   &(struct query){ADMINISTRATION, SA_GROUP_RECORD,
                                   .component_mask = COMPONENT_MGID, .payload = record},
                   on_group, manager, NULL);
    }
}

static void conclude(struct manager *manager)
{
    struct probe_context *probe = manager->probe;
    const struct port_info *local = &probe->topology.local->base_port->info;
    micros now = probe_now(probe);
    int proof =
        manager->master && manager->master->base_port->info.is_sm && is_reachable(manager->master)
            ? MISSES_OF_A_BUSY_MASTER
            : MISSES_TO_PROVE;
    manager->misses = manager->found ? 0 : MIN(manager->misses + 1, proof);
    if (!manager->found && (manager->asked || manager->state != SM_UNKNOWN) &&
        manager->misses < proof) {
        manager->due = manager->state == SM_UNKNOWN ? now : manager->due;
        return;
    }

    enum sm_state state = manager->found ? SM_MASTER : SM_ABSENT;
    bool changed = state != manager->state || manager->found != manager->master;
    manager->state = state;
    manager->master = manager->found;
    probe->has_master = manager->found;
    struct port_key key =
        manager->master ? topo_key(manager->master->base_port) : (struct port_key){0};
    if (changed)
        probe_emit(probe, &(struct reading){READING_SM, now, key, .sm = state});
    if (!changed && now < manager->groups_due)
        return;
    manager->groups_due = now + MAX(GROUPS_PERIOD, probe->config.delay);
    if (probe->transport->refresh && (changed || now >= manager->local_facts_due)) {
        probe->transport->refresh(probe->transport);
        /* A new master may still be writing the table. */
        micros period = changed ? GROUPS_PERIOD : LOCAL_FACTS_PERIOD;
        manager->local_facts_due = now + period;
    }
    if (manager->master && local->sm_lid && local->state == STATE_ACTIVE)
        ask_groups(manager);
    else
        report_groups(manager, &(struct groups){0});
}

static void on_sm_info(void *context, void *subject, const struct answer *answer)
{
    struct manager *manager = context;
    if (answer->outcome == ANSWERED && sm_info_is_master(answer->data) &&
        (!manager->found || subject == manager->master))
        manager->found = subject;
    if (--manager->pending == 0 && !probe_is_closing(manager->probe))
        conclude(manager);
}

void manager_step(struct manager *manager, micros now)
{
    struct probe_context *probe = manager->probe;
    struct topo_port *local = probe->topology.local->base_port;
    if (manager->pending || now < manager->due)
        return;
    micros period = MAX(MANAGER_PERIOD, probe->config.delay / 2);
    if (manager->misses && manager->master)
        period = MANAGER_PERIOD;
    manager->due = now + period;
    manager->found = NULL;
    if (probe->stage == STAGE_SWEEPING)
        ports_read(manager->ports, local); /* a new manager writes its LID here */

    if (!topo_is_up(local) && manager->state != SM_UNKNOWN)
        return;

    /* A dead manager leaves its LID and its IsSM bit behind; only an answer shows a live one. */
    FOR_EACH (each, &probe->topology.endpoints) {
        struct endpoint *endpoint = *each;
        bool named = local->info.sm_lid && endpoint->address.lid == local->info.sm_lid;
        if (is_reachable(endpoint) &&
            (named || (endpoint->base_port->info.is_sm && manager->pending < MOST_CANDIDATES))) {
            manager->pending++;
            probe_ask(probe, endpoint,
                      &(struct query){SMP_BY_PATH, SMP_SM_INFO,
                                      .response_time = &manager->channel.response_time},
                      on_sm_info, manager, endpoint);
        }
    }
    manager->asked = manager->pending;
    if (!manager->pending)
        conclude(manager);
}

micros manager_next_deadline(const struct manager *manager)
{
    return manager->pending ? NEVER : manager->due;
}

bool manager_is_done(const struct manager *manager)
{
    return manager->state != SM_UNKNOWN && !manager->pending;
}
