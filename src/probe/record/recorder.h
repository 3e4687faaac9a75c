/* Keeps raw readings in a file, a compressed block a sweep. */
#pragma once

#include "core/reading.h"

struct recorder;

/* The file is not touched until there is something to put in it. */
struct recorder *recorder_open(const char *path, bool overwrite, struct text *problem);
/* False, once, when the file can take no more; what it holds stays whole, the rest is dropped. */
bool recorder_add(struct recorder *recorder, const struct reading *reading, struct text *problem);
/* Takes NULL. */
void recorder_close(struct recorder *recorder);
