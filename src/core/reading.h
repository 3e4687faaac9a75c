/*
 * What a source tells the core: raw, timestamped facts. The live fabric, the demo, a recording and
 * other tools' files all emit these and nothing else, so each gets every view and finding.
 *
 * Recordings store the numbers of the enumerations here: add at the end.
 */
#pragma once

#include "core/ib/attributes.h"
#include "core/ib/counters.h"
#include "core/ib/lanes.h"
#include "core/ib/path.h"
#include "core/ib/sm_log.h"

enum {
    DESCRIPTION_SIZE = 65,
    MAX_PORT_NUMBER = 254,
    MAX_UNICAST_LID = 0xBFFF,
    MAX_GROUPS = 8,
    LIDS_A_BLOCK = 64, /* of a forwarding table */
    NOTE_SIZE = 320,
    SAVED_STATE_SIZE = 40
};

/* LIDs change and descriptions repeat; this does neither. */
struct port_key {
    uint64_t guid; /* the node's */
    uint8_t port;
};

typedef VECTOR(struct port_key) port_key_list;

static inline bool key_equal(struct port_key a, struct port_key b)
{
    return a.guid == b.guid && a.port == b.port;
}

/* For a u64_map. */
static inline uint64_t key_digest(struct port_key key)
{
    return key.guid * 257 + key.port;
}

static inline bool lid_is_valid(unsigned lid)
{
    return lid >= 1 && lid <= MAX_UNICAST_LID;
}

enum node_type { NODE_UNKNOWN, NODE_CA, NODE_SWITCH, NODE_ROUTER };
enum port_state { STATE_UNKNOWN, STATE_DOWN, STATE_INIT, STATE_ARMED, STATE_ACTIVE };
enum physical_state {
    PHYSICAL_UNKNOWN,
    PHYSICAL_SLEEP,
    PHYSICAL_POLLING,
    PHYSICAL_DISABLED,
    PHYSICAL_TRAINING,
    PHYSICAL_LINK_UP,
    PHYSICAL_RECOVERING,
    PHYSICAL_TEST,
};

enum { NVIDIA = 0x2C9, AGGREGATION_NODE = 0xCF09 }; /* a vendor, and SHARP's device */

struct node_info {
    uint64_t system_guid;
    uint32_t vendor;
    uint16_t device;
    uint8_t type; /* enum node_type */
    uint8_t port_count;
    bool enhanced_port0;
    uint32_t driver_load; /* It changes when our own adapter's driver is loaded; 0 if not known. */
};

/* Zero in any field means that the source does not know. */
struct port_info {
    uint64_t guid; /* the port's */
    uint16_t lid, sm_lid;
    struct lanes lanes[LINK_PROPERTY_COUNT];
    uint8_t state;    /* enum port_state */
    uint8_t physical; /* enum physical_state */
    uint8_t lmc;
    uint8_t mtu, mtu_cap; /* 1 is 256 bytes, 5 is 4096 */
    bool is_sm;
    bool faces_host; /* for a file that tells that much of the peer, and no more */
};

enum origin_kind { ORIGIN_FABRIC, ORIGIN_DEMO, ORIGIN_FILES, ORIGIN_LOCAL, ORIGIN_KIND_COUNT };

/* What a kind of source can know. Code asks these, and never which kind it is. */
struct source_traits {
    bool has_sweeps;    /* It reads every port again and again, so a port left unread is a gap. */
    bool has_clock;     /* Its readings come as things happen, so ages and waits have a meaning. */
    bool sees_peers;    /* It can tell what a link leads to. */
    bool sees_own_host; /* It reads this host's adapters, memory and CPUs. */
    bool is_imported; /* Another tool asked the fabric, so paths, masks or groups may be absent. */
};

extern const struct source_traits traits_by_origin[ORIGIN_KIND_COUNT];

/* What a recorder must know of its last run, to go on from it. */
struct run_setup {
    uint64_t boot_id;   /* It changes when the host boots; 0 if it is not known. */
    micros clock_shift; /* It was added to the steady clock, so that time runs on. */
    uint8_t health;     /* enum health_mode, which rises with what is read */
    bool checks_routes;
};

struct origin {
    uint8_t kind; /* enum origin_kind */
    char label[DESCRIPTION_SIZE];
    bool has_counter_columns; /* of files */
    bool has_planes;          /* our own adapter is an XDR one, whose port is several links */
    bool has_m_keys;          /* we were given some, so a Set by another tool needs one too */
    struct run_setup setup;

