#include "core/query/differences.h"

#include "core/model/host.h"
#include "core/model/names.h"

#include <stdlib.h>
#include <string.h>

/* Empty if the port does not count in that grouping. */
static struct text group_of(const struct port *port, enum grouping grouping)
{
    if (grouping == BY_LINK)
        return port->is_primary_end ? link_label(port) : (struct text){0};
    if (!port->node->host)
        return (struct text){0};
    return grouping == BY_HOST ? node_host_name(port->node) : text_of("%s", node_rail(port->node));
}

static double stall_of(const struct rates *rates, const struct port *port)
{
    return isnan(rates->waiting) ? NAN : rates_time_shares(rates, port).stall;
}

static void add_port(struct difference *difference, int run, const struct fabric *fabric,
                     const struct port *port)
{
    struct rates own = port_rates(fabric, port, SCOPE_MARK),
                 far = port->peer ? port_rates(fabric, port->peer, SCOPE_MARK) : UNKNOWN_RATES;
    double moved = link_traffic(fabric, port, SCOPE_MARK);
    double *sum = &difference->moved[run];
    if (isnan(*sum))
        *sum = moved;
    else if (!isnan(moved))
        *sum += moved;
    difference->ratio[run] = fmax(difference->ratio[run], fmax(own.ratio, far.ratio));
    difference->stall[run] =
        fmax(difference->stall[run], fmax(stall_of(&own, port), stall_of(&far, port->peer)));
}

static double size_of(const struct difference *difference)
{
    return fabs(fmax(difference->moved[1], 0) - fmax(difference->moved[0], 0));
}

static int by_size(const void *left, const void *right)
{
    const struct difference *a = left, *b = right;
    if (size_of(a) != size_of(b))
        return size_of(a) < size_of(b) ? 1 : -1;
    return strverscmp(a->name, b->name);
}

difference_list differences_find(const struct fabric *const runs[RUNS],
                                 const struct selection *const selections[RUNS],
                                 enum grouping grouping)
{
    difference_list list = {0};
    struct u64_map by_name = {0};
    /* So that no item moves while the map points at it. */
    VECTOR_RESERVE(&list, runs[0]->linked_ports.count + runs[1]->linked_ports.count);
    for (int run = 0; run < RUNS; run++) {
        FOR_EACH_PORT_IN (port, &runs[run]->linked_ports) {
            struct text name = group_of(port, grouping);
            if (!name.length || !selection_has_link(selections[run], port))
                continue;
            struct difference *difference = u64_map_get(&by_name, digest_of(name.s, name.length));
            if (!difference) {
                difference = &list.items[list.count++];
                *difference = (struct difference){
                    .moved = {NAN, NAN}, .ratio = {NAN, NAN}, .stall = {NAN, NAN}};
                text_copy(difference->name, sizeof difference->name, name.s);
                u64_map_put(&by_name, digest_of(name.s, name.length), difference);
            }
            add_port(difference, run, runs[run], port);
        }
    }
    u64_map_free(&by_name);
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, by_size);
    return list;
}

bool finding_is_only_in(const struct finding *finding, const struct fabric *other)
{
    if (!finding_is_incident(finding))
        return false;
    FOR_EACH (same, &other->findings)
        if (same->key == finding->key && same->severity > SEVERITY_INFO)
            return false;
    return true;
}
