/* A key, what it does, and how the key bar and the help tell of it. */
#pragma once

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

/* A list ends with one that has no `run`. One without `help` is told of by the one above. */
struct binding {
    int keys[4]; /* bytes, or curses' KEY_ codes */
    key_action *run;
    int argument;
    int where;
    const char *label, *help;
    const char *hint; /* for the key bar, which takes them in order while they fit */
};