    /* These are of files. */
    bool is_judgeable;      /* They say that all is well by listing nothing. */
    bool is_excerpt;        /* They list only some links, so one that is absent proves nothing. */
    uint32_t ports_checked; /* by the tool that wrote them, if it says so */
    uint64_t walked_from;   /* the node that a topology was made on; 0 if not known */
};

enum phase {
    PHASE_DISCOVERING,
    PHASE_RUNNING,
    PHASE_LOST,    /* the adapter is gone; the text says why */
    PHASE_ENDED,   /* a recording or a set of files has no more */
    PHASE_STALLED, /* a recording that is being followed has stopped growing, and may go on */
};

/* Why a port whose link is up leads nowhere. */
enum unresponsive_reason {
    UNRESPONSIVE_NONE,
    UNRESPONSIVE_NO_NODE_INFO,
    UNRESPONSIVE_NO_PORT_INFO,
    UNRESPONSIVE_GARBLED,
    UNRESPONSIVE_TOO_DEEP,
    UNRESPONSIVE_DUPLICATE_GUID,
    UNRESPONSIVE_NEEDS_KEY, /* the peer most likely wants an M_Key that we lack */
};

enum sm_state { SM_UNKNOWN, SM_MASTER, SM_ABSENT };

/* An IPoIB broadcast group. */
struct group {
    uint16_t pkey;
    uint8_t rate, mtu; /* the SA's codes */
};

struct groups {
    bool known; /* false while the SA has not answered, which proves nothing */
    uint8_t count;
    struct group group[MAX_GROUPS];
};

enum adapter_fault { ADAPTER_SOUND, ADAPTER_DOWN, ADAPTER_ABSENT, ADAPTER_NOT_INFINIBAND };

enum { MAX_NAMED_ADAPTERS = 64 };

/* One of this host's adapters that the operator has named, and so expects to have a link. */
struct named_adapter {
    uint8_t place; /* in the operator's list, from 0 */
    uint8_t fault; /* enum adapter_fault */
    char name[DESCRIPTION_SIZE];
    struct port_key port; /* its first; GUID 0 if it has never been seen */
};

struct sweep {
    micros wall;     /* since 1970; 0 if the source does not know */
    micros duration; /* from the first query to the last answer */
    micros delay;    /* wanted from one sweep's start to the next's */
    uint32_t mads, timeouts;
    bool requested; /* started by `sweep_now` */
};

/* Something in other tools' files that was not understood, and so may hide a fault. */
struct unjudged {
    char what[248], next[128]; /* sentences */
};

/* A command that was watched from its start to its end. */
struct command_run {
    char command[NOTE_SIZE];
    uint8_t status;
    bool is_complete; /* the counters were read after it had ended */
    micros duration;
};

/* key_frame/state_codec.c gives the meaning of each kind's numbers. Those left out are 0. */
struct saved_state {
    uint8_t record_kind, count;
    uint64_t value[SAVED_STATE_SIZE];
};

/* Numbers that are missing were version 1's, and are not to be used again. */
enum reading_kind {
    READING_ORIGIN = 0, /* comes first; again, it starts everything afresh */
    READING_PHASE = 1,
    READING_LOCAL = 2, /* key: the port through which the fabric is seen */
    READING_NODE = 3,
    READING_DESCRIPTION = 4,
    READING_PORT = 5,
    READING_LINK = 6,
    READING_PATH = 7,         /* key: a switch's port 0, or another node's port */
    READING_UNRESPONSIVE = 8, /* key: the last port that answers; GUID 0 if that is not known */
    READING_AGENT = 9,        /* key as for a path: whether its counter queries are answered */
    READING_COUNTERS = 10,
    READING_FOCUS_SAMPLE = 11, /* counters of a watched port, read between sweeps */
    READING_GROWTH = 12,  /* what the last sample's counters grew by, as another tool measured it */
    READING_CLEARED = 13, /* counters known to have been cleared since the last sample */

    READING_SM = 17,
    READING_GROUPS = 18,

