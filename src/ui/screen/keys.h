/* The one table of keys, from which the key bar and the help are made too. */
#pragma once

#include "ui/screen/browser.h"

/* `key` is a byte, or one of curses' KEY_ codes. */
void keys_handle(struct browser *browser, int key);
void keys_print_bar(const struct browser *browser, bool more_below, struct page *page);
void keys_print_help(const struct browser *browser, struct page *page);
