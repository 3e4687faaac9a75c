/*
 * The conclusions. Victims of congestion hang beneath their cause as a tree, and many findings of
 * one kind fold into a line. A row's item is its finding; its number, how many lie beneath it.
 */
#include "ui/browser.h"
#include "ui/views/views.h"

#include "core/model/names.h"

#include <curses.h>
#include <stdlib.h>

enum { GROUP_FROM = 4, SMALL_TREE = 8, LABEL_WIDTH = 9, DEEPEST_INDENT = 8 };

/* A row's `fold`. */
enum { IS_GROUP = 1, HAS_FOLD = 2, IS_OPEN = 4, IS_VICTIM = 8 };

/* By port index: the victims that wait for each port, as linked lists. */
struct branch {
    const struct finding *finding;
    const struct branch *first_child, *sibling;
    bool is_cause;
};

struct forest {
    const struct viewing *viewing;
    struct table *table;
    struct branch *branches;
};

static uint64_t identify(const struct row *row)
{
    const struct finding *finding = row->item;
    return row->fold & IS_GROUP ? (uint64_t)finding->kind << 8 | finding->severity : finding->key;
}

static uint64_t *find_toggle(const struct viewing *viewing, uint64_t identity)
{
    FOR_EACH (toggled, &viewing->toggled_folds)
        if (*toggled == identity)
            return toggled;
    return NULL;
}

/* Adds a row that has others beneath it, and says whether they are to be shown. */
static bool add_fold(const struct forest *forest, struct row row, bool open_at_first)
{
    bool open = open_at_first != (find_toggle(forest->viewing, identify(&row)) != NULL);
    row.fold |= HAS_FOLD | (open ? IS_OPEN : 0);
    table_add(forest->table, row);
    return open;
}

static void add_victims(const struct forest *forest, const struct branch *parent, int depth)
{
    for (const struct branch *branch = parent->first_child; branch && depth <= MAX_HOPS;
         branch = branch->sibling) {
        const struct finding *victim = branch->finding;
        bool of_selected_cause = selection_has_link(&forest->viewing->selection, victim->cause) &&
                                 !(victim->ended && forest->viewing->past == PAST_HIDDEN);
        if (of_selected_cause || viewing_shows_finding(forest->viewing, victim))
            table_add(forest->table,
                      (struct row){victim->port, victim, .depth = depth, .fold = IS_VICTIM});
        add_victims(forest, branch, depth + 1);
    }
}

static bool hangs_in_tree(const struct forest *forest, const struct finding *finding);

static void add_finding(const struct forest *forest, const struct finding *finding, int depth)
{
    struct row row = {finding->port, finding, .depth = depth};
    const struct branch *branch =
        finding_is_cause(finding) ? &forest->branches[finding->port->index] : NULL;
    bool has_tree = branch && branch->first_child;
    if (!has_tree && !finding->parts) {
        table_add(forest->table, row);
        return;
    }
    if (!add_fold(forest, row,
                  finding->parts <= SMALL_TREE && (has_tree || forest->viewing->unfold_alarms)))
        return;
    for (const struct finding *part = finding + 1; part <= finding + finding->parts; part++)
        if (!hangs_in_tree(forest, part) && viewing_shows_finding(forest->viewing, part))
            table_add(forest->table, (struct row){part->port, part, .depth = depth + 1});
    if (has_tree)
        add_victims(forest, branch, depth + 1);
}

/* Whether it is shown beneath its cause, or is that cause's own congestion. */
static bool hangs_in_tree(const struct forest *forest, const struct finding *finding)
{
    return finding->kind == FINDING_CONGESTED && finding->cause &&
           forest->branches[finding->cause->index].is_cause;
}

static void grow_trees(struct forest *forest)
{
    const finding_list *findings = &forest->viewing->fabric->findings;
    FOR_EACH (finding, findings)
        if (finding_is_cause(finding))
            forest->branches[finding->port->index].is_cause = true;
    for (size_t i = findings->count; i-- > 0;) {
        const struct finding *finding = &findings->items[i];
        if (!hangs_in_tree(forest, finding) || finding->cause == finding->port ||
            forest->branches[finding->port->index].is_cause)
            continue;
        /* One that has ended may have waited for a port that is no longer in any tree. */
        struct branch *branch = &forest->branches[finding->port->index],
                      *parent =
                          &forest
                               ->branches[(finding->ended ? finding->cause : finding->next)->index];
        branch->finding = finding;
        branch->sibling = parent->first_child;
        parent->first_child = branch;
    }
}

static bool stands_alone(const struct forest *forest, const struct finding *finding)
{
    return !finding->part_of && viewing_shows_finding(forest->viewing, finding);
}

static void add_kind(const struct forest *forest, const struct finding *first,
                     const struct finding *end)
{
    struct row group = {NULL, first, .fold = IS_GROUP};
    for (const struct finding *finding = first; finding < end; finding++)
        group.number += stands_alone(forest, finding);
    bool grouped = group.number >= GROUP_FROM &&
                   !(forest->viewing->unfold_alarms && first->severity != SEVERITY_INFO);
    if (grouped && !add_fold(forest, group, finding_is_cause(first) && group.number <= SMALL_TREE))
        return;
    for (const struct finding *finding = first; finding < end; finding++)
        if (stands_alone(forest, finding))
            add_finding(forest, finding, grouped);
}

