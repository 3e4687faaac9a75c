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
    VECTOR_ADD(expansion->hosts, duplicate(expansion->name, length + 1));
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

static void sort_and_thin(hostlist *hosts)
{
    size_t kept = 0;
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
    sort_and_thin(hosts);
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
