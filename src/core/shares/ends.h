/* Who sends and who receives in one interval, how much, and in which jobs. */
#pragma once

#include "core/model/host.h"
#include "core/shares/switch_groups.h"

struct known_job {
    uint64_t id;
    uint32_t port; /* of one of its hosts, by index */
    char user[USER_SIZE];
};

typedef VECTOR(struct known_job) known_job_list;

struct sending_port {
    uint64_t host; /* the GUID of its first adapter */
    float rate;
};

/* Ports on one leaf and in the same jobs share their routes, and so count as one sender. */
struct sender {
    uint32_t leaf; /* by node index */
    float rate;
    VECTOR(struct sending_port)
    ports;
};

struct receiver {
    uint32_t leaf;
    uint32_t sender; /* the one that its port belongs to; NO_INDEX if that sends nothing */
    float rate, own_sending;
    uint16_t lid;
};

/* A sender or a receiver as part of one job. A host may be in several. */
struct member {
    uint64_t job; /* the job's index; while the ends are being gathered, its number */
    uint32_t index;
    uint8_t lid_offset; /* A receiver is a member once for each of its LIDs. */
};

typedef VECTOR(struct member) member_list;

struct ends {
    known_job_list jobs; /* in order of number */
    VECTOR(struct sender) senders;
    VECTOR(struct receiver) receivers;
    /* These are in order of job. Those in no job come last, with `jobs.count` for their job. */
    member_list sending, receiving;
};

struct ends ends_of(const struct fabric *fabric);
void ends_release(struct ends *ends);
/* NULL if the list lacks it. */
const struct known_job *known_job_find(const known_job_list *jobs, uint64_t id);
