#include "ui/report/csv_cell.h"

#include <csv.h>
#include <time.h>

static bool begins_formula(const char *text, const char *skipped)
{
    char first = text[strspn(text, skipped)];
    return first && strchr("=+-@", first);
}

/* Any host can choose its name, and a spreadsheet runs a cell that begins like a formula. */
void csv_add_text(struct buffer *buffer, const char *text)
{
    char safe[2 * sizeof(struct text)];
    size_t length = 0;
    if (begins_formula(text, " "))
        safe[length++] = '\'';
    for (; *text; text++) {
        assert(length + 2 <= sizeof safe);
        safe[length++] = *text;
        /* Where the list separator is a semicolon, one inside the name would start a cell too. */
        if (*text == ';' && begins_formula(text + 1, " \""))
            safe[length++] = '\'';
    }
    size_t most = 2 * length + 2;
    char *room = buffer_room(buffer, most);
    buffer->length += csv_write(room, most, safe, length);
}

void csv_print_text(const char *text, FILE *out)
{
    struct buffer buffer = {0};
    csv_add_text(&buffer, text);
    buffer_finish(&buffer, out);
}

struct text csv_time(micros wall)
{
    struct text text = {0};
    struct tm parts;
    time_t seconds = wall / SECOND;
    if (wall > 0 && gmtime_r(&seconds, &parts)) {
        text.length = strftime(text.s, sizeof text.s, "%FT%T", &parts);
        text_add(&text, ".%03dZ", (int)(wall % SECOND / MILLISECOND));
    }
    return text;
}
