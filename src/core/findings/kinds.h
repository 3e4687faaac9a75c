/* The kinds of finding, one row each. docs/troubleshooting.md states their rules in words. */
#pragma once

#include "core/base/base.h"

/*
 * The fields of `struct finding_type`, in the order in which the kinds are worth reading. A kind
 * called x is worded by explain_x; without that, or without its finder, the program does not link.
 */
// clang-format off
#define FINDING_TABLE(ROW) \
    /*  id                  name                title                on link  at worst  finder */ \
    ROW(NO_SM,              no_sm,              "no subnet manager", false,   ERROR,    find_manager_trouble) \
    ROW(CANNOT_JOIN,        cannot_join,        "cannot join IPoIB", false,   ERROR,    find_ipoib_trouble) \
    ROW(RESERVED_RATE,      reserved_rate,      "reserved rate",     false,   ERROR,    find_ipoib_trouble) \
    ROW(IPOIB_PKEY,         ipoib_pkey,         "IPoIB P_Key",       false,   WARNING,  find_ipoib_trouble) \
    ROW(UNRESPONSIVE,       unresponsive,       "unresponsive",      true,    ERROR,    find_unreachable) \
    ROW(DUPLICATE_GUID,     duplicate_guid,     "duplicate GUID",    false,   ERROR,    find_unreachable) \
    ROW(PHYSICAL_ERRORS,    physical_errors,    "physical errors",   false,   ERROR,    find_counter_trouble) \
    ROW(MISSING_LINK,       missing_link,       "missing link",      true,    ERROR,    find_reference_changes) \
    ROW(DEGRADED_WIDTH,     degraded_width,     "narrow link",       true,    ERROR,    find_degraded_links) \
    ROW(DEGRADED_SPEED,     degraded_speed,     "slow link",         true,    ERROR,    find_degraded_links) \
    ROW(SLOW_RECEIVER,      slow_receiver,      "slow receiver",     false,   WARNING,  find_congestion) \
    ROW(OVERSUBSCRIBED,     oversubscribed,     "oversubscribed",    false,   WARNING,  find_congestion) \
    ROW(CONGESTED,          congested,          "congested",         false,   WARNING,  find_congestion) \
    ROW(LINK_FLAP,          link_flap,          "flapping link",     true,    WARNING,  find_outages) \
    ROW(LINK_DOWN,          link_down,          "went down",         true,    WARNING,  find_outages) \
    ROW(CHANGED_LINK,       changed_link,       "changed link",      true,    WARNING,  find_reference_changes) \
    ROW(NO_BROADCAST_GROUP, no_broadcast_group, "no IPoIB group",    false,   WARNING,  find_ipoib_trouble) \
    ROW(REROUTING,          rerouting,          "rerouting",         false,   WARNING,  find_unreachable) \
    ROW(NO_COUNTERS,        no_counters,        "no counters",       false,   WARNING,  find_unreachable) \
    ROW(PCIE_DEGRADED,      pcie_degraded,      "slow PCIe link",    false,   WARNING,  find_slow_pcie) \
    ROW(SM_OVERWRITES,      sm_overwrites,      "SM overwrites",     true,    INFO,     find_degraded_links) \
    ROW(NEW_LINK,           new_link,           "new link",          true,    INFO,     find_reference_changes) \
    ROW(SATURATED,          saturated,          "stuck counter",     false,   INFO,     find_counter_trouble)
// clang-format on

#define FINDING_ENUMERATOR(id, ...) FINDING_##id,

enum finding_kind { FINDING_TABLE(FINDING_ENUMERATOR) FINDING_KIND_COUNT };

enum severity { SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_ERROR, SEVERITY_COUNT };

typedef uint64_t finding_set;

_Static_assert(FINDING_KIND_COUNT <= 64, "a finding_set has a bit for each kind");

#define FINDING_BIT(kind) ((finding_set)1 << (kind))
#define ALL_FINDINGS (~(finding_set)0)

/* The kinds that name a root of congestion. */
#define CAUSE_FINDINGS (FINDING_BIT(FINDING_SLOW_RECEIVER) | FINDING_BIT(FINDING_OVERSUBSCRIBED))

struct diagnosis;
struct explanation;
struct fabric;
struct finding;

/* One finder may raise several related kinds. */
typedef void finder(struct diagnosis *diagnosis);
/* It takes only names, the policy and the time from the fabric; the rest is in the finding. */
typedef void explainer(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out);

#define DECLARE_RULE(id, name, title, on_link, at_worst, find) \
    finder find;                                               \
    explainer explain_##name;

FINDING_TABLE(DECLARE_RULE)

struct finding_type {
    const char *name;  /* as scripts see it */
    const char *title; /* as people do */
    bool on_link;      /* it concerns both ends alike */
    enum severity at_worst;
    finder *find;
    explainer *explain;
};

extern const struct finding_type finding_types[FINDING_KIND_COUNT];

const char *severity_name(enum severity severity);
