/* perfquery's output, plain and -x. It knows a node only by its LID. */
#include "base/scan.h"
#include "probe/import/import.h"

#include <stdlib.h>

struct reader {
    struct import *import;
    struct snapshot *snapshot;
    VECTOR(struct reading) samples; /* of this frame */
    struct counter_bank *bank;      /* that lines now go to; NULL outside a block */
};

/* "# Port counters: Lid 2 port 2", or "# Port extended counters: ..." */
static char *scan_heading(char *line, bool *is_wide)
{
    char *wide = scan_past(line, "# Port extended counters:");
    *is_wide = wide;
    return wide ? wide : scan_past(line, "# Port counters:");
}

static bool end_snapshot(struct reader *reader)
{
    bool ok = true;
    FOR_EACH (sample, &reader->samples)
        ok = ok && import_add(reader->import, reader->snapshot, sample);
    reader->samples.count = 0;
    return ok;
}

static struct counter_bank *bank_of(struct reader *reader, struct port_key key, bool is_wide)
{
    struct reading *found = NULL;
    FOR_EACH (sample, &reader->samples)
        found = key_equal(sample->key, key) ? sample : found;
    if (!found) {
        VECTOR_ADD(&reader->samples, (struct reading){READING_COUNTERS, 0, key, .counters = {{0}}});
        found = &reader->samples.items[reader->samples.count - 1];
    }
    return is_wide ? &found->counters.wide : &found->counters.narrow;
}

/* A port that comes a second time begins a later reading. Port 255 is a sum, and no port. */
static bool parse_heading(struct reader *reader, char *at, bool is_wide)
{
    enum { MOST_PORTS = 4096 };
    uint64_t lid, port;
    reader->bank = NULL;
    if (!scan_word(&at, "Lid") || !scan_decimal(&at, MAX_UNICAST_LID, &lid) ||
        !scan_word(&at, "port") || !scan_decimal(&at, MAX_PORT_NUMBER, &port) || !port) {
        import_skip_line(reader->import);
        return true;
    }
    if (reader->samples.count >= MOST_PORTS)
        return text_file_fail(&reader->import->file,
                              "more than the limit of %d ports; use ibqueryerrors for so many",
                              MOST_PORTS);
    struct text name = import_lid_name(lid);
    struct port_key key = {import_synthetic_guid(reader->import, name.s), port};
    if (bank_of(reader, key, is_wide)->present) {
        if (!end_snapshot(reader))
            return false;
        reader->snapshot = import_snapshot(reader->import);
    }
    reader->snapshot->is_low_priority = true;
    reader->bank = bank_of(reader, key, is_wide);
    return import_add_node(reader->import, reader->snapshot, key.guid, &(struct node_info){0},
                           name.s);
}

static void parse_counter(struct reader *reader, char *line)
{
    const char *name = scan_named_value(&line);
    int counter = name && reader->bank ? counter_named(name) : -1;
    if (counter < 0)
        return;
    reader->import->may_be_cut = reader->import->file.cut_line;
    if (parse_unsigned(trim(line), &reader->bank->value[counter]))
        reader->bank->present |= COUNTER_BIT(counter);
    else
        import_lose_value(reader->import);
}

static bool read_blocks(struct import *import)
{
    struct reader reader = {import, import_snapshot(import)};
    bool ok = true, is_wide;
    import->has_counter_columns = true;
    for (char *line; ok && (line = text_file_next(&import->file));) {
        char *heading = scan_heading(line, &is_wide);
        if (heading)
            ok = parse_heading(&reader, heading, is_wide);
        else
            parse_counter(&reader, line);
    }
    ok = ok && end_snapshot(&reader);
    free(reader.samples.items);
    return ok;
}

static bool recognises(char *line, long number)
{
    return scan_heading(line, &(bool){false});
}

const struct file_kind perfquery_file = {recognises, read_blocks, .is_printed = true};
