/* What the screen's own keys do. keys.c says which key does which. */
#pragma once

#include "ui/ui_state.h"

/* keys_navigate.c */
key_action quit, toggle_help, go_back, toggle_charts, step_view, move_lines, move_half_pages,
    move_to_top;

/* keys_options.c */
key_action step_sort, reverse_sort, ask_filter, ask_hosts, ask_delay, toggle_freeze, set_mark,
    next_scope, control_replay, step_replay, skip_replay, ask_time, next_subnet;

/* actions.c */
key_action offer_actions;
/* ticket.c */
key_action write_ticket;
/* keys_silence.c */
key_action ask_silence;
