/* An assessment as one HTML page, which needs no script and no other file. */
#pragma once

#include "core/history/assessment.h"

#include <stdio.h>

void history_html(const struct assessment *assessment, FILE *out);
