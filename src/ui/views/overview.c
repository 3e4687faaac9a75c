/* The first screen: the incidents by harm, a line each, and panels in the room that they leave. */
#include "core/findings/subjects.h"
#include "core/model/host.h"
#include "core/model/names.h"
#include "ui/format.h"
#include "ui/table.h"
#include "ui/ui_state.h"
#include "ui/verdict.h"
#include "ui/views/outline.h"
#include "ui/views/panels.h"
#include "ui/views/views.h"

#include <curses.h>
#include <string.h>

enum { DEEPEST_INDENT = 3, GROUNDS_LINES = 3, MOST_OF_ANOTHER = 3 };

static void collect(const struct view_state *view_state, struct table *table)
{
    outline_collect(view_state, table, true);
}

static const struct finding *finding_of(const struct row *row)
{
    return row->fold & IS_GROUP ? NULL : row->item;
}

static enum style style_of(const struct view_state *view_state, const struct row *row)
{
    const struct finding *finding = row->item;
    if (finding->ended || finding->silenced || row->fold & (IS_VICTIM | IS_NOTES))
        return STYLE_DIM;
    return severity_style(
        row->fold & IS_GROUP ? finding->severity
                             : shown_max_severity(&view_state->shown, view_state->fabric, finding));
}

static void print_mark(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    cell->style = style_of(view_state, row);
    if (cell->style != STYLE_DIM)
        cell->text = text_of("%s", cell->style == STYLE_BAD ? "!!" : "!");
}

/* A fault that was there at the first look is at least that old. */
static void print_age(const struct view_state *view_state, const struct row *row, struct cell *cell)
{
    const struct fabric *fabric = view_state->fabric;
    const struct finding *finding = row->item;
    micros age = MAX(fabric->now - finding->since, SECOND);
    cell->style = STYLE_DIM;
    if (row->fold & IS_NOTES || finding->severity == SEVERITY_INFO)
        return;
    if (finding->silenced || finding->ended)
        cell->text = text_of("%s", finding->ended ? "ended" : "silenced");
    else if (source_traits(fabric)->has_clock)
        cell->text = text_of(
            "%s%s", finding->since <= fabric->started + fabric->sweep.delay * 3 / 2 ? ">" : "",
            format_age(age).s);
}

/* The findings of a group may share a host or a link, and may be of switches as well as hosts. */
static struct text group_where(const struct view_state *view_state, const struct row *group)
{
    if (group->fold & IS_NOTES)
        return text_count(group->number, "note");
    struct subjects subjects = {0};
    const struct finding *finding = group->item;
    for (uint32_t seen = 0; seen < group->number; finding += 1 + finding->parts) {
        if (!view_state_shows_finding(view_state, finding))
            continue;
        subjects_add(&subjects, finding);
        seen++;
    }
    struct text where = subjects_text(&subjects);
    subjects_release(&subjects);
    return where;
}

static void print_where(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    const struct finding *finding = row->item;
    static const char *const arrows[2][2] = {{"+", "-"}, {"▸", "▾"}};
    const char *fold = row->fold & HAS_FOLD ? arrows[cell->unicode][!!(row->fold & IS_OPEN)] : " ";
    struct text where = !(row->fold & IS_GROUP) ? finding_explain(view_state->fabric, finding).where
                                                : group_where(view_state, row);
    cell->text = text_of("%*s%s%s", MIN(row->depth, DEEPEST_INDENT), "", fold, where.s);
    if (style_of(view_state, row) == STYLE_DIM)
        cell->style = STYLE_DIM;
    else if (!row->depth)
        cell->style = STYLE_STRONG;
}

/* As notes, these kinds tell of counts that are old, or too small to matter. */
static const char *title_of(const struct finding *finding)
{
    static const char *const notes[FINDING_KIND_COUNT] = {
        [FINDING_PHYSICAL_ERRORS] = "old or rare errors",
        [FINDING_LINK_FLAP] = "old link-downs",
        [FINDING_DISCARDS] = "old discards",
    };
    if (finding->severity == SEVERITY_INFO && notes[finding->kind])
        return notes[finding->kind];
    if (finding->severity == SEVERITY_WARNING && finding->kind == FINDING_PHYSICAL_ERRORS)
        return "a few errors each";
    return finding_types[finding->kind].title;
}

static struct text kinds_of_notes(const struct view_state *view_state)
{
    struct text kinds = {0};
    finding_set named = 0;
    FOR_EACH (each, &view_state->shown.findings) {
        const struct finding *note = *each;
        if (note->severity > SEVERITY_INFO || note->part_of || named & FINDING_BIT(note->kind))
            continue;
        named |= FINDING_BIT(note->kind);
        text_join(&kinds, ", ", title_of(note));
    }
    return kinds;
}

/* Those of a group are told of in their own words, if these are the same for all. */
static struct text group_brief(const struct view_state *view_state, const struct row *row)
{
    enum { MOST_COMPARED = 50 };
    const struct finding *first = row->item, *finding = first;
    struct text brief = finding_explain(view_state->fabric, first).brief;
    for (uint32_t seen = 0; seen < row->number; finding += 1 + finding->parts) {
        if (!view_state_shows_finding(view_state, finding))
            continue;
        if (seen++ == MOST_COMPARED ||
            strcmp(finding_explain(view_state->fabric, finding).brief.s, brief.s) != 0)
            return text_of("%s", title_of(first));
    }
    return text_of("each: %s", brief.s);
}

