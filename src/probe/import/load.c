/* Detects each file's kind, checks that they belong together, and emits them in order of time. */
#include "probe/import/load.h"

#include "base/path_name.h"
#include "core/base/sort_list.h"
#include "core/ib/module_lanes.h"
#include "core/model/names.h"
#include "probe/import/identities.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_FILE_BYTES ((size_t)2 << 30)

/* A file up to this size may be a mail or a terminal's log, with the output of several tools. */
#define MAX_THREAD_BYTES ((size_t)4 << 20)

static const struct file_kind *const kinds[] = {&ibdiagnet_file, &cables_file,   &topology_file,
                                                &link_list_file, &portinfo_file, &perfquery_file,
                                                &ibstat_file,    &ufm_file};

struct loader {
    const struct load_request *request;
    struct import import;
    struct sink sink;
    VECTOR(struct text) notices;
    VECTOR(char *) paths; /* of the files in folders */
    struct identities identities;
    struct u64_map ports; /* what earlier frames said of each, if there are several kinds */
    const struct file_kind *first_kind;
    bool has_several_kinds;
    size_t counter_snapshots;
    bool dated;
};

static const struct file_kind *find_kind(struct text_file *file)
{
    const struct file_kind *found = NULL;
    long first_text = 0;
    for (char *line; !found && (line = text_file_next(file));) {
        first_text = first_text || !*line ? first_text : file->line;
        for (size_t i = 0; i < COUNT_OF(kinds) && !found; i++)
            found = kinds[i]->recognises(line, file->line) ? kinds[i] : NULL;
    }
    file->line = first_text;
    if (!found && !fnmatch("*ibdiagnet*.*", basename(file->path), 0) &&
        fnmatch("*.db_csv", file->path, 0) != 0)
        text_file_fail(file, "of ibdiagnet's files, load ibdiagnet2.db_csv, or their folder");
    else if (!found && !first_text)
        text_file_fail(file, "the file is empty");
    else if (!found)
        text_file_fail(file, "of no known kind; expected an ibdiagnet2.db_csv or .cables, UFM "
                             "counters, or the output of ibnetdiscover, iblinkinfo, ibqueryerrors, "
                             "perfquery, smpquery portinfo, ibportstate or ibstat");
    return found;
}

static bool holds(struct text_file *file, const struct file_kind *kind)
{
    file->at = file->line = 0;
    for (char *line; (line = text_file_next(file));)
        if (kind->recognises(line, file->line))
            return true;
    return false;
}

static bool read_as(struct loader *loader, const struct file_kind *kind)
{
    loader->first_kind = loader->first_kind ? loader->first_kind : kind;
    loader->has_several_kinds |= kind != loader->first_kind;
    loader->import.file.at = loader->import.file.line = 0;
    return kind->read(&loader->import);
}

static bool read_every_kind(struct loader *loader)
{
    struct text_file *file = &loader->import.file;
    const struct file_kind *first = find_kind(file);
    bool ok = first && read_as(loader, first);
    for (size_t i = 0; ok && i < COUNT_OF(kinds); i++)
        if (first->is_printed && kinds[i]->is_printed && kinds[i] != first &&
            file->size <= MAX_THREAD_BYTES && holds(file, kinds[i]))
            ok = read_as(loader, kinds[i]);
    return ok;
}

/* Further down a thread, the same output comes again. It is no later reading. */
static void drop_repeats(struct import *import, size_t first_snapshot)
{
    struct u64_map seen = {0};
    for (size_t i = first_snapshot; i < import->snapshots.count; i++) {
        struct snapshot *snapshot = import->snapshots.items[i];
        if (u64_map_get(&seen, snapshot->counters_digest))
            snapshot->has_counters = false;
        u64_map_put(&seen, snapshot->counters_digest, snapshot);
    }
    u64_map_free(&seen);
}

static void note_damage(struct loader *loader, const struct damage *damage, const char *noun,
                        const char *fate)
{
    if (damage->count)
        VECTOR_ADD(&loader->notices,
                   text_of("%s: %s %s, the first on line %ld.", loader->import.file.path,
                           text_count(damage->count, noun).s, fate, damage->first_line));
}

