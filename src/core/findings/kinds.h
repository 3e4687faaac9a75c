/* The kinds of finding, one row each. docs/troubleshooting.md states their rules in words. */
#pragma once

#include "core/base/base.h"

/*
 * The fields of `struct finding_type`, in the order in which the kinds are worth reading. A kind
 * called x is worded by explain_x; without that, or without its finder, the program does not link.
 */
// clang-format off
#define FINDING_TABLE(ROW) \
/*  id                  name                title                at worst harm  traits                finder */ \
ROW(NO_SM,              no_sm,              "no subnet manager", ERROR,   1e6,  CUTS_OFF,             find_manager_faults) \
ROW(ADAPTER_LOST,       adapter_lost,       "adapter lost",      WARNING, 1e6,  CUTS_OFF,             find_adapter_outage) \
ROW(SWITCH_LOST,        switch_lost,        "switch lost",       ERROR,   10,   CUTS_OFF,             find_lost_switches) \
ROW(CANNOT_JOIN,        cannot_join,        "cannot join IPoIB", ERROR,   4,    OF_LAYOUT,            find_ipoib_faults) \
ROW(RESERVED_RATE,      reserved_rate,      "reserved rate",     ERROR,   1e5,  CUTS_OFF | OF_LAYOUT, find_ipoib_faults) \
ROW(IPOIB_PKEY,         ipoib_pkey,         "IPoIB P_Key",       WARNING, 1e5,  CUTS_OFF | OF_LAYOUT, find_ipoib_faults) \
ROW(CREDIT_LOOP,        credit_loop,        "credit loop",       ERROR,   100,  0,                    find_routing_faults) \
ROW(ROUTING_LOOP,       routing_loop,       "routing loop",      ERROR,   2,    CUTS_OFF,             find_routing_faults) \
ROW(NO_ROUTE,           no_route,           "no route",          ERROR,   2,    CUTS_OFF | OF_CABLE,  find_routing_faults) \
ROW(UNRESPONSIVE,       unresponsive,       "unresponsive",      ERROR,   1,    ON_LINK,              find_unreachable) \
ROW(DUPLICATE_GUID,     duplicate_guid,     "duplicate GUID",    ERROR,   2,    0,                    find_unreachable) \
ROW(BIT_ERRORS,         bit_errors,         "bit errors",        ERROR,   4,    OF_CABLE,             find_failing_links) \
ROW(PHYSICAL_ERRORS,    physical_errors,    "physical errors",   ERROR,   1,    OF_CABLE,             find_counter_faults) \
ROW(MISSING_LINK,       missing_link,       "missing link",      ERROR,   1,    ON_LINK | OF_CABLE,   find_reference_changes) \
ROW(DEGRADED_WIDTH,     degraded_width,     "narrow link",       ERROR,   0.1,  ON_LINK | OF_CABLE,   find_degraded_links) \
ROW(DEGRADED_SPEED,     degraded_speed,     "slow link",         ERROR,   0.1,  ON_LINK | OF_CABLE,   find_degraded_links) \
ROW(UNEVEN_LINKS,       uneven_links,       "too few links",     ERROR,   1,    OF_LAYOUT,            find_uneven_links) \
ROW(HOST_DOWN,          host_down,          "host down",         WARNING, 0,    0,                    find_outages) \
ROW(SLOW_RECEIVER,      slow_receiver,      "slow receiver",     WARNING, 2,    0,                    find_congestion) \
ROW(OVERSUBSCRIBED,     oversubscribed,     "oversubscribed",    WARNING, 1,    OF_CABLE,             find_congestion) \
ROW(STRAGGLER,          straggler,          "straggler",         WARNING, 1,    0,                    find_stragglers) \
ROW(CONGESTED,          congested,          "congested",         WARNING, 0.5,  0,                    find_congestion) \
ROW(LINK_FLAP,          link_flap,          "flapping link",     WARNING, 3,    ON_LINK | OF_CABLE,   find_outages) \
ROW(LINK_DOWN,          link_down,          "went down",         WARNING, 1,    ON_LINK | OF_CABLE,   find_outages) \
ROW(RETRANSMISSIONS,    retransmissions,    "retransmissions",   WARNING, 2,    OF_CABLE,             find_failing_links) \
ROW(CABLE_ALARM,        cable_alarm,        "cable alarm",       WARNING, 2.5,  OF_CABLE,             find_failing_links) \
ROW(DISCARDS,           discards,           "drops packets",     WARNING, 1,    OF_CABLE,             find_counter_faults) \
ROW(CHANGED_LINK,       changed_link,       "changed link",      WARNING, 0.5,  ON_LINK | OF_CABLE,   find_reference_changes) \
ROW(WRONG_RAIL,         wrong_rail,         "wrong rail",        WARNING, 0.5,  OF_CABLE | OF_LAYOUT, find_wrong_rails) \
ROW(PORT_DISABLED,      port_disabled,      "port disabled",     WARNING, 1,    OF_CABLE,             find_what_files_say) \
ROW(IBDIAGNET,          ibdiagnet,          "ibdiagnet's word",  WARNING, 0.5,  OF_CABLE,             find_what_files_say) \
ROW(NO_BROADCAST_GROUP, no_broadcast_group, "no IPoIB group",    WARNING, 1e5,  CUTS_OFF | OF_LAYOUT, find_ipoib_faults) \
ROW(REROUTING,          rerouting,          "rerouting",         WARNING, 0.5,  0,                    find_unreachable) \
ROW(NO_COUNTERS,        no_counters,        "no counters",       WARNING, 0.5,  0,                    find_unreachable) \
ROW(PCIE_DEGRADED,      pcie_degraded,      "slow PCIe link",    WARNING, 1,    0,                    find_slow_pcie) \
ROW(MEMORY_ERRORS,      memory_errors,      "memory errors",     WARNING, 1,    0,                    find_host_faults) \
ROW(NOT_ACTIVE,         not_active,         "not Active",        ERROR,   1,    0,                    find_host_faults) \
ROW(SATURATED,          saturated,          "stuck counter",     WARNING, 0.1,  OF_CABLE,             find_counter_faults) \
ROW(ROUTES_CHECKED,     routes_checked,     "routes checked",    WARNING, 0.5,  0,                    find_routing_faults) \
ROW(UNEVEN_ROUTES,      uneven_routes,      "uneven routes",     INFO,    0,    0,                    find_routing_faults) \
ROW(SM_OVERWRITES,      sm_overwrites,      "SM overwrites",     INFO,    0,    ON_LINK,              find_degraded_links) \
ROW(FIRMWARE_MISMATCH,  firmware_mismatch,  "odd firmware",      INFO,    0,    0,                    find_odd_firmware) \
ROW(CPU_GOVERNOR,       cpu_governor,       "CPU governor",      INFO,    0,    0,                    find_host_faults) \
ROW(NEW_LINK,           new_link,           "new link",          INFO,    0,    ON_LINK,              find_reference_changes) \
ROW(LOOPBACK,           loopback,           "loopback plug",     INFO,    0,    0,                    find_loopbacks)
// clang-format on

