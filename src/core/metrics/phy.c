#include "core/metrics/phy.h"

#include <math.h>
#include <string.h>

/* UFM judges a link over 12 minutes. The window is between one and two of these halves. */
#define HALF_WINDOW_SECONDS 360
/* The trend runs over these powers of ten. */
enum { BEST_EXPONENT = -16, WORST_EXPONENT = -6, TREND_STEPS = 200 };

static void begin_step(struct phy *phy, bool has_former, uint64_t former, uint64_t milliseconds)
{
    phy->step_seconds = phy->step_bits = 0;
    if (!has_former || milliseconds < former) { /* somebody has cleared them */
        memset(phy->halves, 0, sizeof phy->halves);
        phy->retries_read = 0;
        return;
    }
    phy->step_seconds = (float)(milliseconds - former) / 1000;
    if (phy->halves[0].seconds + phy->step_seconds > HALF_WINDOW_SECONDS) {
        bool fits = phy->step_seconds <= HALF_WINDOW_SECONDS &&
                    phy->halves[0].seconds <= HALF_WINDOW_SECONDS;
        phy->halves[1] = fits ? phy->halves[0] : (struct phy_sums){0};
        phy->halves[0] = (struct phy_sums){0};
    }
    phy->halves[0].seconds += phy->step_seconds;
}

/* Nothing happens oftener than a bit comes. The second allows for when the device read it. */
static bool is_impossible(float growth, double seconds, double bit_rate)
{
    return bit_rate > 0 && growth > (seconds + 1) * bit_rate;
}

static void count_errors(struct phy *phy, enum ber ber, float growth)
{
    struct phy_sums *sums = &phy->halves[0];
    sums->errors[ber] += growth;
    sums->grew[ber] += growth > 0 && sums->grew[ber] < UINT8_MAX;
    if (ber != BER_EFFECTIVE || !(phy->step_bits > 0))
        return;
    double height = growth > 0 ? (log10f(growth / phy->step_bits) - BEST_EXPONENT) /
                                     (WORST_EXPONENT - BEST_EXPONENT)
                               : 0;
    memmove(phy->trend + 1, phy->trend, sizeof phy->trend - 1);
    phy->trend[0] = 1 + (int)(CLAMP(height, 0, 1) * TREND_STEPS);
}

static void count_retries(struct phy *phy, bool is_sound, float growth, micros time)
{
    struct phy_sums *sums = &phy->halves[0];
    if (is_sound && phy->retries_read && time > phy->retries_read) {
        sums->retry_seconds += (float)to_seconds(time - phy->retries_read);
        sums->retries += growth;
    }
    phy->retries_read = time;
}

void phy_take(struct phy *phy, const struct attributes *former, const struct attribute_value *value,
              micros time, double bit_rate)
{
    if (value->id >= STATED_RAW_BER) {
        phy->is_stated = true;
        return;
    }
    struct attribute_value before = {0};
    bool has_former = attributes_get(former, value->id, &before),
         is_sound = has_former && value->whole >= before.whole;
    float growth = is_sound ? (float)(value->whole - before.whole) : 0;
    if (value->id == PHY_MILLISECONDS) {
        begin_step(phy, has_former && !phy->needs_recheck, before.whole, value->whole);
        phy->needs_recheck = false;
    } else if (value->id == PLR_CODEWORDS) {
        phy->uses_plr = is_sound ? growth > 0 : value->whole > 0;
    } else if (value->id == PLR_RETRIES) {
        is_sound &= !is_impossible(growth, to_seconds(time - phy->retries_read), bit_rate);
        count_retries(phy, is_sound, growth, time);
    } else if (phy->step_seconds > 0 && value->id == PHY_BITS) {
        /* It fills 64 bits in 500 days, and may then stick. */
        phy->step_bits = growth > 0 ? growth : phy->step_seconds * (float)fmax(bit_rate, 0);
        phy->halves[0].bits += phy->step_bits;
    } else if (phy->step_seconds > 0 && !is_impossible(growth, phy->step_seconds, bit_rate)) {
        count_errors(phy, value->id - PHY_RAW_ERRORS, growth);
    }
}

void phy_invalidate(struct phy *phy)
{
    if (phy)
        *phy = (struct phy){.uses_plr = phy->uses_plr, .needs_recheck = true};
}

struct phy_rates phy_rates(const struct phy *phy)
{
    static const struct phy unread;
    const struct phy_sums *newer = (phy ? phy : &unread)->halves, *older = newer + 1;
    double bits = (double)newer->bits + older->bits,
           retry_seconds = (double)newer->retry_seconds + older->retry_seconds;
    struct phy_rates rates = {
        bits > 0 ? (double)newer->seconds + older->seconds : NAN,
        .retries_a_second =
            retry_seconds > 0 ? (newer->retries + older->retries) / retry_seconds : NAN};
    for (int ber = 0; ber < BER_COUNT; ber++) {
        rates.errors[ber] = (double)newer->errors[ber] + older->errors[ber];
        rates.ratio[ber] = bits > 0 ? rates.errors[ber] / bits : NAN;
        rates.grew[ber] = newer->grew[ber] + older->grew[ber];
    }
    return rates;
}

double phy_trend(const struct phy *phy, int age)
{
    return phy && age < PHY_TREND_LENGTH && phy->trend[age] ? (phy->trend[age] - 1.0) / TREND_STEPS
                                                            : NAN;
}

bool phy_has_grown(const struct phy *phy)
{
    for (const struct phy_sums *sums = phy->halves; sums < phy->halves + COUNT_OF(phy->halves);
         sums++)
        if (sums->grew[BER_EFFECTIVE] || sums->grew[BER_SYMBOL] || sums->retries > 0)
            return true;
    return false;
}

static uint64_t total_of(const struct attributes *attributes, enum attribute id)
{
    struct attribute_value value;
    return attributes_get(attributes, id, &value) ? value.whole : UINT64_MAX;
}

struct phy_totals phy_totals_of(const struct attributes *attributes)
{
    struct phy_totals totals = {total_of(attributes, PHY_BITS)};
    for (int ber = 0; ber < BER_COUNT; ber++)
        totals.errors[ber] = total_of(attributes, PHY_RAW_ERRORS + ber);
    return totals;
}

double phy_ratio_between(const struct phy_totals *before, const struct phy_totals *now,
                         enum ber ber, double nominal_bits)
{
    if (now->errors[ber] == UINT64_MAX || now->errors[ber] < before->errors[ber] ||
        now->bits < before->bits)
        return NAN;
    bool is_stuck = now->bits == before->bits || now->bits == UINT64_MAX;
    double bits = is_stuck ? nominal_bits : (double)(now->bits - before->bits);
    double errors = (double)(now->errors[ber] - before->errors[ber]);
    return errors < bits ? errors / bits : NAN;
}
