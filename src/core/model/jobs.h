/* The jobs on a host: its adapters' JOBS attribute, as "8812:alice 8813:bob", the widest first. */
#pragma once

#include "core/model/host.h"

/* Empty if it has none. */
struct text host_jobs(const struct host *host);
/* Adds those of `more` that `jobs` lacks; both are in that form. */
void jobs_merge(struct text *jobs, const char *more);
/* "job 8812 (alice)", or "jobs 8812 (alice), 8813 (bob) and 4 more". */
struct text jobs_text(const char *jobs, size_t most);
/* Adds the names of the hosts that run it. */
void job_add_hosts(const struct fabric *fabric, const char *id, hostlist *hosts);
