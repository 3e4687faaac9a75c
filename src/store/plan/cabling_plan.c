/* A cabling plan: UFM's NDT, any other table with a cable in each row, or Slurm's topology.conf. */
#include "store/plan/plan_reader.h"

#include "store/tool_files.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { TITLE_LINES = 100 };

struct plan_table {
    struct csv_table csv;
    struct plan_columns columns;
    uint64_t headings; /* the digest of their line */
};

/* `words` are parted by bars, and a cell may go on after one, as in "Total: 40". */
static bool begins_with_one_of(const char *cell, const char *words)
{
    for (size_t length; (length = strcspn(words, "|")); words += length + (words[length] == '|'))
        if (!strncasecmp(cell, words, length) && (!cell[length] || strchr(" :", cell[length])))
            return true;
    return false;
}

static bool parse_cable(const struct csv_table *csv, const struct plan_columns *columns,
                        struct planned_cable *cable)
{
    *cable = (struct planned_cable){0};
    for (int end = 0; end < 2; end++) {
        const struct end_columns *own = &columns->ends[end];
        if (!plan_parse_end(csv_table_text(csv, own->device), csv_table_text(csv, own->adapter),
                            csv_table_text(csv, own->port), &cable->ends[end]))
            return false;
        /* A row that stops short has lost a cell, which is not the same as leaving it empty. */
        if (own->port >= (int)csv->starts.count)
            return false;
    }
    return true;
}

/* Plans also list unused ports and other networks' cables, and have notes beside the table. */
static bool plans_no_link(const struct plan_table *table)
{
    const struct csv_table *csv = &table->csv;
    const char *state = csv_table_text(csv, csv_table_column(csv, "state")),
               *network = csv_table_text(csv, csv_table_column(csv, "protocol linktype"));
    bool is_empty = true;
    for (const struct end_columns *end = table->columns.ends; end < table->columns.ends + 2;
         end++) {
        const char *device = csv_table_text(csv, end->device);
        if (begins_with_one_of(device, "spare|unused|empty|none|not connected|n/a|-"))
            return true;
        is_empty &=
            !*device && !*csv_table_text(csv, end->port) && end->device < (int)csv->starts.count;
    }
    return is_empty || begins_with_one_of(state, "disabled|disconnected") ||
           begins_with_one_of(network, "ethernet|nvlink|mgmt|management|console|power");
}

/* A subtitle has one cell. One that has a digit or ends the file may be the rest of a row. */
static bool is_total_or_subtitle(const struct csv_table *csv)
{
    const char *first = "";
    int filled = 0;
    for (int column = 0; (size_t)column < csv->starts.count; column++)
        if (*csv_table_text(csv, column) && !filled++)
            first = csv_table_text(csv, column);
    return (filled == 1 && !strpbrk(first, "0123456789") && !csv->file->cut_line) ||
           begins_with_one_of(first, "total|totals|subtotal|grand total|sum|count");
}

/* "#12" may be a cable's number. Markdown has fences, and rules off its headings with dashes. */
static bool is_remark(const char *line)
{
    line += strspn(line, "\"\t");
    return (*line == '#' && !isdigit((unsigned char)line[1])) ||
           !line[strspn(line, ",;\t| \"-=:+`")];
}

/* Tables that were joined end to end may have their columns in another order. */
static bool take_new_headings(struct plan_table *table, const char *line)
{
    struct csv_table other;
    struct plan_columns columns;
    if (!strcasestr(line, "port"))
        return false;
    csv_table_init(&other, table->csv.file, NULL);
    csv_table_parse_headings(&other, line);
    bool is_heading = plan_find_columns(&other, &columns) == HEADINGS_FOUND;
    csv_table_release(&other);
    if (is_heading) {
        csv_table_parse_headings(&table->csv, line);
        table->columns = columns;
        table->headings = name_digest(line);
    }
    return is_heading;
}

