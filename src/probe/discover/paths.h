/* Keeps a direct path to every endpoint that has one, round dead links and hung switches. */
#pragma once

#include "probe/discover/unresponsive.h"

struct paths_listener {
    /* A search has found a way to an endpoint that was cut off. */
    void (*regained)(void *context, struct endpoint *endpoint);
    void *context;
};

enum paths_state {
    PATHS_CURRENT,
    PATHS_STALE,  /* there may be shorter ones, or ways to what is cut off */
    PATHS_BROKEN, /* some lead through a link that is dead */
};

struct paths {
    struct probe_context *probe;
    struct unresponsive_peers *unresponsive_peers;
    struct paths_listener listener;
    enum paths_state state;
    uint32_t visit;
};

/* `via` is the last hop; NULL for the local endpoint. */
void paths_adopt(struct paths *paths, struct endpoint *endpoint, struct topo_port *via);
void paths_note_stale(struct paths *paths);
/* Notes that the port's link, which the topology still holds, no longer carries anything. */
void paths_note_break(struct paths *paths, const struct topo_port *port);
void paths_recompute(struct paths *paths);
