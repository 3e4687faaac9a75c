/* The words of an assessment, which the text, the HTML page and the screen share. */
#pragma once

#include "core/history/assessment.h"

/* These are the names that scripts see. */
const char *trend_name(enum trend trend);
const char *link_action_name(enum link_action action);
const char *host_action_name(enum host_action action);
const char *suspect_name(enum suspect suspect); /* NULL if it is not known */

struct day_mark_type {
    char symbol;
    const char *name;
};
extern const struct day_mark_type day_mark_types[DAY_MARK_COUNT];
/* A symbol for the worst of each so many days, the oldest first. */
struct text day_marks_text(const struct assessment *assessment, const struct link_row *row,
                           size_t days_a_mark);

/* "rack B07". */
struct text rack_text(const char *rack);
/* "panel 1/11/1, rack B07", or as much of that as is known. */
struct text link_end_location(const struct link_end *end);
/* "leaf02/21 (panel 1/11/1, rack B07)". */
struct text link_end_place(const struct link_end *end);
/* "leaf02/21 <-> spine01/3", with the row's own end first. */
struct text link_ends_text(const struct link_row *row);
/* "RX power of lane 2", or "symbol BER". */
struct text series_name(const struct gauge_series *series);
/* "third time this month; the cable was replaced on the 12th". It is empty for a clean record. */
struct text link_record_text(const struct link_row *row, const struct history_query *query);
/* "2 links to repair, 1 to watch; 1 host to drain", or why nothing can be said. */
struct text assessment_headline(const struct assessment *assessment);
/* A sentence on how much was watched, which warns if that is little or long ago. */
struct text assessment_coverage(const struct assessment *assessment);

/* Whether the recorder has stopped, or missed so much, that a clean report proves little. */
bool assessment_is_partial(const struct assessment *assessment);

/* Takes each line that drains or resumes the hosts with that action. It is safe in a shell. */
typedef void command_visitor(void *context, const char *line);
void assessment_commands(const struct assessment *assessment, enum host_action action,
                         command_visitor *visit, void *context);
