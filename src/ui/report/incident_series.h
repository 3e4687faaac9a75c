/*
 * The series of the metric `incident`, on which alerts rest. A series keeps the labels that it was
 * first given, and a fault that keeps coming back keeps its series in between, since Prometheus
 * fires only for a series that it has seen without a break.
 */
#pragma once

#include "ui/report/buffer.h"
#include "ui/report/value.h"
#include "ui/view_state.h"

/* A fault that has appeared this often, with gaps shorter than this, is taken to last. */
enum { RECURRENCES = 3 };
#define RECURRENCE_GAP (5 * MINUTE)
/* Errors and warnings each get this many series, so that neither can crowd the other out. */
enum { MOST_INCIDENT_SERIES = 100 };

struct incident_entry {
    uint64_t key; /* of its subject, kind and severity */
    enum severity severity;
    char *labels; /* the brace is left open */
    /* These are the last sweeps at which it was listed, and at which its fault was present. */
    uint64_t listed, present;
    micros last_present;
    uint32_t appearances;
};

/* It holds no pointer into the fabric. All zeros has seen no sweep. */
struct incident_series {
    VECTOR(struct incident_entry) entries;
    uint64_t sweeps, written; /* how many it has taken in, and how many of those were written */
    micros now;
    size_t left_out; /* the most incidents that found no room, in a sweep not yet written */
};

/* Takes in the incidents as they stand. The view state must be fresh. */
void incident_series_update(struct incident_series *series, const struct view_state *view_state);
/* Adds a line for each incident of the sweeps since the last write. */
void incident_series_print(const struct incident_series *series, struct value subnet,
                           struct buffer *lines);
void incident_series_mark_written(struct incident_series *series);
void incident_series_release(struct incident_series *series);
