/* Finds Active links that carry no IP, because a host cannot join the broadcast group. */
#include "core/ib/ipoib.h"
#include "core/findings/rules/rules.h"
#include "core/model/planes.h"

struct join_evidence {
    uint8_t rate, mtu; /* the port's, in the SA's codes */
    struct group group;
    struct group remedy; /* the group that would admit every host */
};

struct partition_evidence {
    struct partition rule;
    struct group remedy;
};

static unsigned port_rate(const struct port *port)
{
    unsigned width = link_active(port, WIDTH);
    /* A host joins a group with all the planes of its port. */
    if (port->plane && width)
        width = __builtin_popcount(port->cable_planes) == 2 ? WIDTH_2X : WIDTH_4X;
    return rate_of_link(width, link_active(port, SPEED));
}

static bool mtu_is_below(unsigned mtu, struct group group)
{
    return mtu_bytes(mtu) && mtu < group.mtu;
}

static bool is_active_host(const struct port *port)
{
    return port_is_up(port) && (port_state(port) == STATE_ACTIVE || !port->info.state);
}

/* Lowers the group's rate and MTU until every host can join it. */
static struct group admit_all(const struct fabric *fabric, struct group group)
{
    FOR_EACH_PORT_IN (port, &fabric->host_ports) {
        if (is_active_host(port) && rate_is_below(port_rate(port), group.rate))
            group.rate = port_rate(port);
        if (is_active_host(port) && mtu_is_below(port->info.mtu, group))
            group.mtu = port->info.mtu;
    }
    return group;
}

static void check_group(struct diagnosis *diagnosis, struct group group)
{
    group.pkey &= DEFAULT_PKEY;
    struct group remedy = admit_all(diagnosis->fabric, group);
    if (remedy.rate == group.rate && remedy.mtu == group.mtu)
        return;
    /* Every host needs the default partition; whether it belongs to another, we do not know. */
    enum severity severity = group.pkey == DEFAULT_PKEY ? SEVERITY_ERROR : SEVERITY_WARNING;
    FOR_EACH_PORT_IN (port, &diagnosis->fabric->host_ports) {
        if (!is_active_host(port) ||
            (!rate_is_below(port_rate(port), group.rate) && !mtu_is_below(port->info.mtu, group)))
            continue;
        struct finding *finding = diagnosis_add(diagnosis, FINDING_CANNOT_JOIN, severity, port);
        finding->instance = group.pkey == DEFAULT_PKEY ? 0 : group.pkey;
        PUT_EVIDENCE(finding,
                     (struct join_evidence){port_rate(port), port->info.mtu, group, remedy});
    }
}

/* `rule` may be NULL. */
static void fault_partitions(struct diagnosis *diagnosis, enum finding_kind kind,
                             const struct partition *rule)
{
    struct finding *finding = diagnosis_add(diagnosis, kind, finding_types[kind].at_worst, NULL);
    struct partition_evidence evidence = {0};
    evidence.remedy = admit_all(
        diagnosis->fabric, (struct group){DEFAULT_PKEY, DEFAULT_GROUP_RATE, DEFAULT_GROUP_MTU});
    if (rule) {
        finding->instance = rule->line;
        evidence.rule = *rule;
    }
    PUT_EVIDENCE(finding, evidence);
}

static void check_partitions(struct diagnosis *diagnosis)
{
    const struct policy *policy = diagnosis->fabric->policy;
    const struct partition *first_ipoib = NULL;
    bool default_has_ipoib = false;
    FOR_EACH (partition, &policy->partitions) {
        if (partition->rate == RESERVED_RATE)
            fault_partitions(diagnosis, FINDING_RESERVED_RATE, partition);
        if (partition->ipoib && !first_ipoib)
            first_ipoib = partition;
        default_has_ipoib |= partition->ipoib && partition->pkey == DEFAULT_PKEY;
    }
    if (first_ipoib && !default_has_ipoib)
        fault_partitions(diagnosis, FINDING_IPOIB_PKEY, first_ipoib);
}

static void find_ipoib_faults(struct diagnosis *diagnosis)
{
    const struct groups *groups = &diagnosis->fabric->groups;
    check_partitions(diagnosis);
    /* Files hold no groups, so the rules stand in for them. */
    FOR_EACH (partition, &diagnosis->fabric->policy->partitions)
        if (source_traits(diagnosis->fabric)->is_imported && partition->ipoib &&
            partition->pkey >= 0 && partition->rate != RESERVED_RATE)
            check_group(diagnosis,
                        (struct group){partition->pkey,
                                       partition->rate > 0 ? partition->rate : DEFAULT_GROUP_RATE,
                                       DEFAULT_GROUP_MTU});
    if (!groups->known)
        return;
    for (int i = 0; i < groups->count; i++)
        check_group(diagnosis, groups->group[i]);
    if (!groups_default(groups))
        fault_partitions(diagnosis, FINDING_NO_BROADCAST_GROUP, NULL);
}

