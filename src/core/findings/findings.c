#include "core/findings/findings.h"

#include "core/findings/rules/rules.h"

const struct finding_type finding_types[FINDING_KIND_COUNT] = {
    [FINDING_NO_SM] = {"no_sm", "no subnet manager", false, explain_no_sm},
    [FINDING_CANNOT_JOIN] = {"cannot_join", "cannot join IPoIB", false, explain_cannot_join},
    [FINDING_RESERVED_RATE] = {"reserved_rate", "reserved rate", false, explain_reserved_rate},
    [FINDING_IPOIB_PKEY] = {"ipoib_pkey", "IPoIB P_Key", false, explain_ipoib_pkey},
    [FINDING_UNRESPONSIVE] = {"unresponsive", "unresponsive", true, explain_unresponsive},
    [FINDING_DUPLICATE_GUID] = {"duplicate_guid", "duplicate GUID", false, explain_duplicate_guid},
    [FINDING_PHYSICAL_ERRORS] = {"physical_errors", "physical errors", false,
                                 explain_physical_errors},
    [FINDING_MISSING_LINK] = {"missing_link", "missing link", true, explain_missing_link},
    [FINDING_DEGRADED_WIDTH] = {"degraded_width", "narrow link", true, explain_degraded},
    [FINDING_DEGRADED_SPEED] = {"degraded_speed", "slow link", true, explain_degraded},
    [FINDING_SLOW_RECEIVER] = {"slow_receiver", "slow receiver", false, explain_slow_receiver},
    [FINDING_OVERSUBSCRIBED] = {"oversubscribed", "oversubscribed", false, explain_oversubscribed},
    [FINDING_CONGESTED] = {"congested", "congested", false, explain_congested},
    [FINDING_LINK_FLAP] = {"link_flap", "flapping link", true, explain_link_flap},
    [FINDING_LINK_DOWN] = {"link_down", "went down", true, explain_link_down},
    [FINDING_CHANGED_LINK] = {"changed_link", "changed link", true, explain_changed_link},
    [FINDING_NO_BROADCAST_GROUP] = {"no_broadcast_group", "no IPoIB group", false,
                                    explain_no_broadcast_group},
    [FINDING_REROUTING] = {"rerouting", "rerouting", false, explain_rerouting},
    [FINDING_NO_COUNTERS] = {"no_counters", "no counters", false, explain_no_counters},
    [FINDING_PCIE_DEGRADED] = {"pcie_degraded", "slow PCIe link", false, explain_pcie_degraded},
    [FINDING_SM_OVERWRITES] = {"sm_overwrites", "SM overwrites", true, explain_sm_overwrites},
    [FINDING_NEW_LINK] = {"new_link", "new link", true, explain_new_link},
    [FINDING_SATURATED] = {"saturated", "stuck counter", false, explain_saturated},
};

const char *severity_name(enum severity severity)
{
    static const char *const names[SEVERITY_COUNT] = {"info", "warning", "error"};
    return names[severity];
}

struct explanation finding_explain(const struct fabric *fabric, const struct finding *finding)
{
    struct explanation explanation = {0};
    if (finding->ended)
        text_add(&explanation.what,
                 "Until %s ago: ", text_duration(GREATER(fabric->now - finding->ended, SECOND)).s);
    finding_types[finding->kind].explain(fabric, finding, &explanation);
    return explanation;
}

const struct port *finding_place(const struct finding *finding)
{
    return finding->port ? finding->port : finding->former;
}
