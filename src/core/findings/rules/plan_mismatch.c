/* What keeps a cabling plan from being judged. Each cause is one finding, however many cables. */
#include "core/findings/rules/plan_check.h"
#include "core/findings/rules/rules.h"
#include "core/model/host.h"

/* Fewer faults than this are listed one by one, whatever their cause. */
enum { LEAST_FOLDED = 8 };

/* A cause is also its finding's instance, and each switch that lacks hosts has one after them. */
enum cause {
    UNREAD_ROWS = 1,
    NO_LINKS,
    WRONG_PLAN,
    OTHER_NAMES,
    NAMELESS_ADAPTERS,
    OTHER_PORT_NAMES,
    SCATTERED_HOSTS,
    TOO_FEW_HOSTS,
};

struct outcomes {
    uint32_t counts[CABLE_OUTCOME_COUNT];
    const struct checked_cable *examples[CABLE_OUTCOME_COUNT];
};

static bool shows_link(const struct checked_cable *cable)
{
    return cable && cable->port && link_is_up(cable->port);
}

static struct outcomes count_outcomes(const struct plan_check *check)
{
    struct outcomes outcomes = {0};
    FOR_EACH (cable, &check->cables) {
        const struct checked_cable **example = &outcomes.examples[cable->outcome];
        if (!outcomes.counts[cable->outcome]++ || (shows_link(cable) && !shows_link(*example)))
            *example = cable;
    }
    return outcomes;
}

/* Gives a link that the plan does not account for, and is most like the cable. */
static const struct port *unplanned_link(const struct plan_check *check,
                                         const struct checked_cable *cable)
{
    const struct port *best = NULL;
    int best_likeness = 0;
    FOR_EACH_PORT_IN (port, &check->fabric->linked_ports) {
        if (!link_is_up(port) || check->is_confirmed[port->index] || port->node->is_aggregation ||
            port->peer->node->is_aggregation)
            continue;
        int likeness = 1 + 4 * node_is_host(port->node) +
                       2 * (node_is_anonymous(port->node) == (cable->outcome == CABLE_NAMELESS)) +
                       plan_end_has_port(&check->index, &cable->ends[1], port->peer);
        if (likeness > best_likeness) {
            best = port;
            best_likeness = likeness;
        }
    }
    return best;
}

static struct finding *add_mismatch(struct diagnosis *diagnosis, enum cause cause, size_t count)
{
    bool is_grave = cause == WRONG_PLAN || cause == TOO_FEW_HOSTS;
    struct finding *finding = diagnosis_add(diagnosis, FINDING_PLAN_MISMATCH,
                                            is_grave ? SEVERITY_ERROR : SEVERITY_WARNING, NULL);
    finding->instance = cause;
    finding->evidence.mismatch = (struct mismatch_evidence){.count = count};
    return finding;
}

static void add_with_example(struct diagnosis *diagnosis, const struct plan_check *check,
                             enum cause cause, size_t count, const struct checked_cable *cable)
{
    assert(cable);
    struct mismatch_evidence *evidence = &add_mismatch(diagnosis, cause, count)->evidence.mismatch;
    const struct port *port = shows_link(cable) ? cable->port : unplanned_link(check, cable);
    evidence->cable = cable->planned;
    if (port)
        evidence->link = port_key(shows_link(cable) && cable->near ? port->peer : port);
}

static void find_too_few_hosts(struct diagnosis *diagnosis, const struct plan_check *check)
{
    FOR_EACH (cable, &check->cables) {
        if (!cable->unknown_hosts)
            continue;
        struct finding *finding = add_mismatch(diagnosis, TOO_FEW_HOSTS, cable->unknown_hosts);
        finding->instance += cable - check->cables.items;
        finding->evidence.mismatch.cable = cable->planned;
        finding->evidence.mismatch.nameless = cable->nameless_adapters;
        finding->evidence.mismatch.is_of_switch = cable->ends[1].nodes != NULL;
    }
}

/* A plan that accounts for most of what is there is right, however much of it is missing. */
static bool is_wrong_plan(const struct plan_check *check, const struct outcomes *outcomes)
{
    size_t right = outcomes->counts[CABLE_RIGHT] + outcomes->counts[CABLE_VAGUE],
           wrong = outcomes->counts[CABLE_WRONG] + outcomes->counts[CABLE_RENAMED];
    bool knows_a_name = false;
    FOR_EACH (cable, &check->cables)
        knows_a_name |= cable->ends[0].owner || cable->ends[1].owner;
    return wrong >= (knows_a_name ? LEAST_FOLDED : 2) && 9 * right < wrong &&
           2 * right < check->fabric->counts.cables;
}

static bool shows_no_links(const struct fabric *fabric)
{
    return !source_traits(fabric)->sees_peers ||
           (source_traits(fabric)->is_imported && !fabric->index.cables);
}

