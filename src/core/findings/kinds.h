/* The kinds of finding, one row each. docs/findings.md states their rules in words. */
#pragma once

#include "core/model/events.h"

/*
 * The fields of `struct finding_type`, in the order in which the kinds are worth reading. A kind
 * called x is worded by explain_x, which its rule's file defines. Several kinds may share a rule.
 */
// clang-format off
#define FINDING_TABLE(ROW) \
/*  id                  name                title                at worst impact traits             rule */ \
ROW(NO_SM,              no_sm,              "no subnet manager", ERROR,   1e6,  CUTS_OFF,           manager_rule) \
ROW(ADAPTER_LOST,       adapter_lost,       "adapter lost",      WARNING, 1e6,  CUTS_OFF,           adapter_outage_rule) \
ROW(SWITCH_LOST,        switch_lost,        "switch lost",       ERROR,   10,   CUTS_OFF,           lost_switch_rule) \
ROW(SUSPECT_SWITCH,     suspect_switch,     "suspect switch",    ERROR,   1,    0,                  suspect_switch_rule) \
ROW(CANNOT_JOIN,        cannot_join,        "cannot join IPoIB", ERROR,   4,    0,                  ipoib_rule) \
ROW(RESERVED_RATE,      reserved_rate,      "reserved rate",     ERROR,   1e5,  CUTS_OFF,           ipoib_rule) \
ROW(IPOIB_PKEY,         ipoib_pkey,         "IPoIB P_Key",       WARNING, 1e5,  CUTS_OFF,           ipoib_rule) \
ROW(CREDIT_LOOP,        credit_loop,        "credit loop",       ERROR,   100,  0,                  routing_rule) \
ROW(ROUTING_LOOP,       routing_loop,       "routing loop",      ERROR,   2,    CUTS_OFF,           routing_rule) \
ROW(NO_ROUTE,           no_route,           "no route",          ERROR,   2,    CUTS_OFF | OF_CABLE,routing_rule) \
ROW(UNRESPONSIVE,       unresponsive,       "unresponsive",      ERROR,   1,    ON_LINK,            unreachable_rule) \
ROW(DUPLICATE_GUID,     duplicate_guid,     "duplicate GUID",    ERROR,   2,    0,                  unreachable_rule) \
ROW(KEYS_NEEDED,        keys_needed,        "keys needed",       ERROR,   1e5,  0,                  unreachable_rule) \
ROW(BIT_ERRORS,         bit_errors,         "bit errors",        ERROR,   4,    OF_CABLE,           failing_cable_rule) \
ROW(PHYSICAL_ERRORS,    physical_errors,    "physical errors",   ERROR,   1,    OF_CABLE,           error_counter_rule) \
ROW(MISSING_LINK,       missing_link,       "missing link",      ERROR,   1,    ON_LINK | OF_CABLE, reference_rule) \
ROW(DEGRADED_WIDTH,     degraded_width,     "narrow link",       ERROR,   0.1,  ON_LINK | OF_CABLE, degraded_link_rule) \
ROW(DEGRADED_SPEED,     degraded_speed,     "slow link",         ERROR,   0.1,  ON_LINK | OF_CABLE, degraded_link_rule) \
ROW(UNEVEN_LINKS,       uneven_links,       "too few links",     ERROR,   1,    0,                  uneven_links_rule) \
ROW(HOST_DOWN,          host_down,          "host down",         WARNING, 0,    0,                  outage_rule) \
ROW(SLOW_RECEIVER,      slow_receiver,      "slow receiver",     WARNING, 2,    0,                  congestion_rule) \
ROW(OVERSUBSCRIBED,     oversubscribed,     "oversubscribed",    WARNING, 1,    OF_CABLE,           congestion_rule) \
ROW(STRAGGLER,          straggler,          "straggler",         WARNING, 1,    0,                  straggler_rule) \
ROW(CONGESTED,          congested,          "congested",         WARNING, 0.5,  0,                  congestion_rule) \
ROW(LINK_FLAP,          link_flap,          "flapping link",     WARNING, 3,    ON_LINK | OF_CABLE, outage_rule) \
ROW(LINK_DOWN,          link_down,          "went down",         WARNING, 1,    ON_LINK | OF_CABLE, outage_rule) \
ROW(RETRANSMISSIONS,    retransmissions,    "retransmissions",   WARNING, 2,    OF_CABLE,           failing_cable_rule) \
ROW(CABLE_ALARM,        cable_alarm,        "cable alarm",       WARNING, 2.5,  OF_CABLE,           failing_cable_rule) \
ROW(SWITCH_ALARM,       switch_alarm,       "switch alarm",      WARNING, 3,    0,                  switch_sensor_rule) \
ROW(DISCARDS,           discards,           "drops packets",     WARNING, 1,    OF_CABLE,           error_counter_rule) \
ROW(CHANGED_LINK,       changed_link,       "changed link",      WARNING, 0.5,  ON_LINK | OF_CABLE, reference_rule) \
ROW(PLAN_MISMATCH,      plan_mismatch,      "plan mismatch",     ERROR,   0.5,  0,                  reference_rule) \
ROW(WRONG_RAIL,         wrong_rail,         "wrong rail",        WARNING, 0.5,  OF_CABLE,           wrong_rail_rule) \
ROW(PORT_DISABLED,      port_disabled,      "port disabled",     WARNING, 1,    OF_CABLE,           imported_rule) \
ROW(SWITCH_PORT_DOWN,   switch_port_down,   "port down",         WARNING, 1,    OF_CABLE | LISTED,  down_port_rule) \
ROW(LINK_STATUS,        link_status,        "link status",       WARNING, 1,    OF_CABLE,           link_status_rule) \
ROW(SM_LOG,             sm_log,             "in the SM's log",   ERROR,   1,    OF_CABLE,           sm_log_rule) \
ROW(IBDIAGNET,          ibdiagnet,          "ibdiagnet message", WARNING, 0.5,  OF_CABLE,           imported_rule) \
ROW(NO_BROADCAST_GROUP, no_broadcast_group, "no IPoIB group",    WARNING, 1e5,  CUTS_OFF,           ipoib_rule) \
ROW(REROUTING,          rerouting,          "rerouting",         WARNING, 0.5,  0,                  unreachable_rule) \
ROW(LIMITED_MEMBER,     limited_member,     "limited member",    WARNING, 1,    0,                  unreachable_rule) \
ROW(NO_COUNTERS,        no_counters,        "no counters",       WARNING, 0.5,  0,                  unreachable_rule) \
ROW(PCIE_DEGRADED,      pcie_degraded,      "slow PCIe link",    WARNING, 1,    0,                  pcie_rule) \
ROW(MEMORY_ERRORS,      memory_errors,      "memory errors",     WARNING, 1,    0,                  own_host_rule) \
ROW(NOT_ACTIVE,         not_active,         "not Active",        ERROR,   1,    0,                  own_host_rule) \
ROW(ADAPTER_MISSING,    adapter_missing,    "adapter missing",   ERROR,   2,    CUTS_OFF,           own_host_rule) \
ROW(SATURATED,          saturated,          "stuck counter",     WARNING, 0.1,  OF_CABLE,           error_counter_rule) \
ROW(NOT_JUDGED,         not_judged,         "not judged",        WARNING, 0.01, 0,                  not_judged_rule) \
ROW(ROUTES_CHECKED,     routes_checked,     "routes checked",    WARNING, 0.5,  0,                  routing_rule) \
ROW(LOG_PERIOD,         log_period,         "log's period",      INFO,    0,    0,                  sm_log_rule) \
ROW(INTERFERENCE,       interference,       "shared trunk",      INFO,    0,    0,                  interference_rule) \
ROW(UNEVEN_ROUTES,      uneven_routes,      "uneven routes",     INFO,    0,    0,                  routing_rule) \
ROW(SM_OVERWRITES,      sm_overwrites,      "SM overwrites",     INFO,    0,    ON_LINK,            degraded_link_rule) \
ROW(FIRMWARE_MISMATCH,  firmware_mismatch,  "odd firmware",      ERROR,   1e-4, 0,                  firmware_rule) \
ROW(CPU_GOVERNOR,       cpu_governor,       "CPU governor",      INFO,    0,    0,                  own_host_rule) \
ROW(COUNTERS_HIDDEN,    counters_hidden,    "counters hidden",   INFO,    0,    0,                  own_host_rule) \
ROW(UNUSED_PORT,        unused_port,        "unused port",       INFO,    0,    0,                  own_host_rule) \
ROW(ETHERNET_MODE,      ethernet_mode,      "Ethernet mode",     INFO,    0,    0,                  own_host_rule) \
ROW(NEW_LINK,           new_link,           "new link",          INFO,    0,    ON_LINK,            reference_rule) \
ROW(LOOPBACK,           loopback,           "loopback plug",     INFO,    0,    0,                  loopback_rule)
// clang-format on

