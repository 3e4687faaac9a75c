/* One sender's part of a trunk's traffic. It holds no pointer, so a finding can keep it. */
#pragma once

#include "core/base/base.h"

enum share_kind {
    SHARE_NONE,      /* It ends a list of fixed size. */
    SHARE_OF_JOB,    /* What a job writes to storage, or reads from it, is its own. */
    SHARE_OF_NO_JOB, /* It passes between hosts that are in no job. */
    SHARE_OF_HOST,   /* Senders are named where no job is known. */
};

struct share {
    uint64_t id;       /* the job's number, or the GUID of the host's first adapter */
    float part;        /* of the trunk's traffic, up to 1 */
    uint8_t kind;      /* enum share_kind */
    bool is_uncertain; /* The counters cannot tell it from another, so `part` is not to be shown. */
};
