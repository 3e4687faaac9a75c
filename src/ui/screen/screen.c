/* The interactive presenter: joins the UI state and the terminal on the loop. */
#include "ui/screen/frame.h"
#include "ui/screen/keys.h"
#include "ui/screen/terminal.h"
#include "ui/views/views.h"

#include <stdlib.h>

/* Keys repaint at once; data, no more often than this. */
#define REPAINT_SECONDS 0.1
#define SEEK_TIMEOUT_SECONDS 1.0

struct screen {
    struct presenter base;
    struct display *display;
    struct terminal *terminal;
    struct ui_state *ui_states[MAX_SUBNETS]; /* by their subnets' index */
    struct page page;                        /* as last painted */
    ev_io keys;
    ev_timer tick;
    ev_idle catching_up;
    ev_signal resized, continued;
    micros painted;             /* the fabric's time then */
    ev_tstamp last_not_seeking; /* when the source was last seen not to be seeking */
    micros timeline_end;        /* as last painted */
    uint64_t sweeps;            /* that it has shown */
    micros swept;               /* when the last of them ended */
    bool dirty;
};

static struct ui_state *ui_of(struct screen *screen, struct subnet_view *subnet)
{
    struct ui_state **ui = &screen->ui_states[subnet->index];
    if (!*ui)
        ui_init(*ui = NEW(struct ui_state), subnet, all_views, VIEW_COUNT);
    return *ui;
}

static struct ui_state *shown(struct screen *screen)
{
    return ui_of(screen, screen->display->on_screen);
}

/* What a seek passes through would only flicker, unless it takes long. */
static bool is_passing(struct screen *screen)
{
    const struct ui_state *ui = shown(screen);
    return ui->subnet->source->is_seeking && !ui_cached_snapshot(ui) && screen->page.lines.count &&
           ev_time() - screen->last_not_seeking < SEEK_TIMEOUT_SECONDS;
}

static void paint(struct screen *screen)
{
    struct ui_state *ui = shown(screen);
    screen->dirty = is_passing(screen) || terminal_is_behind(screen->terminal);
    if (screen->dirty)
        return;
    page_release(&screen->page);
    screen->page = terminal_page(screen->terminal, &ui->height);
    FOR_EACH_SUBNET (other, screen->display)
        if (other != ui->subnet)
            ui_sync(ui_of(screen, other));
    frame_draw(ui, &screen->page);
    terminal_paint(screen->terminal, &screen->page);
    screen->painted = ui->subnet->fabric->now;
}

static void on_keys(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct screen *screen = watcher->data;
    if (terminal_has_hung_up(screen->terminal)) {
        display_finish(screen->display, 0);
        return;
    }
    for (int key, line, column;
         (key = terminal_next_key(screen->terminal, &line, &column)) != NO_KEY;) {
        if (key == REPAINT_KEY)
            terminal_reset(screen->terminal);
        else if (key == CLICK_KEY)
            keys_handle_click(shown(screen), &screen->page, line, column);
        else
            keys_handle(shown(screen), key);
    }
    paint(screen);
}

/* On a large fabric each part takes milliseconds, and a key may come between them. */
static void on_catching_up(struct ev_loop *loop, ev_idle *watcher, int events)
{
    struct screen *screen = watcher->data;
    if (!is_passing(screen) && ui_sync_in_part(shown(screen)))
        return;
    ev_idle_stop(loop, watcher);
    paint(screen);
}

static void on_tick(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct screen *screen = watcher->data;
    const struct ui_state *ui = shown(screen);
    const struct fabric *fabric = ui->subnet->fabric;
    /* Tables wait for the end of a sweep. These follow every reading. */
    bool follows_closely = !fabric->sweeps || fabric->routing.total || ui_link(ui) ||
                           ui->table->view->follows_readings;
    const struct source *source = ui->subnet->source;
    screen->dirty |=
        source->is_seeking || (source->timeline && source->timeline->last != screen->timeline_end);
    screen->dirty |= ui_has_new_history(ui);
    screen->timeline_end = source->timeline ? source->timeline->last : 0;
    screen->last_not_seeking =
        source->is_seeking && !ui_cached_snapshot(ui) ? screen->last_not_seeking : ev_time();
    if (screen->dirty || (follows_closely && fabric->now != screen->painted))
        ev_idle_start(loop, &screen->catching_up);
}

static void on_resize(struct ev_loop *loop, ev_signal *watcher, int events)
{
    struct screen *screen = watcher->data;
    terminal_reset(screen->terminal);
    paint(screen);
}

static void update(struct presenter *base, struct subnet_view *subnet)
{
    struct screen *screen = CONTAINER_OF(base, struct screen, base);
    screen->dirty = true;
    if (subnet->index > 0)
        return;
    screen->sweeps += subnet->fabric->previous_sweep != screen->swept;
    screen->swept = subnet->fabric->previous_sweep;
    if (screen->sweeps && subnet_has_reached_limit(subnet, screen->sweeps - 1))
        display_finish(subnet->display, 0);
}

static void pass_close(struct presenter *base, struct subnet_view *subnet)
{
    if (subnet == subnet->display->on_screen)
        ui_cache_snapshot(ui_of(CONTAINER_OF(base, struct screen, base), subnet));
}

static void stop(struct presenter *base)
{
    display_finish(CONTAINER_OF(base, struct screen, base)->display, 0);
}

static void close_screen(struct presenter *base)
{
    struct screen *screen = CONTAINER_OF(base, struct screen, base);
    struct ev_loop *loop = screen->display->loop;
    ev_io_stop(loop, &screen->keys);
    ev_timer_stop(loop, &screen->tick);
    ev_idle_stop(loop, &screen->catching_up);
    ev_signal_stop(loop, &screen->resized);
    ev_signal_stop(loop, &screen->continued);
    terminal_close(screen->terminal);
    for (size_t i = 0; i < MAX_SUBNETS; i++) {
        if (screen->ui_states[i])
            ui_release(screen->ui_states[i]);
        free(screen->ui_states[i]);
    }
    page_release(&screen->page);
    free(screen);
}

struct presenter *screen_open(struct display *display)
{
    struct terminal *terminal =
        terminal_open(display->loop, display->show->mouse, &display->outcome.error);
    if (!terminal)
        return NULL;
    struct screen *screen = NEW(struct screen);
    *screen = (struct screen){.base = {update, close_screen, stop, .pass_close = pass_close},
                              .display = display,
                              .terminal = terminal};

    ev_io_init(&screen->keys, on_keys, terminal_input_descriptor(terminal), EV_READ);
    ev_timer_init(&screen->tick, on_tick, REPAINT_SECONDS, REPAINT_SECONDS);
    ev_signal_init(&screen->resized, on_resize, SIGWINCH);
    ev_signal_init(&screen->continued, on_resize, SIGCONT);
    screen->keys.data = screen->tick.data = screen->resized.data = screen->continued.data = screen;
    ev_idle_init(&screen->catching_up, on_catching_up);
    screen->catching_up.data = screen;
    ev_set_priority(&screen->keys, EV_MAXPRI);
    ev_set_priority(&screen->catching_up, EV_MAXPRI - 1);
    ev_io_start(display->loop, &screen->keys);
    ev_timer_start(display->loop, &screen->tick);
    ev_signal_start(display->loop, &screen->resized);
    ev_signal_start(display->loop, &screen->continued);
    ev_idle_start(display->loop, &screen->catching_up);
    return &screen->base;
}
