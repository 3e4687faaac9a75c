/* What an expert would conclude. Findings are small; their sentences are written when asked for. */
#pragma once

#include "core/reading.h"

struct fabric;
struct port;
struct silence;

/* In the order in which they are worth reading, within one severity. */
enum finding_kind {
    FINDING_NO_SM,
    FINDING_CANNOT_JOIN,
    FINDING_RESERVED_RATE,
    FINDING_IPOIB_PKEY,
    FINDING_UNRESPONSIVE,
    FINDING_DUPLICATE_GUID,
    FINDING_PHYSICAL_ERRORS,
    FINDING_MISSING_LINK,
    FINDING_DEGRADED_WIDTH,
    FINDING_DEGRADED_SPEED,
    FINDING_SLOW_RECEIVER,
    FINDING_OVERSUBSCRIBED,
    FINDING_CONGESTED,
    FINDING_LINK_FLAP,
    FINDING_LINK_DOWN,
    FINDING_CHANGED_LINK,
    FINDING_NO_BROADCAST_GROUP,
    FINDING_REROUTING,
    FINDING_NO_COUNTERS,
    FINDING_PCIE_DEGRADED,
    FINDING_SM_OVERWRITES,
    FINDING_NEW_LINK,
    FINDING_SATURATED,
    FINDING_KIND_COUNT,
};

enum severity { SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_ERROR, SEVERITY_COUNT };

struct finding {
    enum finding_kind kind;
    enum severity severity;
    const struct port *port;   /* NULL if it is about the fabric, or about ports not seen */
    const struct port *former; /* the same port in the reference */
    const struct port *cause;  /* of congestion: its root, if known */
    const struct port *next;   /* of congestion: the port that this one waits for */
    micros since;
    micros ended; /* 0 while it holds; a finding that has ended lingers to be read */
    double value; /* the rest is the rule's own evidence */
    size_t count;
    int variant;
};

struct explanation {
    struct text what; /* one sentence: where, what, and the evidence */
    struct text next; /* what to do about it */
};

struct finding_type {
    const char *name;  /* as scripts see it */
    const char *title; /* as people do */
    bool on_link;      /* it concerns both ends alike */
    void (*explain)(const struct fabric *fabric, const struct finding *finding,
                    struct explanation *out);
};

extern const struct finding_type finding_types[FINDING_KIND_COUNT];

#define FINDING_BIT(kind) (1U << (kind))

/* The kinds that name a root of congestion. */
#define CAUSE_FINDINGS (FINDING_BIT(FINDING_SLOW_RECEIVER) | FINDING_BIT(FINDING_OVERSUBSCRIBED))

static inline bool finding_is_cause(const struct finding *finding)
{
    return FINDING_BIT(finding->kind) & CAUSE_FINDINGS;
}

const char *severity_name(enum severity severity);
struct explanation finding_explain(const struct fabric *fabric, const struct finding *finding);
/* The port to name it by: in the fabric if it is there, else in the reference; or NULL. */
const struct port *finding_place(const struct finding *finding);
/* The silent path that it is about; NULL for other kinds, or if that has ended since. */
const struct silence *finding_silence(const struct fabric *fabric, const struct finding *finding);
