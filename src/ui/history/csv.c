/* The history as a sheet. A host's row has only the columns that mean something for a host. */
#include "core/history/wording.h"
#include "ui/history/history_report.h"
#include "ui/report/csv_cell.h"

#include <inttypes.h>
#include <math.h>

/* Scripts rely on this order, so a new column goes at the end. */
// clang-format off
#define COLUMN_TABLE(ROW) \
    ROW(kind) ROW(action) ROW(host) ROW(name) ROW(guid) ROW(port) ROW(panel) ROW(rack) \
    ROW(peer_name) ROW(peer_guid) ROW(peer_port) ROW(peer_panel) ROW(peer_rack) \
    ROW(subnet) ROW(serial) ROW(earlier_serials) ROW(drops) ROW(errors) ROW(episodes) \
    ROW(down_seconds) ROW(symbol_ratio) ROW(trend) ROW(days_to_limit) ROW(suspect) \
    ROW(last_fault) ROW(reboots) ROW(reason)
// clang-format on

#define COLUMN_ENUMERATOR(name) COLUMN_##name,
#define COLUMN_NAME(name) #name,

enum sheet_column { COLUMN_TABLE(COLUMN_ENUMERATOR) SHEET_COLUMN_COUNT };

struct sheet_row {
    struct text cells[SHEET_COLUMN_COUNT];
};

static void print_row(const struct sheet_row *row, FILE *out)
{
    for (enum sheet_column column = 0; column < SHEET_COLUMN_COUNT; column++) {
        if (column)
            fputc(',', out);
        if (row->cells[column].length)
            csv_print_text(row->cells[column].s, out);
    }
    fputc('\n', out);
}

/* Each end has its five columns in the same order. */
static void fill_end(struct text *cells, const struct link_end *end)
{
    if (!end->key.guid)
        return;
    *cells++ = text_of("%s", end->name);
    *cells++ = text_guid(end->key.guid);
    *cells++ = text_of("%u", end->key.port);
    *cells++ = text_of("%s", end->panel);
    *cells = text_of("%s", end->rack);
}

static void fill_link(struct text *cells, const struct link_row *row)
{
    cells[COLUMN_kind] = text_of("link");
    cells[COLUMN_action] = text_of("%s", link_action_name(row->action));
    cells[COLUMN_host] = text_of("%s", row->near->host[0] ? row->near->host : row->far->host);
    fill_end(&cells[COLUMN_name], row->near);
    fill_end(&cells[COLUMN_peer_name], row->far);
    cells[COLUMN_subnet] = text_of("%s", row->subnet->subnet);
    cells[COLUMN_serial] = text_of("%s", row->serial);
    FOR_EACH (serial, &row->earlier_serials)
        text_join(&cells[COLUMN_earlier_serials], " ", *serial);
    cells[COLUMN_drops] = text_of("%" PRIu64, row->drops);
    cells[COLUMN_errors] = text_of("%" PRIu64, row->errors);
    cells[COLUMN_episodes] = text_of("%u", row->episodes);
    cells[COLUMN_down_seconds] = text_of("%" PRId64, row->downtime / SECOND);
    if (!isnan(row->symbol_ratio))
        cells[COLUMN_symbol_ratio] = text_ratio(row->symbol_ratio);
    cells[COLUMN_trend] = text_of("%s", trend_name(row->trend));
    if (row->forecast.series)
        cells[COLUMN_days_to_limit] = text_of("%.1f", row->forecast.days);
    if (suspect_name(row->suspect))
        cells[COLUMN_suspect] = text_of("%s", suspect_name(row->suspect));
    cells[COLUMN_last_fault] = csv_time(row->last_fault);
    cells[COLUMN_reason] = text_of("%s", row->reason);
}

static void fill_host(struct text *cells, const struct host_row *row)
{
    cells[COLUMN_kind] = text_of("host");
    cells[COLUMN_action] = text_of("%s", host_action_name(row->action));
    cells[COLUMN_host] = text_of("%s", row->name);
    cells[COLUMN_rack] = text_of("%s", row->rack);
    cells[COLUMN_reboots] = text_of("%u", row->reboots);
    cells[COLUMN_reason] = text_of("%s", row->reason);
}

void history_csv(const struct assessment *assessment, FILE *out)
{
    static const char *const names[] = {COLUMN_TABLE(COLUMN_NAME)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        fprintf(out, "%s%c", names[i], i + 1 < COUNT_OF(names) ? ',' : '\n');
    FOR_EACH (link, &assessment->links) {
        struct sheet_row row = {0};
        fill_link(row.cells, link);
        print_row(&row, out);
    }
    FOR_EACH (host, &assessment->hosts) {
        struct sheet_row row = {0};
        fill_host(row.cells, host);
        print_row(&row, out);
    }
}
