#include "store/recording/reading_codec.h"

#define CODE(streams, field) ((field) = stream_number(streams, STREAM_READINGS, field))

static void code_bounded(struct streams *streams, uint8_t *count, size_t most)
{
    uint64_t value = stream_number(streams, STREAM_READINGS, *count);
    streams->damaged |= value > most;
    *count = value > most ? 0 : value;
}

micros reading_checked_time(struct streams *streams, uint64_t time)
{
    streams->damaged |= time > LATEST_TIME;
    return streams->damaged ? 0 : (micros)time;
}

static void code_span(struct streams *streams, micros *span)
{
    *span = reading_checked_time(streams, stream_number(streams, STREAM_READINGS, (uint64_t)*span));
}

static void code_path(struct streams *streams, struct path *path)
{
    code_bounded(streams, &path->hops, MAX_HOPS);
    for (int hop = 0; hop < path->hops; hop++)
        CODE(streams, path->exit[hop]);
}

static void code_key(struct streams *streams, struct port_key *key)
{
    CODE(streams, key->guid);
    CODE(streams, key->port);
}

void reading_code_key(struct streams *streams, const struct header *header, struct port_key *key,
                      struct port_key *last)
{
    if (!header->has_relative_keys) {
        code_key(streams, key);
        return;
    }
    last->guid += stream_difference(streams, STREAM_READINGS, key->guid - last->guid);
    last->port += stream_difference(streams, STREAM_READINGS, (uint64_t)key->port - last->port);
    *key = *last;
}

static void code_node(struct streams *streams, struct node_info *node)
{
    CODE(streams, node->system_guid);
    CODE(streams, node->vendor);
    CODE(streams, node->device);
    code_bounded(streams, &node->type, NODE_ROUTER);
    CODE(streams, node->port_count);
    CODE(streams, node->enhanced_port0);
}

static void code_port(struct streams *streams, struct port_info *port)
{
    CODE(streams, port->guid);
    CODE(streams, port->lid);
    CODE(streams, port->sm_lid);
    for (struct lanes *lanes = port->lanes; lanes < port->lanes + LINK_PROPERTY_COUNT; lanes++) {
        CODE(streams, lanes->supported);
        CODE(streams, lanes->enabled);
        CODE(streams, lanes->active);
    }
    code_bounded(streams, &port->state, STATE_ACTIVE);
    CODE(streams, port->physical);
    CODE(streams, port->lmc);
    CODE(streams, port->mtu);
    CODE(streams, port->mtu_cap);
    CODE(streams, port->is_sm);
    CODE(streams, port->faces_host);
}

static void code_groups(struct streams *streams, struct groups *groups)
{
    CODE(streams, groups->known);
    code_bounded(streams, &groups->count, MAX_GROUPS);
    for (struct group *group = groups->group; group < groups->group + groups->count; group++) {
        CODE(streams, group->pkey);
        CODE(streams, group->rate);
        CODE(streams, group->mtu);
    }
}

static void code_sweep(struct streams *streams, struct sweep *sweep)
{
    code_span(streams, &sweep->wall);
    code_span(streams, &sweep->duration);
    code_span(streams, &sweep->delay);
    CODE(streams, sweep->mads);
    CODE(streams, sweep->timeouts);
    CODE(streams, sweep->requested);
}

static void code_counter_set(struct streams *streams, const struct header *header, counter_set *set)
{
    *set = header_counters(header,
                           stream_number(streams, STREAM_READINGS, header_places(header, *set)));
}

static bool code_attribute(struct streams *streams, const struct header *header,
                           struct attribute_value *value)
{
    uint64_t place = stream_number(streams, STREAM_READINGS, value->id);
    streams->damaged |= place >= header->attributes.count;
    if (streams->damaged)
        return false;
    value->id = header->attributes.items[place].attribute;
    if (attribute_specs[value->id].type == TYPE_TEXT)
        stream_string(streams, value->text, sizeof value->text);
    else
        CODE(streams, value->whole); /* a real goes as its bits */
    return true;
}

