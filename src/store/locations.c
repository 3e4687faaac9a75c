/* The --locations file: a host list, a switch or a GUID on each line, and where that stands. */
#include "store/tool_files.h"

#include "base/text_file.h"
#include "core/model/fabric.h"

#include <string.h>

enum { LOCATION_SIZE = 64, MOST_COLUMNS = 64, LONGEST_LINE = 1000 };

#define CELL_ENDS ",;\t|"
#define NAME_WORDS " name names host hosts hostname node nodes switch device server guid "
#define PLACE_WORDS " rack location place position hall room row aisle cabinet unit u ru slot "
#define COUNT_WORDS " id no number "

/* A row of headings gives these. Without one, the name comes first and the rest is its place. */
struct columns {
    int name;
    uint64_t places; /* a bit for each */
};

/* The first of `marks` that is outside quotes and a host list's brackets; NULL if there is none. */
static char *find_outside(char *line, const char *marks)
{
    bool quoted = false, bracketed = false;
    for (; *line; line++) {
        quoted ^= *line == '"';
        bracketed = *line == '[' || (bracketed && *line != ']');
        if (!quoted && !bracketed && strchr(marks, *line))
            return line;
    }
    return NULL;
}

static struct text words_of(char *cells, const char *separators)
{
    struct text text = {0};
    for (char *cell; (cell = strsep(&cells, separators));)
        if (*trim(cell))
            text_join(&text, " ", trim(cell));
    return text;
}

struct reader {
    struct text_file file;
    struct policy *policy;
    size_t names; /* so far; one that comes again counts again, since it takes as long */
};

static bool place(struct reader *reader, uint64_t key, const char *name, const char *location)
{
    const struct text_file *file = &reader->file;
    struct policy *policy = reader->policy;
    const char *known = u64_map_get(&policy->locations, key);
    if (known && strcasecmp(known, location) != 0)
        return text_file_fail(file, "%.60s is in both '%s' and '%s'", name, known, location);
    if (!known)
        u64_map_put(&policy->locations, key, duplicate(location, strlen(location) + 1));
    return ++reader->names <= MAX_NODES ||
           text_file_fail(file, "more than the limit of %d names", MAX_NODES);
}

/* In "gpu1,gpu2 B07" the comma is a host list's, since the same stem follows it. */
static bool continues_list(const char *line, const char *comma)
{
    size_t stem = strcspn(line, "0123456789[,");
    return *comma == ',' && stem && !strncmp(line, comma + 1, stem);
}

static bool place_all(struct reader *reader, struct text what, struct text where)
{
    char location[LOCATION_SIZE];
    struct text why;
    hostlist names = {0};
    uint64_t guid;
    text_clean(location, sizeof location, where.s);
    if (!what.length || !*location)
        return true;
    if ((after_prefix(what.s, "0x") || what.length == 16) && parse_hex(what.s, &guid))
        return place(reader, guid, what.s, location);
    if (strchr(what.s, ' '))
        return place(reader, name_digest(what.s), what.s, location);
    bool ok = hostlist_parse(&names, what.s, &why) ||
              text_file_fail(&reader->file, "'%.40s' is no host list: %s", what.s, why.s);
    FOR_EACH (name, &names)
        ok = ok && place(reader, name_digest(*name), *name, location);
    hostlist_release(&names);
    return ok;
}

static bool parse_line(struct reader *reader, char *line)
{
    char *end = find_outside(line, CELL_ENDS), *blank = find_outside(line, " ");
    if (!end ||
        (blank && blank > end && continues_list(line, end) && !find_outside(blank, CELL_ENDS)))
        end = blank;
    if (!end)
        return true;
    *end = '\0';
    return place_all(reader, words_of(line, "\""), words_of(end + 1, CELL_ENDS "\""));
}

/* Returns the cell without its quotes. `line` moves to the next cell, or to NULL after the last. */
static struct text next_cell(const char **line)
{
    struct text cell = text_of("%s", *line);
    char *end = find_outside(cell.s, CELL_ENDS);
    *line = end ? *line + (end - cell.s) + 1 : NULL;
    if (end)
        *end = '\0';
    return words_of(cell.s, "\"");
}

static bool is_made_of(struct text heading, const char *words)
{
    for (char *rest = heading.s, *word; (word = strsep(&rest, " _-.#"));)
        if (*word && !strcasestr(words, text_of(" %s ", word).s))
            return false;
    return heading.length;
}

/* Returns false unless the line heads both a column of names and one of places. */
static bool parse_headings(const char *line, struct columns *columns)
{
    struct columns found = {.name = -1};
    for (int column = 0; line && column < MOST_COLUMNS; column++) {
        struct text heading = next_cell(&line);
        if (is_made_of(heading, COUNT_WORDS))
            continue;
        if (is_made_of(heading, NAME_WORDS COUNT_WORDS))
            found.name = found.name < 0 ? column : found.name;
        else if (is_made_of(heading, PLACE_WORDS NAME_WORDS COUNT_WORDS))
            found.places |= (uint64_t)1 << column;
    }
    if (found.name < 0 || !found.places)
        return false;
    *columns = found;
    return true;
}

static bool parse_row(struct reader *reader, const char *line, struct columns columns)
{
    struct text what = {0}, where = {0};
    for (int column = 0; line && column < MOST_COLUMNS; column++) {
        struct text cell = next_cell(&line);
        if (column == columns.name)
            what = cell;
        else if (columns.places >> column & 1 && cell.length)
            text_join(&where, " ", cell.s);
    }
    return place_all(reader, what, where);
}

bool read_locations(const char *path, struct policy *policy, struct text *error)
{
    struct reader reader = {.policy = policy};
    struct text_file *file = &reader.file;
    struct columns columns = {0};
    bool ok = text_file_open(file, path, MAX_SETTINGS_BYTES, error);
    for (char *line; ok && (line = text_file_next(file));) {
        if (*line == '#' || parse_headings(line, &columns))
            continue;
        if (strlen(line) > LONGEST_LINE)
            ok = text_file_fail(file, "longer than the limit of %d bytes", LONGEST_LINE);
        else if (columns.places && find_outside(line, CELL_ENDS))
            ok = parse_row(&reader, line, columns);
        else
            ok = parse_line(&reader, line);
    }
    file->line = 0;
    ok = ok && (policy->locations.count ||
                text_file_fail(file, "expected lines such as gpu[001-004],B07"));
    text_file_close(file);
    return ok;
}
