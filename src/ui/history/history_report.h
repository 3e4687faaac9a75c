/* The reports of --history. */
#pragma once

#include "core/history/assessment.h"

#include <stdio.h>

void history_text(const struct assessment *assessment, FILE *out);
void history_json(const struct assessment *assessment, FILE *out);
/* It has a row for each link, and then one for each host. */
void history_csv(const struct assessment *assessment, FILE *out);
