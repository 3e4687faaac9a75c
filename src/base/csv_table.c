#include "base/csv_table.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS ",;\t|"
#define DIGITS "0123456789"

/* Spellings that are neither perfquery's nor UFM's. */
static const struct {
    const char *name;
    enum counter counter;
} other_names[] = {
    {"symbolerrors", SYMBOL_ERRORS},
    {"symbolerror", SYMBOL_ERRORS},
    {"linkdowncounter", LINK_DOWNED},
    {"linkerrorrecovery", LINK_RECOVERIES},
    {"portxmitdiscard", XMIT_DISCARDS},
    {"xmtdiscards", XMIT_DISCARDS},
    {"excessivebuffererrors", BUFFER_OVERRUNS},
    {"excbufoverrunerrors", BUFFER_OVERRUNS},
    {"linkintegrityerrors", LINK_INTEGRITY_ERRORS},
    {"rcvswrelayerrors", RCV_RELAY_ERRORS},
    {"rcvremotephyserrors", RCV_REMOTE_ERRORS},
    {"xmtconstrainterrors", XMIT_CONSTRAINT_ERRORS},
    {"rcvconstrainterrors", RCV_CONSTRAINT_ERRORS},
    {"xmtdata", XMIT_DATA},
    {"xmtpkts", XMIT_PACKETS},
    {"xmtwait", XMIT_WAIT},
    {"portxmitpackets", XMIT_PACKETS},
    {"portrcvpackets", RCV_PACKETS},
    {"linkdown", LINK_DOWNED},
    {"pckout", XMIT_PACKETS},
    {"pckin", RCV_PACKETS},
    {"mbout", XMIT_DATA},
    {"mbin", RCV_DATA},
};

void csv_table_init(struct csv_table *table, struct text_file *file, struct damage *unreadable)
{
    *table = (struct csv_table){.file = file, .unreadable = unreadable};
    csv_init(&table->parser, 0);
}

static void forget_headings(struct csv_table *table)
{
    FOR_EACH (heading, &table->headings)
        free(*heading);
    table->headings.count = 0;
}

void csv_table_release(struct csv_table *table)
{
    forget_headings(table);
    csv_free(&table->parser);
    free(table->headings.items);
    free(table->bytes.items);
    free(table->starts.items);
}

bool line_is_blank(const char *line)
{
    return !line[strspn(line, SEPARATORS " \"")];
}

static void on_cell(void *bytes, size_t size, void *context)
{
    struct csv_table *table = context;
    VECTOR_ADD(&table->starts, table->bytes.count);
    VECTOR_RESERVE(&table->bytes, table->bytes.count + size + 1);
    for (size_t i = 0; i < size; i++) /* most are a byte or two */
        table->bytes.items[table->bytes.count++] = ((const char *)bytes)[i];
    table->bytes.items[table->bytes.count++] = '\0';
}

static void split(struct csv_table *table, const char *line)
{
    table->bytes.count = table->starts.count = 0;
    csv_parse(&table->parser, line, strlen(line), on_cell, NULL, table);
    csv_fini(&table->parser, on_cell, NULL, table);
}

static char commonest_separator(const char *line)
{
    size_t counts[UINT8_MAX + 1] = {0};
    char best = ',';
    while (*line)
        counts[(uint8_t)*line++]++;
    for (const char *candidate = SEPARATORS; *candidate; candidate++)
        if (counts[(uint8_t)*candidate] > counts[(uint8_t)best])
            best = *candidate;
    return best;
}

int counter_spelt(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(other_names); i++)
        if (!strcmp(name, other_names[i].name))
            return other_names[i].counter;
    return counter_named(name);
}

static bool drop_suffix(struct text *name, const char *suffix)
{
    size_t length = strlen(suffix);
    if (name->length <= length || strcmp(name->s + name->length - length, suffix) != 0)
        return false;
    name->s[name->length -= length] = '\0';
    return true;
}

static void find_counters(struct csv_table *table)
{
    table->counter_columns = 0;
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        table->narrow[counter] = table->wide[counter] = NO_COLUMN;
    for (size_t column = table->headings.count; column-- > 0;) {
        struct text name = text_of("%s", table->headings.items[column]);
        bool is_wide = drop_suffix(&name, "extended") || drop_suffix(&name, "ext");
        int counter = counter_spelt(name.s);
        if (counter < 0)
            continue;
        int *columns = is_wide || counter >= NARROW_COUNTER_COUNT ? table->wide : table->narrow;
        columns[counter] = (int)column;
        table->counter_columns++;
    }
}

void csv_table_parse_headings(struct csv_table *table, const char *line)
{
    forget_headings(table);
    csv_set_delim(&table->parser, commonest_separator(line));
    split(table, line);
    FOR_EACH (start, &table->starts) {
        char *from = table->bytes.items + *start, *stem = after_prefix(trim(from), "Infiniband");
        /* UFM Telemetry's "Infiniband_MBOut_u_Gb" */
        from = stem ? stem : from;
        char *unit = strcasestr(from, strchr(from, ' ') ? " u " : "_u_");
        if (unit)
            *unit = '\0';
        char *to = VECTOR_ADD(&table->headings, allocate(strlen(from) + 1, 1));
        for (; *from; from++)
            if (isalnum((unsigned char)*from))
                *to++ = (char)tolower((unsigned char)*from);
    }
    /* A spreadsheet pads every row to the widest. */
    while (table->headings.count && !*table->headings.items[table->headings.count - 1])
        free(table->headings.items[--table->headings.count]);
    find_counters(table);
}

