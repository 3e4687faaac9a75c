#include "ui/map/sections.h"

#include "core/model/planes.h"

#include <stdlib.h>
#include <string.h>

/* An adapter's name stands for a rail if this share of the hosts have one so called. */
enum { RAIL_SHARE = 4, MOST_NAMES_COUNTED = 64, MOST_HOSTS_ASKED = 512 };

static int by_version(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static size_t place_of(const char *const *names, size_t count, const char *name)
{
    size_t at = 0;
    while (at < count && strcmp(names[at], name) != 0)
        at++;
    return at;
}

/* Leaves `parts` at 0 unless some hosts have several adapters. */
static void find_rails(struct section *section, const struct host_summary *summary)
{
    const char *names[MOST_NAMES_COUNTED];
    size_t counts[MOST_NAMES_COUNTED] = {0}, known = 0, with_several = 0, asked = 0;
    for (size_t i = 0; i < summary->hosts.count;
         i += summary->hosts.count / MOST_HOSTS_ASKED + 1, asked++) {
        const struct host_traffic *host = &summary->hosts.items[i];
        if (!host->host->adapters->next_of_host)
            continue;
        with_several++;
        FOR_EACH_ADAPTER (adapter, host->host) {
            size_t at = place_of(names, known, node_rail(adapter));
            if (at == known && known < MOST_NAMES_COUNTED)
                names[known++] = node_rail(adapter);
            if (at < known)
                counts[at]++;
        }
    }
    for (size_t i = 0; with_several * RAIL_SHARE >= asked && i < known; i++)
        if (counts[i] * RAIL_SHARE >= with_several && section->parts < MOST_RAILS)
            section->rails[section->parts++] = names[i];
    qsort(section->rails, section->parts, sizeof *section->rails, by_version);
}

static struct map_cell cell_of(const struct view_state *view_state, const struct map_mode *mode,
                               const struct port *port)
{
    return (struct map_cell){port, mode->cell_style_of(view_state, port)};
}

/* A host's cell takes in both ends of its link, since its switch port tells of a slow receiver. */
static void gather_hosts(struct section *section, const struct view_state *view_state,
                         const struct map_mode *mode)
{
    const struct host_summary *summary = &view_state->hosts;
    find_rails(section, summary);
    size_t rails = section->parts;
    bool has_others = false;
    section->rails[section->parts++] = "other";
    section->cells = allocate(summary->hosts.count * section->parts, sizeof *section->cells);
    section->nodes = allocate(summary->hosts.count, sizeof *section->nodes);
    FOR_EACH_LINK_END_IN (port, &view_state->fabric->host_ports) {
        if (!selection_has_host_link(&view_state->selection, port))
            continue;
        const struct node *first = port->node->host->adapters;
        if (!section->members || section->nodes[section->members - 1] != first) {
            assert(section->members < summary->hosts.count);
            section->nodes[section->members++] = first;
        }
        size_t rail = place_of(section->rails, rails, node_rail(port->node));
        int far = port->peer ? mode->cell_style_of(view_state, port->peer) : 0;
        cell_absorb(&section->cells[(section->members - 1) * section->parts + rail],
                    (struct map_cell){port, MAX(mode->cell_style_of(view_state, port), far)});
        has_others |= rail == rails;
    }
    for (size_t member = 0; !has_others && member < section->members; member++)
        memmove(section->cells + member * rails, section->cells + member * section->parts,
                rails * sizeof *section->cells);
    section->parts -= !has_others;
    section->of_hosts = true;
    section->title = text_of("%s", section->parts > 1 ? "hosts by rail" : "hosts");
}

static size_t tier_of(const struct node *node)
{
    return node->tier ? MIN(node->tier, MOST_TIERS) - 1U : MOST_TIERS;
}

static bool is_mapped(const struct port *port)
{
    return !port->of_host && node_is_switch(port->node) && port_has_row(port) &&
           !(port->peer && port->number == port->node->info.port_count &&
             port->peer->node->is_aggregation);
}

static bool is_suspect(const struct node *node)
{
    const struct port *base_port = node_port(node, 0);
    return base_port && base_port->alarms & KIND(SUSPECT_SWITCH);
}

/* A switch that is itself suspect is at fault at each of its links. */
static struct map_cell switch_cell_of(const struct view_state *view_state,
                                      const struct map_mode *mode, const struct port *port)
{
    if (mode == map_modes && is_suspect(port->node) && port_is_up(port))
        return (struct map_cell){port, CELL_AT_FAULT};
    return cell_of(view_state, mode, port);
}

/* Another alarm on a whole switch is drawn at its last unused port, where a link may be missing. */
static void add_switch(struct section *tier, const struct view_state *view_state,
                       const struct map_mode *mode, const struct node *node)
{
    const struct port *base_port = node_port(node, 0);
    FOR_EACH_CHIP (chip, node)
        if (node_port(chip, 0) && node_port(chip, 0)->alarms)
            base_port = node_port(chip, 0);
    size_t number = tier->parts;
    while (base_port && base_port->alarms && number > 1 && node_port(node, (int)number) &&
           node_port(node, (int)number)->was_up)
        number--;
    if (base_port && base_port->alarms && mode == map_modes && !is_suspect(node))
        tier->cells[tier->members * tier->parts + number - 1] =
            cell_of(view_state, mode, base_port);
    tier->nodes[tier->members++] = node;
}

static void gather_switches(struct section tiers[MOST_TIERS + 1],
                            const struct view_state *view_state, const struct map_mode *mode)
{
    static const char *const titles[] = {"leaves", "spines", "cores", "higher tiers",
                                         "other switches"};
    size_t counts[MOST_TIERS + 1] = {0};
    FOR_EACH (node, &view_state->fabric->nodes) {
        if (!node_is_switch(*node) || node_chassis(*node) != *node)
            continue;
        struct section *tier = &tiers[tier_of(*node)];
        counts[tier_of(*node)]++;
        /* A Quantum's odd last port leads to its own aggregation node. */
        const struct port *last = node_port(*node, (*node)->port_slots - 1);
        tier->parts = MAX(tier->parts,
                          (size_t)MAX((*node)->port_slots - 1 -
                                          (last && last->peer && last->peer->node->is_aggregation),
                                      1));
    }
    for (size_t i = 0; i <= MOST_TIERS; i++) {
        tiers[i].title = text_of("%s", titles[i]);
        tiers[i].cells = allocate(counts[i] * tiers[i].parts, sizeof *tiers[i].cells);
        tiers[i].nodes = allocate(counts[i], sizeof *tiers[i].nodes);
    }
    /* The chips of a chassis need not follow each other, so each one's place is kept, from 1. */
    size_t *places = allocate(view_state->fabric->nodes.count, sizeof *places);
    const port_list *ports = view_state_ports(view_state);
    FOR_EACH_PORT_IN (port, ports) {
        if (!is_mapped(port))
            continue;
        const struct node *chassis = node_chassis(port->node);
        struct section *tier = &tiers[tier_of(chassis)];
        if (!places[chassis->index]) {
            add_switch(tier, view_state, mode, chassis);
            places[chassis->index] = tier->members;
        }
        struct map_cell *cells = &tier->cells[(places[chassis->index] - 1) * tier->parts];
        FOR_EACH_PLANE (plane, port)
            cell_absorb(&cells[MIN(port->number, tier->parts) - 1],
                        switch_cell_of(view_state, mode, plane));
    }
    free(places);
}

static void gather(struct sections *sections, const struct view_state *view_state,
                   const struct map_mode *mode, bool hosts_only)
{
    *sections = (struct sections){.mode = mode, .hosts_only = hosts_only};
    gather_hosts(sections->items, view_state, mode);
    if (!hosts_only)
        gather_switches(sections->items + 1, view_state, mode);
    for (size_t i = 0; i < MOST_SECTIONS; i++) {
        if (sections->items[i].members && sections->items[i].parts)
            sections->items[sections->count++] = sections->items[i];
        else
            section_release(&sections->items[i]);
    }
}

const struct sections *sections_of(const struct view_state *view_state, const struct map_mode *mode,
                                   bool hosts_only)
{
    struct sections *sections = view_state->sections;
    if (sections->mode != mode || sections->hosts_only != hosts_only) {
        sections_release(sections);
        gather(sections, view_state, mode, hosts_only);
    }
    return sections;
}
