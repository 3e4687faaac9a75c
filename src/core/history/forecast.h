/* When light or an error ratio will reach its limit, if it moves there steadily. */
#pragma once

#include "core/history/assessment.h"

enum { LOOKBACK_HOURS = HISTORY_LOOKBACK / HOUR };

/* The hours before the last watched moment, the latest first. A subnet's series share them. */
struct hour_grid {
    micros until;
    bool is_watched[LOOKBACK_HOURS];
};

struct hour_grid hour_grid_of(const struct history_records *records, micros until);

/* It uses the samples from `since` on, and counts its days from `today`. */
struct forecast series_forecast(const struct gauge_series *series, const struct hour_grid *grid,
                                micros since, micros today);
/* Gives the mean from `since` to the last reading, or NaN if that is less than `least`. */
double series_mean(const struct gauge_series *series, micros since, micros least);
