/* This view lists the silences: what each hides, when it ends, and who made it and why. */
#include "core/findings/silencing.h"
#include "core/model/names.h"
#include "ui/silence_text.h"
#include "ui/ui_state.h"
#include "ui/views/views.h"

#include <curses.h>
#include <string.h>

/* A row's item is a copy, since the file may be read again while the screen is frozen. */
struct silence_row {
    struct silence silence; /* without its host list */
    uint64_t id;
    bool has_ended;
    struct rule_match_note note;
    size_t hidden;                 /* incidents, on every subnet */
    const struct finding *example; /* the worst of them on this subnet, or NULL */
};

static const struct silence_row *entry_of(const struct row *row)
{
    return row->item;
}

static void count_hidden(const struct fabric *fabric, const struct silence *silence,
                         struct silence_row *entry)
{
    const struct finding *counted = NULL;
    FOR_EACH (finding, &fabric->findings) {
        if (!finding->silenced || finding->ended || finding_primary(finding) == counted ||
            !silence_hides(fabric, silence, finding))
            continue;
        counted = finding_primary(finding);
        if (!entry->hidden++)
            entry->example = finding;
    }
}

static struct silence_row entry_for(const struct view_state *view_state,
                                    const struct silence *silence)
{
    struct silence_row entry = {*silence, silence_id(silence),
                                silence_has_ended(view_state->fabric, silence)};
    entry.silence.matcher.hosts = (struct host_matcher){0};
    count_hidden(view_state->fabric, silence, &entry);
    const struct finding *example = entry.example;
    FOR_EACH_OTHER_SUBNET (other, view_state)
        count_hidden(other->fabric, silence, &entry);
    entry.example = example;
    const struct rule_match_note *note = NULL;
    if (view_state->subnet && !silence->matcher.is_by_key && !entry.hidden)
        note = rule_match_of(&view_state->subnet->display->rule_matches, silence);
    if (note)
        entry.note = *note;
    return entry;
}

static const struct port *port_of(const struct fabric *fabric, const struct silence_row *entry)
{
    const struct silence_matcher *matcher = &entry->silence.matcher;
    if (entry->example)
        return entry->example->port;
    return matcher->guid ? fabric_port(fabric, (struct port_key){matcher->guid, matcher->port})
                         : NULL;
}

static void collect(const struct view_state *view_state, struct table *table)
{
    const silence_list *silences = view_state->fabric->policy->silences;
    size_t count = silences ? silences->count : 0;
    struct silence_row *entries = table->scratch = allocate(count, sizeof *entries);
    for (uint32_t i = 0; i < count; i++) {
        entries[i] = entry_for(view_state, &silences->items[i]);
        table_add(table, (struct row){port_of(view_state->fabric, &entries[i]), &entries[i], i});
    }
}

static uint64_t identify(const struct row *row)
{
    return entry_of(row)->id;
}

static double place_in_file(const struct view_state *view_state, const struct row *row)
{
    return row->number;
}

static void print_what(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    cell->text = silence_label(view_state->fabric, &entry_of(row)->silence);
    cell->style = entry_of(row)->has_ended ? STYLE_DIM : STYLE_PLAIN;
}

static double kind(const struct view_state *view_state, const struct row *row)
{
    return finding_kind_named(entry_of(row)->silence.matcher.kind);
}

static void print_kind(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    const char *name = entry_of(row)->silence.matcher.kind;
    cell->text = text_of("%s", *name ? name : "any");
    cell->style = *name ? STYLE_PLAIN : STYLE_DIM;
}

static double hidden(const struct view_state *view_state, const struct row *row)
{
    return (double)entry_of(row)->hidden;
}

static void print_hidden(const struct view_state *view_state, const struct row *row,
                         struct cell *cell)
{
    const struct silence_row *entry = entry_of(row);
    cell->text = text_of("%zu", entry->hidden);
    cell->style = entry->hidden ? STYLE_PLAIN : STYLE_DIM;
    if (entry->note.match == RULE_UNSEEN)
        cell->text = text_of("not seen");
    if (entry->note.match == RULE_UNMATCHED) {
        cell->text = text_of("no match");
        cell->style = STYLE_WARNING;
    }
}

static double end(const struct view_state *view_state, const struct row *row)
{
    return entry_of(row)->has_ended ? NAN : (double)entry_of(row)->silence.end;
}

/* It is rounded, so that a silence of 7 days does not at once have 6 left. */
static struct text time_left_text(micros left)
{
    micros unit = SECOND;
    if (left >= 2 * DAY)
        unit = DAY;
    else if (left >= 2 * HOUR)
        unit = HOUR;
    return text_of("in %s", format_age((left + unit / 2) / unit * unit).s);
}

