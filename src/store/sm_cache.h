/* The subnet manager's guid2mkey, neighbors and guid2vskey, which may change while we run. */
#pragma once

#include "base/path_name.h"
#include "core/base/text.h"
#include "core/ib/port_keys.h"

#define DEFAULT_SM_CACHE "/var/cache/opensm"

enum sm_file { SM_M_KEYS, SM_NEIGHBORS, SM_VENDOR_KEYS, SM_FILE_COUNT };

/* All zeros is a cache without files. */
struct sm_cache {
    struct port_keys keys;
    struct cached_file {
        struct path_name path; /* empty if the file is not wanted */
        uint64_t stamp;        /* of the version that was last tried; 0 if there was none */
    } files[SM_FILE_COUNT];
};

struct sm_cache_request {
    const char *folder;      /* NULL for none */
    bool is_default;         /* nobody has named the folder, so what is amiss there is no error */
    bool has_m_key;          /* the operator gave one, which goes before a default folder's */
    const char *vendor_keys; /* a file in place of guid2vskey, or NULL */
};

/* On success, `error` may hold a warning. No message repeats anything from a file. */
bool sm_cache_open(struct sm_cache *cache, const struct sm_cache_request *request,
                   struct text *error);
/* Rereads the files that have changed. One that is gone, empty or damaged keeps its entries. */
bool sm_cache_refresh(struct sm_cache *cache, struct text *error);
void sm_cache_release(struct sm_cache *cache);
