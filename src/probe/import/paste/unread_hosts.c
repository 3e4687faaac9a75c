#include "probe/import/paste/unread_hosts.h"

#include "probe/import/paste/paste_hosts.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { LISTED_BYTES = 90, QUOTED_BYTES = 110 };

static void add(unread_hosts *unread, const char *host, const char *fault, const char *said,
                const char *next)
{
    struct unread_group *found = NULL;
    FOR_EACH (group, unread)
        if (!strcmp(group->fault.s, fault))
            found = group;
    if (!found) {
        VECTOR_ADD(unread, (struct unread_group){text_of("%s", fault), text_of("%s", said), next});
        found = &unread->items[unread->count - 1];
    }
    hostlist_add(&found->hosts, *host ? host : "unnamed");
}

/* The first line in which the host complains, or NULL. */
static const char *complaint_of(const struct paste *paste, const struct paste_part *part)
{
    FOR_EACH (index, &part->lines) {
        const char *line = paste->lines.items[*index].text;
        if (line && host_failure_in(line))
            return line;
    }
    return NULL;
}

/* ibqueryerrors exits with 1 when it has found errors. */
bool part_has_failed(const struct paste_part *part)
{
    return part->failure && fnmatch("*exit code 1", part->failure, 0) != 0;
}

void unread_hosts_add(unread_hosts *unread, const struct paste *paste,
                      const struct paste_part *part)
{
    static const struct {
        const char *fault, *next;
    } words[] = {
        [HOST_SAYS_NOTHING] = {"printed nothing that could be read",
                               "Run the command there. With no adapter or no driver, ibstat prints "
                               "nothing."},
        [HOST_UNREACHED] = {"could not be reached",
                            "See whether it is up, and run the command again."},
        [HOST_LACKS_COMMAND] =
            {"could not find the command",
             "Install it there, or give its whole path, as in /usr/sbin/ibstat."},
        [HOST_COMMAND_FAILED] = {"did not finish the command", "Run the command there to see why."},
    };
    const char *said = complaint_of(paste, part);
    if (!said)
        said = part->failure ? part->failure : "";
    enum host_failure failure = host_failure_in(said);
    if (!failure && *said)
        failure = HOST_COMMAND_FAILED;
    add(unread, part->host, words[failure].fault, said, words[failure].next);
}

void unread_hosts_add_refused(unread_hosts *unread, const char *host, const struct text *error)
{
    const char *line = strstr(error->s, ", line ");
    add(unread, host, "printed what could not be judged", line ? line + strlen(", ") : error->s,
        "Load its output alone to see all of the reason.");
}

struct text unread_group_text(struct unread_group *group)
{
    struct text first = text_of("%s", group->hosts.items[0]);
    char said[QUOTED_BYTES];
    hostlist_sort_unique(&group->hosts);
    struct text text = hostlist_text(&group->hosts, LISTED_BYTES);
    if (group->hosts.count > 1)
        text = text_of("%s, %s,", text_count(group->hosts.count, "host").s, text.s);
    text_add(&text, " %s", group->fault.s);
    text_clean(said, sizeof said, trim(group->said.s));
    if (*said && group->hosts.count > 1)
        text_add(&text, " (%s: %s)", first.s, said);
    else if (*said)
        text_add(&text, " (%s)", said);
    return text;
}

void unread_hosts_release(unread_hosts *unread)
{
    FOR_EACH (group, unread)
        hostlist_release(&group->hosts);
    free(unread->items);
}
