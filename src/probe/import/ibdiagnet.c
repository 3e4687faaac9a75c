/* ibdiagnet2.db_csv: sections of CSV, each from START_X to END_X. */
#include "base/sheet.h"
#include "probe/import/import.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_COLUMNS = 16 };

#define GUID "NodeGUID"
#define PORT "PortNumber PortNum"

struct reader {
    struct import *import;
    struct frame *frame;
    struct sheet sheet;
    int column[MOST_COLUMNS], attributes[ATTRIBUTE_COUNT];
    struct port_key key; /* of the row, from its first two columns */
    struct guid_map fdr10;
    VECTOR(struct port_key) active;
    struct guid_map linked; /* a set */
    bool is_grave;          /* the section of complaints that is being read */
};

static uint64_t number(struct reader *reader, int column, uint64_t most)
{
    return sheet_number_or_zero(&reader->sheet, reader->column[column], most);
}

static bool add(struct reader *reader, struct reading reading)
{
    reading.key = reader->key;
    return import_add(reader->import, reader->frame, &reading);
}

static bool take_run_info(struct reader *reader)
{
    micros wall = parse_date(sheet_text(&reader->sheet, reader->column[2]));
    reader->frame->wall = wall ? wall : reader->frame->wall;
    return true;
}

static bool take_node(struct reader *reader)
{
    enum { DESCRIPTION = 2, TYPE, PORTS, SYSTEM, VENDOR, DEVICE };
    struct node_info info = {
        .system_guid = sheet_guid(&reader->sheet, reader->column[SYSTEM]),
        .vendor = number(reader, VENDOR, UINT32_MAX),
        .device = number(reader, DEVICE, UINT16_MAX),
        .type = number(reader, TYPE, NODE_ROUTER),
        .port_count = number(reader, PORTS, MAX_PORT_NUMBER),
    };
    return import_add_node(reader->import, reader->frame, reader->key.guid, &info,
                           sheet_text(&reader->sheet, reader->column[DESCRIPTION]));
}

/* A byte each for the base, the extended and the second extended field. */
static unsigned speeds(struct reader *reader, int column)
{
    uint64_t code = number(reader, column, UINT32_MAX);
    return speed_from_codes((struct speed_codes){code & 0xFF, code >> 8 & 0xFF, code >> 24});
}

static bool take_port(struct reader *reader)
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
        .guid = sheet_guid(&reader->sheet, reader->column[PORT_GUID]),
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
    const struct lanes *fdr10 = guid_map_get(&reader->fdr10, key_digest(reader->key));
    if (fdr10)
        lanes_merge(&info.lanes[SPEED], fdr10);
    return add(reader, (struct reading){READING_PORT, .port = info});
}

static bool take_fdr10(struct reader *reader)
{
    struct lanes fdr10 = {(number(reader, 2, UINT8_MAX) & 1) * SPEED_FDR10,
                          (number(reader, 3, UINT8_MAX) & 1) * SPEED_FDR10,
                          (number(reader, 4, UINT8_MAX) & 1) * SPEED_FDR10};
    if ((fdr10.supported || fdr10.active) && !guid_map_get(&reader->fdr10, key_digest(reader->key)))
        guid_map_put(&reader->fdr10, key_digest(reader->key), duplicate(&fdr10, sizeof fdr10));
    return true;
}

static bool take_link(struct reader *reader)
{
    struct port_key peer;
    if (sheet_key(&reader->sheet, reader->column[2], reader->column[3], &peer) && peer.guid) {
        guid_map_put(&reader->linked, key_digest(reader->key), reader);
        guid_map_put(&reader->linked, key_digest(peer), reader);
        return add(reader, (struct reading){READING_LINK, .peer = peer});
    }
    import_skip_line(reader->import);
    return true;
}

static bool take_totals(struct reader *reader)
{
    struct reading totals = {READING_COUNTERS, .counters = {{0}}};
    sheet_counters(&reader->sheet, &totals.counters);
    if (!reader->key.port)
        return true;
    bool ok = add(reader, totals);
    for (int id = 0; ok && id < ATTRIBUTE_COUNT; id++) {
        struct reading reading = {READING_ATTRIBUTE, .attribute = {id, .text = ""}};
        if (sheet_number(&reader->sheet, reader->attributes[id], &reading.attribute.whole))
            ok = add(reader, reading);
    }
    return ok;
}

