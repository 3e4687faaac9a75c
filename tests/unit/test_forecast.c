/* A date is given for what really moves toward a limit, and almost never for noise. */
#include "core/history/forecast.h"
#include "support/unit.h"

#include <math.h>
#include <string.h>

#define NOW (1790000000 * SECOND)

enum { LOW_LIMIT = -6, HIGH_LIMIT = 5, LANES_OF_A_LINK = 16, RATIOS_OF_A_LINK = 4 };

/* Light is in dB, and a ratio in decades. */
struct shape {
    enum gauge gauge;
    int hours;
    double level;      /* at the end, without noise */
    double slope;      /* a day */
    int moving_hours;  /* the slope holds for so many of the last hours; 0 for all */
    int resting_hours; /* and has stopped for so many */
    double noise, daily_swing, weekly_swing;
    double wander, wander_hours; /* it forgets itself in that time */
    double walk;                 /* a day's standard deviation, which is never forgotten */
    double step;                 /* at a random hour */
    int hourly_days;             /* 0 for as many as a small fabric has */
};

static uint64_t seed = 1;

static double uniform(void)
{
    return (double)(random_next(&seed) >> 11) / 0x1p53;
}

/* Four parts of one random number add up to a nearly normal one, several times faster. */
static double normal(void)
{
    uint64_t bits = random_next(&seed);
    double sum = 0;
    for (int i = 0; i < 4; i++, bits >>= 16)
        sum += (double)(bits & 0xFFFF) / 0xFFFF;
    return (sum - 2) * sqrt(3);
}

static struct hour_grid always_watched(void)
{
    struct stretch all = {0, NOW};
    return hour_grid_of(&(struct history_records){.watched = {&all, 1}}, NOW);
}

/* The store gives hours only for the last few days, the fewer the larger the fabric. */
static void thin_to_days(struct gauge_series *series, micros hourly_since)
{
    struct gauge_sample *samples = series->samples.items;
    size_t read = 0, count = series->samples.count;
    while (read < count && samples[read].time < hourly_since) {
        micros day = samples[read].time / DAY;
        double sum = 0;
        int hours = 0;
        for (; read < count && samples[read].time / DAY == day; read++, hours++)
            sum += samples[read].value;
        samples[series->daily_count++] = (struct gauge_sample){day * DAY + DAY / 2, sum / hours};
    }
    memmove(samples + series->daily_count, samples + read, (count - read) * sizeof *samples);
    series->samples.count = series->daily_count + count - read;
}

static double days_for(struct shape shape)
{
    static struct hour_grid grid;
    static struct gauge_sample samples[LOOKBACK_HOURS];
    static double sine[7 * 24];
    for (size_t i = 0; !grid.until && i < COUNT_OF(sine); i++)
        sine[i] = sin(2 * M_PI * (double)i / (7 * 24));
    if (!grid.until)
        grid = always_watched();
    bool is_ratio = shape.gauge <= GAUGE_SYMBOL_RATIO;
    double kept = shape.wander ? exp(-1 / shape.wander_hours) : 0, fresh = sqrt(1 - kept * kept);
    double wander = shape.wander * normal(), walk = 0;
    uint64_t phase = random_below(&seed, COUNT_OF(sine));
    int step_hour = (int)random_below(&seed, shape.hours);
    for (int i = 0; i < shape.hours; i++) {
        int age = shape.hours - 1 - i;
        int moved =
            CLAMP(age - shape.resting_hours, 0, shape.moving_hours ? shape.moving_hours : age);
        wander = shape.wander ? wander * kept + shape.wander * fresh * normal() : 0;
        walk += shape.walk ? shape.walk * normal() / sqrt(24) : 0;
        double value = shape.level - shape.slope * moved / 24 + shape.noise * normal() + wander +
                       walk + shape.daily_swing * sine[(phase + i) * 7 % COUNT_OF(sine)] +
                       shape.weekly_swing * sine[(phase + i) % COUNT_OF(sine)] +
                       (i >= step_hour ? shape.step : 0);
        samples[i] = (struct gauge_sample){NOW - age * HOUR, is_ratio ? exp10(value) : value};
    }
    struct gauge_series series = {shape.gauge, .low = is_ratio ? NAN : LOW_LIMIT,
                                  .high = is_ratio ? 1e-11 : HIGH_LIMIT, .last_read = NOW,
                                  .samples = {samples, shape.hours}};
    int hourly_days = shape.hourly_days ? shape.hourly_days : 9;
    thin_to_days(&series, (NOW / DAY + 1 - hourly_days) * DAY);
    struct forecast forecast = series_forecast(&series, &grid, 0, NOW);
    return forecast.series ? forecast.days : NAN;
}

