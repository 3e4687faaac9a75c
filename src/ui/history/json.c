/* The history as one JSON object. */
#include "core/history/wording.h"
#include "ui/history/history_report.h"
#include "ui/report/json_writer.h"

static struct value text_or_null(const char *text)
{
    return value_text(*text ? text : NULL);
}

static void put_time(struct json *json, const char *key, micros wall)
{
    json_put(json, key, value_seconds(wall));
}

static void put_end(struct json *json, const struct link_end *end)
{
    json_put(json, "guid", value_word(text_guid(end->key.guid).s));
    json_put(json, "port", value_whole(end->key.port));
    json_put(json, "name", value_text(end->name));
    json_put(json, "host", text_or_null(end->host));
    json_put(json, "panel", text_or_null(end->panel));
    json_put(json, "rack", text_or_null(end->rack));
}

static void put_forecast(struct json *json, const struct link_row *row)
{
    const struct forecast *forecast = &row->forecast;
    if (!forecast->series) {
        json_put(json, "days_to_limit", NULL_VALUE);
        json_put(json, "extrapolation", NULL_VALUE);
        return;
    }
    json_put(json, "days_to_limit", value_real(round(forecast->days * 100) / 100));
    json_begin_object(json, "extrapolation");
    json_put(json, "of", value_word(series_name(forecast->series).s));
    json_put(json, "at", value_text(row->link->ends[forecast->series->end].label));
    put_time(json, "since", forecast->since);
    json_put(json, "first", value_real(forecast->first));
    json_put(json, "last", value_real(forecast->last));
    json_put(json, "limit", value_real(forecast->limit));
    json_end_object(json);
}

static void put_link(struct json *json, const struct assessment *assessment,
                     const struct link_row *row)
{
    json_begin_object(json, NULL);
    put_end(json, row->near);
    if (row->far->key.guid) {
        json_begin_object(json, "peer");
        put_end(json, row->far);
        json_end_object(json);
    } else {
        json_put(json, "peer", NULL_VALUE);
    }
    json_put(json, "subnet", text_or_null(row->subnet->subnet));
    json_put(json, "drops", value_whole(row->drops));
    json_put(json, "errors", value_whole(row->errors));
    json_put(json, "episodes", value_whole(row->episodes));
    json_put(json, "down_seconds", value_whole(row->downtime / SECOND));
    json_put(json, "down", value_bool(row->is_down));
    json_put(json, "symbol_ratio", value_real(row->symbol_ratio));
    json_put(json, "trend", value_word(trend_name(row->trend)));
    json_put(json, "action", value_word(link_action_name(row->action)));
    json_put(json, "suspect", value_word(suspect_name(row->suspect)));
    json_put(json, "serial", text_or_null(row->serial));
    json_begin_list(json, "earlier_serials");
    FOR_EACH (serial, &row->earlier_serials)
        json_put(json, NULL, value_text(*serial));
    json_end_list(json);
    put_forecast(json, row);
    put_time(json, "last_fault", row->last_fault);
    put_time(json, "replaced", row->replaced);
    put_time(json, "verified", row->verified);
    json_put(json, "days", value_word(day_marks_text(assessment, row, 1).s));
    json_put(json, "reason", value_text(row->reason));
    json_end_object(json);
}

static void put_host(struct json *json, const struct host_row *row)
{
    json_begin_object(json, NULL);
    json_put(json, "host", value_text(row->name));
    json_put(json, "action", value_word(host_action_name(row->action)));
    json_put(json, "rack", text_or_null(row->rack));
    json_put(json, "reboots", value_whole(row->reboots));
    put_time(json, "clean_since", row->clean_since);
    json_put(json, "reason", value_text(row->reason));
    json_end_object(json);
}

static void put_command(void *json, const char *line)
{
    json_put(json, NULL, value_text(line));
}

void history_json(const struct assessment *assessment, FILE *out)
{
    struct json json = json_start();
    json_begin_object(&json, NULL);
    put_time(&json, "since", assessment->since);
    put_time(&json, "until", assessment->until);
    json_put(&json, "covered_seconds", value_whole((assessment->covered + SECOND / 2) / SECOND));
    put_time(&json, "last_watched", assessment->last_watched);
    json_put(&json, "link_count", value_whole(assessment->link_count));
    json_put(&json, "summary", value_text(assessment_headline(assessment).s));
    json_begin_list(&json, "links");
    FOR_EACH (row, &assessment->links) {
        put_link(&json, assessment, row);
        buffer_spill(&json.buffer, out);
    }
    json_end_list(&json);
    json_begin_list(&json, "hosts");
    FOR_EACH (row, &assessment->hosts)
        put_host(&json, row);
    json_end_list(&json);
    json_begin_list(&json, "commands");
    assessment_commands(assessment, HOST_DRAIN, put_command, &json);
    assessment_commands(assessment, HOST_RETURN, put_command, &json);
    json_end_list(&json);
    json_end_object(&json);
    json_finish(&json, out);
}
