#include "store/settings_file.h"

#include "base/file_trust.h"
#include "base/text_file.h"

#include <ctype.h>
#include <ini.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_FILE = 1 << 20, LONGEST_LINE = 8000 };

#define BLANKS " \t"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-"

struct parser {
    struct text_file text;
    struct settings_file *file;
    const char *rest; /* of the line that inih has now */
    bool has_failed;
};

/* Returns the length of the name. Blanks alone may part it from the value, as on a command line. */
static size_t split_line(const char *line, const char **rest)
{
    size_t length = strspn(line, NAME_CHARACTERS BLANKS);
    if (line[length] != '=' && line[length] != ':')
        length = strcspn(line, "=:" BLANKS);
    *rest = line + length + (line[length] != '\0');
    return length;
}

/*
 * inih gets each line without its value. As most systems build it, it would cut a line at 200
 * bytes, and a command at its first semicolon.
 */
static char *give_line(char *buffer, int size, void *context)
{
    struct parser *parser = context;
    char *line = parser->has_failed ? NULL : text_file_next(&parser->text);
    if (!line)
        return NULL;
    line = trim(line);
    if (strlen(line) > LONGEST_LINE) {
        parser->has_failed = true;
        text_file_fail(&parser->text, "longer than the limit of %d bytes", LONGEST_LINE);
        return NULL;
    }
    bool is_setting = *line && !strchr("#;[", *line);
    size_t length = is_setting ? split_line(line, &parser->rest) : strlen(line);
    snprintf(buffer, size, "%.*s%s\n", (int)MIN(length, (size_t)size - 4), line,
             is_setting ? "=" : "");
    return buffer;
}

/* A section is only a heading. */
static int take_line(void *context, const char *section, const char *name, const char *value)
{
    struct parser *parser = context;
    struct settings_line line = {parser->text.line};
    text_clean(line.name, sizeof line.name, name);
    line.rest = duplicate(parser->rest, strlen(parser->rest) + 1);
    VECTOR_ADD(&parser->file->lines, line);
    return true;
}

static struct path_name folder_of(const char *path, const struct stat *status)
{
    char real[PATH_MAX];
    bool has_folder = S_ISREG(status->st_mode) && strcmp(path, "-") != 0 &&
                      realpath(dirname(path_name_of("%s", path).s), real);
    return path_name_of("%s", has_folder ? real : "");
}

bool settings_file_read(const char *path, struct settings_file *file, struct text *error)
{
    struct parser parser = {.file = file};
    *file = (struct settings_file){0};
    if (!text_file_open(&parser.text, path, LARGEST_FILE, error))
        return false;
    parser.text.is_pasted = true; /* Lines are copied from mail and from web pages. */
    file->folder = folder_of(path, &parser.text.status);
    file_is_trusted(path, &parser.text.status, &file->distrust);
    int bad_line = ini_parse_stream(give_line, &parser, take_line, &parser);
    if (bad_line) {
        parser.text.line = MAX(bad_line, 0);
        text_file_fail(&parser.text, "expected name = value, a # comment or a [heading]");
    }
    text_file_close(&parser.text);
    return !bad_line && !parser.has_failed;
}

void settings_file_release(struct settings_file *file)
{
    FOR_EACH (line, &file->lines)
        free(line->rest);
    free(file->lines.items);
}

/* Returns the quote that closes the one at `open`, or NULL. Two together stand for one. */
static char *closing_quote(char *open)
{
    char *close = strchr(open + 1, *open);
    while (close && close[1] == *open)
        close = strchr(close + 2, *open);
    return close;
}

static bool is_quote(char character)
{
    return character == '"' || character == '\'';
}

/* A comment, like a quotation, begins only where a word could. */
static void cut_comment(char *text, const char *marks)
{
    for (char *at = text; *at; at++) {
        if (at > text && !isblank((unsigned char)at[-1]) && !(at[-1] == '=' && is_quote(*at)))
            continue;
        if (strchr(marks, *at)) {
            *at = '\0';
            return;
        }
        char *close = is_quote(*at) ? closing_quote(at) : NULL;
        if (close)
            at = close;
    }
}

char *settings_file_value(char *rest, bool is_command)
{
    cut_comment(rest, is_command ? "#" : "#;");
    char *value = trim(rest), quote = *value, *to = value;
    char *close = is_quote(quote) ? closing_quote(value) : NULL;
    if (!close || close[1])
        return value;
    for (const char *from = value + 1; from < close; from += 1 + (*from == quote))
        *to++ = *from;
    *to = '\0';
    return value;
}

size_t settings_file_write_value(FILE *out, const char *value)
{
    size_t length = strlen(value);
    if (length && !strpbrk(value, "#;\"'") && !isspace((unsigned char)value[0]) &&
        !isspace((unsigned char)value[length - 1])) {
        fputs(value, out);
        return length;
    }
    char quote = strchr(value, '"') && !strchr(value, '\'') ? '\'' : '"';
    fputc(quote, out);
    for (const char *at = value; *at; at++) {
        fputc(*at, out);
        if (*at == quote)
            length += fputc(quote, out) != EOF;
    }
    fputc(quote, out);
    return length + 2;
}
