/* The recording reader. Few mutations get past a checksum, so the input is also read as a bare
 * block. */
#include "fuzz/exercise.h"
#include "store/recording/segment_reader.h"

#include <stdlib.h>

static void read_as_file(const uint8_t *bytes, size_t size, struct fabric *fabric)
{
    struct text path = input_file(0, bytes, size), error;
    struct segment_reader reader;
    struct reading reading;
    if (!segment_reader_open(&reader, fopen(path.s, "re"), path.s, &error))
        return;
    while (segment_reader_next(&reader, &reading))
        fabric_apply(fabric, &reading);
    segment_reader_close(&reader);
}

static void read_streams(struct codec *codec, struct fabric *fabric)
{
    for (struct reading reading; codec_read(codec, &reading);)
        fabric_apply(fabric, &reading);
    codec_release(codec);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct policy policy = policy_default();
    struct fabric *fabric = fabric_new(&policy);
    struct codec codec = {0};
    read_as_file(bytes, size, fabric);
    streams_unpack(&codec.streams, bytes, size);
    read_streams(&codec, fabric);

    /* And as streams of fixed shares, which stay in step as bytes change. */
    static const size_t sixteenths[STREAM_COUNT + 1] = {0, 1, 7, 8, 9, 10, 11, 14, 15, 16};
    unsigned version = 1 + size % RECORDING_VERSION;
    codec.streams.reading = true;
    if (version == 1)
        codec_expect_version1(&codec);
    else
        header_declare_own(&codec.header);
    codec.header.is_compact = version > 2;
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        codec.streams.unread[stream].at = bytes + size * sixteenths[stream] / 16;
        codec.streams.unread[stream].end = bytes + size * sixteenths[stream + 1] / 16;
    }
    read_streams(&codec, fabric);
    exercise(fabric);
    fabric_free(fabric);
    return 0;
}
