/*
 * Whose traffic fills each full trunk. This is an estimate from the hosts' rates, the trunks'
 * loads, the jobs and the forwarding tables; docs/jobs.md gives the method.
 */
#pragma once

#include "core/model/fabric.h"
#include "core/shares/share.h"
#include "core/source.h"

/* A finding keeps so many of a trunk's heaviest shares. */
enum { KEPT_SHARES = 6 };

/* A trunk is full, in one direction, from this load on. */
#define FULL_TRUNK_LOAD 0.9

/* One direction of a trunk. It lasts until the next sweep ends. */
struct trunk_shares {
    const struct port *port;    /* the one that sends */
    const struct share *shares; /* the heaviest first, down to 1% */
    size_t count;
    bool is_rough; /* The forwarding tables have not been read, or not yet. */
};

/* The trunks that were full in the last sweep, in order of port index. */
size_t shares_trunk_count(const struct fabric *fabric);
struct trunk_shares shares_trunk(const struct fabric *fabric, size_t index);
/* The count is 0 if the port is no full trunk, or if nothing is known of its traffic. */
struct trunk_shares shares_of_port(const struct fabric *fabric, const struct port *port);

/* The job's share, or NULL if it has too little there to say that it crosses the trunk. */
const struct share *shares_of_job(const struct trunk_shares *trunk, uint64_t job);
/* Whether this is the share of another job than that, and large enough to hold it up. */
bool share_interferes(const struct share *share, uint64_t job);

/* The text is empty unless the job ran at the latest estimate. */
const char *shares_job_user(const struct fabric *fabric, uint64_t job);
/* A port of one of the job's hosts, or NULL. */
const struct port *shares_job_port(const struct fabric *fabric, uint64_t job);
/* "job 200", "hosts in no job" or "node017". */
struct text share_owner_text(const struct fabric *fabric, const struct share *share);
/* "job 200 about 70%, job 100 about 30%". The list ends at `count`, or at a SHARE_NONE. */
struct text shares_text(const struct fabric *fabric, const struct share *shares, size_t count);
/* The same as a sentence to add to a finding's, with a blank before it; or nothing. */
struct text shares_sentence(const struct fabric *fabric, const struct share shares[KEPT_SHARES],
                            bool is_rough);

/* The rest is for the core's own use, and for whoever steers a source. */

/* Whether the port is a trunk that is full, or that was found to be oversubscribed. */
bool shares_are_wanted(const struct fabric *fabric, const struct port *port);
/* Does one sweep's part of the work. `candidates` has at least every port that passes that test. */
void shares_end_sweep(struct fabric *fabric, const port_list *candidates);
void shares_note_block(struct fabric *fabric, const struct node *node, unsigned block);
/* Fills in the blocks of forwarding tables that should be read next, and returns their number. */
size_t shares_wanted_blocks(const struct fabric *fabric,
                            struct table_block blocks[MAX_WANTED_BLOCKS]);
/* Whether a trunk has been full so lately that a key frame should carry the tables. */
bool shares_use_tables(const struct fabric *fabric);
/* Both take NULL. The copy has the latest estimate, but none that is under way. */
struct shares *shares_copy(const struct shares *shares);
void shares_free(struct shares *shares);
