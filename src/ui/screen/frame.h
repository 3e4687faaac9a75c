/* Puts the screen together: the header, the tabs, the body and the key bar. */
#pragma once

#include "ui/ui_state.h"

/* Exactly the UI state's `height` lines. */
void frame_draw(struct ui_state *ui, struct page *page);

/* The lines above every view: the verdict, the operator's figures, the modes and the tabs. */
void header_draw(const struct ui_state *ui, struct page *page);
/* The whole help page, of which the frame shows a part at a time. */
void help_draw(const struct ui_state *ui, struct page *page);
