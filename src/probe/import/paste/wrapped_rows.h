/* Joins the rows that a mail program or a terminal has broken, by the shapes that kinds list. */
#pragma once

#include "probe/import/paste/paste_lines.h"
#include "probe/import/paste/row_pattern.h"

/* The best fit among the rows of all kinds. */
enum row_fit row_fit_of(const char *text);
void paste_join_rows(struct paste *paste);
