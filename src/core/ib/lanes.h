/* Link widths and speeds, as bits that run from least to most. Zero means not known. */
#pragma once

#include "core/base/text.h"

enum width { WIDTH_1X = 1, WIDTH_2X = 2, WIDTH_4X = 4, WIDTH_8X = 8, WIDTH_12X = 16 };

enum speed {
    SPEED_SDR = 1,
    SPEED_DDR = 2,
    SPEED_QDR = 4,
    SPEED_FDR10 = 8,
    SPEED_FDR = 16,
    SPEED_EDR = 32,
    SPEED_HDR = 64,
    SPEED_NDR = 128,
    SPEED_XDR = 256,
};

/* Width and speed are negotiated alike, so most code handles both through this index. */
enum link_property { WIDTH, SPEED, LINK_PROPERTY_COUNT };

struct lanes {
    uint16_t supported, enabled, active;
};

/* What a link runs at. */
struct rate {
    uint16_t width, speed;
};

const char *link_property_name(enum link_property property);
unsigned lanes_all(enum link_property property);
unsigned lanes_best(unsigned mask);
/* Adds what another attribute tells, such as FDR10. */
void lanes_merge(struct lanes *lanes, const struct lanes *more);
/* The name of the mask's best bit, or NULL. */
const char *lanes_name(enum link_property property, unsigned mask);
/* "1X 4X", or "SDR..HDR" for an unbroken run. */
struct text lanes_list(enum link_property property, unsigned mask);
/* One name in any letter case; 0 if there is none such. */
unsigned lanes_parse(enum link_property property, const char *name);

int width_lane_count(unsigned width);
/* The speed whose signalling rate a lane, in Gb/s, is about this; 0 if none. */
unsigned speed_from_signal(double gbps);
/* What the link can carry, after encoding; NaN if either is unknown. */
double link_bytes_per_second(unsigned width, unsigned speed);
/* The rate that a subnet manager ascribes to the link when a port asks to join a group. */
double link_nominal_gbps(unsigned width, unsigned speed);
/* Whether some width and speed have this nominal rate. */
bool gbps_is_a_link_rate(double gbps);
/* The least speed at which that width reaches the nominal rate, or else the best that there is. */
unsigned speed_for_gbps(unsigned width, double gbps);
/* The least width that reaches it at that speed, or else the widest. */
unsigned width_for_gbps(unsigned speed, double gbps);

/* PortInfo's own codes, which files also use. */
unsigned width_from_code(unsigned code);
unsigned width_to_code(unsigned mask);

struct speed_codes {
    unsigned base, extended, extended2;
};

/* In LinkSpeedExtEnabled, where 0 would mean "no change". */
enum { EXTENDED_SPEEDS_OFF = 30 };

unsigned speed_from_codes(struct speed_codes codes);
struct speed_codes speed_to_codes(unsigned mask);
