/* Detects each file's kind, checks that they belong together, and emits them in order of time. */
#include "probe/import/load.h"

#include "base/path_name.h"
#include "core/base/sort_list.h"
#include "core/ib/module_lanes.h"
#include "core/model/names.h"
#include "probe/import/counters/omitted_counters.h"
#include "probe/import/identities.h"
#include "probe/import/read_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct loader {
    const struct load_request *request;
    struct import import;
    struct sink sink;
    VECTOR(char *) paths; /* of the files in folders */
    struct identities identities;
    struct u64_map ports; /* what earlier snapshots said of each, if there are several kinds */
    size_t counter_snapshots;
    bool dated;
};

static bool read_file(struct loader *loader, const char *path, struct text *error)
{
    return import_read_file(&loader->import, path, loader->request->kind, error);
}

/* Snapshots point at the name, so the loader keeps it. */
static const char *path_in(struct loader *loader, const char *folder, const char *name)
{
    struct path_name path = path_name_of("%s/%s", folder, name);
    return VECTOR_ADD(&loader->paths, duplicate(path.s, path.length + 1));
}

/* A folder is ibdiagnet's. */
static bool read_path(struct loader *loader, const char *path, struct text *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return read_file(loader, path, error);
    const char *cables = path_in(loader, path, "ibdiagnet2.cables");
    return read_file(loader, path_in(loader, path, "ibdiagnet2.db_csv"), error) &&
           (stat(cables, &status) != 0 || !status.st_size || read_file(loader, cables, error));
}

static bool check_has_links(const struct loader *loader, struct text *error)
{
    FOR_EACH (snapshot, &loader->import.snapshots)
        if (!(*snapshot)->needs_topology)
            return true;
    return !loader->import.snapshots.count ||
           fail_with(error,
                     "%s names modules but no links; also give "
                     "--load the ibdiagnet2.db_csv of the same run",
                     loader->request->paths[0]);
}

/* A .pm file beside its run's db_csv, or perfquery -E beside perfquery, is no later reading. */
static void drop_stand_ins(struct import *import)
{
    bool has_better = false;
    FOR_EACH (snapshot, &import->snapshots)
        has_better |= (*snapshot)->has_counters && !(*snapshot)->is_stand_in;
    FOR_EACH (snapshot, &import->snapshots)
        (*snapshot)->has_counters &= !(has_better && (*snapshot)->is_stand_in);
}

static sort_list order_snapshots(struct loader *loader)
{
    sort_list order = {0};
    loader->dated = true;
    FOR_EACH (snapshot, &loader->import.snapshots) {
        loader->counter_snapshots += (*snapshot)->has_counters;
        loader->dated &= (*snapshot)->wall || !(*snapshot)->has_counters;
    }
    /* Names and links come first. The sort is stable, so undated counters keep their order. */
    FOR_EACH (snapshot, &loader->import.snapshots) {
        micros time = loader->dated ? (*snapshot)->wall : 0;
        VECTOR_ADD(&order, (struct sort_item){(*snapshot)->has_counters ? 1 + time : 0, snapshot});
    }
    sort_list_sort(&order);
    if (loader->counter_snapshots > 1 && !loader->dated)
        import_notice(&loader->import, "Not every file has a date, so they are taken in the order "
                                       "given, and rates are unknown.");
    else if (loader->counter_snapshots > 1 &&
             order.items[order.count - 1].key == order.items[order.count - 2].key)
        import_notice(&loader->import, "The last two readings have the same date, so they are "
                                       "taken in the order given, and rates are unknown.");
    return order;
}

static struct snapshot *snapshot_of(const struct sort_item *entry)
{
    return *(struct snapshot *const *)entry->item;
}

/* The snapshots with counters are the last in the order. */
static void fill_error_runs(struct loader *loader, const sort_list *order)
{
    size_t first = order->count - loader->counter_snapshots;
    for (size_t i = first; i < order->count; i++)
        fill_omitted_counters(&loader->import, &loader->identities,
                              i > first ? snapshot_of(&order->items[i - 1]) : NULL,
                              snapshot_of(&order->items[i]),
                              i + 1 < order->count ? snapshot_of(&order->items[i + 1]) : NULL);
}

