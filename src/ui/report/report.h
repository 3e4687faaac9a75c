/* One report on the fabric as it stands, in one of the forms that docs/scripting.md describes. */
#pragma once

#include "core/base/sort_list.h"
#include "ui/presenter.h"

#include <stdio.h>

struct report {
    const struct view_state *view_state;
    size_t top;    /* 0 for the form's own default */
    bool is_first; /* in its file */
    bool unicode;
    const struct port *link;          /* the one that was asked for, or NULL */
    const struct event_queue *events; /* those since the last report; may be NULL */
    const struct command_run *run;    /* NULL unless it is about a command */
    bool lean_metrics;
    bool is_one_of_several;    /* subnets */
    struct extremes *extremes; /* of the sweeps since metrics were last written; may be NULL */
};

/* The selected ports, the most congested first and the unknown last, cut to `top`. */
sort_list report_ports(const struct report *report);
/* The growth that the report covers; of lifetime figures there is none. */
const struct counter_deltas *report_deltas(const struct report *report, const struct port *port);
/* Over a whole run, what a counter held before it was reset or stuck is still worth giving. */
bool report_has_delta(const struct report *report, const struct counter_deltas *deltas,
                      enum counter counter);
/* The report's events, the oldest first; NULL after the last. `*at` starts at 0. */
const struct event *report_next_event(const struct report *report, size_t *at);

void report_text(const struct report *report, FILE *out);
void report_json(const struct report *report, FILE *out);
void report_csv(const struct report *report, FILE *out);
void report_cables(const struct report *report, FILE *out);
/* csv.c: one cell, quoted, and safe from a spreadsheet. */
void csv_print_text(const char *text, FILE *out);
void report_prometheus(const struct report *report, FILE *out);

/* check.c: the exit status for --check, and the text that goes with it. */
int check_status(const struct view_state *view_state, struct text *error);
const char *check_word(int status);
/* A node that has not answered yet may only be slow, so another sweep or two will tell more. */
bool check_is_premature(struct view_state *view_state);
void report_check(const struct report *report, FILE *out);
