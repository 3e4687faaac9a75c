/* UFM's port counter CSV, older and Telemetry alike. */
#include "base/csv_table.h"
#include "core/base/sort_list.h"
#include "probe/import/import.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { TITLE_LINES = 100, MOST_POLLS = 100000, MOST_SAMPLES = 20000000 };

enum field {
    GUID,
    PORT,
    NAME,
    TYPE,
    LINK_WIDTH,
    LINK_SPEED,
    STATUS,
    PHYSICAL,
    LID,
    DEVICE,
    LABEL,
    TIME,
    PEER_GUID,
    PEER_PORT,
    PEER_NAME,
    PEER_TYPE,
    FIELD_COUNT
};

static const char *const field_names[FIELD_COUNT] = {
    [GUID] = "nodeguid guid deviceguid sourceguid",
    [PORT] = "portnum portnumber port portid",
    [NAME] = "nodedescription nodedesc devicename device nodename name hostname description",
    [TYPE] = "nodetype type",
    [LINK_WIDTH] = "width activewidth linkwidth linkwidthactive",
    [LINK_SPEED] = "speed activespeed linkspeed linkspeedactive",
    [STATUS] = "status logicalstate",
    [PHYSICAL] = "phystate physicalstate",
    [LID] = "lid",
    [DEVICE] = "deviceid",
    [LABEL] = "portlabel",
    [TIME] = "timestamp time date datetime",
    [PEER_GUID] = "peerguid peernodeguid linkpartnernodeguid",
    [PEER_PORT] = "peerport peerportnum peerportnumber linkpartnerportnum",
    [PEER_NAME] = "peerdevicename peername peernodename peerdescription linkpartnerdescription",
    [PEER_TYPE] = "peerplatform peertype peernodetype",
};

/* Where a row is, for the second pass. */
struct row {
    size_t at;
    long line;
    micros time;
    struct port_key key;
    struct visits *visits;
};

/* The rows of one port: how many there are, and how many have been read. */
struct visits {
    size_t count, seen;
};

struct reader {
    struct import *import;
    struct csv_table table;
    int column[FIELD_COUNT];
    VECTOR(struct row) rows;
    struct u64_map visits;
    struct text port_heading;
    bool is_dated;
    size_t most_visits;
};

static const char *text(const struct reader *reader, enum field field)
{
    return csv_table_text(&reader->table, reader->column[field]);
}

static bool key_of(struct reader *reader, enum field guid, enum field port, enum field name,
                   struct port_key *key)
{
    if (!csv_table_key(&reader->table, reader->column[guid], reader->column[port], key))
        return false;
    if (!key->guid && *text(reader, name))
        key->guid = import_synthetic_guid(reader->import, text(reader, name));
    return key->guid != 0;
}

/* A number's size tells seconds from milliseconds, microseconds and nanoseconds. */
static micros time_of(struct reader *reader)
{
    micros date = parse_timestamp(text(reader, TIME));
    uint64_t number;
    if (date || !csv_table_number(&reader->table, reader->column[TIME], &number) ||
        number < 100000000)
        return date;
    while (number < 100000000000000)
        number *= 1000;
    return (micros)(number >= 100000000000000000 ? number / 1000 : number);
}

static enum node_type type_of(const char *word)
{
    if (!strcasecmp(word, "Switch") || !strcasecmp(word, "SW"))
        return NODE_SWITCH;
    bool is_host = !strcasecmp(word, "Computer") || !strcasecmp(word, "Host") ||
                   !strcasecmp(word, "CA") || !strcasecmp(word, "HCA");
    if (is_host)
        return NODE_CA;
    return !strcasecmp(word, "Router") ? NODE_ROUTER : NODE_UNKNOWN;
}

/* Telemetry names no type, and only a device ID. */
static struct node_info node_of(const struct reader *reader)
{
    uint64_t device = 0;
    enum node_type type = type_of(text(reader, TYPE));
    if (!parse_unsigned(text(reader, DEVICE), &device) || device > UINT16_MAX)
        device = 0;
    if (!type)
        type = node_type_by_device(device);
    return (struct node_info){.type = type, .device = device};
}

/* The state may be a name or a code. */
static uint8_t state_of(const char *cell)
{
    uint64_t code;
    if (!strcasecmp(cell, "OK"))
        return STATE_ACTIVE;
    if (!strcasecmp(cell, "Inactive"))
        return STATE_DOWN;
    return parse_unsigned(cell, &code) && code <= STATE_ACTIVE ? code : parse_port_state(cell);
}

static uint8_t physical_state_of(const char *cell)
{
    uint64_t code;
    return parse_unsigned(cell, &code) && code <= PHYSICAL_TEST ? code : parse_physical_state(cell);
}

