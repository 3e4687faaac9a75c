#include "store/recording/tape.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zstd.h>

enum { CHECKSUM_FLAG_BYTE = 4, CHECKSUM_FLAG = 4, SEARCH_SIZE = 16384 };

static bool read_preamble(struct tape *tape, struct text *problem)
{
    uint8_t preamble[PREAMBLE_SIZE] = {0};
    size_t got = fread(preamble, 1, sizeof preamble, tape->file);
    unsigned version = preamble[MAGIC_SIZE] | preamble[MAGIC_SIZE + 1] << 8,
             needed = preamble[MAGIC_SIZE + 2] | preamble[MAGIC_SIZE + 3] << 8;
    if (ferror(tape->file))
        return fail_with(problem, "%s: %s", tape->path, strerror(errno));
    if (got < sizeof preamble || memcmp(preamble, RECORDING_MAGIC, MAGIC_SIZE) != 0)
        return fail_with(problem, "%s: %s; other tools' files open with --load", tape->path,
                         got ? "not an ibfabtop recording" : "empty, so no recording");
    if (needed > RECORDING_VERSION)
        return fail_with(problem,
                         "%s: a recording of format version %u, newer than this ibfabtop reads "
                         "(%d); upgrade ibfabtop",
                         tape->path, version, RECORDING_VERSION);
    tape->version = version;
    if (version == 1)
        codec_expect_version1(&tape->codec);
    if (version > RECORDING_VERSION)
        fail_with(&tape->trouble,
                  "%s is of format version %u, newer than this ibfabtop's (%d); what is new in it "
                  "was left out",
                  tape->path, version, RECORDING_VERSION);
    return true;
}

bool tape_open(struct tape *tape, FILE *file, const char *path, struct text *problem)
{
    struct stat status;
    *tape = (struct tape){0};
    if (!file)
        return fail_with(problem, "%s: %s", path, strerror(errno));
    *tape = (struct tape){duplicate(path, strlen(path) + 1), file};
    tape->size = fstat(fileno(file), &status) == 0 ? status.st_size : 0;
    if (read_preamble(tape, problem))
        return true;
    tape_close(tape);
    return false;
}

long find_key_frame(FILE *file, long from)
{
    uint8_t bytes[SEARCH_SIZE + LENGTH_SIZE + LARGEST_LABEL];
    struct label label;
    for (size_t got; fseek(file, from, SEEK_SET) == 0 &&
                     (got = fread(bytes, 1, sizeof bytes, file)) > LENGTH_SIZE;
         from += SEARCH_SIZE) {
        const uint8_t *end = bytes + got;
        for (const uint8_t *at = bytes + LENGTH_SIZE;
             (at = memmem(at, end - at, LABEL_MAGIC, LABEL_MAGIC_SIZE)); at++) {
            const uint8_t *start = at - LENGTH_SIZE;
            if (label_read_at(start, end - start, &label) && label.kind == LABEL_KEY_FRAME)
                return from + (start - bytes);
        }
    }
    return 0;
}

/* False if there is nowhere to go on from. */
static bool pass_over_damage(struct tape *tape, long start, const char *how)
{
    long next = start >= 0 && tape->version > 1 ? find_key_frame(tape->file, start + 1) : 0;
    fail_with(&tape->trouble, "%s %s after %s; %s", tape->path, how,
              text_count(tape->sweeps, "sweep").s,
              next || tape->is_growing ? "the stretch up to the next key frame is lost"
                                       : "the rest cannot be read");
    tape->codec.streams = (struct streams){.reading = true};
    tape->was_damaged = true;
    tape->ended = !next || fseek(tape->file, next, SEEK_SET) != 0;
    if (tape->ended && tape->is_growing)
        fseek(tape->file, start, SEEK_SET);
    return !tape->ended;
}

static void note_what_was_left_out(struct tape *tape)
{
    const char *name = header_foreign_name(&tape->codec.header);
    if ((tape->codec.met_foreign_record || name) && !tape->trouble.length)
        fail_with(&tape->trouble,
                  "%s is from a newer ibfabtop; what is new in it%s%s%s was left out", tape->path,
                  name ? ", such as " : "", name ? name : "", name ? "," : "");
}

