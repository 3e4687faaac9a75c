/* ibdiagnet2.db_csv: sections of CSV, each from START_X to END_X. */
#include "base/csv_table.h"
#include "probe/import/ibdiagnet/module_fields.h"
#include "probe/import/import.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_COLUMNS = 16 };

#define GUID "NodeGUID"
#define PORT "PortNumber PortNum"

struct reader {
    struct import *import;
    struct snapshot *snapshot;
    struct csv_table table;
    int column[MOST_COLUMNS], attributes[ATTRIBUTE_COUNT];
    struct port_key key; /* of the row, from its first two columns */
    struct u64_map fdr10;
    VECTOR(struct port_key) active;
    struct u64_map linked; /* a set */
    bool is_grave;         /* the section of complaints that is being read */
};

static uint64_t number(struct reader *reader, int column, uint64_t most)
{
    return csv_table_number_or_zero(&reader->table, reader->column[column], most);
}

static void add(struct reader *reader, struct reading reading)
{
    reading.key = reader->key;
    import_add(reader->import, reader->snapshot, &reading);
}

static void parse_run_info(struct reader *reader)
{
    micros wall = parse_timestamp(csv_table_text(&reader->table, reader->column[2]));
    reader->snapshot->wall = wall ? wall : reader->snapshot->wall;
}

static void parse_node(struct reader *reader)
{
    enum { DESCRIPTION = 2, TYPE, PORTS, SYSTEM, VENDOR, DEVICE };
    struct node_info info = {
        .system_guid = csv_table_guid(&reader->table, reader->column[SYSTEM]),
        .vendor = number(reader, VENDOR, UINT32_MAX),
        .device = number(reader, DEVICE, UINT16_MAX),
        .type = number(reader, TYPE, NODE_ROUTER),
        .port_count = number(reader, PORTS, MAX_PORT_NUMBER),
    };
    import_add_node(reader->import, reader->snapshot, reader->key.guid, &info,
                    csv_table_text(&reader->table, reader->column[DESCRIPTION]));
}

/* A byte each for the base, the extended and the second extended field. */
static unsigned speeds(struct reader *reader, int column)
{
    uint64_t code = number(reader, column, UINT32_MAX);
    return speed_from_codes((struct speed_codes){code & 0xFF, code >> 8 & 0xFF, code >> 24});
}

static void parse_port(struct reader *reader)
{
    enum {
        PORT_GUID = 2,
        LID,
        STATE,
        PHYSICAL,
        WIDTHS,
        SPEEDS = WIDTHS + 3,
        MTU = SPEEDS + 3,
        MTU_CAP
    };
    struct port_info info = {
        .guid = csv_table_guid(&reader->table, reader->column[PORT_GUID]),
        .lid = number(reader, LID, MAX_UNICAST_LID),
        .lanes =
            {
                {width_from_code(number(reader, WIDTHS, UINT8_MAX)),
                 width_from_code(number(reader, WIDTHS + 1, UINT8_MAX)),
                 width_from_code(number(reader, WIDTHS + 2, UINT8_MAX))},
                {speeds(reader, SPEEDS), speeds(reader, SPEEDS + 1), speeds(reader, SPEEDS + 2)},
            },
        .state = number(reader, STATE, STATE_ACTIVE),
        .physical = number(reader, PHYSICAL, PHYSICAL_TEST),
        .mtu = number(reader, MTU, UINT8_MAX),
        .mtu_cap = number(reader, MTU_CAP, UINT8_MAX),
    };
    if (info.state == STATE_ACTIVE && reader->key.port)
        VECTOR_ADD(&reader->active, reader->key);
    const struct lanes *fdr10 = u64_map_get(&reader->fdr10, key_digest(reader->key));
    if (fdr10)
        lanes_merge(&info.lanes[SPEED], fdr10);
    add(reader, (struct reading){READING_PORT, .port = info});
}

static void parse_fdr10(struct reader *reader)
{
    struct lanes fdr10 = {(number(reader, 2, UINT8_MAX) & 1) * SPEED_FDR10,
                          (number(reader, 3, UINT8_MAX) & 1) * SPEED_FDR10,
                          (number(reader, 4, UINT8_MAX) & 1) * SPEED_FDR10};
    if ((fdr10.supported || fdr10.active) && !u64_map_get(&reader->fdr10, key_digest(reader->key)))
        u64_map_put(&reader->fdr10, key_digest(reader->key), duplicate(&fdr10, sizeof fdr10));
}

