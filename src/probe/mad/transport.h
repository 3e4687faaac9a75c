/*
 * A transport carries MADs for the engine. libibumad is one and the demo fabric is the other, so
 * the demo and the tests run the real engine, walk and decoders.
 */
#pragma once

#include "core/ib/ipoib.h"
#include "core/reading.h"
#include "probe/mad/classes.h"

enum { MAX_DESCRIPTORS = 2 };

/* Where a LID-routed MAD goes. A `pkey` of 0 means the default partition. */
struct destination {
    uint32_t qp, qkey;
    uint16_t lid, pkey;
    uint8_t sl;
};

struct packet {
    struct destination to;
    bool expired; /* no reply, but the kernel's notice that none came; only the header is there */
    uint8_t mad[MAD_SIZE];
};

enum delivery {
    DELIVERED,
    UNDELIVERED, /* nothing to receive, or a send that may work another time */
    DEVICE_GONE, /* see `error` */
};

enum send_state {
    SENDS_FLOW,
    SENDS_OVERDUE, /* MADs may not have left our own adapter, so a timeout proves nothing */
    SENDS_STALLED, /* that has lasted for seconds */
};

/* The adapter's link to its host. */
struct pcie_status {
    double speed, max_speed; /* GT/s */
    uint8_t width, max_width;
    double slot_speed; /* the slot's best; 0 if it is not known */
};

/* Where the default partition stands in our own port's P_Key table. */
struct default_pkey {
    enum membership membership;
    int index;
};

struct local_port {
    char label[DESCRIPTION_SIZE]; /* "mlx5_0/1" */
    uint64_t guid;                /* the port's */
    struct default_pkey default_pkey;
    bool has_planes;
    uint8_t sm_sl;
    uint8_t pkey_count;
    uint16_t pkeys[MAX_GROUPS]; /* the partitions that it belongs to, the default first */
    struct pcie_status pcie;    /* all zeros if not known */
};

/* Only `wait` may block. */
struct transport {
    enum delivery (*send)(struct transport *transport, const struct packet *packet, int timeout_ms);
    enum delivery (*receive)(struct transport *transport, struct packet *packet);
    micros (*now)(struct transport *transport);
    void (*close)(struct transport *transport);
    /* Reads `local` again; a subnet manager may have changed it. May be NULL. */
    void (*refresh)(struct transport *transport);
    /* Waits up to a millisecond for a reply. It is used where there is no descriptor to watch. */
    void (*wait)(struct transport *transport);
    /* Unless sends flow, it takes in what has arrived, and keeps it for `receive`. May be NULL. */
    enum send_state (*check_sends)(struct transport *transport);

    int descriptors[MAX_DESCRIPTORS]; /* readable when there is a reply */
    int descriptor_count;
    bool is_ibsim;
    bool may_want_key; /* our own port does not answer, and a wrong M_Key would explain that */
    struct local_port local;
    struct text error;
};
