/* What changed, the newest first. A row's item is a copy of its event, since the log moves on. */
#include "ui/views/views.h"

#include <stdlib.h>

static const struct event *event_of(const struct row *row)
{
    return row->item;
}

static void collect(const struct viewing *viewing, struct table *table)
{
    struct event *copies = table->scratch = allocate(EVENT_LOG_SIZE, sizeof *copies);
    const struct event *event;
    for (size_t age = 0; (event = events_get(viewing->fabric->events, age)); age++) {
        const struct port *port = fabric_port(viewing->fabric, event->key);
        if (port && !selection_has_link(&viewing->selection, port))
            continue;
        copies[age] = *event;
        table_add(table, (struct row){port, &copies[age], event->serial});
    }
}

static double serial(const struct viewing *viewing, const struct row *row)
{
    return (double)event_of(row)->serial;
}

static void print_time(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    cell->text = format_clock(viewing->fabric, event_of(row)->time);
}

static double kind(const struct viewing *viewing, const struct row *row)
{
    return event_of(row)->kind;
}

static void print_kind(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    const struct event_type *type = &event_types[event_of(row)->kind];
    cell->text = text_of("%s", type->name);
    cell->tone = type->bad ? TONE_WARNING : TONE_DIM;
}

static double place(const struct viewing *viewing, const struct row *row)
{
    return row->port ? row->port->rank : -1.0;
}

static void print_text(const struct viewing *viewing, const struct row *row, struct cell *cell)
{
    cell->text = text_of("%s", event_of(row)->text);
    cell->tone = event_types[event_of(row)->kind].bad ? TONE_WARNING : TONE_PLAIN;
}

static const struct column time_column = {
    "TIME", 8, 0, ALIGN_LEFT, true, .value = serial, .print = print_time};
static const struct column kind_column = {
    "KIND", 15, 0, ALIGN_LEFT, .value = kind, .print = print_kind};
static const struct column text_column = {
    "EVENT", 68, NOTE_SIZE, ALIGN_LEFT, .value = place, .print = print_text};

static const char *when_empty(const struct viewing *viewing)
{
    return "Nothing has changed since the start.";
}

static struct text describe(const struct viewing *viewing, const struct row *row)
{
    return text_of("%s  %s", format_date(viewing->fabric, event_of(row)->time).s,
                   event_of(row)->text);
}

const struct view events_view = {
    .title = "Events",
    .help = "what changed, and when",
    .key = '6',
    .columns = {{&time_column}, {&kind_column, 1}, {&text_column}},
    .order = &time_column,
    .collect = collect,
    .when_empty = when_empty,
    .describe = describe,
};
