/* The usual causes of a finding that were measured and found sound, which its advice then skips. */
#pragma once

#include "core/base/text.h"

/* ruled_out.c has the test for each. Key frames store these bits, so a new one goes at the end. */
enum usual_cause {
    USUAL_CAUSE_PCIE = 1 << 0,
    USUAL_CAUSE_LINK_RATE = 1 << 1,
    USUAL_CAUSE_LINK_ERRORS = 1 << 2,
    USUAL_CAUSE_MODULES = 1 << 3,
    USUAL_CAUSE_FAR_MODULE = 1 << 4,
    USUAL_CAUSE_POWER_LOSS = 1 << 5,
    USUAL_CAUSE_REBOOT = 1 << 6,
    USUAL_CAUSE_HUNG_HOST = 1 << 7,
    USUAL_CAUSE_HEAT = 1 << 8,
    USUAL_CAUSE_FANS = 1 << 9,
    USUAL_CAUSE_PARTITION = 1 << 10,
    USUAL_CAUSE_NO_SM = 1 << 11,
};

/* All zeros rules nothing out. */
struct ruled_out {
    uint16_t causes;
    uint8_t pcie_generation, pcie_width; /* with USUAL_CAUSE_PCIE */
};

struct fabric;
struct finding;

/* A cause for which there is no reading is never ruled out. */
struct ruled_out rule_out(const struct fabric *fabric, const struct finding *finding);
/* Gives "Ruled out: PCIe (Gen5 x16), link errors.", or nothing. */
struct text ruled_out_text(struct ruled_out ruled_out);
