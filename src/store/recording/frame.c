#include "store/recording/frame.h"

#include <zstd.h>

enum { CHECKSUM_FLAG_BYTE = 4, CHECKSUM_FLAG = 4 };

byte_list frame_pack(const byte_list *content)
{
    size_t room = ZSTD_compressBound(content->count);
    uint8_t *frame = allocate(room, 1);
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(compressor, frame, room, content->items, content->count);
    assert(!ZSTD_isError(size));
    ZSTD_freeCCtx(compressor);
    /* A recorder keeps its site's frame for months, and that is far smaller than the room. */
    return (byte_list){reallocate(frame, size, 1), size, size};
}

size_t frame_content_size(const uint8_t *frame, size_t size)
{
    if (size <= CHECKSUM_FLAG_BYTE || !(frame[CHECKSUM_FLAG_BYTE] & CHECKSUM_FLAG))
        return 0;
    unsigned long long content_size = ZSTD_getFrameContentSize(frame, size);
    return content_size < ZSTD_CONTENTSIZE_ERROR ? content_size : 0;
}

bool frame_unpack(const uint8_t *frame, size_t size, size_t most, byte_list *content)
{
    size_t expected = frame_content_size(frame, size);
    bool is_whole =
        expected && expected <= most &&
        ZSTD_decompress(VECTOR_RESERVE(content, expected), expected, frame, size) == expected;
    content->count = is_whole ? expected : 0;
    return is_whole;
}
