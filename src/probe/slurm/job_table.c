#include "core/base/sort_list.h"
#include "core/ib/attributes.h"
#include "probe/slurm/squeue.h"

#include <stdlib.h>
#include <string.h>

/* Sweeps wait while the table is made, so it takes only so many pairs of a job and a host. */
enum { LONGEST_ID = 20, MOST_PLACES = 250000 };

struct job {
    char word[ATTRIBUTE_TEXT_SIZE]; /* "8812:alice" */
    bool is_wanted;
    const char *hosts; /* its host list, within squeue's output */
    size_t host_count;
};

struct placing {
    struct job_table *table;
    const struct job *job;
};

static bool read_job(char *line, const char *wanted, struct job *job)
{
    struct hostlist_size size;
    struct text error;
    const char *id = strsep(&line, "|"), *user = strsep(&line, "|");
    if (!line || !*id || strlen(id) > LONGEST_ID || id[strspn(id, "0123456789")] ||
        !hostlist_measure(line, &size, &error))
        return false;
    *job = (struct job){
        .is_wanted = wanted && !strcmp(id, wanted), .hosts = line, .host_count = size.hosts};
    text_clean(job->word, sizeof job->word,
               text_of("%s:%.*s", id, (int)MIN(strcspn(user, " \t"), 32), user).s);
    return true;
}

/* A host with more jobs than fit keeps those that came first. */
static void place(void *context, const char *host)
{
    const struct placing *placing = context;
    struct job_table *table = placing->table;
    const char *word = placing->job->word;
    uint64_t key = name_digest(host);
    char *jobs = u64_map_get(&table->by_host, key);
    if (!jobs)
        u64_map_put(&table->by_host, key, jobs = allocate(ATTRIBUTE_TEXT_SIZE, 1));
    const char *blank = strrchr(jobs, ' ');
    bool is_named_again = !strcmp(blank ? blank + 1 : jobs, word);
    if (!is_named_again && strlen(jobs) + strlen(word) + 1 < ATTRIBUTE_TEXT_SIZE)
        stpcpy(stpcpy(jobs + strlen(jobs), *jobs ? " " : ""), word);
    if (placing->job->is_wanted)
        hostlist_add(&table->wanted_hosts, host);
}

void job_table_parse(struct job_table *table, char *text, const char *wanted)
{
    VECTOR(struct job) jobs = {0};
    sort_list widest = {0};
    size_t places = 0;
    job_table_release(table);
    for (char *line; jobs.count < MOST_PLACES && (line = strsep(&text, "\r\n"));) {
        struct job job;
        if (read_job(line, wanted, &job))
            VECTOR_ADD(&jobs, job);
    }
    FOR_EACH (job, &jobs)
        VECTOR_ADD(&widest,
                   (struct sort_item){job->is_wanted ? 0 : UINT32_MAX - job->host_count, job});
    sort_list_sort(&widest);
    FOR_EACH (entry, &widest) {
        const struct job *job = entry->item;
        if (places + job->host_count > MOST_PLACES) {
            table->left_out++;
            continue;
        }
        places += job->host_count;
        hostlist_expand(job->hosts, place, &(struct placing){table, job});
    }
    hostlist_sort_unique(&table->wanted_hosts);
    free(jobs.items);
    free(widest.items);
}

void job_table_release(struct job_table *table)
{
    u64_map_free_with_values(&table->by_host);
    hostlist_release(&table->wanted_hosts);
    *table = (struct job_table){0};
}
