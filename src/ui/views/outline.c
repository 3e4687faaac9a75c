#include "ui/views/outline.h"

#include <stdlib.h>

enum { GROUP_FROM = 4, SMALL_TREE = 8 };

#define SLIGHT_IMPACT 0.1F

/* By port index: the victims that wait for each port, as linked lists. */
struct branch {
    const struct finding *finding;
    const struct branch *first_child, *sibling;
    bool is_cause;
};

struct tree {
    const struct view_state *view_state;
    struct table *table;
    struct branch *branches;
    bool is_terse;
};

uint64_t outline_identify(const struct row *row)
{
    const struct finding *finding = row->item;
    if (row->fold & IS_NOTES)
        return IS_NOTES;
    return row->fold & IS_GROUP
               ? DIGEST(finding->kind, finding->severity, finding->silenced, row->depth)
               : finding->key;
}

static uint64_t *find_toggle(const struct view_state *view_state, uint64_t identity)
{
    FOR_EACH (toggled, &view_state->toggled_folds)
        if (*toggled == identity)
            return toggled;
    return NULL;
}

/* Adds a row that has others beneath it, and says whether they are to be shown. */
static bool add_fold(const struct tree *tree, struct row row, bool open_at_first)
{
    bool open = (open_at_first && !tree->is_terse) !=
                (find_toggle(tree->view_state, outline_identify(&row)) != NULL);
    row.fold |= HAS_FOLD | (open ? IS_OPEN : 0);
    table_add(tree->table, row);
    return open;
}

static void add_victims(const struct tree *tree, const struct branch *parent, int depth)
{
    for (const struct branch *branch = parent->first_child; branch && depth <= MAX_HOPS;
         branch = branch->sibling) {
        const struct finding *victim = branch->finding;
        bool of_selected_cause = selection_has_link(&tree->view_state->selection, victim->cause) &&
                                 !(victim->ended && tree->view_state->ended_mode == ENDED_HIDDEN);
        if (of_selected_cause || view_state_shows_finding(tree->view_state, victim))
            table_add(tree->table,
                      (struct row){victim->port, victim, .depth = depth, .fold = IS_VICTIM});
        add_victims(tree, branch, depth + 1);
    }
}

static bool hangs_in_tree(const struct tree *tree, const struct finding *finding);

/* Each plane of a root of congestion has victims of its own, and so keeps its row. */
static bool is_folded_plane(const struct finding *part)
{
    return part->repeats_plane && !finding_is_cause(part);
}

static void add_finding(const struct tree *tree, const struct finding *finding, int depth)
{
    struct row row = {finding->port, finding, .depth = depth};
    const struct branch *branch =
        finding_is_cause(finding) ? &tree->branches[finding->port->index] : NULL;
    bool has_tree = branch && branch->first_child;
    uint32_t parts = 0;
    for (const struct finding *part = finding + 1; part <= finding + finding->parts; part++)
        parts += !is_folded_plane(part);
    if (!has_tree && !parts) {
        table_add(tree->table, row);
        return;
    }
    if (!add_fold(tree, row, parts <= SMALL_TREE && (has_tree || tree->view_state->unfold_alarms)))
        return;
    for (const struct finding *part = finding + 1; part <= finding + finding->parts; part++) {
        if (is_folded_plane(part) || hangs_in_tree(tree, part) ||
            !view_state_shows_finding(tree->view_state, part))
            continue;
        table_add(tree->table, (struct row){part->port, part, .depth = depth + 1});
        if (finding_is_cause(part))
            add_victims(tree, &tree->branches[part->port->index], depth + 2);
    }
    if (has_tree)
        add_victims(tree, branch, depth + 1);
}

/* Whether it is shown beneath its cause, or is that cause's own congestion. */
static bool hangs_in_tree(const struct tree *tree, const struct finding *finding)
{
    return finding->kind == FINDING_CONGESTED && finding->cause && tree->branches &&
           tree->branches[finding->cause->index].is_cause;
}

static void grow_trees(struct tree *tree)
{
    const finding_list *findings = &tree->view_state->fabric->findings;
    FOR_EACH (finding, findings)
        if (finding_is_cause(finding))
            tree->branches[finding->port->index].is_cause = true;
    for (size_t i = findings->count; i-- > 0;) {
        const struct finding *finding = &findings->items[i];
        if (!hangs_in_tree(tree, finding) || finding->cause == finding->port ||
            tree->branches[finding->port->index].is_cause)
            continue;
        /* One that has ended may have waited for a port that is no longer in any tree. */
        struct branch *branch = &tree->branches[finding->port->index],
                      *parent =
                          &tree->branches[(finding->ended ? finding->cause : finding->next)->index];
        branch->finding = finding;
        branch->sibling = parent->first_child;
        parent->first_child = branch;
    }
}

static bool stands_alone(const struct tree *tree, const struct finding *finding)
{
    return !finding->part_of && view_state_shows_finding(tree->view_state, finding);
}

static void add_kind(const struct tree *tree, const struct finding *first,
                     const struct finding *end, int depth)
{
    struct row group = {NULL, first, .depth = depth, .fold = IS_GROUP};
    for (const struct finding *finding = first; finding < end; finding++)
        group.number += stands_alone(tree, finding);
    /* Real faults are worth a line each, as long as the lines fit on a screen. */
    uint32_t least = tree->is_terse && first->impact >= SLIGHT_IMPACT ? SMALL_TREE + 1 : GROUP_FROM;
    bool is_listed_in_reports = first->severity != SEVERITY_INFO || kind_is(first->kind, LISTED);
    bool grouped =
        group.number >= least && !(tree->view_state->unfold_alarms && is_listed_in_reports);
    if (grouped && !add_fold(tree, group, finding_is_cause(first) && group.number <= SMALL_TREE))
        return;
    for (const struct finding *finding = first; finding < end; finding++)
        if (stands_alone(tree, finding))
            add_finding(tree, finding, depth + grouped);
}

static bool add_notes(const struct tree *tree, const struct finding *first)
{
    const finding_list *findings = &tree->view_state->fabric->findings;
    struct row notes = {NULL, first, .fold = IS_GROUP | IS_NOTES};
    for (const struct finding *finding = first; finding < findings->items + findings->count;
         finding++)
        notes.number += stands_alone(tree, finding);
    return notes.number && add_fold(tree, notes, false);
}

void outline_collect(const struct view_state *view_state, struct table *table, bool is_terse)
{
    const finding_list *findings = &view_state->fabric->findings;
    struct tree tree = {view_state, table,
                        allocate(view_state->fabric->ports.count, sizeof(struct branch)), is_terse};
    bool in_notes = false;
    grow_trees(&tree);
    for (size_t first = 0, end = 0; first < findings->count; first = end) {
        const struct finding *model = &findings->items[first];
        if (is_terse && !in_notes && model->severity == SEVERITY_INFO &&
            !(in_notes = add_notes(&tree, model)))
            break;
        while (end < findings->count && findings->items[end].kind == model->kind &&
               findings->items[end].severity == model->severity &&
               findings->items[end].silenced == model->silenced)
            end += 1 + findings->items[end].parts;
        add_kind(&tree, model, findings->items + end, in_notes);
    }
    free(tree.branches);
}

void outline_toggle(struct view_state *view_state, const struct row *row)
{
    uint64_t *toggled = find_toggle(view_state, outline_identify(row));
    if (toggled)
        *toggled = view_state->toggled_folds.items[--view_state->toggled_folds.count];
    else if (row->fold & HAS_FOLD)
        VECTOR_ADD(&view_state->toggled_folds, outline_identify(row));
}
