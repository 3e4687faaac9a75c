/*
 * ibstat, ibstatus and ibv_devinfo tell of a host's adapters alike: a heading, and then lines of a
 * name and a value. Each has a file with its own words, and adapter_text.c reads them together.
 */
#pragma once

#include "probe/import/adapters/host_ports.h"

struct adapter_field {
    const char *name;
    enum { ADAPTER_FIELD, PORT_STATE_FIELD, PORT_FIELD } place;
    /* It returns false if the value cannot be read, and the verdict would depend on it. */
    bool (*parse)(char *value, struct pasted_port *port);
};

struct adapter_dialect {
    /* This fills in the adapter's name, and the port's number if the heading has it. */
    bool (*scan_heading)(char *line, struct pasted_port *port);
    /* This knows the line that begins a port. It may be NULL. */
    bool (*scan_port)(char *line, uint64_t *number);
    const struct adapter_field *fields; /* The last has no name. */
};

extern const struct adapter_dialect ibstat_dialect, ibstatus_dialect, ibv_devinfo_dialect;

/* Reads a device's name, which may be in quotes of any sort. */
bool scan_adapter_name(char **at, struct pasted_port *port);
/* Reads the first word, since people write remarks after it. The result is 0 for any other word. */
uint8_t scan_port_state(char *value);
/* Reads the last four groups of "fe80:0000:0000:0000:0c42:a103:0000:0001", or gives 0. */
uint64_t scan_grouped_guid(char *value);

/* These are fields that the dialects have in common. */
bool parse_firmware(char *value, struct pasted_port *port);
bool parse_port_count(char *value, struct pasted_port *port);
bool parse_own_lid(char *value, struct pasted_port *port);
bool parse_sm_lid(char *value, struct pasted_port *port);
bool parse_capabilities(char *value, struct pasted_port *port);
bool parse_link_layer(char *value, struct pasted_port *port);
