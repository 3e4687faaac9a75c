/*
 * A series is cut into blocks, and the steps from one block's mean to the next must agree. Means
 * over whole days have no daily swing. A single jump is one step among many that are zero, and a
 * random walk has steps that differ as much as they are large, so neither passes Student's test on
 * the steps, though a straight line may fit both well.
 */
#include "core/history/forecast.h"

#include "core/history/stretches.h"

#include <math.h>

/* No date is given for a limit that is further off. */
#define HORIZON_DAYS 180
/* A module that reads less than this has no light at all, as when its link is down. */
#define DARK_DBM (-30)
/* Ratios wander more than light does, so this many decades count as one dB does. */
#define DECADES_A_DB 0.7

enum {
    HOURS_A_CELL = 6,
    CELLS = LOOKBACK_HOURS / HOURS_A_CELL,
    LEAST_BLOCKS = 5,
    MOST_BLOCKS = 21
};

/* Blocks of less than a day keep the swing, so they serve only for a fall far larger than that. */
static const struct window {
    int block_hours, blocks, least_blocks;
    double least_move; /* dB */
} windows[] = {
    {6, 8, 8, 3},   {6, 12, 10, 2.5}, {12, 7, 6, 2},   {24, 5, 5, 1.5},
    {24, 7, 6, 1},  {24, 10, 8, 1},   {24, 14, 11, 1}, {24, 21, 15, 1},
    {48, 10, 7, 1}, {48, 15, 11, 1},  {72, 10, 8, 1},
};

/* Sums of the hourly values, and of their ages in hours. The latest cell comes first. */
struct cell {
    double sum, ages;
    int hours;
};

/* The days count up to 0 at the grid's end, and the level is in dB or its equal. */
struct point {
    double day, level;
};

struct fit {
    double strength; /* Student's t of the steps; 0 if there is no clear trend */
    double slope;    /* a day */
    struct point first, last;
};

struct hour_grid hour_grid_of(const struct history_records *records, micros until)
{
    struct hour_grid grid = {until};
    for (int age = 0; age < LOOKBACK_HOURS; age++)
        grid.is_watched[age] =
            watched_between(records, until - (age + 1) * HOUR, until - age * HOUR) >= HOUR / 2;
    return grid;
}

static double to_level(const struct gauge_series *series, double value)
{
    return gauge_is_ratio(series->gauge) ? log10(value) / DECADES_A_DB : value;
}

static float from_level(const struct gauge_series *series, double level)
{
    return (float)(gauge_is_ratio(series->gauge) ? pow(10, level * DECADES_A_DB) : level);
}

static micros sample_start(const struct gauge_series *series, size_t index)
{
    return series->samples.items[index].time - (index < series->daily_count ? DAY / 2 : 0);
}

/* The first cell begins `skipped` hours before the grid's end. */
static void fill_cells(struct cell *cells, const struct gauge_series *series,
                       const struct hour_grid *grid, micros since, int skipped)
{
    size_t count = series->samples.count;
    for (int age = skipped; age < LOOKBACK_HOURS; age++) {
        micros time = grid->until - age * HOUR;
        while (count && sample_start(series, count - 1) > time)
            count--;
        if (!count || sample_start(series, count - 1) < since)
            return;
        float value = series->samples.items[count - 1].value;
        micros reach = count <= series->daily_count ? DAY / 2 : 2 * HOUR;
        if (!grid->is_watched[age] || time - series->last_read > reach || !(value > DARK_DBM))
            continue;
        struct cell *cell = &cells[(age - skipped) / HOURS_A_CELL];
        cell->sum += value;
        cell->ages += age;
        cell->hours++;
    }
}

/* It gives the latest first, and leaves out a block with too few hours. */
static int take_points(struct point *points, const struct gauge_series *series,
                       const struct cell *cells, const struct window *window)
{
    int count = 0, width = window->block_hours / HOURS_A_CELL;
    assert(window->blocks <= MOST_BLOCKS && window->blocks * width <= CELLS);
    for (int block = 0; block < window->blocks; block++) {
        struct cell all = {0};
        for (int i = block * width; i < (block + 1) * width; i++)
            all = (struct cell){all.sum + cells[i].sum, all.ages + cells[i].ages,
                                all.hours + cells[i].hours};
        if (3 * all.hours >= 2 * window->block_hours &&
            (!gauge_is_ratio(series->gauge) || all.sum > 0))
            points[count++] =
                (struct point){-all.ages / all.hours / 24, to_level(series, all.sum / all.hours)};
        else if (block == 1 && !count)
            break; /* Nothing is known of late. */
    }
    return count;
}

static double slope_between(struct point a, struct point b)
{
    return (a.level - b.level) / (a.day - b.day);
}

static double least_squares_slope(const struct point *points, int count)
{
    double mean_day = 0, products = 0, squares = 0;
    for (int i = 0; i < count; i++)
        mean_day += points[i].day / count;
    for (int i = 0; i < count; i++) {
        products += (points[i].day - mean_day) * points[i].level;
        squares += (points[i].day - mean_day) * (points[i].day - mean_day);
    }
    return products / squares;
}

static double strength_of_steps(const struct point *points, int count)
{
    double drift = slope_between(points[0], points[count - 1]), squares = 0;
    for (int i = 1; i < count; i++) {
        double surprise = slope_between(points[i - 1], points[i]) - drift;
        squares += surprise * surprise * (points[i - 1].day - points[i].day);
    }
    double days = points[0].day - points[count - 1].day;
    return fabs(drift) / fmax(sqrt(squares / (count - 2) / days), 1e-9);
}

