#include "core/base/hostlist.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 255, MOST_DIGITS = 9 };

#define SEPARATORS ", \t\r\n"

/* What stands between two separators: "rack[1-2]n[1-8]". */
struct item {
    const char *start, *end;
};

struct range {
    unsigned long first, last;
    int width; /* a number with fewer digits is padded with zeros */
};

/* Begin with `end` at the start of the list. False after the last item. */
static bool next_item(struct item *item)
{
    const char *text = item->start = item->end + strspn(item->end, SEPARATORS);
    for (bool bracketed = false; *text && (bracketed || !strchr(SEPARATORS, *text)); text++)
        bracketed = *text == '[' || (bracketed && *text != ']');
    item->end = text;
    return item->end > item->start;
}

static size_t plain_length(struct item item)
{
    const char *text = item.start;
    while (text < item.end && *text != '[' && *text != ']')
        text++;
    return text - item.start;
}

static const char *read_number(const char *text, unsigned long *number)
{
    size_t digits = strspn(text, "0123456789");
    *number = strtoul(text, NULL, 10);
    return digits && digits <= MOST_DIGITS ? text + digits : NULL;
}

/* Returns the ',' or ']' that follows the range, or NULL if there is no such range. */
static const char *read_range(const char *text, struct range *range)
{
    *range = (struct range){0};
    const char *after = read_number(text, &range->first);
    if (!after)
        return NULL;
    range->width = (int)(after - text);
    range->last = range->first;
    if (*after == '-')
        after = read_number(after + 1, &range->last);
    if (!after || (*after != ',' && *after != ']') || range->last < range->first)
        return NULL;
    return after;
}

static size_t digits_in(unsigned long number, const struct range *range)
{
    size_t digits = 1;
    for (; number >= 10; number /= 10)
        digits++;
    return MAX(digits, (size_t)range->width);
}

/* A count stops just past the limit, so that no product of counts can overflow. */
static uint64_t capped(uint64_t hosts)
{
    return MIN(hosts, MAX_LISTED_HOSTS + 1);
}

static bool measure_item(struct item item, struct hostlist_size *size, struct text *error)
{
    uint64_t hosts = 1;
    size_t longest = 0, ranges = 0;
    while (true) {
        size_t plain = plain_length(item), widest = 0;
        uint64_t numbers = 0;
        longest += plain;
        item.start += plain;
        if (longest > LONGEST_NAME)
            return fail_with(error, "a name is longer than %d bytes", LONGEST_NAME);
        if (item.start == item.end)
            break;
        if (*item.start == ']' || !memchr(item.start, ']', item.end - item.start))
            return fail_with(error, "a bracket has no partner");
        for (; *item.start != ']'; ranges++) {
            struct range range;
            const char *text = item.start + 1;
            item.start = read_range(text, &range);
            if (!item.start)
                return fail_with(error, "'%.*s' is no number or rising range",
                                 (int)strcspn(text, ",]"), text);
            numbers = capped(numbers + range.last - range.first + 1);
            widest = MAX(widest, digits_in(range.last, &range));
        }
        item.start++;
        hosts = capped(hosts * numbers);
        longest += widest;
    }
    size->hosts += hosts;
    size->terms += MAX(ranges, 1);
    return true;
}

static bool check_count(size_t hosts, struct text *error)
{
    return hosts <= MAX_LISTED_HOSTS ||
           fail_with(error, "it names more than %d hosts", MAX_LISTED_HOSTS);
}

bool hostlist_measure(const char *text, struct hostlist_size *size, struct text *error)
{
    *size = (struct hostlist_size){0};
    for (struct item item = {.end = text}; next_item(&item);)
        if (!measure_item(item, size, error) || !check_count(size->hosts, error))
            return false;
    return size->hosts || fail_with(error, "it names no host");
}

struct expansion {
    host_visitor *visit;
    void *context;
    char name[LONGEST_NAME + 1];
};

/* The name has `length` bytes so far, and `rest` is what remains of its item. */
static void expand(struct expansion *expansion, struct item rest, size_t length)
{
    size_t plain = plain_length(rest);
    assert(length + plain <= LONGEST_NAME);
    memcpy(expansion->name + length, rest.start, plain);
    length += plain;
    const char *text = rest.start + plain;
    if (text == rest.end) {
        char clean[sizeof expansion->name];
        expansion->name[length] = '\0';
        text_clean(clean, sizeof clean, expansion->name);
        expansion->visit(expansion->context, clean);
        return;
    }
    rest.start = text + strcspn(text, "]") + 1;
    for (struct range range; (text = read_range(text + 1, &range));) {
        for (unsigned long number = range.first; number <= range.last; number++) {
            int digits = snprintf(expansion->name + length, sizeof expansion->name - length,
                                  "%0*lu", range.width, number);
            expand(expansion, rest, length + digits);
        }
        if (*text == ']')
            return;
    }
}

void hostlist_expand(const char *text, host_visitor *visit, void *context)
{
    struct expansion expansion = {visit, context};
    for (struct item item = {.end = text}; next_item(&item);)
        expand(&expansion, item, 0);
}

