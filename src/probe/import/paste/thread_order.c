#include "probe/import/paste/thread_order.h"

#include "core/base/sort_list.h"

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

/* It returns whether any line is older than one above it. */
static bool find_ages(struct paste *paste)
{
    uint32_t headings = 0, quotes = 0;
    const struct paste_line *before = NULL;
    bool is_out_of_order = false;
    FOR_EACH (line, &paste->lines) {
        if (*line->text && (!before || begins_other_mail(line, before)))
            quotes = line->quotes;
        headings += heads_earlier_mail(line->text);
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
    FOR_EACH (entry, &order) {
        struct paste_line line = *(const struct paste_line *)entry->item;
        const char *text = line.text;
        line.text = next;
        next = stpcpy(next, text) + 1;
        VECTOR_ADD(&paste->lines, line);
    }
    paste->is_cut &=
        paste->lines.items[order.count - 1].number == unordered.lines.items[order.count - 1].number;
    free(order.items);
    free(unordered.lines.items);
    free(unordered.texts);
}