/*
 * A link has some 20 series and each is tried in every window, so chance must be very rare. A move
 * that is larger than sound links ever make needs less proof, and a long window, in which a real
 * trend is plain, more. The last line turns a normal deviate into Student's t, closely enough.
 */
static double strength_needed(int count, double move, double days)
{
    double deviate = fmax(fmin(4.3 + 0.07 * days, 5.2) - 1.7 * move / sqrt(days), 2.6),
           freedom = count - 2;
    return sqrt(freedom * expm1(deviate * deviate * (freedom - 1.5) / pow(freedom - 1, 2)));
}

static struct fit fit_window(const struct gauge_series *series, const struct cell *cells,
                             const struct window *window)
{
    struct point points[MOST_BLOCKS];
    int count = take_points(points, series, cells, window);
    if (count < MAX(window->least_blocks, LEAST_BLOCKS))
        return (struct fit){0};
    struct fit fit = {.first = points[count - 1], .last = points[0]};
    double days = fit.last.day - fit.first.day, move = fabs(fit.last.level - fit.first.level);
    if (move < window->least_move)
        return (struct fit){0};
    fit.slope = least_squares_slope(points, count);
    fit.strength = strength_of_steps(points, count);
    bool goes_on = slope_between(points[0], points[MAX(count / 5, 2)]) / fit.slope >= 0.4;
    return goes_on && fit.strength >= strength_needed(count, move, days) ? fit : (struct fit){0};
}

static bool may_matter(const struct gauge_series *series)
{
    float least = INFINITY, most = -INFINITY;
    FOR_EACH (sample, &series->samples) {
        least = sample->value < least ? sample->value : least;
        most = sample->value > most ? sample->value : most;
    }
    return series_may_matter(series->gauge, least, most, series->low, series->high);
}

/* A level that was there before the trend began is only coming back, as with the weekly load. */
static bool is_new_ground(const struct gauge_series *series, const struct cell *cells,
                          const struct fit *fit)
{
    enum { CELLS_A_DAY = 24 / HOURS_A_CELL };
    for (int day = 1 + (int)-fit->first.day; day < CELLS / CELLS_A_DAY; day++) {
        double sum = 0, hours = 0;
        for (int i = day * CELLS_A_DAY; i < (day + 1) * CELLS_A_DAY; i++) {
            sum += cells[i].sum;
            hours += cells[i].hours;
        }
        double moved = fit->last.level - fit->first.level;
        if (hours && fabs(moved) < 2 &&
            (fit->last.level - to_level(series, sum / hours)) / moved < 0.25)
            return false;
    }
    return true;
}

/*
 * A window that reaches the daily means has its blocks begin where their days do. Blocks that
 * shared a day would be alike, and noise would then pass for a trend.
 */
static struct fit best_fit(const struct gauge_series *series, const struct hour_grid *grid,
                           micros since)
{
    struct cell latest[CELLS] = {{0}}, by_day[CELLS] = {{0}};
    size_t daily_count = MIN(series->daily_count, series->samples.count);
    micros hourly_since = daily_count ? sample_start(series, daily_count - 1) + DAY : 0;
    fill_cells(latest, series, grid, MAX(since, hourly_since), 0);
    if (hourly_since > since)
        fill_cells(by_day, series, grid, since, 1 + (int)(grid->until % DAY / HOUR));
    struct fit best = {0};
    for (const struct window *window = windows; window < windows + COUNT_OF(windows); window++) {
        micros start = grid->until - HOUR * window->blocks * window->block_hours;
        bool is_by_day = hourly_since > MAX(since, start) && window->block_hours >= 24;
        struct fit fit = fit_window(series, is_by_day ? by_day : latest, window);
        if (fit.strength > best.strength &&
            is_new_ground(series, hourly_since > since ? by_day : latest, &fit))
            best = fit;
    }
    return best;
}

struct forecast series_forecast(const struct gauge_series *series, const struct hour_grid *grid,
                                micros since, micros today)
{
    if (!may_matter(series))
        return (struct forecast){0};
    struct fit best = best_fit(series, grid, since);
    if (!best.strength || (gauge_is_ratio(series->gauge) && best.slope < 0))
        return (struct forecast){0};
    float limit = best.slope < 0 ? series->low : series->high;
    double level = best.last.level - best.slope * best.last.day;
    double days = (to_level(series, limit) - level) / best.slope;
    /* Light that recovers after a fall is on its way to normal, and not to its high limit. */
    bool recovers = !gauge_is_ratio(series->gauge) && best.slope > 0 &&
                    level < (series->low + series->high) / 2;
    if (!(days <= HORIZON_DAYS) || recovers)
        return (struct forecast){0};
    return (struct forecast){series,
                             fmax(days - (double)(today - grid->until) / DAY, 0),
                             grid->until + (micros)(best.first.day * DAY),
                             grid->until,
                             from_level(series, level + best.slope * best.first.day),
                             from_level(series, level),
                             limit};
}

double series_mean(const struct gauge_series *series, micros since, micros least)
{
    double sum = 0;
    micros span = 0, until = series->last_read;
    for (size_t i = series->samples.count; i-- > 0 && until > since;) {
        const struct gauge_sample *sample = &series->samples.items[i];
        micros held = until - MAX(sample->time, since);
        if (held > 0 && !isnan(sample->value)) {
            sum += sample->value * (double)held;
            span += held;
        }
        until = MIN(until, sample->time);
    }
    return span && span >= least ? sum / (double)span : NAN;
}
