/*
 * Adds up, sweep by sweep, which links were full and who fed them. "Own" traffic is that of the
 * policy's job, or else that of its `job_hosts`.
 */
#pragma once

#include "core/model/host.h"
#include "core/shares/shares.h"

#include <math.h>

/* A sender is a job, a host, or all that is in no job. */
struct trunk_sender {
    uint64_t id;
    enum share_kind kind;
    bool is_own;
    char user[USER_SIZE];
};

struct feeder {
    struct trunk_sender sender;
    double part_seconds; /* its part of the link's traffic, times how long it had that */
    micros uncertain;    /* for how long the counters could not tell it from another */
    micros interfered;   /* for how long it held up own traffic here */
    double interfering_part_seconds; /* as `part_seconds`, within that time */
};

/* One direction of a link that was full. */
struct full_link {
    struct port_key key; /* of the port that sends */
    micros full;         /* The other times are parts of this one. */
    micros estimated;    /* Its feeders were known. */
    micros rough;        /* They were estimated without the forwarding tables. */
    micros doubted;      /* Own traffic seemed to cross it, in a share that could not be told. */
    micros shared;       /* Own traffic crossed it, and others held that up. */
    micros alone;        /* Own traffic filled it. */
    micros waited_for;   /* Own hosts waited because of it. */
    VECTOR(struct feeder) feeders;
    uint64_t sweep, waited_sweep; /* the last that was added to `full`, and to `waited_for` */
};

struct rival {
    struct trunk_sender sender;
    micros interfered;   /* on any trunk */
    double part_seconds; /* summed over the trunks */
    uint64_t sweep;      /* the last that was added to that */
};

/* All zeros is empty. It holds no pointer into the fabric, and so outlasts a restart. */
struct contention {
    micros watched;
    micros shared; /* Others held up own traffic on some trunk. */
    micros alone;  /* They did not, but own traffic filled some trunk. */
    VECTOR(struct full_link *) links;
    VECTOR(struct rival *) rivals;
    struct u64_map links_by_key, rivals_by_sender;
    uint64_t sweeps;
};

/* Counts what the fabric's last sweep shows for so long. */
void contention_add(struct contention *contention, const struct fabric *fabric, micros span);
void contention_release(struct contention *contention);

/* The result is NULL if the link was never full. */
const struct full_link *contention_link(const struct contention *contention,
                                        const struct port *port);
/* The result is NULL if no feeder is known. */
const struct feeder *heaviest_feeder(const struct full_link *link);
/* This is its mean part of the link's traffic, or NaN if that could mostly not be told. */
double feeder_part(const struct full_link *link, const struct feeder *feeder);

/* An estimate is shown in steps of five points, and never as nothing. */
static inline double rounded_percent(double part)
{
    return fmax(5 * round(20 * part), 5);
}

static inline bool sender_equal(const struct trunk_sender *a, const struct trunk_sender *b)
{
    return a->kind == b->kind && a->id == b->id;
}

/* "job 200 (bob)", "node07", or "hosts in no job". */
struct text sender_text(const struct fabric *fabric, const struct trunk_sender *sender,
                        bool with_user);
