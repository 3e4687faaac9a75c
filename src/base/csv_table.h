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

/* Nothing but blanks, separators and quotes. */
bool line_is_blank(const char *line);
void csv_table_parse_headings(struct csv_table *table, const char *line);
/* `line` is the file's last. False if it does not have the headings' number of cells. */
bool csv_table_parse_row(struct csv_table *table, const char *line);

/* `names` are alternatives, best first, as in "nodeguid guid". */
int csv_table_column(const struct csv_table *table, const char *names);
/* "" where there is no such column. */
const char *csv_table_text(const struct csv_table *table, int column);
/* False for no value, which ibdiagnet has several ways to say, and for one that cannot be read. */
bool csv_table_number(struct csv_table *table, int column, uint64_t *value);
/* 0 for no value, or one past `most`. */
uint64_t csv_table_number_or_zero(struct csv_table *table, int column, uint64_t most);
/* 0 if the cell holds no GUID. */
uint64_t csv_table_guid(const struct csv_table *table, int column);
bool csv_table_key(const struct csv_table *table, int guid_column, int port_column,
                   struct port_key *key);
void csv_table_counters(struct csv_table *table, struct counter_sample *sample);
