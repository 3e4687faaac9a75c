#include "base/pasted_line.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST_TITLE = 256 };

#define NO_BREAK_SPACE "\u00A0"

/*
 * Measures a code for a terminal's colour, cursor or title. Within quotes only grep's are taken for
 * one, since any other may belong to a description.
 */
static size_t code_length(const char *text, bool is_quoted)
{
    static const char greps_end[] = "m\033[K";
    if (text[0] != '\033')
        return 0;
    if (text[1] == '[') {
        size_t length = 2 + strspn(text + 2, "0123456789;?");
        if (!strncmp(text + length, greps_end, strlen(greps_end)))
            return length + strlen(greps_end);
        return !is_quoted && isalpha((unsigned char)text[length]) ? length + 1 : 0;
    }
    if (is_quoted)
        return 0;
    const char *bell = text[1] == ']' ? memchr(text, '\a', strnlen(text, LONGEST_TITLE)) : NULL;
    if (bell)
        return bell + 1 - text;
    return strncmp(text, "\033(B", 3) == 0 ? 3 : 0;
}

static void remove_codes(char *line)
{
    char *to = line, quote = '\0';
    for (const char *from = line; *from;) {
        size_t code = code_length(from, quote);
        if (code) {
            from += code;
        } else if (!strncmp(from, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE))) {
            *to++ = ' ';
            from += strlen(NO_BREAK_SPACE);
        } else {
            if (*from == quote)
                quote = '\0';
            else if (!quote && (*from == '"' || *from == '\''))
                quote = *from;
            *to++ = *from++;
        }
    }
    while (to > line && to[-1] == ' ')
        to--;
    *to = '\0';
}

char *pasted_line_clean(char *line)
{
    /* Few lines have any, and this search is much faster than the copy. */
    if (strpbrk(line, "\033" NO_BREAK_SPACE))
        remove_codes(line);
    /* Tabs before a > are indentation. Others may part empty cells. */
    while (line[strspn(line, " \t")] == '>')
        line += strspn(line, " \t") + 1;
    return line + strspn(line, " ");
}
