/*
 * Every site heads its plan in its own way, but with the same few words: "StartDevice", "Z-Port",
 * "Switch port", "Node 2". A heading counts only if it is made of these words alone.
 */
#include "store/plan/plan_reader.h"

#include <string.h>

enum { MOST_COLUMNS = 256 };

enum meaning {
    SIDE_A = 1 << 0,
    SIDE_B = 1 << 1,
    END = 1 << 2, /* It is the second end in "EndPort", but not in "A end". */
    OF_HOST = 1 << 3,
    OF_SWITCH = 1 << 4,
    OF_SPINE = 1 << 5,
    DEVICE = 1 << 6,
    NAME = 1 << 7,
    GUID = 1 << 8,
    ADAPTER = 1 << 9,
    PORT = 1 << 10,
    NUMBER = 1 << 11,
    FILLER = 1 << 12,
    SIDES = SIDE_A | SIDE_B,
    OWNERS = OF_HOST | OF_SWITCH | OF_SPINE,
};

static const struct {
    const char *words;
    unsigned meaning;
} vocabulary[] = {
    {"start from source src local near a 1", SIDE_A},
    {"to destination dest dst target remote peer neighbor neighbour far b z 2", SIDE_B},
    {"end", END},
    {"host server node", OF_HOST},
    {"switch sw leaf", OF_SWITCH},
    {"spine core", OF_SPINE},
    {"device dev system equipment", DEVICE},
    {"name description desc", NAME},
    {"guid", GUID},
    {"hca adapter nic", ADAPTER | OF_HOST},
    {"port interface", PORT},
    {"number num no nr id label", NUMBER},
    {"fields side ib", FILLER},
};

/* Gives the length of the longest word that the text begins with. */
static size_t first_word(const char *text, unsigned *meaning)
{
    size_t longest = 0;
    for (size_t i = 0; i < COUNT_OF(vocabulary); i++) {
        const char *word = vocabulary[i].words;
        for (size_t length; (length = strcspn(word, " ")); word += length + (word[length] == ' ')) {
            if (length > longest && !strncmp(text, word, length)) {
                longest = length;
                *meaning = vocabulary[i].meaning;
            }
        }
    }
    return longest;
}

static unsigned meaning_of(const char *heading)
{
    unsigned all = 0, meaning = 0;
    for (size_t length; *heading; heading += length, all |= meaning)
        if (!(length = first_word(heading, &meaning)))
            return 0;
    if (all & END && !(all & SIDES))
        all |= SIDE_B;
    return (all & SIDES) == SIDES ? 0 : all;
}

struct headings {
    unsigned meanings[MOST_COLUMNS]; /* 0 once a column is taken */
    int count;
};

/* A higher rank is a surer sign of a device's column, and 0 is none. A name beats a GUID. */
static int device_rank(unsigned meaning)
{
    if (!(meaning & (SIDES | OWNERS | DEVICE | NAME | GUID)) || meaning & (PORT | ADAPTER | NUMBER))
        return 0;
    int rank = meaning & GUID ? 1 : 2;
    if (meaning & SIDES)
        return rank + 4;
    return meaning & (OWNERS | DEVICE) ? rank + 2 : rank;
}

static int find_device(const struct headings *headings, int other)
{
    unsigned taken_side = other == NO_COLUMN ? 0 : headings->meanings[other] & SIDES;
    int best = NO_COLUMN, best_rank = 0;
    for (int column = 0; column < headings->count; column++) {
        unsigned meaning = headings->meanings[column];
        if (column != other && !(meaning & taken_side) && device_rank(meaning) > best_rank) {
            best = column;
            best_rank = device_rank(meaning);
        }
    }
    return best;
}

/* Gives the end that a heading's own words assign it to, or -1. */
static int end_named(unsigned meaning, const unsigned *devices)
{
    static const unsigned marks[] = {SIDES, OWNERS};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        bool fits[] = {meaning & devices[0] & marks[i], meaning & devices[1] & marks[i]};
        if (fits[0] != fits[1])
            return fits[1];
    }
    return -1;
}

/* Finds each end's column of a role. Those that do not say whose they are go by their order. */
static void find_role(const struct headings *headings, const struct plan_columns *columns,
                      enum meaning role, int *found)
{
    const struct end_columns *ends = columns->ends;
    unsigned devices[] = {headings->meanings[ends[0].device], headings->meanings[ends[1].device]};
    int unnamed[2], unnamed_count = 0;
    found[0] = found[1] = NO_COLUMN;
    for (int column = 0; column < headings->count; column++) {
        unsigned meaning = headings->meanings[column];
        if (!(meaning & role) || meaning & GUID || (role == ADAPTER && meaning & PORT))
            continue;
        int end = end_named(meaning, devices);
        if (end >= 0 && found[end] == NO_COLUMN)
            found[end] = column;
        else if (end < 0 && unnamed_count < 2)
            unnamed[unnamed_count++] = column;
    }
    if (unnamed_count == 1 && found[0] == NO_COLUMN && found[1] == NO_COLUMN) {
        bool has_adapter[] = {ends[0].adapter != NO_COLUMN, ends[1].adapter != NO_COLUMN};
        found[has_adapter[0] != has_adapter[1] ? has_adapter[0] : unnamed[0] > ends[1].device] =
            unnamed[0];
        return;
    }
    for (int end = 0, next = 0; end < 2 && next < unnamed_count; end++)
        if (found[end] == NO_COLUMN)
            found[end] = unnamed[next++];
}

static bool has_other_port_heading(const struct csv_table *table, const struct headings *headings)
{
    for (int column = 0; column < headings->count; column++)
        if (!headings->meanings[column] && strstr(table->headings.items[column], "port"))
            return true;
    return false;
}

/* Only a host needs no port, and a table of two columns has the ports in the devices' cells. */
static bool lacks_port(const struct csv_table *table, const struct headings *headings,
                       const struct end_columns *end)
{
    if (end->port != NO_COLUMN || end->adapter != NO_COLUMN || headings->count == 2)
        return false;
    return !(headings->meanings[end->device] & OF_HOST) || has_other_port_heading(table, headings);
}

enum plan_headings plan_find_columns(const struct csv_table *table, struct plan_columns *columns)
{
    struct headings headings = {.count = (int)MIN(table->headings.count, MOST_COLUMNS)};
    for (int column = 0; column < headings.count; column++)
        headings.meanings[column] = meaning_of(table->headings.items[column]);
    int one = find_device(&headings, NO_COLUMN), other = find_device(&headings, one), found[2];
    if (other == NO_COLUMN)
        return HEADINGS_NONE;
    struct end_columns *ends = columns->ends;
    ends[0] = (struct end_columns){MIN(one, other), NO_COLUMN, NO_COLUMN};
    ends[1] = (struct end_columns){MAX(one, other), NO_COLUMN, NO_COLUMN};
    find_role(&headings, columns, ADAPTER, found);
    for (int end = 0; end < 2; end++)
        ends[end].adapter = found[end];
    find_role(&headings, columns, PORT, found);
    for (int end = 0; end < 2; end++)
        ends[end].port = found[end];
    if (lacks_port(table, &headings, &ends[0]) || lacks_port(table, &headings, &ends[1]))
        return HEADINGS_LACK_PORTS;
    return HEADINGS_FOUND;
}