static bool read_row(struct plan_reader *reader, struct plan_table *table, const char *line)
{
    struct planned_cable cable;
    if (name_digest(line) == table->headings)
        return true;
    if (is_remark(line)) {
        take_new_headings(table, line);
        return true;
    }
    /* A cell with a line break makes the table read on, which overwrites the line. */
    struct text start = text_of("%s", line);
    csv_table_parse_row(&table->csv, line);
    bool is_passed_over = plans_no_link(table) || is_total_or_subtitle(&table->csv);
    if (!is_passed_over && parse_cable(&table->csv, &table->columns, &cable))
        return plan_add_cable(reader, &cable);
    if (!take_new_headings(table, start.s) && !is_passed_over)
        damage_note(&reader->unread_rows, reader->file.line);
    return true;
}

static bool looks_like_cable(const struct csv_table *csv)
{
    static const struct plan_columns plain = {{{0, NO_COLUMN, 1}, {2, NO_COLUMN, 3}}};
    struct planned_cable cable;
    return csv->starts.count == 4 && parse_cable(csv, &plain, &cable) &&
           isalpha((unsigned char)cable.ends[0].name[0]) &&
           isalpha((unsigned char)cable.ends[1].name[0]) &&
           (cable.ends[0].port || cable.ends[1].port);
}

enum format { NO_PLAN, TABLE, SLURM, UNREADABLE };

/* ibdiagnet's and UFM's files also have tables of nodes and ports, and serve as references. */
static enum format find_format(struct text_file *file, struct plan_table *table)
{
    for (char *line; (line = text_file_next(file));) {
        if (plan_is_slurm_line(line))
            return SLURM;
        if (file->line > TITLE_LINES)
            continue;
        csv_table_parse_headings(&table->csv, line);
        if (table->csv.counter_columns ||
            (table->csv.headings.count == 1 && after_prefix(line + (*line == '"'), "START_")))
            return NO_PLAN;
        table->headings = name_digest(line);
        enum plan_headings headings = plan_find_columns(&table->csv, &table->columns);
        if (headings == HEADINGS_FOUND)
            return TABLE;
        if (headings == HEADINGS_LACK_PORTS || (*line != '#' && looks_like_cable(&table->csv))) {
            text_file_fail(file, "a cabling plan needs headings for the device and the port at "
                                 "each end, such as From,Port,To,Port");
            return UNREADABLE;
        }
    }
    return NO_PLAN;
}

static bool read_table(struct plan_reader *reader, struct plan_table *table)
{
    bool ok = true;
    for (char *line; ok && (line = text_file_next(&reader->file));)
        ok = read_row(reader, table, line);
    return ok;
}

static bool finish(struct plan_reader *reader)
{
    const struct damage *unread = &reader->unread_rows;
    reader->policy->unread_cabling = (struct unread_rows){unread->count, unread->first_line};
    if (reader->policy->cabling.count)
        return true;
    reader->file.line = unread->first_line;
    return text_file_fail(&reader->file, "%sthe plan has no cable",
                          unread->count ? "this row is not understood, and " : "");
}

bool read_cabling_plan(const char *path, struct policy *policy, struct text *error)
{
    struct plan_reader reader = {.policy = policy};
    struct plan_table table;
    struct stat status;
    /* The reader of references reports any other kind of file. A pipe can be read only once. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !text_file_open(&reader.file, path, MAX_SETTINGS_BYTES, &(struct text){0}))
        return true;
    reader.file.error = error;
    reader.file.is_pasted = true;
    csv_table_init(&table.csv, &reader.file, NULL);
    enum format format = find_format(&reader.file, &table);
    bool ok = format == NO_PLAN;
    if (format == TABLE)
        ok = read_table(&reader, &table) && finish(&reader);
    else if (format == SLURM)
        ok = plan_read_slurm(&reader) && finish(&reader);
    csv_table_release(&table.csv);
    u64_map_free(&reader.cables);
    text_file_close(&reader.file);
    return ok;
}
