/* Chooses the ports whose every sample is kept around an incident, on a large fabric. */
#pragma once

#include "core/base/u64_map.h"
#include "core/model/events.h"

/* The caller sets `out`, and the rest begins as zeros. */
struct port_filter {
    struct sink out;
    VECTOR(struct filtered_port *) ports;
    struct u64_map ports_by_key;
    struct u64_map named; /* the nodes, by GUID, that nearby events name */
};

/* What the sweep under way must have of the ports that no incident concerns. */
enum other_ports {
    OTHERS_OMITTED,  /* a READING_SAMPLE_OMITTED */
    OTHERS_AVERAGED, /* the sample, whose rates are then averages since the last that was kept */
    OTHERS_AS_LIVE,  /* the sample and the one before it */
};

void port_filter_name(struct port_filter *filter, const struct event *event);
void port_filter_forget_names(struct port_filter *filter);
/* Passes on any reading, but for the samples and PHY counters that it leaves out. */
void port_filter_put(struct port_filter *filter, const struct reading *reading,
                     enum other_ports others);
void port_filter_release(struct port_filter *filter);
