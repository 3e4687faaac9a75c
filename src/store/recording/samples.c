/*
 * Counters are stored as their difference from a guess. The guess is that a counter grows as it
 * last did, or as its opposite at the link's other end just has, in proportion to another that is
 * known already: data to time, and packets to data. A narrow counter grows as its wide twin does.
 * All of it is whole-number arithmetic, so any machine agrees.
 */
#include "store/recording/samples.h"
#include "core/base/proportion.h"

#include <stdlib.h>

enum { MOST_PREDICTORS = 1000000, PRESENCE_CHANGED = 1 };
enum { WIDE, NARROW, BANK_COUNT };

#define UNNUMBERED UINT64_MAX

/* A counter's value in one sample, and how much that is above the one before. */
struct step {
    uint64_t value, growth;
};

/* One port's samples of one kind. Counters go by their place in the header. */
struct predictor {
    struct predictor *next; /* with the same hash */
    const struct predictor *peer;
    uint64_t number; /* UNNUMBERED until its first sample */
    struct port_key key;
    enum reading_kind kind;
    micros time;
    uint64_t span;
    uint32_t present[BANK_COUNT];
    uint32_t nonzero[BANK_COUNT];     /* the places that have ever been */
    counter_set counters[BANK_COUNT]; /* those present, as this program numbers them */
    struct usual_miss usual[MOST_COUNTERS][BANK_COUNT];
    struct step last[][BANK_COUNT];
};

/* The sample being coded. */
struct sample {
    const struct header *header;
    struct predictor *predictor;
    struct counter_bank *banks[BANK_COUNT];
    uint64_t span;
    const struct predictor *peer; /* if its last sample covers much the same time as this one */
    uint64_t growth[MOST_COUNTERS][BANK_COUNT]; /* as far as it has been coded */
};

static inline uint64_t guess_growth(const struct sample *sample, int bank, int place)
{
    const struct declared_counter *counters = sample->header->counters,
                                  *declared = &counters[place];
    const struct predictor *model = sample->predictor;
    int guide = declared->guide - BY_FIRST_COUNTER, model_guide = guide;
    if (bank == NARROW && model->present[WIDE] & 1U << place)
        return sample->growth[place][WIDE];
    if (declared->guide == NO_GUIDE)
        return 0;
    if (declared->equals_guide)
        return sample->growth[guide][bank];
    if (sample->peer && declared->opposite && model->last[place][bank].value &&
        sample->peer->present[bank] & 1U << (declared->opposite - 1)) {
        model = sample->peer;
        place = declared->opposite - 1;
        if (guide >= 0 && counters[guide].opposite)
            model_guide = counters[guide].opposite - 1;
    }
    uint64_t growth = model->last[place][bank].growth;
    if (!growth)
        return 0;
    return declared->guide == BY_TIME ? in_proportion(growth, sample->span, model->span)
                                      : in_proportion(growth, sample->growth[guide][bank],
                                                      model->last[model_guide][bank].growth);
}

static inline uint64_t guess(const struct sample *sample, int bank, int place)
{
    uint64_t value = sample->predictor->last[place][bank].value + guess_growth(sample, bank, place);
    uint64_t narrow_limit = ((uint64_t)1 << sample->header->counters[place].narrow_bits) - 1;
    return bank == NARROW ? MIN(value, narrow_limit) : value;
}

static size_t predictor_size(const struct header *header)
{
    return sizeof(struct predictor) + header->counter_count * sizeof(struct step[BANK_COUNT]);
}

/* Adds the predictor if it is new. It returns NULL if a reader is asked for too many. */
static struct predictor *find_predictor(struct predictors *predictors, const struct header *header,
                                        struct streams *streams, struct port_key key,
                                        enum reading_kind kind)
{
    struct predictor *first = u64_map_get(&predictors->by_key, key_digest(key));
    for (struct predictor *predictor = first; predictor; predictor = predictor->next)
        if (key_equal(predictor->key, key) && predictor->kind == kind)
            return predictor;
    streams->damaged |= streams->reading && predictors->all.count >= MOST_PREDICTORS;
    if (streams->damaged)
        return NULL;
    struct predictor *predictor = allocate(1, predictor_size(header));
    *predictor = (struct predictor){first, NULL, UNNUMBERED, key, kind};
    u64_map_put(&predictors->by_key, key_digest(key), predictor);
    return VECTOR_ADD(&predictors->all, predictor);
}

