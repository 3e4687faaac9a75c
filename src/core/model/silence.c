#include "core/model/silence.h"

#include <stdlib.h>

void silence_release(struct silence *silence)
{
    host_matcher_release(&silence->matcher.hosts);
}

void silence_list_release(silence_list *silences)
{
    FOR_EACH (silence, silences)
        silence_release(silence);
    free(silences->items);
    *silences = (silence_list){0};
}
