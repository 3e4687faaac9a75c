/* What a report on a period has beyond one on an interval. */
#pragma once

#include "core/period/period.h"
#include "ui/format.h"
#include "ui/report/json_writer.h"
#include "ui/view_state.h"

/* "12 min", or "7.0 days, of which 99.4% was watched (2 gaps, 60 min in all)". */
struct text period_length_text(const struct period *period);
/* "From 10:00:00 to 10:12:00: 12 min". */
struct text period_title(const struct period *period);
/* Times have their dates unless the period lies within one day. */
enum time_form period_time_form(const struct period *period);
/* Tells how often and when the alarm held. It is empty if there is nothing to add. */
struct text period_episodes_text(const struct period *period, const struct finding *finding);
/* Prints a row for each selected link that had a fault, or nothing if none had. */
void period_print_links(const struct view_state *view_state, struct page *page);
void period_put_json(struct json *json, const struct view_state *view_state);
void period_put_episodes(struct json *json, const struct period *period,
                         const struct finding *finding);
