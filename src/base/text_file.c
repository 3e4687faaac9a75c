#include "base/text_file.h"

#include "base/pasted_line.h"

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

static void end_reading(struct text_file *file)
{
    if (file->is_open)
        close(file->descriptor);
    file->is_open = file->has_more = false;
}

static bool fail_for_size(const struct text_file *file, size_t limit)
{
    return text_file_fail(file, "larger than the limit of %zu MiB%s", limit >> 20,
                          file->status.st_size ? "" : " for a pipe; save it in a file");
}

/* A log has runs of NULs where its host crashed. */
static size_t drop_nuls(char *bytes, size_t size)
{
    char *to = memchr(bytes, '\0', size);
    if (!to)
        return size;
    for (const char *from = to; from < bytes + size; from++)
        if (*from)
            *to++ = *from;
    return to - bytes;
}

/* Reads until the file ends, or until more than `most` bytes are held. */
static bool read_past(struct text_file *file, size_t most)
{
    size_t expected = MIN((size_t)file->status.st_size, most);
    while (file->has_more && file->filled <= most) {
        file->bytes = vector_reserve(file->bytes, &file->capacity,
                                     MAX(file->filled, expected) + CHUNK + 1, 1);
        char *fresh = file->bytes + file->filled;
        ssize_t got = read(file->descriptor, fresh, CHUNK);
        if (got < 0 && errno != EINTR)
            return text_file_fail(file, "%s", strerror(errno));
        file->has_more = got != 0;
        size_t size = MAX(got, 0);
        if (file->is_streamed)
            size = drop_nuls(fresh, size);
        else if (!has_utf16_mark(file->bytes, file->filled + size) &&
                 !blank_stray_nuls(fresh, size, file->filled == 0))
            return text_file_fail(file, "not a text file; if it is compressed or a spreadsheet, "
                                        "unpack it or save it as CSV");
        file->filled += size;
        file->bytes[file->filled] = '\0';
    }
    file->size = file->filled;
    return true;
}

/* A CR at the very end may be half of a line ending. */
static void end_at_whole_line(struct text_file *file)
{
    if (!file->has_more)
        return;
    file->size -= file->bytes[file->size - 1] == '\r';
    while (file->size && file->bytes[file->size - 1] != '\n' && file->bytes[file->size - 1] != '\r')
        file->size--;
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

static bool fail_for_length(const struct text_file *file)
{
    return text_file_fail(file, "longer than the limit of %d MiB a line", MAX_LINE_BYTES >> 20);
}

static bool check_lines(struct text_file *file)
{
    for (const char *line = file->bytes; *line;) {
        size_t length = line_length(line);
        file->line++;
        if (length > MAX_LINE_BYTES)
            return fail_for_length(file);
        line += length + ending_length(line + length);
    }
    file->line = 0;
    return true;
}

bool text_file_read_rest(struct text_file *file, size_t limit)
{
    file->at = file->line = 0;
    if (!file->status.st_size)
        limit = MIN(limit, MAX_STREAM_BYTES);
    if ((size_t)file->status.st_size > limit)
        return fail_for_size(file, limit);
    if (!read_past(file, limit))
        return false;
    if (file->has_more)
        return fail_for_size(file, limit);
    if (has_utf16_mark(file->bytes, file->size) && !convert_from_utf16(file))
        return false;
    end_reading(file);
    file->filled = file->size;
    file->bytes[file->size] = '\0';
    return check_lines(file);
}

static bool open_descriptor(struct text_file *file, const char *path, struct text *error)
{
    *file = (struct text_file){.path = path, .error = error};
    file->descriptor = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC)
                                         : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    file->is_open = file->has_more = file->descriptor >= 0;
    return (file->has_more && fstat(file->descriptor, &file->status) == 0) ||
           text_file_fail(file, "%s", strerror(errno));
}

bool text_file_open(struct text_file *file, const char *path, size_t limit, struct text *error)
{
    if (open_descriptor(file, path, error) && text_file_read_rest(file, limit))
        return true;
    text_file_close(file);
    return false;
}

static bool read_start(struct text_file *file, size_t start, size_t limit)
{
    if (!read_past(file, start)) {
        /* Whatever else is wrong with a file that is too large, its size is what to tell. */
        if ((size_t)file->status.st_size > limit)
            fail_for_size(file, limit);
        return false;
    }
    if (!file->has_more || has_utf16_mark(file->bytes, file->size))
        return text_file_read_rest(file, limit);
    end_at_whole_line(file);
    return check_lines(file);
}

bool text_file_open_start(struct text_file *file, const char *path, size_t start, size_t limit,
                          struct text *error)
{
    if (open_descriptor(file, path, error) && read_start(file, start, limit))
        return true;
    text_file_close(file);
    return false;
}

void text_file_close(struct text_file *file)
{
    end_reading(file);
    free(file->bytes);
    free(file->copy.items);
    file->bytes = file->copy.items = NULL;
}

struct text_file text_file_for_lines(const struct text_file *original)
{
    return (struct text_file){original->path, original->status, .is_numbered = true,
                              .error = original->error};
}

/* Each line follows its number, so that a reader which goes back to an offset finds both. */
void text_file_add_line(struct text_file *file, long number, const char *line, bool is_cut)
{
    size_t most = file->size + sizeof number + strlen(line) + sizeof "\n";
    file->bytes = vector_reserve(file->bytes, &file->capacity, most, 1);
    char *end = mempcpy(file->bytes + file->size, &number, sizeof number);
    file->size = stpcpy(stpcpy(end, line), is_cut ? "" : "\n") - file->bytes;
}

/* Replaces the lines that have been given out with the next ones. */
static void read_on(struct text_file *file)
{
    file->filled -= file->size;
    memmove(file->bytes, file->bytes + file->size, file->filled);
    file->at = file->size = 0;
    while (file->has_more && !file->size) {
        bool is_read =
            file->filled > MAX_LINE_BYTES ? fail_for_length(file) : read_past(file, file->filled);
        if (!is_read) {
            file->has_failed = true;
            end_reading(file);
            file->size = 0;
        }
        end_at_whole_line(file);
    }
}

char *text_file_next(struct text_file *file)
{
    if (file->at >= file->size && file->is_streamed && file->has_more)
        read_on(file);
    if (file->at >= file->size)
        return NULL;
    file->line++;
    if (file->is_numbered) {
        memcpy(&file->line, file->bytes + file->at, sizeof file->line);
        file->at += sizeof file->line;
    }
    const char *line = file->bytes + file->at;
    size_t length = line_length(line), ending = ending_length(line + length);
    file->at += length + ending;
    file->cut_line = !ending;
    while (length && line[length - 1] == ' ')
        length--;
    char *copy = memcpy(VECTOR_RESERVE(&file->copy, length + 1), line, length);
    copy[length] = '\0';
    /* A byte-order mark may begin any line, since files get joined end to end. */
    copy += after_prefix(copy, UTF8_MARK) ? strlen(UTF8_MARK) : 0;
    return file->is_pasted ? pasted_line_clean(copy) : copy + strspn(copy, " ");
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
