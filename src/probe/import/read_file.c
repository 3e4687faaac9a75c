#include "probe/import/read_file.h"

#include "core/model/fabric.h"
#include "probe/import/kinds.h"
#include "probe/import/paste/paste.h"
#include "probe/import/paste/unread_hosts.h"
#include "probe/import/unknown_file.h"

#include <string.h>

#define MAX_FILE_BYTES ((size_t)2 << 30)

/* A file up to this size may be a mail or a terminal's log, with the output of several tools. */
#define MAX_THREAD_BYTES ((size_t)4 << 20)

struct reader {
    struct import *import;
    const struct file_kind *only_kind;
    struct u64_map joined; /* from a kind and a number, to the hosts' snapshot of that number */
    struct u64_map known_lines;
    unread_hosts unread;
    struct text first_error;
    bool has_content;
};

enum outcome { OF_NO_KIND, REFUSED, READ };

/* Each host's first reading is part of one reading of the cluster, and so is each one's second. */
static void join_snapshots(struct reader *reader, const struct file_kind *kind, size_t first)
{
    struct import *import = reader->import;
    size_t kept = first;
    for (size_t i = first; i < import->snapshots.count; i++) {
        struct snapshot *snapshot = import->snapshots.items[i];
        uint64_t key = DIGEST((uintptr_t)kind, i - first);
        struct snapshot *whole = u64_map_get(&reader->joined, key);
        if ((!snapshot->packed.count && !snapshot->is_judgeable) ||
            (whole && snapshot_absorb(whole, snapshot))) {
            snapshot_free(snapshot);
            continue;
        }
        u64_map_put(&reader->joined, key, snapshot);
        import->snapshots.items[kept++] = snapshot;
    }
    import->snapshots.count = kept;
}

static bool check_node_limit(struct import *import)
{
    if (!import->line_past_limit)
        return true;
    import->file.line = import->line_past_limit;
    import->line_past_limit = 0;
    return text_file_fail(&import->file, "more than the limit of %d nodes", MAX_NODES);
}

static bool read_as(struct reader *reader, const struct file_kind *kind, bool *has_content)
{
    struct import *import = reader->import;
    size_t first = import->snapshots.count, dumps = import->dumps.count;
    import->has_met_repeat = false;
    import->first_kind = import->first_kind ? import->first_kind : kind;
    import->has_several_kinds |= kind != import->first_kind;
    import->file.at = import->file.line = 0;
    bool is_read = kind->read(import) && !import->file.has_failed;
    if (!check_node_limit(import) || !is_read) {
        while (import->snapshots.count > first)
            snapshot_free(import->snapshots.items[--import->snapshots.count]);
        return false;
    }
    *has_content |= import->dumps.count > dumps || import->has_met_repeat;
    for (size_t i = first; i < import->snapshots.count; i++)
        *has_content |=
            import->snapshots.items[i]->packed.count || import->snapshots.items[i]->is_judgeable;
    join_snapshots(reader, kind, first);
    return true;
}

/* In a mail, one tool's output may be refused while another's can still be judged. */
static enum outcome read_kinds(struct reader *reader, const struct file_kind *first)
{
    struct import *import = reader->import;
    struct text_file *file = &import->file;
    struct text refusal = {0};
    const struct file_kind *refused = first;
    bool has_content = false;
    if (!first)
        return OF_NO_KIND;
    if (!read_as(reader, first, &has_content))
        refusal = *file->error;
    long last_line = file->line;
    kind_set held = first->is_printed && file->is_numbered
                        ? printed_kinds_of_file(file, &reader->known_lines)
                        : 0;
    for (size_t i = 0; i < FILE_KIND_COUNT; i++) {
        const struct file_kind *kind = file_kinds[i];
        if (held & 1U << i && kind != first && !read_as(reader, kind, &has_content) &&
            (!refusal.length || refused->is_often_aside)) {
            refusal = *file->error;
            refused = kind;
        }
    }
    if (has_content && refusal.length && refused->is_often_aside)
        import_notice(import, text_of("%s.", refusal.s).s);
    else if (has_content && refusal.length)
        import_unjudged(import, text_of("%s.", refusal.s).s,
                        "The other output was judged. Mend or remove that part.");
    if (has_content)
        return READ;
    file->line = import->skipped_lines.count ? import->skipped_lines.first_line : last_line;
    if (refusal.length)
        *file->error = refusal;
    else
        text_file_fail(file, "no node or port could be read from it");
    return REFUSED;
}

