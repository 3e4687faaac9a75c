#include "app/forget_checks.h"

#include "core/model/planes.h"
#include "probe/local/sysfs.h"
#include "store/adapter_state.h"
#include "store/state_folder.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct path_name folder_path(const struct config *config)
{
    return config->state ? path_name_of("%s", config->state) : state_folder_default();
}

/* Unlike a check, this never makes the folder. */
static int open_folder(const char *path, struct text *error)
{
    return access(path, F_OK) == 0 ? state_folder_open(path, error) : -1;
}

/* The name is `all`, an adapter's name or node GUID, or either of those with "/PORT". */
static bool names_adapter(const char *what, const char *name, struct port_key *port)
{
    const char *slash = strchr(what, '/');
    struct text adapter = text_of("%.*s", (int)strcspn(what, "/"), what);
    uint64_t guid, number = 0;
    if (slash && (!parse_unsigned(slash + 1, &number) || !number || number > MAX_PORT_NUMBER))
        return false;
    port->port = (uint8_t)number;
    return !strcasecmp(what, "all") || !strcasecmp(adapter.s, name) ||
           (parse_unsigned(adapter.s, &guid) && guid == port->guid);
}

/* Hosts may share the folder, so only the adapters that this one has are looked for. */
bool forget_checked_adapters(const struct config *config, struct text *error)
{
    struct path_name path = folder_path(config);
    struct text failure = {0};
    int folder = open_folder(path.s, &failure);
    glob_t adapters = sysfs_glob(config->sysfs ? config->sysfs : SYSFS, "class/infiniband/*");
    bool names_any = false, has_forgotten = false;
    for (size_t i = 0; i < adapters.gl_pathc; i++) {
        const char *name = strrchr(adapters.gl_pathv[i], '/') + 1;
        struct port_key port = {sysfs_guid(adapters.gl_pathv[i], "node_guid")};
        if (!names_adapter(config->forget, name, &port))
            continue;
        names_any = true;
        if (folder < 0 || !adapter_state_forget(folder, port, &failure))
            continue;
        has_forgotten = true;
        printf("The next check starts afresh on %s%s.\n", name,
               port.port ? text_of("/%u", port.port).s : "");
    }
    globfree(&adapters);
    if (folder >= 0)
        close(folder);
    if (!names_any)
        return fail_with(error,
                         "--forget: this host has no adapter '%s'; name one such as mlx5_0, or all",
                         config->forget);
    if (failure.length)
        return fail_with(error, "--forget: cannot change %.200s: %s", path.s, failure.s);
    return has_forgotten || fail_with(error,
                                      "--forget: no check has left a state of '%s' in %.200s; run "
                                      "this as the user who checks, or give --state",
                                      config->forget, path.s);
}

struct text forget_checked_link(const struct config *config, const struct port *port)
{
    struct path_name path = folder_path(config);
    struct text failure = {0};
    bool has_forgotten = false;
    int folder = open_folder(path.s, &failure);
    if (folder >= 0) {
        FOR_EACH_PLANE (plane, port) {
            has_forgotten |= adapter_state_forget(folder, port_key(plane), &failure);
            has_forgotten |= adapter_state_forget(folder, port_key(plane->peer), &failure);
        }
        close(folder);
    }
    if (failure.length)
        return text_of("The state of --local --check in %.200s cannot be changed: %s.", path.s,
                       failure.s);
    return has_forgotten ? text_of("The next --local --check starts afresh on this link.")
                         : (struct text){0};
}
