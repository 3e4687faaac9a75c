/*
 * A mail program breaks a row at a blank, which it drops. A terminal breaks it at any byte. A row's
 * shape mostly tells whether a blank belongs at a break. Within a name it does not, and then the
 * other breaks of the paste show which of the two was at work.
 */
#include "probe/import/paste/wrapped_rows.h"

#include "probe/import/kinds.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_ROW = 2048, NARROWEST_WINDOW = 30, NARROWEST_TERMINAL = 80 };

#define FOUR_DIGITS "[[:xdigit:]][[:xdigit:]][[:xdigit:]][[:xdigit:]]"
#define SIXTEEN_DIGITS FOUR_DIGITS FOUR_DIGITS FOUR_DIGITS FOUR_DIGITS
#define WORD_ENDS " \t\"'"

enum gap { GAP_NONE, GAP_BLANK, GAP_UNKNOWN };

/* The break between a line and the next, which continues its row. */
struct row_break {
    struct paste_line *line;
    enum gap gap;
};

struct joiner {
    struct paste *paste;
    VECTOR(struct row_break) breaks;
    uint32_t bytes, columns; /* of the longest line before a break */
    uint32_t margin;         /* the least of a line after one */
    bool breaks_words, drops_blanks, keeps_blanks;
};

enum row_fit row_fit_of(const char *text)
{
    enum row_fit best = ROW_NONE;
    text += strspn(text, " \t");
    if (!*text || strnlen(text, LONGEST_ROW) == LONGEST_ROW)
        return ROW_NONE;
    for (size_t i = 0; i < FILE_KIND_COUNT; i++) {
        for (const char *const *row = file_kinds[i]->rows; row && *row && best != ROW_WHOLE;
             row++) {
            enum row_fit fit = row_pattern_fit(*row, text);
            best = MAX(best, fit);
        }
    }
    return best;
}

static char *piece_of(const struct paste_line *line)
{
    return line->text + strspn(line->text, " \t");
}

static bool may_continue(const struct paste_line *line)
{
    return !line->has_label && *piece_of(line) && row_fit_of(line->text) != ROW_WHOLE &&
           !prompt_command(line->text);
}

/* Adds the piece to the row, with a blank between them unless the shape forbids one. */
static enum row_fit extend(char row[static LONGEST_ROW], const char *piece, enum gap *gap)
{
    size_t length = strlen(trim(row)), size = strlen(piece) + 1;
    if (length + 1 + size > LONGEST_ROW)
        return ROW_NONE;
    memcpy(row + length, piece, size);
    enum row_fit without = row_fit_of(row);
    row[length] = ' ';
    memcpy(row + length + 1, piece, size);
    enum row_fit with = row_fit_of(row);
    if (without > with) {
        memcpy(row + length, piece, size);
        *gap = GAP_NONE;
        return without;
    }
    *gap = with > without ? GAP_BLANK : GAP_UNKNOWN;
    return with;
}

/* Notes the breaks of the longest whole row that begins at the line, and counts them. */
static size_t find_breaks(struct joiner *joiner, struct paste_line *first)
{
    const struct paste_line *last = joiner->paste->lines.items + joiner->paste->lines.count - 1;
    size_t before = joiner->breaks.count, kept = before;
    char row[LONGEST_ROW];
    if (first == last || first[1].has_label ||
        first->columns + 1 + strcspn(piece_of(first + 1), " \t") <= NARROWEST_WINDOW ||
        row_fit_of(first->text) == ROW_NONE)
        return 0;
    text_copy(row, sizeof row, piece_of(first));
    for (struct paste_line *line = first; line < last && may_continue(line + 1); line++) {
        enum gap gap;
        enum row_fit fit = extend(row, piece_of(line + 1), &gap);
        if (fit == ROW_NONE)
            break;
        VECTOR_ADD(&joiner->breaks, (struct row_break){line, gap});
        if (fit == ROW_WHOLE)
            kept = joiner->breaks.count;
    }
    joiner->breaks.count = kept;
    return kept - before;
}

static bool is_full(const struct joiner *joiner, const struct paste_line *line)
{
    return line->bytes == joiner->bytes || line->columns == joiner->columns;
}