static void parse_link(struct reader *reader)
{
    struct port_key peer;
    if (csv_table_key(&reader->table, reader->column[2], reader->column[3], &peer) && peer.guid) {
        u64_map_put(&reader->linked, key_digest(reader->key), reader);
        u64_map_put(&reader->linked, key_digest(peer), reader);
        add(reader, (struct reading){READING_LINK, .peer = peer});
    } else {
        import_skip_line(reader->import);
    }
}

static void parse_totals(struct reader *reader)
{
    struct reading totals = {READING_COUNTERS, .counters = {{0}}};
    csv_table_counters(&reader->table, &totals.counters);
    if (!reader->key.port)
        return;
    add(reader, totals);
    uint64_t value;
    for (int id = 0; id < ATTRIBUTE_COUNT; id++)
        if (csv_table_number(&reader->table, reader->attributes[id], &value))
            import_add_whole(reader->import, reader->snapshot, reader->key, id, value);
}

static void parse_growth(struct reader *reader)
{
    struct reading growth = {READING_GROWTH, .counters = {{0}}};
    csv_table_counters(&reader->table, &growth.counters);
    if (reader->key.port)
        add(reader, growth);
}

static void parse_tick(struct reader *reader)
{
    uint64_t tick;
    if (csv_table_number(&reader->table, reader->column[2], &tick) && tick <= UINT8_MAX)
        import_add_whole(reader->import, reader->snapshot, reader->key, SAMPLE_TICK, tick);
}

static void add_text(struct reader *reader, enum attribute id, const char *text)
{
    import_add_text(reader->import, reader->snapshot, reader->key, id, text);
}

static void parse_firmware(struct reader *reader)
{
    enum { BOARD = 2, VERSION };
    const char *psid = csv_table_text(&reader->table, reader->column[BOARD]);
    struct text version = {0};
    uint64_t part, any = 0;
    for (int i = 0; i < 3; i++) {
        if (!parse_hex(csv_table_text(&reader->table, reader->column[VERSION + i]), &part))
            return;
        any |= part;
        text_join(&version, ".", text_of("%" PRIu64, part).s);
    }
    if (!any)
        return;
    add_text(reader, FIRMWARE, version.s);
    if (*psid && strcasecmp(psid, "N/A") != 0)
        add_text(reader, PSID, psid);
}

static void parse_temperature(struct reader *reader)
{
    uint64_t degrees;
    if (csv_table_number(&reader->table, reader->column[2], &degrees) && degrees &&
        degrees <= UINT8_MAX)
        import_add_real(reader->import, reader->snapshot, reader->key, CHIP_TEMPERATURE,
                        (double)degrees);
}

static void parse_manager(struct reader *reader)
{
    enum { MASTER = 3 };
    if (number(reader, 2, UINT8_MAX) == MASTER)

        add(reader, (struct reading){READING_SM, .sm = SM_MASTER});
}

static void parse_label(struct reader *reader)
{
    const char *label = csv_table_text(&reader->table, reader->column[2]);
    if (*label && strcasecmp(label, "N/A") != 0)
        add_text(reader, PANEL_LABEL, label);
}

static void parse_module(struct reader *reader)
{
    const struct csv_table *table = &reader->table;
    struct module_fields module = {0};
    module_fields_init(&module);
    for (size_t column = 0; column < table->headings.count; column++)
        module_fields_put(reader->import, &module, table->headings.items[column],
                          csv_table_text(table, (int)column));
    module_fields_end(reader->import, reader->snapshot, reader->key, &module);
}

/* An alarm needs an error, or a warning about bit errors or PCIe. Sound fabrics have the others. */
static void parse_complaint(struct reader *reader)
{
    static const char *const harmless[] = {"NOT_SUPPORT", "CAPAB", "DESC", "FW_VER", "HIERARCHY"};
    const char *event = csv_table_text(&reader->table, reader->column[2]),
               *summary = csv_table_text(&reader->table, reader->column[3]);
    bool alarms = reader->is_grave;
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        alarms &= !strcasestr(event, harmless[i]);
    struct text message = text_of("%s", *summary ? summary : event);
    char start[DESCRIPTION_SIZE - sizeof "..." + 1];
    text_clean(start, sizeof start, message.s);
    if (message.length >= DESCRIPTION_SIZE)
        message = text_of("%s...", start);
    add_text(reader, alarms ? IBDIAGNET_ALARM : IBDIAGNET_NOTE, message.s);
}

static const struct section {
    const char *name;
    void (*parse)(struct reader *reader);
    const char *columns[MOST_COLUMNS]; /* the first two are the key, as far as there is one */
} complaints = {"of warnings", parse_complaint, {GUID, PORT, "EventName", "Summary"}};

