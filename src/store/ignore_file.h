/* The text of the --ignore file: "WHAT [KIND] [until=DATE] [# reason]" on each line. */
#pragma once

#include "core/findings/findings.h"
#include "core/model/policy.h"

#include <stdio.h>

enum { MOST_IGNORE_RULES = 1000 };

/* Fills an empty list with the rules that have not ended by `now`. A failure leaves it empty. */
bool ignore_file_read(const char *path, micros now, silence_list *silences, struct text *error);
/* Writes the line that silences this finding. */
void ignore_file_write_rule(FILE *file, const struct finding *finding, const char *reason);
