/* Signs of a failing link that are no counters of PortCounters, for the Errors view. */
#pragma once

#include "core/findings/findings.h"

enum sign_kind { SIGN_BIT_ERRORS, SIGN_RETRIES, SIGN_MODULE, SIGN_FILE_RETRIES, SIGN_COUNT };

/* NaN where it does not apply. */
struct sign {
    const char *name, *brief;
    struct text figure;
    double nearness; /* the figure over its limit */
    double growth, total;
    bool alarms;
};

/* False if the port does not show it. */
bool port_sign(const struct fabric *fabric, const struct port *port, enum sign_kind kind,
               struct sign *sign);
