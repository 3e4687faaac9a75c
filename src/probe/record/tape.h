/* Reads a recording from start to end, as far as it is sound. */
#pragma once

#include "probe/record/codec.h"

#include <stdio.h>

struct tape {
    const char *path;
    FILE *file;
    long size;
    unsigned version;
    struct codec codec;
    byte_list packed, block;
    uint64_t sweeps;
    bool ended;
    struct text trouble; /* why it ended early, or may be incomplete */
};

/* The tape owns the file, even on failure. */
bool tape_open(struct tape *tape, FILE *file, const char *path, struct text *problem);
bool tape_next(struct tape *tape, struct reading *reading);
/* False if the file cannot be read again, as a pipe cannot. */
bool tape_rewind(struct tape *tape);
void tape_close(struct tape *tape);
