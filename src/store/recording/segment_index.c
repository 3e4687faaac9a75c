#include "store/recording/segment_index.h"

#include "store/recording/segment_reader.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ZSTD_MAGIC "\x28\xB5\x2F\xFD"
#define FLOOD_SPAN SECOND

/* A downsampled or paused recording lacks most sweeps, so a flood is known by its time. */
static void note_event(struct segment_index *index, struct event event)
{
    if (llabs(event.wall - index->fold_began) >= FLOOD_SPAN) {
        index->fold = (struct event_fold){0};
        index->fold_began = event.wall;
    }
    uint64_t line = event_fold_place(&index->fold, &event, index->events.count);
    if (line == index->events.count)
        VECTOR_ADD(&index->events, event);
    else
        index->events.items[line] = event;
}

static void note(struct segment_index *index, const struct index_block *index_block, long offset)
{
    if (index_block->kind == INDEX_SWEEP)
        VECTOR_ADD(&index->sweeps, index_block->wall);
    else if (index_block->kind == INDEX_KEY_FRAME)
        VECTOR_ADD(&index->key_frames,
                   (struct key_frame_place){index_block->wall, offset, index->sweeps.count});
    else if (index_block->kind == INDEX_EVENT && event_is_listed(&index_block->event))
        note_event(index, index_block->event);
    else if (index_block->kind == INDEX_JOB)
        VECTOR_ADD(&index->jobs, index_block->job);
}

/* An index block counts only once the block that it describes is whole. */
static void hop(struct segment_index *index, FILE *file, long size)
{
    uint8_t bytes[LENGTH_SIZE + LARGEST_INDEX_BLOCK];
    struct index_block index_block = {0}, waiting = {0};
    for (long at = index->scanned; at < size;) {
        ssize_t got = pread(fileno(file), bytes, sizeof bytes, at) - LENGTH_SIZE;
        uint32_t length = 0;
        if (got < INDEX_MAGIC_SIZE)
            return;
        memcpy(&length, bytes, LENGTH_SIZE);
        long next = at + LENGTH_SIZE + (length = le32toh(length));
        bool is_index_block =
            length <= got && index_block_read(bytes + LENGTH_SIZE, length, &index_block);
        if (!is_index_block &&
            (next > size || memcmp(bytes + LENGTH_SIZE, ZSTD_MAGIC, INDEX_MAGIC_SIZE) != 0)) {
            if (!(next = find_key_frame(file, at + 1)))
                return;
            waiting.kind = INDEX_NONE;
        }
        if (is_index_block && index_block_leads(&index_block)) {
            waiting = index_block;
        } else {
            note(index, is_index_block ? &index_block : &waiting, index->scanned);
            waiting.kind = INDEX_NONE;
            index->scanned = next;
        }
        at = next;
    }
}

/* Only a regular file is opened, since reading a pipe would consume it. */
static FILE *open_plain(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) ? fopen(path, "re") : NULL;
}

void segment_index_scan(struct segment_index *index, const char *path)
{
    struct stat status;
    FILE *file = open_plain(path, &status);
    index->scanned = MAX(index->scanned, PREAMBLE_SIZE);
    if (!file)
        return;
    hop(index, file, status.st_size);
    fclose(file);
}

void segment_index_decode(struct segment_index *index, const char *path)
{
    struct stat status;
    struct segment_reader reader;
    if (!segment_reader_open(&reader, open_plain(path, &status), path, &(struct text){0}))
        return;
    for (struct reading reading; segment_reader_next(&reader, &reading);)
        if (reading.kind == READING_SWEEP)
            VECTOR_ADD(&index->sweeps, reading.sweep.wall);
    segment_reader_close(&reader);
}

void segment_index_decode_jobs(struct segment_index *index, const char *path)
{
    enum { FIRST_VERSION_WITH_JOB_BLOCKS = 3 };
    struct stat status;
    struct segment_reader reader;
    struct job_tally tally = {0};
    if (!segment_reader_open(&reader, open_plain(path, &status), path, &(struct text){0}))
        return;
    for (struct reading reading;
         reader.version < FIRST_VERSION_WITH_JOB_BLOCKS && segment_reader_next(&reader, &reading);)
        job_tally_take(&tally, &reading, &index->jobs);
    job_tally_release(&tally);
    segment_reader_close(&reader);
}

micros segment_index_late_sweep(const char *path, int before_last)
{
    enum { STRIDE = 65536 };
    uint8_t bytes[STRIDE + LENGTH_SIZE + LARGEST_INDEX_BLOCK];
    struct stat status;
    struct index_block index_block;
    FILE *file = open_plain(path, &status);
    if (!file)
        return 0;
    for (off_t from = status.st_size - status.st_size % STRIDE; from >= 0; from -= STRIDE) {
        ssize_t got = pread(fileno(file), bytes, sizeof bytes, from);
        for (ssize_t at = MIN(got, STRIDE) - 1; at >= 0; at--) {
            if (index_block_read_at(bytes + at, got - at, &index_block) &&
                index_block.kind == INDEX_SWEEP && before_last-- == 0) {
                fclose(file);
                return index_block.wall;
            }
        }
    }
    fclose(file);
    return 0;
}

void segment_index_release(struct segment_index *index)
{
    free(index->sweeps.items);
    free(index->key_frames.items);
    free(index->events.items);
    free(index->jobs.items);
    *index = (struct segment_index){0};
}
