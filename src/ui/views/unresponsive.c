/* Direct paths that time out, and what they resolve to. A row's item is its finding. */
#include "core/model/reference.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

static void collect(const struct view_state *view_state, struct table *table)
{
    FOR_EACH (finding, &view_state->shown.findings)
        if (finding_unresponsive(*finding) && !(*finding)->ended)
            table_add(table, (struct row){(*finding)->port, *finding});
}

static double path_rank(const struct view_state *view_state, const struct row *row)
{
    const struct path *path = &finding_unresponsive(row->item)->path;
    double rank = 0;
    for (int hop = path->hops - 1; hop >= 0; hop--)
        rank = (rank + path->exit[hop]) / 256;
    return rank;
}

static void print_path(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    cell->text = path_text(&finding_unresponsive(row->item)->path);
    cell->style = STYLE_BAD;
}

static void print_node(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    print_peer(view_state, row, cell);
    if (!row->port || !port_expected_peer(view_state->fabric, row->port))
        cell->text = text_of("never seen");
}

static double since(const struct view_state *view_state, const struct row *row)
{
    return (double)finding_unresponsive(row->item)->since;
}

static void print_since(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    const struct unresponsive *unresponsive = finding_unresponsive(row->item);
    if (source_traits(view_state->fabric)->is_imported)
        cell->text = text_of("?");
    else
        cell->text =
            text_of("%s%s (%s)", unresponsive->from_start ? "<" : "",
                    format_clock(view_state->fabric, unresponsive->since).s,
                    format_age(MAX(view_state->fabric->now - unresponsive->since, SECOND)).s);
}

static double reason(const struct view_state *view_state, const struct row *row)
{
    return finding_unresponsive(row->item)->reason;
}

static void print_reason(const struct view_state *view_state, const struct row *row,
                         struct cell *cell)
{
    static const char *const words[] = {"back",      "no answer", "no PortInfo",
                                        "bad reply", "too deep",  "same GUID"};
    cell->text =
        text_of("%s", words[MIN(finding_unresponsive(row->item)->reason, COUNT_OF(words) - 1)]);
}

static const struct column path_column = {
    "DIRECT PATH", 14, 24, ALIGN_LEFT, .value = path_rank, .print = print_path};
static const struct column behind_column = {
    "BEHIND", 10, NAME_WIDTH, ALIGN_PORT, .value = port_rank, .print = print_port};
static const struct column node_column = {
    "NODE", 10, NAME_WIDTH, ALIGN_PORT, .value = peer_rank, .print = print_node};
static const struct column since_column = {
    "SINCE", 18, 19, ALIGN_LEFT, true, .value = since, .print = print_since};
static const struct column reason_column = {
    "FAULT", 11, 0, ALIGN_LEFT, .value = reason, .print = print_reason};

static uint64_t identify(const struct row *row)
{
    return ((const struct finding *)row->item)->key;
}

static const struct finding *finding_of(const struct row *row)
{
    return row->item;
}

static size_t rows_marked(const struct finding *finding)
{
    return 1;
}

const struct view unresponsive_view = {
    .title = "Unresponsive",
    .short_title = "Unresp.",
    .help = "nodes that do not answer, by direct path",
    .key = '3',
    .columns = {{&node_column},
                {&behind_column},
                {&plane_column},
                {&path_column},
                {&since_column},
                {&reason_column, 1}},
    .order = &since_column,
    .collect = collect,
    .rows_marked = rows_marked,
    .identify = identify,
    .finding_of = finding_of,
    .empty_text = "No direct path has timed out.",
    .counted = FINDING_BIT(FINDING_UNRESPONSIVE) | FINDING_BIT(FINDING_DUPLICATE_GUID),
};
