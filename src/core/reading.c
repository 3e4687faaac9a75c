#include "core/reading.h"

#include <string.h>

const struct source_traits traits_by_origin[ORIGIN_KIND_COUNT] = {
    [ORIGIN_FABRIC] = {.has_sweeps = true, .has_clock = true, .sees_peers = true},
    [ORIGIN_DEMO] = {.has_sweeps = true, .has_clock = true, .sees_peers = true},
    [ORIGIN_FILES] = {.sees_peers = true, .is_imported = true},
    [ORIGIN_LOCAL] = {.has_sweeps = true, .has_clock = true, .sees_own_host = true},
};

void sink_put_phase(const struct sink *sink, micros time, enum phase phase, const char *text)
{
    struct reading reading = {READING_PHASE, time, .phase = {.phase = phase}};
    text_copy(reading.phase.text, sizeof reading.phase.text, text);
    sink_put(sink, &reading);
}

void sink_put_note(const struct sink *sink, micros time, struct port_key key, bool important,
                   const char *text)
{
    struct reading reading = {READING_NOTE, time, key, .note = {.important = important}};
    text_copy(reading.note.text, sizeof reading.note.text, text);
    sink_put(sink, &reading);
}

bool port_info_equal(const struct port_info *a, const struct port_info *b)
{
    return a->guid == b->guid && a->lid == b->lid && a->sm_lid == b->sm_lid &&
           !memcmp(a->lanes, b->lanes, sizeof a->lanes) && a->state == b->state &&
           a->physical == b->physical && a->lmc == b->lmc && a->mtu == b->mtu &&
           a->mtu_cap == b->mtu_cap && a->is_sm == b->is_sm && a->faces_host == b->faces_host;
}

const char *node_type_name(enum node_type type)
{
    static const char *const names[] = {NULL, "ca", "switch", "router"};
    return type < COUNT_OF(names) ? names[type] : NULL;
}

const char *port_state_name(enum port_state state)
{
    static const char *const names[] = {NULL, "Down", "Init", "Armed", "Active"};
    return state < COUNT_OF(names) ? names[state] : NULL;
}

const char *physical_state_name(enum physical_state state)
{
    static const char *const names[] = {NULL,       "Sleep",  "Polling",       "Disabled",
                                        "Training", "LinkUp", "ErrorRecovery", "PhyTest"};
    return state < COUNT_OF(names) ? names[state] : NULL;
}

int mtu_bytes(unsigned code)
{
    return code >= 1 && code <= 5 ? 128 << code : 0;
}
