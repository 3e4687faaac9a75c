#include "base/date.h"

/* A failed strptime may have set some fields, so it works on a copy. */
static bool scan(const char **text, const char *format, struct tm *parts)
{
    struct tm scanned = *parts;
    const char *rest = strptime(*text, format, &scanned);
    if (rest) {
        *text = rest;
        *parts = scanned;
    }
    return rest;
}

const char *date_parse(const char *text, struct date *date)
{
    struct tm *parts = &date->parts;
    *date = (struct date){.parts.tm_isdst = -1};
    date->has_day = scan(&text, "%Y-%m-%d", parts) || scan(&text, "%Y/%m/%d", parts);
    date->has_time = scan(&text, " %H:%M", parts);
    if (date->has_day && !date->has_time)
        date->has_time = scan(&text, "T%H:%M", parts) || scan(&text, "t%H:%M", parts);
    date->has_seconds = date->has_time && scan(&text, ":%S", parts);
    return date->has_day || date->has_time ? text : NULL;
}

bool date_to_local(const struct date *date, int days, micros *wall)
{
    struct tm normalized = date->parts, moved = date->parts;
    mktime(&normalized);
    moved.tm_mday += days;
    *wall = mktime(&moved) * SECOND;
    return normalized.tm_mday == date->parts.tm_mday;
}

micros date_utc_offset(micros wall)
{
    struct tm parts;
    return localtime_r(&(time_t){wall / SECOND}, &parts) ? parts.tm_gmtoff * SECOND : 0;
}
