/* Puts the screen together: the header, the tabs, the body and the key bar. */
#pragma once

#include "ui/browser.h"

/* Exactly the browser's `height` lines. */
void frame_draw(struct browser *browser, struct page *page);
