/* A terminal's log has its newest output last, and a mail mostly has it first. */
#pragma once

#include "probe/import/paste/paste_lines.h"

/* Gives each line its mail and its age, and moves what a mail quotes ahead of the text that quotes
 * it. */
void paste_order_thread(struct paste *paste);
