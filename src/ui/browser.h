/* The state of the screen, which keys and views act on. Nothing here touches the terminal. */
#pragma once

#include "ui/presenter.h"
#include "ui/recall.h"
#include "ui/table.h"

enum { PROMPT_SIZE = 512 };

/* What covers the current view. */
enum layer { LAYER_TABLE, LAYER_LINK, LAYER_CHARTS, LAYER_HELP };

struct browser;

/* A line of input. It never holds up the loop. */
struct prompt {
    struct text label; /* empty while there is no prompt */
    char input[PROMPT_SIZE];
    bool one_key;                                                /* the first key is the answer */
    void (*changed)(struct browser *browser, const char *input); /* may be NULL */
    void (*accepted)(struct browser *browser, const char *input);
};

struct browser {
    struct session *session;
    struct viewing *viewing;
    struct fabric *frozen;
    struct recall recall;
    int height;

    VECTOR(struct table) tables; /* one for each view, in the order of the tabs */
    struct table *table;
    const struct view *came_from; /* where Esc leads from a view that has no key */
    uint64_t asked_about;         /* the key of the finding that the prompt is about */
    enum layer layer, beneath_help;
    struct port_key link; /* the open one */
    size_t scroll, help_scroll;
    struct prompt prompt;
    struct action action; /* that the prompt is leading up to */
    struct text message;  /* stays until the next key */
    bool awaits_notice;   /* or until that comes */

    bool has_opened; /* on what the command line named */
    bool has_moved;  /* the user has chosen a view or a link */
    bool viewing_stale, vitals_stale, table_stale;
    uint64_t version;
};

void browser_init(struct browser *browser, struct session *session, const struct view *const *views,
                  size_t count);
void browser_release(struct browser *browser);
/* Catches up with the fabric. Rows are valid only after this. */
void browser_sync(struct browser *browser);
/* Does the next part of that. False if there was none left. */
bool browser_sync_in_part(struct browser *browser);

void browser_show(struct browser *browser, const struct view *view);
void browser_open_link(struct browser *browser, const struct port *port);
/* For a port that may be there only once a seek has ended. */
void browser_open_link_at(struct browser *browser, struct port_key key);
/* The row under the cursor, which from now on stays with it; NULL if there is none. */
const struct row *browser_take_row(struct browser *browser);
/* The open link; NULL if there is none. */
const struct port *browser_link(const struct browser *browser);
/* The open link, or else the cursor's port; NULL if there is neither. */
const struct port *browser_subject(const struct browser *browser);
/* The finding that the same is about, or NULL. */
const struct finding *browser_finding(const struct browser *browser);
/* Call it when the open link, the pins or the route have changed. */
void browser_refocus(struct browser *browser);
void browser_thaw(struct browser *browser);

/* Keeps the session's fabric as it is now, for a step in a recording to come back to. */
void browser_remember(struct browser *browser);
/* The copy of the sweep that a seek is heading for; NULL if there is no seek, or no copy. */
const struct fabric *browser_recalled(const struct browser *browser);
