/*
 * The most that a folder has held. Whatever else fills the disk may cost half of that, and no more.
 * The mark is stored as the name of an empty file, which even a full disk has room for.
 */
#pragma once

#include "core/base/base.h"

/* An amount has both bytes and time, since downsampled files hold much time in few bytes. */
struct amount {
    uint64_t bytes;
    micros time;
};

static inline void amount_add(struct amount *sum, struct amount more)
{
    sum->bytes += more.bytes;
    sum->time += more.time;
}

/* Raises the mark to what is held if `may_rise`, and lowers it if files have gone otherwise. */
void high_water_follow(struct amount *mark, struct amount held, bool may_rise);
/* Whether what is `held` may shrink to `rest` for the sake of the disk. */
bool high_water_allows(const struct amount *mark, struct amount held, struct amount rest);

/* Returns all zeros if the folder has no mark. */
struct amount high_water_load(const char *folder);
bool high_water_store(const char *folder, const struct amount *mark);
void high_water_remove(const char *folder);
