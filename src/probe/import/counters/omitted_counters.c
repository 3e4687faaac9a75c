#include "probe/import/counters/omitted_counters.h"

#include "core/model/fabric.h"
#include "probe/import/counters/printed_counters.h"

#include <stdlib.h>

/* ibqueryerrors never looks at QP1Dropped. */
#define CHECKED_COUNTERS (ERROR_COUNTERS & ~COUNTER_BIT(QP1_DROPPED))
#define ALARMING_COUNTERS \
    (PHYSICAL_COUNTERS | COUNTER_BIT(LINK_DOWNED) | COUNTER_BIT(XMIT_DISCARDS))

/* One port's error counters in the later reading. */
struct later_port {
    uint64_t value[ERROR_COUNTER_COUNT];
};

struct filler {
    struct import *import;
    const struct identities *identities;
    struct snapshot *snapshot;
    struct u64_map later_ports;
    struct u64_map listed_nodes, done_ports; /* sets */
    size_t ports_without_baseline;
};

static uint64_t port_digest(const struct filler *filler, struct port_key key)
{
    return key_digest((struct port_key){true_guid(filler->identities, key.guid), key.port});
}

static bool next_counters(const struct snapshot *snapshot, size_t *at, struct reading *reading)
{
    while (snapshot && snapshot_next(snapshot, at, reading))
        if (reading->kind == READING_COUNTERS)
            return true;
    return false;
}

static void learn_later_ports(struct filler *filler, const struct snapshot *later)
{
    struct reading reading;
    for (size_t at = 0; next_counters(later, &at, &reading);) {
        if (u64_map_get(&filler->later_ports, port_digest(filler, reading.key)))
            continue;
        struct later_port *port = NEW(struct later_port);
        FOR_EACH_COUNTER (counter, ERROR_COUNTERS)
            port->value[counter] =
                MAX(reading.counters.narrow.value[counter], reading.counters.wide.value[counter]);
        u64_map_put(&filler->later_ports, port_digest(filler, reading.key), port);
    }
}

static bool is_about(uint64_t a, uint64_t b)
{
    return 4 * MIN(a, b) >= 3 * MAX(a, b);
}

/* A run with --switch, --ca or -G checks far fewer, and a node that failed is not clean. */
static bool covers(const struct error_run *run, const struct error_run *other)
{
    bool fails_alike = run->failures == other->failures && run->failed_lids == other->failed_lids;
    return is_about(run->nodes, other->nodes) && is_about(run->ports, other->ports) &&
           (!run->failures || fails_alike);
}

/* Under a threshold, the most that the counter can have been gives the least that it has grown. */
static void fill_sample(const struct error_run *run, const struct later_port *later,
                        struct counter_sample *sample)
{
    counter_set listed = sample->narrow.present | sample->wide.present;
    FOR_EACH_COUNTER (counter, CHECKED_COUNTERS & ~listed & ~run->suppressed) {
        uint64_t threshold = run->threshold[counter];
        if (!threshold)
            put_listed_counter(sample, counter, 0);
        else if (later && later->value[counter])
            put_listed_counter(sample, counter, MIN(threshold, later->value[counter]));
    }
}

static bool lacks_baseline(const struct error_run *run, const struct later_port *later,
                           const struct counter_sample *sample)
{
    counter_set known = sample->narrow.present | sample->wide.present;
    FOR_EACH_COUNTER (counter, ALARMING_COUNTERS & ~known & ~run->suppressed)
        if (later->value[counter] > TRICKLE)
            return true;
    return false;
}

static void add_port(struct filler *filler, struct reading *reading, bool was_checked)
{
    const struct error_run *run = &filler->snapshot->error_run;
    uint64_t digest = port_digest(filler, reading->key);
    const struct later_port *later = u64_map_get(&filler->later_ports, digest);
    u64_map_put(&filler->done_ports, digest, filler);
    if (run->is_whole && was_checked)
        fill_sample(run, later, &reading->counters);
    filler->ports_without_baseline += later && lacks_baseline(run, later, &reading->counters);
    if (!reading->counters.narrow.present && !reading->counters.wide.present)
        return;
    import_add(filler->import, filler->snapshot, reading);
    if (run->clears && later)
        import_add(filler->import, filler->snapshot,
                   &(struct reading){READING_CLEARED, 0, reading->key,
                                     .cleared = {ERROR_COUNTERS, ERROR_COUNTERS}});
}

static void fill_listed_ports(struct filler *filler)
{
    struct snapshot listed = {.packed = filler->snapshot->packed};
    struct reading reading;
    filler->snapshot->packed = (struct snapshot){0}.packed;
    for (size_t at = 0; snapshot_next(&listed, &at, &reading);) {
        if (reading.kind != READING_COUNTERS) {
            import_add(filler->import, filler->snapshot, &reading);
            continue;
        }
        u64_map_put(&filler->listed_nodes, true_guid(filler->identities, reading.key.guid), filler);
        add_port(filler, &reading, true);
    }
    free(listed.packed.items);
}

static void add_ports_of(struct filler *filler, const struct snapshot *other)
{
    const struct error_run *run = &filler->snapshot->error_run;
    struct reading reading;
    for (size_t at = 0; next_counters(other, &at, &reading);) {
        if (u64_map_get(&filler->done_ports, port_digest(filler, reading.key)))
            continue;
        bool has_node =
            u64_map_get(&filler->listed_nodes, true_guid(filler->identities, reading.key.guid));
        reading = (struct reading){READING_COUNTERS, 0, reading.key, .counters = {{0}}};
        add_port(filler, &reading, has_node || covers(run, &other->error_run));
    }
}

void fill_omitted_counters(struct import *import, const struct identities *identities,
                           const struct snapshot *earlier, struct snapshot *snapshot,
                           const struct snapshot *later)
{
    if (!snapshot->error_run.lists_errors)
        return;
    struct filler filler = {import, identities, snapshot};
    learn_later_ports(&filler, later);
    fill_listed_ports(&filler);
    add_ports_of(&filler, later);
    add_ports_of(&filler, earlier);
    if (filler.ports_without_baseline)
        import_unjudged(import,
                        text_of("The errors of %s may be new: the earlier run of ibqueryerrors is "
                                "not whole, or did not check the same nodes.",
                                text_count(filler.ports_without_baseline, "port").s)
                            .s,
                        "Load two whole runs, each with its summary and with the same options.");
    u64_map_free_with_values(&filler.later_ports);
    u64_map_free(&filler.listed_nodes);
    u64_map_free(&filler.done_ports);
}