static void print_end(const struct view_state *view_state, const struct row *row, struct cell *cell)
{
    const struct fabric *fabric = view_state->fabric;
    const struct silence *silence = &entry_of(row)->silence;
    if (entry_of(row)->has_ended) {
        cell->text = text_of("ended");
        cell->style = STYLE_DIM;
    } else if (silence->end == NEVER) {
        cell->text = text_of("%s", silence->matcher.is_by_key ? "this run" : "never");
    } else if (source_traits(fabric)->has_clock) {
        cell->text = time_left_text(silence->end - fabric_wall(fabric, fabric->now));
    } else {
        cell->text = format_wall(silence->end, WITH_DATE);
        cell->text = text_of("%.*s", (int)strcspn(cell->text.s, " "), cell->text.s);
    }
}

static double made(const struct view_state *view_state, const struct row *row)
{
    return (double)entry_of(row)->silence.made;
}

static void print_author(const struct view_state *view_state, const struct row *row,
                         struct cell *cell)
{
    cell->text = text_of("%s", entry_of(row)->silence.author);
}

/* The screen's own rules begin their comment with the link, which the row shows already. */
static const char *reason_of(const struct row *row)
{
    const struct silence *silence = &entry_of(row)->silence;
    if (!row->port || !silence->matcher.guid)
        return silence->reason;
    struct text label = cable_label(row->port);
    if (strncmp(silence->reason, label.s, label.length) != 0)
        return silence->reason;
    const char *rest = silence->reason + label.length;
    return rest + strspn(rest, ": ");
}

static void print_reason(const struct view_state *view_state, const struct row *row,
                         struct cell *cell)
{
    cell->text = text_of("%s", reason_of(row));
}

static const struct column what_column = {
    "WHAT", 14, 32, ALIGN_LEFT, .value = place_in_file, .print = print_what};
static const struct column kind_column = {
    "KIND", 15, 18, ALIGN_LEFT, .value = kind, .print = print_kind};
static const struct column hidden_column = {
    "HIDES", 8, 0, ALIGN_RIGHT, true, .value = hidden, .print = print_hidden};
static const struct column end_column = {"ENDS",     10,           0,
                                         ALIGN_LEFT, .value = end, .print = print_end};
static const struct column author_column = {
    "BY", 8, 12, ALIGN_LEFT, true, .value = made, .print = print_author};
static const struct column reason_column = {
    "REASON", 16, 80, ALIGN_LEFT, .value = place_in_file, .print = print_reason};

static struct text effect_text(const struct fabric *fabric, const struct silence_row *entry)
{
    if (entry->has_ended)
        return text_of("It has ended.");
    if (entry->note.match == RULE_UNMATCHED)
        return rule_unmatched_text(&entry->note);
    if (entry->note.match == RULE_UNSEEN)
        return text_of("What it names is down, on another subnet, or misspelt.");
    if (!entry->hidden)
        return text_of("It hides nothing now.");
    if (!entry->example)
        return text_of("It hides %s on other subnets.", text_count(entry->hidden, "incident").s);
    struct explanation explanation = finding_explain(fabric, entry->example);
    struct text text = text_of("It hides %s: %s", explanation.where.s, explanation.brief.s);
    if (entry->hidden > 1)
        text_add(&text, ", and %zu more", entry->hidden - 1);
    text_add(&text, ".");
    return text;
}

static struct text describe(const struct view_state *view_state, const struct row *row)
{
    const struct silence *silence = &entry_of(row)->silence;
    struct text text = effect_text(view_state->fabric, entry_of(row));
    text_add(&text, " Silenced");
    if (silence->author[0])
        text_add(&text, " by %s", silence->author);
    if (silence->made)
        text_add(&text, " on %s,", format_wall(silence->made, WITH_DATE).s);
    text_add(&text, " %s",
             silence->matcher.is_by_key ? "for this run" : silence_until_text(silence->end).s);
    text_add(&text, "%s%s", *reason_of(row) ? ": " : ".", reason_of(row));
    return text;
}

static void lift_row(struct ui_state *ui, int unused)
{
    const struct row *row = ui_take_row(ui);
    const silence_list *silences = ui->subnet->fabric->policy->silences;
    if (!row)
        return;
    ui->lifting.count = 0;
    FOR_EACH (silence, silences)
        if (silence_id(silence) == entry_of(row)->id)
            ui_choose_to_lift(ui, silence);
    ui_lift_chosen(ui);
}

static const struct binding bindings[] = {
    // clang-format off
    {{'x', KEY_DC}, lift_row, 0, TABLES,
     "x", "in Silences: lift the one under the cursor", "lift"},
    {{0}},
    // clang-format on
};

const struct view silences_view = {
    .title = "Silences",
    .help = "silenced faults: until when, why, and by whom",
    .key = 'K',
    .parent = &events_view,
    .columns = {{&what_column},
                {&kind_column, 2},
                {&hidden_column},
                {&end_column},
                {&author_column, 1},
                {&reason_column, 3}},
    .order = &end_column,
    .collect = collect,
    .empty_text = "Nothing is silenced. Press i on an incident to silence it.",
    .identify = identify,
    .describe = describe,
    .needs_full_width = true,
    .bindings = bindings,
};
