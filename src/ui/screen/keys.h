/* Finds a key's binding, among the screen's and the views'. The key bar and the help list them. */
#pragma once

#include "ui/browser.h"

/* `key` is a byte, or one of curses' KEY_ codes. */
void keys_handle(struct browser *browser, int key);
void keys_print_bar(const struct browser *browser, bool more_below, struct page *page);
void keys_print_help(const struct browser *browser, struct page *page);
/* A click on the page that is on the screen. */
void keys_handle_click(struct browser *browser, const struct page *page, int line, int column);
