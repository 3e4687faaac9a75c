#include "ui/presenter.h"

#include "core/query/lookup.h"

#include <string.h>

void session_mark(struct session *session)
{
    sink_put(&session->sink, &(struct reading){.kind = READING_MARK, .time = session->fabric->now});
}

void session_end_run(struct session *session, const struct command_run *run)
{
    struct reading reading = {READING_RUN_END, session->fabric->now, .run = *run};
    /* A command's arguments may hold secrets, and a recording is passed round. */
    reading.run.command[strcspn(run->command, " ")] = '\0';
    sink_put(&session->sink, &reading);
    session->view_state.scope = SCOPE_MARK;
    session->view_state.ended_mode =
        ENDED_SHOWN; /* a cause that came and went is part of the run */
}

bool session_conclude(struct session *session)
{
    session->is_done = true;
    FOR_EACH_SESSION (each, session)
        if (!each->is_done)
            return false;
    return true;
}

micros session_time(const struct session *session)
{
    const struct fabric *fabric = session->fabric;
    return session->source->play && fabric->sweep.wall ? fabric_wall(fabric, fabric->now)
                                                       : fabric->now;
}

bool session_has_run_its_course(const struct session *session, uint64_t reports)
{
    const struct show_options *show = &session->show;
    const struct fabric *fabric = session->fabric;
    /* To the nearest sweep. */
    micros watched = session_time(session) - session->began + fabric->sweep.delay / 2;
    return (show->count && reports >= show->count) ||
           (show->duration && session->began && watched >= show->duration);
}

void session_finish(struct session *session, int status)
{
    session = session->first;
    if (!session->finished)
        session->status = status;
    session->finished = true;
    ev_break(session->loop, EVBREAK_ALL);
}

void session_fail(struct session *session, const char *format, ...)
{
    va_list arguments;
    session = session->first;
    session->error.length = 0;
    va_start(arguments, format);
    text_add_list(&session->error, format, arguments);
    va_end(arguments);
    session_finish(session, EXIT_CANNOT_RUN);
}

struct text session_prefix(const struct session *session)
{
    return session->first->next ? text_of("%s: ", view_state_label(&session->view_state))
                                : (struct text){0};
}

bool session_go_to(struct session *session, const char *time, struct text *error)
{
    if (!session->source->go_to(session->source, time, error))
        return false;
    FOR_EACH_SESSION (other, session)
        if (other != session)
            other->source->go_to(other->source, time, &(struct text){0});
    return true;
}

const char *session_next_notice(struct session *session)
{
    const struct event_log *log = session->fabric->events;
    while (session->events_reported < log->count) {
        const struct event *event = events_get(log, log->count - ++session->events_reported);
        if (event && event->kind == EVENT_NOTICE)
            return event->text;
    }
    return NULL;
}

bool session_find_named(struct session *session, const struct port **link, struct text *error)
{
    const struct show_options *show = &session->show;
    struct text why;
    if (show->route && !view_state_set_route(&session->view_state, show->route, &why))
        return fail_with(error, "--route: %s", why.s);
    *link = show->link ? fabric_find_port(session->fabric, show->link, &why) : NULL;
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

void session_focus(struct session *session, const struct port *link)
{
    const struct view_state *view_state = &session->view_state;
    struct source *source = session->source;
    struct port_key keys[2 * (MAX_PINS + 1)];
    size_t count = 0;
    for (size_t i = 0; i < view_state->pin_count; i++)
        count = add_link(keys, count, fabric_port(session->fabric, view_state->pins[i]));
    count = add_link(keys, count, link);
    if (source->watch)
        source->watch(source, keys, count);
    if (source->trace)
        source->trace(source, &view_state->routes);
}

static void on_stop_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    struct session *session = watcher->data;
    if (watcher->signum == SIGHUP && session->reopen) {
        session->reopen(session);
        session->presenter->reopen(session->presenter);
        return;
    }
    session->stop_signal = watcher->signum;
    if (session->presenter->stop)
        session->presenter->stop(session->presenter);
    session_finish(session, 0);
}

void stop_signals_start(struct stop_signals *signals, struct session *session)
{
    static const int numbers[COUNT_OF(signals->watchers)] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction inherited;
        sigaction(numbers[i], NULL, &inherited);
        ev_signal_init(&signals->watchers[i], on_stop_signal, numbers[i]);
        signals->watchers[i].data = session;
        if (numbers[i] != SIGHUP || session->reopen ||
            inherited.sa_handler != SIG_IGN) /* as under nohup */
            ev_signal_start(session->loop, &signals->watchers[i]);
    }
}

void stop_signals_stop(struct stop_signals *signals, struct session *session)
{
    for (size_t i = 0; i < COUNT_OF(signals->watchers); i++)
        ev_signal_stop(session->loop, &signals->watchers[i]);
}
