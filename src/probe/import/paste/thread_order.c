#include "probe/import/paste/thread_order.h"

#include "core/base/sort_list.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Some mail programs quote with no margin, below a heading. */
static bool heads_earlier_mail(char *text)
{
    return after_prefix(text, "-----Original") || after_prefix(text, "Sent: ");
}

/*
 * Within a paragraph, a margin may be a shell's second prompt, or be lost where a row was wrapped.
 * `before` is the last line that has any text.
 */
static bool begins_other_mail(const struct paste_line *line, const struct paste_line *before)
{
    if (line > before + 1)
        return line->quotes != before->quotes;
    return line->quotes > before->quotes && before->text[strlen(before->text) - 1] == ':';
}

/* "On Monday, Ann wrote:" has many translations, and most give an address or a time of day. */
static bool names_author(const char *text)
{
    static const char *const forms[] = {"*wrote*:", "*schrieb*:", "*@*:", "*[0-9]:[0-5][0-9]*:"};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (!fnmatch(forms[i], text_of("%.200s", text).s, 0))
            return true;
    return false;
}

/* In a forum, a margin only sets output off from prose, so it needs an author to mean age. */
static uint32_t quotes_of_age(uint32_t so_far, const struct paste_line *line,
                              const struct paste_line *before)
{
    return names_author(before->text) ? line->quotes : MIN(so_far, line->quotes);
}

/* It returns whether any line is older than one above it. */
static bool find_ages(struct paste *paste)
{
    uint32_t headings = 0, quotes = 0, mails = 0;
    const struct paste_line *before = NULL;
    bool is_out_of_order = false;
    FOR_EACH (line, &paste->lines) {
        if (*line->text && before && begins_other_mail(line, before)) {
            quotes = quotes_of_age(quotes, line, before);
            mails++;
        }
        headings += heads_earlier_mail(line->text);
        line->mail = headings + mails;
        line->age = headings + quotes;
        is_out_of_order |= before && line->age > before->age;
        if (*line->text)
            before = line;
    }
    return is_out_of_order;
}

/* The texts move too, since a wrapped row is joined in the room of its pieces. */
void paste_order_thread(struct paste *paste)
{
    if (!find_ages(paste))
        return;
    sort_list order = {0};
    size_t size = 0;
    FOR_EACH (line, &paste->lines) {
        VECTOR_ADD(&order, (struct sort_item){UINT32_MAX - line->age, line});
        size += strlen(line->text) + 1;
    }
    sort_list_sort(&order);
    struct paste unordered = *paste;
    char *next = paste->texts = allocate(size, 1);
    paste->lines = (struct paste){0}.lines;
    const struct paste_line *last = NULL;
    FOR_EACH (entry, &order) {
        last = entry->item;
        struct paste_line line = *last;
        line.text = next;
        next = stpcpy(next, last->text) + 1;
        VECTOR_ADD(&paste->lines, line);
    }
    paste->is_cut &= last == unordered.lines.items + unordered.lines.count - 1;
    free(order.items);
    free(unordered.lines.items);
    free(unordered.texts);
}
