/* Commands that change what is shown, and over which stretch of time. */
#include "ui/screen/commands.h"

#include <string.h>

void step_sort(struct browser *browser, int direction)
{
    table_step_order(browser->table, browser->viewing, direction);
    browser->table_stale = true;
}

void reverse_sort(struct browser *browser, int unused)
{
    browser->table->reversed = !browser->table->reversed;
    browser->table_stale = true;
}

static void set_filter(struct browser *browser, const char *input)
{
    struct selection *selection = &browser->viewing->selection;
    struct text before = text_of("%s", selection->filter);
    text_clean(selection->filter, sizeof selection->filter, input);
    browser->viewing_stale |= strcmp(before.s, selection->filter) != 0;
}

static void accept_filter(struct browser *browser, const char *input)
{
    struct text problem;
    if (!filter_check(input, &problem)) {
        browser->message = text_of("No filter is set: %s.", problem.s);
        input = "";
    }
    set_filter(browser, input);
}

void ask_filter(struct browser *browser, int unused)
{
    browser->prompt =
        (struct prompt){text_of("Filter:"), .changed = set_filter, .accepted = accept_filter};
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

static void set_delay(struct browser *browser, const char *input)
{
    micros delay;
    if (!*input || !parse_delay(input, &delay, &browser->message))
        return;
    FOR_EACH_SESSION (session, browser->session)
        session->source->set_delay(session->source, delay);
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
    browser->viewing->fabric = browser->frozen = fabric_snapshot(browser->viewing->fabric);
    browser->viewing_stale = true;
}

void set_mark(struct browser *browser, int unused)
{
    browser_thaw(browser);
    FOR_EACH_SESSION (session, browser->session) {
        session_mark(session);
        session->viewing.scope = SCOPE_MARK;
    }
    browser->message = text_of("Marked. Tables count from now; t switches back.");
}

void next_scope(struct browser *browser, int unused)
{
    browser->viewing->scope = (browser->viewing->scope + 1) % SCOPE_COUNT;
    browser->viewing_stale = true;
}

static void play(struct browser *browser, enum playback what, int amount)
{
    FOR_EACH_SESSION (session, browser->session)
        session->source->play(session->source, what, amount);
}

void control_replay(struct browser *browser, int what)
{
    play(browser, what, 0);
}

void step_replay(struct browser *browser, int sweeps)
{
    if (!browser->session->source->is_seeking)
        browser_remember(browser);
    play(browser, PLAY_STEP, sweeps);
}

void skip_replay(struct browser *browser, int seconds)
{
    play(browser, PLAY_SKIP_SECONDS, seconds);
}

static void go_to_time(struct browser *browser, const char *input)
{
    if (*input)
        session_go_to(browser->session, input, &browser->message);
}

void ask_time(struct browser *browser, int unused)
{
    browser->prompt =
        (struct prompt){text_of("Go to (02:10, 2026-12-24 02:10, -15m):"), .accepted = go_to_time};
}

void next_subnet(struct browser *browser, int unused)
{
    struct session *session = browser->session, *first = session->first;
    if (first->viewing.elsewhere.length && first->add_subnets)
        first->add_subnets(first);
    else if (first->next)
        first->on_screen = session->next ? session->next : first;
    else
        browser->message = text_of("No other subnet is known.");
}
