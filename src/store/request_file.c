#include "store/request_file.h"

#include "base/path_name.h"
#include "base/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static struct path_name path_of(struct request_file file)
{
    return path_name_of("%s/%s", file.folder, file.name);
}

/* The recorder deletes the file while it holds the lock, and another must then be made. */
static int open_locked(struct request_file file)
{
    for (;;) {
        struct stat status;
        int descriptor =
            open(path_of(file).s, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (descriptor < 0)
            return -1;
        flock(descriptor, LOCK_EX);
        if (fstat(descriptor, &status) != 0 || status.st_nlink)
            return descriptor;
        close(descriptor);
    }
}

bool request_file_add(struct request_file file, request_list lines, struct text *error)
{
    int descriptor = open_locked(file);
    bool is_written = descriptor >= 0;
    FOR_EACH (line, &lines)
        is_written = is_written && dprintf(descriptor, "%s\n", line->s) > 0;
    if (!is_written)
        fail_with(error, "cannot write to %s: %s", file.folder, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    free(lines.items);
    return is_written;
}

static void read_lines(const char *path, void (*take)(void *context, char *line), void *context)
{
    struct text_file file;
    struct text error;
    if (!text_file_open(&file, path, MAX_SETTINGS_BYTES, &error))
        return;
    for (char *line; (line = text_file_next(&file));)
        if (!file.cut_line)
            take(context, line);
    text_file_close(&file);
}

int request_file_take(struct request_file file, void (*take)(void *context, char *line),
                      void *context)
{
    struct path_name path = path_of(file);
    struct stat status;
    int descriptor = open(path.s, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    bool is_being_written = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (is_being_written || fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(descriptor);
        return -1;
    }
    read_lines(path.s, take, context);
    return descriptor;
}

void request_file_finish(struct request_file file, int descriptor)
{
    if (descriptor < 0)
        return;
    unlink(path_of(file).s);
    /* A child that thins the recording may have inherited the descriptor, and with it the lock. */
    flock(descriptor, LOCK_UN);
    close(descriptor);
}

struct text request_port_text(struct port_key port)
{
    return text_of("%s/%u", text_guid(port.guid).s, port.port);
}

bool request_port_parse(char *word, struct port_key *port)
{
    uint64_t number;
    const char *guid = strsep(&word, "/");
    if (!word || !parse_unsigned(guid, &port->guid) || !parse_unsigned(word, &number) ||
        number > MAX_PORT_NUMBER)
        return false;
    port->port = number;
    return true;
}
