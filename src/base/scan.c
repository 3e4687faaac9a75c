#include "base/scan.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static char *past_blanks(char *text)
{
    return text + strspn(text, " \t");
}

bool scan_word(char **at, const char *word)
{
    char *start = past_blanks(*at);
    size_t length = strlen(word);
    if (strncasecmp(start, word, length) != 0)
        return false;
    *at = start + length;
    return true;
}

static bool scan_number(char **at, int base, uint64_t most, uint64_t *value)
{
    char *start = past_blanks(*at), *end;
    if (!(base == 16 ? isxdigit((unsigned char)*start) : isdigit((unsigned char)*start)))
        return false;
    errno = 0;
    uint64_t number = strtoull(start, &end, base);
    if (errno || number > most)
        return false;
    *value = number;
    *at = end;
    return true;
}

bool scan_decimal(char **at, uint64_t most, uint64_t *value)
{
    return scan_number(at, 10, most, value);
}

bool scan_hex(char **at, uint64_t *value)
{
    return scan_number(at, 16, UINT64_MAX, value);
}

char *scan_past(char *text, const char *word)
{
    char *found = strcasestr(text, word);
    return found ? found + strlen(word) : NULL;
}

char *scan_named_value(char **at)
{
    char *name = *at + strspn(*at, "| \t"), *end = strchr(name, ':');
    if (!end || end == name)
        return NULL;
    *at = end + 1 + strspn(end + 1, ". \t");
    while (end[-1] == ' ')
        end--;
    *end = '\0';
    return name;
}
