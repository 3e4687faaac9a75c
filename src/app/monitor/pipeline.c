#include "app/monitor/pipeline.h"

void pipeline_take(struct fabric *fabric, struct archive_writer *writer,
                   const struct reading *reading, struct sink warnings)
{
    struct text message;
    /* It is recorded first, so that whatever a report has shown is on the disk. */
    if (writer && archive_writer_add(writer, reading, &message))
        sink_put_note(&warnings, 0, (struct port_key){0}, true, message.s);
    fabric_apply(fabric, reading);
    if (writer && archive_writer_follow_up(writer, reading, fabric, &message))
        sink_put_note(&warnings, 0, (struct port_key){0}, true, message.s);
}
