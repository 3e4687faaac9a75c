/*
 * Lines of styled text, laid out without a terminal. The screen paints a page and the text report
 * prints one, so the two share every table and pane.
 */
#pragma once

#include "core/base/text.h"

#include <stdio.h>

/* A colour always comes with a word or a mark that says the same. */
enum style {
    STYLE_PLAIN,
    STYLE_DIM,
    STYLE_STRONG,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_ACCENT,
    STYLE_INVERSE,
    STYLE_COUNT
};

enum align {
    ALIGN_LEFT,
    ALIGN_RIGHT,
    ALIGN_PORT, /* left, and cut so that a "#a3c0/7" at its end still shows */
};

struct span {
    enum style style;
    size_t end; /* in the line's bytes */
};

/* What the mouse can pick, and what the click area's value then is. */
enum click_area_kind { AREA_KEY, AREA_ROW, AREA_COLUMN, AREA_MAP_LINE };

struct click_area {
    int from, to; /* columns */
    enum click_area_kind kind;
    size_t value;
};

struct line {
    VECTOR(char) bytes; /* A NUL follows them, since curses reads one byte past a span. */
    VECTOR(struct span) spans;
    VECTOR(struct click_area) click_areas;
    int width;    /* in columns */
    int selected; /* so many of its first columns are under the cursor */
};

struct page {
    int width;    /* what goes past it is dropped */
    bool unicode; /* else everything becomes ASCII */
    VECTOR(struct line) lines;
};

/* A page as wide as a printed line is ever wanted. */
enum { UNBOUNDED_WIDTH = 2000 };

struct page page_like(const struct page *model, int width);
void page_release(struct page *page);

/* Starts a line. The functions after it add to the last line. */
struct line *page_line(struct page *page);
PRINTF_LIKE(3) void page_put(struct page *page, enum style style, const char *format, ...);
/* Text that is too long ends with an ellipsis. */
void page_cell(struct page *page, enum style style, int width, enum align align, const char *text);
void page_pad(struct page *page, int column);
/* Goes on from where the line stands, and breaks between words into lines indented as far. */
void page_wrap(struct page *page, enum style style, const char *text);
/* The same on a new line. */
void page_paragraph(struct page *page, int indent, enum style style, const char *text);
/* A term, and its meaning beside it, as the help lists them. */
void page_definition(struct page *page, const char *term, const char *meaning);
/* A new line across the page, with a title in it. */
void page_rule(struct page *page, const char *title);
/* Makes a click area of what the last line has from that column on. */
void page_click_area(struct page *page, int from, enum click_area_kind kind, size_t value);
/* NULL if there is none there. */
const struct click_area *page_click_area_at(const struct page *page, int line, int column);
/* Where the last line stands. */
int page_column(const struct page *page);
/* The columns left on the last line. */
int page_room(const struct page *page);

/* Adds `count` lines of `from`, starting at `first`; fewer if it ends. */
void page_append(struct page *page, const struct page *from, size_t first, size_t count);
void page_beside(struct page *page, const struct page *left, const struct page *right);
/* Adds empty lines, or drops the last ones. */
void page_set_height(struct page *page, size_t height);
/* Drops the lines past that height, and if there were any, ends the last with an ellipsis. */
void page_cut(struct page *page, size_t height);

int page_text_width(const struct page *page, const char *text);
void page_print(const struct page *page, FILE *out);
