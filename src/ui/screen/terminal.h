/* The terminal, through ncurses. It is put back as it was however the program ends. */
#pragma once

#include "ui/page.h"

#include <ev.h>

enum { NO_KEY = -1, CLICK_KEY = -2, REPAINT_KEY = 12 };

struct terminal;

struct terminal *terminal_open(struct ev_loop *loop, bool with_mouse, struct text *error);
/* What libraries printed meanwhile comes out now. */
void terminal_close(struct terminal *terminal);

int terminal_input_descriptor(const struct terminal *terminal);
bool terminal_has_hung_up(const struct terminal *terminal);
/* The wheel comes as arrow keys. For CLICK_KEY, it also says where. */
int terminal_next_key(struct terminal *terminal, int *line, int *column);

/* Takes the window's size afresh, and repaints all of it next time. */
void terminal_reset(struct terminal *terminal);
/* An empty page of the window's width. */
struct page terminal_page(const struct terminal *terminal, int *height);
/* It has not yet taken all of the last frame. */
bool terminal_is_behind(const struct terminal *terminal);
void terminal_paint(struct terminal *terminal, const struct page *page);
