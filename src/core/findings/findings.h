/*
 * What an expert would conclude. A finding is a value: it keeps the evidence that it was raised on,
 * and its sentences are written from that when they are asked for.
 */
#pragma once

#include "core/findings/evidence.h"
#include "core/findings/kinds.h"
#include "core/model/rates.h"

struct finding {
    uint64_t key; /* the same from sweep to sweep and from run to run */
    enum finding_kind kind;
    enum severity severity;
    const struct port *port;           /* NULL if it is about the fabric, or about ports not seen */
    const struct port *peer;           /* at the time; it may be one of the reference's */
    const struct port *reference_port; /* the same port in the reference */
    uint32_t instance;                 /* tells apart those of one kind in one place; mostly 0 */

    /* These are of congestion: its root if known, the root's peer, and the port waited for. */
    const struct port *cause, *cause_peer, *next;

    /* This is a link of the host concerned, or the link that began it, if `port` is neither. */
    const struct port *related_port;
    uint64_t part_of; /* the key of the finding that explains it, which is part of none; or 0 */
    uint32_t parts;   /* how many follow it in the list; of a part, how far back its primary is */
    uint32_t same_kind_count; /* its parts of its own kind */
    float impact;             /* its own, without its parts' */
    float peak;               /* the highest that `finding_measure` has been */
    bool silenced;
    uint8_t planes;     /* the PLANE_BITs of its cable or chassis that it speaks for */
    bool repeats_plane; /* An earlier finding of its incident speaks for its plane. */
    struct ruled_out ruled_out;
    micros since;
    micros since_wall; /* the time of day that `since` was first given, whatever the clock does */
    micros ended; /* 0 while it holds; a finding that has ended is held for a while to be read */
    union evidence evidence;
};

struct explanation {
    struct text what; /* It begins with the place, and gives the fault and the evidence. */
    struct text next; /* what to do, and what is ruled out; of a part, only whose part it is */
    /* A table's row has these: the place, what is wrong there, and what that costs. */
    struct text where, brief, impact;
};

static inline bool finding_is_cause(const struct finding *finding)
{
    return FINDING_BIT(finding->kind) & CAUSE_FINDINGS;
}

/* The port to name it by: in the fabric if it is there, else in the reference; or NULL. */
static inline const struct port *finding_place(const struct finding *finding)
{
    return finding->port ? finding->port : finding->reference_port;
}

/* It is from 1, or 0 if its place has no planes. */
static inline unsigned finding_plane(const struct finding *finding)
{
    const struct port *place = finding_place(finding);
    /* A port that has never been up has a plane only in the reference. */
    if (place && !place->plane && finding->reference_port)
        place = finding->reference_port;
    if (!place)
        return 0;
    return place->number ? place->plane : place->node->plane;
}

/* The unresponsive path that it is about; NULL for other kinds. */
static inline const struct unresponsive *finding_unresponsive(const struct finding *finding)
{
    return finding->kind == FINDING_UNRESPONSIVE || finding->kind == FINDING_DUPLICATE_GUID
               ? &finding->evidence.unresponsive
               : NULL;
}

/* Who feeds its trunk: KEPT_SHARES of them, or up to a SHARE_NONE. NULL if it has none. */
static inline const struct share *finding_shares(const struct finding *finding)
{
    const struct share *shares = NULL;
    if (finding->kind == FINDING_OVERSUBSCRIBED)
        shares = finding->evidence.root.shares;
    else if (finding->kind == FINDING_INTERFERENCE)
        shares = finding->evidence.interference.shares;
    return shares && shares->kind != SHARE_NONE ? shares : NULL;
}

static inline bool finding_is_incident(const struct finding *finding)
{
    return finding->severity > SEVERITY_INFO && !finding->part_of && !finding->silenced;
}

/* The finding that it is part of, or else itself. It must be in its fabric's list. */
static inline const struct finding *finding_primary(const struct finding *finding)
{
    return finding->part_of ? finding - finding->parts : finding;
}

/* The port's alarms, and what it has to do with congestion even if that is no alarm. */
static inline finding_set port_marks(const struct port *port)
{
    return port->alarms |
           (port->congestion == CONGESTION_VICTIM ? FINDING_BIT(FINDING_CONGESTED) : 0) |
           (port->congestion == CONGESTION_FULL ? FINDING_BIT(FINDING_OVERSUBSCRIBED) : 0);
}

/* Scripts see the key as an ID, such as "link_down:0x0002c90300001234/7". */
struct text finding_id(const struct finding *finding);
/* When it began, in microseconds since 1970; 0 if the source has no time of day. */
micros finding_since_wall(const struct fabric *fabric, const struct finding *finding);
uint64_t finding_key(const struct finding *finding);
struct explanation finding_explain(const struct fabric *fabric, const struct finding *finding);
/* A copy of a finding is not in the fabric's list, and so has neither a primary nor parts. */
bool finding_is_listed(const struct fabric *fabric, const struct finding *finding);
/* Counts the parts that follow it. A part has none. */
size_t finding_listed_parts(const struct fabric *fabric, const struct finding *finding);
/* The jobs on the hosts of an alarm and of its parts, in the form of core/model/host.h. */
struct text finding_jobs(const struct fabric *fabric, const struct finding *finding);
/* These give how bad it is now, in its kind's own unit, and its peak, as in "1.20k errors/s". */
float finding_measure(const struct finding *finding);
struct text finding_peak_text(const struct finding *finding);

/* The sentence is cut to NOTE_SIZE. */
struct text event_sentence(const struct event *event);

struct diagnosis {
    const struct fabric *fabric;
    enum scope scope;
    finding_list found;
    const port_list *ports; /* those that the running rule's trigger has selected */
};

/* How bad a finding is, in a unit of its kind's own. The end of an incident reports the peak. */
struct measure {
    float value;
    const char *unit; /* NULL if the kind has no measure */
    bool is_ratio;    /* It is written as "BER 5e-11", with the unit first. */
};

/* Each rule is defined in its file in rules/, and kinds.h lists it. */
struct rule {
    void (*find)(struct diagnosis *diagnosis);
    /*
     * The trigger must hold for every port at which `find` could raise something. It only saves
     * time, so `find` must also be right when it is given every port. A rule may have none.
     */
    struct port_trigger trigger;
    /* The rule reads no counter, attribute or time, so it runs only when the layout has changed. */
    bool rests_on_layout;
    /* The rule reads what the others have found, so it runs after them. */
    bool rests_on_findings;
    struct measure (*measure)(const struct finding *finding); /* may be NULL */
};

static inline const port_list *rule_ports(const struct fabric *fabric, const struct rule *rule)
{
    return &fabric->index.selected[first_kind_of(rule)];
}
