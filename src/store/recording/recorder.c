#include "store/recording/recorder.h"

#include "core/key_frame/key_frame.h"
#include "store/recording/codec.h"
#include "store/recording/index_block.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum { FULL_BLOCK = 32 << 20, LONG_STREAM = 512, FLUSH_SIZE = 8 };

struct recorder {
    char *path;
    int descriptor;
    bool created, stopped;
    off_t size; /* of the whole blocks so far */
    struct codec codec;
    byte_list block, packed;
    byte_list site;         /* with its index block and length, to go after the preamble */
    byte_list index_blocks; /* to go before the next block */
    struct job_tally jobs;
    bool in_key_frame;
    ZSTD_CCtx *compressor;
};

struct recorder *recorder_open(const char *path, bool overwrite, struct text *error)
{
    struct stat status;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool created = descriptor >= 0;
    if (!created && errno == EEXIST) {
        if (!overwrite && stat(path, &status) == 0 && !S_ISCHR(status.st_mode) &&
            !S_ISFIFO(status.st_mode) && !S_ISDIR(status.st_mode)) {
            fail_with(error, "%s exists already; choose another name, or add --overwrite", path);
            return NULL;
        }
        descriptor = open(path, O_WRONLY | O_CLOEXEC);
    }
    if (descriptor < 0) {
        fail_with(error, "cannot record to %s: %s", path, strerror(errno));
        return NULL;
    }
    struct recorder *recorder = NEW(struct recorder);
    *recorder = (struct recorder){duplicate(path, strlen(path) + 1), descriptor, created,
                                  .compressor = ZSTD_createCCtx()};
    ZSTD_CCtx_setParameter(recorder->compressor, ZSTD_c_checksumFlag, 1);
    header_declare_own(&recorder->codec.header);
    codec_write_header(&recorder->codec);
    return recorder;
}

static bool write_all(int descriptor, const uint8_t *bytes, size_t size)
{
    while (size) {
        ssize_t written = write(descriptor, bytes, size);
        if (written < 0 && errno != EINTR)
            return false;
        bytes += MAX(written, 0);
        size -= MAX(written, 0);
    }
    return true;
}

/* Fails harmlessly on a pipe or a device. */
static void cut_to_whole_blocks(const struct recorder *recorder)
{
    int errnum = errno;
    if (ftruncate(recorder->descriptor, recorder->size) != 0)
        errno = errnum;
}

/* zstd fits its codes to what lies between two flushes, so each long stream gets its own. */
static size_t compress(struct recorder *recorder, const struct stream_ends *ends,
                       ZSTD_outBuffer packed)
{
    ZSTD_inBuffer block = {recorder->block.items};
    ZSTD_CCtx_reset(recorder->compressor, ZSTD_reset_session_only);
    ZSTD_CCtx_setPledgedSrcSize(recorder->compressor, recorder->block.count);
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        bool is_last = stream == STREAM_COUNT - 1;
        block.size = ends->at[stream];
        if ((is_last || block.size - block.pos >= LONG_STREAM) &&
            ZSTD_compressStream2(recorder->compressor, &packed, &block,
                                 is_last ? ZSTD_e_end : ZSTD_e_flush) != 0)
            return 0;
    }
    return packed.pos;
}

/* One write, so that a follower seldom meets half of it. */
static bool write_block(struct recorder *recorder)
{
    uint8_t preamble[PREAMBLE_SIZE] = RECORDING_MAGIC;
    size_t index_blocks_at = recorder->size ? 0 : sizeof preamble + recorder->site.count,
           end = index_blocks_at + recorder->index_blocks.count;
    bool has_readings = streams_size(&recorder->codec.streams);
    preamble[MAGIC_SIZE] = RECORDING_VERSION;
    struct stream_ends ends = streams_pack(&recorder->codec.streams, &recorder->block);
    size_t room = ZSTD_compressBound(recorder->block.count) + (size_t)STREAM_COUNT * FLUSH_SIZE;
    uint8_t *packed = VECTOR_RESERVE(&recorder->packed, end + LENGTH_SIZE + room);
    if (!recorder->size) {
        memcpy(packed, preamble, sizeof preamble);
        memcpy(packed + sizeof preamble, VECTOR_RESERVE(&recorder->site, 0), recorder->site.count);
    }
    memcpy(packed + index_blocks_at, VECTOR_RESERVE(&recorder->index_blocks, 0),
           recorder->index_blocks.count);
    recorder->index_blocks.count = 0;
    if (has_readings) {
        size_t size = compress(recorder, &ends, (ZSTD_outBuffer){packed + end + LENGTH_SIZE, room});
        if (!size) {
            errno = ENOMEM;
            return false;
        }
        memcpy(packed + end, &(uint32_t){htole32(size)}, LENGTH_SIZE);
        end += LENGTH_SIZE + size;
    }
    if (!recorder->size)
        cut_to_whole_blocks(recorder);
    if (!write_all(recorder->descriptor, packed, end)) {
        cut_to_whole_blocks(recorder);
        return false;
    }
    recorder->size += (off_t)end;
    return true;
}

bool recorder_flush(struct recorder *recorder, struct text *error)
{
    if (recorder->stopped ||
        (!recorder->index_blocks.count && !streams_size(&recorder->codec.streams)))
        return true;
    recorder->stopped = !write_block(recorder);
    return !recorder->stopped || fail_with(error, "%s: %s", recorder->path, strerror(errno));
}