void predictors_link(struct predictors *predictors, const struct header *header,
                     struct streams *streams, struct port_key key, struct port_key peer)
{
    struct predictor *one = find_predictor(predictors, header, streams, key, READING_COUNTERS),
                     *other = find_predictor(predictors, header, streams, peer, READING_COUNTERS);
    if (!one || !other || one == other)
        return;
    one->peer = other;
    other->peer = one;
}

static struct predictor *code_predictor(struct predictors *predictors,
                                        struct key_numbers *key_numbers,
                                        const struct header *header, struct streams *streams,
                                        const struct reading *reading)
{
    size_t count = predictors->numbered.count, number = count;
    if (!streams->reading)
        number =
            MIN(find_predictor(predictors, header, streams, reading->key, reading->kind)->number,
                count);
    predictors->last += stream_difference(streams, STREAM_PORTS, number - predictors->last);
    if (predictors->last < count)
        return predictors->numbered.items[predictors->last];

    struct port_key key = reading->key;
    if (header->is_compact) {
        key_numbers_code(key_numbers, streams, &predictors->last_key, &key);
    } else {
        key.guid = stream_number(streams, STREAM_READINGS, key.guid);
        key.port = stream_number(streams, STREAM_READINGS, key.port);
    }
    struct predictor *predictor = find_predictor(predictors, header, streams, key, reading->kind);
    streams->damaged |= predictors->last > count || !predictor || predictor->number != UNNUMBERED;
    if (streams->damaged || !predictor)
        return NULL;
    predictor->number = count;
    return VECTOR_ADD(&predictors->numbered, predictor);
}

/* A writer takes the sample's counters for those present, and returns whether they changed. */
static bool find_presence(const struct sample *sample)
{
    static const counter_set possible[BANK_COUNT] = {ALL_COUNTERS, NARROW_COUNTERS};
    struct predictor *predictor = sample->predictor;
    bool has_changed = false;
    for (int bank = 0; bank < BANK_COUNT; bank++) {
        counter_set counters = sample->banks[bank]->present & possible[bank];
        if (counters == predictor->counters[bank])
            continue;
        predictor->present[bank] = header_places(sample->header, counters);
        has_changed = true;
    }
    return has_changed;
}

static void code_presence(struct streams *streams, const struct sample *sample)
{
    uint32_t *present = sample->predictor->present,
             declared = (1U << sample->header->counter_count) - 1;
    for (int bank = 0; bank < BANK_COUNT; bank++) {
        present[bank] = stream_number(streams, STREAM_READINGS, present[bank]) & declared;
        sample->predictor->counters[bank] = header_counters(sample->header, present[bank]);
    }
}

/* A mask has a bit for each counter that is present. These two convert its bits and places. */
static uint32_t places_of_bits(uint64_t bits, uint32_t present)
{
    uint32_t places = 0;
    FOR_EACH_COUNTER (place, bits ? present : 0) {
        places |= (uint32_t)(bits & 1) << place;
        bits >>= 1;
    }
    return places;
}

static uint64_t bits_of_places(uint32_t places, uint32_t present)
{
    uint64_t bits = 0;
    FOR_EACH_COUNTER (place, places)
        bits |= (uint64_t)1 << __builtin_popcount(present & ((1U << place) - 1));
    return bits;
}

static uint32_t nonzero_places(const struct sample *sample, int bank)
{
    uint32_t places = 0;
    FOR_EACH_COUNTER (place, sample->predictor->present[bank])
        if (sample->banks[bank]->value[sample->header->counters[place].counter])
            places |= 1U << place;
    return places;
}

