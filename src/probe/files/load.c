/* Tells each file's kind, checks that they belong together, and emits them in order of time. */
#include "probe/files/load.h"

#include "core/base/order.h"
#include "core/model/names.h"
#include "probe/files/import.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_FILE_BYTES ((size_t)2 << 30)

/* Files of one fabric have at least this share of the smaller one's nodes in common. */
#define LEAST_OVERLAP 0.1

struct loader {
    const struct load_request *request;
    struct import import;
    struct sink sink;
    VECTOR(struct text) notices;
    VECTOR(char *) paths;      /* of the files in folders */
    struct guid_map aliases;   /* to a node's GUID, from what some file calls it instead */
    struct guid_map described; /* the nodes that a file which is not sketchy tells of */
    size_t counter_frames;
    bool dated;
};

static const struct file_kind *find_kind(struct text_file *file)
{
    static const struct file_kind *const kinds[] = {
        &ibdiagnet_file, &cables_file,    &topology_file, &link_list_file,
        &portinfo_file,  &perfquery_file, &ibstat_file,   &ufm_file};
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
    else if (!found)
        text_file_fail(file, "%s",
                       first_text
                           ? "of no known kind; expected an ibdiagnet2.db_csv or .cables, UFM "
                             "counters, or the output of ibnetdiscover, iblinkinfo, ibqueryerrors, "
                             "perfquery, smpquery portinfo, ibportstate or ibstat"
                           : "the file is empty");
    file->at = 0;
    file->line = 0;
    return found;
}

static void note_damage(struct loader *loader, const struct damage *damage, const char *noun,
                        const char *fate)
{
    if (damage->count)
        VECTOR_ADD(&loader->notices,
                   text_of("%s: %s %s, the first on line %ld.", loader->import.file.path,
                           text_count(damage->count, noun).s, fate, damage->first_line));
}

static bool read_file(struct loader *loader, const char *path, struct text *problem)
{
    struct import *import = &loader->import;
    size_t frames = import->frames.count;
    import->skipped_lines = import->unreadable_values = (struct damage){0};
    if (!text_file_open(&import->file, path, MAX_FILE_BYTES, problem))
        return false;
    import->file.is_pasted = true;
    import->not_understood = (struct text){0};
    const struct file_kind *kind = find_kind(&import->file);
    bool ok = kind && kind->read(import);
    if (ok && import->frames.count > frames && !import->frames.items[frames]->packed.count) {
        import->file.line = GREATER(import->skipped_lines.first_line,
                                    import->file.line * !import->skipped_lines.count);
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

/* A folder is ibdiagnet's. */
static bool read_path(struct loader *loader, const char *path, struct text *problem)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return read_file(loader, path, problem);
    struct text database = text_of("%s/ibdiagnet2.db_csv", path),
                cables = text_of("%s/ibdiagnet2.cables", path);
    return read_file(loader, VECTOR_ADD(&loader->paths, duplicate(database.s, database.length + 1)),
                     problem) &&
           (stat(cables.s, &status) != 0 || !status.st_size ||
            read_file(loader, VECTOR_ADD(&loader->paths, duplicate(cables.s, cables.length + 1)),
                      problem));
}

static void add_alias(struct loader *loader, const uint64_t *alias, uint64_t guid)
{
    uint64_t *known = alias ? guid_map_get(&loader->aliases, *alias) : NULL;
    if (known && *known != guid)
        *known = *alias; /* two nodes answer to it, so it stands for neither */
    else if (alias && !known && *alias && *alias != guid)
        guid_map_put(&loader->aliases, *alias, duplicate(&guid, sizeof guid));
}

/* One file may know a node by its port's GUID, or only by name, where another knows its own. */
static void learn_identities(struct loader *loader, struct frame *frame)
{
    const struct guid_map *stand_ins = &loader->import.stand_ins;
    struct reading reading;
    for (size_t at = 0; frame_next(frame, &at, &reading);) {
        if (reading.kind == READING_PORT)
            add_alias(loader, &reading.port.guid, reading.key.guid);
        if (reading.kind != READING_DESCRIPTION)
            continue;
        guid_map_put(&loader->described, reading.key.guid, frame);
        const char *whole = reading.description;
        struct text names[] = {text_of("%s", whole), description_short_name(whole),
                               text_of("%.*s", (int)strcspn(whole, " "), whole)};
        for (size_t i = 0; i < COUNT_OF(names); i++)
            add_alias(loader, guid_map_get(stand_ins, name_digest(names[i].s)), reading.key.guid);
    }
}

static uint64_t true_guid(const struct loader *loader, uint64_t guid)
{
    const uint64_t *alias = guid_map_get(&loader->aliases, guid);
    return alias ? *alias : guid;
}

static bool check_one_fabric(const struct loader *loader, struct text *problem)
{
    struct guid_map seen = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < loader->import.frames.count; i++) {
        struct frame *frame = loader->import.frames.items[i],
                     *first = loader->import.frames.items[0];
        size_t before = seen.count;
        for (size_t slot = 0; slot < frame->nodes.capacity; slot++)
            if (frame->nodes.slots[slot].value)
                guid_map_put(&seen, true_guid(loader, frame->nodes.slots[slot].key), frame);
        size_t shared = frame->nodes.count - (seen.count - before),
               smaller = LESSER(before, frame->nodes.count);
        if (i && frame->path != loader->import.frames.items[i - 1]->path &&
            (double)shared < LEAST_OVERLAP * (double)smaller)
            ok = fail_with(
                problem,
                "%s, line %ld: a different fabric from that of %s; %zu of its %s there too",
                frame->path, frame->first_node_line, first->path, shared,
                text_of("%s %s", text_count(frame->nodes.count, "node").s,
                        shared == 1 ? "is" : "are")
                    .s);
        if (seen.count > MAX_NODES)
            ok = fail_with(problem, "%s: the files together have more than the limit of %d nodes",
                           frame->path, MAX_NODES);
    }
    guid_map_free(&seen);
    return ok;
}

