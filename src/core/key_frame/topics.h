/*
 * The layout of each topic of memory. One function both writes and reads its numbers, and so takes
 * a copy when it writes. Recordings store them in this order: a new one goes at the end, and 0 must
 * be a sensible value for it.
 */
#pragma once

#include "core/findings/findings.h"

enum topic { OF_A_PORT, OF_ERRORS, OF_CARRIED, OF_PHY, OF_A_NODE, OF_A_FINDING, OF_THE_FABRIC };

struct memo {
    struct memory memory;
    bool is_read;
    int at;
};

/* Writes `value` and returns it, or returns what is read; 0 if that is more than `most`. */
uint64_t memo_whole(struct memo *memo, uint64_t value, uint64_t most);

void memo_port(struct memo *memo, struct port *port, struct access *access,
               struct silence *silence);
void memo_errors(struct memo *memo, struct error_growth *errors);
void memo_phy(struct memo *memo, struct phy *phy);
void memo_node(struct memo *memo, struct node *node);
/* Only a finding of congestion keeps its port, and its evidence. */
void memo_finding(struct memo *memo, const struct fabric *fabric, struct finding *finding);
void memo_fabric(struct memo *memo, struct fabric *fabric);
