/* This host's InfiniBand ports: choosing one, and what sysfs says of it. */
#pragma once

#include "probe/mad/transport.h"

enum { ADAPTER_NAME_SIZE = 20, ANY_PORT = -1 };

/* As a request, an empty name and ANY_PORT fit any port, and a GUID fits that port alone. */
struct adapter_port {
    char name[ADAPTER_NAME_SIZE];
    int number;
    uint64_t guid; /* 0 if not known */
};

/* The best InfiniBand port that fits the request. */
bool adapter_choose(const struct adapter_port *wanted, struct adapter_port *chosen,
                    struct text *problem);

/* A port's P_Key table, in which a MAD's partition is named by index. */
typedef VECTOR(uint16_t) pkey_table;

void adapter_describe(const struct adapter_port *port, struct local_port *local, pkey_table *pkeys);
/* The index of a partition's key: of full membership if the port has that. 0 if it has neither. */
int pkey_index(const pkey_table *pkeys, uint16_t pkey);

/* `directory` is the PCI device's, in sysfs. */
struct pcie_status pcie_read(const char *directory);
