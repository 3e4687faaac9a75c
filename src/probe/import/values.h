/* Values that several tools print alike. */
#pragma once

#include "core/reading.h"

/* Some tools print the sum over a node's ports under this number. */
enum { ALL_PORTS = 255 };

/* Reads "0x" and its digits, as the functions of base/scan.h do. */
bool scan_guid(char **at, uint64_t *guid);
/* Reads a decimal number, or a hexadecimal one that begins with "0x". */
bool scan_decimal_or_hex(char **at, uint64_t most, uint64_t *number);

/* Reads "2025-06-02 10:00:00", perhaps with a fraction and an offset from UTC, or gives 0. */
micros parse_timestamp(const char *text);

/* These find a state's name in text such as "Initializing" or "Active/  LinkUp", or give 0. */
uint8_t parse_port_state(const char *text);
uint8_t parse_physical_state(const char *text);

/* NVIDIA's switch chips have higher device IDs than its adapters. */
enum node_type node_type_by_device(unsigned device);
/* Only the usual descriptions tell a node's type. */
enum node_type node_type_by_name(const char *name);
