#include "store/history/reader.h"

#include "store/history/schema.h"
#include "store/history/series_reader.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct reader {
    struct database *database;
    struct history_records *records;
    struct u64_map links; /* by their number in the database */
};

/* The first column of each row that these take is the link's number. */
typedef void row_taker(struct link_records *link, sqlite3_stmt *row);

static void take_end(struct link_records *link, sqlite3_stmt *row)
{
    struct link_end *end = &link->ends[sqlite3_column_int(row, 1) != 0];
    end->key = column_key(row, 2);
    text_clean(end->label, sizeof end->label, column_text(row, 4));
    text_clean(end->name, sizeof end->name, column_text(row, 5));
    text_clean(end->host, sizeof end->host, column_text(row, 6));
    text_clean(end->panel, sizeof end->panel, column_text(row, 7));
    text_clean(end->rack, sizeof end->rack, column_text(row, 8));
    if (!end->label[0])
        text_copy(end->label, sizeof end->label,
                  text_of("%s/%u", text_guid(end->key.guid).s, end->key.port).s);
}

static void take_cable(struct link_records *link, sqlite3_stmt *row)
{
    struct cable_record cable = {column_time(row, 1), sqlite3_column_int(row, 2) != 0};
    text_clean(cable.serial, sizeof cable.serial, column_text(row, 3));
    VECTOR_ADD(&link->cables, cable);
}

static void take_errors(struct link_records *link, sqlite3_stmt *row)
{
    micros since = column_time(row, 1), until = column_time(row, 2);
    int64_t count = sqlite3_column_int64(row, 3);
    VECTOR_ADD(&link->errors, (struct error_record){since, MAX(since, until), MAX(count, 0),
                                                    sqlite3_column_int(row, 4) != 0});
}

static void take_outage(struct link_records *link, sqlite3_stmt *row)
{
    micros since = column_time(row, 1), until = column_until(row, 2);
    int count = sqlite3_column_int(row, 3);
    VECTOR_ADD(&link->outages,
               (struct outage_record){since, MAX(since, until), CLAMP(count, 0, UINT16_MAX),
                                      outage_cause_of_word(column_text(row, 4))});
}

static void take_episode(struct link_records *link, sqlite3_stmt *row)
{
    micros since = column_time(row, 1), until = column_until(row, 2);
    int kind = finding_kind_named(column_text(row, 3)), side = sqlite3_column_int(row, 5);
    bool is_error = !strcmp(column_text(row, 4), severity_name(SEVERITY_ERROR));
    if (kind >= 0)
        VECTOR_ADD(&link->episodes,
                   (struct episode_record){since, MAX(since, until), kind,
                                           is_error ? SEVERITY_ERROR : SEVERITY_WARNING,
                                           CLAMP(side, EITHER_END, 1)});
}

static void take_pass(struct link_records *link, sqlite3_stmt *row)
{
    VECTOR_ADD(&link->passes, column_time(row, 1));
}

static void take_rows(struct reader *reader, sqlite3_stmt *row, row_taker *take)
{
    while (database_next(reader->database, row)) {
        struct link_records *link = u64_map_get(&reader->links, sqlite3_column_int64(row, 0));
        if (link)
            take(link, row);
    }
}

static void read_links(struct reader *reader)
{
    struct database *database = reader->database;
    struct history_records *records = reader->records;
    /* The map points into the list, which must therefore not move. */
    size_t count = database_integer(database, "SELECT count(*) FROM links", NULL, 0);
    VECTOR_RESERVE(&records->links, count);
    sqlite3_stmt *row = database_select(
        database, "SELECT id, first_seen, retired FROM links WHERE id IN (SELECT link FROM ends)",
        NULL, 0);
    while (database_next(database, row)) {
        if (records->links.count == count)
            continue;
        struct link_records *link = &records->links.items[records->links.count++];
        *link = (struct link_records){.first_seen = column_time(row, 1),
                                      .retired = column_time(row, 2)};
        u64_map_put(&reader->links, sqlite3_column_int64(row, 0), link);
    }
    take_rows(
        reader,
        database_select(database,
                        "SELECT link, side, guid, port, label, node, host, panel, rack FROM ends",
                        NULL, 0),
        take_end);
    take_rows(reader,
              database_select(
                  database, "SELECT link, since, side, serial FROM cables ORDER BY since", NULL, 0),
              take_cable);
}