static void read_part(struct reader *reader, const struct paste *paste,
                      const struct paste_part *part)
{
    struct import *import = reader->import;
    struct text_file whole = import->file;
    import->file = paste_open_part(paste, part);
    import->host = part->host;
    enum outcome outcome =
        read_kinds(reader, reader->only_kind ? reader->only_kind : kind_of_file(&import->file));
    text_file_close(&import->file);
    import->file = whole;
    import->host = "";

    reader->has_content |= outcome == READ;
    if (outcome == REFUSED && !reader->first_error.length)
        reader->first_error = *whole.error;
    if (outcome == REFUSED)
        unread_hosts_add_refused(&reader->unread, part->host, whole.error);
    else if (outcome == READ ? part_has_failed(part) : part->was_asked)
        unread_hosts_add(&reader->unread, paste, part);
}

static bool read_parts(struct reader *reader, const struct paste *paste)
{
    struct text_file *file = &reader->import->file;
    FOR_EACH (part, &paste->parts)
        read_part(reader, paste, *part);
    FOR_EACH (group, &reader->unread)
        import_unjudged(reader->import, text_of("%s.", unread_group_text(group).s).s, group->next);
    if (reader->has_content)
        return true;
    if (reader->first_error.length)
        return fail_with(file->error, "%s", reader->first_error.s);
    if (!reader->unread.count)
        return refuse_unknown_file(file);
    file->line = 0;
    return text_file_fail(file, "no host gave output of a known kind: %s",
                          unread_group_text(reader->unread.items).s);
}

static bool read_paste(struct reader *reader)
{
    struct paste paste;
    bool ok = paste_read(&paste, &reader->import->file) && read_parts(reader, &paste);
    if (paste.guessed_breaks.count)
        import_notice(
            reader->import,
            text_of("%s: line %ld is wrapped within a name, which may have gained or lost a blank.",
                    paste.file->path, paste.guessed_breaks.first_line)
                .s);
    paste_release(&paste);
    return ok;
}

static bool begins_with_hosts(struct text_file *file)
{
    struct paste paste;
    bool has_hosts = !paste_read(&paste, file) || paste_is_parallel(&paste);
    paste_release(&paste);
    return has_hosts;
}

/* A file too large for a mail is read where it lies, unless its lines must be sorted by host. */
static bool read_large_file(struct reader *reader)
{
    struct text_file *file = &reader->import->file;
    const struct file_kind *kind = kind_of_file(file);
    file->is_streamed = kind && kind->is_streamed && file->has_more;
    if (file->is_streamed)
        return read_kinds(reader, kind) == READ;
    bool has_hosts = (!kind || kind->is_printed) && begins_with_hosts(file);
    if (!text_file_read_rest(file, MAX_FILE_BYTES))
        return false;
    if (has_hosts)
        return read_paste(reader);
    kind = kind ? kind : kind_of_file(file);
    return kind ? read_kinds(reader, kind) == READ : refuse_unknown_file(file);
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

static void note_damage(struct import *import, const struct damage *damage, const char *noun,
                        const char *fate)
{
    if (!damage->count)
        return;
    struct text loss = text_of("%s %s, the first on line %ld", text_count(damage->count, noun).s,
                               fate, damage->first_line);
    const char *path = strcmp(import->file.path, "-") ? import->file.path : "Standard input";
    import_notice(import, text_of("%s: %s.", path, loss.s).s);
    import_unjudged(import,
                    text_of("%.100s: %s, so a fault may be missed.", basename(path), loss.s).s,
                    "Look at that line. If it was cut or altered, load the tool's own output.");
}

static void note_losses(struct import *import)
{
    note_damage(import, &import->skipped_lines, "line", "skipped");
    note_damage(import, &import->unreadable_values, "value", "unreadable and left unknown");
    if (import->may_be_cut)
        import_notice(
            import, text_of("%s has no line ending after its last number, which may be cut short.",
                            import->file.path)
                        .s);
    if (import->unknown_columns.length)
        import_notice(
            import,
            text_of("These columns were not understood: %.200s.", import->unknown_columns.s).s);
}

bool import_read_file(struct import *import, const char *path, const struct file_kind *kind,
                      struct text *error)
{
    struct reader reader = {import, kind};
    size_t first_snapshot = import->snapshots.count;
    import->skipped_lines = import->unreadable_values = (struct damage){0};
    import->unknown_columns = (struct text){0};
    import->may_be_cut = false;
    import->host = "";
    if (!text_file_open_start(&import->file, path, MAX_THREAD_BYTES, MAX_FILE_BYTES, error))
        return false;
    import->file.is_pasted = true;
    bool ok = import->file.size > MAX_THREAD_BYTES || import->file.has_more
                  ? read_large_file(&reader)
                  : read_paste(&reader);
    drop_repeats(import, first_snapshot);
    note_losses(import);
    text_file_close(&import->file);
    passages_release(&import->passages);
    u64_map_free(&reader.joined);
    u64_map_free_with_values(&reader.known_lines);
    unread_hosts_release(&reader.unread);
    return ok;
}