    READING_FORWARD = 20,        /* key: a switch, and the port it sends a LID out of */
    READING_NOTE = 21,           /* something for the event log */
    READING_SWEEP = 22,          /* ends an interval */
    READING_ATTRIBUTE = 23,      /* key: the port, or any port of the node */
    READING_MARK = 24,           /* counting "since the mark" begins here */
    READING_RUN_END = 25,        /* the command that the mark was set for has ended */
    READING_TABLE = 26,          /* key: a switch; one block of its linear forwarding table */
    READING_TABLES_READ = 27,    /* how far the reading of every switch's has come */
    READING_RETRAINING = 28,     /* key: a port whose link we are about to take down and up */
    READING_SAVED_STATE = 29,    /* of a key frame: something that the core had concluded by then */
    READING_RESTART = 30,        /* an origin that keeps the state before it; a new walk follows */
    READING_FORGET = 31,         /* key: a port whose link the operator has retired or repaired */
    READING_VERIFIED = 32,       /* key: a port whose link has passed --verify */
    READING_SAMPLE_OMITTED = 33, /* key: a port whose untroubled sample thinning has left out */
    READING_NAMED_ADAPTER = 40,
    READING_SITE = 41,     /* begins each file of a recording: what its recorder judged by */
    READING_SILENCES = 42, /* all that the recorder has from now on */
    READING_UNJUDGED = 50, /* Only files give it. */
    READING_LOGGED = 55,   /* no key: what a subnet manager's log says of one place */
};

struct reading {
    enum reading_kind kind;
    micros time; /* on the source's own steady clock; 0 if it has none */
    struct port_key key;
    union {
        struct origin origin;
        struct {
            uint8_t phase; /* enum phase */
            char text[NOTE_SIZE];
        } phase;
        struct node_info node;
        char description[DESCRIPTION_SIZE];
        struct port_info port;
        struct port_key peer;
        struct {
            bool reachable;
            struct path path;
        } path;
        struct {
            uint8_t reason; /* enum unresponsive_reason */
            struct path path;
            uint64_t claimed_guid;
        } unresponsive;
        bool answers;
        struct counter_sample counters;
        struct {
            counter_set narrow, wide;
            bool carry; /* keep counting on from the old totals */
        } cleared;
        struct attribute_value attribute;

        uint8_t sm; /* enum sm_state */
        struct groups groups;
        struct named_adapter named_adapter;
        struct unjudged unjudged;
        struct log_entry logged;

        uint16_t forwarded_lid;
        struct {
            uint16_t block;
            uint8_t exits[LIDS_A_BLOCK];
        } table;
        struct {
            uint32_t read, total; /* switches */
        } tables;
        struct {
            bool important; /* the user should see it now, not only in the log */
            char text[NOTE_SIZE];
        } note;
        struct {
            struct port_key peer;
            micros age;          /* by which the pass came before this reading */
            micros duration;     /* for which the link had been watched */
            uint64_t link_downs; /* the total of the port's LinkDownedCounter at the pass */
        } verified;
        struct sweep sweep;
        struct command_run run;
        struct saved_state saved_state;
        struct {
            const uint8_t *block; /* as store/recording/site_block.h packs it */
            size_t size;          /* 0 if the file has none */
        } site;
        struct {
            const struct silence *items;
            size_t count;
        } silences;
    };
};

/* Where readings go. A reading lasts only for the call. */
struct sink {
    void (*accept)(void *context, const struct reading *reading);
    void *context;
};

static inline void sink_put(const struct sink *sink, const struct reading *reading)
{
    sink->accept(sink->context, reading);
}

void sink_put_phase(const struct sink *sink, micros time, enum phase phase, const char *text);
void sink_put_note(const struct sink *sink, micros time, struct port_key key, bool important,
                   const char *text);

/* It took so much longer than its delay that the next one started late. */
static inline bool sweep_overran(const struct sweep *sweep)
{
    return sweep->delay && sweep->duration > sweep->delay + sweep->delay / 20;
}

/* Whether two sweeps ended so far apart that nobody can have watched in between. */
static inline bool sweep_follows_gap(const struct sweep *before, const struct sweep *sweep,
                                     micros apart)
{
    micros pace = MAX(MAX(before->delay, before->duration), MAX(sweep->delay, sweep->duration));
    return apart > 2 * pace + 3 * SECOND;
}

bool port_info_equal(const struct port_info *a, const struct port_info *b);
/* NULL for what is not known. */
const char *node_type_name(enum node_type type);
const char *port_state_name(enum port_state state);
const char *physical_state_name(enum physical_state state);
/* 0 for a code that is no MTU. */
int mtu_bytes(unsigned code);
