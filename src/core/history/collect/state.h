/* What a collector keeps. Only this folder includes it. Times are wall times unless they say so. */
#pragma once

#include "core/history/entries.h"
#include "core/model/planes.h"

#include <string.h>

/* A link gets this at its first fault. */
struct faults {
    struct error_record errors[2]; /* the latest of each end; the count is 0 if it is closed */
    struct outage_record outage;   /* the latest; `since` is 0 if there is none */
    micros settles;                /* By this steady time, the outage's cause is known. */
    micros last_drop;              /* by the steady clock */
    uint32_t owed[MAX_PLANES + 1]; /* drops that other planes have shown, and this one has not */
    uint8_t cleared_ends;          /* a bit for each end that came back with cleared counters */
    uint64_t gap_errors[2], gap_drops;
    bool is_active, is_changed;
};

/* All the planes of a cable are one link here. */
struct tracked_link {
    struct link_id id;
    const struct port *port; /* at either end; NULL until it is found in the fabric */
    struct faults *faults;
    uint32_t description, serials[2]; /* digests of what was last handed out; 0 for nothing */
    bool is_retired;
};

/* A port's totals from before a gap, kept until it has been read again. */
struct awaited_totals {
    struct port_totals totals;
    bool is_used;
};

/* What a port has counted in a gap, apart from the drops that are on record already. */
struct gap_growth {
    const struct port *port;
    uint64_t errors, drops;
    counter_set reset;
};

struct open_episode {
    struct tracked_link *link;
    struct episode_record record;
    uint64_t sweep; /* the last in which it held */
    micros last_seen;
    bool is_changed;
};

/* A port's bit-error totals at the start of the present window. */
struct ratio_start {
    micros time; /* by the steady clock; 0 if there is no window */
    struct phy_totals totals;
};

/* A round visits every link, a part at each sweep. */
struct round {
    bool is_running, takes_totals;
    size_t next; /* the index of a port */
    uint64_t count, layout;
    micros began, totals_taken; /* by the steady clock */
};

struct collector {
    const struct fabric *fabric;
    struct entry_sink sink;
    bool is_of_past;

    /* In a gap the time of day is not known, and only the counters' totals are believed. */
    bool is_in_gap, has_begun;
    micros offset; /* Add it to the fabric's times for the time of day. */
    uint64_t sweeps;
    struct sweep sweep;     /* the last one */
    struct stretch watched; /* the present stretch, or in a gap the last one */
    micros earlier_end;     /* of all that was watched before `unproven_since` */
    micros unproven_since;  /* The clock may have been wrong from then on. */
    micros clock_set;       /* the steady time of the start, or of the clock's last step */
    micros flushed;         /* by the steady clock */
    bool has_news;

    VECTOR(struct tracked_link *) links, active_links;
    VECTOR(struct link_id) retired; /* since the last flush */
    struct u64_map links_by_end;
    VECTOR(struct awaited_totals) awaited;
    struct u64_map awaited_by_key;
    /* These wait for the sweep's end, when it is known which ports are the planes of a cable. */
    VECTOR(struct gap_growth) gap_growths;
    VECTOR(struct open_episode *) episodes;
    struct u64_map episodes_by_key;
    VECTOR(struct ratio_start) ratio_starts; /* by port index */

    struct round round;
};

static inline micros collector_now(const struct collector *collector)
{
    return collector->fabric->now + collector->offset;
}

static inline void collector_put(const struct collector *collector, const struct entry *entry)
{
    collector->sink.accept(collector->sink.context, entry);
}

/* Gives the end of a record as it is to be written. */
static inline micros collector_until(const struct collector *collector, micros since, micros until)
{
    if (until == NEVER && collector->is_of_past)
        until = collector->watched.until;
    return MAX(since, until);
}

static inline uint32_t serial_digest(const char *serial)
{
    return (uint32_t)digest_of(serial, strlen(serial)) | 1;
}

/* links.c */
struct tracked_link *tracked_link_add(struct collector *collector, struct link_id id);
/* Gives the link that last had this port, or NULL. */
struct tracked_link *tracked_link_at(const struct collector *collector, const struct port *port);
/* Gives the port's present link, and retires any other that had one of its ends. */
struct tracked_link *tracked_link_of(struct collector *collector, const struct port *port);
/* It is NULL if the fabric has neither end. */
const struct port *tracked_link_port(const struct collector *collector, struct tracked_link *link);
int tracked_link_end(const struct tracked_link *link, const struct port *port);
void tracked_link_retire(struct collector *collector, struct tracked_link *link);
/* Retires the link at this port if it is missing. The fabric need not know the port. */
void tracked_link_forget(struct collector *collector, struct port_key key);
void tracked_links_flush(struct collector *collector);
/* Hands out the link's names if they have changed. The port may be one of the reference's. */
void tracked_link_describe(const struct collector *collector, struct tracked_link *link,
                           const struct port *port);
/* Gives the link's faults, and has them looked at after each sweep until they are settled. */
struct faults *tracked_link_touch(struct collector *collector, struct tracked_link *link);

/* totals.c */
/* Takes the fabric's totals for the ports that the history has none of. */
void totals_remember(struct collector *collector);
void totals_restore(struct collector *collector, const struct port_totals *totals);
/* It returns false unless this is the port's first sample since a gap. */
bool totals_take_growth(struct collector *collector, const struct port *port,
                        struct gap_growth *growth);
void totals_expect_drops(struct collector *collector, struct tracked_link *link, uint32_t drops);
void totals_put(const struct collector *collector, struct tracked_link *link);
/* A run that never ended a sweep becomes part of the gap. */
void totals_await_again(struct collector *collector);
void totals_drop_used(struct collector *collector);

/* faults.c */
void faults_take_sample(struct collector *collector, const struct port *port);
void faults_add_drops(struct collector *collector, const struct port *port,
                      const struct event *event);
/* Puts on record what the totals have shown, and at a gap's end the links that are found down. */
void faults_account_for_gap(struct collector *collector);
/* Puts on record a link that has been down since before anything is known of it. */
void faults_note_found_down(struct collector *collector, struct tracked_link *link);
void faults_follow_outages(struct collector *collector);
void faults_note_new_cable(struct collector *collector, struct tracked_link *link);
void faults_flush(struct collector *collector);

/* episodes.c */
void episodes_restore(struct collector *collector, struct tracked_link *link,
                      const struct episode_record *record);
void episodes_follow(struct collector *collector);
void episodes_flush(struct collector *collector);

/* rounds.c */
/* Visits so many more ports, and begins a round first if one is due. */
void round_continue(struct collector *collector, size_t ports);

/* gauges.c */
void gauges_take_attribute(struct collector *collector, const struct port *port, enum attribute id);
void gauges_take_serial(struct collector *collector, const struct port *port);
