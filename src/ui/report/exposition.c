#include "ui/report/exposition.h"

enum { REAL_DIGITS = 12 };

void exposition_add_number(struct buffer *buffer, struct value value)
{
    if (value.type == VALUE_BOOL || value.type == VALUE_WHOLE) {
        buffer_add_whole(buffer, value.whole);
        return;
    }
    assert(value.type == VALUE_REAL || value.type == VALUE_SECONDS);
    buffer_add_significant(buffer, value.real, REAL_DIGITS);
}

/* Text is clean already: there is no line feed to escape. */
static void add_escaped(struct buffer *buffer, const char *text)
{
    for (size_t plain; text[plain = strcspn(text, "\"\\")]; text += plain + 1) {
        buffer_add_bytes(buffer, text, plain);
        buffer_add_char(buffer, '\\');
        buffer_add_char(buffer, text[plain]);
    }
    buffer_add(buffer, text);
}

void exposition_add_label(struct buffer *buffer, char before, const char *name, struct value value)
{
    if (value.type == VALUE_ABSENT)
        return;
    buffer_add_char(buffer, before);
    buffer_add(buffer, name);
    buffer_add(buffer, "=\"");
    if (value.type == VALUE_WORD || value.type == VALUE_TEXT)
        add_escaped(buffer, value.text);
    else if (value.type != VALUE_NULL)
        exposition_add_number(buffer, value);
    buffer_add_char(buffer, '"');
}
