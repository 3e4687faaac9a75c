/* ibdiagnet2.pm: for each port, a line that names it and then "name=0x..." lines. */
#include "base/scan.h"
#include "probe/import/counters/printed_counters.h"
#include "probe/import/ibdiagnet/port_heading.h"

#include <string.h>

struct reader {
    struct import *import;
    struct snapshot *snapshot;
    struct reading sample;  /* of the block that is being read; its GUID is 0 outside one */
    struct u64_map counted; /* a set of ports */
};

static bool scan_heading(char *line, struct port_heading *heading)
{
    return port_heading_scan(line, heading) && heading->has_device;
}

/* "leaf01/U1/P7" is a port of leaf01, and "node1/mlx5_0/P1" one of "node1 mlx5_0". */
static struct text node_name(const char *port_name, enum node_type type)
{
    struct text name = text_of("%s", port_name);
    char *port = NULL;
    for (char *at = name.s; (at = strcasestr(at, "/P")); at++)
        port = at;
    if (port)
        *port = '\0';
    char *unit = strchr(name.s, '/');
    if (unit && type == NODE_SWITCH)
        *unit = strcasecmp(unit, "/U1") ? ':' : '\0';
    else if (unit)
        *unit = ' ';
    return text_of("%s", trim(name.s));
}

static void end_block(struct reader *reader)
{
    if (reader->sample.key.guid)
        import_add(reader->import, reader->snapshot, &reader->sample);
    reader->sample = (struct reading){READING_COUNTERS, .counters = {{0}}};
}

static void begin_snapshot(struct reader *reader)
{
    reader->snapshot = import_snapshot(reader->import);
    reader->snapshot->is_low_priority = reader->snapshot->is_stand_in = true;
    u64_map_free(&reader->counted);
    reader->counted = (struct u64_map){0};
}

static void begin_block(struct reader *reader, const struct port_heading *heading)
{
    struct port_key key = heading->key;
    struct node_info node = {.device = heading->device,
                             .type = node_type_by_device(heading->device)};
    if (u64_map_get(&reader->counted, key_digest(key)))
        begin_snapshot(reader);
    u64_map_put(&reader->counted, key_digest(key), reader);
    import_add_node(reader->import, reader->snapshot, key.guid, &node,
                    node_name(heading->name, node.type).s);
    struct port_key base = {key.guid, node.type == NODE_SWITCH ? 0 : key.port};
    if (heading->lid <= MAX_UNICAST_LID)
        import_add(reader->import, reader->snapshot,
                   &(struct reading){READING_PORT, 0, base, .port = {.lid = heading->lid}});
    if (key.port)
        reader->sample.key = key;
}

/* The result is false for each of ibdiagnet's ways to say that there is no value. */
static bool parse_number(struct import *import, const char *text, uint64_t *value)
{
    if (!strcasecmp(text, "NA") || !strcasecmp(text, "N/A") || !strcmp(text, "-1"))
        return false;
    if (parse_unsigned(text, value))
        return *value != UINT64_MAX - 1;
    import_lose_value(import);
    return false;
}

static void parse_counter(struct reader *reader, char *line)
{
    char *name = strsep(&line, "="), *suffix = strcasestr(name, "_extended");
    struct counter_sample *sample = &reader->sample.counters;
    uint64_t value;
    if (suffix)
        *suffix = '\0';
    int counter = printed_counter(name), attribute = printed_cause(name);
    if (!strcasecmp(trim(name), attribute_specs[MAX_RETRANSMISSION].name))
        attribute = MAX_RETRANSMISSION;
    if (!line || !reader->sample.key.guid || (counter < 0 && attribute < 0) ||
        !parse_number(reader->import, trim(line), &value))
        return;
    reader->import->may_be_cut = reader->import->file.cut_line;
    if (counter < 0) {
        import_add_whole(reader->import, reader->snapshot, reader->sample.key, attribute, value);
        return;
    }
    struct counter_bank *bank =
        suffix || counter >= NARROW_COUNTER_COUNT ? &sample->wide : &sample->narrow;
    bank->present |= COUNTER_BIT(counter);
    bank->value[counter] = value;
}

static bool read_counters(struct import *import)
{
    struct reader reader = {import};
    struct port_heading heading;
    begin_snapshot(&reader);
    import->has_counter_columns = true;
    for (char *line, *date; (line = text_file_next(&import->file));) {
        if (after_prefix(line, "Port=")) {
            end_block(&reader);
            if (scan_heading(line, &heading))
                begin_block(&reader, &heading);
            else
                import_skip_line(import);
        } else if (*line == '#' && !reader.counted.count &&
                   (date = scan_past(line, "Timestamp:"))) {
            reader.snapshot->wall = parse_timestamp(date);
        } else {
            parse_counter(&reader, line);
        }
    }
    end_block(&reader);
    u64_map_free(&reader.counted);
    return true;
}

static bool recognises(char *line, long number)
{
    return scan_heading(line, &(struct port_heading){.lid = 0});
}

static const char *const rows[] = {
    "Port=%d Lid=0x%x GUID=0x%x Device=%d Port Name={%w{/|-|.|;|:}}*P%d{/%d}*", "%w=0x%x",
    "# Timestamp: %d-%d-%d %d:%d:%d %w {+|-}%d", NULL};

const struct file_kind pm_file = {recognises, read_counters, .rows = rows};
