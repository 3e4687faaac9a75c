/* Reads one file of a recording. After damage it goes on from the next key frame. */
#pragma once

#include "store/recording/codec.h"
#include "store/recording/index_block.h"

#include <stdio.h>

struct segment_reader {
    char *path;
    FILE *file;
    long size; /* 0 for a pipe */
    unsigned version;
    struct codec codec;
    byte_list packed, block;
    struct index_block index_block; /* of the block being read; LABEL_NONE if it has none */
    uint64_t blocks, sweeps;
    bool ended;
    struct text warning; /* what was lost to damage */
    bool was_damaged;    /* just before the block being read */
    /* These are the caller's to set. */
    bool is_growing; /* half a block at the end is no damage, and more may come */
    void (*on_event)(void *context, const struct event *event);
    void *context;
};

/* The segment reader owns the file, even on failure. */
bool segment_reader_open(struct segment_reader *reader, FILE *file, const char *path,
                         struct text *error);
/* False at the end; of one that is growing, for now. */
bool segment_reader_next(struct segment_reader *reader, struct reading *reading);
/* To a key frame's label, or with 0 to the start. False if the file cannot be read so, as a pipe
 * cannot. */
bool segment_reader_seek(struct segment_reader *reader, long offset);
void segment_reader_close(struct segment_reader *reader);

/* The offset of the first sound key frame's label after `from`; 0 if there is none. */
long find_key_frame(FILE *file, long from);
