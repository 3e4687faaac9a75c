#include "core/ib/sm_log.h"

#include <strings.h>

#define YEAR (366 * DAY)
/* Rotated logs may come in any order, so a step back of up to this much is no new year. */
#define LONGEST_STEP_BACK (120 * DAY)

enum { MONTHS = 12, FIRST_YEAR = 100, LAST_YEAR = 1000 };

static const struct {
    const char *name;
    int days_before;
} months[MONTHS] = {{"Jan", 0},   {"Feb", 31},  {"Mar", 60},  {"Apr", 91},
                    {"May", 121}, {"Jun", 152}, {"Jul", 182}, {"Aug", 213},
                    {"Sep", 244}, {"Oct", 274}, {"Nov", 305}, {"Dec", 335}};

void log_tally_add(struct log_tally *sum, const struct log_tally *more)
{
    sum->count += more->count;
    sum->harmless += more->harmless;
    if (more->first && (!sum->first || more->first < sum->first))
        sum->first = more->first;
    sum->last = MAX(sum->last, more->last);
    sum->recovered = MAX(sum->recovered, more->recovered);
}

micros log_time_of(int month, int day, int seconds, micros before)
{
    assert(month >= 0 && month < MONTHS);
    micros in_year = (months[month].days_before + day - 1) * DAY + seconds * SECOND;
    if (!before)
        return FIRST_YEAR * YEAR + in_year;
    micros year = (before - LONGEST_STEP_BACK - in_year + YEAR - 1) / YEAR;
    return CLAMP(year, 1, LAST_YEAR) * YEAR + in_year;
}

static struct text time_text(micros time)
{
    int day = (int)(time % YEAR / DAY), month = MONTHS - 1;
    int seconds = (int)(time % DAY / SECOND);
    while (month && months[month].days_before > day)
        month--;
    return text_of("%s %d %02d:%02d:%02d", months[month].name, day - months[month].days_before + 1,
                   seconds / 3600, seconds / 60 % 60, seconds % 60);
}

struct text log_times_text(const struct log_tally *tally)
{
    if (tally->last < YEAR)
        return (struct text){0};
    if (tally->first < YEAR)
        return text_of("until %s", time_text(tally->last).s);
    if (tally->first / SECOND == tally->last / SECOND)
        return text_of("at %s", time_text(tally->first).s);
    struct text text =
        text_of("from %s to %s", time_text(tally->first).s, time_text(tally->last).s);
    if (tally->last - tally->first >= YEAR)
        text_add(&text, " of a later year");
    return text;
}

int log_month_named(const char *text)
{
    for (int month = 0; month < MONTHS; month++)
        if ((text[0] | ' ') == (months[month].name[0] | ' ') &&
            !strncasecmp(text, months[month].name, 3))
            return month;
    return -1;
}
