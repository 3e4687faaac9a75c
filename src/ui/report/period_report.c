#include "ui/report/period_report.h"

#include "core/model/names.h"
#include "ui/report/json_ports.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DATE_LENGTH = sizeof "2000-01-01" - 1, MOST_LESSER_LINKS = 10 };

static struct text length_text(micros span)
{
    if (span < 2 * HOUR)
        return text_duration(span);
    if (span < 2 * DAY)
        return text_of("%.1f h", (double)span / HOUR);
    return text_of("%.1f days", (double)span / DAY);
}

struct text period_length_text(const struct period *period)
{
    micros length = period->now - period->began;
    struct text text = length_text(length);
    if (!period->gaps)
        return text;
    /* It is rounded down, so that a period with a gap never shows 100%. */
    double percent = floor(1000.0 * (double)period->watched / (double)length) / 10;
    if (percent > 0)
        text_add(&text, ", of which %g%% was watched", percent);
    else
        text_add(&text, ", of which only %s was watched", length_text(period->watched).s);
    text_add(&text, " (%s, %s in all)", text_count(period->gaps, "gap").s,
             length_text(length - period->watched).s);
    return text;
}

enum time_form period_time_form(const struct period *period)
{
    struct text first = format_wall(period_wall(period, period->began), WITH_DATE);
    struct text last = format_wall(period_wall(period, period->now), WITH_DATE);
    if (strncmp(first.s, last.s, DATE_LENGTH) != 0)
        return WITH_DATE;
    return TIME_ALONE;
}

static struct text time_text(const struct period *period, micros time)
{
    return format_wall(period_wall(period, time), period_time_form(period));
}

struct text period_title(const struct period *period)
{
    return text_of("From %s%s to %s: %s", period->is_marked ? "the mark at " : "",
                   time_text(period, period->began).s, time_text(period, period->now).s,
                   period_length_text(period).s);
}

struct text period_episodes_text(const struct period *period, const struct finding *finding)
{
    const struct episodes *episodes = period_episodes(period, finding);
    if (!episodes || !period->sweep.wall)
        return (struct text){0};
    /* The alarm stays long after a drop, so its own times would mislead. */
    if (FINDING_BIT(finding->kind) & OUTAGE_FINDINGS)
        return (struct text){0};
    struct text first = time_text(period, episodes->first);
    struct text last = time_text(period, episodes->last);

    const char *doubt = "";
    if (episodes->last - episodes->first > episodes->duration + MINUTE)
        doubt = ", apart from gaps in watching";
    if (episodes->count == 1 && finding->ended)
        return text_of("Seen from %s to %s%s.", first.s, last.s, doubt);
    if (episodes->count == 1 && episodes->first <= period->began)
        return text_of("Seen throughout%s.", doubt);
    if (episodes->count == 1)
        return text_of("Seen since %s%s.", first.s, doubt);
    struct text text = text_of("Seen %u times since %s, for %s in all; the last ", episodes->count,
                               first.s, length_text(episodes->duration).s);
    if (finding->ended)
        text_add(&text, "ended at %s.", last.s);
    else
        text_add(&text, "is still open.");
    return text;
}

struct link_row {
    const struct period_link *link;
    const struct port *ends[2]; /* The second may be NULL. */
};

typedef VECTOR(struct link_row) link_rows;

static const struct port *find_end(const struct fabric *fabric, struct port_key key)
{
    const struct port *port = fabric_port(fabric, key);
    if (!port && fabric->reference)
        port = fabric_port(fabric->reference, key);
    return port;
}

