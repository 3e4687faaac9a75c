/* The verdict of --check. */
#pragma once

#include "ui/report/plugin.h"
#include "ui/view_state.h"

/* Returns the exit status. With EXIT_CANNOT_RUN, `error` says what could not be judged. */
int check_status(const struct view_state *view_state, struct text *error);
struct check_summary check_summary_of(const struct view_state *view_state);
/* A node that has not answered yet may only be slow, so another sweep or two will tell more. */
bool check_is_premature(struct view_state *view_state);