static bool read_file(struct loader *loader, const char *path, struct text *error)
{
    struct import *import = &loader->import;
    size_t snapshots = import->snapshots.count;
    import->skipped_lines = import->unreadable_values = (struct damage){0};
    if (!text_file_open(&import->file, path, MAX_FILE_BYTES, error))
        return false;
    import->file.is_pasted = true;
    import->not_understood = (struct text){0};
    bool ok = read_every_kind(loader);
    drop_repeats(import, snapshots);
    if (ok && import->snapshots.count > snapshots &&
        !import->snapshots.items[snapshots]->packed.count) {
        import->file.line =
            MAX(import->skipped_lines.first_line, import->file.line * !import->skipped_lines.count);
        ok = text_file_fail(&import->file, "no node or port could be read from it");
    }
    note_damage(loader, &import->skipped_lines, "line", "skipped");
    note_damage(loader, &import->unreadable_values, "value", "unreadable and left unknown");
    if (import->may_be_cut)
        VECTOR_ADD(
            &loader->notices,
            text_of("%s has no line ending after its last number, which may be cut short.", path));
    import->may_be_cut = false;
    if (import->not_understood.length)
        VECTOR_ADD(&loader->notices,
                   text_of("These columns were not understood: %.200s.", import->not_understood.s));
    text_file_close(&import->file);
    return ok;
}

/* Frames keep its name. */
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

static sort_list order_snapshots(struct loader *loader)
{
    sort_list order = {0};
    loader->dated = true;
    FOR_EACH (snapshot, &loader->import.snapshots) {
        loader->counter_snapshots += (*snapshot)->has_counters;
        loader->dated &= (*snapshot)->wall || !(*snapshot)->has_counters;
    }
    FOR_EACH (snapshot, &loader->import.snapshots)
        VECTOR_ADD(&order, (struct sort_item){!(*snapshot)->has_counters
                                                  ? 0
                                                  : 1 + (loader->dated ? (*snapshot)->wall : 0),
                                              *snapshot});
    sort_list_sort(&order);
    if (loader->counter_snapshots > 1 && !loader->dated)
        VECTOR_ADD(&loader->notices, text_of("Not every file has a date, so they are taken in the "
                                             "order given, and rates are unknown."));
    else if (loader->counter_snapshots > 1 &&
             order.items[order.count - 1].key == order.items[order.count - 2].key)
        VECTOR_ADD(&loader->notices,
                   text_of("The last two readings have the same date, so they are taken in the "
                           "order given, and rates are unknown."));
    return order;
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
    return snapshot->is_low_priority && reading->kind != READING_ATTRIBUTE &&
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
        if (is_superseded(loader, snapshot, &reading))
            continue;
        if (is_light_of_another_port(loader, &reading))
            reading.attribute.real = NAN;
        if (reading.kind == READING_PORT && loader->has_several_kinds)
            fill_gaps(loader, &reading);
        if (reading.kind == READING_COUNTERS && was_reset)
            sink_put(&loader->sink, &(struct reading){READING_CLEARED, reading.time, reading.key,
                                                      .cleared = {polled, polled}});
        sink_put(&loader->sink, &reading);
    }
    if (ends_sweep)
        sink_put(&loader->sink, &(struct reading){READING_SWEEP, wall, .sweep = {.wall = wall}});
}

static void emit(struct loader *loader, const sort_list *order)
{
    const char *path = loader->request->paths[0], *slash = strrchr(path, '/');
    struct reading origin = {READING_ORIGIN, .origin = {.kind = ORIGIN_FILES}};
    origin.origin.has_counter_columns = loader->import.has_counter_columns;
    struct text label = text_of("%s", slash ? slash + 1 : path);
    if (loader->request->count > 1)
        label = text_count(loader->request->count, "file");
    text_copy(origin.origin.label, sizeof origin.origin.label, label.s);
    sink_put(&loader->sink, &origin);
    FOR_EACH (entry, order) {
        const struct snapshot *snapshot = entry->item;
        emit_snapshot(loader, snapshot,
                      snapshot->has_counters || entry == order->items + order->count - 1);
    }
    FOR_EACH (notice, &loader->notices)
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
    if (loader.import.unmatched_dumps)
        VECTOR_ADD(&loader.notices,
                   text_of("%s left out: with no LID, a dump cannot be matched with the other "
                           "output, so load it alone.",
                           text_count(loader.import.unmatched_dumps, "PortInfo dump").s));
    if (ok && (request->count > 1 || loader.has_several_kinds))
        identities_learn(&loader.identities, &loader.import);
    ok = ok && check_has_links(&loader, error) &&
         check_one_fabric(&loader.identities, &loader.import, error);

    sort_list order = order_snapshots(&loader);
    if (ok && request->reset_every_poll && loader.counter_snapshots < 2)
        ok = fail_with(error, "--reset-every-poll needs two polls: in one, the packets cover an "
                              "interval and the waits a lifetime");
    if (ok)
        emit(&loader, &order);
    free(order.items);
    free(loader.notices.items);
    FOR_EACH (path, &loader.paths)
        free(*path);
    free(loader.paths.items);
    identities_release(&loader.identities);
    u64_map_free_with_values(&loader.ports);
    import_release(&loader.import);
    return ok;
}
