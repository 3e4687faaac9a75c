#include "store/forget_requests.h"

#include "base/path_name.h"
#include "base/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static struct path_name path_in(const char *folder)
{
    return path_name_of("%s/.ibfabtop-forget", folder);
}

/* The recorder deletes the file while it holds the lock, and another must then be made. */
static int open_locked(const char *path)
{
    for (;;) {
        struct stat status;
        int descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (descriptor < 0)
            return -1;
        flock(descriptor, LOCK_EX);
        if (fstat(descriptor, &status) != 0 || status.st_nlink)
            return descriptor;
        close(descriptor);
    }
}

bool forget_requests_add(const char *folder, const port_key_list *ports, struct text *error)
{
    int descriptor = open_locked(path_in(folder).s);
    bool is_written = descriptor >= 0;
    FOR_EACH (port, ports)
        is_written =
            is_written && dprintf(descriptor, "%s/%u\n", text_guid(port->guid).s, port->port) > 0;
    if (!is_written)
        fail_with(error, "cannot write to %s: %s", folder, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return is_written;
}

static void read_requests(const char *path, port_key_list *ports)
{
    struct text_file file;
    struct text error;
    if (!text_file_open(&file, path, MAX_SETTINGS_BYTES, &error))
        return;
    for (char *line; (line = text_file_next(&file));) {
        uint64_t guid, number;
        const char *first = strsep(&line, "/");
        if (line && !file.cut_line && parse_unsigned(first, &guid) &&
            parse_unsigned(line, &number) && number <= MAX_PORT_NUMBER)
            VECTOR_ADD(ports, (struct port_key){guid, number});
    }
    text_file_close(&file);
}

int forget_requests_take(const char *folder, port_key_list *ports)
{
    struct path_name path = path_in(folder);
    struct stat status;
    int descriptor = open(path.s, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    bool is_being_written = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (is_being_written || fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(descriptor);
        return -1;
    }
    read_requests(path.s, ports);
    return descriptor;
}

void forget_requests_finish(const char *folder, int descriptor)
{
    if (descriptor < 0)
        return;
    unlink(path_in(folder).s);
    /* A child that thins the recording may have inherited the descriptor, and with it the lock. */
    flock(descriptor, LOCK_UN);
    close(descriptor);
}
