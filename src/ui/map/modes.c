#include "ui/map/modes.h"

#include "core/model/rates.h"

#include <math.h>
#include <string.h>

static int by_state(const struct view_state *view_state, const struct port *port)
{
    finding_set alarms = port->alarms & ~KIND(CONGESTED);
    if (alarms & KIND(UNRESPONSIVE) || port_status(port) == PORT_UNREACHABLE)
        return CELL_UNRESPONSIVE;
    if (port->number && !port_is_up(port))
        return CELL_DOWN;
    if (alarms & (CAUSE_FINDINGS | KIND(SUSPECT_SWITCH)))
        return CELL_AT_FAULT;
    if (alarms)
        return port->max_severity == SEVERITY_ERROR ? CELL_AT_FAULT : CELL_WARNS;
    if (port->sampled < view_state->fabric->sweeps && source_traits(view_state->fabric)->has_sweeps)
        return CELL_UNREAD;
    return port->congestion ? CELL_WAITS : CELL_SOUND;
}

/* 0 if it is not known, and otherwise one more than the limits that it reaches. */
static int by_limits(double value, const double limits[4])
{
    int cell_style = !isnan(value);
    while (cell_style && cell_style <= 4 && value >= limits[cell_style - 1])
        cell_style++;
    return cell_style;
}

static int by_load(const struct view_state *view_state, const struct port *port)
{
    return by_limits(view_state_rates(view_state, port).load, (double[]){0.01, 0.3, 0.6, 0.9});
}

static int by_stall(const struct view_state *view_state, const struct port *port)
{
    struct rates rates = view_state_rates(view_state, port);
    return by_limits(isnan(rates.ratio) ? NAN : rates_time_shares(&rates, port).stall,
                     (double[]){0.01, 0.05, 0.2, 0.5});
}

static int by_errors(const struct view_state *view_state, const struct port *port)
{
    enum { UNKNOWN, NONE, OLD, GREW, ALARM };
    if (port->alarms & (KIND(PHYSICAL_ERRORS) | KIND(DISCARDS) | FAILING_CABLE_FINDINGS))
        return ALARM;
    if (!port->activity || !port->has_errors)
        return port->activity ? NONE : UNKNOWN;
    const struct counter_state *counter_state = &port->activity->counter_state;
    if (counter_state->errors)
        return GREW;
    return counter_state->nonzero & ERROR_COUNTERS ? OLD : NONE;
}

// clang-format off
const struct map_mode map_modes[MAP_MODE_COUNT] = {
    {"state", by_state, {
        [CELL_SOUND]        = {"·", ".", STYLE_DIM,     "ok"},
        [CELL_WAITS]        = {"~", "~", STYLE_ACCENT,  "congested"},
        [CELL_UNREAD]       = {"-", "-", STYLE_PLAIN,   "unread"},
        [CELL_WARNS]        = {"!", "!", STYLE_WARNING, "warning"},
        [CELL_DOWN]         = {"x", "x", STYLE_WARNING, "down"},
        [CELL_UNRESPONSIVE] = {"?", "?", STYLE_BAD,     "no answer"},
        [CELL_AT_FAULT]     = {"■", "#", STYLE_BAD,     "fault"}}},
    {"load", by_load, {
        {"?", "?", STYLE_DIM,    "unknown"},
        {"·", ".", STYLE_DIM,    "idle"},
        {"▁", "_", STYLE_DIM,    "1%"},
        {"▂", "-", STYLE_PLAIN,  "30%"},
        {"▄", "=", STYLE_PLAIN,  "60%"},
        {"▆", "#", STYLE_ACCENT, "90% or more"}}},
    {"stall", by_stall, {
        {"?", "?", STYLE_DIM,     "unknown"},
        {"·", ".", STYLE_DIM,     "none"},
        {"▁", "_", STYLE_PLAIN,   "1%"},
        {"▂", "-", STYLE_ACCENT,  "5%"},
        {"▄", "=", STYLE_ACCENT,  "20%"},
        {"▆", "#", STYLE_WARNING, "50% of the time or more"}}},
    {"errors", by_errors, {
        {"?", "?", STYLE_DIM,     "unknown"},
        {"·", ".", STYLE_DIM,     "none"},
        {"o", "o", STYLE_PLAIN,   "old"},
        {"+", "+", STYLE_WARNING, "grew"},
        {"■", "#", STYLE_BAD,     "alarm"}}},
};
// clang-format on

void cell_style_put(const struct cell_style *cell_style, bool under_cursor, struct page *page)
{
    page_put(page, under_cursor ? STYLE_INVERSE : cell_style->style, "%s",
             page->unicode ? cell_style->glyph : cell_style->ascii);
}

void cell_styles_put_key(const struct map_mode *mode, unsigned shown, struct page *page)
{
    for (int cell_style = 0; mode->cell_styles[cell_style].glyph; cell_style++) {
        int width = (int)strlen(mode->cell_styles[cell_style].meaning) + 3;
        if (!(shown >> cell_style & 1) || width > page_room(page))
            continue;
        page_put(page, STYLE_PLAIN, " ");
        cell_style_put(&mode->cell_styles[cell_style], false, page);
        page_put(page, STYLE_DIM, " %s ", mode->cell_styles[cell_style].meaning);
    }
}
