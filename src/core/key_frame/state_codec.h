/*
 * The layout of each kind of saved state. One function both writes and reads its numbers, and so
 * is given a copy when it writes. Recordings store the numbers in this order: a new one goes at the
 * end, and 0 must be a sensible value for it.
 */
#pragma once

#include "core/findings/findings.h"

struct state_codec {
    struct saved_state saved_state;
    bool is_read;
    int at;
    micros shift; /* It is added to the times that are read. */
};

/* Writes `value` and returns it, or returns what is read; 0 if that is more than `most`. */
uint64_t state_codec_integer(struct state_codec *codec, uint64_t value, uint64_t most);

void state_codec_port(struct state_codec *codec, struct port *port, struct outages *outages,
                      struct reachability *reachability, struct unresponsive *unresponsive);
void state_codec_errors(struct state_codec *codec, struct error_growth *errors);
void state_codec_drops(struct state_codec *codec, struct port *port, struct outages *outages);
void state_codec_recent_errors(struct state_codec *codec, struct recent_errors *recent);
void state_codec_phy(struct state_codec *codec, struct phy *phy);
void state_codec_node(struct state_codec *codec, struct node *node);
void state_codec_shares(struct state_codec *codec, struct share shares[KEPT_SHARES]);
void state_codec_finding(struct state_codec *codec, const struct fabric *fabric,
                         struct finding *finding);
void state_codec_fabric(struct state_codec *codec, struct fabric *fabric);
