/* One report on the fabric as it stands, in one of the forms that docs/scripting.md describes. */
#pragma once

#include "core/base/sort_list.h"
#include "ui/presenter.h"

#include <stdio.h>

struct json;

struct report {
    const struct view_state *view_state;
    size_t top;    /* 0 for the form's own default */
    bool is_first; /* in its file */
    bool is_first_of_subnet;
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
/* The report's events, the oldest first; NULL after the last. `*at` starts at 0. */
const struct event *report_next_event(const struct report *report, size_t *at);

void report_text(const struct report *report, FILE *out);
void report_json(const struct report *report, FILE *out);
/* json.c: one finding, as a report lists it. */
void json_put_finding(struct json *json, const struct view_state *view_state,
                      const struct finding *finding);
void report_csv(const struct report *report, FILE *out);
void report_cables(const struct report *report, FILE *out);
void report_prometheus(const struct report *report, FILE *out);

void report_check(const struct report *report, FILE *out);
