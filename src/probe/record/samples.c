/*
 * Counters are stored as their difference from a guess. The guess is that a counter grows as it
 * last did, in proportion to another that is known already: data to time, packets to data, and a
 * narrow counter to its wide twin. All of it is whole-number arithmetic, so any machine agrees.
 */
#include "probe/record/codec.h"

#include <string.h>

enum { MOST_TRACKS = 1000000, BY_TIME = -1, WIDE = 0, NARROW = 1, PRESENCE_CHANGED = 1 };

/* One port's samples of one kind. */
struct track {
    struct track *next; /* with the same hash */
    uint64_t number;
    struct port_key key;
    enum reading_kind kind;
    micros time;
    uint64_t span;
    counter_set present[2];
    uint64_t value[2][COUNTER_COUNT], growth[2][COUNTER_COUNT];
};

/* Every guide comes earlier in the order of the counters than those it guides. */
static int guide_of(enum counter counter)
{
    switch (counter) {
    case XMIT_PACKETS:
        return XMIT_DATA;
    case RCV_PACKETS:
        return RCV_DATA;
    case XMIT_WAIT:
    case UNICAST_XMIT_PACKETS:
        return XMIT_PACKETS;
    case UNICAST_RCV_PACKETS:
        return RCV_PACKETS;
    default:
        return BY_TIME;
    }
}

static uint64_t scale(uint64_t last_growth, uint64_t guide_now, uint64_t guide_then)
{
    __extension__ typedef unsigned __int128 product;
    return last_growth && guide_then ? (uint64_t)((product)last_growth * guide_now / guide_then)
                                     : 0;
}

/* `growth` holds this sample's, as far as it has been coded. */
static uint64_t guess(const struct track *track, int bank, enum counter counter, uint64_t span,
                      uint64_t growth[2][COUNTER_COUNT])
{
    int guide = guide_of(counter);
    uint64_t expected = 0;
    if (bank == NARROW && track->present[WIDE] & COUNTER_BIT(counter))
        expected = growth[WIDE][counter];
    else if (counter >= ERROR_COUNTER_COUNT)
        expected = guide == BY_TIME ? scale(track->growth[bank][counter], span, track->span)
                                    : scale(track->growth[bank][counter], growth[bank][guide],
                                            track->growth[bank][guide]);
    expected += track->value[bank][counter];
    return bank == NARROW ? LESSER(expected, counter_narrow_limit(counter)) : expected;
}

static struct track *code_track(struct codec *codec, struct reading *reading)
{
    struct streams *streams = &codec->streams;
    struct track *track =
        streams->reading ? NULL
                         : guid_map_get(&codec->by_guid, reading->key.guid + reading->key.port);
    while (track && (!key_equal(track->key, reading->key) || track->kind != reading->kind))
        track = track->next;
    codec->last_track += stream_difference(
        streams, STREAM_PORTS, (track ? track->number : codec->tracks.count) - codec->last_track);
    if (codec->last_track < codec->tracks.count)
        return codec->tracks.items[codec->last_track];
    streams->damaged |= codec->last_track > codec->tracks.count ||
                        (streams->reading && codec->tracks.count >= MOST_TRACKS);
    if (streams->damaged)
        return NULL;

    track = NEW(struct track);
    track->number = codec->tracks.count;
    track->kind = reading->kind;
    track->key.guid = stream_number(streams, STREAM_FACTS, reading->key.guid);
    track->key.port = stream_number(streams, STREAM_FACTS, reading->key.port);
    track->next = guid_map_get(&codec->by_guid, track->key.guid + track->key.port);
    guid_map_put(&codec->by_guid, track->key.guid + track->key.port, track);
    return VECTOR_ADD(&codec->tracks, track);
}

static void note_value(const struct track *track, int bank, enum counter counter, uint64_t value,
                       uint64_t growth[2][COUNTER_COUNT])
{
    growth[bank][counter] = track->time && value > track->value[bank][counter]
                                ? value - track->value[bank][counter]
                                : 0;
}

/* Bit 0 is PRESENCE_CHANGED. Above it, a bit for each counter that is present says that it was not
 * guessed. */
static uint64_t find_surprises(const struct track *track, struct counter_bank *banks[2],
                               uint64_t span)
{
    uint64_t growth[2][COUNTER_COUNT] = {{0}}, mask = 0;
    int bit = 1;
    for (int bank = WIDE; bank <= NARROW; bank++) {
        FOR_EACH_COUNTER (counter, track->present[bank]) {
            mask |=
                (uint64_t)(banks[bank]->value[counter] != guess(track, bank, counter, span, growth))
                << bit++;
            note_value(track, bank, counter, banks[bank]->value[counter], growth);
        }
    }
    return mask;
}

static uint64_t code_mask(struct streams *streams, struct track *track,
                          struct counter_bank *banks[2], uint64_t span)
{
    static const counter_set possible[2] = {ALL_COUNTERS, NARROW_COUNTERS};
    uint64_t mask = 0;
    for (int bank = WIDE; !streams->reading && bank <= NARROW; bank++) {
        mask |= track->present[bank] != (banks[bank]->present & possible[bank]);
        track->present[bank] = banks[bank]->present & possible[bank];
    }
    mask = stream_number(streams, STREAM_MASKS,
                         streams->reading ? 0 : mask | find_surprises(track, banks, span));
    for (int bank = WIDE; mask & PRESENCE_CHANGED && bank <= NARROW; bank++)
        track->present[bank] =
            stream_number(streams, STREAM_FACTS, track->present[bank]) & possible[bank];
    return mask;
}

void code_sample(struct codec *codec, struct reading *reading)
{
    struct track *track = code_track(codec, reading);
    if (!track)
        return;
    struct counter_bank *banks[2] = {&reading->counters.wide, &reading->counters.narrow};
    uint64_t growth[2][COUNTER_COUNT] = {{0}},
             span = reading->time > track->time ? reading->time - track->time : 0;
    uint64_t mask = code_mask(&codec->streams, track, banks, span);

    for (int bank = WIDE; bank <= NARROW; bank++) {
        banks[bank]->present = track->present[bank];
        FOR_EACH_COUNTER (counter, track->present[bank]) {
            uint64_t value = guess(track, bank, counter, span, growth);
            if ((mask >>= 1) & 1)
                value += stream_noise(&codec->streams, banks[bank]->value[counter] - value);
            note_value(track, bank, counter, value, growth);
            banks[bank]->value[counter] = track->value[bank][counter] = value;
        }
    }
    memcpy(track->growth, growth, sizeof growth);
    reading->key = track->key;
    track->time = reading->time;
    track->span = span;
}
