#include "store/history/entry_queue.h"

#include <stdlib.h>
#include <string.h>

void entry_queue_add_bytes(struct entry_queue *queue, const void *bytes, size_t size)
{
    VECTOR_RESERVE(&queue->bytes, queue->bytes.count + size);
    memcpy(queue->bytes.items + queue->bytes.count, bytes, size);
    queue->bytes.count += size;
}

static void accept_entry(void *queue, const struct entry *entry)
{
    entry_queue_add_bytes(queue, entry, entry_size(entry->kind));
}

struct entry_sink entry_queue_sink(struct entry_queue *queue)
{
    return (struct entry_sink){accept_entry, queue};
}

/* It returns 0 if the entry has not come in full. */
static size_t entry_at(const struct entry_queue *queue, size_t at, struct entry *entry)
{
    size_t left = queue->bytes.count - at;
    if (left < sizeof entry->kind)
        return 0;
    memcpy(&entry->kind, queue->bytes.items + at, sizeof entry->kind);
    size_t size = entry_size(entry->kind);
    if (left < size)
        return 0;
    memcpy(entry, queue->bytes.items + at, size);
    return size;
}

size_t entry_queue_give(const struct entry_queue *queue, struct entry_sink sink)
{
    struct entry entry;
    size_t end = queue->first;
    for (size_t at = queue->first, size; (size = entry_at(queue, at, &entry)); at += size)
        if (entry.kind == ENTRY_END)
            end = at + size;
    for (size_t at = queue->first; at < end;) {
        at += entry_at(queue, at, &entry);
        sink.accept(sink.context, &entry);
    }
    return end - queue->first;
}

void entry_queue_drop(struct entry_queue *queue, size_t size)
{
    assert(size <= entry_queue_size(queue));
    queue->first += size;
    size_t left = entry_queue_size(queue);
    if (!left) {
        free(queue->bytes.items);
        *queue = (struct entry_queue){0};
    } else if (queue->first > left) {
        memmove(queue->bytes.items, queue->bytes.items + queue->first, left);
        queue->bytes.count = left;
        queue->first = 0;
    }
}
