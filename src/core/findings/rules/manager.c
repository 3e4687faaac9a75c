/* Finds a subnet that has no subnet manager. */
#include "core/findings/rules/access.h"
#include "core/findings/rules/rules.h"

/* Once our own link is up, this is time to walk to a manager and ask it. */
#define SEARCH_TIME (10 * SECOND)

struct manager_evidence {
    bool has_lids;
    bool is_claimed; /* the last master's port still says IsSM */
    struct port_key last_master;
};

/* No link has got further than Initialize, and some wait there or no port has a LID. */
static bool shows_no_manager(const struct fabric *fabric)
{
    size_t waiting = 0, with_lids = 0;
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        if (port->info.state > STATE_INIT)
            return false;
        waiting += port->info.state == STATE_INIT;
        with_lids += port_lid(port) != 0;
    }
    /* The links that an excerpt leaves out may well be Active. */
    if (with_lids && (fabric->origin.is_excerpt || fabric->sm == SM_ABSENT))
        return false;
    return fabric->sm == SM_ABSENT || (waiting && fabric->sm == SM_UNKNOWN);
}

/* With our own link down, or only just up, a manager that does not answer proves nothing. */
static bool could_reach_a_manager(const struct fabric *fabric)
{
    const struct port *local = fabric->local;
    if (!local || !port_is_up(local))
        return false;
    return !local->state_since ||
           fabric->now - local->state_since > SEARCH_TIME + fabric->sweep.delay / 2;
}

static void find_manager_faults(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    if (source_traits(fabric)->is_imported && shows_no_manager(fabric))
        diagnosis_add(diagnosis, FINDING_NO_SM, SEVERITY_ERROR, NULL);
    if (fabric->sm != SM_ABSENT || !could_reach_a_manager(fabric))
        return;
    /* A manager that was never seen may lie behind the nodes whose keys we lack. */
    if (!fabric->master && port_lid(fabric->local) && lacks_keys(fabric))
        return;
    struct manager_evidence evidence = {.has_lids = port_lid(fabric->local)};
    if (fabric->master)
        evidence.last_master = port_key(fabric->master);
    FOR_EACH_PORT_IN (port, &fabric->ports) {
        if (port->info.is_sm && !port->out_of_reach &&
            (!evidence.is_claimed || port == fabric->master)) {
            evidence.is_claimed = true;
            evidence.last_master = port_key(port);
        }
    }
    PUT_EVIDENCE(diagnosis_add(diagnosis, FINDING_NO_SM, SEVERITY_ERROR, NULL), evidence);
}

const struct rule manager_rule = {.find = find_manager_faults};

void explain_no_sm(const struct fabric *fabric, const struct finding *finding,
                   struct explanation *out)
{
    struct manager_evidence evidence = EVIDENCE(finding, struct manager_evidence);
    const struct port *master = fabric_port(fabric, evidence.last_master);
    if (source_traits(fabric)->is_imported && fabric->sm == SM_ABSENT) {
        text_add(&out->what, "No port has a LID: no subnet manager has set the fabric up, so no "
                             "traffic flows.");
    } else if (!evidence.has_lids) {
        text_add(&out->what, "%s",
                 source_traits(fabric)->is_imported
                     ? "The links stay in Initialize: no subnet manager has set them up, so no "
                       "traffic flows."
                     : "No subnet manager has assigned LIDs, so no traffic flows and no counters "
                       "can be read.");
    } else {
        text_add(&out->what, "No master subnet manager answers");
        if (master)
            text_add(&out->what, " (the last was on %s)", port_label(master).s);
        text_add(
            &out->what,
            ". Existing LIDs and routes still work, but a link that comes up stays in Initialize.");
    }
    if (evidence.is_claimed && master)
        text_add(
            &out->next,
            "%s still has IsSM set, so its manager may only be busy or stuck. Look there before "
            "you start another: two would compete.",
            port_label(master).s);
    else
        text_add(
            &out->next,
            "Start one: systemctl start opensm on one host, or enable it on a managed switch.");
}
