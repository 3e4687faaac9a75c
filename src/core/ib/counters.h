/* The port counters. */
#pragma once

#include "core/base/base.h"

/* The fields of `struct counter_type`. Errors come first, and those that PortCounters lacks last.
 * Recordings know a counter by its name. */
// clang-format off
#define COUNTER_TABLE(ROW) \
    ROW(SYMBOL_ERRORS,          "SymbolErrorCounter",           "SymErr",            "symbol_errors",                  16) \
    ROW(LINK_RECOVERIES,        "LinkErrorRecoveryCounter",     "LinkRecovers",      "link_recoveries",                 8) \
    ROW(LINK_DOWNED,            "LinkDownedCounter",            "LinkDowned",        "link_downs",                      8) \
    ROW(RCV_ERRORS,             "PortRcvErrors",                "RcvErrors",         "receive_errors",                 16) \
    ROW(RCV_REMOTE_ERRORS,      "PortRcvRemotePhysicalErrors",  "RcvRemotePhys",     "receive_remote_physical_errors", 16) \
    ROW(RCV_RELAY_ERRORS,       "PortRcvSwitchRelayErrors",     "RcvSwRelay",        "receive_switch_relay_errors",    16) \
    ROW(XMIT_DISCARDS,          "PortXmitDiscards",             "XmitDiscards",      "transmit_discards",              16) \
    ROW(XMIT_CONSTRAINT_ERRORS, "PortXmitConstraintErrors",     "XmitConstraint",    "transmit_constraint_errors",      8) \
    ROW(RCV_CONSTRAINT_ERRORS,  "PortRcvConstraintErrors",      "RcvConstraint",     "receive_constraint_errors",       8) \
    ROW(LINK_INTEGRITY_ERRORS,  "LocalLinkIntegrityErrors",     "LinkIntegrity",     "link_integrity_errors",           4) \
    ROW(BUFFER_OVERRUNS,        "ExcessiveBufferOverrunErrors", "BufferOverrun",     "buffer_overruns",                 4) \
    ROW(VL15_DROPPED,           "VL15Dropped",                  "VL15Dropped",       "vl15_drops",                     16) \
    ROW(QP1_DROPPED,            "QP1Dropped",                   "QP1Dropped",        "qp1_drops",                      16) \
    ROW(XMIT_DATA,              "PortXmitData",                 "XmitData",          "transmit_bytes",                 32) \
    ROW(RCV_DATA,               "PortRcvData",                  "RcvData",           "receive_bytes",                  32) \
    ROW(XMIT_PACKETS,           "PortXmitPkts",                 "XmitPkts",          "transmit_packets",               32) \
    ROW(RCV_PACKETS,            "PortRcvPkts",                  "RcvPkts",           "receive_packets",                32) \
    ROW(XMIT_WAIT,              "PortXmitWait",                 "XmitWait",          "transmit_wait_ticks",            32) \
    ROW(UNICAST_XMIT_PACKETS,   "PortUnicastXmitPkts",          "UnicastXmitPkts",   "transmit_unicast_packets",        0) \
    ROW(UNICAST_RCV_PACKETS,    "PortUnicastRcvPkts",           "UnicastRcvPkts",    "receive_unicast_packets",         0) \
    ROW(MULTICAST_XMIT_PACKETS, "PortMulticastXmitPkts",        "MulticastXmitPkts", "transmit_multicast_packets",      0) \
    ROW(MULTICAST_RCV_PACKETS,  "PortMulticastRcvPkts",         "MulticastRcvPkts",  "receive_multicast_packets",       0)
// clang-format on

#define COUNTER_ENUMERATOR(id, ...) id,

enum counter {
    COUNTER_TABLE(COUNTER_ENUMERATOR) COUNTER_COUNT,
    ERROR_COUNTER_COUNT = XMIT_DATA,
    FLOW_COUNTER_COUNT = COUNTER_COUNT - ERROR_COUNTER_COUNT, /* of data, packets and waits */
    NARROW_COUNTER_COUNT = UNICAST_XMIT_PACKETS,
};

typedef uint32_t counter_set;

#define COUNTER_BIT(counter) ((counter_set)1 << (counter))
#define ALL_COUNTERS (COUNTER_BIT(COUNTER_COUNT) - 1)
#define NARROW_COUNTERS (COUNTER_BIT(NARROW_COUNTER_COUNT) - 1)
#define ERROR_COUNTERS (COUNTER_BIT(ERROR_COUNTER_COUNT) - 1)
#define TRAFFIC_COUNTERS                                                          \
    (COUNTER_BIT(XMIT_DATA) | COUNTER_BIT(RCV_DATA) | COUNTER_BIT(XMIT_PACKETS) | \
     COUNTER_BIT(RCV_PACKETS))
/* The errors that point at a cable, a connector or a transceiver. */
#define PHYSICAL_COUNTERS                                                                  \
    (COUNTER_BIT(SYMBOL_ERRORS) | COUNTER_BIT(LINK_RECOVERIES) | COUNTER_BIT(RCV_ERRORS) | \
     COUNTER_BIT(LINK_INTEGRITY_ERRORS) | COUNTER_BIT(BUFFER_OVERRUNS))

#define FOR_EACH_COUNTER(counter, set) FOR_EACH_BIT (counter, set)

/* Data counters count words, at every link width. */
enum { BYTES_A_WORD = 4 };

struct counter_type {
    const char *name;   /* perfquery's */
    const char *brief;  /* for a narrow column, as UFM spells it */
    const char *metric; /* for Prometheus, between "ibfabtop_port_" and "_total" */
    int narrow_bits;    /* in PortCounters; 0 if only PortCountersExtended has it */
};

extern const struct counter_type counter_types[COUNTER_COUNT];

/* The value at which a counter of PortCounters sticks. */
static inline uint64_t counter_narrow_limit(enum counter counter)
{
    return ((uint64_t)1 << counter_types[counter].narrow_bits) - 1;
}

/* By either name, in any letter case; -1 if there is none such. */
int counter_named(const char *name);

/* One attribute's worth of counters. */
struct counter_bank {
    counter_set present;
    uint64_t value[COUNTER_COUNT];
};

/* PortCounters and PortCountersExtended, which a node keeps and clears separately. */
struct counter_sample {
    struct counter_bank narrow, wide;
};
