/*
 * Keeps a fabric's readings, events and key frames: in one file, or in a folder whose files rotate
 * within a limit and are downsampled as they age.
 */
#pragma once

#include "core/model/fabric.h"
#include "store/recording/retention.h"
#include "store/recording/streams.h"

struct archive_writer_request {
    const char *file, *folder; /* one of them */
    bool overwrite;
    struct retention_limits limits;
    const char *root; /* where `folder` is one subnet's, the folder that holds them all */
};

struct archive_writer;

struct archive_writer *archive_writer_open(const struct archive_writer_request *request,
                                           micros wall, struct text *error);
/* Takes over a block from `site_block_pack`, to begin each file. Call it before a sweep. */
void archive_writer_set_site(struct archive_writer *writer, byte_list block);
/* Call these before and after the fabric applies a reading. They return whether there is a
 * message. */
bool archive_writer_add(struct archive_writer *writer, const struct reading *reading,
                        struct text *message);
bool archive_writer_follow_up(struct archive_writer *writer, const struct reading *reading,
                              const struct fabric *fabric, struct text *message);
/* Writes the state that the run resumes, before any reading, so that the file opens by itself. */
void archive_writer_begin_with(struct archive_writer *writer, const struct fabric *past);
/* The fabric's events must be sent here. Those that come during a pause are written after it. */
struct event_sink archive_writer_event_sink(struct archive_writer *writer);
bool archive_writer_is_paused(const struct archive_writer *writer);
/* In a folder, the next sweep goes to a new file. */
void archive_writer_rotate(struct archive_writer *writer);
/* The writer may be NULL. */
void archive_writer_close(struct archive_writer *writer);
