/* Commands that change what is shown, and over which stretch of time. */
#include "ui/screen/commands.h"

#include <string.h>

void step_sort(struct ui_state *ui, int direction)
{
    table_step_order(ui->table, ui->view_state, direction);
    ui->table_stale = true;
}

void reverse_sort(struct ui_state *ui, int unused)
{
    ui->table->reversed = !ui->table->reversed;
    ui->table_stale = true;
}

static void set_filter(struct ui_state *ui, const char *input)
{
    struct selection *selection = &ui->view_state->selection;
    struct text before = text_of("%s", selection->filter);
    text_clean(selection->filter, sizeof selection->filter, input);
    ui->view_state_stale |= strcmp(before.s, selection->filter) != 0;
}

static void accept_filter(struct ui_state *ui, const char *input)
{
    struct text error;
    if (!filter_check(input, &error)) {
        ui->message = text_of("No filter is set: %s.", error.s);
        input = "";
    }
    set_filter(ui, input);
}

void ask_filter(struct ui_state *ui, int unused)
{
    ui->prompt =
        (struct prompt){text_of("Filter:"), .changed = set_filter, .accepted = accept_filter};
    text_copy(ui->prompt.input, sizeof ui->prompt.input, ui->view_state->selection.filter);
}

static void set_hosts(struct ui_state *ui, const char *input)
{
    hostlist hosts = {0};
    struct text error;
    if (*input && !hostlist_parse(&hosts, input, &error)) {
        ui->message = text_of("That is not a host list: %s.", error.s);
        hostlist_release(&hosts);
        return;
    }
    hostlist_release(&ui->view_state->selection.hosts);
    ui->view_state->selection.hosts = hosts;
    ui->view_state_stale = true;
}

void ask_hosts(struct ui_state *ui, int unused)
{
    ui->prompt = (struct prompt){text_of("Hosts (empty for all):"), .accepted = set_hosts};
}

static void set_delay(struct ui_state *ui, const char *input)
{
    micros delay;
    if (!*input || !parse_delay(input, &delay, &ui->message))
        return;
    FOR_EACH_SUBNET (subnet, ui->subnet->display)
        subnet->source->set_delay(subnet->source, delay);
}

void ask_delay(struct ui_state *ui, int unused)
{
    if (ui->subnet->source->set_delay)
        ui->prompt = (struct prompt){text_of("Seconds between sweeps (now %g):",
                                             to_seconds(ui->subnet->fabric->sweep.delay)),
                                     .accepted = set_delay};
}

void toggle_freeze(struct ui_state *ui, int unused)
{
    if (ui->frozen) {
        ui_unfreeze(ui);
        return;
    }
    ui->view_state->fabric = ui->frozen = fabric_snapshot(ui->view_state->fabric);
    ui->view_state_stale = true;
}

void set_mark(struct ui_state *ui, int unused)
{
    ui_unfreeze(ui);
    FOR_EACH_SUBNET (subnet, ui->subnet->display) {
        subnet_mark(subnet);
        subnet->view_state.scope = SCOPE_MARK;
    }
    ui->message = text_of("Marked. Tables count from now; t switches back.");
}

void next_scope(struct ui_state *ui, int unused)
{
    ui->view_state->scope = (ui->view_state->scope + 1) % SCOPE_COUNT;
    ui->view_state_stale = true;
}

static void play(struct ui_state *ui, enum playback what, int amount)
{
    FOR_EACH_SUBNET (subnet, ui->subnet->display)
        subnet->source->play(subnet->source, what, amount);
}

void control_replay(struct ui_state *ui, int what)
{
    play(ui, what, 0);
}

void step_replay(struct ui_state *ui, int sweeps)
{
    if (!ui->subnet->source->is_seeking)
        ui_cache_snapshot(ui);
    play(ui, PLAY_STEP, sweeps);
}

void skip_replay(struct ui_state *ui, int seconds)
{
    play(ui, PLAY_SKIP_SECONDS, seconds);
}

static void go_to_time(struct ui_state *ui, const char *input)
{
    if (*input)
        subnet_go_to(ui->subnet, input, &ui->message);
}

void ask_time(struct ui_state *ui, int unused)
{
    ui->prompt =
        (struct prompt){text_of("Go to (02:10, 2026-12-24 02:10, -15m):"), .accepted = go_to_time};
}

void next_subnet(struct ui_state *ui, int unused)
{
    struct display *display = ui->subnet->display;
    if (display_first(display)->view_state.unmonitored_ports.length)
        display->commands->add_subnets(display);
    else if (display_has_several(display))
        display->on_screen = subnet_next_in_turn(ui->subnet);
    else
        ui->message = text_of("No other subnet is known.");
}