outcome_set find_plan_mismatches(struct diagnosis *diagnosis, const struct plan_check *check)
{
    static const enum cause causes[CABLE_OUTCOME_COUNT] = {[CABLE_VAGUE] = OTHER_PORT_NAMES,
                                                           [CABLE_NAMELESS] = NAMELESS_ADAPTERS,
                                                           [CABLE_RENAMED] = OTHER_NAMES,
                                                           [CABLE_SCATTERED] = SCATTERED_HOSTS};
    const struct unread_rows *unread = &diagnosis->fabric->policy->unread_cabling;
    struct outcomes outcomes = count_outcomes(check);
    if (unread->count)
        add_mismatch(diagnosis, UNREAD_ROWS, unread->count)->evidence.mismatch.line =
            unread->first_line;
    if (shows_no_links(check->fabric)) {
        add_mismatch(diagnosis, NO_LINKS, check->cables.count);
        return 0;
    }
    if (is_wrong_plan(check, &outcomes)) {
        enum cable_outcome typical = outcomes.counts[CABLE_RENAMED] ? CABLE_RENAMED : CABLE_WRONG;
        add_with_example(diagnosis, check, WRONG_PLAN,
                         outcomes.counts[CABLE_RIGHT] + outcomes.counts[CABLE_VAGUE],
                         outcomes.examples[typical]);
        return 0;
    }
    outcome_set listed = 1U << CABLE_WRONG | 1U << CABLE_ABSENT;
    if (outcomes.counts[CABLE_RENAMED] < LEAST_FOLDED)
        listed |= 1U << CABLE_RENAMED;
    for (int outcome = 0; outcome < CABLE_OUTCOME_COUNT; outcome++)
        if (causes[outcome] && outcomes.counts[outcome] && !(listed & 1U << outcome))
            add_with_example(diagnosis, check, causes[outcome], outcomes.counts[outcome],
                             outcomes.examples[outcome]);
    find_too_few_hosts(diagnosis, check);
    return listed;
}

static void add_example(const struct fabric *fabric, const struct mismatch_evidence *evidence,
                        struct text *text)
{
    const struct port *port = fabric_port(fabric, evidence->link);
    text_add(text, " For example, the plan has %s <-> %s",
             planned_end_text(&evidence->cable->ends[0]).s,
             planned_end_text(&evidence->cable->ends[1]).s);
    if (port)
        text_add(text, ", and the fabric has %s", cable_label(port).s);
    text_add(text, ".");
}

static void explain_too_few_hosts(const struct mismatch_evidence *evidence, struct explanation *out)
{
    const char *place = evidence->is_of_switch ? evidence->cable->ends[1].name : "the fabric";
    struct text missing = text_count(evidence->count - evidence->nameless, "host");
    out->where = text_of("%s", place);
    out->brief = text_of("%s missing", missing.s);
    text_add(&out->what,
             "%s lacks at least %s of the plan: %u are not found by name, and it has only %s "
             "without a name.",
             evidence->is_of_switch ? place : "The fabric", missing.s, evidence->count,
             text_count(evidence->nameless, "adapter").s);
    text_add(
        &out->next,
        "Check the cables and the power. Give --node-name-map to see which hosts are missing.");
}

static void explain_wrong_plan(const struct fabric *fabric, uint32_t right, struct explanation *out)
{
    struct text cables = text_grouped(fabric->policy->cabling.count);
    out->brief = text_of("does not fit the fabric");
    text_add(&out->what, "The plan does not fit this fabric, which has %s of its %s cables.",
             right ? text_of("only %s", text_grouped(right).s).s : "none", cables.s);
    text_add(&out->next,
             "Check that it is this fabric's plan, and that it names nodes and ports as "
             "the fabric does; --node-name-map can rename them.");
}

void explain_plan_mismatch(const struct fabric *fabric, const struct finding *finding,
                           struct explanation *out)
{
    static const struct {
        const char *reason, *next;
    } words[] = {
        [NO_LINKS] = {"nothing here shows where a cable leads",
                      "Check the whole fabric, or load the output of ibnetdiscover or iblinkinfo."},
        [OTHER_NAMES] = {"the plan and the fabric have different names for the far end",
                         "Correct the names in the plan, or give them with --node-name-map."},
        [NAMELESS_ADAPTERS] = {"the adapters' node descriptions have no host names",
                               "Run rdma-ndd on the hosts, or name them with --node-name-map."},
        [OTHER_PORT_NAMES] = {"the nodes are right, but the plan's adapter or port is not known",
                              "Check the plugs, and write adapters and ports in the plan as the "
                              "fabric names them."},
        [SCATTERED_HOSTS] = {"hosts that share a switch in the plan are spread among other hosts",
                             "Correct the plan, or give its switches the fabric's names."},
    };
    const struct mismatch_evidence *evidence = &finding->evidence.mismatch;
    out->where = text_of("the plan");
    if (finding->instance >= TOO_FEW_HOSTS) {
        explain_too_few_hosts(evidence, out);
        return;
    }
    if (finding->instance == WRONG_PLAN) {
        explain_wrong_plan(fabric, evidence->count, out);
    } else if (finding->instance == UNREAD_ROWS) {
        out->brief = text_of("%s not understood", text_count(evidence->count, "row").s);
        text_add(&out->what, "The plan has %s that could not be understood, %s line %u.",
                 text_count(evidence->count, "row").s, evidence->count > 1 ? "the first on" : "on",
                 evidence->line);
        text_add(&out->next, "Correct each, or put a # before it. A cable needs a name at both "
                             "ends, and a port is a number, a label or an adapter's name.");
    } else {
        out->brief = text_of("%s not checked", text_count(evidence->count, "cable").s);
        text_add(&out->what, "%s of the plan could not be checked: %s.",
                 text_count(evidence->count, "cable").s, words[finding->instance].reason);
        text_add(&out->next, "%s", words[finding->instance].next);
    }
    if (evidence->cable)
        add_example(fabric, evidence, &out->what);
}
