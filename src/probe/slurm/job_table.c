#include "core/base/order.h"
#include "core/ib/attributes.h"
#include "probe/slurm/squeue.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_ID = 20, MOST_PLACES = 2000000 };

struct job {
    char word[ATTRIBUTE_TEXT_SIZE]; /* "8812:alice" */
    bool is_wanted;
    hostlist hosts;
};

static bool read_job(char *line, const char *wanted, struct job *job)
{
    const char *id = strsep(&line, "|"), *user = strsep(&line, "|");
    if (!line || !*id || strlen(id) > LONGEST_ID || id[strspn(id, "0123456789")])
        return false;
    text_clean(job->word, sizeof job->word,
               text_of("%s:%.*s", id, (int)LESSER(strcspn(user, " \t"), 32), user).s);
    job->is_wanted = wanted && !strcmp(id, wanted);
    return hostlist_parse(&job->hosts, line, &(struct text){0});
}

/* A host with more jobs than fit keeps those that came first. */
static void place(struct job_table *table, const struct job *job)
{
    FOR_EACH (name, &job->hosts) {
        char *jobs = guid_map_get(&table->by_host, name_digest(*name));
        if (!jobs)
            guid_map_put(&table->by_host, name_digest(*name),
                         jobs = allocate(ATTRIBUTE_TEXT_SIZE, 1));
        if (strlen(jobs) + strlen(job->word) + 1 < ATTRIBUTE_TEXT_SIZE)
            stpcpy(stpcpy(jobs + strlen(jobs), *jobs ? " " : ""), job->word);
        if (job->is_wanted)
            hostlist_add(&table->wanted_hosts, *name);
    }
}

void job_table_parse(struct job_table *table, char *text, const char *wanted)
{
    VECTOR(struct job) jobs = {0};
    ranking widest = {0};
    size_t places = 0;
    job_table_release(table);
    for (char *line; places < MOST_PLACES && (line = strsep(&text, "\r\n"));) {
        struct job job = {0};
        if (read_job(line, wanted, &job))
            VECTOR_ADD(&jobs, job);
        else
            hostlist_release(&job.hosts);
        places += job.hosts.count;
    }
    FOR_EACH (job, &jobs)
        VECTOR_ADD(&widest,
                   (struct ranked){job->is_wanted ? 0 : UINT32_MAX - job->hosts.count, job});
    order_sort(&widest);
    FOR_EACH (entry, &widest)
        place(table, entry->item);
    hostlist_settle(&table->wanted_hosts);
    FOR_EACH (job, &jobs)
        hostlist_release(&job->hosts);
    free(jobs.items);
    free(widest.items);
}

void job_table_release(struct job_table *table)
{
    guid_map_free_with_values(&table->by_host);
    hostlist_release(&table->wanted_hosts);
    *table = (struct job_table){0};
}
