/* The cells that every CSV report writes alike. */
#pragma once

#include "core/base/text.h"
#include "ui/report/buffer.h"

/* These write one cell in quotes, which no spreadsheet takes for a formula. */
void csv_add_text(struct buffer *buffer, const char *text);
void csv_print_text(const char *text, FILE *out);

/* The time is in UTC, and is empty for 0. */
struct text csv_time(micros wall);
