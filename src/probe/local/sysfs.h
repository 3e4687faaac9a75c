/* What the kernel tells any user of this host. `root` is /sys, or a folder laid out like it. */
#pragma once

#include "core/base/text.h"
#include "probe/mad/transport.h"

#include <glob.h>

#define SYSFS "/sys"

/* Every path below a root of this length fits a `struct text`. */
enum { LONGEST_SYSFS_ROOT = 500 };

/* Only `pattern` has wildcards, whatever the root is called. The caller frees what is found. */
glob_t sysfs_glob(const char *root, const char *pattern);
struct text sysfs_adapter(const char *root, const char *name);
/* The file's first line, cleaned; empty if it cannot be read. */
struct text sysfs_line(const char *folder, const char *name);
/* Decimal, or hexadecimal after 0x. False for anything else, such as "N/A (no PMA)". */
bool sysfs_number(const char *folder, const char *name, uint64_t *number);
/* "0c42:a103:0000:0001", or the low half of a GID; 0 if it is neither. */
uint64_t sysfs_guid(const char *folder, const char *name);

/* `adapter` is its folder. All zeros if it is not known. */
struct pcie_status sysfs_pcie(const char *adapter);
/* A management adapter leads only to this host's NVSwitches. Most kernels show that only to
 * root. */
bool sysfs_is_management(const char *adapter);
/* Returns a number, never 0, that changes at a boot and when the adapter's driver is reloaded. */
uint32_t sysfs_driver_load(const char *adapter);
