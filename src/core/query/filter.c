#include "core/query/filter.h"

#include "core/model/host.h"

#include <stdlib.h>
#include <string.h>

/*
 * The limits on a regular expression. The C library writes every repetition out before it matches
 * anything, so a few bytes of nested counts could take gigabytes.
 */

enum { MOST_ITEMS = 500, MOST_EMPTY_CHOICES = 8 };

/* What a part of an expression amounts to once its repetitions are written out. */
struct cost {
    size_t items;
    /* These are the places with two ways to match nothing. Each doubles regcomp's work. */
    size_t empty_choices;
    bool may_be_empty, has_anchor;
};

struct scanner {
    const char *at;
    bool has_back_reference, repeats_anchor;
};

struct repetition {
    size_t least, copies;
    bool is_endless;
};

static struct cost scan_alternatives(struct scanner *scanner, bool is_group);

/* `text` follows the '['. A ']' that comes first, or that ends a "[:class:]", is a member. */
static const char *after_bracket(const char *text)
{
    text += *text == '^';
    text += *text == ']';
    while (*text && *text != ']') {
        const char *class_end = NULL;
        if (text[0] == '[' && text[1] && strchr(":.=", text[1]))
            class_end = strstr(text + 2, (char[]){text[1], ']', '\0'});
        text = class_end ? class_end + 2 : text + 1;
    }
    return text + (*text == ']');
}

static struct cost scan_atom(struct scanner *scanner)
{
    struct cost cost = {.items = 1};
    char first = *scanner->at++;
    if (first == '(') {
        cost = scan_alternatives(scanner, true);
        cost.items++;
        scanner->at += *scanner->at == ')';
    } else if (first == '[') {
        scanner->at = after_bracket(scanner->at);
    } else if (first == '\\' && *scanner->at) {
        char escaped = *scanner->at++;
        scanner->has_back_reference |= escaped >= '1' && escaped <= '9';
        cost.may_be_empty = cost.has_anchor = strchr("bB<>`'", escaped);
        cost.empty_choices = escaped == 'b' || escaped == 'B';
    } else {
        cost.may_be_empty = cost.has_anchor = first == '^' || first == '$';
    }
    return cost;
}

/* The C library takes "\0" for a digit in a count, and "\," for its comma. */
static size_t scan_count(const char **text)
{
    size_t count = 0;
    for (; **text && strchr("0123456789\\", **text); ++*text)
        if (**text != '\\')
            count = MIN(count * 10 + (size_t)(**text - '0'), MOST_ITEMS + 1);
    return count;
}

static bool scan_repetition(struct scanner *scanner, struct repetition *repetition)
{
    const char *text = scanner->at;
    if (*text == '*' || *text == '+' || *text == '?') {
        *repetition = (struct repetition){.least = *text == '+', .is_endless = *text != '?'};
        repetition->copies = repetition->least + 1;
    } else if (*text++ == '{') {
        size_t least = scan_count(&text), most = least;
        bool is_endless = text[0] == ',' && text[1] == '}';
        if (*text == ',') {
            text++;
            most = scan_count(&text);
        }
        if (*text != '}')
            return false;
        *repetition = (struct repetition){least, MAX(least, most) + is_endless, is_endless};
        scanner->at = text;
    } else {
        return false;
    }
    scanner->at++;
    return true;
}

static struct cost scan_repeated_atom(struct scanner *scanner)
{
    struct cost cost = scan_atom(scanner);
    for (struct repetition repetition; scan_repetition(scanner, &repetition);) {
        /* Even what is repeated no times is first written out. */
        size_t copies = MAX(repetition.copies, 1);
        size_t empty_choices = cost.empty_choices + cost.may_be_empty;
        scanner->repeats_anchor |= cost.has_anchor && (copies > 1 || repetition.is_endless);
        cost.items = MIN(cost.items * copies, MOST_ITEMS + 1);
        cost.empty_choices = MIN(empty_choices * copies, MOST_EMPTY_CHOICES + 1);
        cost.may_be_empty |= !repetition.least;
    }
    return cost;
}

static struct cost scan_alternatives(struct scanner *scanner, bool is_group)
{
    struct cost cost = {0};
    for (;; scanner->at++) {
        bool may_be_empty = true;
        while (*scanner->at && *scanner->at != '|' && !(is_group && *scanner->at == ')')) {
            struct cost part = scan_repeated_atom(scanner);
            cost.items += part.items;
            cost.empty_choices += part.empty_choices;
            cost.has_anchor |= part.has_anchor;
            may_be_empty &= part.may_be_empty;
        }
        cost.empty_choices += may_be_empty && cost.may_be_empty;
        cost.may_be_empty |= may_be_empty;
        if (*scanner->at != '|')
            return cost;
    }
}

