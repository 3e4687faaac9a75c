/*
 * A small cluster with a week of faults behind it. Every fault is a function of the time alone, so
 * a model that begins at the week's end is the same as one that has lived through it.
 */
#include "probe/demo/scenarios.h"

#include <math.h>

enum {
    LEAVES = 3,
    SPINES = 2,
    HOSTS_A_LEAF = 8,
    HOSTS = LEAVES * HOSTS_A_LEAF,
    FIRST_UPLINK = 21,
    SWITCH_PORTS = 24
};
enum { ALIGNMENT_LOST = 4 }; /* NVIDIA's reason for a link going down */

#define HOURS (1 / 24.0)
#define LAST_DAY 14.0 /* nothing grows any further, so that no counter overflows */

/* A link is named by its leaf, from 1, and its port there. */
struct place {
    int leaf, port;
};

/* Bursts of one counter that come again and again. Times are in days. */
static const struct burst {
    struct place place;
    enum counter counter;
    double first, until, period, length;
    double count, growth; /* of the first burst, and from each to the next */
} bursts[] = {
    /* gpu05 drops about twice a day. */
    {{1, 5}, LINK_DOWNED, 1.3, LAST_DAY, 13 * HOURS, 0, 1, 1},
    /* A trunk counts more errors every day, and is doing so when the week ends. */
    {{2, 21}, SYMBOL_ERRORS, 1 - 0.5 * HOURS, 7.5, 8 * HOURS, 2 * HOURS, 12, 1.45},
    /* gpu12's trouble ends with its cable. */
    {{2, 4}, LINK_DOWNED, 0.6, 2.2, 9 * HOURS, 0, 1, 1},
    {{2, 4}, SYMBOL_ERRORS, 0.4, 2.2, 7 * HOURS, HOURS, 140, 1},
    /* gpu19's trouble outlasts its cable. */
    {{3, 3}, SYMBOL_ERRORS, 0.8, LAST_DAY, 17 * HOURS, HOURS, 260, 1},
    /* A trunk's trouble moves with its cable. */
    {{1, 23}, SYMBOL_ERRORS, 0.5, 3.3, 14 * HOURS, HOURS, 90, 1},
    {{1, 24}, SYMBOL_ERRORS, 3.9, LAST_DAY, 14 * HOURS, HOURS, 90, 1},
    /* gpu09 counts an error now and then, which is no fault. */
    {{2, 1}, SYMBOL_ERRORS, 1.7, LAST_DAY, 2.1, 0, 1, 1},
};

/* A link is down for half an hour, and may come back with another cable. */
static const struct outage {
    struct place place;
    double day;
    const char *old_serial, *new_serial; /* NULL if its host reboots */
} outages[] = {
    {{2, 4}, 2.4, "DC2207114", "DC2611032"},
    {{3, 3}, 3.35, "DC2207120", "DC2611047"},
    {{1, 23}, 3.5, "DC2209561", "DC2209588"},
    {{1, 24}, 3.5, "DC2209588", "DC2209561"},
    {{2, 8}, 5.2},
};

#define OUTAGE_DAYS (0.5 * HOURS)

static const struct place fading = {3, 23}, wearing = {3, 6};

static struct model_port *port_at(const struct model *model, struct place place)
{
    return &model->nodes.items[HOSTS + place.leaf - 1]->ports[place.port];
}

static double count_until(const struct burst *burst, double day)
{
    double total = 0;
    for (int i = 0; burst->first + i * burst->period <= MIN(day, burst->until); i++) {
        double lateness = burst->growth > 1 ? 0 : 0.4 * fabs(sin(i * i));
        double age = day - burst->first - (i + lateness) * burst->period;
        if (age >= 0)
            total += burst->count * pow(burst->growth, i) *
                     (age < burst->length ? age / burst->length : 1);
    }
    return total;
}

static void forget_counts(struct model_port *port)
{
    port->errors[SYMBOL_ERRORS] = port->errors[LINK_DOWNED] = port->peer->errors[LINK_DOWNED] = 0;
}

static void count_burst(struct model *model, const struct burst *burst, double day)
{
    struct model_port *port = port_at(model, burst->place);
    uint32_t count = (uint32_t)count_until(burst, day);
    port->errors[burst->counter] += count;
    if (burst->counter != LINK_DOWNED)
        return;
    port->peer->errors[LINK_DOWNED] += count;
    port->cable_fault.down_reason = port->peer->cable_fault.down_reason = ALIGNMENT_LOST;
}

