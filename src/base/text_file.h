/*
 * A text file as people save it: with a byte-order mark, in UTF-16, with any line ending. Every
 * reader of text gets its lines here.
 */
#pragma once

#include "core/base/text.h"

#include <sys/stat.h>

enum { MAX_LINE_BYTES = 1 << 20 };

#define MAX_SETTINGS_BYTES ((size_t)64 << 20)

struct text_file {
    const char *path;
    struct stat status; /* of the descriptor that was read */
    char *bytes;        /* UTF-8, with a NUL after the last */
    size_t size, at;
    VECTOR(char) copy; /* of the last line given out */
    long line;         /* the number of the last line given out */
    bool cut_line;     /* that line had no line ending */
    bool is_pasted;   /* the caller sets it: lines lose mail quoting, colours and no-break spaces */
    bool is_numbered; /* it was made by `text_file_add_line` */
    struct text *error;

    /* While there is more, `size` ends at the last whole line that has been read. */
    bool has_more;
    bool is_streamed; /* the caller sets it: later lines take the room of earlier ones */
    bool has_failed;  /* a streamed file could not be read to its end; the error says why */
    bool is_open;
    int descriptor;
    size_t filled, capacity; /* of `bytes` */
};

/* Failures, also those of `text_file_fail`, go to `error`. Refuses more than `limit` bytes. "-"
 * is standard input. */
bool text_file_open(struct text_file *file, const char *path, size_t limit, struct text *error);
void text_file_close(struct text_file *file);

/* Reads only about `start` bytes. If it then `has_more`, the caller reads the rest or streams it.
 */
bool text_file_open_start(struct text_file *file, const char *path, size_t start, size_t limit,
                          struct text *error);
bool text_file_read_rest(struct text_file *file, size_t limit);

/* An empty file for lines that are chosen from another, and keep its name and their numbers. */
struct text_file text_file_for_lines(const struct text_file *original);
void text_file_add_line(struct text_file *file, long number, const char *line, bool is_cut);

/*
 * A copy of the next line, without the spaces round it; NULL at the end. Tabs stay, since they may
 * part empty cells. To go back, set `at` and `line`.
 */
char *text_file_next(struct text_file *file);
/* Says what is wrong, after the file's name and the line's number, and returns false. */
PRINTF_LIKE(2) bool text_file_fail(const struct text_file *file, const char *format, ...);

/* Removes the white space around the text, in place. */
char *trim(char *text);
/* What follows `prefix`, in any letter case, or NULL if the text does not begin so. */
char *after_prefix(char *text, const char *prefix);

/* Counts what could not be read in a file. */
struct damage {
    size_t count;
    long first_line;
};

void damage_note(struct damage *damage, long line);
