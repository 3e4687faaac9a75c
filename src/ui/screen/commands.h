/* What the keys do. keys.c says which key does which. */
#pragma once

#include "ui/screen/browser.h"

typedef void command(struct browser *browser, int argument);

/* moving.c */
command quit, toggle_help, go_back, open_row, toggle_fold, toggle_charts, visit_peer, step_view,
    move_lines, move_half_pages, move_to_top;

/* adjusting.c */
command step_sort, reverse_sort, toggle_host_ports, ask_filter, ask_hosts, ask_route, ask_delay,
    toggle_freeze, set_mark, next_scope, toggle_pin, control_replay, step_replay, skip_replay;

/* actions.c */
command offer_actions;
