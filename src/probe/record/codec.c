/* The layout of every reading but counters. Each function both writes and reads. */
#include "probe/record/codec.h"

#include <stdlib.h>
#include <string.h>

/* Some three thousand years: sums and differences of times then stay in range. */
#define LATEST_TIME ((micros)1 << 57)

#define CODE(codec, field) ((field) = stream_number(&(codec)->streams, STREAM_FACTS, field))

static void code_bounded(struct codec *codec, uint8_t *count, size_t most)
{
    uint64_t value = stream_number(&codec->streams, STREAM_FACTS, *count);
    codec->streams.damaged |= value > most;
    *count = value > most ? 0 : value;
}

static micros checked_time(struct codec *codec, uint64_t time)
{
    codec->streams.damaged |= time > (uint64_t)LATEST_TIME;
    return codec->streams.damaged ? 0 : (micros)time;
}

/* A span may be as low as NOT_ASKED. */
static void code_span(struct codec *codec, micros *span, micros least)
{
    *span = checked_time(codec,
                         stream_number(&codec->streams, STREAM_FACTS, (uint64_t)(*span - least))) +
            least;
}

static void code_string(struct codec *codec, char *text, size_t size)
{
    uint64_t length = stream_number(&codec->streams, STREAM_FACTS, strnlen(text, size - 1));
    codec->streams.damaged |= length >= size;
    for (size_t i = 0; i < length && !codec->streams.damaged; i++)
        text[i] = (char)stream_number(&codec->streams, STREAM_FACTS, (uint8_t)text[i]);
}

static void code_path(struct codec *codec, struct path *path)
{
    code_bounded(codec, &path->hops, MAX_HOPS);
    for (int hop = 0; hop < path->hops; hop++)
        CODE(codec, path->exit[hop]);
}

static void code_key(struct codec *codec, struct port_key *key)
{
    CODE(codec, key->guid);
    CODE(codec, key->port);
}

static void code_node(struct codec *codec, struct node_info *node)
{
    CODE(codec, node->system_guid);
    CODE(codec, node->vendor);
    CODE(codec, node->device);
    code_bounded(codec, &node->type, NODE_ROUTER);
    CODE(codec, node->port_count);
    CODE(codec, node->enhanced_port0);
}

static void code_port(struct codec *codec, struct port_info *port)
{
    CODE(codec, port->guid);
    CODE(codec, port->lid);
    CODE(codec, port->sm_lid);
    for (struct lanes *lanes = port->lanes; lanes < port->lanes + ASPECT_COUNT; lanes++) {
        CODE(codec, lanes->supported);
        CODE(codec, lanes->enabled);
        CODE(codec, lanes->active);
    }
    code_bounded(codec, &port->state, STATE_ACTIVE);
    CODE(codec, port->physical);
    CODE(codec, port->lmc);
    CODE(codec, port->mtu);
    CODE(codec, port->mtu_cap);
    CODE(codec, port->is_sm);
    CODE(codec, port->faces_host);
}

static void code_details(struct codec *codec, struct details *details)
{
    CODE(codec, details->present);
    for (int detail = 0; detail < DETAIL_COUNT; detail++)
        if (details->present & 1U << detail)
            CODE(codec, details->value[detail]);
}

static void code_groups(struct codec *codec, struct groups *groups)
{
    CODE(codec, groups->known);
    code_bounded(codec, &groups->count, MAX_GROUPS);
    for (struct group *group = groups->group; group < groups->group + groups->count; group++) {
        CODE(codec, group->pkey);
        CODE(codec, group->rate);
        CODE(codec, group->mtu);
    }
}

static void code_pcie(struct codec *codec, struct pcie_link *pcie)
{
    CODE(codec, pcie->speed);
    CODE(codec, pcie->max_speed);
    CODE(codec, pcie->width);
    CODE(codec, pcie->max_width);
}

static void code_sweep(struct codec *codec, struct sweep *sweep)
{
    code_span(codec, &sweep->wall, 0);
    code_span(codec, &sweep->duration, 0);
    code_span(codec, &sweep->delay, 0);
    CODE(codec, sweep->mads);
    CODE(codec, sweep->timeouts);
    CODE(codec, sweep->requested);
}