static bool shows_blank(const struct joiner *joiner, const struct paste_line *line)
{
    return line->ends_in_blank || line[1].margin > joiner->margin;
}

/* The word that the two sides of a break would make together. */
static struct text word_across(const struct paste_line *line)
{
    const char *end = line->text + strlen(line->text), *start = end, *next = piece_of(line + 1);
    while (start > line->text && !strchr(WORD_ENDS, start[-1]))
        start--;
    int rest = (int)strcspn(next, WORD_ENDS);
    return start < end && rest ? text_of("%s%.*s", start, rest, next) : (struct text){0};
}

/* A name that stands whole somewhere else settles its own break. */
static void settle_by_other_lines(struct joiner *joiner)
{
    struct u64_map words = {0};
    FOR_EACH (line, &joiner->paste->lines) {
        for (const char *word = line->text; *(word += strspn(word, WORD_ENDS));) {
            size_t length = strcspn(word, WORD_ENDS);
            u64_map_put(&words, digest_of(word, length - (word[length - 1] == ':')), joiner);
            word += length;
        }
    }
    FOR_EACH (at, &joiner->breaks) {
        struct text word = word_across(at->line);
        if (at->gap != GAP_UNKNOWN || !word.length || shows_blank(joiner, at->line))
            continue;
        if (u64_map_get(&words, digest_of(word.s, word.length - (word.s[word.length - 1] == ':'))))
            at->gap = GAP_NONE;
    }
    u64_map_free(&words);
}

static bool ends_in_hyphen(const struct paste_line *line)
{
    size_t length = strlen(line->text);
    return length > 1 && line->text[length - 1] == '-' &&
           isalnum((unsigned char)line->text[length - 2]);
}

static void study_breaks(struct joiner *joiner)
{
    joiner->margin = UINT32_MAX;
    FOR_EACH (at, &joiner->breaks) {
        joiner->bytes = MAX(joiner->bytes, at->line->bytes);
        joiner->columns = MAX(joiner->columns, at->line->columns);
        joiner->margin = MIN(joiner->margin, at->line[1].margin);
    }
    settle_by_other_lines(joiner);
    FOR_EACH (at, &joiner->breaks) {
        joiner->breaks_words |= at->gap == GAP_NONE && !ends_in_hyphen(at->line);
        joiner->drops_blanks |= at->gap == GAP_BLANK && !shows_blank(joiner, at->line);
        joiner->drops_blanks |= !is_full(joiner, at->line);
        joiner->keeps_blanks |= at->line->ends_in_blank;
    }
}

static bool has_blank(const struct joiner *joiner, const struct row_break *at)
{
    if (at->gap != GAP_UNKNOWN)
        return at->gap == GAP_BLANK;
    if (shows_blank(joiner, at->line))
        return true;
    if (joiner->keeps_blanks || ends_in_hyphen(at->line))
        return false;
    if (joiner->breaks_words)
        return !is_full(joiner, at->line);
    if (joiner->drops_blanks)
        return true;
    /* Beside a quote, the break is at the edge of a name. */
    if (!word_across(at->line).length)
        return false;
    damage_note(&joiner->paste->guessed_breaks, at->line->number);
    return joiner->columns < NARROWEST_TERMINAL;
}

/* It gives the kind of log that the line begins a message of, or NULL. */
static const struct file_kind *log_kind_of(const struct paste_line *line)
{
    for (size_t i = 0; line->text && i < FILE_KIND_COUNT; i++)
        if (file_kinds[i]->words && file_kinds[i]->recognises(line->text, line->number))
            return file_kinds[i];
    return NULL;
}

/* Each row of a log has the time of day near its start. */
static bool continues_message(const struct paste_line *line)
{
    return line->text && *line->text && !line->has_label && !prompt_command(line->text) &&
           fnmatch("*[0-9]:[0-5][0-9]:[0-5][0-9]*", text_of("%.24s", line->text).s, 0) != 0;
}

static uint32_t log_width(const struct paste *paste)
{
    uint32_t width = 0;
    FOR_EACH (line, &paste->lines)
        if (line->bytes > width && log_kind_of(line))
            width = line->bytes;
    return width;
}

