/* Links that have passed --verify wait in a file of the folder until its recorder takes them. */
#pragma once

#include "core/base/text.h"
#include "core/reading.h"

struct verified_link {
    struct port_key ends[2];
    micros wall;         /* when it passed, since 1970 */
    micros duration;     /* for which it had been watched */
    uint64_t link_downs; /* the total of the first end's LinkDownedCounter then */
};

typedef VECTOR(struct verified_link) verified_link_list;

bool verified_links_add(const char *folder, const verified_link_list *links, struct text *error);
/* These two work as `request_file_take` and `request_file_finish` do. */
int verified_links_take(const char *folder, verified_link_list *links);
void verified_links_finish(const char *folder, int descriptor);
