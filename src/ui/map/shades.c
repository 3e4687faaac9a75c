#include "ui/map/shades.h"

#include "core/model/figures.h"

#include <math.h>

enum { SOUND, WAITS, UNREAD, WARNS, DOWN, SILENT, AT_FAULT };

static int by_state(const struct viewing *viewing, const struct port *port)
{
    finding_set alarms = port->alarms & ~KIND(CONGESTED);
    if (alarms & KIND(UNRESPONSIVE) || port_life(port) == LIFE_UNREACHABLE)
        return SILENT;
    if (port->number && !port_is_up(port))
        return DOWN;
    if (alarms)
        return port->gravity == SEVERITY_ERROR || alarms & CAUSE_FINDINGS ? AT_FAULT : WARNS;
    if (port->sampled < viewing->fabric->sweeps && viewing->fabric->origin.kind != ORIGIN_FILES)
        return UNREAD;
    return port->congestion ? WAITS : SOUND;
}

/* 0 if it is not known, and otherwise one more than the limits that it reaches. */
static int by_limits(double value, const double limits[4])
{
    int shade = !isnan(value);
    while (shade && shade <= 4 && value >= limits[shade - 1])
        shade++;
    return shade;
}

static int by_load(const struct viewing *viewing, const struct port *port)
{
    return by_limits(viewing_figures(viewing, port).load, (double[]){0.01, 0.3, 0.6, 0.9});
}

static int by_waiting(const struct viewing *viewing, const struct port *port)
{
    struct figures figures = viewing_figures(viewing, port);
    return by_limits(isnan(figures.ratio) ? NAN : figures_shares(&figures, port).stall,
                     (double[]){0.01, 0.05, 0.2, 0.5});
}

static int by_errors(const struct viewing *viewing, const struct port *port)
{
    enum { UNKNOWN, NONE, OLD, GREW, ALARM };
    if (port->alarms & (KIND(PHYSICAL_ERRORS) | KIND(DISCARDS) | FAILING_CABLE_FINDINGS))
        return ALARM;
    if (!port->activity || !port->has_trouble)
        return port->activity ? NONE : UNKNOWN;
    const struct meter *meter = &port->activity->meter;
    return meter->errors ? GREW : meter->nonzero & ERROR_COUNTERS ? OLD : NONE;
}

// clang-format off
const struct map_mode map_modes[MAP_MODE_COUNT] = {
    {"state", by_state, {
        [SOUND]    = {"·", ".", TONE_DIM,     "sound"},
        [WAITS]    = {"~", "~", TONE_ACCENT,  "waits"},
        [UNREAD]   = {"-", "-", TONE_PLAIN,   "unread"},
        [WARNS]    = {"!", "!", TONE_WARNING, "warning"},
        [DOWN]     = {"x", "x", TONE_WARNING, "down"},
        [SILENT]   = {"?", "?", TONE_BAD,     "silent"},
        [AT_FAULT] = {"■", "#", TONE_BAD,     "at fault"}}},
    {"load", by_load, {
        {"?", "?", TONE_DIM,    "unknown"},
        {"·", ".", TONE_DIM,    "idle"},
        {"▁", "_", TONE_DIM,    "1%"},
        {"▂", "-", TONE_PLAIN,  "30%"},
        {"▄", "=", TONE_PLAIN,  "60%"},
        {"▆", "#", TONE_ACCENT, "90% or more"}}},
    {"waiting", by_waiting, {
        {"?", "?", TONE_DIM,     "unknown"},
        {"·", ".", TONE_DIM,     "none"},
        {"▁", "_", TONE_PLAIN,   "1%"},
        {"▂", "-", TONE_ACCENT,  "5%"},
        {"▄", "=", TONE_ACCENT,  "20%"},
        {"▆", "#", TONE_WARNING, "50% of the time or more"}}},
    {"errors", by_errors, {
        {"?", "?", TONE_DIM,     "unknown"},
        {"·", ".", TONE_DIM,     "none"},
        {"o", "o", TONE_PLAIN,   "old"},
        {"+", "+", TONE_WARNING, "grew"},
        {"■", "#", TONE_BAD,     "alarm"}}},
};
// clang-format on

void shade_put(const struct shade *shade, bool under_cursor, struct page *page)
{
    page_put(page, under_cursor ? TONE_INVERSE : shade->tone, "%s",
             page->unicode ? shade->glyph : shade->ascii);
}

void shades_put_key(const struct map_mode *mode, unsigned shown, struct page *page)
{
    for (int shade = 0; mode->shades[shade].glyph; shade++) {
        if (!(shown >> shade & 1))
            continue;
        page_put(page, TONE_PLAIN, " ");
        shade_put(&mode->shades[shade], false, page);
        page_put(page, TONE_DIM, " %s ", mode->shades[shade].meaning);
    }
}
