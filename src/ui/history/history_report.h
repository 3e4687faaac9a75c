/* The reports of --history. */
#pragma once

#include "core/history/assessment.h"

#include <stdio.h>

void history_text(const struct assessment *assessment, FILE *out);
void history_json(const struct assessment *assessment, FILE *out);
/* It has a row for each link, and then one for each host. */
void history_csv(const struct assessment *assessment, FILE *out);
/* Writes what to repair and what to drain as metrics. `label` is --label, or empty. */
void history_prometheus(const struct assessment *assessment, const char *label, FILE *out);
