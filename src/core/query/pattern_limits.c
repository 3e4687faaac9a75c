#include "core/query/pattern_limits.h"

#include <string.h>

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

bool pattern_is_within_limits(const char *pattern, struct text *error)
{
    struct scanner scanner = {pattern};
    struct cost cost = scan_alternatives(&scanner, false);
    if (scanner.has_back_reference)
        return fail_with(error, "a regular expression may have no back-reference, such as \\1");
    if (scanner.repeats_anchor)
        return fail_with(error, "a regular expression may not repeat an anchor, as (^a)* does");
    if (cost.items > MOST_ITEMS)
        return fail_with(error,
                         "with its repetitions written out, the regular expression exceeds the "
                         "limit of %d items",
                         MOST_ITEMS);
    if (cost.empty_choices > MOST_EMPTY_CHOICES)
        return fail_with(error,
                         "the regular expression exceeds the limit of %d parts that can match "
                         "nothing in two ways, such as (a*)*",
                         MOST_EMPTY_CHOICES);
    return true;
}
