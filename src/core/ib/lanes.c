#include "core/ib/lanes.h"

#include <math.h>
#include <strings.h>

static const struct {
    const char *name;
    int lanes;
    unsigned code;
} widths[] = {{"1X", 1, 1}, {"2X", 2, 16}, {"4X", 4, 2}, {"8X", 8, 4}, {"12X", 12, 8}};

/* Gb/s a lane. */
static const struct {
    const char *name;
    double signal, data, nominal;
} speeds[] = {
    {"SDR", 2.5, 2, 2.5},
    {"DDR", 5, 4, 5},
    {"QDR", 10, 8, 10},
    {"FDR10", 10.3125, 10, 10},
    {"FDR", 14.0625, 14.0625 * 64 / 66, 14},
    {"EDR", 25.78125, 25, 25},
    {"HDR", 53.125, 50, 50},
    {"NDR", 106.25, 100, 100},
    {"XDR", 212.5, 200, 200},
};

const char *link_property_name(enum link_property property)
{
    return property == WIDTH ? "width" : "speed";
}

unsigned lanes_all(enum link_property property)
{
    return (1U << (property == WIDTH ? COUNT_OF(widths) : COUNT_OF(speeds))) - 1;
}

/* The table row of the mask's best bit, or -1. */
static int row_of(enum link_property property, unsigned mask)
{
    mask &= lanes_all(property);
    return mask ? 31 - __builtin_clz(mask) : -1;
}

unsigned lanes_best(unsigned mask)
{
    return mask ? 1U << (31 - __builtin_clz(mask)) : 0;
}

void lanes_merge(struct lanes *lanes, const struct lanes *more)
{
    lanes->supported |= more->supported;
    lanes->enabled |= more->enabled;
    lanes->active = lanes_best(lanes->active | more->active);
}

const char *lanes_name(enum link_property property, unsigned mask)
{
    int row = row_of(property, mask);
    if (row < 0)
        return NULL;
    return property == WIDTH ? widths[row].name : speeds[row].name;
}

struct text lanes_list(enum link_property property, unsigned mask)
{
    struct text list = text_of("%s", "");
    mask &= lanes_all(property);
    unsigned least = mask & -mask, run = 2 * lanes_best(mask) - least;
    /* FDR10 is one vendor's own, so a run may skip it; it is then named only if present. */
    if (property == SPEED && __builtin_popcount(mask) > 3 &&
        (mask | SPEED_FDR10) == (run | SPEED_FDR10)) {
        bool hidden = (mask & SPEED_FDR10) && least < SPEED_FDR10 && lanes_best(mask) > SPEED_FDR10;
        return text_of("%s..%s%s", lanes_name(SPEED, least), lanes_name(SPEED, mask),
                       hidden ? " FDR10" : "");
    }
    for (unsigned bit = 1; bit <= mask; bit *= 2)
        if (mask & bit)
            text_join(&list, " ", lanes_name(property, bit));
    return list;
}

unsigned lanes_parse(enum link_property property, const char *name)
{
    for (unsigned bit = 1; bit < lanes_all(property); bit *= 2)
        if (!strcasecmp(name, lanes_name(property, bit)))
            return bit;
    return 0;
}

int width_lane_count(unsigned width)
{
    int row = row_of(WIDTH, width);
    return row < 0 ? 0 : widths[row].lanes;
}

unsigned speed_from_signal(double gbps)
{
    for (size_t row = 0; row < COUNT_OF(speeds); row++)
        if (fabs(gbps / speeds[row].signal - 1) < 0.01)
            return 1U << row;
    return 0;
}

double link_bytes_per_second(unsigned width, unsigned speed)
{
    int row = row_of(SPEED, speed), lanes = width_lane_count(width);
    return row < 0 || !lanes ? NAN : lanes * speeds[row].data * 1e9 / 8;
}

double link_nominal_gbps(unsigned width, unsigned speed)
{
    int row = row_of(SPEED, speed), lanes = width_lane_count(width);
    return row < 0 || !lanes ? NAN : lanes * speeds[row].nominal;
}

bool gbps_is_a_link_rate(double gbps)
{
    for (unsigned speed = SPEED_SDR; speed < lanes_all(SPEED); speed *= 2)
        if (link_nominal_gbps(width_for_gbps(speed, gbps), speed) == gbps)
            return true;
    return false;
}

unsigned speed_for_gbps(unsigned width, double gbps)
{
    unsigned speed = SPEED_SDR;
    while (speed < lanes_best(lanes_all(SPEED)) && link_nominal_gbps(width, speed) < gbps)
        speed *= 2;
    return speed;
}

unsigned width_for_gbps(unsigned speed, double gbps)
{
    unsigned width = WIDTH_1X;
    while (width < lanes_best(lanes_all(WIDTH)) && link_nominal_gbps(width, speed) < gbps)
        width *= 2;
    return width;
}

unsigned width_from_code(unsigned code)
{
    unsigned mask = 0;
    for (size_t row = 0; row < COUNT_OF(widths); row++)
        mask |= code & widths[row].code ? 1U << row : 0;
    return mask;
}

unsigned width_to_code(unsigned mask)
{
    unsigned code = 0;
    for (size_t row = 0; row < COUNT_OF(widths); row++)
        code |= mask & 1U << row ? widths[row].code : 0;
    return code;
}

unsigned speed_from_codes(struct speed_codes codes)
{
    unsigned extended = codes.extended == EXTENDED_SPEEDS_OFF ? 0 : codes.extended & 15;
    return (codes.base & 7) | extended * SPEED_FDR | (codes.extended2 & 1) * SPEED_XDR;
}

struct speed_codes speed_to_codes(unsigned mask)
{
    return (struct speed_codes){mask & 7, mask / SPEED_FDR & 15, mask / SPEED_XDR & 1};
}
