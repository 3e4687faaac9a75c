#include "ui/screen/browser.h"

void browser_init(struct browser *browser, struct session *session)
{
    *browser =
        (struct browser){.session = session, .viewing = &session->viewing, .viewing_stale = true};
    for (size_t i = 0; i < VIEW_COUNT; i++)
        table_init(&browser->tables[i], all_views[i]);
    browser->table = &browser->tables[0];
    if (session->viewing.selection.hosts.count)
        browser_show(browser, &hosts_view);
}

void browser_release(struct browser *browser)
{
    browser_thaw(browser);
    for (size_t i = 0; i < VIEW_COUNT; i++)
        table_release(&browser->tables[i]);
}

void browser_thaw(struct browser *browser)
{
    fabric_free(browser->frozen);
    browser->frozen = NULL;
    browser->viewing->fabric = browser->session->fabric;
    browser->viewing_stale = true;
}

/* Opens on what the command line named, or else on what the fabric most has to show. */
static void meet_wishes(struct browser *browser)
{
    const struct fabric *fabric = browser->viewing->fabric;
    const struct port *link = NULL;
    bool untouched = browser->table == &browser->tables[0] && browser->layer == LAYER_TABLE;
    browser->wishes_met = true;
    if (!session_find_wishes(browser->session, &link, &browser->message))
        return;
    if (browser->session->wishes.route)
        browser_show(browser, &route_view);
    else if (untouched && !browser->viewing->fabric->has_counters)
        browser_show(browser, &links_view);
    else if (untouched && fabric->census.links == 1 && fabric->findings.count)
        browser_show(browser, &findings_view);
    if (!link && fabric->origin.kind == ORIGIN_FILES && fabric->census.links == 1 &&
        !browser->viewing->fabric->has_counters)
        link = fabric->listed.items[0];
    if (link)
        browser_open_link(browser, link);
    browser_refocus(browser);
}

void browser_sync(struct browser *browser)
{
    const struct fabric *fabric = browser->viewing->fabric;
    for (const char *notice; (notice = session_next_notice(browser->session));)
        text_join(&browser->message, " ", notice);
    if (browser->viewing_stale || fabric->version != browser->version) {
        viewing_refresh(browser->viewing);
        browser->table_stale = true;
    }
    if (!browser->wishes_met && fabric->sweeps)
        meet_wishes(browser);
    if (browser->table_stale)
        table_build(browser->table, browser->viewing);
    browser->version = fabric->version;
    browser->viewing_stale = browser->table_stale = false;
}

void browser_show(struct browser *browser, const struct view *view)
{
    for (size_t i = 0; i < VIEW_COUNT; i++)
        if (all_views[i] == view)
            browser->table = &browser->tables[i];
    browser->table_stale = true;
    browser->layer = LAYER_TABLE;
    browser_refocus(browser);
}

void browser_open_link(struct browser *browser, const struct port *port)
{
    browser->link = port_key(port);
    browser->layer = LAYER_LINK;
    browser->scroll = 0;
    browser_refocus(browser);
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
