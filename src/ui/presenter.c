#include "ui/presenter.h"

#include "core/query/lookup.h"

#include <string.h>

void subnet_mark(struct subnet_view *subnet)
{
    sink_put(&subnet->sink, &(struct reading){.kind = READING_MARK, .time = subnet->fabric->now});
}

void subnet_end_period(struct subnet_view *subnet, bool judges_traffic)
{
    subnet->view_state.fabric = period_conclude(subnet->period, judges_traffic);
    subnet->view_state.period = subnet->period;
}

void subnet_end_run(struct subnet_view *subnet, const struct command_run *run)
{
    struct reading reading = {READING_RUN_END, subnet->fabric->now, .run = *run};
    /* A command's arguments may hold secrets, and a recording is passed round. */
    reading.run.command[strcspn(run->command, " ")] = '\0';
    sink_put(&subnet->sink, &reading);
    subnet_end_period(subnet, true);
    subnet->view_state.scope = SCOPE_MARK;
    subnet->view_state.ended_mode = ENDED_SHOWN; /* a cause that came and went is part of the run */
}

bool subnet_conclude(struct subnet_view *subnet)
{
    subnet->is_done = true;
    FOR_EACH_SUBNET (each, subnet->display)
        if (!each->is_done)
            return false;
    return true;
}

micros subnet_time(const struct subnet_view *subnet)
{
    const struct fabric *fabric = subnet->fabric;
    return subnet->source->play && fabric->sweep.wall ? fabric_wall(fabric, fabric->now)
                                                      : fabric->now;
}

bool subnet_has_reached_limit(const struct subnet_view *subnet, uint64_t reports)
{
    const struct show_options *show = subnet->display->show;
    const struct fabric *fabric = subnet->fabric;
    /* The time is rounded to the nearest sweep. */
    micros watched = subnet_time(subnet) - subnet->began + fabric->sweep.delay / 2;
    return (show->count && reports >= show->count) ||
           (show->duration && subnet->began && watched >= show->duration);
}

void display_finish(struct display *display, int status)
{
    if (!display->outcome.is_final)
        display->outcome.status = status;
    display->outcome.is_final = true;
    ev_break(display->loop, EVBREAK_ALL);
}

void display_fail(struct display *display, const char *format, ...)
{
    va_list arguments;
    display->outcome.error.length = 0;
    va_start(arguments, format);
    text_add_list(&display->outcome.error, format, arguments);
    va_end(arguments);
    display_finish(display, EXIT_CANNOT_RUN);
}

struct text subnet_prefix(const struct subnet_view *subnet)
{
    if (!display_has_several(subnet->display))
        return (struct text){0};
    return text_of("%s: ", view_state_label(&subnet->view_state));
}

bool subnet_go_to(struct subnet_view *subnet, const char *time, struct text *error)
{
    if (!subnet->source->go_to(subnet->source, time, error))
        return false;
    FOR_EACH_SUBNET (other, subnet->display)
        if (other != subnet)
            other->source->go_to(other->source, time, &(struct text){0});
    return true;
}

bool subnet_find_named(struct subnet_view *subnet, const struct port **link, struct text *error)
{
    const struct show_options *show = subnet->display->show;
    struct text why;
    if (show->route && !view_state_set_route(&subnet->view_state, show->route, &why))
        return fail_with(error, "--route: %s", why.s);
    *link = show->link ? fabric_find_port(subnet->fabric, show->link, &why) : NULL;
    if (show->link && !*link)
        return fail_with(error, "--link: %s", why.s);
    return true;
}

static size_t add_link(struct port_key *keys, size_t count, const struct port *port)
{
    for (size_t i = 0; port && i < count; i++)
        if (key_equal(keys[i], port_key(port)))
            return count;
    if (port)
        keys[count++] = port_key(port);
    if (port && port->peer)
        keys[count++] = port_key(port->peer);
    return count;
}

void subnet_focus(struct subnet_view *subnet, const struct port *link)
{
    const struct view_state *view_state = &subnet->view_state;
    struct source *source = subnet->source;
    struct port_key keys[2 * (MAX_PINS + 1)];
    size_t count = 0;
    for (size_t i = 0; i < view_state->pin_count; i++)
        count = add_link(keys, count, fabric_port(subnet->fabric, view_state->pins[i]));
    count = add_link(keys, count, link);
    if (source->watch)
        source->watch(source, keys, count);
    if (source->trace)
        source->trace(source, &view_state->routes);
}

const struct view_state *view_state_next(const struct view_state *view_state)
{
    const struct subnet_view *subnet = view_state->subnet;
    if (!subnet || !subnet->is_listed || !display_has_several(subnet->display))
        return NULL;
    return &subnet_next_in_turn(subnet)->view_state;
}