/* Says which limit an extended regular expression passes. Its syntax is left to regcomp. */
static bool pattern_is_within_limits(const char *pattern, struct text *error)
{
    struct scanner scanner = {pattern};
    struct cost cost = scan_alternatives(&scanner, false);
    if (scanner.has_back_reference)
        return fail_with(error, "a regular expression may have no back-reference, such as \\1");
    if (scanner.repeats_anchor)
        return fail_with(error, "a regular expression may not repeat an anchor, as (^a)* does");
    if (cost.items > MOST_ITEMS)
        return fail_with(error,
                         "with its repetitions written out, the regular expression passes the "
                         "limit of %d items",
                         MOST_ITEMS);
    if (cost.empty_choices > MOST_EMPTY_CHOICES)
        return fail_with(error,
                         "the regular expression passes the limit of %d parts that can match "
                         "nothing in two ways, such as (a*)*",
                         MOST_EMPTY_CHOICES);
    return true;
}

static bool has_guid(const struct node *node, const char *digits)
{
    if (strcasestr(text_guid(node->guid).s, digits))
        return true;
    for (int number = 1; !node_is_switch(node) && number < node->port_slots; number++)
        if (node->ports[number] && node->ports[number]->info.guid &&
            strcasestr(text_guid(node->ports[number]->info.guid).s, digits))
            return true;
    return false;
}

static bool mentions(const struct node *node, const char *text)
{
    if (strcasestr(node->name, text) ||
        (strcmp(node->name, node->description) != 0 && strcasestr(node->description, text)))
        return true;
    /* A short number is more likely part of a name than of a GUID. */
    bool could_be_guid = strlen(text) >= 6 && !text[strspn(text, "0123456789abcdefABCDEFxX")];
    return could_be_guid && has_guid(node, text);
}

static bool has_lid(const struct node *node, uint64_t lid)
{
    for (int number = 0;
         number < (node_is_switch(node) ? MIN(node->port_slots, 1) : node->port_slots); number++) {
        const struct port *port = node->ports[number];
        if (port && port_lid(port) && lid - port_lid(port) < 1U << (port->info.lmc & 7))
            return true;
    }
    return false;
}

bool filter_matches(const struct filter *filter, const struct node *node)
{
    switch (filter->sense) {
    case BY_LID_NUMBER:
        return has_lid(node, filter->lid);
    case BY_HOST_LIST:
        return host_matcher_has_node(&filter->hosts, node);
    case BY_PATTERN:
        return regexec(filter->pattern, node->name, 0, NULL, 0) == 0;
    default:
        return mentions(node, filter->text);
    }
}

/* False if the text cannot be meant in that sense. */
static bool prepare(struct filter *filter)
{
    const char *text = filter->text;
    struct text error;
    regex_t pattern;
    switch (filter->sense) {
    case BY_LID_NUMBER:
        return parse_unsigned(
            strncasecmp(text, "lid", 3) ? text : text + 3 + strspn(text + 3, " :="), &filter->lid);
    case BY_HOST_LIST:
        return strpbrk(text, "[,") && host_matcher_parse(&filter->hosts, text, &error);
    case BY_PATTERN:
        if (strpbrk(text, "^$.*+?|([\\") && pattern_is_within_limits(text, &error) &&
            regcomp(&pattern, text, REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0)
            filter->pattern = duplicate(&pattern, sizeof pattern);
        return filter->pattern;
    default:
        return true;
    }
}

bool filter_check(const char *typed, struct text *error)
{
    if (strlen(typed) >= NAME_SIZE)
        return fail_with(error, "it is longer than the limit of %d bytes", NAME_SIZE - 1);
    return pattern_is_within_limits(typed, error);
}

struct search {
    const struct fabric *fabric;
    void (*matched)(void *context, const struct node *node);
    void *context;
};

static bool try_sense(struct filter *filter, enum filter_sense sense, const struct search *search)
{
    bool any = false;
    filter->sense = sense;
    if (!prepare(filter))
        return false;
    FOR_EACH (node, &search->fabric->nodes) {
        if ((size_t)(node - search->fabric->nodes.items) + PORTS_AHEAD <
            search->fabric->nodes.count)
            prefetch(node[PORTS_AHEAD], sizeof **node);
        if (filter_matches(filter, *node)) {
            search->matched(search->context, *node);
            any = true;
        }
    }
    return any;
}

void filter_apply(struct filter *filter, const char *typed, const struct fabric *fabric,
                  void (*matched)(void *context, const struct node *node), void *context)
{
    const struct search search = {fabric, matched, context};
    uint64_t port = 0;
    filter_release(filter);
    filter->is_negated = typed[0] == '!' && typed[1];
    text_copy(filter->text, sizeof filter->text, typed + (typed[0] == '!'));
    char *slash = strrchr(filter->text, '/');
    if (slash && (!slash[1] || parse_unsigned(slash + 1, &port)) && port <= MAX_PORT_NUMBER) {
        if (try_sense(filter, BY_TEXT, &search))
            return;
        *slash = '\0';
        filter->port = (int)port;
    }
    for (int sense = 0; sense < SENSE_COUNT; sense++)
        if (try_sense(filter, sense, &search))
            return;
    filter->sense = BY_TEXT;
}

void filter_release(struct filter *filter)
{
    if (filter->pattern)
        regfree(filter->pattern);
    free(filter->pattern);
    host_matcher_release(&filter->hosts);
    *filter = (struct filter){0};
}
