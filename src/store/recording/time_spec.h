/* Times as people type them. */
#pragma once

#include "core/base/base.h"
#include "core/base/text.h"

/*
 * "02:10" is the last time that the local clock said so before `end`, and "-15m" is that long
 * before `end`. The others are "2026-12-24 02:10", and "@1798200131.5" for seconds since 1970.
 */
bool time_spec_parse(const char *text, micros end, micros *wall, struct text *error);
/* In local time, with the date. */
struct text time_spec_format(micros wall);
