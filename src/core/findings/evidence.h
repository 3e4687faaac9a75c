/* What each rule saw when it raised a finding. It holds no pointer, and so never goes stale. */
#pragma once

#include "core/model/health.h"
#include "core/model/negotiation.h"
#include "core/shares/shares.h"

/* Why the root of a port's waiting is not known. */
enum unknown_reason {
    UNKNOWN_CAUSE_NONE,
    UNKNOWN_CAUSE_NO_SIGN,
    UNKNOWN_CAUSE_UNREADABLE,
    UNKNOWN_CAUSE_SEVERAL,
    UNKNOWN_CAUSE_SLIGHT,
    UNKNOWN_CAUSE_CYCLE
};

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

enum { EVIDENCE_SIZE = 144 };

/*
 * A rule defines the type of its evidence in its own file, and keeps it in `bytes` with
 * PUT_EVIDENCE. A type is named here only if other files read it too.
 */
union evidence {
    unsigned char bytes[EVIDENCE_SIZE];

    /* unresponsive and duplicate_guid */
    struct unresponsive unresponsive;

    /* physical_errors and discards */
    struct error_evidence {
        counter_set counters;
        float
            count[ERROR_COUNTER_COUNT]; /* their growth; their totals if they are only on record */
        float retransmission;           /* 0 unless that is over its limit */
        float rate;                     /* of all of them together, a second; NaN if not known */
        micros last;                    /* when one last grew */
        enum attribute discard_reason;  /* 0 if not known */
        bool is_trickle;
        bool is_stuck; /* One of the totals on record is at its maximum. */
    } errors;
    /* switch_lost and host_down */
    struct loss_evidence {
        struct downtime downtime;
        uint64_t group; /* the same for switches that were lost together */
        uint32_t switches, links, links_down;
        uint32_t hosts, hosts_cut_off; /* that lost a link, and that lost their last */
        char names[56];                /* of those hosts */
    } loss;
    struct uneven_evidence {
        uint32_t links, usual, similar; /* `similar` is 0 if the operator said what is usual */
        uint64_t group;                 /* the same for those that lack the same */
        struct port_key gap;
    } uneven;

    /* link_flap and discards, as mere information */
    struct {
        uint64_t total, usual;
    } old_total;
    struct suspect_evidence {
        uint64_t ports[4]; /* a bit for the number of each port whose link is bad */
        uint32_t bad, links, bad_elsewhere;
    } suspect;

    counter_set stuck;

    /* degraded_width and degraded_speed */
    struct negotiation negotiation;

    struct {
        double ratio;
        enum unknown_reason unknown_reason;
    } congested;

    /* slow_receiver and oversubscribed */
    struct root_evidence {
        float load, stall; /* the stall is NaN where the tick is not known */
        float lost;        /* bytes a second, or NaN */
        uint32_t victims, hosts;
        bool faces_host, degraded;
        bool has_rough_shares;
        struct rate rate;
        struct pcie pcie;                 /* of a slow host, if that link is degraded */
        micros seen;                      /* when it last showed */
        struct share shares[KEPT_SHARES]; /* of a trunk */
    } root;
    struct interference_evidence {
        float load;
        bool is_rough;
        uint64_t job; /* the one that is asked about, which is always among the shares */
        struct share shares[KEPT_SHARES];
    } interference;
    /* link_down and link_flap */
    struct outage_evidence {
        micros last; /* 0 for this host's own port, which was never up */
        uint32_t count;
        bool is_up;
        bool is_disabled, peer_is_disabled;
        int reason;                   /* NVIDIA's code; 0 if not known */
        struct port_key swapped_with; /* GUID 0 if none */
        bool is_of_period;            /* `count` has all the drops of a period. */
        uint16_t unwatched_minutes;   /* It may have come this much before `last`. */
    } outage;

    /* missing_link and changed_link against a plan, which have no `reference_port` */
    struct {
        const struct planned_cable *cable; /* of the policy that it was raised under */
        uint8_t far_end;                   /* of it: the one that is not the finding's port */
        struct port_key swapped_with;      /* GUID 0 if none */
        uint64_t lower_node;      /* the `node_host_key` of the end that lacks it; 0 if not known */
        uint64_t inferred_switch; /* the GUID of one that the plan has another name for; or 0 */
    } planned;

    struct mismatch_evidence {
        const struct planned_cable *cable; /* an example; may be NULL */
        struct port_key link;              /* what the fabric has instead; GUID 0 if nothing */
        uint32_t count, line, nameless;
        bool is_of_switch;
    } mismatch;

    struct {
        bool moved;
        struct port_key swapped_with; /* GUID 0 if none */
        struct rate rate;
    } changed;
};
