#include "store/ignore_file.h"

#include "base/date.h"
#include "core/findings/kind_words.h"
#include "core/model/names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Every finding is held against every range after each sweep. */
enum { MOST_TERMS = 50000, MOST_ENDED_RULES = 20000 };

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

static bool is_term(char *word)
{
    return after_prefix(word, "until=") || after_prefix(word, "by=") || after_prefix(word, "at=");
}

static bool is_qualifier(char *word, const char *end)
{
    return word == end || is_term(word) ||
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

/*
 * A time is local unless it has a zone, and a day alone is taken `days` later. It returns 0 for no
 * date.
 */
static micros parse_time(const char *text, int days)
{
    struct date date;
    struct tm zone = {0};
    micros time;
    const char *rest = date_parse(text, &date);
    if (!rest || !date.has_day || !date_to_local(&date, date.has_time ? 0 : days, &time))
        return 0;
    if (*rest) {
        rest = date.has_time ? strptime(rest, "%z", &zone) : NULL;
        time = (timegm(&date.parts) - zone.tm_gmtoff) * SECOND;
    }
    return rest && !*rest ? MAX(time, 0) : 0;
}

static bool parse_term(const struct text_file *file, char *word, struct silence *silence)
{
    char *value = strchr(word, '=') + 1;
    bool is_end = after_prefix(word, "until=");
    micros *time = is_end ? &silence->end : &silence->made;
    if (after_prefix(word, "by=")) {
        text_clean(silence->author, sizeof silence->author, value);
        return true;
    }
    *time = is_end && !strcasecmp(value, "never") ? NEVER : parse_time(value, is_end);
    const char *name = is_end ? "until" : "at";
    return *time ||
           text_file_fail(file, "'%.40s' is no date; write %s=2026-12-31, or %s=2026-12-31T08:00",
                          value, name, name);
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
        /* A name in quotes is a word of its own, before its port. */
        what = trim(what);
    }
    text_clean(rule->what, sizeof rule->what, what);
    if ((after_prefix(what, "0x") || strlen(what) == 16) && parse_hex(what, &rule->guid))
        return true;
    return strchr(what, ' ') || host_matcher_parse(&rule->hosts, what, &why) ||
           text_file_fail(file, "'%.40s' is no host list: %s", what, why.s);
}

/* Moves `word` back to the end of `name`, since a host list may be as long as its line. */
static char *join_word(char *name, char *word)
{
    if (!name)
        return word;
    char *end = name + strlen(name);
    *end++ = ' ';
    memmove(end, word, strlen(word) + 1);
    return name;
}

/* The screen's words for a kind may be several, so those up to the next term are taken together. */
static void refuse_kind(const struct text_file *file, const char *first, char *rest)
{
    struct text words = text_of("%s", first);
    for (char *word; (word = next_word(&rest)) && !is_term(word);)
        text_join(&words, " ", word);
    text_file_fail(file, "%s" KINDS_FOLLOW "%s", kind_refusal_text(words.s).s, kind_list_text().s);
}

/*
 * Returns the places, or NULL on failure. A name may have blanks in it, so the kind and the terms
 * are taken from the end.
 */
static char *parse_words(const struct text_file *file, char *line, struct silence *silence)
{
    struct silence_matcher *rule = &silence->matcher;
    char *what = NULL;
    bool ok = true;
    for (char *word; ok && (word = next_word(&line));) {
        int kind = what ? finding_kind_named(word) : -1;
        if (is_term(word)) {
            ok = parse_term(file, word, silence);
        } else if (rule->kind[0]) {
            ok = text_file_fail(
                file, "'%.40s' follows the kind; give one kind a line, and a # before a reason",
                word);
        } else if (kind >= 0) {
            text_copy(rule->kind, sizeof rule->kind, finding_types[kind].name);
        } else if (what && !strpbrk(word, "0123456789")) {
            refuse_kind(file, word, line);
            ok = false;
        } else if (what && strlen(what) >= sizeof rule->what) {
            ok = text_file_fail(file, "a name with blanks is longer than the limit of %zu bytes",
                                sizeof rule->what - 1);
        } else {
            what = join_word(what, word);
        }
    }
    if (ok && !what)
        text_file_fail(file, "a rule begins with a host list, a switch, a GUID or NAME/PORT");
    return ok ? what : NULL;
}

enum ignore_line ignore_line_parse(const struct text_file *file, char *line,
                                   struct silence *silence)
{
    *silence = (struct silence){.end = NEVER};
    text_clean(silence->reason, sizeof silence->reason, split_reason(line));
    if (!line[strspn(line, BLANKS ",\"")])
        return IGNORE_REMARK;
    char *what = parse_words(file, line, silence);
    return what && parse_what(file, what, &silence->matcher) ? IGNORE_RULE : IGNORE_MISTAKE;
}

/* What the limits are held against. */
struct tally {
    size_t in_force, ended, terms;
};

