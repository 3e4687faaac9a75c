#include "store/recording/segment_reader.h"

#include "store/recording/frame.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { SMALLEST_BLOCK = 5, SEARCH_SIZE = 16384 };

static bool read_preamble(struct segment_reader *reader, struct text *error)
{
    uint8_t preamble[PREAMBLE_SIZE] = {0};
    size_t got = fread(preamble, 1, sizeof preamble, reader->file);
    unsigned version = preamble[MAGIC_SIZE] | preamble[MAGIC_SIZE + 1] << 8;
    if (ferror(reader->file))
        return fail_with(error, "%s: %s", reader->path, strerror(errno));
    if (got < sizeof preamble || memcmp(preamble, RECORDING_MAGIC, MAGIC_SIZE) != 0)
        return fail_with(error, "%s: %s; other tools' files open with --load", reader->path,
                         got ? "not an ibfabtop recording" : "the file is empty");
    if (version > RECORDING_VERSION)
        return fail_with(error,
                         "%s: a recording of format version %u, newer than this ibfabtop reads "
                         "(%d); upgrade ibfabtop",
                         reader->path, version, RECORDING_VERSION);
    reader->version = version;
    if (version == 1)
        codec_expect_version1(&reader->codec);
    return true;
}

bool segment_reader_open(struct segment_reader *reader, FILE *file, const char *path,
                         struct text *error)
{
    struct stat status;
    *reader = (struct segment_reader){0};
    if (!file)
        return fail_with(error, "%s: %s", path, strerror(errno));
    *reader = (struct segment_reader){duplicate(path, strlen(path) + 1), file, .owes_site = true};
    reader->size = fstat(fileno(file), &status) == 0 ? status.st_size : 0;
    if (read_preamble(reader, error))
        return true;
    segment_reader_close(reader);
    return false;
}

long find_key_frame(FILE *file, long from)
{
    uint8_t bytes[SEARCH_SIZE + LENGTH_SIZE + LARGEST_INDEX_BLOCK];
    struct index_block index_block;
    for (size_t got; fseek(file, from, SEEK_SET) == 0 &&
                     (got = fread(bytes, 1, sizeof bytes, file)) > LENGTH_SIZE;
         from += SEARCH_SIZE) {
        const uint8_t *end = bytes + got;
        for (const uint8_t *at = bytes + LENGTH_SIZE;
             (at = memmem(at, end - at, INDEX_MAGIC, INDEX_MAGIC_SIZE)); at++) {
            const uint8_t *start = at - LENGTH_SIZE;
            if (index_block_read_at(start, end - start, &index_block) &&
                index_block.kind == INDEX_KEY_FRAME)
                return from + (start - bytes);
        }
    }
    return 0;
}

/* Whoever unpacks this finds it damaged, and so does not take the file for one without a site. */
static void lose_site(struct segment_reader *reader)
{
    if (reader->version > 2 && !reader->site.count)
        VECTOR_ADD(&reader->site, 0);
}

/* Skips to the next key frame, and returns false if there is none. */
static bool pass_over_damage(struct segment_reader *reader, long start, const char *how)
{
    long next = start >= 0 && reader->version > 1 ? find_key_frame(reader->file, start + 1) : 0;
    fail_with(&reader->warning, "%s %s after %s; %s", reader->path, how,
              text_count(reader->sweeps, "sweep").s,
              next || reader->is_growing ? "the stretch up to the next key frame is lost"
                                         : "the rest cannot be read");
    reader->codec.streams = (struct streams){.reading = true};
    reader->was_damaged = true;
    if (start == PREAMBLE_SIZE)
        lose_site(reader);
    reader->ended = !next || fseek(reader->file, next, SEEK_SET) != 0;
    if (reader->ended && reader->is_growing)
        fseek(reader->file, start, SEEK_SET);
    return !reader->ended;
}

enum outcome { READ, AT_THE_END, CUT_OFF, DAMAGED };

static enum outcome read_packed(struct segment_reader *reader)
{
    struct stat status;
    uint32_t length = 0;
    size_t got = fread(&length, 1, LENGTH_SIZE, reader->file);
    length = le32toh(length);
    if (got < LENGTH_SIZE)
        return got || ferror(reader->file) ? CUT_OFF : AT_THE_END;
    if (length > LARGEST_BLOCK || length < SMALLEST_BLOCK)
        return DAMAGED;
    if (reader->size && length > reader->size && fstat(fileno(reader->file), &status) == 0)
        reader->size = MAX(status.st_size, 1);
    if (reader->size && length > reader->size)
        return CUT_OFF;
    reader->packed.count = fread(VECTOR_RESERVE(&reader->packed, length), 1, length, reader->file);
    return reader->packed.count == length ? READ : CUT_OFF;
}

