/* The state of the fabric in a word or two, as the screen's header and the Overview give it. */
#pragma once

#include "ui/page.h"
#include "ui/view_state.h"

/* Whether it was looked at, all of it, and nothing was found. */
bool verdict_is_sound(const struct view_state *view_state);
void verdict_print(const struct view_state *view_state, struct page *page);
/* Of it and the other subnets together. */
void verdict_print_of_all(const struct view_state *view_state, bool lacks_some, struct page *page);
/* Where there is no incident: one sentence on what that rests on. */
struct text verdict_grounds(const struct view_state *view_state);
