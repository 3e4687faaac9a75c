/* What each rule saw when it raised a finding. It holds no pointer, and so never goes stale. */
#pragma once

#include "core/model/negotiation.h"

/* Why the root of a port's waiting is not known. */
enum doubt { DOUBT_NONE, DOUBT_NO_SIGN, DOUBT_UNREADABLE, DOUBT_SEVERAL, DOUBT_CYCLE };

union evidence {
    struct {
        bool has_lids;
        struct port_key last_master;
    } no_sm;

    struct join_evidence {
        uint8_t rate, mtu; /* the port's, in the SA's codes */
        struct group group;
        struct group remedy; /* the group that would admit every host */
    } cannot_join;

    /* reserved_rate, ipoib_pkey and no_broadcast_group */
    struct {
        struct partition rule;
        struct group remedy;
    } partition;

    /* unresponsive and duplicate_guid */
    struct silence silence;

    struct error_evidence {
        counter_set counters;
        float count[ERROR_COUNTER_COUNT]; /* their growth; their totals if it is mere information */
        float retransmission;             /* 0 unless that is over its limit */
    } errors;

    counter_set stuck;

    /* degraded_width and degraded_speed */
    struct negotiation negotiation;

    struct {
        enum aspect aspect;
        unsigned enabled, forced;
    } overwrite;

    struct pcie {
        double speed, max_speed, width, max_width;
    } pcie;

    struct {
        double ratio;
        enum doubt doubt;
    } congested;

    /* slow_receiver and oversubscribed */
    struct {
        double load;
        uint32_t victims;
        bool faces_host, degraded;
        struct rate rate;
    } root;

    /* link_down and link_flap */
    struct outage_evidence {
        micros last; /* 0 for this host's own port, which was never up */
        uint32_t count;
        bool is_up;
    } outage;

    struct {
        bool is_active;
        unsigned lid;
    } no_counters;

    size_t rerouted_nodes;

    struct {
        enum physical_state physical;
    } missing;

    struct {
        bool moved;
        struct rate rate;
    } changed;
};
