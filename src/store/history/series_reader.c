#include "store/history/series_reader.h"

#include "store/history/schema.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The latest days are given by the hour, and fewer of them the more links there are to give. */
enum { MOST_HOURLY_DAYS = 8, MOST_HOURLY_ROWS = 150000 };

struct values {
    int32_t time; /* a day or an hour since 1970 */
    float value[SLOT_COUNT];
};

struct end_readings {
    struct link_records *link;
    int64_t link_number;
    int side;
    float low[GAUGE_COUNT], high[GAUGE_COUNT];
    VECTOR(struct values) days, hours;
    unsigned wanted; /* a bit for each slot */
};

struct series_reader {
    struct database *database;
    VECTOR(struct end_readings) ends; /* in the order of the tables' keys */
};

static void read_limits(struct series_reader *reader, const struct u64_map *links)
{
    sqlite3_stmt *row = database_select(
        reader->database,
        "SELECT link, side, NULL, NULL, NULL, effective_limit, NULL, symbol_limit, rx_low, rx_high,"
        " tx_low, tx_high, temperature_low, temperature_high FROM ends ORDER BY link, side",
        NULL, 0);
    while (database_next(reader->database, row)) {
        int64_t number = sqlite3_column_int64(row, 0);
        struct end_readings end = {u64_map_get(links, number), number,
                                   sqlite3_column_int(row, 1) != 0};
        for (int gauge = 0; gauge < GAUGE_COUNT; gauge++) {
            end.low[gauge] = column_real(row, 2 + 2 * gauge);
            end.high[gauge] = column_real(row, 3 + 2 * gauge);
        }
        if (end.link)
            VECTOR_ADD(&reader->ends, end);
    }
}

static struct values values_of(sqlite3_stmt *row)
{
    struct values values = {sqlite3_column_int(row, 0)};
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        values.value[slot] = column_real(row, 1 + slot);
        if (slot_is_scaled(slot))
            values.value[slot] /= GAUGE_SCALE;
    }
    return values;
}

static bool comes_before(const struct end_readings *end, int64_t link_number, int side)
{
    return end->link_number < link_number || (end->link_number == link_number && end->side < side);
}

/* Each day's rows are in the order of the ends. This returns the last day that has any. */
static int64_t read_days(struct series_reader *reader, int64_t first, int64_t last)
{
    int64_t day = first;
    size_t at = 0;
    sqlite3_stmt *row = database_select(reader->database,
                                        "SELECT day, " GAUGE_COLUMNS ", link, side FROM daily"
                                        " WHERE day BETWEEN ?1 AND ?2 ORDER BY day, link, side",
                                        SQL_VALUES(SQL_INTEGER(first), SQL_INTEGER(last)));
    while (database_next(reader->database, row)) {
        struct values values = values_of(row);
        int64_t link_number = sqlite3_column_int64(row, 1 + SLOT_COUNT);
        int side = sqlite3_column_int(row, 2 + SLOT_COUNT);
        if (values.time != day)
            at = 0;
        day = values.time;
        while (at < reader->ends.count && comes_before(&reader->ends.items[at], link_number, side))
            at++;
        struct end_readings *end = at < reader->ends.count ? &reader->ends.items[at] : NULL;
        if (!end || end->link_number != link_number || end->side != side)
            continue;
        VECTOR_RESERVE(&end->days, HISTORY_LOOKBACK / DAY + 1);
        VECTOR_ADD(&end->days, values);
    }
    return day;
}

static bool has_faults(const struct link_records *link)
{
    return link->errors.count || link->outages.count || link->episodes.count;
}

static bool may_matter(const struct end_readings *end, enum gauge gauge, int slot)
{
    float least = INFINITY, most = -INFINITY;
    FOR_EACH (day, &end->days) {
        least = MIN(day->value[slot], least);
        most = MAX(day->value[slot], most);
    }
    return least <= most &&
           (has_faults(end->link) ||
            series_may_matter(gauge, least, most, end->low[gauge], end->high[gauge]));
}

/* Returns how many ends have any series to give. */
static size_t choose_series(struct series_reader *reader)
{
    size_t count = 0;
    FOR_EACH (end, &reader->ends) {
        for (int gauge = 0, slot = 0; gauge < GAUGE_COUNT; gauge++)
            for (int lane = 0; lane < gauge_lanes(gauge); lane++, slot++)
                end->wanted |= (unsigned)may_matter(end, gauge, slot) << slot;
        count += end->wanted != 0;
    }
    return count;
}

/* The rows of an hour lie together, so each page is read once. */
static void read_hour(struct series_reader *reader, int64_t hour)
{
    FOR_EACH (end, &reader->ends) {
        if (!end->wanted)
            continue;
        sqlite3_stmt *row = database_select(
            reader->database,
            "SELECT hour, " GAUGE_COLUMNS
            " FROM hourly WHERE hour = ?1 AND link = ?2 AND side = ?3",
            SQL_VALUES(SQL_INTEGER(hour), SQL_INTEGER(end->link_number), SQL_INTEGER(end->side)));
        while (database_next(reader->database, row))
            VECTOR_ADD(&end->hours, values_of(row));
    }
}

static void add_sample(struct gauge_series *series, micros time, float value)
{
    if (isnan(value))
        return;
    VECTOR_ADD(&series->samples, (struct gauge_sample){time, value});
    series->last_read = time;
}

static void add_series(const struct end_readings *end, enum gauge gauge, int lane, micros until)
{
    struct gauge_series series = {gauge, end->side, lane, end->low[gauge], end->high[gauge]};
    int slot = gauge_slot(gauge, lane);
    int32_t first_hourly_day = end->hours.count ? end->hours.items->time / 24 : INT32_MAX;
    if (!(end->wanted >> slot & 1))
        return;
    VECTOR_RESERVE(&series.samples, end->days.count + end->hours.count);
    FOR_EACH (day, &end->days)
        if (day->time < first_hourly_day)
            add_sample(&series, MIN(day->time * DAY + DAY / 2, until), day->value[slot]);
    series.daily_count = series.samples.count;
    FOR_EACH (hour, &end->hours)
        add_sample(&series, MIN(hour->time * HOUR + HOUR / 2, until), hour->value[slot]);
    if (series.samples.count)
        VECTOR_ADD(&end->link->series, series);
    else
        free(series.samples.items);
}

void series_read(struct database *database, const struct u64_map *links, struct stretch period)
{
    struct series_reader reader = {database};
    micros until = MIN(period.until, (micros)LATEST_TIME);
    read_limits(&reader, links);
    int64_t last_day = read_days(&reader, period.since / DAY, until / DAY);
    size_t ends = choose_series(&reader);
    int64_t days = CLAMP(MOST_HOURLY_ROWS / 24 / (int64_t)(ends + 1), 1, MOST_HOURLY_DAYS + 1);
    int64_t last_hour = MIN(until / HOUR, last_day * 24 + 23);
    for (int64_t hour = (last_day + 1 - days) * 24; ends && hour <= last_hour; hour++)
        read_hour(&reader, hour);
    FOR_EACH (end, &reader.ends) {
        for (int gauge = 0; end->wanted && gauge < GAUGE_COUNT; gauge++)
            for (int lane = 0; lane < gauge_lanes(gauge); lane++)
                add_series(end, gauge, lane, until);
        free(end->days.items);
        free(end->hours.items);
    }
    free(reader.ends.items);
}
