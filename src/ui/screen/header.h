/* The lines above every view: the verdict, the operator's figures, the modes and the tabs. */
#pragma once

#include "ui/ui_state.h"

void header_draw(const struct ui_state *ui, struct page *page);
