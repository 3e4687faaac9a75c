#include "core/model/jobs.h"

#include <string.h>

#define FOR_EACH_JOB(each, jobs) \
    for (const char *each = (jobs) + strspn(jobs, " "); *(each); (each) = job_after(each))

static const char *job_after(const char *job)
{
    job += strcspn(job, " ");
    return job + strspn(job, " ");
}

static bool has_job(const char *jobs, const char *id)
{
    size_t length = strcspn(id, ": ");
    FOR_EACH_JOB (job, jobs)
        if (strcspn(job, ": ") == length && !strncmp(job, id, length))
            return true;
    return false;
}

struct text host_jobs(const struct host *host)
{
    return attributes_text(&host->adapters->attributes, JOBS);
}

void jobs_merge(struct text *jobs, const char *more)
{
    FOR_EACH_JOB (job, more)
        if (jobs->length + ATTRIBUTE_TEXT_SIZE < sizeof jobs->s && !has_job(jobs->s, job))
            text_add(jobs, "%s%.*s", jobs->length ? " " : "", (int)strcspn(job, " "), job);
}

struct text jobs_text(const char *jobs, size_t most)
{
    struct text named = {0};
    size_t count = 0;
    FOR_EACH_JOB (job, jobs) {
        int id = (int)strcspn(job, ": "), user = (int)strcspn(job, " ") - id - 1;
        if (count++ < most)
            text_join(&named, ", ",
                      (user > 0 ? text_of("%.*s (%.*s)", id, job, user, job + id + 1)
                                : text_of("%.*s", id, job))
                          .s);
    }
    if (count > most)
        text_add(&named, " and %zu more", count - most);
    return count ? text_of("job%s %s", count > 1 ? "s" : "", named.s) : named;
}

void job_add_hosts(const struct fabric *fabric, const char *id, hostlist *hosts)
{
    FOR_EACH (host, &fabric->hosts)
        if (has_job(host_jobs(host).s, id))
            hostlist_add(hosts, host_name(host).s);
    hostlist_sort_unique(hosts);
}