/* Rows of one message differ in their numbers, so only the last letters are taken. */
static uint64_t ending_digest(const char *text)
{
    uint64_t digest = 0;
    for (size_t at = strlen(text), letters = 0; at-- && letters < sizeof digest;)
        if (!isxdigit((unsigned char)text[at]))
            digest |= (uint64_t)(unsigned char)text[at] << 8 * letters++;
    return digest;
}

/* A mail program breaks the rows of one message at one width too, but not those of several. */
static bool is_broken_by_terminal(const struct paste *paste, uint32_t width)
{
    enum { LEAST_MESSAGES = 3 };
    struct u64_map endings = {0};
    size_t broken = 0, full = 0;
    bool shows_blanks = false;
    for (size_t i = 0; i + 1 < paste->lines.count; i++) {
        struct paste_line *line = &paste->lines.items[i];
        bool is_indented = line[1].columns > line[1].bytes + 1;
        if (is_indented || !log_kind_of(line) || !continues_message(line + 1))
            continue;
        broken++;
        if (line->bytes != width)
            continue;
        full++;
        shows_blanks |= line->ends_in_blank || line[1].margin > line->margin;
        u64_map_put(&endings, ending_digest(line->text), line);
    }
    bool is_proven = shows_blanks || endings.count >= LEAST_MESSAGES;
    u64_map_free(&endings);
    return is_proven && 3 * full >= 2 * broken;
}

/* A name that begins like a number may follow a whole GUID. */
static bool splits_word(const struct file_kind *kind, const struct paste_line *line)
{
    struct text word = word_across(line);
    if (!word.length || !fnmatch("*0x" SIXTEEN_DIGITS, line->text, 0))
        return false;
    for (const char *const *pattern = kind->words; *pattern; pattern++)
        if (row_pattern_fit(*pattern, word.s) == ROW_WHOLE)
            return true;
    return false;
}

/* The log's reader joins the other breaks, with a blank. */
static void find_log_breaks(struct joiner *joiner)
{
    struct paste_line *lines = joiner->paste->lines.items;
    size_t count = joiner->paste->lines.count;
    uint32_t width = log_width(joiner->paste);
    bool is_of_terminal = width && is_broken_by_terminal(joiner->paste, width);
    for (size_t i = 0; width && i + 1 < count; i++) {
        const struct paste_line *first = &lines[i];
        const struct file_kind *kind = first->bytes == width ? log_kind_of(first) : NULL;
        for (; kind && i + 1 < count && lines[i].bytes == width && continues_message(&lines[i + 1]);
             i++) {
            bool is_blank = (lines[i].ends_in_blank || lines[i + 1].margin > first->margin) &&
                            *lines[i + 1].text != '>';
            if (is_of_terminal || (!is_blank && splits_word(kind, &lines[i])))
                VECTOR_ADD(&joiner->breaks,
                           (struct row_break){&lines[i], is_blank ? GAP_BLANK : GAP_NONE});
        }
    }
}

/* The texts lie one after another, so a row grows into the room of its own pieces. */
static void join_at_breaks(const struct joiner *joiner)
{
    char *end = NULL;
    FOR_EACH (at, &joiner->breaks) {
        const char *piece = piece_of(at->line + 1);
        size_t length = strlen(piece);
        if (at->line->text)
            end = at->line->text + strlen(at->line->text);
        assert(end && end < piece);
        if (at->gap == GAP_BLANK)
            *end++ = ' ';
        end = (char *)memmove(end, piece, length + 1) + length;
        at->line[1].text = NULL;
    }
}

void paste_join_rows(struct paste *paste)
{
    struct joiner joiner = {paste};
    for (size_t i = 0; i < paste->lines.count; i++)
        i += find_breaks(&joiner, &paste->lines.items[i]);
    if (joiner.breaks.count)
        study_breaks(&joiner);
    FOR_EACH (at, &joiner.breaks)
        at->gap = has_blank(&joiner, at) ? GAP_BLANK : GAP_NONE;
    join_at_breaks(&joiner);
    joiner.breaks.count = 0;
    find_log_breaks(&joiner);
    join_at_breaks(&joiner);
    free(joiner.breaks.items);
}
