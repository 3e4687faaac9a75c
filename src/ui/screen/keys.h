/* Finds a key's binding, among the screen's and the views'. The key bar and the help list them. */
#pragma once

#include "ui/ui_state.h"

/* `key` is a byte, or one of curses' KEY_ codes. */
void keys_handle(struct ui_state *ui, int key);
void keys_print_bar(const struct ui_state *ui, bool more_below, struct page *page);
void keys_print_help(const struct ui_state *ui, struct page *page);
/* A click on the page that is on the screen. */
void keys_handle_click(struct ui_state *ui, const struct page *page, int line, int column);
