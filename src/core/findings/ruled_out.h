/* The usual causes of a finding that were measured and found sound, which its advice then skips. */
#pragma once

#include "core/findings/findings.h"

/* A cause for which there is no reading is never ruled out. */
struct ruled_out rule_out(const struct fabric *fabric, const struct finding *finding,
                          enum scope scope);
/* Gives "Ruled out: PCIe (Gen5 x16), link errors.", or nothing. */
struct text ruled_out_text(struct ruled_out ruled_out);
