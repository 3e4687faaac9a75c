/* Sortable tables. A view says which rows and columns there are; a table holds one view's rows. */
#pragma once

#include "core/base/sort_list.h"
#include "ui/format.h"
#include "ui/view_state.h"

// clang-format off
#define ENTER_KEYS {'\n', '\r', KEY_ENTER}
// clang-format on

struct ui_state;

typedef void key_action(struct ui_state *ui, int argument);

/* Where a key works. */
enum {
    TABLES = 1,
    LINKS = 2,
    HELP = 4,
    ANYWHERE = TABLES | LINKS | HELP,
    REPLAYING = 8,
    LIVE = 16,
    WRITING = 32,
    FROM_ANY_VIEW = 64, /* of a view's own key: it works in the other views too */
    SORTING = 128,      /* only in a view that sorts */
};

/*
 * A key, what it does, and how the key bar and the help describe it. A list ends with one that has
 * no `run`. One without `help` is described by the one above.
 */
struct binding {
    int keys[4]; /* bytes, or curses' KEY_ codes */
    key_action *run;
    int argument;
    int where;
    const char *label, *help;
    const char *hint; /* for the key bar, which takes them in order while they fit */
};

/* Most views need only `port`; the rest is the view's own. */
struct row {
    const struct port *port; /* that Enter opens; may be NULL */
    const void *item;
    uint32_t number;
    uint8_t depth, fold;
};

struct cell {
    int width;
    bool unicode;
    enum style style;
    struct text text;
};

#define IN_SCOPE(scope) (1U << (scope))

struct column {
    const char *title;
    int width;      /* the least it can do with */
    int most_width; /* if it can use more; NAME_WIDTH for as much as the longest name */
    enum align align;
    bool descending; /* when first sorted by */
    unsigned scopes; /* IN_SCOPE bits; 0 for all */
    double (*value)(const struct view_state *view_state,
                    const struct row *row); /* NaN sorts last */
    void (*print)(const struct view_state *view_state, const struct row *row, struct cell *cell);
    bool (*applies)(const struct view_state *view_state); /* NULL if it always does */
};

enum { NAME_WIDTH = -1, MAX_COLUMNS = 16 };

/* The screen opens on the view with the highest. */
enum start_priority { START_NONE, START_SELECTED, START_NAMED };

struct table;

struct view {
    const char *title;
    const char *short_title; /* for a narrow tab bar; NULL if the title is short enough */
    const char *help;
    char key; /* 0 if it is reached from another view */
    /* On a narrow screen, the columns with the highest `drop_priority` go first. */
    struct view_column {
        const struct column *column;
        int drop_priority;
    } columns[MAX_COLUMNS];
    const struct column *order;       /* the first sort; NULL to keep the rows as collected */
    const struct column *spare_order; /* takes its place in a scope that lacks it */
    void (*collect)(const struct view_state *view_state, struct table *table);
    const char *empty_text; /* it is shown in place of no rows, unless `when_empty` says more */
    const char *(*when_empty)(const struct view_state *view_state);
    finding_set counted; /* the findings that it is about */

    /* The rest is optional. */
    const struct binding *bindings; /* its own keys, which come before the screen's */
    const struct view *parent;      /* whose tab it stands under; NULL if it has its own */
    /* While this holds, it has its own tab in spite of its parent. */
    bool (*earns_tab)(const struct view_state *view_state);
    bool shows_ratios;
    bool needs_full_width; /* no pane stands beside it, however wide the window is */
    bool follows_readings; /* it changes between sweeps too */
    bool follows_timeline; /* which grows while the fabric stands still */
    enum start_priority (*start_priority)(const struct view_state *view_state);
    /* How many rows a finding marks, for the count on its tab. */
    size_t (*rows_marked)(const struct finding *finding);
    /* A few words for the header while it shows less than it could; else NULL. */
    const char *(*badge)(const struct view_state *view_state);
    /* What keeps the cursor on a row; by default its port and number. */
    uint64_t (*identify)(const struct row *row);
    /* In place of columns. `roomy` says that every row fits even if it says all it has. */
    void (*print_row)(const struct view_state *view_state, const struct row *row, bool selected,
                      bool roomy, struct page *page);
    /* In place of the table. The lines that it leaves unused stay empty. */
    void (*draw)(struct table *table, struct view_state *view_state, struct page *page,
                 size_t height);
    /* Fills at most `height` of the lines that the rows leave. */
    void (*draw_panels)(const struct view_state *view_state, struct page *page, size_t height);
    /* The mouse has picked this column of an AREA_MAP_LINE. */
    void (*pick)(struct ui_state *ui, size_t line, int column);
    /* The port whose finding explains a row, if that is not the row's own; or NULL. */
    const struct port *(*subject_of)(const struct row *row);
    /* The finding that a row stands for, or NULL; by default its port's worst. */
    const struct finding *(*finding_of)(const struct row *row);
    /* What stands beneath the table for the cursor's row, in place of that finding. */
    struct text (*describe)(const struct view_state *view_state, const struct row *row);
    /* A line or two above the rows. */
    void (*caption)(const struct view_state *view_state, struct page *page);
};

struct table {
    const struct view *view;
    const struct column *order;
    bool reversed;
    VECTOR(struct row) rows;
    sort_list sorted;
    void *scratch; /* what `collect` allocated for the rows to point into */

    /* The cursor rests on the top row until it is moved, and from then on stays with its row. */
    size_t cursor, top;
    bool anchored;
    uint64_t anchor;
    int width; /* as last drawn */
};

void table_init(struct table *table, const struct view *view);
void table_release(struct table *table);

/* For `collect`. */
void table_add(struct table *table, struct row row);
/* Collects and sorts. The rows last until the fabric's `version` changes. */
void table_build(struct table *table, const struct view_state *view_state);

/* Gives the view whose tab it stands under, which may be itself. */
const struct view *view_tab(const struct view *view, const struct view_state *view_state);
/* What its tab says: how many rows the view marks, and the worst of them. */
struct tab_count {
    size_t rows;
    enum severity worst;
};
struct tab_count view_count(const struct view *view, const struct view_state *view_state);
/* NULL past the end. */
const struct row *table_row(const struct table *table, size_t index);
/* What explains the cursor's row, or NULL. */
const struct finding *table_finding(const struct table *table, const struct view_state *view_state);
uint64_t port_identity(const struct port *port);
void table_move(struct table *table, long steps);
/* Sorts by the next column to the right (1) or left (-1), of those that were drawn. */
void table_step_order(struct table *table, const struct view_state *view_state, int direction);
/* Sorts by the column at this place on the screen, or reverses that order. */
void table_pick_order(struct table *table, const struct view_state *view_state, size_t place);
/* From the next build on, the cursor is on the row with this identity. */
void table_go_to(struct table *table, uint64_t identity);
/* For a view that draws itself: makes this port its only row. Takes NULL. */
void table_point_at(struct table *table, const struct port *port);

/* The headings, and as many rows round the cursor as fit in `height` lines. */
void table_draw(struct table *table, const struct view_state *view_state, struct page *page,
                size_t height);
/* The headings and the first `count` rows, with no cursor. */
void table_print(const struct table *table, const struct view_state *view_state, struct page *page,
                 size_t count);
