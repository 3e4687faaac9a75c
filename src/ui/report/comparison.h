/* Two runs side by side. */
#pragma once

#include "core/period/period.h"
#include "core/query/differences.h"

#include <stdio.h>

struct comparison {
    const struct fabric *runs[RUNS]; /* the conclusions of the periods */
    const struct period *periods[RUNS];
    const char *const *names;
    struct selection *selection;
    size_t top; /* 0 for the form's own default */
};

void comparison_text(const struct comparison *comparison, FILE *out);
void comparison_json(const struct comparison *comparison, FILE *out);
