/*
 * What a node check keeps of one adapter: the adapter's part of a key frame, and when that was
 * taken. docs/recording-format.md describes the file.
 */
#pragma once

#include "core/model/fabric.h"
#include "store/recording/codec.h"

/* One moment, by every clock. */
struct moment {
    uint64_t boot_id; /* 0 if it is not known */
    micros steady, wall;
};

struct adapter_state {
    struct moment taken;
    micros clock_shift; /* It was added to the steady clock in the times of the readings. */
    reading_list readings;
};

/* Each adapter has a file of its own, so checks of other adapters or hosts never meet it. */
struct text adapter_state_name(uint64_t guid);

/* The caller frees the readings and the bytes that these give, even if they fail. */
struct adapter_state adapter_state_take(const struct fabric *fabric, uint64_t guid,
                                        struct moment now);
bool adapter_state_decode(const byte_list *bytes, struct adapter_state *state, struct text *error);
bool adapter_state_save(int folder, uint64_t guid, const struct adapter_state *state,
                        struct text *error);
/*
 * Makes the next check start afresh on one port, or with port 0 on the whole adapter. It returns
 * false if nothing was kept of that, and sets `error` only if something could not be done.
 */
bool adapter_state_forget(int folder, struct port_key port, struct text *error);
/* These two deal in a file's content, without its preamble, compression and checksum. */
byte_list adapter_state_pack(const struct adapter_state *state);
bool adapter_state_unpack(const byte_list *content, struct adapter_state *state);
