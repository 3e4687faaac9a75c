#include "probe/record/recorder.h"

#include "probe/record/codec.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum { FULL_BLOCK = 32 << 20 };

struct recorder {
    const char *path;
    int descriptor;
    bool created, stopped;
    off_t size; /* of the whole blocks so far */
    struct codec codec;
    byte_list block, packed;
    ZSTD_CCtx *compressor;
};

struct recorder *recorder_open(const char *path, bool overwrite, struct text *problem)
{
    struct stat status;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool created = descriptor >= 0;
    if (!created && errno == EEXIST) {
        if (!overwrite && stat(path, &status) == 0 && !S_ISCHR(status.st_mode) &&
            !S_ISFIFO(status.st_mode) && !S_ISDIR(status.st_mode)) {
            fail_with(problem, "%s exists already; choose another name, or add --overwrite", path);
            return NULL;
        }
        descriptor = open(path, O_WRONLY | O_CLOEXEC);
    }
    if (descriptor < 0) {
        fail_with(problem, "cannot record to %s: %s", path, strerror(errno));
        return NULL;
    }
    struct recorder *recorder = NEW(struct recorder);
    *recorder = (struct recorder){path, descriptor, created, .compressor = ZSTD_createCCtx()};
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
        bytes += GREATER(written, 0);
        size -= GREATER(written, 0);
    }
    return true;
}

/* Fails harmlessly on a pipe or a device. */
static void cut_to_whole_blocks(const struct recorder *recorder)
{
    int error = errno;
    if (ftruncate(recorder->descriptor, recorder->size) != 0)
        errno = error;
}

static bool write_block(struct recorder *recorder)
{
    uint8_t preamble[PREAMBLE_SIZE] = RECORDING_MAGIC;
    size_t start = recorder->size ? 0 : sizeof preamble;
    preamble[MAGIC_SIZE] = RECORDING_VERSION;
    preamble[MAGIC_SIZE + 2] = OLDEST_READER;
    streams_pack(&recorder->codec.streams, &recorder->block);
    size_t room = ZSTD_compressBound(recorder->block.count);
    uint8_t *packed = VECTOR_RESERVE(&recorder->packed, start + LENGTH_SIZE + room);
    size_t size = ZSTD_compress2(recorder->compressor, packed + start + LENGTH_SIZE, room,
                                 recorder->block.items, recorder->block.count);
    if (ZSTD_isError(size)) {
        errno = ENOMEM;
        return false;
    }
    memcpy(packed, preamble, start);
    memcpy(packed + start, &(uint32_t){htole32(size)}, LENGTH_SIZE);

    if (!recorder->size)
        cut_to_whole_blocks(recorder);
    if (!write_all(recorder->descriptor, packed, start + LENGTH_SIZE + size)) {
        cut_to_whole_blocks(recorder);
        return false;
    }
    recorder->size += (off_t)(start + LENGTH_SIZE + size);
    return true;
}

bool recorder_add(struct recorder *recorder, const struct reading *reading, struct text *problem)
{
    if (recorder->stopped)
        return true;
    codec_write(&recorder->codec, reading);
    if (reading->kind != READING_SWEEP && streams_size(&recorder->codec.streams) < FULL_BLOCK)
        return true;
    recorder->stopped = !write_block(recorder);
    return !recorder->stopped ||
           fail_with(problem, "Recording has stopped, and the monitor goes on. %s: %s.",
                     recorder->path, strerror(errno));
}

void recorder_close(struct recorder *recorder)
{
    if (!recorder)
        return;
    if (recorder->size && !recorder->stopped && streams_size(&recorder->codec.streams))
        write_block(recorder);
    if (recorder->created && !recorder->size)
        unlink(recorder->path);
    close(recorder->descriptor);
    ZSTD_freeCCtx(recorder->compressor);
    codec_release(&recorder->codec);
    free(recorder->block.items);
    free(recorder->packed.items);
    free(recorder);
}
