/*
 * Keeps a fabric's readings, events and key frames: in one file, or in a folder whose files rotate
 * within a limit and are thinned as they age.
 */
#pragma once

#include "core/model/fabric.h"
#include "store/recording/retention.h"

struct keeper_request {
    const char *file, *folder; /* one of them */
    bool overwrite;
    struct keeping keeping;
    const char *root; /* where `folder` is one subnet's, the folder that holds them all */
};

struct keeper;

struct keeper *keeper_open(const struct keeper_request *request, micros wall, struct text *problem);
/* Before the fabric takes a reading in, and after. They return whether there is news to tell. */
bool keeper_add(struct keeper *keeper, const struct reading *reading, struct text *news);
bool keeper_follow_up(struct keeper *keeper, const struct reading *reading,
                      const struct fabric *fabric, struct text *news);
/* In a folder, the next sweep goes to a new file. */
void keeper_rotate(struct keeper *keeper);
/* Takes NULL. */
void keeper_close(struct keeper *keeper);
