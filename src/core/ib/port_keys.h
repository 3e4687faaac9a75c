/* The keys that a subnet manager has given the ports, and the cabling that tells whose to use. */
#pragma once

#include "core/base/u64_map.h"

/* Each map owns its values, which are single numbers. All zeros is empty. */
struct port_keys {
    struct u64_map m_keys, vendor_keys; /* by port GUID */
    struct u64_map neighbors;           /* the peer's port GUID, by `neighbor_index` */
    uint64_t common_m_key;              /* the one that every port has; 0 if they differ */
    uint32_t version;                   /* grows whenever a map is replaced */
};

static inline uint64_t neighbor_index(uint64_t port_guid, unsigned number)
{
    return DIGEST(port_guid, number);
}

/* In these four, `keys` may be NULL. An M_Key of 0 protects nothing, and is none to the first. */
bool port_keys_has_any(const struct port_keys *keys);
bool port_keys_has_m_key(const struct port_keys *keys, uint64_t port_guid);
/* Returns the port's own key, or else the fabric's. `given` is the operator's, or 0. */
uint64_t port_keys_m_key(const struct port_keys *keys, uint64_t port_guid, uint64_t given);
/* Returns 0 if the peer is not listed. A switch's ports all go by the GUID of its port 0. */
uint64_t port_keys_neighbor(const struct port_keys *keys, uint64_t port_guid, unsigned number);

void port_keys_find_common(struct port_keys *keys);
void port_keys_release(struct port_keys *keys);
