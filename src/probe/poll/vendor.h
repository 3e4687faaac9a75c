/* The queries for an NVIDIA port's own health data, and when each is due. All go between sweeps. */
#pragma once

#include "probe/poll/query.h"

extern const struct attribute_query vendor_statistics, vendor_retransmissions, vendor_down_reason,
    vendor_module, vendor_status, vendor_bins, vendor_histogram, vendor_pcie_counters;
attribute_decoder vendor_decode, module_decode;

/* Returns whether the bit-error pass has more to read of this port. */
bool vendor_awaits_bit_errors(const struct probe_context *probe, const struct topo_port *port);
/* Returns whether the modules of sound links are being read too. */
bool vendor_reads_all_modules(const struct probe_context *probe);
/* The port has a finding, so its module is read, and its errors every sweep. */
void vendor_suspect(const struct probe_context *probe, const struct topo_port *port);
/* The endpoint's LID has changed, so its last answers may have been another node's. */
void vendor_recheck(struct probe_context *probe, struct endpoint *endpoint);
