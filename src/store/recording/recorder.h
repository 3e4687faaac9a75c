/* Keeps raw readings in a file, a compressed block a sweep. */
#pragma once

#include "core/model/fabric.h"
#include "core/reading.h"

#include <sys/types.h>

struct recorder;

/* The file is not touched until there is something to put in it. */
struct recorder *recorder_open(const char *path, bool overwrite, struct text *error);
/*
 * A READING_SITE is kept until the file is first written, and goes before all else in it.
 * It fails, once, when the file cannot be written. What that holds stays whole, and the rest is
 * dropped.
 */
bool recorder_add(struct recorder *recorder, const struct reading *reading, struct text *error);
/* These go between two sweeps, and fail in the same way. */
void recorder_add_event(struct recorder *recorder, const struct event *event, micros wall);
/* The readings of a key frame are added between these two calls. */
void recorder_begin_key_frame(struct recorder *recorder, micros wall);
bool recorder_end_key_frame(struct recorder *recorder, struct text *error);
bool recorder_add_key_frame(struct recorder *recorder, const struct fabric *fabric,
                            struct text *error);
/* Writes what it holds now, and not with the next sweep. */
bool recorder_flush(struct recorder *recorder, struct text *error);
/* After a failure, lets it go on with a key frame. False for what cannot, such as a pipe. */
bool recorder_resume(struct recorder *recorder);
/* Whether somebody has deleted the file, or with `by_name`, has moved it too. */
bool recorder_is_gone(const struct recorder *recorder, bool by_name);
/* Waits until what was written would outlast a loss of power. */
bool recorder_sync(struct recorder *recorder);
off_t recorder_size(const struct recorder *recorder);
/* Takes NULL. */
void recorder_close(struct recorder *recorder);
