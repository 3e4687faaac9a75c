/*
 * The text of the --ignore file. Each line is
 *
 *     WHAT [KIND] [until=DATE] [by=USER] [at=DATE] [# reason]
 */
#pragma once

#include "base/text_file.h"
#include "core/findings/findings.h"
#include "core/model/policy.h"

#include <stdio.h>

enum { MOST_IGNORE_RULES = 1000 };

/* In the refusal of a kind, this comes before the long list of the right ones. */
#define KINDS_FOLLOW ". The kinds are "

/* What a new silence says besides its places and its kind. The times are by the wall clock. */
struct silence_terms {
    micros made, end;
    const char *reason, *author; /* either may be empty */
};

/* Fills an empty list. Rules that have ended by `now` have a wider limit. A failure leaves it
 * empty. */
bool ignore_file_read(const char *path, micros now, silence_list *silences, struct text *error);

enum ignore_line { IGNORE_RULE, IGNORE_REMARK, IGNORE_MISTAKE };

/* Cuts up the file's current line. The caller releases `silence`, whatever the result. */
enum ignore_line ignore_line_parse(const struct text_file *file, char *line,
                                   struct silence *silence);
/* Reads "WHAT [KIND]", as given with `option`. The caller releases `silence` in any case. */
bool ignore_subject_parse(const char *option, const char *subject, struct silence *silence,
                          struct text *error);

/* These write a whole line. The subject must be one that `ignore_subject_parse` accepts. */
void ignore_write_subject(FILE *out, const char *subject, const struct silence_terms *terms);
void ignore_write_finding(FILE *out, const struct finding *finding,
                          const struct silence_terms *terms);
