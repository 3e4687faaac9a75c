#include "core/ib/port_keys.h"

bool port_keys_has_any(const struct port_keys *keys)
{
    for (size_t i = 0; keys && i < keys->m_keys.capacity; i++) {
        const uint64_t *key = keys->m_keys.slots[i].value;
        if (key && *key)
            return true;
    }
    return false;
}

bool port_keys_has_m_key(const struct port_keys *keys, uint64_t port_guid)
{
    return keys && u64_map_get(&keys->m_keys, port_guid);
}

uint64_t port_keys_m_key(const struct port_keys *keys, uint64_t port_guid, uint64_t given)
{
    if (!keys)
        return given;
    /* A port whose key is 0 takes any, so the fabric's serves even if that entry is stale. */
    const uint64_t *own = u64_map_get(&keys->m_keys, port_guid);
    if (own && *own)
        return *own;
    return given ? given : keys->common_m_key;
}

uint64_t port_keys_neighbor(const struct port_keys *keys, uint64_t port_guid, unsigned number)
{
    if (!keys)
        return 0;
    const uint64_t *peer = u64_map_get(&keys->neighbors, neighbor_index(port_guid, number));
    return peer ? *peer : 0;
}

void port_keys_find_common(struct port_keys *keys)
{
    uint64_t common = 0;
    keys->common_m_key = 0;
    for (size_t i = 0; i < keys->m_keys.capacity; i++) {
        const uint64_t *key = keys->m_keys.slots[i].value;
        if (!key || !*key)
            continue;
        if (common && *key != common)
            return;
        common = *key;
    }
    keys->common_m_key = common;
}

void port_keys_release(struct port_keys *keys)
{
    u64_map_free_with_values(&keys->m_keys);
    u64_map_free_with_values(&keys->vendor_keys);
    u64_map_free_with_values(&keys->neighbors);
}