static void note_gaps(struct loader *loader)
{
    struct import *import = &loader->import;
    bool is_judgeable = loader->counter_snapshots > 1;
    FOR_EACH (snapshot, &import->snapshots)
        is_judgeable |= (*snapshot)->is_judgeable;
    if (!is_judgeable)
        import_unjudged(import, "The input has no state, rate or error counter to judge.",
                        "Load the whole output of iblinkinfo, ibqueryerrors or ibstat.");
    if (!import->unmatched_dumps)
        return;
    struct text what = text_of("%s left out: with no LID, a dump cannot be matched with the other "
                               "output.",
                               text_count(import->unmatched_dumps, "PortInfo dump").s);
    import_notice(import, what.s);
    import_unjudged(import, what.s, "Load it alone.");
}

/* ibdiagnet prints a module's first four lanes for every port that shares the module. */
static bool is_light_of_another_port(const struct loader *loader, const struct reading *reading)
{
    if (reading->kind != READING_ATTRIBUTE || reading->attribute.id < RX_POWER_0 ||
        reading->attribute.id > TX_POWER_HIGH)
        return false;
    const struct node_info *node = u64_map_get(&loader->identities.models, reading->key.guid);
    if (!node)
        return false;
    struct lane_map lanes = usual_lane_map(node, reading->key.port);
    return !lanes.count || lanes.rx[0] != 0;
}

static bool is_superseded(const struct loader *loader, const struct snapshot *snapshot,
                          const struct reading *reading)
{
    if (reading->kind == READING_GROWTH)
        return loader->counter_snapshots > 1;
    if (reading->kind == READING_COUNTERS)
        return !snapshot->has_counters;
    /* A timeout's path names no port, where iblinkinfo's row for the same peer does. */
    const struct path *path = &reading->unresponsive.path;
    if (reading->kind == READING_UNRESPONSIVE && !reading->key.guid)
        return path->hops && loader->import.is_unresponsive_exit[path->exit[path->hops - 1]];
    return snapshot->is_low_priority && reading->kind != READING_ATTRIBUTE &&
           reading->kind != READING_AGENT &&
           u64_map_get(&loader->identities.described, reading->key.guid);
}

/* ibstat has a port's state and no width; ibnetdiscover has the width and no state. */
static void fill_gaps(struct loader *loader, struct reading *reading)
{
    struct port_info *info = &reading->port,
                     *earlier = u64_map_get(&loader->ports, key_digest(reading->key));
    if (!earlier) {
        u64_map_put(&loader->ports, key_digest(reading->key), duplicate(info, sizeof *info));
        return;
    }
#define FILL(field) (info->field = info->field ? info->field : earlier->field)
    FILL(guid);
    FILL(lid);
    FILL(state);
    FILL(physical);
    FILL(mtu);
    FILL(mtu_cap);
    for (int property = 0; property < LINK_PROPERTY_COUNT; property++) {
        FILL(lanes[property].supported);
        FILL(lanes[property].enabled);
        FILL(lanes[property].active);
    }
#undef FILL
    *earlier = *info;
}

/* A row of UFM's has a time of its own. */
static micros time_of(const struct reading *reading, const struct snapshot *snapshot, micros wall)
{
    if (!snapshot->has_counters || !wall)
        return 0;
    return reading->time ? reading->time : wall;
}

