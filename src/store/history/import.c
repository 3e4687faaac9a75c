#include "store/history/import.h"

#include "store/history/writer.h"

#include <string.h>

static void put(const struct entry_sink *sink, const struct entry *entry)
{
    sink->accept(sink->context, entry);
}

static void put_series(const struct entry_sink *sink, struct link_id id,
                       const struct gauge_series *series)
{
    FOR_EACH (sample, &series->samples) {
        struct entry entry = {ENTRY_GAUGES, id, .gauges = gauges_unread(sample->time, series->end)};
        entry.gauges.value[gauge_slot(series->gauge, series->lane)] = sample->value;
        entry.gauges.low[series->gauge] = series->low;
        entry.gauges.high[series->gauge] = series->high;
        put(sink, &entry);
    }
}

static void put_link(const struct entry_sink *sink, const struct link_records *link)
{
    struct link_id id = {{link->ends[0].key, link->ends[1].key}};
    struct entry entry = {ENTRY_LINK, id, .description = {link->first_seen}};
    memcpy(entry.description.ends, link->ends, sizeof link->ends);
    put(sink, &entry);
    if (link->retired)
        put(sink, &(struct entry){ENTRY_RETIRED, id, .time = link->retired});
    FOR_EACH (cable, &link->cables)
        put(sink, &(struct entry){ENTRY_CABLE, id, .cable = *cable});
    FOR_EACH (errors, &link->errors)
        put(sink, &(struct entry){ENTRY_ERRORS, id, .errors = *errors});
    FOR_EACH (outage, &link->outages)
        put(sink, &(struct entry){ENTRY_OUTAGE, id, .outage = *outage});
    FOR_EACH (episode, &link->episodes)
        put(sink, &(struct entry){ENTRY_EPISODE, id, .episode = *episode});
    FOR_EACH (pass, &link->passes)
        put(sink, &(struct entry){ENTRY_PASS, id, .time = *pass});
    FOR_EACH (series, &link->series)
        put_series(sink, id, series);
}

bool history_write_records(const char *folder, const struct history_records *records,
                           struct text *error)
{
    struct history_writer writer;
    struct entry_sink sink = history_writer_sink(&writer);
    bool is_written = history_writer_open(&writer, folder);
    if (is_written) {
        FOR_EACH (watched, &records->watched)
            put(&sink, &(struct entry){ENTRY_WATCHED, .watched = *watched});
        FOR_EACH (link, &records->links)
            put_link(&sink, link);
        FOR_EACH (reboot, &records->reboots)
            put(&sink, &(struct entry){ENTRY_REBOOT, .reboot = *reboot});
        is_written = history_writer_commit(&writer);
    }
    history_writer_close(&writer);
    return is_written || fail_with(error, "%s", writer.database.error.s);
}