static struct shape sound_shape(int kind, enum gauge gauge, int hours)
{
    struct shape shape = {gauge, hours, gauge == GAUGE_RX_POWER ? -3 + 5 * uniform() : -13,
                          .noise = 0.02 + 0.4 * uniform(), .daily_swing = uniform()};
    if (kind == 1) {
        shape.wander = 0.1 + 0.3 * uniform();
        shape.wander_hours = 3 + 100 * uniform();
    }
    shape.hourly_days = (int)random_below(&seed, 3);
    shape.walk = kind == 2 ? 0.05 + 0.15 * uniform() : 0;
    shape.step = kind == 3 ? 5 * uniform() - 2.5 : 0;
    shape.weekly_swing = kind == 4 ? 0.5 * uniform() : 0;
    return shape;
}

TEST(under_one_in_a_thousand_sound_links_gets_a_date)
{
    enum { LINKS = 20000, KINDS = 5 };
    static const int lengths[] = {12, 50, 72, 5 * 24, 7 * 24, 10 * 24, 30 * 24};
    int dated = 0;
    for (int link = 0; link < LINKS; link++) {
        bool has_date = false;
        for (int i = 0; i < LANES_OF_A_LINK + RATIOS_OF_A_LINK; i++)
            has_date |= !isnan(days_for(sound_shape(
                link % KINDS, i < LANES_OF_A_LINK ? GAUGE_RX_POWER : GAUGE_EFFECTIVE_RATIO,
                lengths[link % COUNT_OF(lengths)])));
        dated += has_date;
    }
    print_message("%d of %d sound links got a date\n", dated, LINKS);
    assert_true(dated < LINKS / 1000);
}

TEST(real_trends_are_found_with_good_dates)
{
    enum { TRIES = 200 };
    static const struct {
        struct shape shape;
        double days;
    } cases[] = {
        {{GAUGE_RX_POWER, 7 * 24, -4, -0.8, .noise = 0.3, .daily_swing = 0.5}, 2.5},
        {{GAUGE_RX_POWER, 7 * 24, -1, -0.3, .noise = 0.15, .daily_swing = 0.5}, 16.7},
        {{GAUGE_RX_POWER, 30 * 24, -4, -0.1, .noise = 0.2, .daily_swing = 1}, 20},
        {{GAUGE_RX_POWER, 30 * 24, -3, -0.5, 6 * 24, .noise = 0.2, .daily_swing = 0.5}, 6},
        {{GAUGE_RX_POWER, 3 * 24, -3, -1.5, .noise = 0.1, .daily_swing = 0.2}, 2},
        {{GAUGE_TX_POWER, 14 * 24, -3, -0.3, .noise = 0.1, .wander = 0.1, .wander_hours = 12}, 10},
        {{GAUGE_RX_POWER, 7 * 24, -4, -0.8, .noise = 0.3, .daily_swing = 0.5, .hourly_days = 1},
         2.5},
        {{GAUGE_RX_POWER, 30 * 24, -4, -0.1, .noise = 0.2, .daily_swing = 1, .hourly_days = 1}, 20},
        {{GAUGE_EFFECTIVE_RATIO, 7 * 24, -14.6, 0.36, .noise = 0.1}, 10},
        {{GAUGE_TX_POWER, 7 * 24, 4, 0.4, .noise = 0.1}, 2.5},
        {{GAUGE_EFFECTIVE_RATIO, 7 * 24, -12.5, 0.3, .noise = 0.15, .daily_swing = 0.2}, 5},
        {{GAUGE_EFFECTIVE_RATIO, 21 * 24, -13, 0.1, .noise = 0.15, .daily_swing = 0.2}, 20},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int good = 0, found = 0;
        for (int try = 0; try < TRIES; try++) {
            double days = days_for(cases[i].shape);
            found += !isnan(days);
            good += fabs(days / cases[i].days - 1) < 0.25;
        }
        print_message("case %zu: %d found and %d good of %d\n", i, found, good, TRIES);
        assert_true(good >= TRIES * 95 / 100);
    }
}

TEST(what_has_stopped_recovers_or_is_too_short_gets_no_date)
{
    static const struct shape shapes[] = {
        {GAUGE_RX_POWER, 21 * 24, -4, -0.3, .resting_hours = 5 * 24, .noise = 0.05},
        {GAUGE_RX_POWER, 7 * 24, -1, 0.5, .noise = 0.05},
        {GAUGE_EFFECTIVE_RATIO, 7 * 24, -13, -0.3, .noise = 0.05},
        {GAUGE_RX_POWER, 20, -4, -3},
        {GAUGE_RX_POWER, 7 * 24, -1, .step = -4},
        {GAUGE_RX_POWER, 3 * 24, -1, .daily_swing = 3},
        {GAUGE_TEMPERATURE, 7 * 24, 4, 0.4},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        for (int try = 0; try < 100; try++)
            if (!isnan(days_for(shapes[i])))
                fail_msg("shape %zu got a date", i);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(under_one_in_a_thousand_sound_links_gets_a_date),
        cmocka_unit_test(real_trends_are_found_with_good_dates),
        cmocka_unit_test(what_has_stopped_recovers_or_is_too_short_gets_no_date),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