static void collect(const struct viewing *viewing, struct table *table)
{
    const finding_list *findings = &viewing->fabric->findings;
    struct forest forest = {viewing, table,
                            allocate(viewing->fabric->ports.count, sizeof(struct branch))};
    grow_trees(&forest);
    for (size_t first = 0, end = 0; first < findings->count; first = end) {
        const struct finding *model = &findings->items[first];
        while (end < findings->count && findings->items[end].kind == model->kind &&
               findings->items[end].severity == model->severity &&
               findings->items[end].silenced == model->silenced)
            end += 1 + findings->items[end].parts;
        add_kind(&forest, model, findings->items + end);
    }
    free(forest.branches);
}

static void print_severity(const struct finding *finding, struct page *page)
{
    page_cell(page,
              finding->ended || finding->silenced ? TONE_DIM : severity_tone(finding->severity),
              LABEL_WIDTH, ALIGN_LEFT,
              finding->silenced ? "silenced"
              : finding->ended  ? "ended"
                                : severity_name(finding->severity));
}

static void print_explanation(const struct fabric *fabric, const struct finding *finding,
                              bool with_advice, struct page *page)
{
    struct explanation explanation = finding_explain(fabric, finding);
    int indent = page->width - page_room(page);
    page_wrap(page, finding->ended ? TONE_DIM : TONE_PLAIN, explanation.what.s);
    if (!with_advice)
        return;
    page_line(page);
    page_pad(page, indent);
    page_wrap(page, TONE_ACCENT, explanation.next.s);
}

void print_finding(const struct fabric *fabric, const struct finding *finding, bool with_advice,
                   struct page *page)
{
    print_severity(finding, page);
    print_explanation(fabric, finding, with_advice, page);
}

static void print_victim(const struct row *row, struct page *page)
{
    const struct finding *finding = row->item;
    page_pad(page, LABEL_WIDTH - 1 + 2 * LESSER(row->depth, DEEPEST_INDENT));
    page_put(page, TONE_DIM, "%s ", page->unicode ? "└" : "`");
    page_put(page, finding->ended ? TONE_DIM : TONE_PLAIN, "%s -> %s", port_label(row->port).s,
             finding->peer ? port_label(finding->peer).s : "?");
    page_put(page, TONE_DIM, "  %s %s ticks a packet", finding->ended ? "waited" : "waits",
             text_quantity(finding->evidence.congested.ratio).s);
}

static void print_group(const struct fabric *fabric, const struct row *row, struct page *page)
{
    const struct finding *first = row->item;
    page_put(page, TONE_STRONG, "%u x %s", row->number, finding_types[first->kind].title);
    if (!(row->fold & IS_OPEN) && page_room(page) > 20) {
        struct text example = text_of(", such as: %s", finding_explain(fabric, first).what.s);
        page_cell(page, TONE_DIM, LESSER(page_room(page), page_text_width(page, example.s)),
                  ALIGN_LEFT, example.s);
    }
}

static void print_row(const struct viewing *viewing, const struct row *row, bool selected,
                      bool roomy, struct page *page)
{
    if (row->fold & IS_VICTIM) {
        print_victim(row, page);
        return;
    }
    print_severity(row->item, page);
    page_put(page, TONE_STRONG, "%*s%s", 2 * row->depth, "",
             !(row->fold & HAS_FOLD) || viewing->unfold_alarms ? ""
             : row->fold & IS_OPEN                             ? "[-] "
                                                               : "[+] ");
    if (row->fold & IS_GROUP)
        print_group(viewing->fabric, row, page);
    else
        print_explanation(viewing->fabric, row->item, selected || roomy, page);
}

static const char *when_empty(const struct viewing *viewing)
{
    return "Nothing to report.";
}

static void toggle_fold(struct browser *browser, int unused)
{
    struct viewing *viewing = browser->viewing;
    const struct row *row = browser_take_row(browser);
    if (!row || !(row->fold & HAS_FOLD))
        return;
    uint64_t *toggled = find_toggle(viewing, identify(row));
    if (toggled)
        *toggled = viewing->toggled_folds.items[--viewing->toggled_folds.count];
    else
        VECTOR_ADD(&viewing->toggled_folds, identify(row));
    browser->table_stale = true;
}

static void open_group_or_port(struct browser *browser, int unused)
{
    const struct row *row = browser_take_row(browser);
    (row && row->fold & IS_GROUP ? toggle_fold : open_port)(browser, 0);
}

static const struct binding bindings[] = {
    // clang-format off
    {{KEY_RIGHT, KEY_LEFT}, toggle_fold, 0, TABLES,
     "Left Right", "close or open a fold among the findings"},
    {ENTER_KEYS, open_group_or_port, 0, TABLES},
    {{0}},
    // clang-format on
};

/* Of a single link, the findings are the whole story. */
static enum claim claim(const struct viewing *viewing)
{
    const struct fabric *fabric = viewing->fabric;
    return fabric->census.links == 1 && fabric->findings.count ? CLAIM_SUITS : CLAIM_NONE;
}

static size_t rows_marked(const struct finding *finding)
{
    return finding_is_incident(finding);
}

const struct view findings_view = {
    .title = "Findings",
    .help = "causes, their victims, and what to do",
    .key = '5',
    .collect = collect,
    .rows_marked = rows_marked,
    .counted = ALL_FINDINGS,
    .when_empty = when_empty,

    .identify = identify,
    .print_row = print_row,
    .bindings = bindings,
    .claim = claim,
};
