/* No label has an amount or a time in it, so that a series lasts as long as its judgement. */
#include "core/base/u64_map.h"
#include "core/history/wording.h"
#include "ui/history/history_report.h"
#include "ui/report/exposition.h"

#include <stdlib.h>

/* The most urgent come first, and the totals count the rest too. */
enum { MOST_LINK_SERIES = 100, MOST_HOST_SERIES = 200 };

struct writer {
    struct buffer buffer;
    const char *label;  /* it may be empty */
    const char *family; /* the one that is being written */
    char before;        /* the next label */
};

typedef VECTOR(const struct link_row *) link_row_list;

static void begin_family(struct writer *writer, const char *name, const char *help)
{
    writer->family = name;
    buffer_add(&writer->buffer,
               text_of("# HELP ibfabtop_%s %s\n# TYPE ibfabtop_%s gauge\n", name, help, name).s);
}

static void add_label(struct writer *writer, const char *name, const char *text)
{
    if (!text || !*text)
        return;
    exposition_add_label(&writer->buffer, writer->before, name, value_text(text));
    writer->before = ',';
}

static void begin_series(struct writer *writer)
{
    buffer_add(&writer->buffer, text_of("ibfabtop_%s", writer->family).s);
    writer->before = '{';
}

static void end_series(struct writer *writer, double value)
{
    add_label(writer, "subnet", writer->label);
    buffer_add(&writer->buffer, writer->before == ',' ? "} " : " ");
    exposition_add_number(&writer->buffer, value_real(value));
    buffer_add_char(&writer->buffer, '\n');
}

static void add_total(struct writer *writer, const char *action, size_t count)
{
    begin_series(writer);
    add_label(writer, "action", action);
    end_series(writer, (double)count);
}

static void add_totals(struct writer *writer, const struct assessment *assessment)
{
    begin_family(writer, "history_timestamp_seconds", "When the history was last judged.");
    begin_series(writer);
    end_series(writer, to_seconds(assessment->until));
    begin_family(writer, "history_links", "How many links are to be repaired, or watched.");
    for (int action = 0; action < LINK_NONE; action++)
        add_total(writer, link_action_name(action), assessment->link_totals[action]);
    begin_family(writer, "history_hosts", "How many hosts are to be drained, returned or watched.");
    for (int action = 0; action < HOST_NONE; action++)
        add_total(writer, host_action_name(action), assessment->host_totals[action]);
}

/* One series twice would make the collector drop the whole file. */
static bool is_new(struct u64_map *seen, uint64_t key)
{
    bool was_seen = u64_map_get(seen, key);
    u64_map_put(seen, key, seen);
    return !was_seen;
}

static link_row_list links_to_list(const struct assessment *assessment)
{
    link_row_list rows = {0};
    struct u64_map seen = {0};
    FOR_EACH (row, &assessment->links)
        if (row->action != LINK_NONE && rows.count < MOST_LINK_SERIES &&
            is_new(&seen, key_digest(row->near->key)))
            VECTOR_ADD(&rows, row);
    u64_map_free(&seen);
    return rows;
}

static void begin_link_series(struct writer *writer, const struct link_row *row)
{
    begin_series(writer);
    add_label(writer, "guid", text_guid(row->near->key.guid).s);
    add_label(writer, "port", text_of("%u", row->near->key.port).s);
    add_label(writer, "host", row->near->host[0] ? row->near->host : row->far->host);
    add_label(writer, "place", row->near->label);
    add_label(writer, "peer", row->far->label);
}

static struct text cause_text(const struct link_row *row)
{
    struct text cause = {0};
    if (row->is_down)
        return text_of("down");
    if (row->drops)
        text_join(&cause, ", ", "drops");
    if (row->errors)
        text_join(&cause, ", ", "errors");
    if (row->forecast.series)
        text_join(&cause, ", ", series_name(row->forecast.series).s);
    if (!cause.length)
        text_add(&cause, "%s", row->has_incident ? "an incident now" : "earlier incidents");
    return cause;
}

static void add_link_actions(struct writer *writer, const link_row_list *rows)
{
    begin_family(writer, "link_action", "A link that is to be repaired, or watched.");
    FOR_EACH (each, rows) {
        const struct link_row *row = *each;
        begin_link_series(writer, row);
        add_label(writer, "action", link_action_name(row->action));
        add_label(writer, "cause", cause_text(row).s);
        add_label(writer, "trend", trend_name(row->trend));
        add_label(writer, "suspect", suspect_name(row->suspect));
        add_label(writer, "serial", row->serial);
        add_label(writer, "rack", row->near->rack);
        end_series(writer, 1);
    }
}

static void add_forecasts(struct writer *writer, const link_row_list *rows)
{
    begin_family(writer, "link_time_to_limit_seconds",
                 "Time until the link's optical power or BER reaches its limit, by extrapolation.");
    FOR_EACH (each, rows) {
        const struct forecast *forecast = &(*each)->forecast;
        if (!forecast->series)
            continue;
        begin_link_series(writer, *each);
        add_label(writer, "of", series_name(forecast->series).s);
        end_series(writer, round(forecast->days * to_seconds(DAY)));
    }
}

static void add_host_actions(struct writer *writer, const struct assessment *assessment)
{
    struct u64_map seen = {0};
    begin_family(writer, "host_action", "A host that is to be drained, returned or watched.");
    FOR_EACH (row, &assessment->hosts) {
        if (row->action == HOST_NONE || seen.count == MOST_HOST_SERIES ||
            !is_new(&seen, digest_of(row->name, strlen(row->name))))
            continue;
        begin_series(writer);
        add_label(writer, "host", row->name);
        add_label(writer, "action", host_action_name(row->action));
        add_label(writer, "rack", row->rack);
        end_series(writer, 1);
    }
    u64_map_free(&seen);
}

void history_prometheus(const struct assessment *assessment, const char *label, FILE *out)
{
    struct writer writer = {.label = label};
    link_row_list rows = links_to_list(assessment);
    add_totals(&writer, assessment);
    add_link_actions(&writer, &rows);
    add_forecasts(&writer, &rows);
    add_host_actions(&writer, assessment);
    free(rows.items);
    buffer_finish(&writer.buffer, out);
}
