#include "store/recording/reading_codec.h"

#include "store/recording/silence_codec.h"

#define CODE(streams, field) ((field) = stream_number(streams, STREAM_READINGS, field))

static void code_bounded(struct streams *streams, uint8_t *count, size_t most)
{
    *count = stream_bounded(streams, *count, most);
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

static void code_own_key(struct codec *codec, struct port_key *key)
{
    if (codec->header.is_compact)
        key_numbers_code(&codec->key_numbers, &codec->streams, &codec->columns.key, key);
    else if (codec->header.has_relative_keys)
        key_code_relative(&codec->streams, codec->last_key, key);
    else
        code_key(&codec->streams, key);
    codec->last_key = *key;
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

static void code_description(struct streams *streams, struct reading *reading)
{
    stream_string(streams, reading->description, sizeof reading->description);
}

static void code_port(struct codec *codec, struct reading *reading)
{
    struct streams *streams = &codec->streams;
    struct port_info *port = &reading->port;
    uint64_t node_guid = reading->key.guid;
    if (codec->header.is_compact)
        port->guid =
            node_guid + stream_difference(streams, STREAM_READINGS, port->guid - node_guid);
    else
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

static void code_named_adapter(struct streams *streams, struct named_adapter *adapter)
{
    code_bounded(streams, &adapter->place, MAX_NAMED_ADAPTERS - 1);
    code_bounded(streams, &adapter->fault, ADAPTER_NOT_INFINIBAND);
    stream_string(streams, adapter->name, sizeof adapter->name);
    code_key(streams, &adapter->port);
}

static void code_logged(struct streams *streams, struct log_entry *entry)
{
    code_bounded(streams, &entry->event, LOG_EVENT_COUNT - 1);
    CODE(streams, entry->code);
    CODE(streams, entry->place.guid);
    CODE(streams, entry->place.lid);
    CODE(streams, entry->place.port);
    CODE(streams, entry->place.is_start);
    code_path(streams, &entry->place.path);
    CODE(streams, entry->tally.count);
    CODE(streams, entry->tally.harmless);
    code_span(streams, &entry->tally.first);
    code_span(streams, &entry->tally.last);
    code_span(streams, &entry->tally.recovered);
    stream_string(streams, entry->name, sizeof entry->name);
    stream_string(streams, entry->detail, sizeof entry->detail);
}

static void code_unjudged(struct streams *streams, struct unjudged *unjudged)
{
    stream_string(streams, unjudged->what, sizeof unjudged->what);
    stream_string(streams, unjudged->next, sizeof unjudged->next);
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

static uint64_t code_in_column(struct codec *codec, struct field_column *column, uint64_t value)
{
    if (!codec->header.is_compact)
        return stream_number(&codec->streams, STREAM_READINGS, value);
    return column->last += stream_miss(&codec->streams, &column->usual, value - column->last);
}

static bool code_attribute(struct codec *codec, struct attribute_value *value)
{
    struct streams *streams = &codec->streams;
    uint64_t place = stream_number(streams, STREAM_READINGS, value->id);
    streams->damaged |= place >= codec->header.attributes.count;
    if (streams->damaged)
        return false;
    value->id = codec->header.attributes.items[place].attribute;
    if (attribute_specs[value->id].type == TYPE_TEXT)
        stream_string(streams, value->text, sizeof value->text);
    else /* A real goes as its bits. */
        value->whole = code_in_column(codec, &codec->columns.attributes[value->id], value->whole);
    return true;
}

static void code_saved_state(struct codec *codec, struct saved_state *saved_state)
{
    CODE(&codec->streams, saved_state->record_kind);
    CODE(&codec->streams, saved_state->count);
    saved_state->count = MIN(saved_state->count, SAVED_STATE_SIZE);
    struct field_column *columns =
        codec->columns.saved_states[saved_state->record_kind % SAVED_STATE_COLUMN_SETS];
    for (int i = 0; i < saved_state->count; i++)
        saved_state->value[i] = code_in_column(codec, &columns[i], saved_state->value[i]);
}

static void code_link(struct codec *codec, struct reading *reading)
{
    if (!codec->header.is_compact) {
        code_key(&codec->streams, &reading->peer);
        return;
    }
    key_numbers_code(&codec->key_numbers, &codec->streams, &codec->columns.peer, &reading->peer);
    predictors_link(&codec->predictors, &codec->header, &codec->streams, reading->key,
                    reading->peer);
}

static void code_table(struct streams *streams, struct reading *reading)
{
    CODE(streams, reading->table.block);
    for (int i = 0; i < LIDS_A_BLOCK; i++)
        CODE(streams, reading->table.exits[i]);
}

static void code_tables_read(struct streams *streams, struct reading *reading)
{
    CODE(streams, reading->tables.read);
    CODE(streams, reading->tables.total);
}

static void code_origin(struct streams *streams, struct origin *origin)
{
    CODE(streams, origin->kind);
    stream_string(streams, origin->label, sizeof origin->label);
    if (!streams->depth) /* version 1 has no records, and ends here */
        return;
    CODE(streams, origin->has_counter_columns);
    CODE(streams, origin->has_planes);
    struct run_setup *setup = &origin->setup;
    micros ahead = MAX(setup->clock_shift, 0), behind = MAX(-setup->clock_shift, 0);
    CODE(streams, setup->boot_id);
    code_span(streams, &ahead);
    code_span(streams, &behind);
    setup->clock_shift = ahead - behind;
    CODE(streams, setup->health);
    CODE(streams, setup->checks_routes);
    CODE(streams, origin->has_m_keys);
    CODE(streams, origin->is_judgeable);
    CODE(streams, origin->is_excerpt);
    CODE(streams, origin->ports_checked);
    CODE(streams, origin->walked_from);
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
    code_bounded(streams, &reading->unresponsive.reason, UNRESPONSIVE_NEEDS_KEY);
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

static void code_verified(struct streams *streams, struct reading *reading)
{
    code_key(streams, &reading->verified.peer);
    code_span(streams, &reading->verified.age);
    code_span(streams, &reading->verified.duration);
    CODE(streams, reading->verified.link_downs);
}

static void code_note(struct streams *streams, struct reading *reading)
{
    CODE(streams, reading->note.important);
    stream_string(streams, reading->note.text, sizeof reading->note.text);
}

static void code_reachability(struct streams *streams, struct reading *reading)
{
    CODE(streams, reading->path.reachable);
    code_path(streams, &reading->path.path);
}

/* There is no default, so that a new kind does not compile until it has a layout. */
static bool code_fields(struct codec *codec, struct reading *reading)
{
    struct streams *streams = &codec->streams;
    // clang-format off
    switch (reading->kind) {
    case READING_ORIGIN:
    case READING_RESTART:       code_origin(streams, &reading->origin);               return true;
    case READING_PHASE:         code_phase(streams, reading);                         return true;
    case READING_NODE:          code_node(streams, &reading->node);                   return true;
    case READING_DESCRIPTION:   code_description(streams, reading);                   return true;
    case READING_PORT:          code_port(codec, reading);                            return true;
    case READING_LINK:          code_link(codec, reading);                            return true;
    case READING_PATH:          code_reachability(streams, reading);                  return true;
    case READING_UNRESPONSIVE:  code_unresponsive(streams, reading);                  return true;
    case READING_AGENT:         CODE(streams, reading->answers);                      return true;
    case READING_CLEARED:       code_cleared(streams, &codec->header, reading);       return true;
    case READING_SM:            CODE(streams, reading->sm);                           return true;
    case READING_GROUPS:        code_groups(streams, &reading->groups);               return true;
    case READING_NAMED_ADAPTER: code_named_adapter(streams, &reading->named_adapter); return true;
    case READING_UNJUDGED:      code_unjudged(streams, &reading->unjudged);           return true;
    case READING_LOGGED:        code_logged(streams, &reading->logged);               return true;
    case READING_FORWARD:       CODE(streams, reading->forwarded_lid);                return true;
    case READING_TABLE:         code_table(streams, reading);                         return true;
    case READING_TABLES_READ:   code_tables_read(streams, reading);                   return true;
    case READING_SAVED_STATE:   code_saved_state(codec, &reading->saved_state);       return true;
    case READING_NOTE:          code_note(streams, reading);                          return true;
    case READING_SWEEP:         code_sweep(streams, &reading->sweep);                 return true;
    case READING_RUN_END:       code_run(streams, &reading->run);                     return true;
    case READING_VERIFIED:      code_verified(streams, reading);                      return true;
    case READING_ATTRIBUTE:     return code_attribute(codec, &reading->attribute);
    case READING_LOCAL:
    case READING_MARK:
    case READING_RETRAINING:
    case READING_FORGET:
    case READING_SAMPLE_OMITTED:
        return true;
    case READING_COUNTERS:
    case READING_FOCUS_SAMPLE:
    case READING_GROWTH:
    case READING_SITE:
    case READING_SILENCES:
        break;
    }
    // clang-format on
    return false;
}

static void code_silences(struct codec *codec, struct reading *reading)
{
    if (!codec->streams.reading) {
        silences_write(&codec->streams, reading->silences.items, reading->silences.count);
        return;
    }
    silences_read(&codec->streams, &codec->silences);
    reading->silences.items = codec->silences.items;
    reading->silences.count = codec->silences.count;
}

bool reading_code(struct codec *codec, struct reading *reading)
{
    code_own_key(codec, &reading->key);
    if (reading->kind == READING_SILENCES) {
        code_silences(codec, reading);
        return true;
    }
    return code_fields(codec, reading);
}
