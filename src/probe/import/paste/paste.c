#include "probe/import/paste/paste.h"

#include "probe/import/paste/passages.h"
#include "probe/import/paste/paste_hosts.h"
#include "probe/import/paste/thread_order.h"
#include "probe/import/paste/wrapped_rows.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { TAB_STOP = 8 };

static bool is_line_end(char letter)
{
    return letter == '\r' || letter == '\n';
}

static bool is_escape(const char *sign)
{
    return strspn(sign + 1, "0123456789ABCDEF") >= 2;
}

/* That encoding leaves no = as it is, so its own must outnumber those of the mail's headers. */
static bool is_quoted_printable(const char *text)
{
    size_t encoded = 0, plain = 0;
    if (strcasestr(text, "Content-Transfer-Encoding: quoted-printable"))
        return true;
    for (const char *sign = text; (sign = strchr(sign, '=')); sign++) {
        bool is_soft_break = is_line_end(sign[1]) && sign > text && sign[-1] != '=';
        if (is_soft_break || !strncmp(sign, "=3D", 3) || !strncmp(sign, "=09", 3) ||
            !strncmp(sign, "=C2=A0", 6) || (!strncmp(sign, "=20", 3) && is_line_end(sign[3])))
            encoded++;
        else if (!is_escape(sign))
            plain++;
    }
    return encoded > 2 * plain;
}

/* The ending of a soft break moves to the end of its line, so later lines keep their numbers. */
static void decode_quoted_printable(struct text_file *file)
{
    char *to = file->bytes;
    size_t breaks = 0;
    for (const char *from = file->bytes; *from;) {
        long byte = 0;
        if (*from == '=' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2]))
            byte = strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
        if (*from == '=' && is_line_end(from[1])) {
            from += from[1] == '\r' && from[2] == '\n' ? 3 : 2;
            breaks++;
        } else if (byte) {
            *to++ = (char)byte;
            from += 3;
        } else if ((*to++ = *from++) == '\n') {
            to = (char *)memset(to, '\n', breaks) + breaks;
            breaks = 0;
        }
    }
    *to = '\0';
    file->size = to - file->bytes;
}

/* Markdown's backticks may share a line with the output. Tabs indent it, unless they part cells. */
static char *without_markup(char *line)
{
    if (!strchr(line + strspn(line, "\t"), '\t'))
        line += strspn(line, "\t ");
    size_t length = strlen(line);
    while (length && line[length - 1] == '`')
        line[--length] = '\0';
    return line + strspn(line, "`");
}

static struct paste_line measure(const char *raw)
{
    struct paste_line line = {.bytes = strcspn(raw, "\r\n"), .margin = strspn(raw, "> \t")};
    for (size_t i = 0; i < line.bytes; i++)
        line.columns += raw[i] == '\t' ? TAB_STOP - line.columns % TAB_STOP : 1;
    for (size_t i = 0; i < line.margin; i++)
        line.quotes += raw[i] == '>';
    line.ends_in_blank = line.bytes && isblank((unsigned char)raw[line.bytes - 1]);
    return line;
}

/* A row may be broken within "==>" or "->", and its > must not be taken for quoting. */
static bool begins_with_arrows_end(const struct paste *paste, const struct paste_line *line)
{
    const struct paste_line *before =
        paste->lines.count ? &paste->lines.items[paste->lines.count - 1] : NULL;
    return before && line->quotes > before->quotes &&
           (!fnmatch("*)==", before->text, 0) || !fnmatch("* 0x?? -", before->text, 0));
}

static void split_lines(struct paste *paste, struct text_file *file)
{
    char *next = paste->texts = allocate(file->size + 2, 1), *text;
    file->at = file->line = 0;
    for (size_t at = 0; (text = text_file_next(file)); at = file->at) {
        struct paste_line line = measure(file->bytes + at);
        line.text = next;
        line.number = file->line;
        if (begins_with_arrows_end(paste, &line))
            next = stpcpy(next, line.margin > line.quotes ? "> " : ">");
        next = stpcpy(next, without_markup(text)) + 1;
        VECTOR_ADD(&paste->lines, line);
        paste->is_cut = file->cut_line;
    }
}

bool paste_read(struct paste *paste, struct text_file *file)
{
    *paste = (struct paste){.file = file};
    if (!file->has_more && is_quoted_printable(file->bytes))
        decode_quoted_printable(file);
    split_lines(paste, file);
    paste_order_thread(paste);
    if (!paste_find_hosts(paste, file))
        return false;
    paste_join_rows(paste);
    return true;
}

void paste_release(struct paste *paste)
{
    FOR_EACH (part, &paste->parts) {
        free((*part)->host);
        free((*part)->lines.items);
        free(*part);
    }
    free(paste->parts.items);
    free(paste->lines.items);
    free(paste->texts);
}

bool paste_is_parallel(const struct paste *paste)
{
    FOR_EACH (part, &paste->parts)
        if ((*part)->was_asked)
            return true;
    return false;
}

struct text_file paste_open_part(const struct paste *paste, const struct paste_part *part)
{
    struct text_file file = text_file_for_lines(paste->file);
    FOR_EACH (index, &part->lines) {
        const struct paste_line *line = &paste->lines.items[*index];
        if (index > part->lines.items && line->mail != paste->lines.items[index[-1]].mail)
            text_file_add_line(&file, line->number, NEXT_MAIL, false);
        if (line->text)
            text_file_add_line(&file, line->number, line->text,
                               paste->is_cut && *index + 1 == paste->lines.count);
    }
    return file;
}