static void code_saved_state(struct streams *streams, struct saved_state *saved_state)
{
    CODE(streams, saved_state->record_kind);
    CODE(streams, saved_state->count);
    saved_state->count = MIN(saved_state->count, MEMORY_SIZE);
    for (int i = 0; i < saved_state->count; i++)
        CODE(streams, saved_state->value[i]);
}

static void code_table(struct streams *streams, struct reading *reading)
{
    CODE(streams, reading->table.block);
    for (int i = 0; i < LIDS_A_BLOCK; i++)
        CODE(streams, reading->table.exits[i]);
}

static void code_origin(struct streams *streams, struct origin *origin)
{
    CODE(streams, origin->kind);
    stream_string(streams, origin->label, sizeof origin->label);
    if (!streams->depth) /* version 1 has no records, and ends here */
        return;
    CODE(streams, origin->has_counter_columns);
    CODE(streams, origin->has_planes);
}

static void code_run(struct streams *streams, struct command_run *run)
{
    stream_string(streams, run->command, sizeof run->command);
    CODE(streams, run->status);
    CODE(streams, run->is_complete);
    run->duration = (micros)(stream_number(streams, STREAM_READINGS, run->duration) & INT64_MAX);
}

static void code_phase(struct streams *streams, struct reading *reading)
{
    CODE(streams, reading->phase.phase);
    stream_string(streams, reading->phase.text, sizeof reading->phase.text);
}

static void code_unresponsive(struct streams *streams, struct reading *reading)
{
    code_bounded(streams, &reading->unresponsive.reason, UNRESPONSIVE_DUPLICATE_GUID);
    code_path(streams, &reading->unresponsive.path);
    CODE(streams, reading->unresponsive.claimed_guid);
}

static void code_cleared(struct streams *streams, const struct header *header,
                         struct reading *reading)
{
    code_counter_set(streams, header, &reading->cleared.narrow);
    code_counter_set(streams, header, &reading->cleared.wide);
    CODE(streams, reading->cleared.carry);
}

/* There is no default, so that a kind of reading without a layout does not compile. */
bool reading_code(struct streams *streams, const struct header *header, struct reading *reading)
{
    switch (reading->kind) {
    case READING_ORIGIN:
        code_origin(streams, &reading->origin);
        return true;
    case READING_PHASE:
        code_phase(streams, reading);
        return true;
    case READING_NODE:
        code_node(streams, &reading->node);
        return true;
    case READING_DESCRIPTION:
        stream_string(streams, reading->description, sizeof reading->description);
        return true;
    case READING_PORT:
        code_port(streams, &reading->port);
        return true;
    case READING_LINK:
        code_key(streams, &reading->peer);
        return true;
    case READING_PATH:
        CODE(streams, reading->path.reachable);
        code_path(streams, &reading->path.path);
        return true;
    case READING_UNRESPONSIVE:
        code_unresponsive(streams, reading);
        return true;
    case READING_AGENT:
        CODE(streams, reading->answers);
        return true;
    case READING_CLEARED:
        code_cleared(streams, header, reading);
        return true;
    case READING_ATTRIBUTE:
        return code_attribute(streams, header, &reading->attribute);
    case READING_SM:
        CODE(streams, reading->sm);
        return true;
    case READING_GROUPS:
        code_groups(streams, &reading->groups);
        return true;
    case READING_FORWARD:
        CODE(streams, reading->forwarded_lid);
        return true;
    case READING_SAVED_STATE:
        code_saved_state(streams, &reading->saved_state);
        return true;
    case READING_TABLE:
        code_table(streams, reading);
        return true;
    case READING_TABLES_READ:
        CODE(streams, reading->tables.read);
        CODE(streams, reading->tables.total);
        return true;
    case READING_NOTE:
        CODE(streams, reading->note.important);
        stream_string(streams, reading->note.text, sizeof reading->note.text);
        return true;
    case READING_SWEEP:
        code_sweep(streams, &reading->sweep);
        return true;
    case READING_RUN_END:
        code_run(streams, &reading->run);
        return true;
    case READING_LOCAL:
    case READING_MARK:
    case READING_RETRAINING:
        return true;

    case READING_COUNTERS:
    case READING_FOCUS_SAMPLE:
    case READING_GROWTH:
        break;
    }
    return false;
}
