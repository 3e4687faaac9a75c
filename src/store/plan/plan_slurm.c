/* Slurm's topology.conf, or what `scontrol show topology` prints: the hosts on each switch. */
#include "store/plan/plan_reader.h"

#include "base/scan.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

enum key { SWITCH_NAME, BLOCK_NAME, NODES, SWITCHES, LEVEL, BLOCK_SIZES, OTHER, KEY_COUNT };

static const struct {
    const char *name;
    enum key key;
} keys[] = {
    {"SwitchName", SWITCH_NAME},
    {"BlockName", BLOCK_NAME},
    {"Nodes", NODES},
    {"Switches", SWITCHES},
    {"Level", LEVEL},
    {"LinkSpeed", OTHER},
    {"BlockIndex", OTHER},
    {"BlockSizes", BLOCK_SIZES},
    {"BlockSize", OTHER},
};

/* Moves past "Key=", and returns KEY_COUNT if there is none. */
static enum key scan_key(char **at)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        char *rest = *at;
        if (scan_word(&rest, keys[i].name) && scan_word(&rest, "=")) {
            *at = rest;
            return keys[i].key;
        }
    }
    return KEY_COUNT;
}

bool plan_is_slurm_line(char *line)
{
    enum key key = scan_key(&line);
    return key == SWITCH_NAME || key == BLOCK_NAME;
}

/* A value runs up to the next key, since people put blanks after the commas of a list. */
static bool split_values(char *line, char **values)
{
    for (char *quote = line; (quote = strchr(quote, '"'));)
        *quote = ' ';
    for (enum key key = scan_key(&line), next; key != KEY_COUNT; key = next) {
        char *value = line, *end = line;
        while ((next = scan_key(&line)) == KEY_COUNT && *end) {
            end += strspn(end, BLANKS);
            line = end += strcspn(end, BLANKS);
        }
        *end = '\0';
        if (strchr(value, '=') || (values[key] && key != OTHER))
            return false;
        values[key] = trim(value);
    }
    return true;
}

static bool add_hosts(struct plan_reader *reader, const char *list, struct planned_cable cable)
{
    struct text why;
    hostlist hosts = {0};
    bool ok = hostlist_parse(&hosts, list, &why) || text_file_fail(&reader->file, "%s", why.s);
    FOR_EACH (host, &hosts) {
        text_clean(cable.ends[0].name, DESCRIPTION_SIZE, *host);
        ok = ok && plan_add_cable(reader, &cable);
    }
    hostlist_release(&hosts);
    return ok;
}

/* Switches= often names groups that are not cabled so, and is passed over. */
static bool parse_line(struct plan_reader *reader, char *line, long number)
{
    char *values[KEY_COUNT] = {0};
    bool is_whole = split_values(line, values);
    const char *name = values[BLOCK_NAME] ? values[BLOCK_NAME] : values[SWITCH_NAME],
               *nodes = values[NODES];
    if (is_whole && values[BLOCK_SIZES] && !nodes)
        return true;
    if (!is_whole || !name || !*name || !(nodes || values[SWITCHES] || values[BLOCK_NAME])) {
        damage_note(&reader->unread_rows, number);
        return true;
    }
    /* Above the leaves, scontrol lists every host that is somewhere below. */
    bool is_above = values[LEVEL] && strcmp(values[LEVEL], "0") != 0;
    if (!nodes || !*nodes || !strcmp(nodes, "(null)") || is_above)
        return true;
    struct planned_cable cable = {.is_loose = true, .is_block = values[BLOCK_NAME] != NULL};
    text_clean(cable.ends[1].name, DESCRIPTION_SIZE, name);
    return add_hosts(reader, nodes, cable);
}

/* A line that ends with a backslash continues on the next. The caller frees the result. */
static char *join_lines(struct text_file *file, const char *line)
{
    VECTOR(char) whole = {0};
    while (line) {
        line += strspn(line, BLANKS);
        size_t length = strcspn(line, "#");
        while (length && strchr(BLANKS, line[length - 1]))
            length--;
        bool goes_on = length && line[length - 1] == '\\';
        if (whole.count && !strchr(",[-", whole.items[whole.count - 1]) && !strchr(",]", *line))
            VECTOR_ADD(&whole, ' ');
        for (size_t i = 0; i < length - goes_on; i++)
            VECTOR_ADD(&whole, line[i]);
        line = goes_on ? text_file_next(file) : NULL;
    }
    VECTOR_ADD(&whole, '\0');
    return whole.items;
}

bool plan_read_slurm(struct plan_reader *reader)
{
    bool ok = true, has_begun = false;
    reader->file.at = reader->file.line = 0;
    for (char *line; ok && (line = text_file_next(&reader->file));) {
        long number = reader->file.line;
        char *whole = join_lines(&reader->file, line);
        /* A title or a prompt may come first. */
        has_begun |= plan_is_slurm_line(whole) || strcasestr(whole, "Nodes=") ||
                     after_prefix(whole, "Include ");
        if (has_begun && !line_is_blank(whole + strspn(whole, "`")))
            ok = parse_line(reader, whole, number);
        free(whole);
    }
    return ok;
}
