/* A table in CSV whose columns are found by name, whatever their order, spelling or separator. */
#pragma once

#include "base/text_file.h"
#include "core/reading.h"

#include <csv.h>

enum { NO_COLUMN = -1 };

struct sheet {
    struct text_file *file;    /* NULL if only headings are read */
    struct damage *unreadable; /* NULL if no numbers are read */
    struct csv_parser parser;
    VECTOR(char) bytes;
    VECTOR(size_t) starts;   /* of the current line's cells, in `bytes` */
    VECTOR(char *) headings; /* in lower case, and only their letters and digits */
    int narrow[COUNTER_COUNT], wide[COUNTER_COUNT];
    int counter_columns;
};

void sheet_init(struct sheet *sheet, struct text_file *file, struct damage *unreadable);
void sheet_release(struct sheet *sheet);

/* Nothing but blanks, separators and quotes. */
bool line_is_blank(const char *line);
void sheet_take_headings(struct sheet *sheet, const char *line);
/* `line` is the file's last. False if it does not have the headings' number of cells. */
bool sheet_take_row(struct sheet *sheet, const char *line);

/* `names` are alternatives, best first, as in "nodeguid guid". */
int sheet_column(const struct sheet *sheet, const char *names);
/* "" where there is no such column. */
const char *sheet_text(const struct sheet *sheet, int column);
/* False for no value, which ibdiagnet has several ways to say, and for one that cannot be read. */
bool sheet_number(struct sheet *sheet, int column, uint64_t *value);
/* 0 for no value, or one past `most`. */
uint64_t sheet_number_or_zero(struct sheet *sheet, int column, uint64_t most);
/* 0 if the cell holds no GUID. */
uint64_t sheet_guid(const struct sheet *sheet, int column);
bool sheet_key(const struct sheet *sheet, int guid_column, int port_column, struct port_key *key);
void sheet_counters(struct sheet *sheet, struct counter_sample *sample);
