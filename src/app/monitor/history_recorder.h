/* Keeps a recorder's history.db: it collects entries, and sends them to the process that writes. */
#pragma once

#include "core/model/fabric.h"
#include "store/recording/archive_writer.h"

#include <ev.h>

struct history_recorder_request {
    const char *folder; /* The archive writer has locked it. */
    const struct fabric *fabric;
    struct archive_writer *archive;
    struct ev_loop *loop;
};

struct history_recorder;

/* It never fails. Whatever goes wrong is told after a sweep, and tried again later. */
struct history_recorder *history_recorder_open(const struct history_recorder_request *request);
/* Call these around `pipeline_take`. The second returns whether there is a message. */
void history_recorder_before_reading(struct history_recorder *recorder,
                                     const struct reading *reading);
bool history_recorder_after_reading(struct history_recorder *recorder,
                                    const struct reading *reading, struct text *message);
struct event_sink history_recorder_event_sink(struct history_recorder *recorder);
/* Waits until all is written, and returns whether there is a message. The recorder may be NULL. */
bool history_recorder_close(struct history_recorder *recorder, struct text *message);
