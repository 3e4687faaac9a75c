#include "probe/discover/credentials.h"

#define KEYS_PERIOD SECOND
/* The driver asks the firmware for each entry. An agent takes longer than this to be blamed. */
#define TABLE_PERIOD SECOND

bool credentials_follow_keys(struct credentials *credentials, struct probe_context *probe)
{
    const struct port_keys *keys = probe->config.engine.port_keys;
    micros now = probe_now(probe);
    if (!keys || now < credentials->keys_due)
        return false;
    credentials->keys_due = now + KEYS_PERIOD;
    probe_refresh_keys(&probe->config, &probe->sink, now);
    bool has_changed = keys->version != credentials->keys_version;
    credentials->keys_version = keys->version;
    return has_changed;
}

static void report_membership(struct probe_context *probe, enum membership membership)
{
    struct reading reading = {READING_ATTRIBUTE, 0, topo_key(probe->topology.local->base_port),
                              .attribute = {DEFAULT_MEMBERSHIP, .text = ""}};
    text_copy(reading.attribute.text, sizeof reading.attribute.text, membership_name(membership));
    probe_emit(probe, &reading);
}

bool credentials_follow_pkey(struct credentials *credentials, struct probe_context *probe)
{
    struct transport *transport = probe->transport;
    micros now = probe_now(probe);
    bool may_read = !credentials->table_read || now >= credentials->table_read + TABLE_PERIOD;
    if (credentials->is_table_doubted && may_read && transport->refresh) {
        transport->refresh(transport);
        credentials->table_read = now;
        credentials->is_table_doubted = false;
    }

    struct default_pkey before = credentials->pkey, pkey = transport->local.default_pkey;
    bool is_first = !credentials->is_reported;
    if (is_first || pkey.membership != before.membership)
        report_membership(probe, pkey.membership);
    credentials->pkey = pkey;
    credentials->is_reported = true;
    return !is_first && (pkey.index != before.index || pkey.membership != before.membership);
}