static struct port_info info_of(const struct reader *reader)
{
    const char *width = text(reader, LINK_WIDTH), *speed = text(reader, LINK_SPEED);
    unsigned named = lanes_parse(SPEED, speed);
    uint64_t lid = 0;
    parse_unsigned(text(reader, LID), &lid);
    return (struct port_info){
        .lanes = {{.active =
                       lanes_parse(WIDTH, width) | lanes_parse(WIDTH, text_of("%sX", width).s)},
                  {.active = named ? named : speed_from_signal(strtod(speed, NULL))}},
        .state = state_of(text(reader, STATUS)),
        .physical = physical_state_of(text(reader, PHYSICAL)),
        .lid = lid <= MAX_UNICAST_LID ? lid : 0,
        .faces_host = type_of(text(reader, PEER_TYPE)) == NODE_CA,
    };
}

/* UFM sums what it polls, so a counter is narrow only if it is stuck at a narrow one's limit. */
static void widen(const struct csv_table *table, struct counter_sample *sample)
{
    FOR_EACH_COUNTER (counter, sample->narrow.present) {
        if (table->wide[counter] != NO_COLUMN ||
            sample->narrow.value[counter] == counter_narrow_limit(counter))
            continue;
        sample->wide.value[counter] = sample->narrow.value[counter];
        sample->wide.present |= COUNTER_BIT(counter);
        sample->narrow.present &= ~COUNTER_BIT(counter);
    }
}

static void parse_row(struct reader *reader, struct snapshot *snapshot, micros time)
{
    struct import *import = reader->import;
    struct reading sample = {READING_COUNTERS, time, .counters = {{0}}};
    struct port_key peer;
    struct node_info node = node_of(reader);
    struct port_info info = info_of(reader);
    key_of(reader, GUID, PORT, NAME, &sample.key);
    csv_table_counters(&reader->table, &sample.counters);
    widen(&reader->table, &sample.counters);
    snapshot->wall = MAX(snapshot->wall, time);

    import_add_node(import, snapshot, sample.key.guid, &node, text(reader, NAME));
    import_add(import, snapshot, &(struct reading){READING_PORT, 0, sample.key, .port = info});
    /* A switch's LID is its port 0's. */
    if (node.type == NODE_SWITCH && info.lid)
        import_add(
            import, snapshot,
            &(struct reading){READING_PORT, 0, {sample.key.guid}, .port = {.lid = info.lid}});
    if (key_of(reader, PEER_GUID, PEER_PORT, PEER_NAME, &peer)) {
        struct node_info peer_node = {.type = type_of(text(reader, PEER_TYPE))};
        import_add_node(import, snapshot, peer.guid, &peer_node, text(reader, PEER_NAME));
        import_add(import, snapshot, &(struct reading){READING_LINK, 0, sample.key, .peer = peer});
    }
    if (strchr(text(reader, LABEL), '/'))
        import_add_text(import, snapshot, sample.key, PANEL_LABEL, text(reader, LABEL));
    import_add(import, snapshot, &sample);
}

static bool is_heading(const struct csv_table *table)
{
    bool keyed = csv_table_column(table, field_names[GUID]) != NO_COLUMN &&
                 csv_table_column(table, field_names[PORT]) != NO_COLUMN;
    return table->headings.count >= 3 && (table->counter_columns || keyed);
}

static void list_other_columns(struct reader *reader)
{
    const struct csv_table *table = &reader->table;
    for (int column = 0; (size_t)column < table->headings.count; column++) {
        bool is_known = !*table->headings.items[column];
        for (int field = 0; field < FIELD_COUNT; field++)
            is_known |= reader->column[field] == column;
        for (int counter = 0; counter < COUNTER_COUNT; counter++)
            is_known |= table->narrow[counter] == column || table->wide[counter] == column;
        if (!is_known)
            text_join(&reader->import->unknown_columns, ", ", csv_table_text(table, column));
    }
}

static bool seek_heading(struct reader *reader, bool needs_port)
{
    struct text_file *file = &reader->import->file;
    struct csv_table *table = &reader->table;
    file->at = file->line = 0;
    for (char *line; (line = text_file_next(file)) && file->line <= TITLE_LINES;) {
        csv_table_parse_headings(table, line);
        if (is_heading(table) && !prompt_command(line) &&
            (!needs_port || csv_table_column(table, field_names[PORT]) != NO_COLUMN))
            return true;
    }
    return false;
}

static bool find_headings(struct reader *reader)
{
    struct text_file *file = &reader->import->file;
    /* A sentence above the table may name counters too. */
    if (!seek_heading(reader, true))
        seek_heading(reader, false);
    reader->import->has_counter_columns |= reader->table.counter_columns > 0;
    for (int field = 0; field < FIELD_COUNT; field++)
        reader->column[field] = csv_table_column(&reader->table, field_names[field]);
    list_other_columns(reader);
    reader->port_heading = text_of("%s", text(reader, PORT));

    if (reader->column[PORT] == NO_COLUMN)
        return text_file_fail(file, "this looks like UFM counters, but there is no port column "
                                    "(port_num, Port_Number or Port)");
    if (reader->column[GUID] == NO_COLUMN && reader->column[NAME] == NO_COLUMN)
        return text_file_fail(
            file,
            "this looks like UFM counters, but there is no node_guid column, nor a DeviceName");
    return reader->table.counter_columns ||
           text_file_fail(file, "this looks like UFM counters, but no column is a known counter, "
                                "such as PortXmitWait or XmitPkts");
}