static int by_name(const void *a, const void *b)
{
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

void hostlist_add(hostlist *hosts, const char *name)
{
    VECTOR_ADD(hosts, duplicate(name, strlen(name) + 1));
}

void hostlist_sort_unique(hostlist *hosts)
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

static void add_name(void *hosts, const char *name)
{
    hostlist_add(hosts, name);
}

bool hostlist_parse(hostlist *hosts, const char *text, struct text *error)
{
    struct hostlist_size size;
    if (!hostlist_measure(text, &size, error) || !check_count(hosts->count + size.hosts, error))
        return false;
    hostlist_expand(text, add_name, hosts);
    hostlist_sort_unique(hosts);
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
static bool have_same_prefix(const char *a, const char *b)
{
    size_t stem = stem_length(a);
    return a[stem] && stem == stem_length(b) && strlen(a) == strlen(b) && !strncmp(a, b, stem);
}

/* Of the names from `first` up to `end`, which have the same prefix. */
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
        while (end < hosts->count && have_same_prefix(hosts->items[first], hosts->items[end]))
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

bool host_matcher_parse(struct host_matcher *matcher, const char *text, struct text *error)
{
    struct hostlist_size size;
    if (!hostlist_measure(text, &size, error))
        return false;
    matcher->terms += size.terms;
    for (struct item item = {.end = text}; next_item(&item);) {
        size_t length = item.end - item.start;
        char *copy = memcpy(allocate(length + 1, 1), item.start, length);
        text_clean(copy, length + 1, copy);
        if (strchr(copy, '['))
            VECTOR_ADD(&matcher->ranged, copy);
        else
            VECTOR_ADD(&matcher->names, copy);
    }
    hostlist_sort_unique(&matcher->names);
    return true;
}

/* Where in a name the rest of an item may begin. "n[1-20][1-20]" can read "n111" in two ways. */
struct offsets {
    bool has[LONGEST_NAME + 1];
};

/* Adds the offset after each number of the range that the name has at one of `starts`. */
static void match_range(const struct range *range, const char *name, size_t length,
                        const struct offsets *starts, struct offsets *ends)
{
    for (size_t start = 0; start < length; start++) {
        unsigned long number = 0;
        size_t limit = starts->has[start] ? MIN(length, start + MOST_DIGITS) : start;
        for (size_t at = start; at < limit && isdigit((unsigned char)name[at]); at++) {
            number = number * 10 + (name[at] - '0');
            ends->has[at + 1] |= number >= range->first && number <= range->last &&
                                 digits_in(number, range) == at + 1 - start;
        }
    }
}

static bool item_matches(const char *item, const char *name, size_t length)
{
    size_t stem = strcspn(item, "[");
    if (stem >= length || strncasecmp(item, name, stem) != 0)
        return false;
    struct offsets starts = {0};
    starts.has[stem] = true;
    for (item += stem; *item;) {
        struct offsets ends = {0};
        size_t plain = strcspn(item, "[");
        for (size_t at = 0; plain && at + plain <= length; at++)
            ends.has[at + plain] = starts.has[at] && !strncasecmp(item, name + at, plain);
        for (struct range range; !plain && *item != ']';) {
            item = read_range(item + 1, &range);
            assert(item);
            match_range(&range, name, length, &starts, &ends);
        }
        item += MAX(plain, 1);
        starts = ends;
    }
    return starts.has[length];
}

bool host_matcher_has(const struct host_matcher *matcher, const char *name, size_t length)
{
    if (length > LONGEST_NAME)
        return false;
    FOR_EACH (item, &matcher->ranged)
        if (item_matches(*item, name, length))
            return true;
    return matcher->names.count && hostlist_find(&matcher->names, name, length) >= 0;
}

typedef VECTOR(char) characters;

static void join_items(characters *text, char *const *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (text->count)
            VECTOR_ADD(text, ',');
        for (const char *at = items[i]; *at; at++)
            VECTOR_ADD(text, *at);
    }
}

char *host_matcher_text(const struct host_matcher *matcher)
{
    characters text = {0};
    join_items(&text, matcher->names.items, matcher->names.count);
    join_items(&text, matcher->ranged.items, matcher->ranged.count);
    VECTOR_ADD(&text, '\0');
    return text.items;
}

struct host_matcher host_matcher_copy(const struct host_matcher *matcher)
{
    struct host_matcher copy = {.terms = matcher->terms};
    FOR_EACH (name, &matcher->names)
        VECTOR_ADD(&copy.names, duplicate(*name, strlen(*name) + 1));
    FOR_EACH (item, &matcher->ranged)
        VECTOR_ADD(&copy.ranged, duplicate(*item, strlen(*item) + 1));
    return copy;
}

void host_matcher_release(struct host_matcher *matcher)
{
    hostlist_release(&matcher->names);
    FOR_EACH (item, &matcher->ranged)
        free(*item);
    free(matcher->ranged.items);
    *matcher = (struct host_matcher){0};
}
