#include "app/history/history_folder.h"

#include "base/path_name.h"
#include "store/history/reader.h"
#include "store/recording/archive.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SUBNET_PREFIX "subnet-"

static void apply_name(struct link_end *end, const struct policy *policy)
{
    const char *name = u64_map_get(&policy->names, end->key.guid);
    if (!name || !*name || !strcmp(name, end->name))
        return;
    const char *port = strrchr(end->label, '/');
    bool has_port = port && (size_t)(port - end->label) >= strlen(end->name);
    text_clean(end->name, sizeof end->name, name);
    text_copy(end->label, sizeof end->label, text_of("%s%s", end->name, has_port ? port : "").s);
    if (end->host[0])
        text_copy(end->host, MIN(sizeof end->host, strcspn(end->name, " ") + 1), end->name);
}

/* A node matches by its GUID, its whole name, its host's name, or that without a domain. */
static void apply_rack(struct link_end *end, const struct policy *policy)
{
    struct text names[] = {text_of("%s", end->name), text_of("%s", end->host),
                           text_of("%.*s", (int)strcspn(end->host, "."), end->host)};
    const char *rack = u64_map_get(&policy->locations, end->key.guid);
    for (size_t i = 0; !rack && i < COUNT_OF(names); i++)
        rack = u64_map_get(&policy->locations, name_digest(names[i].s));
    if (rack)
        text_copy(end->rack, sizeof end->rack, rack);
}

static void apply_policy(struct history_records *records, const struct policy *policy)
{
    FOR_EACH (link, &records->links) {
        for (struct link_end *end = link->ends; end < link->ends + 2; end++) {
            apply_name(end, policy);
            if (policy->locations.count)
                apply_rack(end, policy);
        }
    }
}

static bool add_subnet(subnet_histories *subnets, const char *folder, const char *name,
                       struct stretch period, struct text *error)
{
    if (access(folder, X_OK) != 0 && errno == EACCES && !strstr(name, ".cache"))
        return fail_with(error, "cannot read %s: %s", folder, strerror(EACCES));
    if (!history_exists(folder))
        return true;
    VECTOR_ADD(subnets, (struct history_records){0});
    struct history_records *records = &subnets->items[subnets->count - 1];
    bool ok = history_read(folder, period.since, period.until, records, error);
    text_clean(records->subnet, sizeof records->subnet, name);
    return ok;
}

static int is_subnet_entry(const struct dirent *entry)
{
    return !strncmp(entry->d_name, SUBNET_PREFIX, strlen(SUBNET_PREFIX));
}

static bool explain_absence(const char *folder, bool has_entries, struct text *error)
{
    segment_list segments = {0};
    bool has_recordings = has_entries || (archive_list(folder, &segments) && segments.count);
    free(segments.items);
    return fail_with(error, "%s has no history.db; %s", folder,
                     has_recordings
                         ? "the recorder builds one from its recordings when it next starts"
                         : "--history reads a folder that --record-dir writes");
}

bool history_folder_read(const char *folder, const struct policy *policy, struct stretch period,
                         subnet_histories *subnets, struct text *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_subnet_entry, alphasort);
    if (count < 0 && errno == ENOTDIR)
        return fail_with(error, "%s is a file; --history needs the recorder's folder", folder);
    if (count < 0)
        return fail_with(error, "cannot read %s: %s", folder, strerror(errno));
    bool ok = add_subnet(subnets, folder, "top level", period, error);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        ok = ok && add_subnet(subnets, path_name_of("%s/%s", folder, name).s,
                              name + strlen(SUBNET_PREFIX), period, error);
        free(entries[i]);
    }
    free(entries);
    if (subnets->count == 1)
        subnets->items->subnet[0] = '\0';
    FOR_EACH (records, subnets)
        apply_policy(records, policy);
    return ok && (subnets->count || explain_absence(folder, count > 0, error));
}

void subnet_histories_release(subnet_histories *subnets)
{
    FOR_EACH (records, subnets)
        history_records_release(records);
    free(subnets->items);
    *subnets = (subnet_histories){0};
}
