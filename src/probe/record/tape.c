#include "probe/record/tape.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zstd.h>

enum { CHECKSUM_FLAG_BYTE = 4, CHECKSUM_FLAG = 4 };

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
    *tape = (struct tape){.path = path, .file = file};
    if (!file)
        return fail_with(problem, "%s: %s", path, strerror(errno));
    tape->size = fstat(fileno(file), &status) == 0 ? status.st_size : 0;
    if (read_preamble(tape, problem))
        return true;
    fclose(file);
    return false;
}

static bool end_early(struct tape *tape, const char *how)
{
    tape->ended = true;
    return fail_with(&tape->trouble, "%s %s after %s; the rest cannot be read", tape->path, how,
                     text_count(tape->sweeps, "sweep").s);
}

static void note_what_was_left_out(struct tape *tape)
{
    const char *name = header_foreign_name(&tape->codec.header);
    if (tape->codec.met_foreign_record || name)
        fail_with(&tape->trouble,
                  "%s is from a newer ibfabtop; what is new in it%s%s%s was left out", tape->path,
                  name ? ", such as " : "", name ? name : "", name ? "," : "");
}

static bool read_block(struct tape *tape)
{
    uint32_t length = 0;
    size_t got = fread(&length, 1, LENGTH_SIZE, tape->file);
    length = le32toh(length);
    tape->ended = got == 0 && !ferror(tape->file);
    if (tape->ended) {
        note_what_was_left_out(tape);
        return false;
    }
    if (length > LARGEST_BLOCK || (got == LENGTH_SIZE && length <= CHECKSUM_FLAG_BYTE))
        return end_early(tape, "is damaged");
    if (got < LENGTH_SIZE || (tape->size && length > tape->size) ||
        fread(VECTOR_RESERVE(&tape->packed, length), 1, length, tape->file) != length)
        return end_early(tape, "is cut off");

    unsigned long long size = ZSTD_getFrameContentSize(tape->packed.items, length);
    if (size > LARGEST_BLOCK || !(tape->packed.items[CHECKSUM_FLAG_BYTE] & CHECKSUM_FLAG) ||
        ZSTD_decompress(VECTOR_RESERVE(&tape->block, size), size, tape->packed.items, length) !=
            size)
        return end_early(tape, "is damaged");
    streams_unpack(&tape->codec.streams, tape->block.items, size);
    return true;
}

bool tape_next(struct tape *tape, struct reading *reading)
{
    while (!tape->ended && !codec_read(&tape->codec, reading)) {
        if (tape->codec.streams.damaged)
            return end_early(tape, "is damaged");
        read_block(tape);
    }
    tape->sweeps += !tape->ended && reading->kind == READING_SWEEP;
    return !tape->ended;
}

bool tape_rewind(struct tape *tape)
{
    if (fseek(tape->file, PREAMBLE_SIZE, SEEK_SET) != 0)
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
    fclose(tape->file);
    codec_release(&tape->codec);
    free(tape->packed.items);
    free(tape->block.items);
}
