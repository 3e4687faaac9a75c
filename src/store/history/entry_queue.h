/* Entries on their way to the writer, packed as bytes. All zeros is empty. */
#pragma once

#include "core/history/entries.h"

/* A queue that holds more than this is given up, since the counters can tell most of it again. */
enum { MOST_QUEUED_BYTES = 64 << 20 };

struct entry_queue {
    VECTOR(uint8_t) bytes;
    size_t first; /* Those before this have been taken. */
};

static inline size_t entry_queue_size(const struct entry_queue *queue)
{
    return queue->bytes.count - queue->first;
}

void entry_queue_add_bytes(struct entry_queue *queue, const void *bytes, size_t size);
struct entry_sink entry_queue_sink(struct entry_queue *queue);
/* Gives the entries up to the last ENTRY_END, and returns their size. They stay in the queue. */
size_t entry_queue_give(const struct entry_queue *queue, struct entry_sink sink);
/* A queue that has become empty owns no memory. */
void entry_queue_drop(struct entry_queue *queue, size_t size);
