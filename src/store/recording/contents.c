#include "store/recording/contents.h"

#include "store/recording/tape.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ZSTD_MAGIC "\x28\xB5\x2F\xFD"

static void note(struct contents *contents, const struct label *label, long offset)
{
    if (label->kind == LABEL_SWEEP)
        VECTOR_ADD(&contents->sweeps, label->wall);
    else if (label->kind == LABEL_KEY_FRAME)
        VECTOR_ADD(&contents->key_frames,
                   (struct key_frame_place){label->wall, offset, contents->sweeps.count});
    else if (label->kind == LABEL_EVENT)
        VECTOR_ADD(&contents->events, label->event);
}

/* A label counts only once the block that it speaks of is whole. */
static void hop(struct contents *contents, FILE *file, long size)
{
    uint8_t bytes[LENGTH_SIZE + LARGEST_LABEL];
    struct label label = {0}, waiting = {0};
    for (long at = contents->scanned; at < size;) {
        ssize_t got = pread(fileno(file), bytes, sizeof bytes, at) - LENGTH_SIZE;
        uint32_t length = 0;
        if (got < LABEL_MAGIC_SIZE)
            return;
        memcpy(&length, bytes, LENGTH_SIZE);
        long next = at + LENGTH_SIZE + (length = le32toh(length));
        bool is_label = length <= got && label_read(bytes + LENGTH_SIZE, length, &label);
        if (!is_label &&
            (next > size || memcmp(bytes + LENGTH_SIZE, ZSTD_MAGIC, LABEL_MAGIC_SIZE) != 0)) {
            if (!(next = find_key_frame(file, at + 1)))
                return;
            waiting.kind = LABEL_NONE;
        }
        if (is_label && label.kind != LABEL_EVENT) {
            waiting = label;
        } else {
            note(contents, is_label ? &label : &waiting, contents->scanned);
            waiting.kind = LABEL_NONE;
            contents->scanned = next;
        }
        at = next;
    }
}

/* Opening a pipe would take from it. */
static FILE *open_plain(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) ? fopen(path, "re") : NULL;
}

void contents_scan(struct contents *contents, const char *path)
{
    struct stat status;
    FILE *file = open_plain(path, &status);
    contents->scanned = GREATER(contents->scanned, PREAMBLE_SIZE);
    if (!file)
        return;
    hop(contents, file, status.st_size);
    fclose(file);
}

void contents_decode(struct contents *contents, const char *path)
{
    struct stat status;
    struct tape tape;
    if (!tape_open(&tape, open_plain(path, &status), path, &(struct text){0}))
        return;
    for (struct reading reading; tape_next(&tape, &reading);)
        if (reading.kind == READING_SWEEP)
            VECTOR_ADD(&contents->sweeps, reading.sweep.wall);
    tape_close(&tape);
}

micros contents_late_sweep(const char *path, int before_last)
{
    enum { STRIDE = 65536 };
    uint8_t bytes[STRIDE + LENGTH_SIZE + LARGEST_LABEL];
    struct stat status;
    struct label label;
    FILE *file = open_plain(path, &status);
    if (!file)
        return 0;
    for (off_t from = status.st_size - status.st_size % STRIDE; from >= 0; from -= STRIDE) {
        ssize_t got = pread(fileno(file), bytes, sizeof bytes, from);
        for (ssize_t at = LESSER(got, STRIDE) - 1; at >= 0; at--) {
            if (label_read_at(bytes + at, got - at, &label) && label.kind == LABEL_SWEEP &&
                before_last-- == 0) {
                fclose(file);
                return label.wall;
            }
        }
    }
    fclose(file);
    return 0;
}

void contents_release(struct contents *contents)
{
    free(contents->sweeps.items);
    free(contents->key_frames.items);
    free(contents->events.items);
    *contents = (struct contents){0};
}
