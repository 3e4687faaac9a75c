/* A block as it is stored: one zstd frame, with its content's size and a checksum. */
#pragma once

#include "store/recording/streams.h"

/* The caller frees the frame. */
byte_list frame_pack(const byte_list *content);
/* Returns the size of the content, or 0 if this does not begin as one of our frames. */
size_t frame_content_size(const uint8_t *frame, size_t size);
/* Replaces `content`. It fails if the frame is damaged, or holds more than `most` bytes. */
bool frame_unpack(const uint8_t *frame, size_t size, size_t most, byte_list *content);
