/* The end of a check: the versions, the worst links, and a line for each acceptance test. */
#pragma once

#include "ui/page.h"
#include "ui/report/json_writer.h"
#include "ui/view_state.h"

void acceptance_print(const struct view_state *view_state, struct page *page);
void acceptance_put_json(struct json *json, const struct view_state *view_state);
