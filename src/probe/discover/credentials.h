/* Keeps up with what lets our MADs in: the SM's key files, and our own port's P_Key table. */
#pragma once

#include "probe/discover/probe_context.h"

struct credentials {
    micros keys_due;
    uint32_t keys_version;
    micros table_read; /* 0 if it was only read when the port was opened */
    bool is_table_doubted;
    struct default_pkey pkey;
    bool is_reported;
};

/* Rereads the key files now and then. It returns whether any of them has changed. */
bool credentials_follow_keys(struct credentials *credentials, struct probe_context *probe);
/* Rereads the P_Key table if it is doubted. It returns whether the default P_Key has changed. */
bool credentials_follow_pkey(struct credentials *credentials, struct probe_context *probe);
