/*
 * The limits on a regular expression. The C library writes every repetition out before it matches
 * anything, so a few bytes of nested counts could take gigabytes.
 */
#pragma once

#include "core/base/text.h"

/* Says which limit an extended regular expression exceeds. Its syntax is left to regcomp. */
bool pattern_is_within_limits(const char *pattern, struct text *error);
