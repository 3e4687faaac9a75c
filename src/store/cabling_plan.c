/* UFM's NDT, a plain table of from, port, to, port, and Slurm's topology.conf. */
#include "base/csv_table.h"
#include "base/scan.h"
#include "core/model/fabric.h"
#include "store/tool_files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { TITLE_LINES = 100, MOST_CABLES = 500000 };
enum { FROM, FROM_PORT, TO, TO_PORT, COLUMNS };

static bool add_cable(const struct text_file *file, struct policy *policy,
                      const struct planned_cable *cable)
{
    VECTOR_ADD(&policy->cabling, *cable);
    return policy->cabling.count <= MOST_CABLES ||
           text_file_fail(file, "more than the limit of %d cables", MOST_CABLES);
}

/* Ends the value in place, and drops its quotes. */
static char *end_value(char *value)
{
    value += *value == '"';
    value[strcspn(value, " \t\"")] = '\0';
    return value;
}

/* SwitchName=leaf01 Nodes=gpu[001-032]. A line with Switches= names groups, real or not. */
static bool parse_slurm_line(const struct text_file *file, char *line, struct policy *policy)
{
    char *name = scan_past(line, "SwitchName="), *nodes = scan_past(line, "Nodes=");
    struct planned_cable cable = {.is_loose = true};
    struct text why;
    hostlist hosts = {0};
    if (!name || !nodes)
        return true;
    text_clean(cable.ends[1].name, DESCRIPTION_SIZE, end_value(name));
    bool ok = hostlist_parse(&hosts, end_value(nodes), &why) || text_file_fail(file, "%s", why.s);
    FOR_EACH (host, &hosts) {
        text_clean(cable.ends[0].name, DESCRIPTION_SIZE, *host);
        ok = ok && add_cable(file, policy, &cable);
    }
    hostlist_release(&hosts);
    return ok;
}

/* A line that ends with a backslash continues on the next. */
static bool parse_slurm_lines(struct text_file *file, const char *line, struct policy *policy)
{
    VECTOR(char) whole = {0};
    for (bool goes_on = true; goes_on && line; line = goes_on ? text_file_next(file) : NULL) {
        size_t length = strcspn(line, "#");
        while (length && strchr(" \t", line[length - 1]))
            length--;
        goes_on = length && line[length - 1] == '\\';
        if (whole.count && !strchr(",[-", whole.items[whole.count - 1]))
            VECTOR_ADD(&whole, ' ');
        for (size_t i = 0; i < length - goes_on; i++)
            VECTOR_ADD(&whole, line[i]);
    }
    VECTOR_ADD(&whole, '\0');
    bool ok = parse_slurm_line(file, whole.items, policy);
    free(whole.items);
    return ok;
}

/* A port is "7", "Port 7", "1/4/1", or an adapter's name, with or without its host's. */
static struct planned_end end_of(const char *device, const char *cell)
{
    struct text name = text_of("%s", device), copy = text_of("%s", cell);
    struct planned_end end = {0};
    char *port = trim(copy.s), *rest = port;
    uint64_t number;
    name = text_of("%s", trim(name.s));
    if (!scan_word(&rest, "Port"))
        scan_word(&rest, "P");
    rest = trim(rest);
    if (parse_unsigned(rest, &number) && number <= MAX_PORT_NUMBER)
        end.port = number;
    else if (*rest && !rest[strspn(rest, "0123456789/")])
        text_copy(end.label, sizeof end.label, rest);
    else if (*port)
        name = after_prefix(port, name.s) ? text_of("%s", port) : text_of("%s %s", name.s, port);
    text_clean(end.name, sizeof end.name, name.s);
    return end;
}

/* Each port's column is the one after its device's, unless it has a name of its own. */
static bool find_columns(const struct csv_table *table, int *columns)
{
    static const char *const names[COLUMNS] = {
        "startdevice from fromdevice source sourcedevice", "startport fromport sourceport",
        "enddevice to todevice destination destinationdevice", "endport toport destinationport"};
    for (int i = 0; i < COLUMNS; i++) {
        columns[i] = csv_table_column(table, names[i]);
        if (i % 2 && columns[i] == NO_COLUMN &&
            (size_t)columns[i - 1] + 1 < table->headings.count &&
            !strcmp(table->headings.items[columns[i - 1] + 1], "port"))
            columns[i] = columns[i - 1] + 1;
        if (columns[i] == NO_COLUMN)
            return false;
    }
    return true;
}

static bool parse_table(struct csv_table *table, const int *columns, struct policy *policy)
{
    struct text_file *file = table->file;
    bool ok = true;
    for (char *line; ok && (line = text_file_next(file));) {
        if (line_is_blank(line) || *line == '#')
            continue;
        csv_table_parse_row(table, line);
        struct planned_cable cable = {
            {end_of(csv_table_text(table, columns[FROM]),
                    csv_table_text(table, columns[FROM_PORT])),
             end_of(csv_table_text(table, columns[TO]), csv_table_text(table, columns[TO_PORT]))}};
        ok = *csv_table_text(table, columns[FROM]) && *csv_table_text(table, columns[TO])
                 ? add_cable(file, policy, &cable)
                 : text_file_fail(file, "this cable lacks one of its ends");
    }
    return ok && (policy->cabling.count || text_file_fail(file, "the plan has no cable"));
}

bool read_cabling_plan(const char *path, struct policy *policy, struct text *error)
{
    struct text_file file = {0};
    struct csv_table table;
    struct stat status;
    int columns[COLUMNS];
    bool ok = true, is_slurms = false;
    /* The reader of references reports any other kind of file. A pipe can be read only once. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !text_file_open(&file, path, MAX_SETTINGS_BYTES, &(struct text){0}))
        return true;
    file.error = error;
    file.is_pasted = true;
    csv_table_init(&table, &file, NULL);
    for (char *line; ok && (line = text_file_next(&file));) {
        is_slurms |= after_prefix(line, "SwitchName=") != NULL;
        if (is_slurms) {
            ok = parse_slurm_lines(&file, line, policy);
        } else if (file.line <= TITLE_LINES) {
            csv_table_parse_headings(&table, line);
            ok = !find_columns(&table, columns) || parse_table(&table, columns, policy);
        }
    }
    csv_table_release(&table);
    text_file_close(&file);
    return ok;
}
