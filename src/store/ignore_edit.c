#include "store/ignore_edit.h"

#include "base/clock.h"
#include "store/ignore_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RETRY_MICROS = 2000 };

struct locked_file {
    int descriptor;
    struct text_file text;
};

static bool fail_to_change(const char *path, const char *cause, struct text *error)
{
    return fail_with(error, "cannot change %s: %s", path, cause);
}

/* An editor may have put another file in its place while we waited. */
static bool is_still_at(const char *path, int descriptor)
{
    struct stat held, named;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

/* Returns NULL, or why a file that is open cannot be changed. */
static const char *obstacle_in(int descriptor)
{
    struct stat status;
    unsigned char first;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return "it is no plain file";
    if (pread(descriptor, &first, 1, 0) == 1 && first >= 0xFE)
        return "it is in UTF-16; save it as UTF-8";
    return NULL;
}

static void close_locked(struct locked_file *file)
{
    text_file_close(&file->text);
    if (file->descriptor >= 0)
        close(file->descriptor);
}

enum attempt { LOCKED, BUSY, FAILED };

static enum attempt try_to_lock(const char *path, int flags, struct locked_file *file,
                                struct text *error)
{
    *file =
        (struct locked_file){open(path, O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | flags, 0644)};
    const char *obstacle = file->descriptor < 0 ? strerror(errno) : obstacle_in(file->descriptor);
    if (obstacle) {
        fail_to_change(path, obstacle, error);
        return FAILED;
    }
    /* Some network file systems have no locks, and that must not stop the only writer. */
    if (flock(file->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return BUSY;
    if (!text_file_open(&file->text, path, MAX_SETTINGS_BYTES, error))
        return FAILED;
    return is_still_at(path, file->descriptor) ? LOCKED : BUSY;
}

static bool open_locked(const struct ignore_edit *edit, int flags, struct locked_file *file,
                        struct text *error)
{
    micros deadline = clock_steady() + edit->patience;
    const char *path = edit->path;
    if (!strcmp(path, "-")) {
        fail_to_change("the standard input", "it is no plain file", error);
        return false;
    }
    enum attempt attempt;
    while ((attempt = try_to_lock(path, flags, file, error)) == BUSY && clock_steady() < deadline) {
        close_locked(file);
        usleep(RETRY_MICROS);
    }
    if (attempt == BUSY)
        fail_to_change(path, "another program holds its lock; try again", error);
    if (attempt != LOCKED)
        close_locked(file);
    return attempt == LOCKED;
}

static bool write_all(int descriptor, const char *bytes, size_t size)
{
    for (ssize_t written; size; bytes += written, size -= written)
        if ((written = write(descriptor, bytes, size)) < 0)
            return false;
    return true;
}

/* The file is read as the service will read it, so that no rule is added in vain. */
static bool append(const struct ignore_edit *edit, const struct locked_file *file,
                   const char *lines, struct text *error)
{
    const struct text_file *text = &file->text;
    const char *ending = strstr(text->bytes, "\r\n") ? "\r\n" : "\n";
    char *added = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&added, &size);
    if (!out)
        return fail_to_change(edit->path, strerror(errno), error);
    if (text->size && !strchr("\r\n", text->bytes[text->size - 1]))
        fputs(ending, out);
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
        fprintf(out, "%.*s%s", (int)(end - lines), lines, ending);
    bool ok = (fclose(out) == 0 && write_all(file->descriptor, added, size)) ||
              fail_to_change(edit->path, strerror(errno), error);
    free(added);

    silence_list rules = {0};
    ok = ok && ignore_file_read(edit->path, edit->now, &rules, error);
    silence_list_release(&rules);
    if (!ok && ftruncate(file->descriptor, (off_t)text->size) != 0)
        text_add(error, "; its last line may be cut short");
    return ok;
}

bool ignore_edit_add(const struct ignore_edit *edit, const char *lines, struct text *error)
{
    struct locked_file file;
    if (!open_locked(edit, O_CREAT | O_APPEND, &file, error))
        return false;
    bool ok = append(edit, &file, lines, error);
    close_locked(&file);
    return ok;
}

/*
 * Blank lines stand in for what was taken out until the file is cut, so that it is sound after each
 * step. It never grows, so a full disk does no harm.
 */
static bool rewrite(const struct locked_file *file, char *bytes, size_t kept)
{
    memset(bytes + kept, '\n', file->text.size - kept);
    return write_all(file->descriptor, bytes, file->text.size) &&
           ftruncate(file->descriptor, (off_t)kept) == 0;
}

bool ignore_edit_remove(const struct ignore_edit *edit, silence_test *test, const void *context,
                        silence_list *removed, struct text *error)
{
    struct locked_file file;
    if (!open_locked(edit, 0, &file, error))
        return false;
    char *bytes = allocate(file.text.size + 1, 1);
    size_t kept = 0, start = 0;
    /* A line with a mistake stays, and keeps no other from being lifted. */
    file.text.error = &(struct text){0};
    for (char *line; (line = text_file_next(&file.text)); start = file.text.at) {
        struct silence silence;
        if (ignore_line_parse(&file.text, line, &silence) == IGNORE_RULE &&
            test(context, &silence)) {
            VECTOR_ADD(removed, silence);
            continue;
        }
        silence_release(&silence);
        memcpy(bytes + kept, file.text.bytes + start, file.text.at - start);
        kept += file.text.at - start;
    }
    bool ok = kept == file.text.size || rewrite(&file, bytes, kept) ||
              fail_to_change(edit->path, strerror(errno), error);
    free(bytes);
    close_locked(&file);
    return ok;
}
