/* A table in CSV whose columns are found by name, whatever their order, spelling or separator. */
#pragma once

#include "base/text_file.h"
#include "core/reading.h"

#include <csv.h>

enum { NO_COLUMN = -1 };

struct csv_table {
    struct text_file *file;    /* NULL if only headings are read */
    struct damage *unreadable; /* NULL if no numbers are read */
    struct csv_parser parser;
    VECTOR(char) bytes;
    VECTOR(size_t) starts;   /* of the current line's cells, in `bytes` */
    VECTOR(char *) headings; /* in lower case, and only their letters and digits */
    int narrow[COUNTER_COUNT], wide[COUNTER_COUNT];
    int counter_columns;
};

void csv_table_init(struct csv_table *table, struct text_file *file, struct damage *unreadable);
void csv_table_release(struct csv_table *table);

/* Finds a counter by any tool's name for it, in lower case with no punctuation; else -1. */
int counter_spelt(const char *name);

/* A line is blank if it holds only blanks, separators and quotes. */
bool line_is_blank(const char *line);
void csv_table_parse_headings(struct csv_table *table, const char *line);
/* `line` is the one last read. This fails if its number of cells differs from the headings'. */
bool csv_table_parse_row(struct csv_table *table, const char *line);

/* `names` are alternatives, best first, as in "nodeguid guid". */
int csv_table_column(const struct csv_table *table, const char *names);
/* Returns "" if there is no such column. */
const char *csv_table_text(const struct csv_table *table, int column);
/* Returns false if the cell is unreadable or has no value, which ibdiagnet spells in several
 * ways. */
bool csv_table_number(struct csv_table *table, int column, uint64_t *value);
/* Returns 0 if the cell has no value, or one above `most`. */
uint64_t csv_table_number_or_zero(struct csv_table *table, int column, uint64_t most);
/* Returns 0 if the cell holds no GUID. */
uint64_t csv_table_guid(const struct csv_table *table, int column);
bool csv_table_key(const struct csv_table *table, int guid_column, int port_column,
                   struct port_key *key);
void csv_table_counters(struct csv_table *table, struct counter_sample *sample);
