/* The pieces that the HTML page and its charts are written with. */
#pragma once

#include "core/base/text.h"

#include <stdio.h>

/* Writes text so that it stays text, both between tags and in a quoted attribute. */
void markup_text(FILE *out, const char *text);
/* Writes a whole element with such text in it, unless that is empty. `class` may be NULL. */
void markup_element(FILE *out, const char *tag, const char *class, const char *text);
/* Writes the page's style sheet. */
void markup_style(FILE *out);

/* These are in local time: "Thu", "31 Dec", and "Thu 31 Dec 2026, 16:30 UTC". */
enum date_form { DATE_WEEKDAY, DATE_DAY, DATE_FULL };
struct text markup_date(micros wall, enum date_form form);
