#include "probe/import/paste/row_pattern.h"

#include "core/base/base.h"

#include <ctype.h>
#include <string.h>

/* Where the pattern goes on when a group's alternative has ended. */
struct rest {
    const char *pattern;
    const char *repeated_from; /* the text at which this turn of a repeated group began */
    const struct rest *outer;
};

static bool is_of_class(const char *class, unsigned char letter)
{
    switch (*class) {
    case 'd':
        return isdigit(letter);
    case 'x':
        return isxdigit(letter);
    case 'f':
        return isdigit(letter) || letter == '.';
    case 'w':
        return isalnum(letter) || letter == '_';
    case 's':
        return letter && letter != '"' && letter != '[' && letter != (unsigned char)class[1];
    default:
        return letter == (unsigned char)*class;
    }
}

/* Returns the | or } that ends the alternative. */
static const char *alternative_end(const char *pattern)
{
    for (int depth = 0; depth || (*pattern != '|' && *pattern != '}'); pattern++) {
        assert(*pattern);
        depth += (*pattern == '{') - (*pattern == '}');
        pattern += *pattern == '%';
    }
    return pattern;
}

/* Matches one element that is no group, and moves both on. */
static bool take(const char **pattern, const char **text)
{
    const char *start = *text;
    char element = *(*pattern)++;
    if (element == ' ' || element == '~') {
        while (isblank((unsigned char)**text))
            ++*text;
        return *text > start || element == '~';
    }
    if (element == '%') {
        while (is_of_class(*pattern, **text))
            ++*text;
        return *(*pattern)++ == 's' || *text > start;
    }
    *text += tolower((unsigned char)element) == tolower((unsigned char)**text);
    return *text > start;
}

static enum row_fit match(const char *pattern, const char *text, const struct rest *rest);

static enum row_fit match_group(const char *group, const char *text, const struct rest *outer)
{
    const char *end = group;
    do
        end = alternative_end(end + 1);
    while (*end == '|');
    bool repeats = end[1] == '*';
    struct rest rest = {repeats ? group : end + 1, repeats ? text : NULL, outer};
    enum row_fit best = repeats ? match(end + 2, text, outer) : ROW_NONE;
    for (const char *at = group; at < end && best != ROW_WHOLE; at = alternative_end(at + 1)) {
        enum row_fit fit = match(at + 1, text, &rest);
        best = MAX(best, fit);
    }
    return best;
}

static enum row_fit match(const char *pattern, const char *text, const struct rest *rest)
{
    while (*pattern && *pattern != '{' && *pattern != '|' && *pattern != '}')
        if (!take(&pattern, &text))
            return *text ? ROW_NONE : ROW_BEGUN;
    if (*pattern == '{')
        return match_group(pattern, text, rest);
    if (!*pattern)
        return *text ? ROW_NONE : ROW_WHOLE;
    assert(rest);
    return rest->repeated_from == text ? ROW_NONE : match(rest->pattern, text, rest->outer);
}

enum row_fit row_pattern_fit(const char *pattern, const char *text)
{
    return match(pattern, text, NULL);
}
