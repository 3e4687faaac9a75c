/* The help page: the keys, the views, and what the figures mean. */
#include "ui/screen/frame.h"
#include "ui/screen/keys.h"

enum { HELP_COLUMN = 78 };

static const struct {
    const char *term, *meaning;
} legend[] = {
    {"LOAD", "the share of the link's data rate that is in use"},
    {"TREND", "one mark a sweep, the newest on the right; a log scale for ratios and errors"},
    {"BER", "bit-error ratio: raw before FEC, effective after it, and symbol after retries"},
    {"OF MEDIAN", "a host's traffic, as a share of the median host's"},
    {"?", "not known, or not yet"},
    {"n/a", "the node has no such counter"},
    {"stale", "the port did not answer in the last sweep"},
    {"stuck, 65535+", "the counter is at its maximum, and counts no further"},
    {"reset", "the counter was cleared in this interval"},
};

static void print_views(const struct ui_state *ui, struct page *page)
{
    page_rule(page, "Views");
    FOR_EACH (table, &ui->tables)
        if (table->view->key)
            page_definition(page, text_of("%c %s", table->view->key, table->view->title).s,
                            table->view->help);
}

static void print_legend(const struct ui_state *ui, struct page *page)
{
    page_rule(page, "Figures");
    page_definition(page, "!!  !", "an error, and a warning");
    page_definition(page, "FOR", "how long it has lasted; > means since before the first sweep");
    page_definition(page, "STALL",
                    "the share of the time that a port had data but could not send it, "
                    "estimated from PortXmitWait");
    page_definition(page, "85%?",
                    "a stall for which the length of a tick is assumed, as it is on adapters");
    page_definition(page, "RATIO",
                    text_of("PortXmitWait ticks per packet sent; %g or more is congested",
                            ui->view_state->fabric->policy->congestion_threshold)
                        .s);
    for (size_t i = 0; i < COUNT_OF(legend); i++)
        page_definition(page, legend[i].term, legend[i].meaning);
}

void help_draw(const struct ui_state *ui, struct page *page)
{
    bool is_wide = page->width >= 2 * HELP_COLUMN;
    struct page left = page_like(page, HELP_COLUMN),
                right = page_like(page, page->width - HELP_COLUMN - 1);
    keys_print_help(ui, is_wide ? &left : page);
    print_views(ui, is_wide ? &right : page);
    print_legend(ui, is_wide ? &right : page);
    page_beside(page, &left, &right);
    page_release(&left);
    page_release(&right);
}
