#include "ui/view_state.h"

#include "core/query/lookup.h"
#include "ui/map/cells.h"

#include <stdlib.h>
#include <string.h>

void view_state_refresh(struct view_state *view_state)
{
    const struct fabric *fabric = view_state->fabric;
    view_state->sections = view_state->sections ? view_state->sections : NEW(struct sections);
    sections_release(view_state->sections);
    selection_refresh(&view_state->selection, fabric);
    shown_refresh(&view_state->shown, fabric, &view_state->selection, view_state->ended_mode);
    view_state->unmatched_hosts = selection_unmatched_text(&view_state->selection);
    /* With no interval, totals are all there is to show. */
    if (!source_traits(fabric)->has_sweeps && fabric->sweeps && !fabric->has_interval)
        view_state->scope = SCOPE_LIFETIME;
    hosts_summarise(&view_state->hosts, fabric, &view_state->selection, view_state->scope);
}

void view_state_release(struct view_state *view_state)
{
    if (view_state->sections)
        sections_release(view_state->sections);
    free(view_state->sections);
    selection_release(&view_state->selection);
    shown_release(&view_state->shown);
    free(view_state->toggled_folds.items);
    free(view_state->hosts.hosts.items);
}

struct rates view_state_rates(const struct view_state *view_state, const struct port *port)
{
    return port_rates(view_state->fabric, port, view_state->scope);
}

struct rates view_state_cable_rates(const struct view_state *view_state, const struct port *port)
{
    return cable_rates(view_state->fabric, port, view_state->scope);
}

struct text view_state_scope_text(const struct view_state *view_state)
{
    const struct fabric *fabric = view_state->fabric;
    if (view_state->scope == SCOPE_INTERVAL)
        return text_of("last interval");
    if (view_state->scope == SCOPE_LIFETIME)
        return text_of("lifetime totals");
    struct text text =
        text_of("since the %s", fabric->marked == fabric->started ? "start" : "mark");
    if (fabric->now > fabric->marked)
        text_add(&text, " (%s)", text_duration(fabric->now - fabric->marked).s);
    return text;
}

bool view_state_set_route(struct view_state *view_state, const char *ends, struct text *error)
{
    const char *comma = strchr(ends, ',');
    if (!comma)
        return fail_with(error,
                         "a route needs two ends with a comma between them, as in node001,node071");
    return fabric_find_routes(view_state->fabric, text_of("%.*s", (int)(comma - ends), ends).s,
                              comma + 1 + strspn(comma + 1, " "), &view_state->routes, error);
}

bool view_state_route(const struct view_state *view_state, size_t rail, struct route *route)
{
    if (rail >= view_state->routes.count)
        return false;
    const struct port *from = fabric_port(view_state->fabric, view_state->routes.from[rail]),
                      *to = fabric_port(view_state->fabric, view_state->routes.to[rail]);
    if (from && to)
        *route = route_find(from, to);
    return from && to;
}

bool view_state_shows_finding(const struct view_state *view_state, const struct finding *finding)
{
    return shown_has(&view_state->shown, view_state->fabric, finding);
}