/* Returns whether the counter is a surprise: it usually meets its guess, and now has not. */
static inline bool code_counter(struct streams *streams, struct sample *sample, int bank, int place,
                                bool is_surprise)
{
    const struct header *header = sample->header;
    struct predictor *predictor = sample->predictor;
    struct usual_miss *usual = &predictor->usual[place][bank];
    uint64_t *kept = &sample->banks[bank]->value[header->counters[place].counter];
    uint64_t value = guess(sample, bank, place), last = predictor->last[place][bank].value;
    if (!streams->reading)
        is_surprise = !usual->count && *kept != value;
    if (usual->count) {
        value += stream_miss(streams, usual, *kept - value);
    } else if (is_surprise) {
        uint64_t miss = stream_surprise(streams, *kept - value);
        /* A first sample's miss is a total, and errors are too rare to have a usual miss. */
        if (header->is_compact && sample->span && header->counters[place].guide != NO_GUIDE)
            usual_miss_note(usual, miss);
        value += miss;
    }
    bool has_grown = value > last && (predictor->time || header->is_compact);
    sample->growth[place][bank] = has_grown ? value - last : 0;
    predictor->last[place][bank].value = *kept = value;
    predictor->nonzero[bank] |= (uint32_t)(value != 0) << place;
    return is_surprise;
}

/* A reader passes the bank's bits of the mask, and a writer gets them. */
static uint64_t code_bank(struct streams *streams, struct sample *sample, int bank, uint64_t bits)
{
    struct predictor *predictor = sample->predictor;
    uint32_t present = predictor->present[bank], surprises = places_of_bits(bits, present);
    /* Most counters have always been 0, and are guessed to stay so. */
    uint32_t places = predictor->nonzero[WIDE] | predictor->nonzero[bank] |
                      sample->header->equal_to_guides |
                      (streams->reading ? surprises : nonzero_places(sample, bank));
    sample->banks[bank]->present = predictor->counters[bank];
    FOR_EACH_COUNTER (place, places & present)
        surprises |= (uint32_t)code_counter(streams, sample, bank, place, surprises >> place & 1)
                     << place;
    return bits_of_places(surprises, present);
}

static void code_counters(struct streams *streams, struct sample *sample)
{
    uint64_t mask =
        streams->reading ? stream_number(streams, STREAM_MASKS, 0) : find_presence(sample);
    if (mask & PRESENCE_CHANGED)
        code_presence(streams, sample);
    for (int bank = 0, bit = 1; bank < BANK_COUNT; bank++) {
        mask |= code_bank(streams, sample, bank, mask >> bit) << bit;
        bit += __builtin_popcount(sample->predictor->present[bank]);
    }
    if (!streams->reading)
        stream_number(streams, STREAM_MASKS, mask);
}

void sample_code(struct predictors *predictors, struct key_numbers *key_numbers,
                 const struct header *header, struct streams *streams, struct reading *reading)
{
    struct predictor *predictor = code_predictor(predictors, key_numbers, header, streams, reading);
    if (!predictor)
        return;
    /* Sweeps visit ports in the same order, so a later predictor can be fetched ahead. */
    if (predictor->number + 2 < predictors->numbered.count)
        prefetch(predictors->numbered.items[predictor->number + 2], predictor_size(header));
    struct sample sample = {
        header, predictor, {&reading->counters.wide, &reading->counters.narrow}};
    if (predictor->time && reading->time > predictor->time)
        sample.span = reading->time - predictor->time;
    const struct predictor *peer = predictor->peer;
    if (peer && peer->span && (uint64_t)llabs(reading->time - peer->time) < sample.span / 2)
        sample.peer = peer;
    code_counters(streams, &sample);

    FOR_EACH_COUNTER (place, predictor->nonzero[WIDE] | predictor->nonzero[NARROW])
        for (int bank = 0; bank < BANK_COUNT; bank++)
            predictor->last[place][bank].growth = sample.growth[place][bank];
    reading->key = predictor->key;
    predictor->time = reading->time;
    predictor->span = sample.span;
}

void predictors_release(struct predictors *predictors)
{
    FOR_EACH (predictor, &predictors->all)
        free(*predictor);
    free(predictors->all.items);
    free(predictors->numbered.items);
    u64_map_free(&predictors->by_key);
    *predictors = (struct predictors){0};
}
