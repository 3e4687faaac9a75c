/* Signs of a failing link that are no counters of PortCounters, for the Errors view. */
#pragma once

#include "core/findings/findings.h"

enum indicator_kind {
    INDICATOR_BIT_ERRORS,
    INDICATOR_RETRIES,
    INDICATOR_MODULE,
    INDICATOR_FILE_RETRIES,
    INDICATOR_COUNT
};

/* NaN where it does not apply. */
struct indicator {
    const char *name, *brief;
    struct text figure;
    double nearness; /* the figure over its limit */
    double growth, total;
    bool alarms;
};

/* False if the port does not show it. */
bool port_indicator(const struct fabric *fabric, const struct port *port, enum indicator_kind kind,
                    struct indicator *indicator);
