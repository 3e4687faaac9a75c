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
    bool is_pasted;    /* the caller sets it: lines lose mail quoting, grep's colours and no-break
                          spaces */
    struct text *error;
};

/* Failures, also those of `text_file_fail`, go to `error`. Refuses more than `limit` bytes. "-"
 * is standard input. */
bool text_file_open(struct text_file *file, const char *path, size_t limit, struct text *error);
void text_file_close(struct text_file *file);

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