static enum outcome unpack(struct segment_reader *reader)
{
    if (!frame_unpack(reader->packed.items, reader->packed.count, LARGEST_BLOCK, &reader->block))
        return DAMAGED;
    streams_unpack(&reader->codec.streams, reader->block.items, reader->block.count);
    reader->blocks++;
    return READ;
}

/* Reads the block after a site's index block. A file has only one that counts. */
static enum outcome read_site(struct segment_reader *reader)
{
    enum outcome outcome = read_packed(reader);
    if (outcome == READ && !reader->site.count) {
        reader->site = reader->packed;
        VECTOR_UNSHARE(&reader->site);
    }
    return outcome == AT_THE_END ? CUT_OFF : outcome;
}

/* Reads any index blocks, and the block that follows them. */
static enum outcome read_indexed_block(struct segment_reader *reader, long *start)
{
    struct index_block index_block;
    enum outcome outcome;
    reader->index_block.kind = INDEX_NONE;
    while ((outcome = read_packed(reader)) == READ &&
           index_block_read(reader->packed.items, reader->packed.count, &index_block)) {
        if (index_block.kind == INDEX_EVENT && reader->on_event)
            reader->on_event(reader->context, &index_block.event);
        if (index_block.kind == INDEX_SITE && (outcome = read_site(reader)) != READ)
            return outcome;
        if (!index_block_leads(&index_block) || index_block.kind == INDEX_SITE)
            *start = ftell(reader->file);
        else if (index_block.kind)
            reader->index_block = index_block;
    }
    if (outcome == READ)
        return unpack(reader);
    if (outcome == AT_THE_END && reader->index_block.kind)
        return CUT_OFF;
    return outcome;
}

static bool read_block(struct segment_reader *reader)
{
    for (;;) {
        long start = ftell(reader->file);
        enum outcome outcome =
            reader->codec.streams.damaged ? DAMAGED : read_indexed_block(reader, &start);
        if (outcome == READ)
            return true;
        /* A length that was damaged looks like a block that is still being written. */
        if (outcome == AT_THE_END || (outcome == CUT_OFF && reader->is_growing &&
                                      !find_key_frame(reader->file, start + LARGEST_INDEX_BLOCK))) {
            fseek(reader->file, start, SEEK_SET);
            reader->ended = true;
            return false;
        }
        const char *how = outcome == CUT_OFF ? "is cut off" : "is damaged";
        if (reader->codec.streams.damaged)
            start--;
        if (!pass_over_damage(reader, start, how))
            return false;
    }
}

/* Whether the file has a site is known once another block has been read. */
static bool give_site(struct segment_reader *reader, struct reading *reading)
{
    if (!reader->owes_site || !streams_have_more(&reader->codec.streams))
        return false;
    reader->owes_site = false;
    *reading = (struct reading){READING_SITE, .site = {reader->site.items, reader->site.count}};
    return true;
}

bool segment_reader_next(struct segment_reader *reader, struct reading *reading)
{
    reader->ended &= !reader->is_growing;
    while (!reader->ended && !give_site(reader, reading) && !codec_read(&reader->codec, reading))
        read_block(reader);
    reader->sweeps += !reader->ended && reading->kind == READING_SWEEP;
    return !reader->ended;
}

static void look_for_site(struct segment_reader *reader)
{
    struct index_block first;
    if (reader->version < 3 || reader->site.count ||
        fseek(reader->file, PREAMBLE_SIZE, SEEK_SET) != 0)
        return;
    bool is_sound = read_packed(reader) == READ;
    if (is_sound && index_block_read(reader->packed.items, reader->packed.count, &first))
        is_sound = first.kind != INDEX_SITE || read_site(reader) == READ;
    else if (is_sound)
        is_sound = frame_content_size(reader->packed.items, reader->packed.count);
    if (!is_sound)
        lose_site(reader);
}

bool segment_reader_seek(struct segment_reader *reader, long offset)
{
    if (offset > PREAMBLE_SIZE)
        look_for_site(reader);
    if (fseek(reader->file, MAX(offset, PREAMBLE_SIZE), SEEK_SET) != 0)
        return false;
    codec_release(&reader->codec);
    if (reader->version == 1)
        codec_expect_version1(&reader->codec);
    reader->sweeps = 0;
    reader->owes_site = true;
    reader->ended = false;
    return true;
}

void segment_reader_close(struct segment_reader *reader)
{
    if (reader->file)
        fclose(reader->file);
    codec_release(&reader->codec);
    free(reader->path);
    free(reader->packed.items);
    free(reader->block.items);
    free(reader->site.items);
    *reader = (struct segment_reader){0};
}