static bool take_growth(struct reader *reader)
{
    struct reading growth = {READING_GROWTH, .counters = {{0}}};
    sheet_counters(&reader->sheet, &growth.counters);
    return !reader->key.port || add(reader, growth);
}

static bool take_tick(struct reader *reader)
{
    uint64_t tick;
    return !sheet_number(&reader->sheet, reader->column[2], &tick) || tick > UINT8_MAX ||
           add(reader,
               (struct reading){READING_ATTRIBUTE, .attribute = {SAMPLE_TICK, .whole = tick}});
}

static bool add_text(struct reader *reader, enum attribute id, const char *text)
{
    return import_add_text(reader->import, reader->frame, reader->key, id, text);
}

static bool take_firmware(struct reader *reader)
{
    enum { BOARD = 2, VERSION };
    const char *psid = sheet_text(&reader->sheet, reader->column[BOARD]);
    struct text version = {0};
    uint64_t part, any = 0;
    for (int i = 0; i < 3; i++) {
        if (!parse_hex(sheet_text(&reader->sheet, reader->column[VERSION + i]), &part))
            return true;
        any |= part;
        text_join(&version, ".", text_of("%" PRIu64, part).s);
    }
    return !any || (add_text(reader, FIRMWARE, version.s) &&
                    (!*psid || !strcasecmp(psid, "N/A") || add_text(reader, PSID, psid)));
}

static bool take_temperature(struct reader *reader)
{
    uint64_t degrees;
    return !sheet_number(&reader->sheet, reader->column[2], &degrees) || !degrees ||
           degrees > UINT8_MAX ||
           add(reader, (struct reading){READING_ATTRIBUTE,
                                        .attribute = {CHIP_TEMPERATURE, .real = (double)degrees}});
}

static bool take_manager(struct reader *reader)
{
    enum { MASTER = 3 };
    return number(reader, 2, UINT8_MAX) != MASTER ||
           add(reader, (struct reading){READING_SM, .sm = SM_MASTER});
}

static bool take_label(struct reader *reader)
{
    const char *label = sheet_text(&reader->sheet, reader->column[2]);
    return !*label || !strcasecmp(label, "N/A") || add_text(reader, PANEL_LABEL, label);
}

/* An alarm needs an error, or a warning about bit errors or PCIe. Sound fabrics have the others. */
static bool take_complaint(struct reader *reader)
{
    static const char *const harmless[] = {"NOT_SUPPORT", "CAPAB", "DESC", "FW_VER", "HIERARCHY"};
    const char *event = sheet_text(&reader->sheet, reader->column[2]),
               *summary = sheet_text(&reader->sheet, reader->column[3]);
    bool alarms = reader->is_grave;
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        alarms &= !strcasestr(event, harmless[i]);
    struct text message = text_of("%s", *summary ? summary : event);
    char start[DESCRIPTION_SIZE - sizeof "..." + 1];
    text_clean(start, sizeof start, message.s);
    if (message.length >= DESCRIPTION_SIZE)
        message = text_of("%s...", start);
    return add_text(reader, alarms ? IBDIAGNET_ALARM : IBDIAGNET_NOTE, message.s);
}

static const struct section {
    const char *name;
    bool (*take)(struct reader *reader);
    const char *columns[MOST_COLUMNS]; /* the first two are the key, as far as there is one */
} complaints = {"of warnings", take_complaint, {GUID, PORT, "EventName", "Summary"}};

