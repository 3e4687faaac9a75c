/* The lines above every view: the verdict, the operator's figures, the modes and the tabs. */
#pragma once

#include "ui/browser.h"

void header_draw(const struct browser *browser, struct page *page);
