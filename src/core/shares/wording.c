/* Words a trunk's shares, with no more precision than the estimate has. */
#include "core/model/host.h"
#include "core/model/names.h"
#include "core/shares/shares.h"

#include <math.h>

#define NOTABLE_REST 0.15F

enum { PERCENT_STEP = 5, MOST_NAMED = 4 };

struct text share_owner_text(const struct fabric *fabric, const struct share *share)
{
    if (share->kind == SHARE_OF_JOB)
        return text_of("job %llu", (unsigned long long)share->id);
    if (share->kind != SHARE_OF_HOST)
        return text_of("hosts in no job");
    const struct node *node = fabric_node(fabric, share->id);
    if (!node)
        return text_guid(share->id);
    return node_is_host(node) && !node_is_anonymous(node) ? node_host_name(node) : node_label(node);
}

static int rounded_percent(float part)
{
    return (int)lroundf(part * 100 / PERCENT_STEP) * PERCENT_STEP;
}

/* "job 1, job 2 and job 3" */
static struct text list_uncertain(const struct fabric *fabric, const struct share *shares,
                                  size_t count, size_t uncertain)
{
    struct text names = {0};
    size_t named = 0;
    for (size_t i = 0; i < count && named < MOST_NAMED; i++)
        if (shares[i].is_uncertain)
            text_join(&names, ++named == uncertain ? " and " : ", ",
                      share_owner_text(fabric, &shares[i]).s);
    if (uncertain > named)
        text_add(&names, " and others");
    return names;
}

struct text shares_text(const struct fabric *fabric, const struct share *shares, size_t count)
{
    struct text known = {0};
    float untold = 1;
    size_t listed = 0, named = 0, uncertain = 0;
    for (; listed < count && shares[listed].kind != SHARE_NONE; listed++) {
        const struct share *share = &shares[listed];
        uncertain += share->is_uncertain;
        if (share->is_uncertain || !rounded_percent(share->part) || named++ >= MOST_NAMED)
            continue;
        text_join(&known, ", ", share_owner_text(fabric, share).s);
        text_add(&known, " about %d%%", rounded_percent(share->part));
        untold -= share->part;
    }
    if (!uncertain && known.length && untold >= NOTABLE_REST)
        text_add(&known, ", and the rest from others");
    if (!uncertain)
        return known;
    struct text unknown = list_uncertain(fabric, shares, listed, uncertain);
    text_add(&unknown, ", in %s that the counters cannot tell",
             uncertain > 1 ? "shares" : "a share");
    if (!known.length)
        return text_of("it may come from %s", unknown.s);
    return text_of("%s; the rest may come from %s", known.s, unknown.s);
}

struct text shares_sentence(const struct fabric *fabric, const struct share shares[KEPT_SHARES],
                            bool is_rough)
{
    struct text list = shares_text(fabric, shares, KEPT_SHARES);
    if (!list.length)
        return list;
    return text_of(" Its traffic, %s: %s.",
                   is_rough ? "by a rough estimate without the forwarding tables" : "by estimate",
                   list.s);
}