#define FINDING_ENUMERATOR(id, ...) FINDING_##id,

enum finding_kind { FINDING_TABLE(FINDING_ENUMERATOR) FINDING_KIND_COUNT };

typedef uint64_t finding_set;

_Static_assert(FINDING_KIND_COUNT <= 64, "a finding_set has a bit for each kind");

#define FINDING_BIT(kind) ((finding_set)1 << (kind))
#define KIND(id) FINDING_BIT(FINDING_##id)
#define ALL_FINDINGS (~(finding_set)0)

/* The kinds that name a root of congestion. */
#define CAUSE_FINDINGS (FINDING_BIT(FINDING_SLOW_RECEIVER) | FINDING_BIT(FINDING_OVERSUBSCRIBED))

/* These kinds rest on the devices' own word about a cable. */
#define FAILING_CABLE_FINDINGS                                                \
    (FINDING_BIT(FINDING_BIT_ERRORS) | FINDING_BIT(FINDING_RETRANSMISSIONS) | \
     FINDING_BIT(FINDING_CABLE_ALARM))

struct explanation;
struct fabric;
struct finding;
struct rule;

/* An explainer takes names, the policy and the time from the fabric, and no evidence. */
typedef void explainer(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out);

#define DECLARE_RULE(id, name, title, at_worst, impact, traits, its_rule) \
    extern const struct rule its_rule;                                    \
    explainer explain_##name;