static bool count_rule(const struct text_file *file, micros now, const struct silence *rule,
                       struct tally *tally)
{
    tally->terms += rule->matcher.hosts.terms;
    if (tally->terms > MOST_TERMS)
        return text_file_fail(file, "more than the limit of %d names and ranges", MOST_TERMS);
    if (rule->end > now)
        return ++tally->in_force <= MOST_IGNORE_RULES ||
               text_file_fail(file, "more than the limit of %d rules", MOST_IGNORE_RULES);
    if (++tally->ended > MOST_ENDED_RULES)
        return text_file_fail(file, "more than the limit of %d rules that have ended",
                              MOST_ENDED_RULES);
    return true;
}

bool ignore_file_read(const char *path, micros now, silence_list *silences, struct text *error)
{
    struct text_file file;
    struct tally tally = {0};
    assert(!silences->count);
    bool ok = text_file_open(&file, path, MAX_SETTINGS_BYTES, error);
    for (char *line; ok && (line = text_file_next(&file));) {
        struct silence silence;
        enum ignore_line result = ignore_line_parse(&file, line, &silence);
        if (result == IGNORE_REMARK)
            continue;
        VECTOR_ADD(silences, silence);
        ok = result == IGNORE_RULE && count_rule(&file, now, &silence, &tally);
    }
    text_file_close(&file);
    if (!ok)
        silence_list_release(silences);
    return ok;
}

static bool has_control_character(const char *text)
{
    for (; *text; text++)
        if (iscntrl((unsigned char)*text) && *text != '\t')
            return true;
    return false;
}

/* A # is part of the name here, as in the screen's "Quantum #a3c0/7". */
bool ignore_subject_parse(const char *option, const char *subject, struct silence *silence,
                          struct text *error)
{
    struct text_file source = {option, .error = error};
    *silence = (struct silence){0};
    if (has_control_character(subject))
        return text_file_fail(&source, "a name cannot hold a line break or a control character");
    char *copy = duplicate(subject, strlen(subject) + 1),
         *what = parse_words(&source, copy, silence);
    bool ok = what;
    if (ok && (silence->end || silence->made || silence->author[0]))
        ok = text_file_fail(&source, "give only the place and the kind; --for gives the end");
    if (ok && strchr(what, '"'))
        ok = text_file_fail(&source, "a name cannot hold a quotation mark; give its GUID");
    ok = ok && parse_what(&source, what, &silence->matcher);
    free(copy);
    return ok;
}

/* It has a zone, since the service's may be another than the writer's. */
static void write_time(FILE *out, const char *name, micros time)
{
    char text[40];
    struct tm parts;
    localtime_r(&(time_t){time / SECOND}, &parts);
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S%z", &parts);
    fprintf(out, " %s=%s", name, text);
}

/* No text that others chose can end the line, or be taken for a part of the rule. */
static void write_terms(FILE *out, const struct silence_terms *terms, struct text comment)
{
    struct text author = text_of("%.63s", terms->author);
    for (char *letter = author.s; *letter; letter++)
        if (!isascii(*letter) || (!isalnum(*letter) && !strchr("._-@\\$", *letter)))
            *letter = '_';
    if (terms->end != NEVER)
        write_time(out, "until", terms->end);
    if (author.length)
        fprintf(out, " by=%s", author.s);
    if (terms->made)
        write_time(out, "at", terms->made);
    if (*terms->reason)
        text_join(&comment, ": ", terms->reason);
    for (char *at = comment.s; (at = strpbrk(at, "\r\n\t"));)
        *at = ' ';
    text_clean(comment.s, sizeof comment.s, comment.s);
    fprintf(out, "%s%s\n", comment.length ? " # " : "", comment.s);
}

void ignore_write_subject(FILE *out, const char *subject, const struct silence_terms *terms)
{
    struct text_file source = {"", .error = &(struct text){0}};
    struct silence silence = {0};
    char *copy = duplicate(subject, strlen(subject) + 1),
         *what = parse_words(&source, copy, &silence);
    assert(what);
    const char *quote = strpbrk(what, BLANKS "#,") || !isascii(*what) ? "\"" : "";
    fprintf(out, "%s%s%s", quote, what, quote);
    if (silence.matcher.kind[0])
        fprintf(out, " %s", silence.matcher.kind);
    write_terms(out, terms, (struct text){0});
    free(copy);
}

/* The rule names a GUID, since any host can choose its own name. */
void ignore_write_finding(FILE *out, const struct finding *finding,
                          const struct silence_terms *terms)
{
    const struct port *place = finding_place(finding);
    struct text what = text_of("*"), comment = {0};
    if (place) {
        what = text_guid(place->node->guid);
        comment = cable_label(place);
        if (place->number)
            text_add(&what, "/%u", place->number);
    }
    fprintf(out, "%s %s", what.s, finding_types[finding->kind].name);
    write_terms(out, terms, comment);
}
