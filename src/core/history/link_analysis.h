/* The steps by which one link's records become its row. Only this folder uses them. */
#pragma once

#include "core/history/faults.h"
#include "core/history/forecast.h"

/* A link is to be repaired, or watched, from these on. */
#define REPAIR_RATIO 1e-14
#define WATCH_RATIO 5e-15
enum { REPAIR_TIMES = 3, REPAIR_DAYS = 7, WATCH_DAYS = 30 };

struct link_analysis {
    const struct history_query *query;
    micros now; /* when its subnet was last watched */
    struct link_row row;
    fault_list faults;
    struct fault_sum all, present; /* in the period: with any cable, and with the one it has */
    bool is_listed[2];             /* the query asks for the host or switch at that end */
    bool comes_more_often, grows_heavier;
    bool has_high_ratio; /* over the last day */

    /* The link on which its cable last had faults before it came here, if there is one. */
    const struct link_analysis *origin;
    struct fault_sum at_origin; /* in the period */
    /* The link with faults that one of its ports had before, with another cable; or NULL. */
    const struct link_analysis *former;
};

typedef VECTOR(struct link_analysis) link_analysis_list;

/* link_row.c: the first finds what the link's own records say, and the second decides on it. */
void link_analyse(struct link_analysis *analysis, const struct hour_grid *grid);
void link_decide(struct link_analysis *analysis);
bool link_has_news(const struct link_analysis *analysis);
/* A record that straddles `since` gives the share of its time. */
uint64_t errors_since(const struct error_record *errors, micros since);

/* moved_cables.c: it sets each `origin` and `former`, among the links of all subnets. */
void trace_moved_cables(link_analysis_list *analyses);

/* link_days.c */
void link_fill_days(struct link_analysis *analysis, const struct assessment *assessment);

/* reasons.c */
struct text link_brief(const struct link_analysis *analysis);
/* All its faults of the period, as "dropped twice and had errors". */
struct text link_past_text(const struct link_analysis *analysis);
struct text link_reason(const struct link_analysis *analysis);

/* host_rows.c */
void add_host_rows(struct assessment *assessment, const link_analysis_list *analyses,
                   const struct history_records *subnets, size_t subnet_count,
                   const struct history_query *query);

static inline char *copy_of_text(struct text text)
{
    return duplicate(text.s, text.length + 1);
}
