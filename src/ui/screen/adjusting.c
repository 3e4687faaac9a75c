/* Commands that change what is shown, and over which stretch of time. */
#include "ui/screen/commands.h"

#include "core/model/names.h"

#include <stdlib.h>
#include <string.h>

void step_sort(struct browser *browser, int direction)
{
    table_step_order(browser->table, browser->viewing, browser->width, direction);
    browser->table_stale = true;
}

void reverse_sort(struct browser *browser, int unused)
{
    browser->table->reversed = !browser->table->reversed;
    browser->table_stale = true;
}

void toggle_host_ports(struct browser *browser, int unused)
{
    bool *only = &browser->viewing->facing_hosts_only;
    *only = !*only || browser->table->view != &congestion_view;
    browser_show(browser, &congestion_view);
}

static void set_filter(struct browser *browser, const char *input)
{
    struct selection *selection = &browser->viewing->selection;
    text_clean(selection->filter, sizeof selection->filter, input);
    browser->viewing_stale = true;
}

void ask_filter(struct browser *browser, int unused)
{
    browser->prompt =
        (struct prompt){text_of("Filter:"), .changed = set_filter, .accepted = set_filter};
    text_copy(browser->prompt.input, sizeof browser->prompt.input,
              browser->viewing->selection.filter);
}

static void set_hosts(struct browser *browser, const char *input)
{
    hostlist hosts = {0};
    struct text problem;
    if (*input && !hostlist_parse(&hosts, input, &problem)) {
        browser->message = text_of("That is no host list: %s.", problem.s);
        hostlist_release(&hosts);
        return;
    }
    hostlist_release(&browser->viewing->selection.hosts);
    browser->viewing->selection.hosts = hosts;
    browser->viewing_stale = true;
}

void ask_hosts(struct browser *browser, int unused)
{
    browser->prompt = (struct prompt){text_of("Hosts (none for all):"), .accepted = set_hosts};
}

static void set_route(struct browser *browser, const char *input)
{
    if (*input && viewing_set_route(browser->viewing, input, &browser->message))
        browser_show(browser, &route_view);
}

void ask_route(struct browser *browser, int unused)
{
    browser->prompt = (struct prompt){text_of("Route FROM,TO:"), .accepted = set_route};
}

static void set_delay(struct browser *browser, const char *input)
{
    struct source *source = browser->session->source;
    micros delay;
    if (*input && parse_delay(input, &delay, &browser->message))
        source->set_delay(source, delay);
}

void ask_delay(struct browser *browser, int unused)
{
    if (browser->session->source->set_delay)
        browser->prompt =
            (struct prompt){text_of("Seconds between sweeps (now %g):",
                                    to_seconds(browser->session->fabric->sweep.delay)),
                            .accepted = set_delay};
}

void toggle_freeze(struct browser *browser, int unused)
{
    if (browser->frozen) {
        browser_thaw(browser);
        return;
    }
    browser->viewing->fabric = browser->frozen = fabric_snapshot(browser->session->fabric);
    browser->viewing_stale = true;
}

void set_mark(struct browser *browser, int unused)
{
    browser_thaw(browser);
    fabric_mark(browser->session->fabric);
    browser->viewing->scope = SCOPE_MARK;
    browser->message = text_of("Marked. Tables count from now; t switches back.");
}

void next_scope(struct browser *browser, int unused)
{
    browser->viewing->scope = (browser->viewing->scope + 1) % SCOPE_COUNT;
    browser->viewing_stale = true;
}

void toggle_pin(struct browser *browser, int unused)
{
    struct viewing *viewing = browser->viewing;
    const struct port *port = browser_subject(browser);
    size_t at = 0;
    if (!port || !port->number)
        return;
    while (at < viewing->pin_count && !key_equal(viewing->pins[at], port_key(port)) &&
           !(port->peer && key_equal(viewing->pins[at], port_key(port->peer))))
        at++;
    if (at < viewing->pin_count) {
        memmove(&viewing->pins[at], &viewing->pins[at + 1],
                (--viewing->pin_count - at) * sizeof *viewing->pins);
        browser->message = text_of("Unpinned %s.", link_label(port).s);
    } else if (viewing->pin_count < MAX_PINS) {
        viewing->pins[viewing->pin_count++] = port_key(port);
        browser->message = text_of("Pinned %s; 0 shows the pinned links.", link_label(port).s);
    } else {
        browser->message =
            text_of("%d links are pinned already; unpin one in view 0 first.", MAX_PINS);
    }
    browser->table_stale = true;
    browser_refocus(browser);
}

static void play(struct browser *browser, enum playback what, int amount)
{
    browser->session->source->play(browser->session->source, what, amount);
}

void control_replay(struct browser *browser, int what)
{
    play(browser, what, 0);
}

void step_replay(struct browser *browser, int sweeps)
{
    play(browser, PLAY_STEP, sweeps);
}

void skip_replay(struct browser *browser, int seconds)
{
    play(browser, PLAY_SKIP_SECONDS, seconds);
}
