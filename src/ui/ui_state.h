/* The state of the screen, which keys and views act on. Nothing here touches the terminal. */
#pragma once

#include "core/model/fabric.h"
#include "core/source.h"
#include "ui/presenter.h"
#include "ui/snapshot_cache.h"
#include "ui/table.h"

enum { PROMPT_SIZE = 512 };

/* What covers the current view. */
enum layer { LAYER_TABLE, LAYER_LINK, LAYER_CHARTS, LAYER_HELP };

struct ui_state;

/* A line of input. It never holds up the loop. */
struct prompt {
    struct text label; /* empty while there is no prompt */
    char input[PROMPT_SIZE];
    bool one_key;                                            /* the first key is the answer */
    void (*changed)(struct ui_state *ui, const char *input); /* may be NULL */
    void (*accepted)(struct ui_state *ui, const char *input);
};

struct ui_state {
    struct subnet_view *subnet;
    struct view_state *view_state;
    struct fabric *frozen;
    struct snapshot_cache snapshots;
    int height;

    VECTOR(struct table) tables; /* one for each view, in the order of the tabs */
    struct table *table;
    const struct view *came_from; /* where Esc leads from a view that has no key */
    uint64_t asked_about;         /* the key of the finding that the prompt is about */
    micros silence_span;          /* for how long that is to be silenced */
    VECTOR(uint64_t) lifting;     /* the IDs of the silences that the prompt is about */
    enum layer layer, beneath_help;
    struct port_key link; /* the open one */
    size_t scroll, help_scroll;
    struct prompt prompt;
    struct action action; /* that the prompt is leading up to */
    struct text message;  /* stays until the next key */
    bool awaits_notice;   /* The next notice replaces the message. */

    bool has_opened; /* on what the command line named */
    bool has_moved;  /* the user has chosen a view or a link */
    bool view_state_stale, stats_are_stale, table_stale;
    uint64_t version, history_version;
};

void ui_init(struct ui_state *ui, struct subnet_view *subnet, const struct view *const *views,
             size_t count);
void ui_release(struct ui_state *ui);
/* Catches up with the fabric. Rows are valid only after this. */
void ui_sync(struct ui_state *ui);
/* Does the next part of that. False if there was none left. */
bool ui_sync_in_part(struct ui_state *ui);
/* A history arrives between sweeps, and also while a replay stands still. */
bool ui_has_new_history(const struct ui_state *ui);

void ui_show(struct ui_state *ui, const struct view *view);
void ui_open_link(struct ui_state *ui, const struct port *port);
/* For a port that may be there only once a seek has ended. */
void ui_open_link_at(struct ui_state *ui, struct port_key key);
/* The row under the cursor, which from now on stays with it; NULL if there is none. */
const struct row *ui_take_row(struct ui_state *ui);
/* The open link; NULL if there is none. */
const struct port *ui_link(const struct ui_state *ui);
/* The open link, or else the cursor's port; NULL if there is neither. */
const struct port *ui_subject(const struct ui_state *ui);
/* The finding that the same is about, or NULL. */
const struct finding *ui_finding(const struct ui_state *ui);
/* Call it when the open link, the pins or the route have changed. */
void ui_refocus(struct ui_state *ui);
void ui_unfreeze(struct ui_state *ui);

/* lift_silence.c: the first adds a silence to `lifting`, and the second lifts all of those. */
void ui_choose_to_lift(struct ui_state *ui, const struct silence *silence);
void ui_lift_chosen(struct ui_state *ui);

/* Keeps the subnet's fabric as it is now, for a step in a recording to come back to. */
void ui_cache_snapshot(struct ui_state *ui);
/* The copy of the sweep that a seek is heading for; NULL if there is no seek, or no copy. */
const struct fabric *ui_cached_snapshot(const struct ui_state *ui);
