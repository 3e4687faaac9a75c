/* The settings files of infiniband-diags and OpenSM. Each reader leaves alone what a file omits. */
#pragma once

#include "core/model/policy.h"

#define DEFAULT_IBDIAG_CONF "/etc/infiniband-diags/ibdiag.conf"
#define DEFAULT_THRESHOLDS "/etc/infiniband-diags/error_thresholds"
#define DEFAULT_NAME_MAP "/etc/rdma/ib-node-name-map"

struct ibdiag_conf {
    char adapter[DESCRIPTION_SIZE];
    int port;       /* -1 if not set */
    int timeout_ms; /* 0 if not set */
    uint64_t m_key;
    bool ask_fdr10;
};

bool read_ibdiag_conf(const char *path, struct ibdiag_conf *conf, struct text *error);

/* The SM's guid2mkey or guid2vskey, and its neighbors, into the maps of `struct port_keys`. */
bool read_port_keys(const char *path, struct u64_map *keys, struct text *error);
bool read_neighbors(const char *path, struct u64_map *neighbors, struct text *error);

/* A reader that succeeds may leave a warning in `error`. */
typedef bool policy_reader(const char *path, struct policy *policy, struct text *error);

policy_reader read_name_map, read_thresholds, read_opensm_conf, read_partitions, read_locations;

/* plan/cabling_plan.c. It succeeds, and adds no cable, if the file is no plan. */
policy_reader read_cabling_plan;
