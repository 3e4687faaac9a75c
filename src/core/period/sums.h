/* What a period has added up. Its times are the steady clock's, with the gaps put in. */
#pragma once

#include "core/findings/findings.h"
#include "core/model/fabric.h"
#include "core/period/contention.h"

#define OUTAGE_FINDINGS (KIND(LINK_DOWN) | KIND(LINK_FLAP))
#define LOSS_FINDINGS (KIND(SWITCH_LOST) | KIND(HOST_DOWN))

/* An episode is a stretch in which an alarm held without a break. */
struct episodes {
    uint32_t count;
    micros first, last;
    micros duration; /* of them all, as far as they were watched */
};

/* Its `first` and `last` are those of the faults themselves, which an alarm outlasts. */
struct period_link {
    struct link_id id;
    struct cable_id cable;
    uint32_t episodes;
    finding_set kinds; /* of the alarms in them */
    uint64_t drops;    /* A drop that both ends count is one. */
    uint64_t errors;   /* of the physical counters at both ends */
    uint64_t discards;
    micros first, last;

    uint64_t alarmed_sweep;        /* the period's last sweep with an alarm on it */
    uint64_t gap_sweep, gap_drops; /* the last gap that hid some drops, and how many */
};

struct period {
    const struct fabric *fabric;
    bool restarts_at_mark; /* A mark forgets all that came before it. */
    bool sums_contention;  /* It is set for a job, and the owner may set it otherwise. */
    micros began, now;
    micros watched; /* the part between those two in which sweeps came on time */
    uint32_t gaps;
    VECTOR(struct period_link *) links; /* those with something to tell, in order of `first` */
    struct contention contention;
    struct fabric *conclusion; /* the last result of `period_conclude`, or NULL */

    /* The rest is for the files of this folder alone. */
    bool has_begun, is_marked;
    bool has_offset;    /* It is unknown from a restart until the fabric has a time of day. */
    micros offset;      /* Add it to the fabric's times for the period's. */
    struct sweep sweep; /* the last one */
    uint64_t sweeps, restart_sweep;
    struct {
        micros began, length;
    } longest_gap;
    micros clock_advance; /* by how much the clock has been set forward while we watched */
    struct u64_map links_by_id, ports_by_key, alarms_by_key;
    VECTOR(struct period_port *) ports, ports_by_index, resumed_ports;
    VECTOR(struct period_alarm *) alarms, open_alarms;
};
