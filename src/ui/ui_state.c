#include "ui/ui_state.h"

#include "core/query/jobs.h"
#include "core/query/lookup.h"
#include "ui/history/sheet.h"

#include <stdlib.h>

/* The screen opens on the first of the views with the highest priority. */
static void choose_view(struct ui_state *ui)
{
    enum start_priority best = START_NONE;
    FOR_EACH (table, &ui->tables) {
        enum start_priority start_priority =
            table->view->start_priority ? table->view->start_priority(ui->view_state) : START_NONE;
        if (start_priority > best) {
            best = start_priority;
            ui->table = table;
        }
    }
}

void ui_init(struct ui_state *ui, struct subnet_view *subnet, const struct view *const *views,
             size_t count)
{
    *ui = (struct ui_state){
        .subnet = subnet, .view_state = &subnet->view_state, .view_state_stale = true};
    ui->view_state->ended_mode = ENDED_SHOWN;
    ui->view_state->timeline = subnet->source->timeline;
    ui->message = subnet->display->warning;
    ui->table = VECTOR_RESERVE(&ui->tables, count);
    for (; ui->tables.count < count; ui->tables.count++)
        table_init(&ui->tables.items[ui->tables.count], views[ui->tables.count]);
    choose_view(ui);
}

/* This must not touch the source, since a duplicate subnet's has been closed by now. */
void ui_release(struct ui_state *ui)
{
    ui->view_state->fabric = ui->subnet->fabric;
    snapshot_cache_release(&ui->snapshots);
    fabric_free(ui->frozen);
    FOR_EACH (table, &ui->tables)
        table_release(table);
    free(ui->tables.items);
    free(ui->lifting.items);
}

const struct fabric *ui_cached_snapshot(const struct ui_state *ui)
{
    const struct source *source = ui->subnet->source;
    return source->is_seeking ? snapshot_cache_find(&ui->snapshots, source->sought) : NULL;
}

static void choose_fabric(struct ui_state *ui)
{
    const struct fabric *copy = ui->frozen ? ui->frozen : ui_cached_snapshot(ui),
                        *fabric = copy ? copy : ui->subnet->fabric;
    ui->view_state_stale |= fabric != ui->view_state->fabric;
    ui->view_state->fabric = fabric;
}

void ui_unfreeze(struct ui_state *ui)
{
    fabric_free(ui->frozen);
    ui->frozen = NULL;
    ui->view_state_stale = true;
    choose_fabric(ui);
}

void ui_cache_snapshot(struct ui_state *ui)
{
    const struct subnet_view *subnet = ui->subnet;
    choose_fabric(ui); /* lets go of any copy that may have to make room */
    snapshot_cache_keep(&ui->snapshots, subnet->fabric,
                        subnet->source->is_seeking ? subnet->source->sought
                                                   : subnet->fabric->sweep.wall);
}

/* Opens on what the command line named, or else on what the fabric most has to show. */
static void open_on_first_sweep(struct ui_state *ui)
{
    const struct fabric *fabric = ui->view_state->fabric;
    const struct port *link = NULL;
    ui->has_opened = true;
    if (!subnet_find_named(ui->subnet, &link, &ui->message))
        return;
    if (!ui->has_moved)
        choose_view(ui);
    if (!link && source_traits(fabric)->is_imported && fabric->counts.links == 1 &&
        !fabric->has_counters && fabric->linked_ports.items[0]->peer)
        link = fabric->linked_ports.items[0];
    if (link)
        ui_open_link(ui, link);
    ui->table_stale = true;
    ui_refocus(ui);
}

static void take_notices(struct ui_state *ui)
{
    FOR_EACH (notice, &ui->subnet->notices.events) {
        ui->message.length = ui->awaits_notice ? 0 : ui->message.length;
        ui->awaits_notice = false;
        text_join(&ui->message, " ", event_sentence(notice).s);
    }
    event_queue_clear(&ui->subnet->notices);
}

bool ui_has_new_history(const struct ui_state *ui)
{
    const struct history_sheet *sheet = ui->view_state->history;
    return sheet && sheet->version != ui->history_version;
}

bool ui_sync_in_part(struct ui_state *ui)
{
    struct view_state *view_state = ui->view_state;
    choose_fabric(ui);
    const struct fabric *fabric = view_state->fabric;
    if (ui_has_new_history(ui)) {
        ui->history_version = view_state->history->version;
        ui->table_stale = true;
    }
    if (ui->view_state_stale || fabric->version != ui->version) {
        view_state_refresh(view_state);
        ui->version = fabric->version;
        ui->view_state_stale = false;
        ui->stats_are_stale = ui->table_stale = true;
    } else if (ui->stats_are_stale) {
        summary_stats_measure(&view_state->stats, fabric, &view_state->selection);
        view_state->sharing = jobs_sharing_text(fabric);
        ui->stats_are_stale = false;
    } else if (!ui->has_opened && fabric->sweeps && !ui->subnet->source->is_seeking) {
        open_on_first_sweep(ui);
    } else if (ui->table_stale) {
        table_build(ui->table, view_state);
        ui->table_stale = false;
    } else {
        return false;
    }
    return true;
}

void ui_sync(struct ui_state *ui)
{
    take_notices(ui);
    ui->table_stale |= ui->table->view->follows_timeline;
    while (ui_sync_in_part(ui))
        continue;
}

void ui_show(struct ui_state *ui, const struct view *view)
{
    if (ui->table->view->key)
        ui->came_from = ui->table->view;
    FOR_EACH (table, &ui->tables)
        if (table->view == view)
            ui->table = table;
    assert(ui->table->view == view);
    ui->table_stale = ui->has_moved = true;
    ui->layer = LAYER_TABLE;
    ui_refocus(ui);
}

void ui_open_link(struct ui_state *ui, const struct port *port)
{
    ui_open_link_at(ui, port_key(port));
}

void ui_open_link_at(struct ui_state *ui, struct port_key key)
{
    ui->link = key;
    ui->layer = LAYER_LINK;
    ui->scroll = 0;
    ui->has_moved = true;
    ui_refocus(ui);
}

const struct row *ui_take_row(struct ui_state *ui)
{
    const struct row *row = table_row(ui->table, ui->table->cursor);
    if (row)
        table_move(ui->table, 0);
    return row;
}

const struct port *ui_link(const struct ui_state *ui)
{
    enum layer layer = ui->layer == LAYER_HELP ? ui->beneath_help : ui->layer;
    return layer == LAYER_TABLE ? NULL : fabric_port(ui->view_state->fabric, ui->link);
}

const struct port *ui_subject(const struct ui_state *ui)
{
    const struct row *row = table_row(ui->table, ui->table->cursor);
    if (ui->layer != LAYER_TABLE)
        return ui_link(ui);
    return row ? row->port : NULL;
}

void ui_refocus(struct ui_state *ui)
{
    subnet_focus(ui->subnet, ui_link(ui));
}

const struct finding *ui_finding(const struct ui_state *ui)
{
    const struct port *link = ui_link(ui);
    return link ? port_finding(ui->view_state->fabric, link, 0)
                : table_finding(ui->table, ui->view_state);
}
