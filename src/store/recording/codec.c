#include "store/recording/codec.h"

#include "store/recording/reading_codec.h"

#include <stdlib.h>
#include <string.h>

/* A header is the only kind of record that is not a reading. */
enum { KIND_HEADER = 127 };

static bool is_sample(uint64_t kind)
{
    return kind == READING_COUNTERS || kind == READING_FOCUS_SAMPLE || kind == READING_GROWTH;
}

static void code_header(struct codec *codec)
{
    struct record record = record_open(&codec->streams);
    header_code(&codec->header, &codec->streams);
    record_close(&codec->streams, record);
    predictors_release(&codec->predictors);
    key_numbers_release(&codec->key_numbers);
    memset(&codec->columns, 0, sizeof codec->columns);
    codec->time = 0;
    codec->last_key = (struct port_key){0};
}

static bool read_version1_reading(struct codec *codec, struct reading *reading)
{
    bool is_current = reading_code(codec, reading);
    if (reading->kind == READING_LOCAL)
        codec->local = reading->key;
    codec->migrated.count = codec->migrated_given = 0;
    version1_read_attributes(&codec->streams, reading, codec->local, &codec->migrated);
    return is_current;
}

/* Returns false if the record yields no reading of its own. */
static bool code_reading(struct codec *codec, struct reading *reading)
{
    struct streams *streams = &codec->streams;
    uint64_t step =
        stream_difference(streams, STREAM_TIMES, (uint64_t)reading->time - (uint64_t)codec->time);
    codec->time = reading->time = reading_checked_time(streams, (uint64_t)codec->time + step);
    if (is_sample(reading->kind)) {
        sample_code(&codec->predictors, &codec->key_numbers, &codec->header, streams, reading);
        return true;
    }
    if (codec->is_version1)
        return read_version1_reading(codec, reading);
    struct record record = record_open(streams);
    bool is_known = reading_code(codec, reading);
    /* This field comes where version 1 has others, so the layout that they share ends before it. */
    if (reading->kind == READING_NODE)
        reading->node.driver_load =
            stream_number(streams, STREAM_READINGS, reading->node.driver_load);
    record_close(streams, record);
    streams->damaged |= !is_known;
    return is_known;
}

void codec_write_header(struct codec *codec)
{
    stream_number(&codec->streams, STREAM_KINDS, KIND_HEADER);
    code_header(codec);
}

void codec_write(struct codec *codec, const struct reading *reading)
{
    struct reading copy = *reading;
    assert(codec->header.counter_count);
    stream_number(&codec->streams, STREAM_KINDS, copy.kind);
    code_reading(codec, &copy);
}

void codec_expect_version1(struct codec *codec)
{
    codec->is_version1 = true;
    version1_declare(&codec->header);
}

static bool read_record(struct codec *codec, struct reading *reading)
{
    uint64_t kind = stream_number(&codec->streams, STREAM_KINDS, 0);
    uint64_t last_kind = codec->is_version1 ? VERSION1_LAST_KIND : KIND_HEADER;
    codec->streams.damaged |= kind > last_kind;
    if (codec->streams.damaged)
        return false;
    if (kind == KIND_HEADER) {
        code_header(codec);
        return false;
    }
    memset(reading, 0, sizeof *reading);
    reading->kind = kind;
    return code_reading(codec, reading);
}

bool codec_read(struct codec *codec, struct reading *reading)
{
    while (!codec->streams.damaged) {
        if (codec->migrated_given < codec->migrated.count) {
            *reading = codec->migrated.items[codec->migrated_given++];
            return true;
        }
        if (!streams_have_more(&codec->streams))
            break;
        if (read_record(codec, reading))
            return !codec->streams.damaged;
    }
    return false;
}

void codec_release(struct codec *codec)
{
    predictors_release(&codec->predictors);
    key_numbers_release(&codec->key_numbers);
    header_release(&codec->header);
    streams_release(&codec->streams);
    silence_list_release(&codec->silences);
    free(codec->migrated.items);
    memset(codec, 0, sizeof *codec);
}
