#include "store/history/writer.h"

#include "store/history/prune.h"
#include "store/history/schema.h"

#include <math.h>
#include <stdlib.h>

struct written_link {
    int64_t id;
    int64_t changed_day[2]; /* the day whose mean each end has yet to store, or 0 */
    bool is_listed;
};

#define RUN(sql, ...) database_run(&writer->database, sql, SQL_VALUES(__VA_ARGS__))

static int64_t add_link(struct history_writer *writer, struct link_id id, const char *ends)
{
    RUN("INSERT INTO links (ends) VALUES (?1)", SQL_TEXT(ends));
    int64_t row = sqlite3_last_insert_rowid(writer->database.connection);
    for (int side = 0; side < 2 && id.ends[side].guid; side++)
        RUN("INSERT OR REPLACE INTO ends (link, side, guid, port) VALUES (?1, ?2, ?3, ?4)",
            SQL_INTEGER(row), SQL_INTEGER(side), SQL_TEXT(text_guid(id.ends[side].guid).s),
            SQL_INTEGER(id.ends[side].port));
    return row;
}

static struct written_link *link_of(struct history_writer *writer, struct link_id id)
{
    uint64_t digest = DIGEST(id.ends[0].guid, id.ends[0].port, id.ends[1].guid, id.ends[1].port);
    struct written_link *link = u64_map_get(&writer->links, digest);
    if (link)
        return link;
    struct text ends = {0};
    for (int side = 0; side < 2 && id.ends[side].guid; side++)
        text_join(&ends, " ",
                  text_of("%s/%u", text_guid(id.ends[side].guid).s, id.ends[side].port).s);
    link = NEW(struct written_link);
    link->id = database_integer(&writer->database, "SELECT id FROM links WHERE ends = ?1",
                                SQL_VALUES(SQL_TEXT(ends.s)));
    if (!link->id)
        link->id = add_link(writer, id, ends.s);
    u64_map_put(&writer->links, digest, link);
    return link;
}

static struct sql_value link_value(struct history_writer *writer, const struct entry *entry)
{
    return SQL_INTEGER(link_of(writer, entry->link)->id);
}

static struct sql_value until_value(micros until)
{
    return until == NEVER ? SQL_REAL(NAN) : SQL_INTEGER(until);
}

static void write_link(struct history_writer *writer, const struct entry *entry)
{
    struct sql_value link = link_value(writer, entry), seen = SQL_INTEGER(entry->description.seen);
    RUN("UPDATE links SET first_seen = min(coalesce(first_seen, ?2), ?2) WHERE id = ?1", link,
        seen);
    RUN("UPDATE links SET described = ?2, retired = NULL"
        " WHERE id = ?1 AND NOT (?3 AND coalesce(described, 0) > ?2)",
        link, seen, SQL_INTEGER(writer->is_of_past));
    if (!sqlite3_changes(writer->database.connection))
        return;
    for (int side = 0; side < 2; side++) {
        const struct link_end *end = &entry->description.ends[side];
        if (end->label[0] || end->name[0])
            RUN("UPDATE ends SET label = ?3, node = ?4, host = nullif(?5, ''),"
                " panel = nullif(?6, ''), rack = nullif(?7, '') WHERE link = ?1 AND side = ?2",
                link, SQL_INTEGER(side), SQL_TEXT(end->label), SQL_TEXT(end->name),
                SQL_TEXT(end->host), SQL_TEXT(end->panel), SQL_TEXT(end->rack));
    }
}

static void write_retired(struct history_writer *writer, const struct entry *entry)
{
    RUN("UPDATE links SET retired = ?2 WHERE id = ?1 AND NOT (?3 AND coalesce(described, 0) > ?2)",
        link_value(writer, entry), SQL_INTEGER(entry->time), SQL_INTEGER(writer->is_of_past));
}

