/*
 * Counters are stored as their difference from a guess. The guess is that a counter grows as it
 * last did, in proportion to another that is known already: data to time, packets to data, and a
 * narrow counter to its wide twin. All of it is whole-number arithmetic, so any machine agrees.
 */
#include "store/recording/samples.h"
#include "core/base/prefetch.h"
#include "core/base/proportion.h"

#include <stdlib.h>

enum { MOST_TRACKS = 1000000, PRESENCE_CHANGED = 1 };
enum { WIDE, NARROW, BANK_COUNT };

/* A counter's value in one sample, and how much that is above the one before. */
struct step {
    uint64_t value, growth;
};

/* One port's samples of one kind. Counters go by their place in the header. */
struct track {
    struct track *next; /* with the same hash */
    uint64_t number;
    struct port_key key;
    enum reading_kind kind;
    micros time;
    uint64_t span;
    uint32_t present[BANK_COUNT];
    uint32_t nonzero[BANK_COUNT];     /* the places that have ever been */
    counter_set counters[BANK_COUNT]; /* the same, as this program numbers them */
    struct step last[][BANK_COUNT];
};

/* The sample being coded. */
struct sample {
    const struct header *header;
    struct track *track;
    struct counter_bank *banks[BANK_COUNT];
    uint64_t span;
    uint64_t growth[MOST_COUNTERS][BANK_COUNT]; /* as far as it has been coded */
};

__attribute__((always_inline)) static inline uint64_t guess(const struct sample *sample, int bank,
                                                            int place)
{
    const struct declared_counter *declared = &sample->header->counters[place];
    const struct track *track = sample->track;
    struct step last = track->last[place][bank];
    int guide = declared->guide - BY_FIRST_COUNTER;
    uint64_t expected = last.value;
    if (bank == NARROW && track->present[WIDE] & 1U << place)
        expected += sample->growth[place][WIDE];
    else if (last.growth && declared->guide == BY_TIME)
        expected += in_proportion(last.growth, sample->span, track->span);
    else if (last.growth && declared->guide != NO_GUIDE)
        expected += in_proportion(last.growth, sample->growth[guide][bank],
                                  track->last[guide][bank].growth);
    return bank == NARROW ? LESSER(expected, ((uint64_t)1 << declared->narrow_bits) - 1) : expected;
}

static size_t track_size(const struct header *header)
{
    return sizeof(struct track) + header->counter_count * sizeof(struct step[BANK_COUNT]);
}

static struct track *code_track(struct tracks *tracks, const struct header *header,
                                struct streams *streams, const struct reading *reading)
{
    struct track *track =
        streams->reading ? NULL
                         : guid_map_get(&tracks->by_guid, reading->key.guid + reading->key.port);
    while (track && (!key_equal(track->key, reading->key) || track->kind != reading->kind))
        track = track->next;
    tracks->last += stream_difference(streams, STREAM_PORTS,
                                      (track ? track->number : tracks->list.count) - tracks->last);
    if (tracks->last < tracks->list.count)
        return tracks->list.items[tracks->last];
    streams->damaged |= tracks->last > tracks->list.count ||
                        (streams->reading && tracks->list.count >= MOST_TRACKS);
    if (streams->damaged)
        return NULL;

    track = allocate(1, track_size(header));
    track->number = tracks->list.count;
    track->kind = reading->kind;
    track->key.guid = stream_number(streams, STREAM_FACTS, reading->key.guid);
    track->key.port = stream_number(streams, STREAM_FACTS, reading->key.port);
    track->next = guid_map_get(&tracks->by_guid, track->key.guid + track->key.port);
    guid_map_put(&tracks->by_guid, track->key.guid + track->key.port, track);
    return VECTOR_ADD(&tracks->list, track);
}

static void note_value(struct sample *sample, int bank, int place, uint64_t value)
{
    uint64_t last = sample->track->last[place][bank].value;
    sample->growth[place][bank] = sample->track->time && value > last ? value - last : 0;
}

/* Where the reading keeps that counter; NULL if it has no such. */
static uint64_t *value_at(const struct sample *sample, int bank, int place)
{
    int counter = sample->header->counters[place].counter;
    return counter == FOREIGN ? NULL : &sample->banks[bank]->value[counter];
}