#define FINDING_ENUMERATOR(id, ...) FINDING_##id,

enum finding_kind { FINDING_TABLE(FINDING_ENUMERATOR) FINDING_KIND_COUNT };

enum severity { SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_ERROR, SEVERITY_COUNT };

typedef uint64_t finding_set;

_Static_assert(FINDING_KIND_COUNT <= 64, "a finding_set has a bit for each kind");

#define FINDING_BIT(kind) ((finding_set)1 << (kind))
#define KIND(id) FINDING_BIT(FINDING_##id)
#define ALL_FINDINGS (~(finding_set)0)

/* The kinds that name a root of congestion. */
#define CAUSE_FINDINGS (FINDING_BIT(FINDING_SLOW_RECEIVER) | FINDING_BIT(FINDING_OVERSUBSCRIBED))

/* Those that rest on the devices' own word about a cable. */
#define FAILING_CABLE_FINDINGS                                                \
    (FINDING_BIT(FINDING_BIT_ERRORS) | FINDING_BIT(FINDING_RETRANSMISSIONS) | \
     FINDING_BIT(FINDING_CABLE_ALARM))

struct diagnosis;
struct explanation;
struct fabric;
struct finding;

/* One finder may raise several related kinds. */
typedef void finder(struct diagnosis *diagnosis);
/* It takes only names, the policy and the time from the fabric; the rest is in the finding. */
typedef void explainer(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out);

#define DECLARE_RULE(id, name, title, at_worst, impact, traits, find) \
    finder find;                                                      \
    explainer explain_##name;

FINDING_TABLE(DECLARE_RULE)

enum finding_trait {
    ON_LINK = 1,   /* it concerns both ends alike */
    OF_CABLE = 2,  /* with others of the sort on one link, it is likely one fault */
    CUTS_OFF = 4,  /* a host is unfit for it, though the fault is not the host's */
    OF_LAYOUT = 8, /* its finder looks at no counter, attribute or time, so what it found stands */
};

struct finding_type {
    const char *name;  /* as scripts see it */
    const char *title; /* as people do */
    enum severity at_worst;
    float impact; /* unless its rule knows better; 1 is about one link that is of no use */
    unsigned traits;
    finder *find;
    explainer *explain;
};

extern const struct finding_type finding_types[FINDING_KIND_COUNT];

static inline bool kind_is(enum finding_kind kind, enum finding_trait trait)
{
    return finding_types[kind].traits & trait;
}

/* In any letter case; -1 if there is none such. */
int finding_kind_named(const char *name);
const char *severity_name(enum severity severity);
