/* The operator's own knowledge and expectations, by which the fabric is named and judged. */
#pragma once

#include "core/base/hostlist.h"
#include "core/base/u64_map.h"
#include "core/ib/firmware.h"
#include "core/reading.h"

/* A matcher names one finding by its key, or else places and a kind, as the --ignore file does. */
struct silence_matcher {
    bool is_by_key;
    uint64_t key;
    char what[256];            /* a name, a GUID, or "*" */
    struct host_matcher hosts; /* `what` as a host list */
    uint64_t guid;             /* `what` as a GUID; else 0 */
    int port;                  /* 0 for any */
    char kind[32];             /* empty for any */
};

/* A silence keeps the findings that it matches from raising an alarm. */
struct silence {
    struct silence_matcher matcher;
    micros end;       /* by the wall clock; NEVER if it has none */
    char reason[256]; /* empty if none was given */
    char author[64];  /* empty if it is not known */
    micros made;      /* by the wall clock; 0 if it is not known */
};

/* A list may hold silences that have ended. Each fabric judges that by its own time. */
typedef VECTOR(struct silence) silence_list;

static inline struct reading silences_reading(const silence_list *silences, micros time)
{
    return (struct reading){READING_SILENCES, time, .silences = {silences->items, silences->count}};
}

void silence_release(struct silence *silence);
void silence_list_release(silence_list *silences);

/* Whether the routing engine breaks cycles of ports by putting routes on several virtual lanes. */
enum lane_use { LANES_UNKNOWN, LANES_UNUSED, LANES_BREAK_CYCLES };

/* What opensm.conf makes OpenSM write into every port's Enabled fields. 0 leaves them alone. */
struct sm_options {
    bool known;
    unsigned force_width, force_speed, force_speed_ext;
    enum lane_use lane_use;
};

/* A rule of partitions.conf. */
struct partition {
    char name[64];
    int line;
    int pkey; /* 15 bits; -1 if the rule names none */
    int rate; /* the SA's code */
    bool ipoib;
};

/* A line of a cabling plan. An end may be a whole host or switch, with no port. */
struct planned_cable {
    struct planned_end {
        char name[DESCRIPTION_SIZE];
        char label[16]; /* on the front panel; else empty */
        uint8_t port;   /* 0 if it is not given by number */
    } ends[2];
    bool is_loose; /* the second end's name may be a planner's own, as in topology.conf */
    bool is_block; /* That name is of a block of hosts, which need not share a switch. */
};

/* The rows of a cabling plan that were not understood. */
struct unread_rows {
    uint32_t count, first_line;
};

/* The fabrics of all the subnets, where several are monitored. With only one it is empty. */
struct fabric_set {
    /* Returns the first fabric when given NULL, and NULL after the last. */
    const struct fabric *(*after)(const void *context, const struct fabric *previous);
    const void *context;
};

struct policy {
    double congestion_threshold;
    bool threshold_alarms; /* the operator chose it, and wants to hear of every port past it */
    counter_set alarming;  /* the error counters that raise a finding */
    uint64_t error_threshold[ERROR_COUNTER_COUNT]; /* when they grow by more than this */
    uint64_t max_retransmission;
    unsigned expected[LINK_PROPERTY_COUNT]; /* 0 for no expectation */
    unsigned expected_gbps;                 /* a whole cable's nominal rate; 0 for no expectation */
    struct firmware_list expected_firmware; /* empty for no expectation */
    int expected_links;                     /* of each host; 0 for no expectation */
    struct u64_map names;                   /* node GUID to string */
    struct u64_map locations;               /* to a string, from a GUID or a `name_digest` */
    VECTOR(struct planned_cable) cabling;
    struct unread_rows unread_cabling;
    struct sm_options sm;
    VECTOR(struct partition) partitions;

    /* From here on it is about this run, and so a recording has no say in it. */
    uint64_t job; /* the number of the Slurm job that is asked about, or 0 */

    /* These change while the program runs, so others own them. Each may be NULL. */
    const silence_list *silences;
    const hostlist *job_hosts; /* they run one job, and so should move alike */
    const struct fabric_set *subnets;
};

/* This is where the part that is about this run begins. */
#define POLICY_OF_RUN offsetof(struct policy, job)

struct policy policy_default(void);
void policy_release(struct policy *policy);

static inline const struct fabric *policy_subnet_after(const struct policy *policy,
                                                       const struct fabric *previous)
{
    return policy->subnets ? policy->subnets->after(policy->subnets->context, previous) : NULL;
}

#define FOR_EACH_FABRIC(each, policy)                                         \
    for (const struct fabric *each = policy_subnet_after(policy, NULL); each; \
         (each) = policy_subnet_after(policy, each))

/* The error counters whose growth can raise a finding. */
static inline counter_set policy_checked_errors(const struct policy *policy)
{
    return (policy->alarming & ERROR_COUNTERS) | COUNTER_BIT(XMIT_DISCARDS);
}

struct text planned_end_text(const struct planned_end *end);