/* Bit 0 is PRESENCE_CHANGED. Above it, each counter present has a bit that says "not guessed". */
static uint64_t find_surprises(struct sample *sample)
{
    static const counter_set possible[BANK_COUNT] = {ALL_COUNTERS, NARROW_COUNTERS};
    struct track *track = sample->track;
    uint64_t mask = 0;
    int bit = 1;
    for (int bank = 0; bank < BANK_COUNT; bank++) {
        uint32_t present =
            header_places(sample->header, sample->banks[bank]->present & possible[bank]);
        mask |= track->present[bank] != present;
        track->present[bank] = present;
        FOR_EACH_COUNTER (place, present) {
            uint64_t value = sample->banks[bank]->value[sample->header->counters[place].counter];
            mask |= (uint64_t)(value != guess(sample, bank, place)) << bit++;
            note_value(sample, bank, place, value);
        }
    }
    return mask;
}

static uint64_t code_mask(struct streams *streams, struct sample *sample)
{
    uint32_t *present = sample->track->present,
             declared = (1U << sample->header->counter_count) - 1;
    uint64_t mask =
        stream_number(streams, STREAM_MASKS, streams->reading ? 0 : find_surprises(sample));
    for (int bank = 0; mask & PRESENCE_CHANGED && bank < BANK_COUNT; bank++) {
        present[bank] = stream_number(streams, STREAM_FACTS, present[bank]) & declared;
        sample->track->counters[bank] = header_counters(sample->header, present[bank]);
    }
    return mask;
}

/* Takes the bank's bits off the mask, and gives the places of those that are set. */
static uint32_t take_surprises(uint64_t *mask, uint32_t present)
{
    uint32_t surprises = 0;
    if (!(present & (present + 1))) { /* the first so many places, as on most ports */
        surprises = *mask & present;
        *mask >>= __builtin_popcount(present);
        return surprises;
    }
    FOR_EACH_COUNTER (place, *mask ? present : 0) {
        surprises |= (uint32_t)(*mask & 1) << place;
        *mask >>= 1;
    }
    return surprises;
}

/* Most counters were 0 and are guessed to stay so. It returns the places of the others. */
static uint32_t code_bank(struct streams *streams, struct sample *sample, int bank, uint64_t *mask)
{
    struct track *track = sample->track;
    uint32_t surprises = take_surprises(mask, track->present[bank]),
             places =
                 (surprises | track->nonzero[WIDE] | track->nonzero[bank]) & track->present[bank];
    sample->banks[bank]->present = track->counters[bank];
    FOR_EACH_COUNTER (place, places) {
        uint64_t value = guess(sample, bank, place), *kept = value_at(sample, bank, place);
        if (surprises >> place & 1)
            value += stream_noise(streams, kept ? *kept - value : 0);
        note_value(sample, bank, place, value);
        track->last[place][bank].value = value;
        track->nonzero[bank] |= (uint32_t)(value != 0) << place;
        if (kept)
            *kept = value;
    }
    return places;
}

void sample_code(struct tracks *tracks, const struct header *header, struct streams *streams,
                 struct reading *reading)
{
    struct track *track = code_track(tracks, header, streams, reading);
    if (!track)
        return;
    /* Sweeps keep their order. */
    if (track->number + 2 < tracks->list.count)
        prefetch(tracks->list.items[track->number + 2], track_size(header));
    struct sample sample = {header,
                            track,
                            {&reading->counters.wide, &reading->counters.narrow},
                            reading->time > track->time ? reading->time - track->time : 0};
    uint64_t mask = code_mask(streams, &sample);

    uint32_t touched = track->nonzero[WIDE] | track->nonzero[NARROW];
    mask >>= 1;
    for (int bank = 0; bank < BANK_COUNT; bank++)
        touched |= code_bank(streams, &sample, bank, &mask);
    FOR_EACH_COUNTER (place, touched)
        for (int bank = 0; bank < BANK_COUNT; bank++)
            track->last[place][bank].growth = sample.growth[place][bank];
    reading->key = track->key;
    track->time = reading->time;
    track->span = sample.span;
}

void tracks_release(struct tracks *tracks)
{
    FOR_EACH (track, &tracks->list)
        free(*track);
    free(tracks->list.items);
    guid_map_free(&tracks->by_guid);
    *tracks = (struct tracks){0};
}
