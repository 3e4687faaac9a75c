#include "ui/browser.h"

#include <stdlib.h>

#include "core/query/lookup.h"

/* The first view with the best claim. */
static void choose_view(struct browser *browser)
{
    enum claim best = CLAIM_NONE;
    FOR_EACH (table, &browser->tables) {
        enum claim claim = table->view->claim ? table->view->claim(browser->viewing) : CLAIM_NONE;
        if (claim > best) {
            best = claim;
            browser->table = table;
        }
    }
}

void browser_init(struct browser *browser, struct session *session, const struct view *const *views,
                  size_t count)
{
    *browser =
        (struct browser){.session = session, .viewing = &session->viewing, .viewing_stale = true};
    browser->viewing->past = PAST_SHOWN;
    browser->viewing->timeline = session->source->timeline;
    browser->message = session->warning;
    browser->table = VECTOR_RESERVE(&browser->tables, count);
    for (; browser->tables.count < count; browser->tables.count++)
        table_init(&browser->tables.items[browser->tables.count], views[browser->tables.count]);
    choose_view(browser);
}

/* The source is not ours to touch: that of a second way into a subnet has been closed by now. */
void browser_release(struct browser *browser)
{
    browser->viewing->fabric = browser->session->fabric;
    recall_release(&browser->recall);
    fabric_free(browser->frozen);
    FOR_EACH (table, &browser->tables)
        table_release(table);
    free(browser->tables.items);
}

const struct fabric *browser_recalled(const struct browser *browser)
{
    const struct source *source = browser->session->source;
    return source->is_seeking ? recall_find(&browser->recall, source->sought) : NULL;
}

static void choose_fabric(struct browser *browser)
{
    const struct fabric *copy = browser->frozen ? browser->frozen : browser_recalled(browser),
                        *fabric = copy ? copy : browser->session->fabric;
    browser->viewing_stale |= fabric != browser->viewing->fabric;
    browser->viewing->fabric = fabric;
}

void browser_thaw(struct browser *browser)
{
    fabric_free(browser->frozen);
    browser->frozen = NULL;
    browser->viewing_stale = true;
    choose_fabric(browser);
}

void browser_remember(struct browser *browser)
{
    const struct session *session = browser->session;
    choose_fabric(browser); /* lets go of any copy that may have to make room */
    recall_keep(&browser->recall, session->fabric,
                session->source->is_seeking ? session->source->sought
                                            : session->fabric->sweep.wall);
}

/* Opens on what the command line named, or else on what the fabric most has to show. */
static void open_on_first_sweep(struct browser *browser)
{
    const struct fabric *fabric = browser->viewing->fabric;
    const struct port *link = NULL;
    browser->has_opened = true;
    if (!session_find_named(browser->session, &link, &browser->message))
        return;
    if (!browser->has_moved)
        choose_view(browser);
    if (!link && fabric->origin.kind == ORIGIN_FILES && fabric->census.links == 1 &&
        !fabric->has_counters)
        link = fabric->listed.items[0];
    if (link)
        browser_open_link(browser, link);
    browser->table_stale = true;
    browser_refocus(browser);
}

static void take_notices(struct browser *browser)
{
    for (const char *notice; (notice = session_next_notice(browser->session));) {
        browser->message.length = browser->awaits_notice ? 0 : browser->message.length;
        browser->awaits_notice = false;
        text_join(&browser->message, " ", notice);
    }
}

bool browser_sync_in_part(struct browser *browser)
{
    struct viewing *viewing = browser->viewing;
    choose_fabric(browser);
    const struct fabric *fabric = viewing->fabric;
    if (browser->viewing_stale || fabric->version != browser->version) {
        viewing_refresh(viewing);
        browser->version = fabric->version;
        browser->viewing_stale = false;
        browser->vitals_stale = browser->table_stale = true;
    } else if (browser->vitals_stale) {
        vitals_measure(&viewing->vitals, fabric, &viewing->selection);
        browser->vitals_stale = false;
    } else if (!browser->has_opened && fabric->sweeps && !browser->session->source->is_seeking) {
        open_on_first_sweep(browser);
    } else if (browser->table_stale) {
        table_build(browser->table, viewing);
        browser->table_stale = false;
    } else {
        return false;
    }
    return true;
}

void browser_sync(struct browser *browser)
{
    take_notices(browser);
    browser->table_stale |= browser->table->view->follows_timeline;
    while (browser_sync_in_part(browser))
        continue;
}

void browser_show(struct browser *browser, const struct view *view)
{
    if (browser->table->view->key)
        browser->came_from = browser->table->view;
    FOR_EACH (table, &browser->tables)
        if (table->view == view)
            browser->table = table;
    assert(browser->table->view == view);
    browser->table_stale = browser->has_moved = true;
    browser->layer = LAYER_TABLE;
    browser_refocus(browser);
}

void browser_open_link(struct browser *browser, const struct port *port)
{
    browser_open_link_at(browser, port_key(port));
}

void browser_open_link_at(struct browser *browser, struct port_key key)
{
    browser->link = key;
    browser->layer = LAYER_LINK;
    browser->scroll = 0;
    browser->has_moved = true;
    browser_refocus(browser);
}

const struct row *browser_take_row(struct browser *browser)
{
    const struct row *row = table_row(browser->table, browser->table->cursor);
    if (row)
        table_move(browser->table, 0);
    return row;
}

const struct port *browser_link(const struct browser *browser)
{
    enum layer layer = browser->layer == LAYER_HELP ? browser->beneath_help : browser->layer;
    return layer == LAYER_TABLE ? NULL : fabric_port(browser->viewing->fabric, browser->link);
}

const struct port *browser_subject(const struct browser *browser)
{
    const struct row *row = table_row(browser->table, browser->table->cursor);
    return browser->layer != LAYER_TABLE ? browser_link(browser) : row ? row->port : NULL;
}

void browser_refocus(struct browser *browser)
{
    session_focus(browser->session, browser_link(browser));
}

const struct finding *browser_finding(const struct browser *browser)
{
    const struct port *link = browser_link(browser);
    return link ? port_finding(browser->viewing->fabric, link, 0)
                : table_finding(browser->table, browser->viewing);
}
