/* This host's InfiniBand ports: choosing among them, and what the kernel says of one. */
#pragma once

#include "probe/mad/transport.h"

enum { ADAPTER_NAME_SIZE = 20, ANY_PORT = -1 };

/* As a request, an empty name and ANY_PORT fit any port, and a GUID fits that port alone. */
struct adapter_port {
    char name[ADAPTER_NAME_SIZE];
    int number;
    uint64_t guid;     /* 0 if not known */
    const char *sysfs; /* NULL for /sys */
    /* A request leaves the remaining members unset. */
    bool has_link;
    bool lacks_qp0; /* an XDR adapter keeps that on a device of its own, if anybody has added one */
    char smi_name[ADAPTER_NAME_SIZE]; /* that device; else empty */
    int smi_number;
    int fitness;
};

typedef VECTOR(struct adapter_port) adapter_port_list;

/*
 * Lists the ports that fit the request, in order of name. NVSwitches' management ports fit only by
 * name. The caller frees the list, which is empty if this fails.
 */
bool adapter_list(const struct adapter_port *wanted, adapter_port_list *ports, struct text *error);
/* Lists those that are worth trying in turn, the best first. */
bool adapter_rank(const struct adapter_port *wanted, adapter_port_list *ports, struct text *error);
bool adapter_is_present(const char *name);
/*
 * Returns a number that changes when a port appears, goes or changes state, or 0 if sysfs shows no
 * port. It is cheap, whereas listing the ports asks the firmware for every P_Key entry.
 */
uint64_t adapter_states_digest(void);
/* Returns a label such as "mlx5_0/1". */
struct text adapter_label(const struct adapter_port *port);

/* A port's P_Key table, in which a MAD's partition is named by index. */
typedef VECTOR(uint16_t) pkey_table;

void adapter_describe(const struct adapter_port *port, struct local_port *local, pkey_table *pkeys);
/* Returns the index of a partition's key, preferring full membership, or 0 if the port lacks it. */
int pkey_index(const pkey_table *pkeys, uint16_t pkey);