static void read_faults(struct reader *reader, micros since)
{
    static const struct {
        const char *sql;
        row_taker *take;
    } tables[] = {
        {"SELECT link, since, until, count, side FROM errors WHERE until >= ?1 ORDER BY since",
         take_errors},
        {"SELECT link, since, until, count, cause FROM outages"
         " WHERE until IS NULL OR until >= ?1 ORDER BY since",
         take_outage},
        {"SELECT link, since, until, kind, severity, side FROM episodes"
         " WHERE until IS NULL OR until >= ?1 ORDER BY since",
         take_episode},
        {"SELECT link, time FROM passes WHERE time >= ?1 ORDER BY time", take_pass}};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        take_rows(reader,
                  database_select(reader->database, tables[i].sql, SQL_VALUES(SQL_INTEGER(since))),
                  tables[i].take);
}

static void read_reboots(struct reader *reader, micros since)
{
    sqlite3_stmt *row = database_select(
        reader->database, "SELECT host, since, until FROM reboots WHERE until >= ?1 ORDER BY since",
        SQL_VALUES(SQL_INTEGER(since)));
    while (database_next(reader->database, row)) {
        struct reboot_record reboot = {"", column_time(row, 1), column_time(row, 2)};
        text_clean(reboot.host, sizeof reboot.host, column_text(row, 0));
        VECTOR_ADD(&reader->records->reboots, reboot);
    }
}

/* Stretches overlap where the clock was set back. */
static void read_watched(struct reader *reader)
{
    micros end = 0;
    sqlite3_stmt *row = database_select(reader->database,
                                        "SELECT since, until FROM watched ORDER BY since", NULL, 0);
    while (database_next(reader->database, row)) {
        struct stretch stretch = {column_time(row, 0), column_time(row, 1)};
        stretch.since = MAX(stretch.since, end);
        if (stretch.until >= stretch.since)
            VECTOR_ADD(&reader->records->watched, stretch);
        end = MAX(end, stretch.until);
    }
}

bool history_exists(const char *folder)
{
    return access(database_path(folder).s, F_OK) == 0;
}

bool history_read(const char *folder, micros since, micros until, struct history_records *records,
                  struct text *error)
{
    struct database database;
    struct reader reader = {&database, records};
    micros from = MAX(MIN(since, until - HISTORY_LOOKBACK), 0);
    /* A database has no tables in the moment of its making. */
    if (database_open_to_read(&database, folder) && database.version) {
        database_run(&database, "BEGIN", NULL, 0);
        read_links(&reader);
        read_faults(&reader, from);
        read_reboots(&reader, from);
        read_watched(&reader);
        series_read(&database, &reader.links, (struct stretch){from, until});
    }
    database_close(&database);
    u64_map_free(&reader.links);
    if (database.state == DATABASE_DAMAGED)
        return fail_with(error, "%s. The recorder sets it aside when it next starts",
                         database.error.s);
    return database.state == DATABASE_SOUND || fail_with(error, "%s", database.error.s);
}

static void give_link(const struct link_records *link, struct entry_sink sink)
{
    struct link_id id = {{link->ends[0].key, link->ends[1].key}};
    sink.accept(sink.context, &(struct entry){ENTRY_LINK, id});
    FOR_EACH (cable, &link->cables)
        sink.accept(sink.context, &(struct entry){ENTRY_CABLE, id, .cable = *cable});
    FOR_EACH (outage, &link->outages)
        sink.accept(sink.context, &(struct entry){ENTRY_OUTAGE, id, .outage = *outage});
    FOR_EACH (episode, &link->episodes)
        sink.accept(sink.context, &(struct entry){ENTRY_EPISODE, id, .episode = *episode});
}

static void give_totals(struct database *database, struct entry_sink sink)
{
    sqlite3_stmt *row = database_select(
        database, "SELECT guid, port, time, uncounted_drops, " COUNTER_COLUMNS " FROM counters",
        NULL, 0);
    while (database_next(database, row)) {
        struct entry entry = {ENTRY_TOTALS, .totals = {column_key(row, 0), column_time(row, 2),
                                                       (uint16_t)sqlite3_column_int(row, 3)}};
        int column = 4;
        FOR_EACH_COUNTER (counter, REMEMBERED_COUNTERS)
            entry.totals.value[counter] = sqlite3_column_int64(row, column++);
        sink.accept(sink.context, &entry);
    }
}

bool history_read_last_state(struct database *database, struct entry_sink sink)
{
    struct history_records records = {0};
    struct reader reader = {database, &records};
    read_watched(&reader);
    if (records.watched.count)
        sink.accept(sink.context,
                    &(struct entry){ENTRY_WATCHED,
                                    .watched = records.watched.items[records.watched.count - 1]});
    read_links(&reader);
    read_faults(&reader, NEVER);
    FOR_EACH (link, &records.links)
        if (!link->retired && link->ends[0].key.guid)
            give_link(link, sink);
    give_totals(database, sink);
    u64_map_free(&reader.links);
    history_records_release(&records);
    return database->state == DATABASE_SOUND;
}
