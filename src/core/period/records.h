/* What a period keeps of each port and each alarm. Only this folder includes it. */
#pragma once

#include "core/period/sums.h"

/* A port as it was before a restart, kept until it has been read again. */
struct former_port {
    struct node_info node;
    char description[DESCRIPTION_SIZE];
    struct port_info info;
    struct port_key peer; /* GUID 0 if there was none */
    bool was_up, was_replaced;
    uint32_t uncounted_drops;
    struct counter_state counters; /* Its time is the period's. */
    bool has_counters;
    bool is_resumed; /* The fabric itself counts the errors in this gap. */
};

struct period_port {
    struct port_key key;
    struct counter_deltas totals;
    struct peaks peaks;
    uint64_t suppressed_discards; /* An outage explains these. */
    uint64_t suppressed_seen;     /* The fabric's own count of them, which a mark clears. */
    struct former_port *former;
    /* The first sample after a restart waits here until the length of the gap is known. */
    struct reading *first_sample;
};

enum { FINDING_PORTS = 7 };

struct period_alarm {
    struct finding finding; /* as it last was at its worst severity */
    micros offset;          /* from the times in that to the period's */
    /* These stand for the finding's ports, which a restart frees. NULL leaves one as it is. */
    struct period_port *ports[FINDING_PORTS];
    struct period_link *link; /* NULL unless it is a fault of one */
    struct episodes episodes;
    micros since, since_wall; /* of the last episode */
    uint64_t sweep;           /* the last in which it held */
    bool is_open;
    uint64_t part_of;     /* in the last sweep in which it held */
    bool has_ended_alone; /* In some episode it was part of no other. */
};

/* ports.c */
struct period_port *period_port_of(struct period *period, const struct port *port);
void period_add_sample(struct period *period, const struct reading *reading);
void period_add_link_errors(struct period *period, const struct port *port,
                            const struct counter_deltas *growth, micros time);
void period_free_ports(struct period *period);

/* gaps.c */
/* `is_resumed` means that the fabric outlives the restart. */
void period_save_ports(struct period *period, bool is_resumed);
/* Adds what the ports counted in the gap before their first samples. */
void period_add_gap_growth(struct period *period);
/* Takes a step of the time of day, which may show that a gap was shorter than it seemed. */
void period_note_clock_step(struct period *period, micros step);

/* links.c */
struct period_link *period_link_fault(struct period *period, struct link_id id, micros time);
/* This returns NULL if the finding is no fault of a link. */
struct period_link *period_link_alarm(struct period *period, const struct finding *finding,
                                      micros since);

/* alarms.c */
void period_note_alarm(struct period *period, const struct finding *finding);
/* Notes the fabric's findings, and ends the episodes of those that have gone. */
void period_note_findings(struct period *period, micros watched);
/* Gives the addresses of the finding's ports, in the order of an alarm's `ports`. */
void finding_port_fields(struct finding *finding, const struct port **fields[FINDING_PORTS]);

/* A restart forgets what some rules need this many sweeps to find again. */
enum { SWEEPS_TO_FIND_AGAIN = 15 };

/* Whether an alarm that last held in that sweep, and holds now, is in the same episode. */
static inline bool period_continues(const struct period *period, uint64_t sweep)
{
    bool held_at_restart = sweep >= period->restart_sweep && period->restart_sweep &&
                           period->sweeps <= period->restart_sweep + SWEEPS_TO_FIND_AGAIN;
    return sweep && (sweep + 1 >= period->sweeps || held_at_restart);
}
