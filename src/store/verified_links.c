#include "store/verified_links.h"

#include "store/request_file.h"

#include <inttypes.h>
#include <string.h>

static struct request_file file_in(const char *folder)
{
    return (struct request_file){folder, ".ibfabtop-verified"};
}

static struct text line_of(const struct verified_link *link)
{
    return text_of("%s %s %" PRId64 " %" PRId64 " %" PRIu64, request_port_text(link->ends[0]).s,
                   request_port_text(link->ends[1]).s, link->wall, link->duration,
                   link->link_downs);
}

bool verified_links_add(const char *folder, const verified_link_list *links, struct text *error)
{
    request_list lines = {0};
    FOR_EACH (link, links)
        VECTOR_ADD(&lines, line_of(link));
    return request_file_add(file_in(folder), lines, error);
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
