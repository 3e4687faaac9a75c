/* The line that begins each port's block in ibdiagnet2.pm and in ibdiagnet2.cables. */
#pragma once

#include "core/reading.h"

struct port_heading {
    struct port_key key;
    uint64_t lid, device;
    bool has_device; /* Only a .pm file gives it. */
    char *name;      /* It points into the line. */
};

/* "Port=1 Lid=0x0002 GUID=0x0002c90300001234 Device=54002 Port Name=leaf01/U1/P1" */
bool port_heading_scan(char *line, struct port_heading *heading);
