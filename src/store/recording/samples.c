/*
 * Counters are stored as their difference from a guess. The guess is that a counter grows as it
 * last did, in proportion to another that is known already: data to time, packets to data, and a
 * narrow counter to its wide twin. All of it is whole-number arithmetic, so any machine agrees.
 */
#include "store/recording/samples.h"
#include "core/base/proportion.h"

#include <stdlib.h>

enum { MOST_PREDICTORS = 1000000, PRESENCE_CHANGED = 1 };
enum { WIDE, NARROW, BANK_COUNT };

/* A counter's value in one sample, and how much that is above the one before. */
struct step {
    uint64_t value, growth;
};

/* One port's samples of one kind. Counters go by their place in the header. */
struct predictor {
    struct predictor *next; /* with the same hash */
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
    struct predictor *predictor;
    struct counter_bank *banks[BANK_COUNT];
    uint64_t span;
    uint64_t growth[MOST_COUNTERS][BANK_COUNT]; /* as far as it has been coded */
};

__attribute__((always_inline)) static inline uint64_t guess(const struct sample *sample, int bank,
                                                            int place)
{
    const struct declared_counter *declared = &sample->header->counters[place];
    const struct predictor *predictor = sample->predictor;
    struct step last = predictor->last[place][bank];
    int predicted_from = declared->predicted_from - BY_FIRST_COUNTER;
    uint64_t expected = last.value;
    if (bank == NARROW && predictor->present[WIDE] & 1U << place)
        expected += sample->growth[place][WIDE];
    else if (last.growth && declared->predicted_from == BY_TIME)
        expected += in_proportion(last.growth, sample->span, predictor->span);
    else if (last.growth && declared->predicted_from != NOT_PREDICTED)
        expected += in_proportion(last.growth, sample->growth[predicted_from][bank],
                                  predictor->last[predicted_from][bank].growth);
    return bank == NARROW ? MIN(expected, ((uint64_t)1 << declared->narrow_bits) - 1) : expected;
}

static size_t predictor_size(const struct header *header)
{
    return sizeof(struct predictor) + header->counter_count * sizeof(struct step[BANK_COUNT]);
}

static struct predictor *code_predictor(struct predictors *predictors, const struct header *header,
                                        struct streams *streams, const struct reading *reading)
{
    struct predictor *predictor =
        streams->reading ? NULL
                         : u64_map_get(&predictors->by_guid, reading->key.guid + reading->key.port);
    while (predictor &&
           (!key_equal(predictor->key, reading->key) || predictor->kind != reading->kind))
        predictor = predictor->next;
    size_t number = predictor ? predictor->number : predictors->list.count;
    predictors->last += stream_difference(streams, STREAM_PORTS, number - predictors->last);
    if (predictors->last < predictors->list.count)
        return predictors->list.items[predictors->last];
    streams->damaged |= predictors->last > predictors->list.count ||
                        (streams->reading && predictors->list.count >= MOST_PREDICTORS);
    if (streams->damaged)
        return NULL;

    predictor = allocate(1, predictor_size(header));
    predictor->number = predictors->list.count;
    predictor->kind = reading->kind;
    predictor->key.guid = stream_number(streams, STREAM_READINGS, reading->key.guid);
    predictor->key.port = stream_number(streams, STREAM_READINGS, reading->key.port);
    predictor->next = u64_map_get(&predictors->by_guid, predictor->key.guid + predictor->key.port);
    u64_map_put(&predictors->by_guid, predictor->key.guid + predictor->key.port, predictor);
    return VECTOR_ADD(&predictors->list, predictor);
}

static void note_value(struct sample *sample, int bank, int place, uint64_t value)
{
    uint64_t last = sample->predictor->last[place][bank].value;
    sample->growth[place][bank] = sample->predictor->time && value > last ? value - last : 0;
}

/* Bit 0 is PRESENCE_CHANGED. Above it, each counter present has a bit that says "not guessed". */
static uint64_t find_surprises(struct sample *sample)
{
    static const counter_set possible[BANK_COUNT] = {ALL_COUNTERS, NARROW_COUNTERS};
    struct predictor *predictor = sample->predictor;
    uint64_t mask = 0;
    int bit = 1;
    for (int bank = 0; bank < BANK_COUNT; bank++) {
        uint32_t present =
            header_places(sample->header, sample->banks[bank]->present & possible[bank]);
        mask |= predictor->present[bank] != present;
        predictor->present[bank] = present;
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
    uint32_t *present = sample->predictor->present,
             declared = (1U << sample->header->counter_count) - 1;
    uint64_t surprises = streams->reading ? 0 : find_surprises(sample);
    uint64_t mask = stream_number(streams, STREAM_MASKS, surprises);
    for (int bank = 0; mask & PRESENCE_CHANGED && bank < BANK_COUNT; bank++) {
        present[bank] = stream_number(streams, STREAM_READINGS, present[bank]) & declared;
        sample->predictor->counters[bank] = header_counters(sample->header, present[bank]);
    }
    return mask;
}

/* Takes the bank's bits off the mask, and gives the places of those that are set. */
static uint32_t pop_surprises(uint64_t *mask, uint32_t present)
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
    struct predictor *predictor = sample->predictor;
    uint32_t surprises = pop_surprises(mask, predictor->present[bank]),
             places = (surprises | predictor->nonzero[WIDE] | predictor->nonzero[bank]) &
                      predictor->present[bank];
    sample->banks[bank]->present = predictor->counters[bank];
    FOR_EACH_COUNTER (place, places) {
        uint64_t value = guess(sample, bank, place);
        uint64_t *kept = &sample->banks[bank]->value[sample->header->counters[place].counter];
        if (surprises >> place & 1)
            value += stream_residual(streams, *kept - value);
        note_value(sample, bank, place, value);
        predictor->last[place][bank].value = value;
        predictor->nonzero[bank] |= (uint32_t)(value != 0) << place;
        *kept = value;
    }
    return places;
}

void sample_code(struct predictors *predictors, const struct header *header,
                 struct streams *streams, struct reading *reading)
{
    struct predictor *predictor = code_predictor(predictors, header, streams, reading);
    if (!predictor)
        return;
    /* Sweeps visit ports in the same order, so a later predictor can be fetched ahead. */
    if (predictor->number + 2 < predictors->list.count)
        prefetch(predictors->list.items[predictor->number + 2], predictor_size(header));
    struct sample sample = {header,
                            predictor,
                            {&reading->counters.wide, &reading->counters.narrow},
                            reading->time > predictor->time ? reading->time - predictor->time : 0};
    uint64_t mask = code_mask(streams, &sample);

    uint32_t touched = predictor->nonzero[WIDE] | predictor->nonzero[NARROW];
    mask >>= 1;
    for (int bank = 0; bank < BANK_COUNT; bank++)
        touched |= code_bank(streams, &sample, bank, &mask);
    FOR_EACH_COUNTER (place, touched)
        for (int bank = 0; bank < BANK_COUNT; bank++)
            predictor->last[place][bank].growth = sample.growth[place][bank];
    reading->key = predictor->key;
    predictor->time = reading->time;
    predictor->span = sample.span;
}

void predictors_release(struct predictors *predictors)
{
    FOR_EACH (predictor, &predictors->list)
        free(*predictor);
    free(predictors->list.items);
    u64_map_free(&predictors->by_guid);
    *predictors = (struct predictors){0};
}
