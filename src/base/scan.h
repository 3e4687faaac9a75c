/* Picking a line apart from left to right. Each step passes blanks, and moves on only if it
 * matches. */
#pragma once

#include "core/base/base.h"

/* The word matches in any letter case. */
bool scan_word(char **at, const char *word);
bool scan_decimal(char **at, uint64_t most, uint64_t *value);
/* The number may begin with 0x. */
bool scan_hex(char **at, uint64_t *value);
/* What follows the first `word` in the text, or NULL. */
char *scan_past(char *text, const char *word);
/* Splits "Name:.....value" into the returned name and `*at`. It returns NULL for any other line. */
char *scan_named_value(char **at);