/* The sections are read in this order, whatever their order in the file. */
static const struct section sections[] = {
    {"RUN_INFO", parse_run_info, {"", "", "Date"}},
    {"NODES",
     parse_node,
     {GUID, "", "NodeDesc", "NodeType", "NumPorts", "SystemImageGUID", "VendorID", "DeviceID"}},
    {"EXTENDED_PORT_INFO",
     parse_fdr10,
     {GUID, PORT, "LinkSpeedSupported LinkSpeedSup", "LinkSpeedEnabled LinkSpeedEn",
      "LinkSpeedActive LinkSpeedActv"}},
    {"PORTS",
     parse_port,
     {GUID, PORT, "PortGUID", "LID", "PortState", "PortPhyState", "LinkWidthSup", "LinkWidthEn",
      "LinkWidthActv", "LinkSpeedSup", "LinkSpeedEn", "LinkSpeedActv", "NMTU", "MTUCap"}},
    {"LINKS", parse_link, {"NodeGuid1", "PortNum1", "NodeGuid2", "PortNum2"}},
    {"NODES_INFO",
     parse_firmware,
     {GUID, "", "FWInfoPSID", "FWInfoExtendedMajor", "FWInfoExtendedMinor",
      "FWInfoExtendedSubMinor"}},
    {"SM_INFO", parse_manager, {GUID, PORT, "SmState"}},
    {"PORT_HIERARCHY_INFO", parse_label, {GUID, PORT, "Label"}},
    {"CABLE_INFO", parse_module, {GUID, PORT}},
    {"TEMP_SENSING", parse_temperature, {GUID, "", "CurrentTemperature"}},
    {"PM_PORT_SAMPLES_CONTROL", parse_tick, {GUID, PORT, "Tick"}},
    {"PM_INFO", parse_totals, {GUID, PORT}},
    {"PM_DELTA", parse_growth, {GUID, PORT}},
};

/* The section's name, if the line is that marker and nothing else. */
static char *marker(char *line, const char *prefix)
{
    char *name = after_prefix(line + (*line == '"'), prefix);
    size_t length = name ? strcspn(name, ",;\t|\" ") : 0;
    /* "start_time,..." heads some other table. */
    if (!length || (*prefix == 'S' && !line_is_blank(name + length)))
        return NULL;
    name[length] = '\0';
    return name;
}

static bool parse_headings(struct reader *reader, const struct section *section, const char *line)
{
    csv_table_parse_headings(&reader->table, line);
    reader->import->has_counter_columns |= reader->table.counter_columns > 0;
    for (int i = 0; i < MOST_COLUMNS && section->columns[i]; i++) {
        const char *names = section->columns[i];
        reader->column[i] = csv_table_column(&reader->table, names);
        if (i < 2 && *names && section != &complaints && reader->column[i] == NO_COLUMN)
            return text_file_fail(&reader->import->file, "section %s has no column %.*s",
                                  section->name, (int)strcspn(names, " "), names);
    }
    for (int id = 0; id < ATTRIBUTE_COUNT; id++) {
        const struct attribute_spec *spec = &attribute_specs[id];
        reader->attributes[id] = NO_COLUMN;
        if (id == MAX_RETRANSMISSION)
            reader->attributes[id] = csv_table_column(&reader->table, "maxretransmissionrate");
        else if (spec->type == TYPE_TOTAL && id < HEALTH)
            reader->attributes[id] = csv_table_column(&reader->table, spec->name);
    }
    return true;
}

static void parse_row(struct reader *reader, const struct section *section, const char *line)
{
    bool whole = csv_table_parse_row(&reader->table, line);
    bool keyed =
        csv_table_key(&reader->table, reader->column[0], reader->column[1], &reader->key) ||
        !*section->columns[0] || (!*section->columns[1] && reader->key.guid);
    if (section == &complaints && !(whole && reader->key.guid))
        return; /* It is about the whole fabric, or has another layout. */
    /* The arguments in RUN_INFO are not always quoted, and come after the date. */
    if (keyed && (whole || !*section->columns[0]))
        section->parse(reader);
    else
        import_skip_line(reader->import);
}

static bool read_section(struct reader *reader, const struct section *section)
{
    bool ok = true, has_headings = false;
    for (char *line;
         ok && (line = text_file_next(&reader->import->file)) && !marker(line, "END_");) {
        if (line_is_blank(line) || *line == '#')
            continue;
        if (has_headings)
            parse_row(reader, section, line);
        else
            ok = parse_headings(reader, section, line);
        has_headings = true;
    }
    return ok;
}

