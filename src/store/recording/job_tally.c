#include "store/recording/job_tally.h"

#include "core/base/text.h"

#include <stdlib.h>
#include <string.h>

static void note_jobs(struct job_tally *tally, const struct reading *reading)
{
    char *jobs = u64_map_get(&tally->by_adapter, reading->key.guid);
    if (!jobs) {
        jobs = allocate(ATTRIBUTE_TEXT_SIZE, 1);
        u64_map_put(&tally->by_adapter, reading->key.guid, jobs);
    }
    text_copy(jobs, ATTRIBUTE_TEXT_SIZE, reading->attribute.text);
    tally->is_stale = true;
}

static struct u64_map gather_ids(struct job_tally *tally)
{
    struct u64_map ids = {0};
    for (size_t slot = 0; slot < tally->by_adapter.capacity; slot++) {
        const char *job = tally->by_adapter.slots[slot].value;
        for (; job && *job; job += strspn(job, " ")) {
            u64_map_put(&ids, strtoull(job, NULL, 10), tally);
            job += strcspn(job, " ");
        }
    }
    return ids;
}

/* Adds a change like `model` for each of `ids` that `others` lacks. */
static void add_missing(const struct u64_map *ids, const struct u64_map *others,
                        struct job_change model, job_change_list *changes)
{
    for (size_t slot = 0; slot < ids->capacity; slot++) {
        model.id = ids->slots[slot].key;
        if (ids->slots[slot].value && !u64_map_get(others, model.id))
            VECTOR_ADD(changes, model);
    }
}

static void end_sweep(struct job_tally *tally, micros wall, job_change_list *changes)
{
    if (tally->is_stale) {
        struct u64_map ids = gather_ids(tally);
        add_missing(&tally->running, &ids,
                    (struct job_change){.wall = tally->last_sweep, .has_ended = true}, changes);
        add_missing(&ids, &tally->running, (struct job_change){.wall = wall}, changes);
        u64_map_free(&tally->running);
        tally->running = ids;
    }
    tally->is_stale = false;
    tally->last_sweep = wall;
}

void job_tally_take(struct job_tally *tally, const struct reading *reading,
                    job_change_list *changes)
{
    if (reading->kind == READING_ATTRIBUTE && reading->attribute.id == JOBS) {
        note_jobs(tally, reading);
    } else if (reading->kind == READING_SWEEP) {
        end_sweep(tally, reading->sweep.wall, changes);
    } else if (reading->kind == READING_ORIGIN || reading->kind == READING_RESTART) {
        u64_map_free_with_values(&tally->by_adapter);
        tally->is_stale = true;
    }
}

void job_tally_release(struct job_tally *tally)
{
    u64_map_free_with_values(&tally->by_adapter);
    u64_map_free(&tally->running);
    *tally = (struct job_tally){0};
}
