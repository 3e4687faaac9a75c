#include "probe/import/opensm/log_line.h"

#include "base/scan.h"
#include "base/text_file.h"
#include "core/ib/sm_log.h"

#include <ctype.h>
#include <string.h>

/* A log has millions of lines, and strptime would take most of their time. */
static bool scan_small(char **at, int most, int *value)
{
    char *digits = *at;
    if (!isdigit((unsigned char)*digits))
        return false;
    *value = *digits++ - '0';
    if (isdigit((unsigned char)*digits))
        *value = *value * 10 + *digits++ - '0';
    *at = digits;
    return *value <= most;
}

static bool scan_mark(char **at, char mark)
{
    return **at == mark && ++*at;
}

static char *past_blanks(char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

static char *past_word(char *text)
{
    return past_blanks(text + strcspn(text, " \t"));
}

/* "Jun 17", "Jun  7" or "2025-06-17". */
static bool scan_day(char **at, struct log_line *parsed)
{
    if (strspn(*at, "0123456789") == 4) {
        *at += 4;
        return scan_mark(at, '-') && scan_small(at, 12, &parsed->month) && parsed->month-- &&
               scan_mark(at, '-') && scan_small(at, 31, &parsed->day) && parsed->day;
    }
    parsed->month = log_month_named(*at);
    if (parsed->month < 0)
        return false;
    *at = past_blanks(*at + 3);
    return scan_small(at, 31, &parsed->day) && parsed->day;
}

/* Gives what follows the time, with its fraction and zone, or NULL if the text begins with none. */
static char *past_time(char *at, struct log_line *parsed)
{
    struct log_line read = *parsed;
    int hours, minutes, seconds;
    if (!scan_day(&at, &read))
        return NULL;
    at = past_blanks(at + (*at == 'T' || *at == 't'));
    if (!scan_small(&at, 23, &hours) || !scan_mark(&at, ':') || !scan_small(&at, 59, &minutes) ||
        !scan_mark(&at, ':') || !scan_small(&at, 60, &seconds))
        return NULL;
    read.seconds = (hours * 60 + minutes) * 60 + seconds;
    read.has_time = true;
    *parsed = read;
    return past_word(at);
}

/* grep puts a file's name or a line's number first, and ends each with a colon or a hyphen. */
static char *past_prefixed_time(char *line, struct log_line *parsed)
{
    char *rest = past_time(line, parsed);
    for (char *at = line; !rest && *at && *at != ' '; at++)
        if (*at == ':' || *at == '-')
            rest = past_time(past_blanks(at + 1), parsed);
    return rest;
}

/* "922890 [4E8006C0] 0x01 -> ", of which old versions lack the level. */
static bool scan_heading(char *at, struct log_line *parsed)
{
    uint64_t level = 0;
    at = past_blanks(at + strspn(at, "0123456789"));
    if (!scan_mark(&at, '['))
        return false;
    while (isxdigit((unsigned char)*at))
        at++;
    if (!scan_mark(&at, ']'))
        return false;
    scan_hex(&at, &level);
    if (!scan_word(&at, "->"))
        return false;
    parsed->is_opensm = true;
    parsed->level = level & UINT8_MAX;
    parsed->message = past_blanks(at);
    return true;
}

/* "mgmt1 OpenSM[812]: ", or a unit's name such as opensmd; the journal may leave the host out. */
static char *past_tag(char *at)
{
    for (int word = 0; word < 2; word++, at = past_word(at))
        if (after_prefix(at, "opensm") && at[strcspn(at, " \t") - 1] == ':')
            return past_word(at);
    return NULL;
}

struct log_line log_line_parse(char *line)
{
    struct log_line parsed = {.message = past_blanks(line)};
    char *rest = past_prefixed_time(parsed.message, &parsed);
    if (scan_heading(rest ? rest : parsed.message, &parsed) || !rest || !(rest = past_tag(rest)))
        return parsed;
    parsed.is_opensm = true;
    parsed.message = rest;
    /* With "-f stdout" the journal has the log's whole lines. */
    if ((rest = past_time(rest, &parsed)))
        scan_heading(rest, &parsed);
    return parsed;
}

char *log_past_function(char *message)
{
    size_t length = strcspn(message, ": \t");
    if (message[length] != ':' || !memchr(message, '_', length))
        return message;
    return past_blanks(message + length + 1);
}