/* Only a change of serial is kept, in whatever order its readings come. */
static void write_cable(struct history_writer *writer, const struct entry *entry)
{
    const struct sql_value values[] = {link_value(writer, entry), SQL_INTEGER(entry->cable.end),
                                       SQL_INTEGER(entry->cable.since),
                                       SQL_TEXT(entry->cable.serial)};
    database_run(
        &writer->database,
        "INSERT OR REPLACE INTO cables SELECT ?1, ?2, ?3, ?4 WHERE ?4 IS NOT (SELECT serial"
        " FROM cables WHERE link = ?1 AND side = ?2 AND since <= ?3 ORDER BY since DESC)",
        values, COUNT_OF(values));
    database_run(&writer->database,
                 "DELETE FROM cables WHERE link = ?1 AND side = ?2 AND serial = ?4 AND since ="
                 " (SELECT min(since) FROM cables WHERE link = ?1 AND side = ?2 AND since > ?3)",
                 values, COUNT_OF(values));
}

static void write_errors(struct history_writer *writer, const struct entry *entry)
{
    const struct error_record *errors = &entry->errors;
    RUN("INSERT OR REPLACE INTO errors VALUES (?1, ?2, ?3, ?4, ?5)", SQL_INTEGER(errors->first),
        link_value(writer, entry), SQL_INTEGER(errors->end), SQL_INTEGER(errors->last),
        SQL_INTEGER(MIN(errors->count, INT64_MAX)));
}

static void write_outage(struct history_writer *writer, const struct entry *entry)
{
    const struct outage_record *outage = &entry->outage;
    RUN("INSERT OR REPLACE INTO outages VALUES (?1, ?2, ?3, ?4, ?5)", SQL_INTEGER(outage->since),
        link_value(writer, entry), until_value(outage->until), SQL_INTEGER(outage->count),
        SQL_TEXT(outage_cause_word(outage->cause)));
}

/* An episode that a recorder has resumed is in the old recordings too, which end before it. */
static void write_episode(struct history_writer *writer, const struct entry *entry)
{
    const struct episode_record *episode = &entry->episode;
    RUN("INSERT INTO episodes VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
        " ON CONFLICT (since, link, side, kind) DO UPDATE SET"
        " until = CASE WHEN ?7 THEN max(until, ?5) ELSE ?5 END,"
        " severity = CASE severity WHEN 'error' THEN severity ELSE ?6 END",
        SQL_INTEGER(episode->since), link_value(writer, entry), SQL_INTEGER(episode->end),
        SQL_TEXT(finding_types[episode->kind].name), until_value(episode->until),
        SQL_TEXT(severity_name(episode->severity)), SQL_INTEGER(writer->is_of_past));
}

#define MEAN(column) ", round(avg(" #column "))"

static void write_daily_mean(struct history_writer *writer, struct written_link *link, int side)
{
    /* Naming each hour spares a search through the day's rows of all other links. */
    // clang-format off
    if (link->changed_day[side])
        RUN("INSERT OR REPLACE INTO daily SELECT ?1, ?2, ?3, avg(raw), avg(effective), avg(symbol)"
            MEAN(rx1) MEAN(rx2) MEAN(rx3) MEAN(rx4) MEAN(tx1) MEAN(tx2) MEAN(tx3) MEAN(tx4)
            MEAN(temperature) " FROM hourly WHERE link = ?2 AND side = ?3 AND hour IN"
            " (WITH hours (n) AS (SELECT ?1 * 24 UNION ALL SELECT n + 1 FROM hours LIMIT 24)"
            " SELECT n FROM hours)",
            SQL_INTEGER(link->changed_day[side]), SQL_INTEGER(link->id), SQL_INTEGER(side));
    // clang-format on
    link->changed_day[side] = 0;
}

static void write_limits(struct history_writer *writer, int64_t link, const struct gauges *gauges)
{
    const float *low = gauges->low, *high = gauges->high;
    RUN("UPDATE ends SET effective_limit = coalesce(?3, effective_limit),"
        " symbol_limit = coalesce(?4, symbol_limit),"
        " rx_low = coalesce(?5, rx_low), rx_high = coalesce(?6, rx_high),"
        " tx_low = coalesce(?7, tx_low), tx_high = coalesce(?8, tx_high),"
        " temperature_low = coalesce(?9, temperature_low),"
        " temperature_high = coalesce(?10, temperature_high) WHERE link = ?1 AND side = ?2",
        SQL_INTEGER(link), SQL_INTEGER(gauges->end), SQL_REAL(high[GAUGE_EFFECTIVE_RATIO]),
        SQL_REAL(high[GAUGE_SYMBOL_RATIO]), SQL_REAL(low[GAUGE_RX_POWER]),
        SQL_REAL(high[GAUGE_RX_POWER]), SQL_REAL(low[GAUGE_TX_POWER]),
        SQL_REAL(high[GAUGE_TX_POWER]), SQL_REAL(low[GAUGE_TEMPERATURE]),
        SQL_REAL(high[GAUGE_TEMPERATURE]));
}

