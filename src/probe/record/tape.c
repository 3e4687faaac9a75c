#include "probe/record/tape.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zstd.h>

enum { CHECKSUM_FLAG_BYTE = 4, CHECKSUM_FLAG = 4 };

static bool read_header(struct tape *tape, struct text *problem)
{
    uint8_t header[RECORDING_HEADER_SIZE] = {0};
    size_t got = fread(header, 1, sizeof header, tape->file);
    unsigned version = header[MAGIC_SIZE] | header[MAGIC_SIZE + 1] << 8,
             needed = header[MAGIC_SIZE + 2] | header[MAGIC_SIZE + 3] << 8;
    if (ferror(tape->file))
        return fail_with(problem, "%s: %s", tape->path, strerror(errno));
    if (got < sizeof header || memcmp(header, RECORDING_MAGIC, MAGIC_SIZE) != 0)
        return fail_with(problem, "%s: %s; other tools' files open with --load", tape->path,
                         got ? "not an ibfabtop recording" : "empty, so no recording");
    if (needed > RECORDING_VERSION)
        return fail_with(problem,
                         "%s: a recording of format version %u, newer than this ibfabtop reads "
                         "(%d); upgrade ibfabtop",
                         tape->path, version, RECORDING_VERSION);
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
    if (read_header(tape, problem))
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

static bool read_block(struct tape *tape)
{
    uint32_t length = 0;
    size_t got = fread(&length, 1, LENGTH_SIZE, tape->file);
    length = le32toh(length);
    tape->ended = got == 0 && !ferror(tape->file);
    if (tape->ended)
        return false;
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
    if (fseek(tape->file, RECORDING_HEADER_SIZE, SEEK_SET) != 0)
        return false;
    codec_release(&tape->codec);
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