FINDING_TABLE(DECLARE_RULE)

enum finding_trait {
    ON_LINK = 1,  /* it concerns both ends alike */
    OF_CABLE = 2, /* with others of the sort on one link, it is likely one fault */
    CUTS_OFF = 4, /* a host is unfit for it, though the fault is not the host's */
    LISTED = 8,   /* the list is what was asked for, so a report does not fold it */
};

struct finding_type {
    const char *name;  /* as scripts see it */
    const char *title; /* as people see it */
    enum severity at_worst;
    float impact; /* unless its rule knows better; 1 is about one link that is of no use */
    unsigned traits;
    const struct rule *rule;
    explainer *explain;
};

extern const struct finding_type finding_types[FINDING_KIND_COUNT];

static inline bool kind_is(enum finding_kind kind, enum finding_trait trait)
{
    return finding_types[kind].traits & trait;
}

/* A rule runs at the place of its first kind in the table, which also serves as its number. */
static inline int first_kind_of(const struct rule *rule)
{
    int kind = 0;
    while (finding_types[kind].rule != rule) {
        kind++;
        assert(kind < FINDING_KIND_COUNT);
    }
    return kind;
}

/* The name may be in any letter case. The result is -1 if no kind has it. */
int finding_kind_named(const char *name);
const char *severity_name(enum severity severity);
