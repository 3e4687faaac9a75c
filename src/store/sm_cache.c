#include "store/sm_cache.h"

#include "store/tool_files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *name;
    bool (*read)(const char *path, struct u64_map *map, struct text *error);
    size_t offset;
} types[SM_FILE_COUNT] = {
    [SM_M_KEYS] = {"guid2mkey", read_port_keys, offsetof(struct port_keys, m_keys)},
    [SM_NEIGHBORS] = {"neighbors", read_neighbors, offsetof(struct port_keys, neighbors)},
    [SM_VENDOR_KEYS] = {"guid2vskey", read_port_keys, offsetof(struct port_keys, vendor_keys)},
};

/* The SM replaces a file by renaming. A pipe has no stamp, since it can be read only once. */
static uint64_t stamp_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    return DIGEST(status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

static bool read_file(struct sm_cache *cache, enum sm_file which, struct text *error)
{
    struct cached_file *file = &cache->files[which];
    struct u64_map *kept = (void *)((char *)&cache->keys + types[which].offset), fresh = {0};
    file->stamp = stamp_of(file->path.s);
    bool ok = types[which].read(file->path.s, &fresh, error);
    if (!ok || !fresh.count) {
        u64_map_free_with_values(&fresh);
        return ok;
    }
    u64_map_free_with_values(kept);
    *kept = fresh;
    port_keys_find_common(&cache->keys);
    cache->keys.version++;
    return true;
}

static bool check_folder(const char *folder, struct text *error)
{
    struct stat status;
    if (stat(folder, &status) != 0 || (S_ISDIR(status.st_mode) && access(folder, X_OK) != 0))
        return fail_with(error, "--sm-cache: cannot open %s: %s", folder, strerror(errno));
    if (!S_ISDIR(status.st_mode))
        return fail_with(error, "--sm-cache: %s is no folder; name the one that holds guid2mkey",
                         folder);
    for (enum sm_file which = 0; which < SM_FILE_COUNT; which++)
        if (access(path_name_of("%s/%s", folder, types[which].name).s, F_OK) == 0)
            return true;
    return fail_with(error, "--sm-cache: %s holds none of guid2mkey, neighbors and guid2vskey",
                     folder);
}

bool sm_cache_open(struct sm_cache *cache, const struct sm_cache_request *request,
                   struct text *error)
{
    if (request->folder && !request->is_default && !check_folder(request->folder, error))
        return false;
    if (request->vendor_keys) {
        cache->files[SM_VENDOR_KEYS].path = path_name_of("%s", request->vendor_keys);
        if (!read_file(cache, SM_VENDOR_KEYS, error))
            return false;
    }
    for (enum sm_file which = 0; request->folder && which < SM_FILE_COUNT; which++) {
        struct cached_file *file = &cache->files[which];
        /* A host that once ran an SM keeps that one's keys for ever. */
        bool is_overridden = which == SM_M_KEYS && request->is_default && request->has_m_key;
        if (file->path.length || is_overridden)
            continue;
        struct text why = {0};
        file->path = path_name_of("%s/%s", request->folder, types[which].name);
        file->stamp = stamp_of(file->path.s);
        if (!file->stamp || (request->is_default && access(file->path.s, R_OK) != 0) ||
            read_file(cache, which, &why))
            continue;
        if (!request->is_default)
            return fail_with(error, "%s", why.s);
        text_join(error, " ", text_of("%s. The file is not used.", why.s).s);
    }
    return true;
}

bool sm_cache_refresh(struct sm_cache *cache, struct text *error)
{
    bool ok = true;
    for (enum sm_file which = 0; which < SM_FILE_COUNT; which++) {
        const struct cached_file *file = &cache->files[which];
        uint64_t stamp = file->path.length ? stamp_of(file->path.s) : 0;
        if (!stamp || stamp == file->stamp)
            continue;
        /* A default folder's files may be root's alone, and that is not worth a warning. */
        struct text why = {0};
        bool matters = cache->keys.version || access(file->path.s, R_OK) == 0;
        if (!read_file(cache, which, &why) && matters)
            ok = fail_with(error, "%s", why.s);
    }
    return ok;
}

void sm_cache_release(struct sm_cache *cache)
{
    port_keys_release(&cache->keys);
}