static void emit_snapshot(struct loader *loader, const struct snapshot *snapshot, bool ends_sweep)
{
    const counter_set polled = ALL_COUNTERS & ~ERROR_COUNTERS & ~COUNTER_BIT(XMIT_WAIT);
    bool was_reset = loader->request->reset_every_poll && snapshot->is_low_priority;
    micros wall = loader->dated ? snapshot->wall : 0;
    struct reading reading;
    for (size_t at = 0; snapshot_next(snapshot, &at, &reading);) {
        reading.time = time_of(&reading, snapshot, wall);
        reading.key.guid = true_guid(&loader->identities, reading.key.guid);
        if (reading.kind == READING_LINK)
            reading.peer.guid = true_guid(&loader->identities, reading.peer.guid);
        identities_complete(&loader->identities, &reading);
        if (is_superseded(loader, snapshot, &reading))
            continue;
        if (snapshot->needs_topology && is_light_of_another_port(loader, &reading))
            reading.attribute.real = NAN;
        if (reading.kind == READING_PORT && loader->import.has_several_kinds)
            fill_gaps(loader, &reading);
        if (reading.kind == READING_COUNTERS && was_reset)
            sink_put(&loader->sink, &(struct reading){READING_CLEARED, reading.time, reading.key,
                                                      .cleared = {polled, polled}});
        sink_put(&loader->sink, &reading);
    }
    if (ends_sweep)
        sink_put(&loader->sink, &(struct reading){READING_SWEEP, wall, .sweep = {.wall = wall}});
}

static void describe_extent(const struct import *import, struct origin *origin)
{
    bool has_whole = false;
    FOR_EACH (each, &import->snapshots) {
        const struct snapshot *snapshot = *each;
        origin->is_judgeable |=
            snapshot->needs_no_link || (snapshot->is_judgeable && !snapshot->nodes.count);
        origin->is_excerpt |= snapshot->is_excerpt;
        has_whole |= !snapshot->is_excerpt && !snapshot->is_low_priority && snapshot->nodes.count;
        if (snapshot->error_run.is_whole)
            origin->ports_checked = snapshot->error_run.ports;
    }
    origin->is_excerpt &= !has_whole;
    origin->is_judgeable |= origin->ports_checked > 0;
}

static void emit(struct loader *loader, const sort_list *order)
{
    const char *path = loader->request->paths[0], *slash = strrchr(path, '/');
    struct reading origin = {READING_ORIGIN, .origin = {.kind = ORIGIN_FILES}};
    origin.origin.has_counter_columns = loader->import.has_counter_columns;
    describe_extent(&loader->import, &origin.origin);
    origin.origin.walked_from = loader->import.walked_from;
    struct text label = text_of("%s", slash ? slash + 1 : path);
    if (loader->request->count > 1)
        label = text_count(loader->request->count, "file");
    text_copy(origin.origin.label, sizeof origin.origin.label, label.s);
    sink_put(&loader->sink, &origin);
    FOR_EACH (unjudged, &loader->import.unjudged)
        sink_put(&loader->sink, &(struct reading){READING_UNJUDGED, .unjudged = *unjudged});
    FOR_EACH (entry, order) {
        const struct snapshot *snapshot = snapshot_of(entry);
        emit_snapshot(loader, snapshot,
                      snapshot->has_counters || entry == order->items + order->count - 1);
    }
    FOR_EACH (notice, &loader->import.notices)
        sink_put_note(&loader->sink, 0, (struct port_key){0}, true, notice->s);
    sink_put_phase(&loader->sink, 0, PHASE_ENDED, "");
}

bool load_files(const struct load_request *request, struct sink sink, struct text *error)
{
    struct loader loader = {.request = request, .sink = sink};
    bool ok = true;
    for (size_t i = 0; ok && i < request->count; i++)
        ok = read_path(&loader, request->paths[i], error);
    ok = ok && import_join_dumps(&loader.import);
    if (ok && (request->count > 1 || loader.import.has_several_kinds))
        identities_learn(&loader.identities, &loader.import);
    ok = ok && check_has_links(&loader, error) &&
         check_one_fabric(&loader.identities, &loader.import, error);

    drop_stand_ins(&loader.import);
    sort_list order = order_snapshots(&loader);
    if (ok && request->reset_every_poll && loader.counter_snapshots < 2)
        ok = fail_with(error, "--reset-every-poll needs two polls: in one, the packets cover an "
                              "interval and the waits a lifetime");
    if (ok)
        fill_error_runs(&loader, &order);
    note_gaps(&loader);
    if (ok)
        emit(&loader, &order);
    free(order.items);
    FOR_EACH (path, &loader.paths)
        free(*path);
    free(loader.paths.items);
    identities_release(&loader.identities);
    u64_map_free_with_values(&loader.ports);
    import_release(&loader.import);
    return ok;
}