const struct rule ipoib_rule = {.find = find_ipoib_faults, .rests_on_layout = true};

static struct text rule_for(struct group group)
{
    struct text rule = group.pkey == DEFAULT_PKEY ? text_of("Default=0x7fff,ipoib")
                                                  : text_of("NAME=0x%04x,ipoib", group.pkey);
    if (group.rate != DEFAULT_GROUP_RATE)
        text_add(&rule, ",rate=%u", group.rate);
    if (group.mtu != DEFAULT_GROUP_MTU)
        text_add(&rule, ",mtu=%u", group.mtu);
    text_add(&rule, ":%s;", group.pkey == DEFAULT_PKEY ? "ALL=full" : "MEMBERS");
    return rule;
}

bool cannot_join_only_for_rate(const struct finding *finding)
{
    const struct join_evidence *join = &EVIDENCE(finding, struct join_evidence);
    return !mtu_is_below(join->mtu, join->group);
}

void explain_lost_ipoib(const struct fabric *fabric, const struct finding *finding,
                        struct explanation *out)
{
    for (size_t i = 1; i <= finding_listed_parts(fabric, finding); i++) {
        if (finding[i].kind != FINDING_CANNOT_JOIN)
            continue;
        struct group remedy = EVIDENCE(&finding[i], struct join_evidence).remedy;
        text_add(&out->what,
                 " That is too slow to join the IPoIB broadcast group, unless OpenSM is restarted "
                 "with '%s' in partitions.conf.",
                 rule_for(remedy).s);
        out->impact = text_of("cannot join IPoIB");
        return;
    }
}

void explain_cannot_join(const struct fabric *fabric, const struct finding *finding,
                         struct explanation *out)
{
    const struct port *port = finding->port;
    const struct join_evidence *join = &EVIDENCE(finding, struct join_evidence);
    struct group group = join->group;
    struct text has = {0}, needs = {0};
    if (rate_is_below(join->rate, group.rate)) {
        text_add(&has, "%g Gb/s", rate_gbps(join->rate));
        text_add(&needs, "%g Gb/s", rate_gbps(group.rate));
    }
    if (mtu_is_below(join->mtu, group)) {
        text_join(&has, " and ", text_of("MTU %d", mtu_bytes(join->mtu)).s);
        text_join(&needs, " and ", text_of("MTU %d", mtu_bytes(group.mtu)).s);
    }
    text_add(&out->what, "%s, at %s, cannot join the IPoIB broadcast group", port_label(port).s,
             has.s);
    if (group.pkey != DEFAULT_PKEY)
        text_add(&out->what, " of partition 0x%04x (if it is a member)", group.pkey);
    text_add(&out->what, ", which needs %s. The partitions.conf line '%s' would admit it.", needs.s,
             rule_for(join->remedy).s);
    bool may_be_repaired =
        !is_ruled_out(finding, USUAL_CAUSE_LINK_RATE) && !mtu_is_below(join->mtu, group);
    text_add(&out->next,
             "%s that line and restart OpenSM: SIGHUP does not change an existing group.",
             may_be_repaired ? "Repair the link, or use" : "Use");
}

void explain_no_broadcast_group(const struct fabric *fabric, const struct finding *finding,
                                struct explanation *out)
{
    text_add(&out->what,
             "The default partition has no IPoIB broadcast group, so IPoIB is down on every host. "
             "The usual causes are rate=1 and an ipoib rule without 0x7fff.");
    text_add(&out->next, "Put '%s' in partitions.conf and restart OpenSM.",
             rule_for(EVIDENCE(finding, struct partition_evidence).remedy).s);
}

void explain_reserved_rate(const struct fabric *fabric, const struct finding *finding,
                           struct explanation *out)
{
    const struct partition *partition = &EVIDENCE(finding, struct partition_evidence).rule;
    text_add(&out->what,
             "partitions.conf line %d says rate=1, a reserved code, so OpenSM creates no broadcast "
             "group for '%s'.",
             partition->line, partition->name);
    text_add(&out->next, "The lowest rate, 2.5 Gb/s, is rate=2. Correct it and restart OpenSM.");
}

void explain_ipoib_pkey(const struct fabric *fabric, const struct finding *finding,
                        struct explanation *out)
{
    const struct partition *partition = &EVIDENCE(finding, struct partition_evidence).rule;
    text_add(&out->what,
             "partitions.conf line %d enables IPoIB for %s, but no rule enables it for 0x7fff, "
             "which ib0 uses.",
             partition->line,
             partition->pkey < 0 ? "a partition without a P_Key"
                                 : text_of("P_Key 0x%04x", partition->pkey).s);
    text_add(&out->next, "Add the line '%s' and restart OpenSM.",
             rule_for(EVIDENCE(finding, struct partition_evidence).remedy).s);
}