/* In the order in which they must be read, whatever their order in the file. */
static const struct section sections[] = {
    {"RUN_INFO", take_run_info, {"", "", "Date"}},
    {"NODES",
     take_node,
     {GUID, "", "NodeDesc", "NodeType", "NumPorts", "SystemImageGUID", "VendorID", "DeviceID"}},
    {"EXTENDED_PORT_INFO",
     take_fdr10,
     {GUID, PORT, "LinkSpeedSupported LinkSpeedSup", "LinkSpeedEnabled LinkSpeedEn",
      "LinkSpeedActive LinkSpeedActv"}},
    {"PORTS",
     take_port,
     {GUID, PORT, "PortGUID", "LID", "PortState", "PortPhyState", "LinkWidthSup", "LinkWidthEn",
      "LinkWidthActv", "LinkSpeedSup", "LinkSpeedEn", "LinkSpeedActv", "NMTU", "MTUCap"}},
    {"LINKS", take_link, {"NodeGuid1", "PortNum1", "NodeGuid2", "PortNum2"}},
    {"NODES_INFO",
     take_firmware,
     {GUID, "", "FWInfoPSID", "FWInfoExtendedMajor", "FWInfoExtendedMinor",
      "FWInfoExtendedSubMinor"}},
    {"SM_INFO", take_manager, {GUID, PORT, "SmState"}},
    {"PORT_HIERARCHY_INFO", take_label, {GUID, PORT, "Label"}},
    {"TEMP_SENSING", take_temperature, {GUID, "", "CurrentTemperature"}},
    {"PM_PORT_SAMPLES_CONTROL", take_tick, {GUID, PORT, "Tick"}},
    {"PM_INFO", take_totals, {GUID, PORT}},
    {"PM_DELTA", take_growth, {GUID, PORT}},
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

static bool take_headings(struct reader *reader, const struct section *section, const char *line)
{
    sheet_take_headings(&reader->sheet, line);
    reader->import->has_counter_columns |= reader->sheet.counter_columns > 0;
    for (int i = 0; i < MOST_COLUMNS && section->columns[i]; i++) {
        const char *names = section->columns[i];
        reader->column[i] = sheet_column(&reader->sheet, names);
        if (i < 2 && *names && section != &complaints && reader->column[i] == NO_COLUMN)
            return text_file_fail(&reader->import->file, "section %s has no column %.*s",
                                  section->name, (int)strcspn(names, " "), names);
    }
    for (int id = 0; id < ATTRIBUTE_COUNT; id++) {
        const struct attribute_spec *spec = &attribute_specs[id];
        reader->attributes[id] =
            id == MAX_RETRANSMISSION ? sheet_column(&reader->sheet, "maxretransmissionrate")
            : spec->type == TYPE_TOTAL && id < HEALTH ? sheet_column(&reader->sheet, spec->name)
                                                      : NO_COLUMN;
    }
    return true;
}

static bool take_row(struct reader *reader, const struct section *section, const char *line)
{
    bool whole = sheet_take_row(&reader->sheet, line);
    bool keyed = sheet_key(&reader->sheet, reader->column[0], reader->column[1], &reader->key) ||
                 !*section->columns[0] || (!*section->columns[1] && reader->key.guid);
    if (section == &complaints && !(whole && reader->key.guid))
        return true; /* it is about the whole fabric, or has another layout */
    /* The arguments in RUN_INFO are not always quoted, and come after the date. */
    if (keyed && (whole || !*section->columns[0]))
        return section->take(reader);
    import_skip_line(reader->import);
    return true;
}

static bool read_section(struct reader *reader, const struct section *section)
{
    bool ok = true, has_headings = false;
    for (char *line;
         ok && (line = text_file_next(&reader->import->file)) && !marker(line, "END_");) {
        if (line_is_blank(line) || *line == '#')
            continue;
        ok = has_headings ? take_row(reader, section, line) : take_headings(reader, section, line);
        has_headings = true;
    }
    return ok;
}

struct place {
    size_t at;
    long line;
};

/* Whether the section that begins here is the earlier one again, as further down a thread. */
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
            reader->frame->wall = parse_date(name + strlen("Timestamp:"));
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

/* A link that was skipped would look the same. */
static bool add_silences(struct reader *reader)
{
    bool ok = true;
    FOR_EACH (key, &reader->active) {
        reader->key = *key;
        if (reader->linked.count && !reader->import->skipped_lines.count &&
            !guid_map_get(&reader->linked, key_digest(*key)))
            ok = ok &&
                 add(reader, (struct reading){READING_SILENCE, .silence = {SILENCE_NO_NODE_INFO}});
    }
    return ok;
}

static bool read_database(struct import *import)
{
    struct reader reader = {.import = import, .frame = import_frame(import)};
    struct place places[COUNT_OF(sections)] = {0};
    bool ok = survey(&reader, places);
    sheet_init(&reader.sheet, &import->file, &import->unreadable_values);
    for (size_t i = 0; ok && i < COUNT_OF(sections); i++) {
        import->file.at = places[i].at;
        import->file.line = places[i].line;
        ok = !places[i].line || read_section(&reader, &sections[i]);
    }
    ok = ok && add_silences(&reader) && read_complaints(&reader);
    free(reader.active.items);
    guid_map_free(&reader.linked);
    sheet_release(&reader.sheet);
    guid_map_free_with_values(&reader.fdr10);
    return ok;
}

static bool recognises(char *line, long line_number)
{
    return marker(line, "START_");
}

const struct file_kind ibdiagnet_file = {recognises, read_database};