static void print_what(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    if (row->fold & IS_NOTES)
        cell->text = kinds_of_notes(view_state);
    else if (row->fold & IS_GROUP)
        cell->text = group_brief(view_state, row);
    else
        cell->text = finding_explain(view_state->fabric, row->item).brief;
    cell->style = style_of(view_state, row);
}

/* The jobs come last. Where room is short they lose their users, and are then left out. */
static struct text fit_impact(const struct text *impact, size_t width)
{
    const char *jobs = strstr(impact->s, "job"), *user = jobs ? strstr(jobs, " (") : NULL;
    if (impact->length <= width || !jobs)
        return *impact;
    struct text shorter = *impact;
    if (user && strchr(user, ')'))
        shorter = text_of("%.*s%s", (int)(user - impact->s), impact->s, strchr(user, ')') + 1);
    const char *comma = strstr(impact->s, ", job");
    if (shorter.length > width && comma)
        return text_of("%.*s", (int)(comma - impact->s), impact->s);
    return shorter;
}

static void print_impact(const struct view_state *view_state, const struct row *row,
                         struct cell *cell)
{
    if (row->fold & IS_GROUP)
        return;
    struct text impact = finding_explain(view_state->fabric, row->item).impact;
    cell->text = fit_impact(&impact, cell->width);
    cell->style = style_of(view_state, row) == STYLE_DIM ? STYLE_DIM : STYLE_PLAIN;
}

// clang-format off
static const struct column
    mark_column  = {"",       2,  0,  ALIGN_LEFT,  .print = print_mark},
    age_column   = {"FOR",    8,  0,  ALIGN_RIGHT, .print = print_age},
    where_column = {" WHERE", 17, 32, ALIGN_PORT,  .print = print_where},
    what_column  = {"WHAT",   30, 52, ALIGN_LEFT,  .print = print_what},
    impact_column  = {"HARM",   17, 56, ALIGN_LEFT,  .print = print_impact};
// clang-format on

/* The worst incidents of each other subnet, so that one screen has them all. */
static void draw_other_subnets(const struct view_state *view_state, struct page *page, size_t end)
{
    FOR_EACH_OTHER_SUBNET (other, view_state) {
        size_t told = 0;
        FOR_EACH (each, &other->shown.findings) {
            if (!finding_is_incident(*each) || (*each)->ended || told++ >= MOST_OF_ANOTHER ||
                page->lines.count >= end)
                continue;
            struct explanation explanation = finding_explain(other->fabric, *each);
            page_line(page);
            page_put(page, STYLE_DIM, " on %s: ", view_state_label(other));
            page_put(page, severity_style((*each)->severity), "%s  %s", explanation.where.s,
                     explanation.brief.s);
        }
    }
}

static void draw(struct table *table, struct view_state *view_state, struct page *page,
                 size_t height)
{
    size_t end = page->lines.count + height;
    if (!view_state_incidents(view_state) && height > GROUNDS_LINES + 1) {
        page_line(page);
        page_paragraph(page, 2, verdict_is_sound(view_state) ? STYLE_GOOD : STYLE_ACCENT,
                       verdict_grounds(view_state).s);
        page_line(page);
    }
    if (table->sorted.count)
        table_draw(table, view_state, page,
                   MIN(table->sorted.count + 1, end - MIN(end, page->lines.count)));
    draw_other_subnets(view_state, page, end);
}

static struct text describe(const struct view_state *view_state, const struct row *row)
{
    if (!(row->fold & IS_GROUP))
        return (struct text){0};
    return text_of("%s Enter %s them. The first: %s",
                   row->fold & IS_NOTES ? "These raise no alarm." : "These are of one kind.",
                   row->fold & IS_OPEN ? "hides" : "lists",
                   finding_explain(view_state->fabric, row->item).what.s);
}

static void set_fold(struct ui_state *ui, int open)
{
    const struct row *row = ui_take_row(ui);
    if (row && (row->fold & IS_OPEN) != open)
        outline_toggle(ui->view_state, row);
    ui->table_stale = true;
}

/* An incident that takes in a whole host opens all its adapters. */
static void open_row(struct ui_state *ui, int unused)
{
    const struct row *row = ui_take_row(ui);
    const struct finding *finding = row ? finding_of(row) : NULL;
    if (!row)
        return;
    if (!finding) {
        set_fold(ui, ~row->fold & IS_OPEN);
        return;
    }
    const struct port *link = finding->related_port ? finding->related_port : finding->port;
    bool of_a_host = link && link_host(link) &&
                     (finding->kind == FINDING_HOST_DOWN || finding->kind == FINDING_UNEVEN_LINKS ||
                      (finding->kind == FINDING_UNRESPONSIVE && finding->same_kind_count));
    if (of_a_host)
        open_host(ui, link_host(link));
    else
        open_port(ui, 0);
}

static const struct binding bindings[] = {
    // clang-format off
    {{KEY_RIGHT}, set_fold, IS_OPEN, TABLES,
     "Right Left", "in the Overview: show or hide an incident's parts"},
    {{KEY_LEFT}, set_fold, 0, TABLES},
    {ENTER_KEYS, open_row, 0, TABLES},
    {{0}},
    // clang-format on
};

const struct view overview_view = {
    .title = "Overview",
    .help = "the incidents, the most harmful first, and what to do",
    .key = '0',
    .columns =
        {{&mark_column}, {&age_column}, {&where_column}, {&what_column}, {&impact_column, 1}},
    .collect = collect,
    .empty_text = "",
    .draw = draw,
    .draw_panels = panels_draw,
    .identify = outline_identify,
    .finding_of = finding_of,
    .describe = describe,
    .bindings = bindings,
};
