/* One report on the fabric as it stands, in one of the forms that docs/scripting.md describes. */
#pragma once

#include "core/base/sort_list.h"
#include "ui/presenter.h"
#include "ui/report/plugin.h"
#include "ui/report/value.h"

#include <stdio.h>

struct json;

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
    bool is_check;
    const struct incident_series *incidents; /* as metrics follow them; may be NULL */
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
/* json.c: one finding, as a report lists it. */
void json_put_finding(struct json *json, const struct view_state *view_state,
                      const struct finding *finding);
void report_csv(const struct report *report, FILE *out);
void report_cables(const struct report *report, FILE *out);
/* csv.c: one cell, quoted, and safe from a spreadsheet. */
void csv_print_text(const char *text, FILE *out);
/* In UTC; it is empty for 0. */
struct text csv_time(micros wall);
void report_prometheus(const struct report *report, FILE *out);

/* check.c: the exit status for --check, and the text that goes with it. */
int check_status(const struct view_state *view_state, struct text *error);
struct check_summary check_summary_of(const struct view_state *view_state);
/* A node that has not answered yet may only be slow, so another sweep or two will tell more. */
bool check_is_premature(struct view_state *view_state);
void report_check(const struct report *report, FILE *out);

/* The port that a report is describing, with what several of its fields need worked out once. */
enum { MAX_LIST_ITEMS = 64 };

struct port_row {
    const struct report *report;
    struct text time; /* of the sweep, in UTC; empty if the source has no clock */

    const struct port *port;
    const struct counter_state *counter_state; /* empty if its counters were never read */
    const struct counter_deltas *deltas;
    struct rates rates;
    struct phy_rates phy;
    bool stale;

    /* Where a field keeps what its value points to, until the next field is read. */
    struct text text;
    struct value items[MAX_LIST_ITEMS];
};

/* It has no port until it is turned to one. */
struct port_row port_row_of(const struct report *report);
void port_row_set(struct port_row *row, const struct port *port);
/* For a pass over `ports`: false once `at` is past the last. */
bool port_row_set_in_pass(struct port_row *row, const sort_list *ports, size_t at);
