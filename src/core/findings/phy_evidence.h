/* The evidence of bit errors and of retransmissions, which key frames keep. */
#pragma once

#include "core/metrics/phy.h"

struct phy_evidence {
    enum ber ber;
    float figure, limit, seconds;
};
