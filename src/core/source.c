#include "core/source.h"

#include <stdlib.h>

#define SHORTEST_DELAY 0.01
#define LONGEST_DELAY 86400.0

bool parse_delay(const char *text, micros *delay, struct text *error)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds >= SHORTEST_DELAY && seconds <= LONGEST_DELAY))
        return fail_with(error, "'%s' is no number of seconds from %g to %g", text, SHORTEST_DELAY,
                         LONGEST_DELAY);
    *delay = (micros)(seconds * SECOND + 0.5);
    return true;
}
