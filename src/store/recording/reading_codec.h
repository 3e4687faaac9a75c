/* The layout of every reading but counters. Each function both writes and reads. */
#pragma once

#include "store/recording/codec_state.h"

/* Codes the key and the fields of a reading. It returns false if the kind has no layout here. */
bool reading_code(struct codec *codec, struct reading *reading);
/* Returns the time, or marks the streams as damaged and returns 0 if no clock could give it. */
micros reading_checked_time(struct streams *streams, uint64_t time);
