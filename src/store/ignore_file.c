#include "store/ignore_file.h"

#include "base/date.h"
#include "base/text_file.h"
#include "core/model/names.h"

#include <string.h>

/* Every finding is held against every range after each sweep. */
enum { MOST_TERMS = 50000 };

#define BLANKS " \t;"

/* Ends the line at its first # outside quotes, and returns what followed. */
static char *split_reason(char *line)
{
    bool quoted = false;
    for (; *line && (quoted || *line != '#'); line++)
        quoted ^= *line == '"';
    if (*line)
        *line++ = '\0';
    return trim(line);
}

static bool is_qualifier(char *word, const char *end)
{
    return word == end || after_prefix(word, "until=") ||
           finding_kind_named(text_of("%.*s", (int)(end - word), word).s) >= 0;
}

/* Splits off a word in place, or returns NULL. A comma ends a word too, outside a host list. */
static char *next_word(char **at)
{
    char *word = *at + strspn(*at, BLANKS ",");
    bool quoted = *word == '"';
    size_t length = quoted ? strcspn(++word, "\"") : strcspn(word, BLANKS);
    char *comma = quoted ? NULL : memrchr(word, ',', length);
    /* A spreadsheet puts the kind and the date in cells of their own. */
    while (comma && is_qualifier(comma + 1, word + length)) {
        length = comma - word;
        comma = memrchr(word, ',', length);
    }
    *at = word + length + (word[length] != '\0');

    word[length] = '\0';
    return length ? word : NULL;
}

/* The time is local, and a date alone lasts to the end of that day. It returns 0 for no date. */
static micros parse_expiry(const char *text)
{
    struct date date;
    micros end;
    const char *rest = date_parse(text, &date);
    if (!rest || *rest || !date.has_day || !date_to_local(&date, !date.has_time, &end))
        return 0;
    return MAX(end, 0);
}

static bool parse_what(const struct text_file *file, char *what, struct silence_matcher *rule)
{
    char *slash = strrchr(what, '/');
    uint64_t number;
    struct text why;
    if (slash && parse_unsigned(slash + 1, &number)) {
        if (!number || number > MAX_PORT_NUMBER)
            return text_file_fail(file, "there is no port %.20s", slash + 1);
        rule->port = (int)number;
        *slash = '\0';
    }
    text_clean(rule->what, sizeof rule->what, what);
    if ((after_prefix(what, "0x") || strlen(what) == 16) && parse_hex(what, &rule->guid))
        return true;
    return strchr(what, ' ') || host_matcher_parse(&rule->hosts, what, &why) ||
           text_file_fail(file, "'%.40s' is no host list: %s", what, why.s);
}

/* Joins the words in place, since a host list may be as long as its line. `word` lies further on.
 */
static char *join_word(char *name, char *word)
{
    if (!name)
        return word;
    char *end = name + strlen(name);
    *end++ = ' ';
    memmove(end, word, strlen(word) + 1);
    return name;
}

/* A name may have blanks in it, so the kind and the date are taken from the end. */
static bool parse_line(const struct text_file *file, char *line, struct silence *silence)
{
    struct silence_matcher *rule = &silence->matcher;
    char *what = NULL;
    for (char *word; (word = next_word(&line));) {
        const char *date = after_prefix(word, "until=");
        int kind = what ? finding_kind_named(word) : -1;
        if (date && !(silence->end = parse_expiry(date)))
            return text_file_fail(
                file, "'%.40s' is no date; write until=2026-12-31, or until=2026-12-31T08:00",
                date);
        if (date)
            continue;
        if (rule->kind[0])
            return text_file_fail(
                file, "'%.40s' follows the kind; give one kind a line, and a # before a reason",
                word);
        if (kind >= 0)
            text_copy(rule->kind, sizeof rule->kind, finding_types[kind].name);
        else if (what && !strpbrk(word, "0123456789"))
            return text_file_fail(file,
                                  "'%.40s' is no kind of finding; put a name with blanks in "
                                  "quotes, and a # before a reason",
                                  word);
        else if (what && strlen(what) >= sizeof rule->what)
            return text_file_fail(file, "a name with blanks is longer than the limit of %zu bytes",
                                  sizeof rule->what - 1);
        else
            what = join_word(what, word);
    }
    if (!what)
        return text_file_fail(file,
                              "a rule begins with a host list, a switch, a GUID or NAME/PORT");
    return parse_what(file, what, rule);
}

bool ignore_file_read(const char *path, micros now, silence_list *silences, struct text *error)
{
    struct text_file file;
    size_t terms = 0;
    assert(!silences->count);
    bool ok = text_file_open(&file, path, MAX_SETTINGS_BYTES, error);
    for (char *line; ok && (line = text_file_next(&file));) {
        const char *reason = split_reason(line);
        if (!line[strspn(line, BLANKS ",\"")])
            continue;
        struct silence silence = {.end = NEVER};
        text_clean(silence.reason, sizeof silence.reason, reason);
        ok = parse_line(&file, line, &silence);
        terms += silence.matcher.hosts.terms;
        if (ok && silences->count == MOST_IGNORE_RULES)
            ok = text_file_fail(&file, "more than the limit of %d rules", MOST_IGNORE_RULES);
        if (ok && terms > MOST_TERMS)
            ok = text_file_fail(&file, "more than the limit of %d names and ranges", MOST_TERMS);
        if (ok && silence.end > now)
            VECTOR_ADD(silences, silence);
        else
            silence_release(&silence);
    }
    text_file_close(&file);
    if (!ok)
        silence_list_release(silences);
    return ok;
}

/* The rule names a GUID, since any host can choose its own name. */
void ignore_file_write_rule(FILE *file, const struct finding *finding, const char *reason)
{
    const struct port *place = finding_place(finding);
    struct text what = text_of("*"), comment = {0};
    if (place) {
        what = text_guid(place->node->guid);
        comment = cable_label(place);
        if (place->number)
            text_add(&what, "/%u", place->number);
    }
    if (*reason)
        text_join(&comment, ": ", reason);
    text_clean(comment.s, sizeof comment.s, comment.s);
    fprintf(file, "%s %s # %s\n", what.s, finding_types[finding->kind].name, comment.s);
}