static void count_outage(struct model *model, const struct outage *outage, double day)
{
    struct model_port *port = port_at(model, outage->place);
    bool has_begun = day >= outage->day;
    port->errors[LINK_DOWNED] += has_begun;
    if (outage->new_serial) {
        port->peer->errors[LINK_DOWNED] += has_begun;
        port->serial = port->peer->serial = has_begun ? outage->new_serial : outage->old_serial;
    } else if (has_begun && !port->peer->cleared_at && model_is_up(port)) {
        model_clear(port->peer, NARROW_COUNTERS, ALL_COUNTERS);
    }
}

/* A lane's light sinks steadily, beneath a daily swing and some noise. */
static void fade(struct model_port *port, double day)
{
    double noise = sin(1e4 * floor(day / HOURS));
    port->cable_fault.fading_lane = 2;
    port->cable_fault.lost_decibels =
        (float)(0.42 * MIN(day, LAST_DAY) + 0.12 * sin(2 * M_PI * day) + 0.08 * noise);
}

/* An error ratio grows by the same factor every day. The model wants its mean since the start. */
static void wear(struct model_port *port, double day)
{
    const double first_ratio = 4e-15, growth = 0.42;
    double exponent = growth * CLAMP(day, HOURS, LAST_DAY);
    port->cable_fault.since = port->node->model->began;
    port->cable_fault.effective_ber = (float)(first_ratio * expm1(exponent) / exponent);
}

static void send_traffic(struct model *model, double seconds)
{
    FOR_EACH (node, &model->nodes)
        for (int number = 1; number <= (*node)->identity.info.port_count; number++)
            if ((*node)->ports[number].peer)
                model_send(&(*node)->ports[number], 0.35 + 0.1 * sin(seconds / 9 + number), 1);
}

static void step_week(struct model *model, double seconds)
{
    double day = seconds / to_seconds(DAY);
    for (const struct outage *outage = outages; outage < outages + COUNT_OF(outages); outage++) {
        struct model_port *port = port_at(model, outage->place);
        model_plug(port, day < outage->day || day >= outage->day + OUTAGE_DAYS);
        forget_counts(port);
    }
    for (size_t i = 0; i < COUNT_OF(bursts); i++)
        forget_counts(port_at(model, bursts[i].place));
    for (size_t i = 0; i < COUNT_OF(bursts); i++)
        count_burst(model, &bursts[i], day);
    for (size_t i = 0; i < COUNT_OF(outages); i++)
        count_outage(model, &outages[i], day);
    fade(port_at(model, fading), day);
    wear(port_at(model, wearing), day);
    send_traffic(model, seconds);
}

void build_week_at_its_start(struct model *model)
{
    model->label = "demo:made-up week";
    for (int number = 1; number <= HOSTS; number++)
        model_add(model, NODE_CA, 1, SPEED_HDR, text_of("gpu%02d mlx5_0", number).s);
    for (int number = 1; number <= LEAVES; number++)
        model_add(model, NODE_SWITCH, SWITCH_PORTS, SPEED_HDR,
                  text_of("MF0;leaf%02d:MQM8700/U1", number).s);
    for (int index = 0; index < HOSTS; index++)
        model_cable(
            &model->nodes.items[index]->ports[1],
            port_at(model, (struct place){index / HOSTS_A_LEAF + 1, index % HOSTS_A_LEAF + 1}));
    for (int index = 0; index < SPINES; index++) {
        struct model_node *spine = model_add(model, NODE_SWITCH, SWITCH_PORTS, SPEED_HDR,
                                             text_of("MF0;spine%02d:MQM8700/U1", index + 1).s);
        for (int link = 0; link < 2 * LEAVES; link++)
            model_cable(
                &spine->ports[link + 1],
                port_at(model, (struct place){link / 2 + 1, FIRST_UPLINK + 2 * index + link % 2}));
    }
    model->step = step_week;
    model->step_period = MINUTE;
    step_week(model, 0);
}

void build_week(struct model *model, int unused)
{
    build_week_at_its_start(model);
    model->began -= DEMO_WEEK;
    model->step_period = SECOND / 4;
}

static void add_rack(struct u64_map *locations, struct text name, struct text rack)
{
    u64_map_put(locations, name_digest(name.s), duplicate(rack.s, rack.length + 1));
}

void week_add_racks(struct u64_map *locations)
{
    for (int index = 0; index < HOSTS; index++)
        add_rack(locations, text_of("gpu%02d", index + 1),
                 text_of("B%02d", index / HOSTS_A_LEAF + 1));
    for (int number = 1; number <= LEAVES; number++)
        add_rack(locations, text_of("leaf%02d", number), text_of("B%02d", number));
    for (int number = 1; number <= SPINES; number++)
        add_rack(locations, text_of("spine%02d", number), text_of("A01"));
}
