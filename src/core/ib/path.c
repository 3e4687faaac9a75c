#include "core/ib/path.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool path_extend(struct path *path, unsigned port)
{
    if (path->hops >= MAX_HOPS)
        return false;
    path->exit[path->hops++] = port;
    return true;
}

bool path_equal(const struct path *a, const struct path *b)
{
    return a->hops == b->hops && !memcmp(a->exit, b->exit, a->hops);
}

struct text path_text(const struct path *path)
{
    struct text text = text_of("0");
    for (int hop = 0; hop < path->hops; hop++)
        text_add(&text, ",%u", path->exit[hop]);
    return text;
}

bool path_parse(const char *text, struct path *path)
{
    *path = (struct path){0};
    if (text[0] != '0' || isdigit((unsigned char)text[1]))
        return false;
    for (text++; text[0] == ',' && isdigit((unsigned char)text[1]);) {
        char *end;
        unsigned long port = strtoul(text + 1, &end, 10);
        if (port > UINT8_MAX || !path_extend(path, port))
            return false;
        text = end;
    }
    return true;
}