struct place {
    size_t at;
    long line;
};

/* Returns whether the section that begins here repeats an earlier one, as a mail thread may. */
static bool repeats(const struct text_file *file, struct place earlier)
{
    struct text_file first = *file, second = *file;
    char *expected, *line;
    memset(&first.copy, 0, sizeof first.copy);
    second.copy = first.copy;
    first.at = earlier.at;
    bool same;
    do
        same = (expected = text_file_next(&first)) && (line = text_file_next(&second)) &&
               !strcmp(expected, line);
    while (same && !marker(expected, "END_"));
    free(first.copy.items);
    free(second.copy.items);
    return same;
}

/* Finds where each section starts, and makes sure that every one ends. */
static bool survey(struct reader *reader, struct place places[])
{
    struct text_file *file = &reader->import->file;
    struct text open = {0};
    long opened = 0;
    for (char *line, *name; (line = text_file_next(file));) {
        if ((name = marker(line, "START_"))) {
            if (open.length)
                break;
            open = text_of("%.60s", name);
            opened = file->line;
            for (size_t i = 0; i < COUNT_OF(sections); i++)
                if (!strcasecmp(name, sections[i].name) && !places[i].line)
                    places[i] = (struct place){file->at, file->line};
                else if (!strcasecmp(name, sections[i].name) && !repeats(file, places[i]))
                    return text_file_fail(
                        file,
                        "a second %s section; load each run of ibdiagnet as a file of its own",
                        sections[i].name);
        } else if ((name = marker(line, "END_")) && !strcasecmp(name, open.s)) {
            open.length = 0;
        } else if (*line == '#' && (name = strcasestr(line, "Timestamp:"))) {
            reader->snapshot->wall = parse_timestamp(name + strlen("Timestamp:"));
        }
    }
    return !open.length || text_file_fail(file, "cut off: section %s, from line %ld, has no END_%s",
                                          open.s, opened, open.s);
}

static bool read_complaints(struct reader *reader)
{
    struct text_file *file = &reader->import->file;
    bool ok = true;
    file->at = file->line = 0;
    for (char *line; ok && (line = text_file_next(file));) {
        char *name = marker(line, "START_");
        if (!name || !(after_prefix(name, "WARNINGS_") || after_prefix(name, "ERRORS_")))
            continue;
        reader->is_grave =
            after_prefix(name, "ERRORS_") || strcasestr(name, "_BER") || strcasestr(name, "_PCI");
        ok = read_section(reader, &complaints);
    }
    return ok;
}

/* An Active port with no link has a peer that did not answer, unless a row was skipped. */
static void add_unresponsive_peers(struct reader *reader)
{
    if (!reader->linked.count || reader->import->skipped_lines.count)
        return;
    FOR_EACH (key, &reader->active) {
        reader->key = *key;
        if (!u64_map_get(&reader->linked, key_digest(*key)))
            add(reader, (struct reading){READING_UNRESPONSIVE,
                                         .unresponsive = {UNRESPONSIVE_NO_NODE_INFO}});
    }
}

static bool read_database(struct import *import)
{
    struct reader reader = {.import = import, .snapshot = import_snapshot(import)};
    struct place places[COUNT_OF(sections)] = {0};
    bool ok = survey(&reader, places);
    csv_table_init(&reader.table, &import->file, &import->unreadable_values);
    for (size_t i = 0; ok && i < COUNT_OF(sections); i++) {
        import->file.at = places[i].at;
        import->file.line = places[i].line;
        ok = !places[i].line || read_section(&reader, &sections[i]);
    }
    add_unresponsive_peers(&reader);
    ok = ok && read_complaints(&reader);
    free(reader.active.items);
    u64_map_free(&reader.linked);
    csv_table_release(&reader.table);
    u64_map_free_with_values(&reader.fdr10);
    return ok;
}

/* A script's "start_opensm" begins no section, but the letter case of a known one may change. */
static bool recognises(char *line, long line_number)
{
    if (!after_prefix(line + (*line == '"'), "START_"))
        return false;
    struct text copy = text_of("%s", line);
    const char *name = marker(copy.s, "START_");
    for (size_t i = 0; name && i < COUNT_OF(sections); i++)
        if (!strcasecmp(name, sections[i].name))
            return true;
    return name && strstr(line, "START_");
}

const struct file_kind ibdiagnet_file = {recognises, read_database};
