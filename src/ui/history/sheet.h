/*
 * What the screen shows of an assessment. It holds no pointer into the records, so that another
 * process can read those and pass this on.
 */
#pragma once

#include "core/history/assessment.h"
#include "ui/view_state.h"

#define SHEET_PERIOD (7 * DAY)

enum { SHEET_DAYS = 9, SHEET_LABEL_SIZE = DESCRIPTION_SIZE + 8 };

struct history_entry {
    struct port_key ends[2]; /* the near one first */
    char labels[2][SHEET_LABEL_SIZE];
    char serial[ATTRIBUTE_TEXT_SIZE];
    bool is_retired; /* its ports lead elsewhere by now */
    enum link_action action;
    enum trend trend;
    uint64_t drops, errors;
    double days_to_limit;       /* NaN without a clear trend */
    char marks[SHEET_DAYS + 1]; /* a symbol for each day, the oldest first */
    struct text record, reason;
};

struct history_sheet {
    micros until;     /* the moment that it was made for; 0 until one has been read */
    uint64_t version; /* it changes with the contents */
    bool is_made_up;
    struct text failure; /* why there is nothing, if that is so */
    struct text headline, coverage;
    struct text hosts;                    /* those to drain and to return, or nothing */
    VECTOR(struct history_entry) entries; /* the most urgent first */
};

/* The caller frees the entries. */
struct history_sheet history_sheet_of(const struct assessment *assessment,
                                      const struct history_query *query);
/* Gives the entry of the link that this port has now, or NULL. */
const struct history_entry *history_sheet_find(const struct history_sheet *sheet,
                                               struct port_key port);

/* Gives NULL unless a history has been read, and it tells of nothing after the moment shown. */
const struct history_sheet *history_shown(const struct view_state *view_state);
/* Gives what that history has on the port's cable, or NULL. */
const struct history_entry *history_shown_of(const struct view_state *view_state,
                                             const struct port *port);
