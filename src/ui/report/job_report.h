/* What ends a report with --job: the trunks between its hosts, and what held it up. */
#pragma once

#include "core/query/job_answer.h"
#include "ui/page.h"
#include "ui/report/json_writer.h"
#include "ui/view_state.h"

/* These do nothing without --job. `top` is 0 for the default. */
void job_report_print(const struct view_state *view_state, size_t top, struct page *page);
void job_report_put_json(struct json *json, const struct view_state *view_state);

/* The question about a whole period, which must have been concluded. */
struct job_question job_question_of_period(const struct period *period,
                                           const struct selection *selection);
void job_answer_put_json(struct json *json, const struct job_question *question,
                         const struct job_answer *answer);
