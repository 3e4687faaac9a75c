/* Why an NVIDIA port says that its link went down. */
#pragma once

#include "core/base/text.h"

/* "retransmission timeout", or "reason 99" for a code that is not known. */
struct text down_reason_text(unsigned code);
