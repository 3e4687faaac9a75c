/* Two runs side by side. */
#pragma once

#include "ui/report/compared_runs.h"

#include <stdio.h>

void comparison_prepare(struct comparison *comparison);
void comparison_release(struct comparison *comparison);

void comparison_text(const struct comparison *comparison, FILE *out);
void comparison_json(const struct comparison *comparison, FILE *out);
