/* What the records say: which links to repair, which will fail, and which hosts to drain. */
#pragma once

#include "core/base/hostlist.h"
#include "core/history/records.h"

struct history_query {
    micros since, until;               /* the period, by the wall clock; `until` is the present */
    const hostlist *hosts;             /* only these hosts' or switches' links; NULL for all */
    micros (*utc_offset)(micros wall); /* of local time, by which days begin; NULL for UTC */
};

enum trend { TREND_QUIET, TREND_STEADY, TREND_WORSENING };
/* The actions are in order of urgency. */
enum link_action { LINK_REPAIR, LINK_WATCH, LINK_NONE, LINK_ACTION_COUNT };
enum host_action { HOST_DRAIN, HOST_RETURN, HOST_WATCH, HOST_NONE, HOST_ACTION_COUNT };
/* A change of cable may show where the fault is. */
enum suspect { SUSPECT_UNKNOWN, SUSPECT_PORT, SUSPECT_CABLE };

/* The worst that a day brought. A later mark hides an earlier one. */
enum day_mark {
    DAY_UNWATCHED,
    DAY_CLEAN,
    DAY_TRICKLE,  /* a few errors, or an outage that was meant */
    DAY_INCIDENT, /* errors, or any other alarm */
    DAY_DROPPED,
    DAY_DOWN, /* for an hour or more */
    DAY_RECABLED,
    DAY_MARK_COUNT,
};

struct link_day {
    enum day_mark mark;
    uint32_t drops;
    uint64_t errors;
};

/* A straight line through a series, in dB or in the logarithm of a ratio, up to its limit. */
struct forecast {
    const struct gauge_series *series; /* NULL if no trend stands clear of the noise */
    double days;                       /* from the period's end; 0 if it is past the limit */
    micros since, until;               /* the stretch that the line was fitted to */
    float first, last; /* the line's values at those times, in the series' own unit */
    float limit;
};

struct link_row {
    const struct history_records *subnet;
    const struct link_records *link;   /* its series are there, for charts */
    const struct link_end *near, *far; /* a row names `near`: the end at fault, if that is known */
    enum link_action action;
    enum trend trend;
    enum suspect suspect;
    bool is_down, has_incident; /* when it was last watched */

    /* These are of the period, with whatever cable. */
    uint64_t drops, errors;
    uint32_t episodes;
    micros downtime;
    struct link_day *days; /* one for each of the assessment's days */

    uint32_t times_this_month; /* its drops and episodes since the calendar month began */
    micros last_fault, replaced, verified; /* 0 for never */
    double symbol_ratio;                   /* the worse end's, of late; NaN if it is not known */
    struct forecast forecast;
    const char *serial;                   /* empty if it is not known */
    VECTOR(const char *) earlier_serials; /* the oldest first */
    char *brief;                          /* the main cause in a few words, as "dropped 15 times" */
    char *reason;                         /* whole sentences, which say why and what to do */
};

struct host_row {
    const char *name, *rack;
    enum host_action action;
    bool is_named; /* it is a host name that Slurm could know, and is safe in a shell */
    uint32_t reboots;
    micros clean_since; /* the end of its last incident; 0 if that lasts, or it had none */
    char *reason;       /* a phrase, as "mlx5_0 dropped 15 times" */
};

struct history_day {
    micros since, until; /* cut to the period */
    micros watched;
};

/* It points into the records, which must outlive it. */
struct assessment {
    micros since, until;
    micros covered;      /* the part of the period that was watched, in the least watched subnet */
    micros last_watched; /* likewise, and 0 if it never was */
    const char *least_watched; /* that subnet's name, where there are several; else empty */
    size_t link_count;         /* all the links that the query takes in, sound ones too */
    bool has_later_records;    /* all that some subnet has watched is after the period */
    bool is_made_up;
    size_t link_totals[LINK_ACTION_COUNT], host_totals[HOST_ACTION_COUNT];
    VECTOR(struct history_day) days; /* from the first that the store knows of in the period */
    VECTOR(struct link_row) links;   /* those with something to tell, the most urgent first */
    VECTOR(struct host_row) hosts;   /* likewise */
};

/* It first cuts off whatever the records hold from after the period. */
void history_assess(struct assessment *assessment, struct history_records *subnets,
                    size_t subnet_count, const struct history_query *query);
void assessment_release(struct assessment *assessment);
/* Gives those of `hosts` that are at no end of any link. The caller releases the list. */
hostlist history_unknown_hosts(const struct history_records *subnets, size_t subnet_count,
                               const hostlist *hosts);