static void code_fact(struct codec *codec, struct reading *reading)
{
    code_key(codec, &reading->key);
    switch (reading->kind) {
    case READING_ORIGIN:
        CODE(codec, reading->origin.kind);
        code_string(codec, reading->origin.label, sizeof reading->origin.label);
        break;
    case READING_PHASE:
        CODE(codec, reading->phase.phase);
        code_string(codec, reading->phase.text, sizeof reading->phase.text);
        break;
    case READING_NODE:
        code_node(codec, &reading->node);
        break;
    case READING_DESCRIPTION:
        code_string(codec, reading->description, sizeof reading->description);
        break;
    case READING_PORT:
        code_port(codec, &reading->port);
        break;
    case READING_LINK:
        code_key(codec, &reading->peer);
        break;
    case READING_PATH:
        CODE(codec, reading->path.reachable);
        code_path(codec, &reading->path.path);
        break;
    case READING_SILENCE:
        code_bounded(codec, &reading->silence.reason, SILENCE_DUPLICATE_GUID);
        code_path(codec, &reading->silence.path);
        CODE(codec, reading->silence.claimed_guid);
        break;
    case READING_AGENT:
        CODE(codec, reading->answers);
        break;
    case READING_CLEARED:
        CODE(codec, reading->cleared.narrow);
        CODE(codec, reading->cleared.wide);
        CODE(codec, reading->cleared.carry);
        break;
    case READING_DETAILS:
        code_details(codec, &reading->details);
        break;
    case READING_TICK:
        CODE(codec, reading->tick);
        break;
    case READING_PING:
        code_span(codec, &reading->ping.by_path, NOT_ASKED);
        code_span(codec, &reading->ping.by_lid, NOT_ASKED);
        break;
    case READING_SM:
        CODE(codec, reading->sm);
        break;
    case READING_GROUPS:
        code_groups(codec, &reading->groups);
        break;
    case READING_PCIE:
        code_pcie(codec, &reading->pcie);
        break;
    case READING_FORWARD:
        CODE(codec, reading->forwarded_lid);
        break;
    case READING_NOTE:
        CODE(codec, reading->note.important);
        code_string(codec, reading->note.text, sizeof reading->note.text);
        break;
    case READING_SWEEP:
        code_sweep(codec, &reading->sweep);
        break;
    default: /* the key says it all */
        break;
    }
}

static void code_reading(struct codec *codec, struct reading *reading)
{
    uint64_t step = stream_difference(&codec->streams, STREAM_TIMES,
                                      (uint64_t)reading->time - (uint64_t)codec->time);
    codec->time = reading->time = checked_time(codec, (uint64_t)codec->time + step);
    if (reading->kind == READING_COUNTERS || reading->kind == READING_ZOOM ||
        reading->kind == READING_GROWTH)
        code_sample(codec, reading);
    else
        code_fact(codec, reading);
}

void codec_write(struct codec *codec, const struct reading *reading)
{
    struct reading copy = *reading;
    stream_number(&codec->streams, STREAM_KINDS, copy.kind);
    code_reading(codec, &copy);
}

bool codec_read(struct codec *codec, struct reading *reading)
{
    while (streams_have_more(&codec->streams)) {
        uint64_t kind = stream_number(&codec->streams, STREAM_KINDS, 0);
        if (kind >= READING_KIND_COUNT)
            continue; /* a later version's, which keeps the rest of it in streams of its own */
        memset(reading, 0, sizeof *reading);
        reading->kind = kind;
        code_reading(codec, reading);
        return !codec->streams.damaged;
    }
    return false;
}

void codec_release(struct codec *codec)
{
    FOR_EACH (track, &codec->tracks)
        free(*track);
    free(codec->tracks.items);
    guid_map_free(&codec->by_guid);
    streams_release(&codec->streams);
    memset(codec, 0, sizeof *codec);
}
