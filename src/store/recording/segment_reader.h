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
    byte_list site;                 /* its block, still packed; empty if the file has none */
    bool owes_site;                 /* The next reading is to be that one. */
    struct index_block index_block; /* of the block being read; INDEX_NONE if it has none */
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
/* Gives a READING_SITE first, and again after a seek. It returns false at the end. A file that is
 * growing may have more later. */
bool segment_reader_next(struct segment_reader *reader, struct reading *reading);
/* Seeks to a key frame's index block, or with 0 to the start. It fails on a pipe. */
bool segment_reader_seek(struct segment_reader *reader, long offset);
void segment_reader_close(struct segment_reader *reader);

/* Returns the offset of the first intact key frame's index block after `from`, or 0. */
long find_key_frame(FILE *file, long from);