static int worst_first(const void *left, const void *right)
{
    const struct period_link *a = ((const struct link_row *)left)->link;
    const struct period_link *b = ((const struct link_row *)right)->link;
    const uint64_t keys[][2] = {{a->episodes, b->episodes},
                                {a->drops, b->drops},
                                {a->errors, b->errors},
                                {b->first, a->first},
                                {b->id.ends[0].guid, a->id.ends[0].guid},
                                {b->id.ends[0].port, a->id.ends[0].port}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return (keys[i][0] < keys[i][1]) - (keys[i][0] > keys[i][1]);
    return 0;
}

static link_rows selected_links(const struct view_state *view_state)
{
    const struct fabric *fabric = view_state->fabric;
    link_rows rows = {0};
    FOR_EACH (each, &view_state->period->links) {
        const struct period_link *link = *each;
        bool is_selected = false;
        for (int end = 0; end < 2; end++) {
            const struct port *port = fabric_port(fabric, link->id.ends[end]);
            is_selected |= port && selection_has_link(&view_state->selection, port);
        }
        const struct port *near = find_end(fabric, link->id.ends[0]);
        const struct port *far = find_end(fabric, link->id.ends[1]);
        if (!is_selected || !near)
            continue;
        if (far && far->is_primary_end)
            VECTOR_ADD(&rows, (struct link_row){link, {far, near}});
        else
            VECTOR_ADD(&rows, (struct link_row){link, {near, far}});
    }
    if (rows.count)
        qsort(rows.items, rows.count, sizeof *rows.items, worst_first);
    return rows;
}

static bool is_up_at_end(const struct fabric *fabric, const struct link_row *row)
{
    const struct port *port = fabric_port(fabric, port_key(row->ends[0]));
    if (!port || !port_is_up(port))
        return false;
    return !row->ends[1] || port->peer == row->ends[1];
}

static const char *state_at_end(const struct fabric *fabric, const struct link_row *row)
{
    if (!is_up_at_end(fabric, row))
        return "no link";
    const struct port *port = row->ends[0];
    finding_set alarms = port->alarms;
    if (port->peer)
        alarms |= port->peer->alarms;
    if (alarms & row->link->kinds)
        return "up, alarm";
    return "up";
}

static struct text row_label(const struct link_row *row)
{
    if (row->ends[0]->plane && row->ends[0]->peer == row->ends[1])
        return link_label(row->ends[0]);
    return ends_label(row->ends[0], row->ends[1]);
}

void period_print_links(const struct view_state *view_state, struct page *page)
{
    const struct period *period = view_state->period;
    link_rows rows = selected_links(view_state);
    size_t count = 0, lesser = 0;
    int width = 0, time_width = (int)time_text(period, period->now).length;
    for (; count < rows.count; count++) {
        const struct link_row *row = &rows.items[count];
        if (!row->link->episodes && ++lesser > MOST_LESSER_LINKS)
            break;
        width = MAX(width, page_text_width(page, row_label(row).s));
    }
    if (count) {
        page_line(page);
        page_line(page);
        page_cell(page, STYLE_PLAIN, MAX(width, 4), ALIGN_LEFT, "LINK");
        page_put(page, STYLE_PLAIN,
                 "  EPISODES  DROPS      ERRORS  DISCARDS  %-*s  %-*s  AT THE END", time_width,
                 "FIRST", time_width, "LAST");
    }
    for (const struct link_row *row = rows.items; count && row < rows.items + count; row++) {
        const struct period_link *link = row->link;
        page_line(page);
        page_cell(page, STYLE_PLAIN, width, ALIGN_LEFT, row_label(row).s);
        page_put(page, STYLE_PLAIN, "  %8u %6" PRIu64 " %11" PRIu64 " %9" PRIu64 "  %s  %s  %s",
                 link->episodes, link->drops, link->errors, link->discards,
                 time_text(period, link->first).s, time_text(period, link->last).s,
                 state_at_end(view_state->fabric, row));
    }
    if (count < rows.count) {
        page_line(page);
        page_put(page, STYLE_PLAIN, "%s had errors, drops or discards, but no alarm.",
                 text_count(rows.count - count, "more link").s);
    }
    free(rows.items);
}

static void put_link(struct json *json, const struct view_state *view_state,
                     const struct link_row *row)
{
    const struct period_link *link = row->link;
    json_begin_object(json, NULL);
    json_put_port_name(json, row->ends[0]);
    json_put_port(json, "peer", row->ends[1]);
    json_put(json, "episodes", value_whole(link->episodes));
    json_put(json, "drops", value_whole(link->drops));
    json_put(json, "errors", value_whole(link->errors));
    json_put(json, "discards", value_whole(link->discards));
    json_put(json, "first", value_seconds(period_wall(view_state->period, link->first)));
    json_put(json, "last", value_seconds(period_wall(view_state->period, link->last)));
    json_put(json, "up", value_bool(is_up_at_end(view_state->fabric, row)));
    json_end_object(json);
}

void period_put_json(struct json *json, const struct view_state *view_state)
{
    const struct period *period = view_state->period;
    link_rows rows = selected_links(view_state);
    json_begin_object(json, "period");
    json_put(json, "began", value_seconds(period_wall(period, period->began)));
    json_put(json, "seconds", value_real(to_seconds(period->now - period->began)));
    json_put(json, "covered_seconds", value_real(to_seconds(period->watched)));
    json_put(json, "gaps", value_whole(period->gaps));
    json_begin_list(json, "links");
    FOR_EACH (row, &rows)
        put_link(json, view_state, row);
    json_end_list(json);
    json_end_object(json);
    free(rows.items);
}

void period_put_episodes(struct json *json, const struct period *period,
                         const struct finding *finding)
{
    const struct episodes *episodes = period_episodes(period, finding);
    if (!episodes)
        return;
    json_put(json, "episodes", value_whole(episodes->count));
    json_put(json, "first", value_seconds(period_wall(period, episodes->first)));
    json_put(json, "seconds", value_real(to_seconds(episodes->duration)));
}