/* The planes of a cable share a row, which has the worst of their ratios. */
#define WORST(column)                                                                            \
#column " = coalesce(max(" #column ", excluded." #column "), " #column ", excluded." #column \
            "), "
#define LATEST(column) #column " = coalesce(excluded." #column ", " #column ")"

static void write_gauges(struct history_writer *writer, const struct entry *entry)
{
    enum { KEYS = 3 };
    const struct gauges *gauges = &entry->gauges;
    struct written_link *link = link_of(writer, entry->link);
    struct sql_value values[KEYS + SLOT_COUNT] = {SQL_INTEGER(gauges->time / HOUR),
                                                  SQL_INTEGER(link->id), SQL_INTEGER(gauges->end)};
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        double value = gauges->value[slot];
        values[KEYS + slot] = SQL_REAL(slot_is_scaled(slot) ? round(value * GAUGE_SCALE) : value);
    }
    // clang-format off
    database_run(&writer->database,
                 "INSERT INTO hourly VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
                 " ON CONFLICT (hour, link, side) DO UPDATE SET "
                 WORST(raw) WORST(effective) WORST(symbol)
                 LATEST(rx1) ", " LATEST(rx2) ", " LATEST(rx3) ", " LATEST(rx4) ", "
                 LATEST(tx1) ", " LATEST(tx2) ", " LATEST(tx3) ", " LATEST(tx4) ", "
                 LATEST(temperature),
                 values, COUNT_OF(values));
    // clang-format on
    if (link->changed_day[gauges->end] != gauges->time / DAY)
        write_daily_mean(writer, link, gauges->end);
    link->changed_day[gauges->end] = gauges->time / DAY;
    write_limits(writer, link->id, gauges);
    if (!link->is_listed)
        VECTOR_ADD(&writer->changed_days, link);
    link->is_listed = true;
}

static void write_pass(struct history_writer *writer, const struct entry *entry)
{
    RUN("INSERT OR IGNORE INTO passes VALUES (?1, ?2)", SQL_INTEGER(entry->time),
        link_value(writer, entry));
}

static void write_reboot(struct history_writer *writer, const struct entry *entry)
{
    RUN("INSERT OR REPLACE INTO reboots VALUES (?1, ?2, ?3)", SQL_INTEGER(entry->reboot.since),
        SQL_TEXT(entry->reboot.host), SQL_INTEGER(entry->reboot.until));
}

static void write_watched(struct history_writer *writer, const struct entry *entry)
{
    RUN("INSERT INTO watched VALUES (?1, ?2)"
        " ON CONFLICT (since) DO UPDATE SET until = max(until, ?2)",
        SQL_INTEGER(entry->watched.since), SQL_INTEGER(entry->watched.until));
    if (!writer->is_of_past)
        writer->now = entry->watched.until;
}

static void write_totals(struct history_writer *writer, const struct entry *entry)
{
    const struct port_totals *totals = &entry->totals;
    struct text guid = text_guid(totals->key.guid);
    struct sql_value values[4 + COUNT_OF(totals->value)] = {
        SQL_TEXT(guid.s), SQL_INTEGER(totals->key.port), SQL_INTEGER(totals->uncounted_drops),
        SQL_INTEGER(totals->time)};
    size_t count = 4;
    FOR_EACH_COUNTER (counter, REMEMBERED_COUNTERS)
        values[count++] = SQL_INTEGER(totals->value[counter]);
    database_run(
        &writer->database,
        "INSERT OR REPLACE INTO counters (guid, port, uncounted_drops, time, " COUNTER_COLUMNS
        ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        values, count);
}