static bool check_has_links(const struct loader *loader, struct text *problem)
{
    FOR_EACH (frame, &loader->import.frames)
        if (!(*frame)->needs_topology)
            return true;
    return !loader->import.frames.count || fail_with(problem,
                                                     "%s names modules but no links; also give "
                                                     "--load the ibdiagnet2.db_csv of the same run",
                                                     loader->request->paths[0]);
}

static ranking order_frames(struct loader *loader)
{
    ranking order = {0};
    loader->dated = true;
    FOR_EACH (frame, &loader->import.frames) {
        loader->counter_frames += (*frame)->has_counters;
        loader->dated &= (*frame)->wall || !(*frame)->has_counters;
    }
    FOR_EACH (frame, &loader->import.frames)
        VECTOR_ADD(
            &order,
            (struct ranked){!(*frame)->has_counters ? 0 : 1 + (loader->dated ? (*frame)->wall : 0),
                            *frame});
    order_sort(&order);
    if (loader->counter_frames > 1 && !loader->dated)
        VECTOR_ADD(&loader->notices, text_of("Not every file has a date, so they are taken in the "
                                             "order given, and rates are unknown."));
    else if (loader->counter_frames > 1 &&
             order.items[order.count - 1].key == order.items[order.count - 2].key)
        VECTOR_ADD(&loader->notices,
                   text_of("The last two readings have the same date, so they are taken in the "
                           "order given, and rates are unknown."));
    return order;
}

static bool is_superseded(const struct loader *loader, const struct frame *frame,
                          const struct reading *reading)
{
    if (reading->kind == READING_GROWTH)
        return loader->counter_frames > 1;
    return frame->is_sketchy && reading->kind != READING_COUNTERS &&
           reading->kind != READING_ATTRIBUTE &&
           guid_map_get(&loader->described, reading->key.guid);
}

/* A row of UFM's has a time of its own. */
static micros time_of(const struct reading *reading, const struct frame *frame, micros wall)
{
    return !frame->has_counters || !wall ? 0 : reading->time ? reading->time : wall;
}

static void emit_frame(const struct loader *loader, const struct frame *frame, bool ends_sweep)
{
    const counter_set polled = ALL_COUNTERS & ~ERROR_COUNTERS & ~COUNTER_BIT(XMIT_WAIT);
    bool was_reset = loader->request->reset_every_poll && frame->is_sketchy;
    micros wall = loader->dated ? frame->wall : 0;
    struct reading reading;
    for (size_t at = 0; frame_next(frame, &at, &reading);) {
        reading.time = time_of(&reading, frame, wall);
        reading.key.guid = true_guid(loader, reading.key.guid);
        if (reading.kind == READING_LINK)
            reading.peer.guid = true_guid(loader, reading.peer.guid);
        if (reading.kind == READING_COUNTERS && was_reset)
            sink_put(&loader->sink, &(struct reading){READING_CLEARED, reading.time, reading.key,
                                                      .cleared = {polled, polled}});
        if (!is_superseded(loader, frame, &reading))
            sink_put(&loader->sink, &reading);
    }
    if (ends_sweep)
        sink_put(&loader->sink, &(struct reading){READING_SWEEP, wall, .sweep = {.wall = wall}});
}

static void emit(const struct loader *loader, const ranking *order)
{
    const char *path = loader->request->paths[0], *slash = strrchr(path, '/');
    struct reading origin = {READING_ORIGIN, .origin = {.kind = ORIGIN_FILES}};
    origin.origin.has_counter_columns = loader->import.has_counter_columns;
    text_copy(origin.origin.label, sizeof origin.origin.label,
              loader->request->count > 1 ? text_count(loader->request->count, "file").s
              : slash                    ? slash + 1
                                         : path);
    sink_put(&loader->sink, &origin);
    FOR_EACH (entry, order) {
        const struct frame *frame = entry->item;
        emit_frame(loader, frame, frame->has_counters || entry == order->items + order->count - 1);
    }
    FOR_EACH (notice, &loader->notices)
        sink_put_note(&loader->sink, 0, (struct port_key){0}, true, notice->s);
    sink_put_phase(&loader->sink, 0, PHASE_ENDED, "");
}

bool load_files(const struct load_request *request, struct sink sink, struct text *problem)
{
    struct loader loader = {.request = request, .sink = sink};
    bool ok = true;
    for (size_t i = 0; ok && i < request->count; i++)
        ok = read_path(&loader, request->paths[i], problem);
    ok = ok && import_join_dumps(&loader.import);
    FOR_EACH (frame, &loader.import.frames)
        if (ok && !(*frame)->is_sketchy && request->count + loader.paths.count > 1)
            learn_identities(&loader, *frame);
    ok = ok && check_has_links(&loader, problem) && check_one_fabric(&loader, problem);

    ranking order = order_frames(&loader);
    if (ok && request->reset_every_poll && loader.counter_frames < 2)
        ok = fail_with(problem, "--reset-every-poll needs two polls: in one, the packets cover an "
                                "interval and the waits a lifetime");
    if (ok)
        emit(&loader, &order);
    free(order.items);
    free(loader.notices.items);
    FOR_EACH (path, &loader.paths)
        free(*path);
    free(loader.paths.items);
    guid_map_free_with_values(&loader.aliases);
    guid_map_free(&loader.described);
    import_release(&loader.import);
    return ok;
}
