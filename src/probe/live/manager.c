/* Finds the master subnet manager, and asks its administrator about the IPoIB broadcast groups. */
#include "probe/live/parts.h"
#include "probe/mad/sa.h"

#include <string.h>

/* A manager in the middle of routing a large fabric can miss one round. */
enum { MISSES_TO_PROVE = 2, MOST_CANDIDATES = 16 };

#define MANAGER_PERIOD (2 * SECOND)
#define GROUPS_PERIOD (5 * SECOND)

static void report_groups(struct prober *prober, const struct groups *groups)
{
    struct groups *known = &prober->manager.groups;
    if (groups->known != known->known || groups->count != known->count ||
        memcmp(groups->group, known->group, sizeof known->group) != 0)
        prober_emit(prober, &(struct reading){READING_GROUPS, .groups = *groups});
    *known = *groups;
}

static void on_group(void *context, void *subject, const struct answer *answer)
{
    struct prober *prober = context;
    struct groups *gathered = &prober->manager.gathered;
    struct group group;
    if (answer->outcome == ANSWERED && group_decode(answer->data, &group) &&
        gathered->count < MAX_GROUPS)
        gathered->group[gathered->count++] = group;
    else if (answer->outcome != REFUSED || answer->status != STATUS_NO_RECORDS)
        gathered->known = false;
    if (--prober->manager.pending == 0)
        report_groups(prober, gathered);
}

/* One Get a partition: an SA may refuse whole tables to strangers, and ibsim cuts them short. */
static void ask_groups(struct prober *prober)
{
    struct manager *manager = &prober->manager;
    const struct local_port *local = &prober->transport->local;
    manager->administrator.lid = prober->map.local->home->info.sm_lid;
    manager->administrator.sl = local->sm_sl;
    manager->gathered = (struct groups){.known = true};
    for (int i = 0; i < local->pkey_count; i++) {
        uint8_t record[MAX_PAYLOAD_SIZE] = {0};
        group_encode(record, (struct group){.pkey = local->pkeys[i]});
        manager->pending++;
        engine_ask(prober->engine, &manager->channel, &manager->administrator,
                   &(struct query){ADMINISTRATION, SA_GROUP_RECORD,
                                   .component_mask = COMPONENT_MGID, .payload = record},
                   on_group, prober, NULL);
    }
}

static void refresh_local(struct prober *prober)
{
    struct transport *transport = prober->transport;
    if (transport->refresh)
        transport->refresh(transport);
    const struct pcie_status *pcie = &transport->local.pcie;
    const struct attribute_value values[] = {{PCIE_SPEED, .real = pcie->speed},
                                             {PCIE_MAX_SPEED, .real = pcie->max_speed},
                                             {PCIE_WIDTH, .whole = pcie->width},
                                             {PCIE_MAX_WIDTH, .whole = pcie->max_width}};
    for (size_t i = 0; pcie->width && i < COUNT_OF(values); i++)
        prober_emit_attribute(prober, prober->map.local->home, values[i]);
}

static void conclude(struct prober *prober)
{
    struct manager *manager = &prober->manager;
    const struct port_info *local = &prober->map.local->home->info;
    micros now = prober_now(prober);
    manager->misses = manager->found ? 0 : LESSER(manager->misses + 1, MISSES_TO_PROVE);
    if (!manager->found && (manager->asked || manager->state != SM_UNKNOWN) &&
        manager->misses < MISSES_TO_PROVE) {
        manager->due = manager->state == SM_UNKNOWN ? now : manager->due;
        return;
    }

    enum sm_state state = manager->found ? SM_MASTER : SM_ABSENT;
    bool changed = state != manager->state || manager->found != manager->master;
    manager->state = state;
    manager->master = manager->found;
    if (changed)
        prober_emit(prober, &(struct reading){READING_SM, now,
                                              manager->master ? map_key(manager->master->home)
                                                              : (struct port_key){0},
                                              .sm = state});
    if (!changed && now < manager->groups_due)
        return;
    manager->groups_due = now + GROUPS_PERIOD;
    refresh_local(prober);
    if (manager->master && local->sm_lid && local->state == STATE_ACTIVE)
        ask_groups(prober);
    else
        report_groups(prober, &(struct groups){0});
}

static void on_sm_info(void *context, void *subject, const struct answer *answer)
{
    struct prober *prober = context;
    struct manager *manager = &prober->manager;
    if (answer->outcome == ANSWERED && sm_info_is_master(answer->data) &&
        (!manager->found || subject == manager->master))
        manager->found = subject;
    if (--manager->pending == 0 && !prober->closing)
        conclude(prober);
}

void manager_step(struct prober *prober, micros now)
{
    struct manager *manager = &prober->manager;
    struct map_port *local = prober->map.local->home;
    if (manager->pending || now < manager->due)
        return;
    manager->due = now + MANAGER_PERIOD;
    manager->found = NULL;
    if (prober->stage == STAGE_SWEEPING)
        walk_inspect(prober, local); /* a new manager writes its LID here */

    if (!map_is_up(local) && manager->state != SM_UNKNOWN)
        return;

    /* A dead manager leaves its LID and its IsSM bit behind; only an answer shows a live one. */
    FOR_EACH (each, &prober->map.endpoints) {
        struct endpoint *endpoint = *each;
        bool named = local->info.sm_lid && endpoint->address.lid == local->info.sm_lid;
        if (endpoint->reachable &&
            (named || (endpoint->home->info.is_sm && manager->pending < MOST_CANDIDATES))) {
            manager->pending++;
            prober_ask(prober, endpoint, &(struct query){SMP_BY_PATH, SMP_SM_INFO}, on_sm_info,
                       endpoint);
        }
    }
    manager->asked = manager->pending;
    if (!manager->pending)
        conclude(prober);
}

bool manager_is_settled(const struct prober *prober)
{
    return prober->manager.state != SM_UNKNOWN && !prober->manager.pending;
}
