#include "store/forget_requests.h"

#include "store/request_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct request_file file_in(const char *folder)
{
    return (struct request_file){folder, ".ibfabtop-forget"};
}

bool forget_requests_add(const char *folder, const port_key_list *ports, struct text *error)
{
    int descriptor = request_file_open(file_in(folder));
    bool is_written = descriptor >= 0;
    FOR_EACH (port, ports)
        is_written = is_written && dprintf(descriptor, "%s\n", request_port_text(*port).s) > 0;
    if (!is_written)
        fail_with(error, "cannot write to %s: %s", folder, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return is_written;
}

static void take_line(void *context, char *line)
{
    port_key_list *ports = context;
    struct port_key port;
    if (request_port_parse(line, &port))
        VECTOR_ADD(ports, port);
}

int forget_requests_take(const char *folder, port_key_list *ports)
{
    return request_file_take(file_in(folder), take_line, ports);
}

void forget_requests_finish(const char *folder, int descriptor)
{
    request_file_finish(file_in(folder), descriptor);
}
