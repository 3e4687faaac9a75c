#include "base/text_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 1 << 16, MAGIC_BYTES = 10 };

/* A pipe does not tell its size, so all of this is held in memory before it can be refused. */
#define MAX_STREAM_BYTES ((size_t)256 << 20)

#define UTF8_MARK "\xEF\xBB\xBF"

bool text_file_fail(const struct text_file *file, const char *format, ...)
{
    va_list arguments;
    *file->error = file->line ? text_of("%s, line %ld: ", file->path, file->line)
                              : text_of("%s: ", file->path);
    va_start(arguments, format);
    text_add_list(file->error, format, arguments);
    va_end(arguments);
    return false;
}

static bool has_utf16_mark(const char *bytes, size_t size)
{
    return size >= 2 && (!memcmp(bytes, "\xFF\xFE", 2) || !memcmp(bytes, "\xFE\xFF", 2));
}

/* A terminal's log has stray NULs. This fails if they are too many, or too early, for text. */
static bool blank_stray_nuls(char *bytes, size_t size, bool is_start)
{
    size_t count = 0;
    for (char *nul = memchr(bytes, '\0', size); nul; nul = memchr(nul, '\0', bytes + size - nul)) {
        if ((is_start && nul < bytes + MAGIC_BYTES) || ++count > 2 + size / 100)
            return false;
        *nul = ' ';
    }
    return true;
}

static bool read_all(struct text_file *file, int descriptor, size_t limit)
{
    if (fstat(descriptor, &file->status) != 0)
        return text_file_fail(file, "%s", strerror(errno));
    size_t capacity = 0, expected = (size_t)file->status.st_size;
    bool has_stream_limit = !expected && limit > MAX_STREAM_BYTES;
    if (has_stream_limit)
        limit = MAX_STREAM_BYTES;
    while (expected <= limit && file->size <= limit) {
        file->bytes =
            vector_reserve(file->bytes, &capacity, MAX(file->size, expected) + CHUNK + 1, 1);
        ssize_t got = read(descriptor, file->bytes + file->size, CHUNK);
        if (got < 0 && errno != EINTR)
            return text_file_fail(file, "%s", strerror(errno));
        if (got == 0)
            return true;
        size_t fresh = MAX(got, 0);
        if (!has_utf16_mark(file->bytes, file->size + fresh) &&
            !blank_stray_nuls(file->bytes + file->size, fresh, file->size == 0))
            return text_file_fail(file, "not a text file; if it is compressed or a spreadsheet, "
                                        "unpack it or save it as CSV");
        file->size += fresh;
    }
    return text_file_fail(file, "larger than the limit of %zu MiB%s", limit >> 20,
                          has_stream_limit ? " for a pipe; save it in a file" : "");
}

static bool convert_from_utf16(struct text_file *file)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return text_file_fail(
            file, "in UTF-16, and iconv's converter for that cannot be loaded; save it as UTF-8");
    size_t in_left = file->size, room = file->size / 2 * 3, out_left = room;
    char *in = file->bytes, *converted = allocate(room + 1, 1), *out = converted;
    bool whole = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    iconv_close(converter);
    free(file->bytes);
    file->bytes = converted;
    file->size = room - out_left;
    return (whole && !memchr(converted, '\0', file->size)) ||
           text_file_fail(file, "marked as UTF-16, but it is not, or is cut off");
}

static size_t line_length(const char *line)
{
    return strcspn(line, "\r\n");
}

static size_t ending_length(const char *end)
{
    if (end[0] == '\r' && end[1] == '\n')
        return 2;
    return *end != '\0';
}

static bool check_lines(struct text_file *file)
{
    for (const char *line = file->bytes; *line;) {
        size_t length = line_length(line);
        file->line++;
        if (length > MAX_LINE_BYTES)
            return text_file_fail(file, "longer than the limit of %d MiB a line",
                                  MAX_LINE_BYTES >> 20);
        line += length + ending_length(line + length);
    }
    file->line = 0;
    return true;
}

bool text_file_open(struct text_file *file, const char *path, size_t limit, struct text *error)
{
    *file = (struct text_file){.path = path, .error = error};
    int descriptor = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC)
                                       : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0)
        return text_file_fail(file, "%s", strerror(errno));
    bool ok = read_all(file, descriptor, limit) &&
              (!has_utf16_mark(file->bytes, file->size) || convert_from_utf16(file));
    close(descriptor);
    ok = ok && file->bytes;
    if (ok)
        file->bytes[file->size] = '\0';
    if (ok && check_lines(file))
        return true;
    text_file_close(file);
    return false;
}

void text_file_close(struct text_file *file)
{
    free(file->bytes);
    free(file->copy.items);
    file->bytes = file->copy.items = NULL;
}

/* Measures a colour code as grep writes it. Any other code may belong to a description. */
static size_t colour_length(const char *text)
{
    static const char end[] = "m\033[K";
    if (text[0] != '\033' || text[1] != '[')
        return 0;
    size_t length = 2 + strspn(text + 2, "0123456789;");
    return strncmp(text + length, end, strlen(end)) == 0 ? length + strlen(end) : 0;
}

static char *unquote(char *line)
{
    static const char no_break_space[] = "\u00A0";
    char *from = strpbrk(line, "\033\xC2"), *to = from;
    while (from && *from) {
        bool is_space = !strncmp(from, no_break_space, strlen(no_break_space));
        size_t colour = colour_length(from);
        if (colour) {
            from += colour;
        } else if (is_space) {
            *to++ = ' ';
            from += strlen(no_break_space);
        } else {
            *to++ = *from++;
        }
    }
    if (to)
        *to = '\0';
    return line + strspn(line, "> ");
}

char *text_file_next(struct text_file *file)
{
    if (file->at >= file->size)
        return NULL;
    const char *line = file->bytes + file->at;
    size_t length = line_length(line), ending = ending_length(line + length);
    file->at += length + ending;
    file->cut_line = !ending;
    file->line++;
    while (length && line[length - 1] == ' ')
        length--;
    char *copy = memcpy(VECTOR_RESERVE(&file->copy, length + 1), line, length);
    copy[length] = '\0';
    /* A byte-order mark may begin any line, since files get joined end to end. */
    copy += after_prefix(copy, UTF8_MARK) ? strlen(UTF8_MARK) : 0;
    return file->is_pasted ? unquote(copy) : copy + strspn(copy, " ");
}

char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

char *after_prefix(char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncasecmp(text, prefix, length) == 0 ? text + length : NULL;
}

void damage_note(struct damage *damage, long line)
{
    if (!damage->count++)
        damage->first_line = line;
}
