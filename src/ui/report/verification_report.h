/* What --verify prints while it runs, and when it has ended. */
#pragma once

#include "core/period/verification.h"

#include <stdio.h>

struct verification_report {
    const struct verification *verification;
    const struct fabric *fabric;
    bool is_noted;    /* in the link's history */
    struct text note; /* a sentence on that; empty unless the link has passed */
};

/* "Verifying leaf02/21 <-> spine01/2 at 4X NDR. That takes about 13 min." */
struct text verification_opening_text(const struct verification_report *report);
/* It is short enough for a line of 80 columns. */
struct text verification_progress_text(const struct verification_report *report);
void verification_print(const struct verification_report *report, FILE *out);
void verification_print_json(const struct verification_report *report, FILE *out);
