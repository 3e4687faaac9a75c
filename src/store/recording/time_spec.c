#include "store/recording/time_spec.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool parse_local(const char *text, micros end, micros *wall)
{
    static const char *const formats[] = {
        "%H:%M:%S",          "%H:%M",          "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M",
        "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct tm parts = {0};
        localtime_r(&(time_t){end / SECOND}, &parts);
        parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
        const char *rest = strptime(text, formats[i], &parts);
        if (!rest || rest[strspn(rest, " ")])
            continue;
        parts.tm_isdst = -1;
        struct tm typed = parts;
        *wall = mktime(&parts) * SECOND;
        if (formats[i][1] == 'Y' || *wall <= end)
            return parts.tm_mday == typed.tm_mday;
        typed.tm_mday--;
        *wall = mktime(&typed) * SECOND;
        return true;
    }
    return false;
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
        return fail_with(error,
                         "'%.40s' is no time, such as 02:10, 2026-12-24 02:10, -15m or @1798200131",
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
