/*
 * Bit-error ratios and retransmissions, from the growth of a device's own totals. The ratios that a
 * device gives cover all the time since its last clear, so they hide a new fault.
 */
#pragma once

#include "core/ib/attributes.h"

/* Before FEC, after it, and after retransmission too. */
enum ber { BER_RAW, BER_EFFECTIVE, BER_SYMBOL, BER_COUNT };
enum { PHY_TREND_LENGTH = 12, PHY_LEAST_PAIRS = 2, PHY_MOST_HARMLESS_ERRORS = 3 };

/* Growth over half of the window. Floats, since there are two for every port of the fabric. */
struct phy_sums {
    float seconds, bits, errors[BER_COUNT];
    float retry_seconds, retries;
    uint8_t grew[BER_COUNT]; /* between how many pairs of readings */
};

struct phy {
    struct phy_sums halves[2]; /* the newer first */
    micros retries_read;
    float step_seconds, step_bits;   /* since the reading before; 0 if there is none */
    uint8_t trend[PHY_TREND_LENGTH]; /* the newest first; see `phy_trend` */
    bool uses_plr;
    bool is_stated;     /* A file gave the ratios, which are then attributes. */
    bool needs_recheck; /* the last totals may be another port's, so no growth is taken from them */
};

/* NaN where it is not known. */
struct phy_rates {
    double seconds, ratio[BER_COUNT], errors[BER_COUNT], retries_a_second;
    unsigned grew[BER_COUNT];
    bool is_stated; /* They are the device's own, from a file, and go back to its last clear. */
};

static inline bool attribute_is_of_phy(enum attribute id)
{
    return (id >= PHY_MILLISECONDS && id <= PLR_RETRIES) ||
           (id >= STATED_RAW_BER && id <= STATED_SYMBOL_BER);
}

/* One lost codeword is a burst of errors at one moment, and no trend. */
static inline bool phy_is_trend(unsigned pairs, double errors)
{
    return pairs >= PHY_LEAST_PAIRS && errors > PHY_MOST_HARMLESS_ERRORS;
}

/* A stated ratio does not tell when its errors came, and a file may leave out how many did. */
static inline bool phy_is_telling(const struct phy_rates *rates, enum ber ber)
{
    if (rates->is_stated)
        return !(rates->errors[ber] <= PHY_MOST_HARMLESS_ERRORS);
    return phy_is_trend(rates->grew[ber], rates->errors[ber]);
}

/* Before the value is put among the `former`. `bit_rate` is the link's, in bits a second. */
void phy_take(struct phy *phy, const struct attributes *former, const struct attribute_value *value,
              micros time, double bit_rate);
/* Forgets all growth so far, and begins again with the next totals. Takes NULL. */
void phy_invalidate(struct phy *phy);
/* Takes NULL. */
struct phy_rates phy_rates(const struct phy *phy);
/* From 0 for no errors to 1 for a ratio of 1e-6; NaN if there was no such step. */
double phy_trend(const struct phy *phy, int age);
/* Whether anything but the raw errors has grown within the window. */
bool phy_has_grown(const struct phy *phy);

/* A device's totals at one reading, for a ratio over a longer time than the window. */
struct phy_totals {
    uint64_t bits, errors[BER_COUNT]; /* UINT64_MAX where the device has no such counter */
};

struct phy_totals phy_totals_of(const struct attributes *attributes);
/* It is NaN if they were cleared in between. `nominal_bits` stands in for a count that is stuck. */
double phy_ratio_between(const struct phy_totals *before, const struct phy_totals *now,
                         enum ber ber, double nominal_bits);
