/* The charts of the HTML page. Each is one svg element, whose size does not grow with the data. */
#pragma once

#include "core/history/assessment.h"

#include <stdio.h>

/* A bar for each day counts the links that dropped or were down, and those with other faults. */
void svg_faults(const struct assessment *assessment, FILE *out);
/* A bar for each day gives the share of it that was watched. */
void svg_watched(const struct assessment *assessment, FILE *out);
/* The readings, the line that was fitted to them, and its way to the limit. */
void svg_forecast(const struct forecast *forecast, micros now, FILE *out);
