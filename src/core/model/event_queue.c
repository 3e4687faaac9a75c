#include "core/model/event_queue.h"

#include <stdlib.h>

void event_queue_add(struct event_queue *queue, const struct event *event)
{
    if (queue->events.count < MOST_QUEUED_EVENTS) {
        VECTOR_ADD(&queue->events, *event);
        return;
    }
    if (!queue->dropped++)
        VECTOR_ADD(&queue->events,
                   (struct event){EVENT_NOTICE, SEVERITY_WARNING, event->time, event->wall});
    struct event *notice = &queue->events.items[MOST_QUEUED_EVENTS];
    text_copy(notice->text, sizeof notice->text,
              text_of("There was no room for %s.", text_count(queue->dropped, "later event").s).s);
}

static void accept_event(void *queue, const struct event *event, const struct finding *finding)
{
    event_queue_add(queue, event);
}

struct event_sink event_queue_sink(struct event_queue *queue)
{
    return (struct event_sink){accept_event, queue};
}

void event_queue_date(struct event_queue *queue, const struct fabric *fabric)
{
    for (; queue->dated < queue->events.count; queue->dated++) {
        struct event *event = &queue->events.items[queue->dated];
        event->wall = fabric_wall(fabric, event->time);
    }
}

void event_queue_clear(struct event_queue *queue)
{
    free(queue->events.items);
    *queue = (struct event_queue){0};
}