#define SHIFT(table, column)                                                         \
    "UPDATE OR REPLACE " #table " SET " #column " = " #column " + ?3 WHERE " #column \
    " BETWEEN ?1 AND ?2"

static void write_clock_step(struct history_writer *writer, const struct entry *entry)
{
    static const char *const shifts[] = {
        SHIFT(links, first_seen), SHIFT(links, described), SHIFT(links, retired),
        SHIFT(cables, since),     SHIFT(passes, time),     SHIFT(counters, time),
        SHIFT(errors, since),     SHIFT(errors, until),    SHIFT(outages, since),
        SHIFT(outages, until),    SHIFT(episodes, since),  SHIFT(episodes, until),
        SHIFT(reboots, since),    SHIFT(reboots, until),   SHIFT(watched, since),
        SHIFT(watched, until)};
    for (size_t i = 0; i < COUNT_OF(shifts); i++)
        RUN(shifts[i], SQL_INTEGER(entry->clock.wrong.since), SQL_INTEGER(entry->clock.wrong.until),
            SQL_INTEGER(entry->clock.step));
}

static void accept_entry(void *context, const struct entry *entry)
{
    static void (*const writes[ENTRY_KIND_COUNT])(struct history_writer *, const struct entry *) = {
        [ENTRY_LINK] = write_link,     [ENTRY_RETIRED] = write_retired,
        [ENTRY_CABLE] = write_cable,   [ENTRY_ERRORS] = write_errors,
        [ENTRY_OUTAGE] = write_outage, [ENTRY_EPISODE] = write_episode,
        [ENTRY_GAUGES] = write_gauges, [ENTRY_PASS] = write_pass,
        [ENTRY_REBOOT] = write_reboot, [ENTRY_WATCHED] = write_watched,
        [ENTRY_TOTALS] = write_totals, [ENTRY_CLOCK_STEP] = write_clock_step};
    struct history_writer *writer = context;
    if (!writer->is_in_transaction) {
        if (writer->database.state == DATABASE_FAILED)
            writer->database.state = DATABASE_SOUND;
        database_run(&writer->database, "BEGIN IMMEDIATE", NULL, 0);
        writer->is_in_transaction = true;
    }
    if (writes[entry->kind])
        writes[entry->kind](writer, entry);
}

struct entry_sink history_writer_sink(struct history_writer *writer)
{
    return (struct entry_sink){accept_entry, writer};
}

bool history_writer_open(struct history_writer *writer, const char *folder)
{
    *writer = (struct history_writer){0};
    return database_open_to_write(&writer->database, folder) && database_upgrade(&writer->database);
}

bool history_writer_commit(struct history_writer *writer)
{
    struct database *database = &writer->database;
    FOR_EACH (link, &writer->changed_days) {
        write_daily_mean(writer, *link, 0);
        write_daily_mean(writer, *link, 1);
        (*link)->is_listed = false;
    }
    writer->changed_days.count = 0;
    if (writer->is_in_transaction)
        database_run(database, "COMMIT", NULL, 0);
    writer->is_in_transaction = false;
    if (database->state == DATABASE_SOUND)
        return true;
    sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    u64_map_free_with_values(&writer->links);
    /* On a full disk, the room that the log already has can then be used again. */
    if (database->state == DATABASE_FAILED)
        sqlite3_wal_checkpoint(database->connection, NULL);
    return false;
}

bool history_writer_prune(struct history_writer *writer)
{
    assert(!writer->is_in_transaction);
    if (writer->now / DAY == writer->pruned_day)
        return true;
    writer->pruned_day = writer->now / DAY;
    accept_entry(writer, &(struct entry){ENTRY_END});
    history_prune(&writer->database, writer->now);
    u64_map_free_with_values(&writer->links);
    return history_writer_commit(writer);
}

void history_writer_close(struct history_writer *writer)
{
    struct database *database = &writer->database;
    if (database->connection && database->state == DATABASE_SOUND) {
        sqlite3_busy_timeout(database->connection, 0);
        sqlite3_wal_checkpoint_v2(database->connection, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL,
                                  NULL);
    }
    database_close(database);
    u64_map_free_with_values(&writer->links);
    free(writer->changed_days.items);
}
