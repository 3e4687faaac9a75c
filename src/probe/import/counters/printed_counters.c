#include "probe/import/counters/printed_counters.h"

#include "base/csv_table.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static struct text without_punctuation(const char *name)
{
    struct text bare = text_of("%s", name);
    size_t kept = 0;
    for (size_t i = 0; i < bare.length; i++)
        if (isalnum((unsigned char)bare.s[i]))
            bare.s[kept++] = (char)tolower((unsigned char)bare.s[i]);
    bare.s[bare.length = kept] = '\0';
    return bare;
}

int printed_counter(const char *name)
{
    return counter_spelt(without_punctuation(name).s);
}

int printed_cause(const char *name)
{
    struct text bare = without_punctuation(name);
    for (int id = LOCAL_PHYSICAL_ERRORS; id <= HOQ_DISCARDS; id++)
        if (!strcasecmp(bare.s, attribute_specs[id].name))
            return id;
    return strcasecmp(bare.s, "PortMalformedPktErrors") ? -1 : MALFORMED_PACKETS;
}

/* An error counter goes into both banks while it fits, so it is seen to grow until it sticks. */
void put_listed_counter(struct counter_sample *sample, enum counter counter, uint64_t value)
{
    bool has_narrow = (int)counter < NARROW_COUNTER_COUNT;
    bool is_stuck = has_narrow && value == counter_narrow_limit(counter);
    if (is_stuck || ((int)counter < ERROR_COUNTER_COUNT && value < counter_narrow_limit(counter))) {
        sample->narrow.present |= COUNTER_BIT(counter);
        sample->narrow.value[counter] = value;
    }
    if (!is_stuck) {
        sample->wide.present |= COUNTER_BIT(counter);
        sample->wide.value[counter] = value;
    }
}

void report_sum(struct import *import, const char *node, const struct counter_sample *sum,
                const char *advice)
{
    struct text errors = {0};
    FOR_EACH_COUNTER (counter, ERROR_COUNTERS) {
        uint64_t total = MAX(sum->narrow.value[counter], sum->wide.value[counter]);
        if (total)
            text_join(&errors, ", ", text_of("%s %" PRIu64, counter_types[counter].name, total).s);
    }
    if (errors.length)
        import_unjudged(
            import, text_of("Only the sum over all ports of %s is shown: %s.", node, errors.s).s,
            advice);
}
