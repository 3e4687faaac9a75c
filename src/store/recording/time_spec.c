#include "store/recording/time_spec.h"

#include "base/date.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A time of day alone means the last such time that is not after `end`. */
static bool parse_local(const char *text, micros end, micros *wall)
{
    struct date date;
    const char *rest = date_parse(text, &date);
    if (!rest || rest[strspn(rest, " ")])
        return false;
    if (date.has_day)
        return date_to_local(&date, 0, wall);
    struct tm last_day = {0};
    localtime_r(&(time_t){end / SECOND}, &last_day);
    date.parts.tm_year = last_day.tm_year;
    date.parts.tm_mon = last_day.tm_mon;
    date.parts.tm_mday = last_day.tm_mday;
    bool exists = date_to_local(&date, 0, wall);
    if (*wall <= end)
        return exists;
    date_to_local(&date, -1, wall);
    return true;
}

bool time_spec_parse(const char *text, micros end, micros *wall, struct text *error)
{
    char *rest = NULL;
    micros span;
    text += strspn(text, " ");
    double seconds = *text == '@' ? strtod(text + 1, &rest) : NAN;
    if (seconds >= 0 && seconds < 1e11 && rest > text + 1 && !*rest)
        *wall = llround(seconds * SECOND);
    else if (*text == '-' && parse_duration(text + 1, &span))
        *wall = end - span;
    else if (!parse_local(text, end, wall))
        return fail_with(
            error, "'%.40s' is not a time such as 02:10, 2026-12-24 02:10, -15m or @1798200131",
            text);
    return true;
}

struct text time_spec_format(micros wall)
{
    struct text text = {0};
    struct tm parts = {0};
    localtime_r(&(time_t){wall / SECOND}, &parts);
    text.length = strftime(text.s, sizeof text.s, "%F %T", &parts);
    return text;
}