static bool count_visits(struct reader *reader)
{
    struct import *import = reader->import;
    size_t kept = 0;
    FOR_EACH (row, &reader->rows) {
        import->file.line = row->line + 1;
        /* Among dated rows, there is no telling which poll it belongs to. */
        if (reader->is_dated && !row->time) {
            import_skip_line(import);
            continue;
        }
        row->visits = u64_map_get(&reader->visits, key_digest(row->key));
        if (!row->visits)
            u64_map_put(&reader->visits, key_digest(row->key), row->visits = NEW(struct visits));
        row->visits->count++;
        reader->most_visits = MAX(reader->most_visits, row->visits->count);
        reader->rows.items[kept++] = *row;
        if (reader->most_visits * reader->visits.count > MOST_SAMPLES ||
            reader->most_visits > MOST_POLLS)
            return text_file_fail(&import->file,
                                  "more than the limit of %d polls, or %d ports times polls; keep "
                                  "the polls of interest",
                                  MOST_POLLS, MOST_SAMPLES);
    }
    reader->rows.count = kept;
    return true;
}

static bool ends_with_counter(const struct csv_table *table)
{
    int last = (int)table->headings.count - 1;
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        if (table->narrow[counter] == last || table->wide[counter] == last)
            return true;
    return false;
}

/* A prompt or a greeting below the table has no cell that is a number. */
static bool has_number(const struct csv_table *table)
{
    for (int column = 0; (size_t)column < table->starts.count; column++) {
        const char *cell = csv_table_text(table, column);
        if (isdigit((unsigned char)*cell) && !cell[strspn(cell, "0123456789abcdefxABCDEF.+")])
            return true;
    }
    return false;
}

static bool survey(struct reader *reader)
{
    struct text_file *file = &reader->import->file;
    size_t at = file->at;
    for (const char *line; (line = text_file_next(file)); at = file->at) {
        struct row row = {at, file->line - 1};
        if (line_is_blank(line) || *line == '#')
            continue;
        bool whole = csv_table_parse_row(&reader->table, line);
        if (!whole && !has_number(&reader->table))
            continue;
        if (!whole && file->cut_line && reader->table.starts.count > 1)
            return text_file_fail(file, "cut off: the last row has %zu of %zu cells",
                                  reader->table.starts.count, reader->table.headings.count);
        if (whole && file->cut_line && reader->rows.count && ends_with_counter(&reader->table))
            reader->import->may_be_cut = true;
        if (whole && !strcmp(text(reader, PORT), reader->port_heading.s))
            continue; /* each poll that was appended has the headings again */
        if (!whole || !key_of(reader, GUID, PORT, NAME, &row.key)) {
            import_skip_line(reader->import);
        } else if (row.key.port) {
            row.time = time_of(reader);
            reader->is_dated |= row.time != 0;
            VECTOR_ADD(&reader->rows, row);
        }
    }
    return count_visits(reader);
}

/* Polls may come in any order. Each port's last sample is of the last poll, and so on back. */
static void parse_rows(struct reader *reader)
{
    struct import *import = reader->import;
    size_t first_snapshot = import->snapshots.count;
    sort_list order = {0};
    for (size_t i = 0; i < MAX(reader->most_visits, 1); i++)
        import_snapshot(import)->is_low_priority = true;
    FOR_EACH (row, &reader->rows)
        VECTOR_ADD(&order, (struct sort_item){row->time, row});
    sort_list_sort(&order);
    for (size_t i = 0; i < order.count; i++) {
        const struct row *row = order.items[i].item;
        import->file.at = row->at;
        import->file.line = row->line;
        csv_table_parse_row(&reader->table, text_file_next(&import->file));
        size_t poll = reader->most_visits - row->visits->count + row->visits->seen++;
        parse_row(reader, import->snapshots.items[first_snapshot + poll], row->time);
    }
    free(order.items);
}

static bool read_counters(struct import *import)
{
    struct reader reader = {.import = import};
    csv_table_init(&reader.table, &import->file, &import->unreadable_values);
    bool ok = find_headings(&reader) && survey(&reader);
    if (ok)
        parse_rows(&reader);
    csv_table_release(&reader.table);
    u64_map_free_with_values(&reader.visits);
    free(reader.rows.items);
    return ok;
}

static bool recognises(char *line, long number)
{
    struct csv_table table;
    if (number > TITLE_LINES)
        return false;
    csv_table_init(&table, NULL, NULL);
    csv_table_parse_headings(&table, line);
    bool recognised = is_heading(&table);
    csv_table_release(&table);
    return recognised;
}

const struct file_kind ufm_file = {recognises, read_counters, .resembles_prose = true};
