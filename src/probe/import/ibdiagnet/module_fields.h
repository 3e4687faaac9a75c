/* A module's fields, which ibdiagnet names alike in its .cables file and its CABLE_INFO section. */
#pragma once

#include "core/ib/attributes.h"
#include "probe/import/import.h"

struct module_fields {
    bool is_complete; /* What it lacks is unknown, whatever an earlier file has said. */
    struct attributes texts;
    struct module_number {
        double value; /* NaN where there was none */
        bool is_raw;  /* It had no unit, and is as the module's register has it. */
    } numbers[ATTRIBUTE_COUNT];
};

void module_fields_init(struct module_fields *module);
/* A name that is not needed is passed over, and a value that cannot be read is counted. */
void module_fields_put(struct import *import, struct module_fields *module, const char *name,
                       const char *value);
/* Adds what is known to the snapshot, unless the key is empty, and begins the next module. */
void module_fields_end(struct import *import, struct snapshot *snapshot, struct port_key key,
                       struct module_fields *module);
