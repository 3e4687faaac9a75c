#include "core/history/trend.h"

#include "core/history/stretches.h"

#include <math.h>
#include <stdlib.h>

/* Faults closer together than this are one bout, so that a storm of drops is not many gaps. */
#define BOUT_GAP (30 * MINUTE)
/* A rise is clear if it stands this many standard deviations above chance, and is a doubling. */
#define CLEAR_DEVIATIONS 2.0
#define CLEAR_FACTOR 2.0

enum { MOST_BINS = HISTORY_LOOKBACK / DAY + 1, BINS_OF_A_SHORT_SPAN = 8 };
/* Fewer than this in a bin are too few to call heavy. */
enum { HEAVY_ERRORS = 25, HEAVY_DROPS = 4 };

/* The latest days are also tried alone, since a long steady past would hide a new rise. */
static const micros windows[] = {HISTORY_LOOKBACK, 7 * DAY};

static stretch_list bouts_of(const fault_list *faults, micros plugged, micros since)
{
    stretch_list bouts = {0};
    FOR_EACH (fault, faults)
        if (fault->until >= since && fault_is_after(fault, plugged))
            stretches_add(&bouts, fault->since, fault->until + BOUT_GAP);
    FOR_EACH (bout, &bouts)
        bout->until -= BOUT_GAP;
    return bouts;
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* It is the median, or 0 where there is only one bout. */
static double usual_gap(const stretch_list *bouts)
{
    if (bouts->count < 2)
        return 0;
    size_t count = bouts->count - 1;
    double *gaps = allocate(count, sizeof *gaps);
    for (size_t i = 0; i < count; i++)
        gaps[i] = (double)(bouts->items[i + 1].since - bouts->items[i].until);
    qsort(gaps, count, sizeof *gaps, by_value);
    double median = (gaps[(count - 1) / 2] + gaps[count / 2]) / 2;
    free(gaps);
    return median;
}

bool faults_are_quiet(const fault_list *faults, micros plugged, micros now)
{
    stretch_list bouts = bouts_of(faults, plugged, now - HISTORY_LOOKBACK);
    bool is_quiet = !bouts.count || (double)(now - bouts.items[bouts.count - 1].until) >=
                                        fmax(CLEAN_TIME, 2 * usual_gap(&bouts));
    free(bouts.items);
    return is_quiet;
}

/* This is Laplace's test: at a steady rate, the bouts after the first lie evenly up to now. */
static bool bouts_crowd_to_the_end(const stretch_list *bouts, micros now)
{
    if (bouts->count < 4)
        return false;
    micros first = bouts->items[0].since;
    double count = (double)bouts->count - 1, lateness = 0, later = 0;
    for (size_t i = 1; i < bouts->count; i++) {
        double place = (double)(bouts->items[i].since - first) / (double)(now - first);
        lateness += place - 0.5;
        later += place > 0.5;
    }
    return lateness >= CLEAR_DEVIATIONS * sqrt(count / 12) &&
           later >= CLEAR_FACTOR * (count + 1 - later);
}

bool faults_come_more_often(const fault_list *faults, micros plugged, micros now)
{
    bool is_rising = false;
    for (size_t i = 0; i < COUNT_OF(windows) && !is_rising; i++) {
        stretch_list bouts = bouts_of(faults, plugged, now - windows[i]);
        is_rising = bouts_crowd_to_the_end(&bouts, now);
        free(bouts.items);
    }
    return is_rising;
}

/* Amounts by their age, in bins that count back from the last fault. */
struct bins {
    micros since, until, width;
    double amounts[MOST_BINS];
};

static void bins_add(struct bins *bins, micros time, double amount)
{
    if (time >= bins->since && time <= bins->until)
        bins->amounts[MIN((bins->until - time) / bins->width, MOST_BINS - 1)] += amount;
}

/* This is the Mann-Kendall test on the bins that are not empty, and a comparison of halves. */
static bool bins_rise(const struct bins *bins, double heavy)
{
    double amounts[MOST_BINS], rises = 0;
    size_t count = 0;
    for (size_t age = MOST_BINS; age-- > 0;)
        if (bins->amounts[age] > 0)
            amounts[count++] = bins->amounts[age];
    if (count < 3 || amounts[count - 1] < heavy)
        return false;
    if (count == 3) /* No order of three is rare, so the steps themselves must be large. */
        return amounts[1] >= 3 * amounts[0] && amounts[2] >= 3 * amounts[1];
    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1; j < count; j++)
            rises += by_value(&amounts[j], &amounts[i]);
    size_t half = count / 2;
    double n = (double)count, *later = amounts + count - half;
    qsort(amounts, half, sizeof *amounts, by_value);
    qsort(later, half, sizeof *later, by_value);
    return rises >= CLEAR_DEVIATIONS * sqrt(n * (n - 1) * (2 * n + 5) / 18) &&
           later[(half - 1) / 2] >= CLEAR_FACTOR * amounts[half / 2];
}

static bool grow_within(const struct link_records *link, const fault_list *faults,
                        struct stretch span)
{
    micros length = span.until - span.since;
    micros width = length >= 3 * DAY ? DAY : MAX(length / BINS_OF_A_SHORT_SPAN, HOUR);
    struct bins errors = {span.since, span.until, width}, drops = errors;
    FOR_EACH (record, &link->errors)
        bins_add(&errors, record->last, (double)record->count);
    FOR_EACH (fault, faults)
        bins_add(&drops, fault->since, fault->drops);
    return bins_rise(&errors, HEAVY_ERRORS) || bins_rise(&drops, HEAVY_DROPS);
}

bool faults_grow_heavier(const struct link_records *link, const fault_list *faults, micros plugged,
                         micros now)
{
    bool is_rising = false;
    for (size_t i = 0; i < COUNT_OF(windows) && !is_rising; i++) {
        stretch_list bouts = bouts_of(faults, plugged, now - windows[i]);
        if (bouts.count) {
            micros since = MAX(bouts.items[0].since, MAX(plugged, now - windows[i]));
            is_rising = grow_within(link, faults,
                                    (struct stretch){since, bouts.items[bouts.count - 1].until});
        }
        free(bouts.items);
    }
    return is_rising;
}
