#include "store/recording/last_state.h"

#include "store/recording/archive.h"
#include "store/recording/segment_index.h"
#include "store/recording/segment_reader.h"

#include <stdlib.h>

/* Returns whether the fabric has had a sweep, in this run or in one that it goes on from. */
static bool play_from(struct segment_reader *reader, long offset, const struct fabric *fabric,
                      struct sink sink)
{
    if (!segment_reader_seek(reader, offset))
        return false;
    for (struct reading reading; segment_reader_next(reader, &reading);)
        sink_put(&sink, &reading);
    return fabric->sweep.wall != 0;
}

/* Only the last key frame and what follows it are read, unless that one is damaged. */
static bool read_file(const char *path, const struct fabric *fabric, struct sink sink)
{
    struct segment_reader reader;
    struct segment_index index = {0};
    bool is_read = false;
    if (!segment_reader_open(&reader, fopen(path, "re"), path, &(struct text){0}))
        return false;
    segment_index_scan(&index, path);
    for (size_t i = index.key_frames.count; i > 0 && !is_read; i--)
        is_read = play_from(&reader, index.key_frames.items[i - 1].offset, fabric, sink);
    if (!is_read)
        is_read = play_from(&reader, 0, fabric, sink);
    segment_index_release(&index);
    segment_reader_close(&reader);
    return is_read;
}

bool last_state_read(const char *folder, const struct fabric *fabric, struct sink sink)
{
    segment_list segments = {0};
    bool is_read = false;
    archive_list(folder, &segments);
    for (size_t i = segments.count; i > 0 && !is_read; i--) {
        const struct segment *segment = &segments.items[i - 1];
        if (segment->form != SEGMENT_BEING_DOWNSAMPLED)
            is_read = read_file(segment_path(folder, segment).s, fabric, sink);
    }
    free(segments.items);
    return is_read;
}
