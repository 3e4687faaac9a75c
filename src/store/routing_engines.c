#include "store/routing_engines.h"

#include <string.h>

static const struct {
    const char *name;
    enum lane_use lane_use;
} engines[] = {
    {"(null)", LANES_UNUSED}, /* the default */
    {"minhop", LANES_UNUSED},
    {"updn", LANES_UNUSED},
    {"dnup", LANES_UNUSED},
    {"ftree", LANES_UNUSED},
    {"dor", LANES_UNUSED},
    {"sssp", LANES_UNUSED},
    {"ar_updn", LANES_UNUSED},
    {"ar_ftree", LANES_UNUSED},
    {"lash", LANES_BREAK_CYCLES},
    {"dfsssp", LANES_BREAK_CYCLES},
    {"nue", LANES_BREAK_CYCLES},
    {"torus-2QoS", LANES_BREAK_CYCLES},
    {"ar_torus", LANES_BREAK_CYCLES},
    {"dfp", LANES_BREAK_CYCLES},
    {"dfp2", LANES_BREAK_CYCLES},
};

static enum lane_use lane_use_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(engines); i++)
        if (!strcasecmp(name, engines[i].name))
            return engines[i].lane_use;
    return LANES_UNKNOWN;
}

enum lane_use routing_engines_lane_use(const char *list)
{
    struct text names = text_of("%s", list);
    enum lane_use common = LANES_UNUSED;
    bool is_first = true;
    for (char *rest = names.s, *name; (name = strsep(&rest, ", \t"));) {
        if (!*name || !strcasecmp(name, "no_fallback"))
            continue;
        if (!is_first && lane_use_of(name) != common)
            return LANES_UNKNOWN;
        common = lane_use_of(name);
        is_first = false;
    }
    return common;
}
