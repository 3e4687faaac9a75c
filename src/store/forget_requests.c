#include "store/forget_requests.h"

#include "store/request_file.h"

static struct request_file file_in(const char *folder)
{
    return (struct request_file){folder, ".ibfabtop-forget"};
}

bool forget_requests_add(const char *folder, const port_key_list *ports, struct text *error)
{
    request_list lines = {0};
    FOR_EACH (port, ports)
        VECTOR_ADD(&lines, request_port_text(*port));
    return request_file_add(file_in(folder), lines, error);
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
