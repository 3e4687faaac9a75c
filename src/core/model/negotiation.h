/* Why a link runs at the width or speed that it does. */
#pragma once

#include "core/model/fabric.h"

enum shortfall {
    SHORTFALL_NONE,
    SHORTFALL_ACCEPTED, /* it came up low, but as high as is expected or the reference has it */
    SHORTFALL_HELD,     /* Enabled keeps it below what both ends support */
    SHORTFALL_LIKELY,   /* a file lacks the masks, but one end or similar links do more */
    SHORTFALL_EXPECTED, /* it is below what the operator expects of every link */
    SHORTFALL_TRAINED,  /* it came up below what both ends enable */
};

/* One property of one link. The far end's masks are 0 if it is not known. */
struct negotiation {
    enum link_property property;
    enum shortfall shortfall;
    unsigned active, expected;
    unsigned likely; /* with SHORTFALL_LIKELY: what it would run at */
    bool by_similar;
    bool may_be_older;   /* The file names no models, so that may be the best that it can do. */
    bool is_of_own_port; /* The rule for a host's own ports has found it. */
    struct masks {
        unsigned near, far;
    } supported, enabled;
    /* These are of the width of a cable with planes, and are otherwise 0. */
    uint8_t lanes, missing_planes;
    /* These are the cable's rate and the expected one, if it is below that, and are otherwise 0. */
    float gbps, expected_gbps;
};

struct negotiation link_negotiation(const struct fabric *fabric, const struct port *port,
                                    enum link_property property);
enum shortfall link_shortfall(const struct fabric *fabric, const struct port *port,
                              enum link_property property);
/* The rate that the operator expects, if the link is judged by its rate; else 0. */
unsigned link_expected_gbps(const struct policy *policy, const struct port *port);
/* This quick test is true only of a port whose link has no shortfall. */
bool port_runs_at_best(const struct policy *policy, const struct port *port);
/* The best that both ends support. Some claim 8X or 12X, but their cables have four lanes. */
unsigned negotiation_aim(const struct negotiation *link);
/* What it should run at, as in "NDR" or "400 Gb/s". Something must be expected of it. */
struct text negotiation_expected_text(const struct negotiation *link);
/* A clause that names the limit, such as "both ends enable 4X"; empty if there is none. */
struct text negotiation_limit_text(const struct negotiation *link, const struct port *near,
                                   const struct port *far);
struct text link_limit_text(const struct fabric *fabric, const struct port *port,
                            enum link_property property);

/* What OpenSM will write into the port's Enabled field; `now` if it leaves it alone. */
unsigned sm_enabled_value(const struct sm_options *sm, const struct port *port,
                          enum link_property property, unsigned now);
/* A sentence on whether a change to Enabled will last. */
struct text sm_overwrite_text(const struct sm_options *sm, enum link_property property);
