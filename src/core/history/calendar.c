#include "core/history/calendar.h"

#include <math.h>

struct civil_day {
    int year, month, day; /* the month counts from 0, and the day from 1 */
};

static micros local_time(const struct history_query *query, micros wall)
{
    return MAX(wall + (query->utc_offset ? query->utc_offset(wall) : 0), 0);
}

static int month_length(int year, int month)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return lengths[month] + (month == 1 && is_leap);
}

static struct civil_day civil_day_of(const struct history_query *query, micros wall)
{
    struct civil_day date = {1970, 0, 1 + (int)(local_time(query, wall) / DAY)};
    while (date.day > month_length(date.year, date.month)) {
        date.day -= month_length(date.year, date.month);
        date.month = (date.month + 1) % 12;
        date.year += date.month == 0;
    }
    return date;
}

/* The second step allows for a change of summer time since midnight. */
micros day_start(const struct history_query *query, micros wall)
{
    micros local = local_time(query, wall), midnight = local - local % DAY;
    micros guess = wall - local % DAY;
    micros start = guess + midnight - local_time(query, guess);
    return local_time(query, start) >= midnight && start <= wall ? start : guess;
}

micros next_day_start(const struct history_query *query, micros wall)
{
    return day_start(query, day_start(query, wall) + DAY + DAY / 2);
}

micros month_start(const struct history_query *query, micros wall)
{
    micros noon = day_start(query, wall) + DAY / 2;
    return day_start(query, noon - (civil_day_of(query, wall).day - 1) * DAY);
}

struct text when_text(const struct history_query *query, micros wall)
{
    static const char *const months[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                         "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    micros local = local_time(query, wall);
    int64_t days_ago = local_time(query, query->until) / DAY - local / DAY;
    if (days_ago == 0 || days_ago == 1)
        return text_of("%s at %02d:%02d", days_ago ? "yesterday" : "today",
                       (int)(local % DAY / HOUR), (int)(local % HOUR / MINUTE));
    struct civil_day date = civil_day_of(query, wall);
    if (wall >= month_start(query, query->until))
        return text_of("on the %s", ordinal_text(date.day).s);
    struct text text = text_of("on %d %s", date.day, months[date.month]);
    if (days_ago > 300)
        text_add(&text, " %d", date.year);
    return text;
}

struct text span_text(micros span)
{
    if (span < 2 * DAY)
        return text_duration(MAX(span, SECOND));
    return text_of(span < 10 * DAY ? "%.2g days" : "%.0f days", (double)span / DAY);
}

struct text limit_text(double days)
{
    if (days <= 0)
        return text_of("is past its limit");
    if (days < 1)
        return text_of("reaches its limit within a day");
    return text_of("reaches its limit in about %s", text_count((size_t)lround(days), "day").s);
}

struct text ordinal_text(uint64_t number)
{
    static const char *const endings[] = {"th", "st", "nd", "rd"};
    bool is_regular = number % 10 >= COUNT_OF(endings) || number % 100 / 10 == 1;
    return text_of("%s%s", text_grouped(number).s, endings[is_regular ? 0 : number % 10]);
}
