#include "ui/viewing.h"

#include "core/query/lookup.h"
#include "ui/map/cells.h"

#include <stdlib.h>
#include <string.h>

void viewing_refresh(struct viewing *viewing)
{
    const struct fabric *fabric = viewing->fabric;
    viewing->sections = viewing->sections ? viewing->sections : NEW(struct sections);
    sections_release(viewing->sections);
    selection_refresh(&viewing->selection, fabric);
    shown_refresh(&viewing->shown, fabric, &viewing->selection, viewing->past);
    viewing->unmatched_hosts = selection_unmatched_text(&viewing->selection);
    /* With no interval, totals are all there is to show. */
    if (fabric->origin.kind == ORIGIN_FILES && fabric->sweeps && !fabric->has_interval)
        viewing->scope = SCOPE_LIFETIME;
    hosts_summarise(&viewing->hosts, fabric, &viewing->selection, viewing->scope);
}

void viewing_release(struct viewing *viewing)
{
    if (viewing->sections)
        sections_release(viewing->sections);
    free(viewing->sections);
    selection_release(&viewing->selection);
    shown_release(&viewing->shown);
    free(viewing->toggled_folds.items);
    free(viewing->hosts.hosts.items);
}

struct figures viewing_figures(const struct viewing *viewing, const struct port *port)
{
    return port_figures(viewing->fabric, port, viewing->scope);
}

struct text viewing_scope_text(const struct viewing *viewing)
{
    const struct fabric *fabric = viewing->fabric;
    if (viewing->scope == SCOPE_INTERVAL)
        return text_of("last interval");
    if (viewing->scope == SCOPE_LIFETIME)
        return text_of("lifetime totals");
    struct text text =
        text_of("since the %s", fabric->marked == fabric->started ? "start" : "mark");
    if (fabric->now > fabric->marked)
        text_add(&text, " (%s)", text_duration(fabric->now - fabric->marked).s);
    return text;
}

bool viewing_set_route(struct viewing *viewing, const char *ends, struct text *problem)
{
    const char *comma = strchr(ends, ',');
    if (!comma)
        return fail_with(problem,
                         "a route needs two ends with a comma between them, as in node001,node071");
    return fabric_find_routes(viewing->fabric, text_of("%.*s", (int)(comma - ends), ends).s,
                              comma + 1 + strspn(comma + 1, " "), &viewing->routes, problem);
}

bool viewing_route(const struct viewing *viewing, size_t rail, struct route *route)
{
    if (rail >= viewing->routes.count)
        return false;
    const struct port *from = fabric_port(viewing->fabric, viewing->routes.from[rail]),
                      *to = fabric_port(viewing->fabric, viewing->routes.to[rail]);
    if (from && to)
        *route = route_find(from, to);
    return from && to;
}

bool viewing_shows_finding(const struct viewing *viewing, const struct finding *finding)
{
    return shown_has(&viewing->shown, viewing->fabric, finding);
}