enum outcome { READ, AT_THE_END, CUT_OFF, DAMAGED };

static enum outcome read_packed(struct tape *tape)
{
    struct stat status;
    uint32_t length = 0;
    size_t got = fread(&length, 1, LENGTH_SIZE, tape->file);
    length = le32toh(length);
    if (got < LENGTH_SIZE)
        return got || ferror(tape->file) ? CUT_OFF : AT_THE_END;
    if (length > LARGEST_BLOCK || length <= CHECKSUM_FLAG_BYTE)
        return DAMAGED;
    if (tape->size && length > tape->size && fstat(fileno(tape->file), &status) == 0)
        tape->size = GREATER(status.st_size, 1);
    if (tape->size && length > tape->size)
        return CUT_OFF;
    tape->packed.count = fread(VECTOR_RESERVE(&tape->packed, length), 1, length, tape->file);
    return tape->packed.count == length ? READ : CUT_OFF;
}

static enum outcome unpack(struct tape *tape)
{
    const byte_list *packed = &tape->packed;
    unsigned long long size = ZSTD_getFrameContentSize(packed->items, packed->count);
    if (size > LARGEST_BLOCK || !size || !(packed->items[CHECKSUM_FLAG_BYTE] & CHECKSUM_FLAG) ||
        ZSTD_decompress(VECTOR_RESERVE(&tape->block, size), size, packed->items, packed->count) !=
            size)
        return DAMAGED;
    streams_unpack(&tape->codec.streams, tape->block.items, size);
    tape->blocks++;
    return READ;
}

/* Reads labels, and the block that follows them. */
static enum outcome read_labelled(struct tape *tape, long *start)
{
    struct label label;
    enum outcome outcome;
    tape->label.kind = LABEL_NONE;
    while ((outcome = read_packed(tape)) == READ &&
           label_read(tape->packed.items, tape->packed.count, &label)) {
        if (label.kind == LABEL_EVENT && tape->on_event)
            tape->on_event(tape->context, &label.event);
        if (label.kind == LABEL_EVENT)
            *start = ftell(tape->file);
        else if (label.kind)
            tape->label = label;
    }
    return outcome == READ                             ? unpack(tape)
           : outcome == AT_THE_END && tape->label.kind ? CUT_OFF
                                                       : outcome;
}

static bool read_block(struct tape *tape)
{
    for (;;) {
        long start = ftell(tape->file);
        enum outcome outcome = tape->codec.streams.damaged ? DAMAGED : read_labelled(tape, &start);
        if (outcome == READ)
            return true;
        /* A length that was damaged looks like a block that is still being written. */
        if (outcome == AT_THE_END || (outcome == CUT_OFF && tape->is_growing &&
                                      !find_key_frame(tape->file, start + LARGEST_LABEL))) {
            note_what_was_left_out(tape);
            fseek(tape->file, start, SEEK_SET);
            tape->ended = true;
            return false;
        }
        if (!pass_over_damage(tape, tape->codec.streams.damaged ? start - 1 : start,
                              outcome == CUT_OFF ? "is cut off" : "is damaged"))
            return false;
    }
}

bool tape_next(struct tape *tape, struct reading *reading)
{
    tape->ended &= !tape->is_growing;
    while (!tape->ended && !codec_read(&tape->codec, reading))
        read_block(tape);
    tape->sweeps += !tape->ended && reading->kind == READING_SWEEP;
    return !tape->ended;
}

bool tape_seek(struct tape *tape, long offset)
{
    if (fseek(tape->file, GREATER(offset, PREAMBLE_SIZE), SEEK_SET) != 0)
        return false;
    codec_release(&tape->codec);
    if (tape->version == 1)
        codec_expect_version1(&tape->codec);
    tape->sweeps = 0;
    tape->ended = false;
    return true;
}

void tape_close(struct tape *tape)
{
    if (tape->file)
        fclose(tape->file);
    codec_release(&tape->codec);
    free(tape->path);
    free(tape->packed.items);
    free(tape->block.items);
    *tape = (struct tape){0};
}
