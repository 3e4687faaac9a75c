#include "store/verified_links.h"

#include "store/request_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct request_file file_in(const char *folder)
{
    return (struct request_file){folder, ".ibfabtop-verified"};
}

static bool write_line(int descriptor, const struct verified_link *link)
{
    return dprintf(descriptor, "%s %s %" PRId64 " %" PRId64 " %" PRIu64 "\n",
                   request_port_text(link->ends[0]).s, request_port_text(link->ends[1]).s,
                   link->wall, link->duration, link->link_downs) > 0;
}

bool verified_links_add(const char *folder, const verified_link_list *links, struct text *error)
{
    int descriptor = request_file_open(file_in(folder));
    bool is_written = descriptor >= 0;
    FOR_EACH (link, links)
        is_written = is_written && write_line(descriptor, link);
    if (!is_written)
        fail_with(error, "cannot write to %s: %s", folder, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return is_written;
}

static bool parse_time(const char *word, micros *time)
{
    uint64_t number;
    if (!word || !parse_unsigned(word, &number) || number > LATEST_TIME)
        return false;
    *time = (micros)number;
    return true;
}

static void take_line(void *context, char *line)
{
    verified_link_list *links = context;
    struct verified_link link;
    if (request_port_parse(strsep(&line, " "), &link.ends[0]) &&
        request_port_parse(strsep(&line, " "), &link.ends[1]) &&
        parse_time(strsep(&line, " "), &link.wall) &&
        parse_time(strsep(&line, " "), &link.duration) && line &&
        parse_unsigned(line, &link.link_downs))
        VECTOR_ADD(links, link);
}

int verified_links_take(const char *folder, verified_link_list *links)
{
    return request_file_take(file_in(folder), take_line, links);
}

void verified_links_finish(const char *folder, int descriptor)
{
    request_file_finish(file_in(folder), descriptor);
}
