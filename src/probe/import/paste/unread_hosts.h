/* The hosts of a paste that gave nothing to judge, gathered by cause. */
#pragma once

#include "core/base/hostlist.h"
#include "probe/import/import.h"
#include "probe/import/paste/paste_lines.h"

struct unread_group {
    struct text fault; /* as in "could not be reached" */
    struct text said;  /* by the first of them */
    const char *next;
    hostlist hosts;
};

typedef VECTOR(struct unread_group) unread_hosts;

/* The host printed no known output, or its command failed after it had. */
void unread_hosts_add(unread_hosts *unread, const struct paste *paste,
                      const struct paste_part *part);
/* The host's output was refused with this error. */
void unread_hosts_add_refused(unread_hosts *unread, const char *host, const struct text *error);
/* Whether the command did not run to its end there. */
bool part_has_failed(const struct paste_part *part);

struct text unread_group_text(struct unread_group *group);
void unread_hosts_release(unread_hosts *unread);
