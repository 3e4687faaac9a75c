#include "probe/poll/error_watch.h"

#include "core/metrics/phy.h"

/* The least readings fit in the usual delay of a second, and the most take two. */
enum { LEAST_READINGS = PHY_LEAST_PAIRS + 1, MOST_READINGS = 6 };
#define READING_PERIOD (350 * MILLISECOND)

/* Returns whether the total has grown, but too little to tell a trend from a burst. */
static bool note_total(struct watched_total *watched, uint64_t total, bool is_first)
{
    uint32_t growth = (uint32_t)total - watched->last;
    watched->last = (uint32_t)total;
    if (growth && !is_first) {
        watched->growth = (uint8_t)MIN((uint64_t)watched->growth + growth, UINT8_MAX);
        watched->pairs++;
    }
    return watched->pairs && !phy_is_trend(watched->pairs, watched->growth);
}

void error_watch_note(struct error_watch *watch, uint64_t effective, uint64_t symbol, micros now)
{
    bool is_first = watch->readings++ == 0;
    bool is_undecided = note_total(&watch->effective, effective, is_first);
    is_undecided |= note_total(&watch->symbol, symbol, is_first);
    watch->has_errors = effective || symbol;
    int wanted = is_undecided ? MOST_READINGS : LEAST_READINGS;
    watch->due = NEVER;
    if (watch->has_errors && watch->readings < wanted)
        watch->due = now + READING_PERIOD;
}
