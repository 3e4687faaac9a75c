/* This view lists what changed, the newest first. */
#include "core/model/host.h"
#include "core/model/names.h"
#include "ui/ui_state.h"
#include "ui/views/views.h"

#include <curses.h>
#include <stdlib.h>
#include <string.h>

/* A row's item is a copy of its event, with the time of day, and a number that keeps its place. */
struct event_row {
    struct event event;
    uint64_t number;
};

static const struct event *event_of(const struct row *row)
{
    return &((const struct event_row *)row->item)->event;
}

static void add_row(const struct view_state *view_state, struct table *table,
                    const struct event_row *line)
{
    const struct port *port = fabric_port(view_state->fabric, line->event.key);
    if (!port || selection_has_link(&view_state->selection, port))
        table_add(table, (struct row){port, line, line->number});
}

/* A recording lists all its events, whether they are before or after the time that is shown. */
static void collect_recorded(const struct view_state *view_state, struct table *table)
{
    size_t count = view_state->timeline->events.count;
    struct event_row *lines = table->scratch = allocate(count, sizeof *lines);
    for (size_t at = count; at--;) {
        lines[at] = (struct event_row){view_state->timeline->events.items[at], at + 1};
        add_row(view_state, table, &lines[at]);
    }
}

static void collect(const struct view_state *view_state, struct table *table)
{
    if (view_state->timeline && view_state->timeline->events.count) {
        collect_recorded(view_state, table);
        return;
    }
    const struct event_log *log = view_state->fabric->events;
    struct event_row *lines = table->scratch = allocate(EVENT_LOG_SIZE, sizeof *lines);
    const struct event *event;
    for (size_t age = 0; (event = events_get(log, age)); age++) {
        lines[age] = (struct event_row){*event, log->count - age};
        lines[age].event.wall = fabric_wall(view_state->fabric, event->time);
        add_row(view_state, table, &lines[age]);
    }
}

static double line_number(const struct view_state *view_state, const struct row *row)
{
    return (double)((const struct event_row *)row->item)->number;
}

static void print_time(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    micros wall = event_of(row)->wall,
           now = fabric_wall(view_state->fabric, view_state->fabric->now);
    cell->text = format_wall(wall, llabs(now - wall) > DAY / 2 ? WITH_WEEKDAY : TIME_ALONE);
    cell->style = wall > now ? STYLE_DIM : STYLE_PLAIN;
}

static double kind(const struct view_state *view_state, const struct row *row)
{
    return event_of(row)->kind;
}

static void print_kind(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    static const char *const titles[EVENT_KIND_COUNT] = {
        [EVENT_LINK_DOWN] = "link down",
        [EVENT_LINK_UP] = "link up",
        [EVENT_ENABLED_CHANGED] = "enabled changed",
        [EVENT_LID_CHANGED] = "LID changed",
        [EVENT_UNRESPONSIVE] = "unresponsive",
        [EVENT_BACK] = "answers again",
        [EVENT_COUNTERS_RESET] = "counters reset",
        [EVENT_COUNTERS_LOST] = "counters lost",
        [EVENT_SM_CHANGED] = "SM changed",
        [EVENT_FINDING_BEGAN] = "incident began",
        [EVENT_FINDING_ENDED] = "incident ended",
        [EVENT_LINK_VERIFIED] = "link verified",
    };
    const struct event_type *type = &event_types[event_of(row)->kind];
    const char *title = titles[event_of(row)->kind];
    cell->text = text_of("%s", title ? title : type->name);
    cell->style = type->bad ? STYLE_WARNING : STYLE_DIM;
}

static double place(const struct view_state *view_state, const struct row *row)
{
    return row->port ? row->port->rank : -1.0;
}

static bool begins_with_node(const struct text *sentence, const struct port *port)
{
    if (!port)
        return false;
    struct text name = port->node->host ? node_host_name(port->node) : chassis_label(port->node);
    return !strncmp(sentence->s, name.s, name.length);
}

/* A line is cut at the right, so its place comes first, whatever a recording's sentence says. */
static void print_text(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    const struct port *port = row->port;
    cell->text = event_sentence(event_of(row));
    if (port && !begins_with_node(&cell->text, port) && !begins_with_node(&cell->text, port->peer))
        cell->text = text_of("%s: %s", port_label(port).s, cell->text.s);
    cell->style = event_types[event_of(row)->kind].bad ? STYLE_WARNING : STYLE_PLAIN;
}

static const struct column time_column = {
    "TIME", 9, 0, ALIGN_LEFT, true, .value = line_number, .print = print_time};
static const struct column kind_column = {
    "KIND", 15, 0, ALIGN_LEFT, .value = kind, .print = print_kind};
static const struct column text_column = {
    "EVENT", 67, NOTE_SIZE, ALIGN_LEFT, .value = place, .print = print_text};

static struct text describe(const struct view_state *view_state, const struct row *row)
{
    return text_of("%s  %s", format_wall(event_of(row)->wall, WITH_DATE).s,
                   event_sentence(event_of(row)).s);
}

static void open_event(struct ui_state *ui, int unused)
{
    struct source *source = ui->subnet->source;
    const struct row *row = ui_take_row(ui);
    if (!row || !source->go_to || !event_of(row)->wall) {
        open_port(ui, 0);
        return;
    }
    const struct event *event = event_of(row);
    if (!subnet_go_to(ui->subnet, text_of("@%.6f", to_seconds(event->wall)).s, &ui->message))
        return;
    if (event->key.port)
        ui_open_link_at(ui, event->key);
    else
        ui_show(ui, &overview_view);
}

static const struct binding bindings[] = {{ENTER_KEYS, open_event, 0, TABLES}, {{0}}};

const struct view events_view = {
    .title = "Events",
    .help = "what changed, and when",
    .key = '6',
    .columns = {{&time_column}, {&kind_column, 1}, {&text_column}},
    .order = &time_column,
    .collect = collect,
    .empty_text = "Nothing has changed since the start.",
    .describe = describe,
    .bindings = bindings,
    .needs_full_width = true,
    .follows_timeline = true,
};