static void keep_site(struct recorder *recorder, const uint8_t *block, size_t size)
{
    byte_list *site = &recorder->site;
    site->count = 0;
    if (!size)
        return;
    index_block_write(&(struct index_block){INDEX_SITE}, site);
    uint8_t *end = VECTOR_RESERVE(site, site->count + LENGTH_SIZE + size) + site->count;
    memcpy(end, &(uint32_t){htole32(size)}, LENGTH_SIZE);
    memcpy(end + LENGTH_SIZE, block, size);
    site->count += LENGTH_SIZE + size;
}

static void index_jobs(struct recorder *recorder, const struct reading *reading)
{
    job_change_list changes = {0};
    job_tally_take(&recorder->jobs, reading, &changes);
    FOR_EACH (change, &changes)
        index_block_write(&(struct index_block){INDEX_JOB, change->wall, .job = *change},
                          &recorder->index_blocks);
    free(changes.items);
}

bool recorder_add(struct recorder *recorder, const struct reading *reading, struct text *error)
{
    if (reading->kind == READING_SITE)
        keep_site(recorder, reading->site.block, reading->site.size);
    if (recorder->stopped || reading->kind == READING_SITE)
        return true;
    codec_write(&recorder->codec, reading);
    index_jobs(recorder, reading);
    if (reading->kind == READING_SWEEP)
        index_block_write(&(struct index_block){INDEX_SWEEP, reading->sweep.wall},
                          &recorder->index_blocks);
    else if (recorder->in_key_frame || streams_size(&recorder->codec.streams) < FULL_BLOCK)
        return true;
    return recorder_flush(recorder, error);
}

void recorder_add_event(struct recorder *recorder, const struct event *event, micros wall)
{
    if (!recorder->stopped)
        index_block_write(&(struct index_block){INDEX_EVENT, wall, *event},
                          &recorder->index_blocks);
}

void recorder_begin_key_frame(struct recorder *recorder, micros wall)
{
    struct text error;
    if (recorder->size)
        recorder_flush(recorder, &error);
    if (recorder->stopped)
        return;
    index_block_write(&(struct index_block){INDEX_KEY_FRAME, wall}, &recorder->index_blocks);
    codec_write_header(&recorder->codec);
    recorder->in_key_frame = true;
}

bool recorder_end_key_frame(struct recorder *recorder, struct text *error)
{
    recorder->in_key_frame = false;
    return recorder->stopped ? fail_with(error, "%s cannot be written any further", recorder->path)
                             : recorder_flush(recorder, error);
}

struct key_frame {
    struct recorder *recorder;
    const silence_list *silences; /* It may be NULL. */
};

/* The silences come before the findings, which are restored under them. */
static void add_to_key_frame(void *context, const struct reading *reading)
{
    const struct key_frame *key_frame = context;
    recorder_add(key_frame->recorder, reading, NULL);
    if (reading->kind == READING_ORIGIN && key_frame->silences) {
        struct reading silences = silences_reading(key_frame->silences, reading->time);
        recorder_add(key_frame->recorder, &silences, NULL);
    }
}

bool recorder_add_key_frame(struct recorder *recorder, const struct fabric *fabric,
                            struct text *error)
{
    recorder_begin_key_frame(recorder, fabric->sweep.wall);
    struct key_frame key_frame = {recorder, fabric->policy->silences};
    key_frame_emit(fabric, &(struct sink){add_to_key_frame, &key_frame});
    return recorder_end_key_frame(recorder, error);
}

bool recorder_resume(struct recorder *recorder)
{
    if (ftruncate(recorder->descriptor, recorder->size) != 0 ||
        lseek(recorder->descriptor, recorder->size, SEEK_SET) < 0)
        return false;
    streams_pack(&recorder->codec.streams, &recorder->block);
    recorder->index_blocks.count = 0;
    job_tally_release(&recorder->jobs); /* The blocks that were lost may have named some. */
    recorder->stopped = false;
    return true;
}

bool recorder_is_gone(const struct recorder *recorder, bool by_name)
{
    struct stat own, named;
    if (fstat(recorder->descriptor, &own) != 0)
        return errno == ESTALE;
    if (!by_name)
        return S_ISREG(own.st_mode) && !own.st_nlink;
    if (stat(recorder->path, &named) != 0)
        return errno == ENOENT;
    return named.st_ino != own.st_ino;
}

bool recorder_sync(struct recorder *recorder)
{
    return fdatasync(recorder->descriptor) == 0;
}

off_t recorder_size(const struct recorder *recorder)
{
    return recorder->size;
}

void recorder_close(struct recorder *recorder)
{
    if (!recorder)
        return;
    if (recorder->size)
        recorder_flush(recorder, &(struct text){0});
    if (recorder->created && !recorder->size)
        unlink(recorder->path);
    close(recorder->descriptor);
    ZSTD_freeCCtx(recorder->compressor);
    codec_release(&recorder->codec);
    job_tally_release(&recorder->jobs);
    free(recorder->block.items);
    free(recorder->packed.items);
    free(recorder->site.items);
    free(recorder->index_blocks.items);
    free(recorder->path);
    free(recorder);
}