static bool has_open_quote(const char *line)
{
    bool open = false;
    for (line = strchr(line, '"'); line; line = strchr(line + 1, '"'))
        open = !open;
    return open;
}

static bool split_whole(struct csv_table *table, const char *line)
{
    split(table, line);
    for (size_t extra = table->headings.count; extra < table->starts.count; extra++)
        if (*csv_table_text(table, (int)extra))
            return false;
    return table->starts.count >= table->headings.count;
}

bool csv_table_parse_row(struct csv_table *table, const char *line)
{
    if (split_whole(table, line))
        return true;
    if (!has_open_quote(line))
        return false;

    /* A description may hold a line break. A stray quote must not swallow the next row, though. */
    struct text_file *file = table->file;
    size_t at = file->at;
    long number = file->line;
    char *first = duplicate(line, strlen(line) + 1), *joined = NULL;
    const char *next = text_file_next(file);
    bool whole = next && has_open_quote(next) && asprintf(&joined, "%s %s", first, next) > 0 &&
                 split_whole(table, joined);
    if (!whole) {
        file->at = at;
        file->line = number;
    }
    free(joined);
    free(first);
    return whole;
}

int csv_table_column(const struct csv_table *table, const char *names)
{
    for (size_t length; (length = strcspn(names, " ")); names += length + (names[length] == ' '))
        FOR_EACH (heading, &table->headings)
            if (strlen(*heading) == length && !strncasecmp(*heading, names, length))
                return (int)(heading - table->headings.items);
    return NO_COLUMN;
}

const char *csv_table_text(const struct csv_table *table, int column)
{
    return column < 0 || (size_t)column >= table->starts.count
               ? ""
               : table->bytes.items + table->starts.items[column];
}

/* Returns the length of a thousands separator, which may be a no-break space. */
static size_t grouping_mark(const char *text)
{
    static const char *const marks[] = {",", ".", "'", " ", "\u00A0", "\u202F", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (!strncmp(text, marks[i], strlen(marks[i])))
            return strlen(marks[i]);
    return 0;
}

/* Thousands may be grouped, and a spreadsheet may have added ".0". "1.024" could be either, and is
 * refused. */
static bool parse_typed(const char *text, uint64_t *value)
{
    struct text trimmed = text_of("%s", text), digits = {0};
    text = trim(trimmed.s);
    text += *text == '+' || *text == '\'';
    int first = (int)strspn(text, DIGITS);
    if (!first || text[first] == 'x' || text[first] == 'X')
        return parse_unsigned(text, value);
    if (text[first] == '.' && strlen(text + first) == 4)
        return false;

    text_add(&digits, "%.*s", first, text);
    text += first;
    for (size_t mark;
         first <= 3 && (mark = grouping_mark(text)) && strspn(text + mark, DIGITS) == 3;
         text += mark + 3)
        text_add(&digits, "%.3s", text + mark);
    if (*text == '.' || *text == ',')
        text += 1 + strspn(text + 1, "0");
    return !*text && parse_unsigned(digits.s, value);
}

static bool parse_cell(const char *text, uint64_t *value)
{
    return parse_unsigned(text, value) || parse_typed(text, value);
}

bool csv_table_number(struct csv_table *table, int column, uint64_t *value)
{
    static const char *const absences[] = {"-1", "N/A", "NA", "-", "null", "NaN", "#N/A"};
    const char *text = csv_table_text(table, column);
    if (!*text)
        return false;
    if (parse_cell(text, value))
        return *value < UINT64_MAX - 1;
    for (size_t i = 0; i < COUNT_OF(absences); i++)
        if (!strcasecmp(text, absences[i]))
            return false;
    damage_note(table->unreadable, table->file->line);
    return false;
}

uint64_t csv_table_number_or_zero(struct csv_table *table, int column, uint64_t most)
{
    uint64_t value;
    return csv_table_number(table, column, &value) && value <= most ? value : 0;
}

uint64_t csv_table_guid(const struct csv_table *table, int column)
{
    uint64_t guid;
    const char *text = csv_table_text(table, column);
    /* More than sixteen digits can only be decimal. */
    return parse_hex(text, &guid) || parse_unsigned(text, &guid) ? guid : 0;
}

bool csv_table_key(const struct csv_table *table, int guid_column, int port_column,
                   struct port_key *key)
{
    uint64_t port = 0;
    bool has_port =
        parse_cell(csv_table_text(table, port_column), &port) && port <= MAX_PORT_NUMBER;
    *key = (struct port_key){csv_table_guid(table, guid_column), has_port ? port : 0};
    return has_port && (key->guid || guid_column == NO_COLUMN);
}

void csv_table_counters(struct csv_table *table, struct counter_sample *sample)
{
    *sample = (struct counter_sample){0};
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        if (table->narrow[counter] != NO_COLUMN &&
            csv_table_number(table, table->narrow[counter], &sample->narrow.value[counter]))
            sample->narrow.present |= COUNTER_BIT(counter);
        if (table->wide[counter] != NO_COLUMN &&
            csv_table_number(table, table->wide[counter], &sample->wide.value[counter]))
            sample->wide.present |= COUNTER_BIT(counter);
        /* Whatever their name says, these count bytes. */
        if (table->narrow[counter] != NO_COLUMN &&
            after_prefix(table->headings.items[table->narrow[counter]], "mb"))
            sample->narrow.value[counter] /= BYTES_A_WORD;
    }
}
