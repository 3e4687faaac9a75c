#include "core/ib/ipoib.h"

/* In OpenSM's order, which is not quite that of the numbers. */
static const struct {
    unsigned code;
    double gbps;
} rates[] = {
    {2, 2.5},  {5, 5},    {3, 10},   {11, 14},  {6, 20},   {4, 30},   {15, 25},   {19, 28},
    {7, 40},   {8, 60},   {20, 50},  {12, 56},  {9, 80},   {10, 120}, {16, 100},  {13, 112},
    {14, 168}, {17, 200}, {18, 300}, {21, 400}, {22, 600}, {23, 800}, {24, 1200}, {25, 1600},
};

static int rank_of(unsigned code)
{
    for (size_t rank = 0; rank < COUNT_OF(rates); rank++)
        if (rates[rank].code == code)
            return (int)rank;
    return -1;
}

double rate_gbps(unsigned code)
{
    return rank_of(code) < 0 ? 0 : rates[rank_of(code)].gbps;
}

unsigned rate_of_link(unsigned width, unsigned speed)
{
    double gbps = link_nominal_gbps(width, speed);
    size_t best = 0;
    for (size_t rank = 0; rank < COUNT_OF(rates); rank++)
        if (rates[rank].gbps <= gbps && rates[rank].gbps > rates[best].gbps)
            best = rank;
    return rates[best].gbps <= gbps ? rates[best].code : 0;
}

bool rate_is_below(unsigned port_code, unsigned group_code)
{
    return rank_of(port_code) >= 0 && rank_of(port_code) < rank_of(group_code);
}

const struct group *groups_default(const struct groups *groups)
{
    for (int i = 0; i < groups->count; i++)
        if ((groups->group[i].pkey & DEFAULT_PKEY) == DEFAULT_PKEY)
            return &groups->group[i];
    return NULL;
}
