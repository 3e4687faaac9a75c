#include "core/base/hostlist.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 255, MOST_DIGITS = 9 };

#define SEPARATORS ", \t\r\n"

struct expansion {
    hostlist *hosts;
    const char *end; /* of the item being expanded */
    char name[LONGEST_NAME + MOST_DIGITS + 1];
    struct text *problem;
};

static bool expand(struct expansion *expansion, const char *rest, size_t length);

static const char *read_number(const char *text, unsigned long *number)
{
    size_t digits = strspn(text, "0123456789");
    *number = strtoul(text, NULL, 10);
    return digits && digits <= MOST_DIGITS ? text + digits : NULL;
}

/* `ranges` follows a '['; `rest` follows its ']'. */
static bool expand_ranges(struct expansion *expansion, const char *ranges, const char *rest,
                          size_t length)
{
    while (ranges < rest) {
        unsigned long first, last;
        const char *after_first = read_number(ranges, &first);
        const char *after = after_first && *after_first == '-' ? read_number(after_first + 1, &last)
                                                               : read_number(ranges, &last);
        if (!after || !after_first || (*after != ',' && *after != ']') || last < first)
            return fail_with(expansion->problem, "'%.*s' is no number or rising range",
                             (int)strcspn(ranges, ",]"), ranges);
        for (unsigned long number = first; number <= last; number++) {
            struct text digits = text_of("%0*lu", (int)(after_first - ranges), number);
            memcpy(expansion->name + length, digits.s, digits.length);
            if (!expand(expansion, rest, length + digits.length))
                return false;
        }
        ranges = after + 1;
    }
    return true;
}

static bool expand(struct expansion *expansion, const char *rest, size_t length)
{
    size_t plain = LESSER(strcspn(rest, "[]"), (size_t)(expansion->end - rest));
    if (length + plain > LONGEST_NAME)
        return fail_with(expansion->problem, "a name is longer than %d bytes", LONGEST_NAME);
    memcpy(expansion->name + length, rest, plain);
    length += plain;
    rest += plain;

    if (rest < expansion->end) {
        const char *close = memchr(rest, ']', expansion->end - rest);
        if (*rest == ']' || !close)
            return fail_with(expansion->problem, "a bracket has no partner");
        return expand_ranges(expansion, rest + 1, close + 1, length);
    }
    if (expansion->hosts->count >= MAX_LISTED_HOSTS)
        return fail_with(expansion->problem, "it names more than %d hosts", MAX_LISTED_HOSTS);
    expansion->name[length] = '\0';
    text_clean(expansion->name, sizeof expansion->name, expansion->name);
    hostlist_add(expansion->hosts, expansion->name);
    return true;
}

static const char *end_of_item(const char *text)
{
    for (bool bracketed = false; *text && (bracketed || !strchr(SEPARATORS, *text)); text++)
        bracketed = *text == '[' || (bracketed && *text != ']');
    return text;
}

static int by_name(const void *a, const void *b)
{
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

void hostlist_add(hostlist *hosts, const char *name)
{
    VECTOR_ADD(hosts, duplicate(name, strlen(name) + 1));
}

void hostlist_settle(hostlist *hosts)
{
    size_t kept = 0;
    if (!hosts->count)
        return;
    qsort(hosts->items, hosts->count, sizeof *hosts->items, by_name);
    FOR_EACH (name, hosts) {
        if (kept && !strcasecmp(*name, hosts->items[kept - 1]))
            free(*name);
        else
            hosts->items[kept++] = *name;
    }
    hosts->count = kept;
}

bool hostlist_parse(hostlist *hosts, const char *text, struct text *problem)
{
    struct expansion expansion = {.hosts = hosts, .end = text, .problem = problem};
    while (*(text = expansion.end + strspn(expansion.end, SEPARATORS))) {
        expansion.end = end_of_item(text);
        if (!expand(&expansion, text, 0))
            return false;
    }
    if (!hosts->count)
        return fail_with(problem, "it names no host");
    hostlist_settle(hosts);
    return true;
}

long hostlist_find(const hostlist *hosts, const char *name, size_t length)
{
    struct text wanted = text_of("%.*s", (int)length, name);
    const char *key = wanted.s;
    char **found = hosts->count
                       ? bsearch(&key, hosts->items, hosts->count, sizeof *hosts->items, by_name)
                       : NULL;
    return found ? found - hosts->items : -1;
}

void hostlist_release(hostlist *hosts)
{
    FOR_EACH (name, hosts)
        free(*name);
    free(hosts->items);
    *hosts = (hostlist){0};
}

static size_t stem_length(const char *name)
{
    size_t length = strlen(name), stem = length;
    while (stem && length - stem < MOST_DIGITS && strchr("0123456789", name[stem - 1]))
        stem--;
    return stem;
}

/* They differ only in a last number, which has as many digits in both. */
static bool are_kin(const char *a, const char *b)
{
    size_t stem = stem_length(a);
    return a[stem] && stem == stem_length(b) && strlen(a) == strlen(b) && !strncmp(a, b, stem);
}

/* Of the names from `first` up to `end`, which are kin. */
static struct text ranges_text(char *const *first, char *const *end)
{
    size_t stem = stem_length(*first);
    struct text ranges = {0};
    for (char *const *from = first, *const *to; from < end; from = to + 1) {
        to = from;
        while (to + 1 < end && strtoul(to[1] + stem, NULL, 10) == strtoul(*to + stem, NULL, 10) + 1)
            to++;
        text_join(&ranges, ",", *from + stem);
        if (to > from)
            text_add(&ranges, "-%s", *to + stem);
    }
    return end - first > 1 ? text_of("%.*s[%s]", (int)stem, *first, ranges.s)
                           : text_of("%s", *first);
}

struct text hostlist_text(const hostlist *hosts, size_t most)
{
    static const char more[] = ",...";
    struct text text = {0};
    for (size_t first = 0, end = 1; first < hosts->count; first = end++) {
        while (end < hosts->count && are_kin(hosts->items[first], hosts->items[end]))
            end++;
        text_join(&text, ",", ranges_text(hosts->items + first, hosts->items + end).s);
    }
    if (text.length <= most)
        return text;
    assert(most >= sizeof more);
    text_copy(text.s, most + 2 - sizeof more, text.s);
    char *comma = strrchr(text.s, ',');
    return text_of("%.*s%s", comma ? (int)(comma - text.s) : (int)most, text.s, more);
}
