/* A host's action, from the rows of its links in all subnets. */
#include "core/base/u64_map.h"
#include "core/history/calendar.h"
#include "core/history/link_analysis.h"
#include "core/history/trend.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A reboot is no trouble, but this many are worth a line. */
enum { NOTABLE_REBOOTS = 3, LISTED_LINKS = 2 };

struct host_tally {
    const struct link_end *end;       /* any of its own */
    struct text faults;               /* of the links that are to be repaired */
    size_t links, to_repair, down;    /* of those that it has now */
    const struct link_analysis *last; /* the link whose trouble ended last */
    const struct link_end *last_end;
    micros clean_since, now, last_reboot;
    uint32_t reboots;
};

/* Any host can set its own name, so only these may go into a command. Slurm reads ALL as all. */
static bool is_plain_name(const char *name)
{
    for (const char *each = name; *each; each++) {
        bool is_alphanumeric = isascii(*each) && isalnum((unsigned char)*each);
        if (!is_alphanumeric && (each == name || !strchr("._-", *each)))
            return false;
    }
    struct text bare = text_of("%.*s", (int)strcspn(name, "."), name);
    return strcasecmp(bare.s, "all") != 0 && strcasecmp(bare.s, "localhost") != 0 &&
           strncmp(name, "0x", 2) != 0;
}

/* "mlx5_0", or "its link" where the adapter has no name of its own. */
static const char *adapter_name(const struct link_end *end)
{
    size_t length = strlen(end->host);
    bool has_name = !strncmp(end->label, end->host, length) && end->label[length] == ' ' &&
                    end->label[length + 1] != '#';
    return has_name ? end->label + length + 1 : "its link";
}

/* Adapters that still bear their maker's description are each a host of their own. */
static uint64_t host_key(const struct link_end *end)
{
    return strchr(end->host, ' ') ? end->key.guid : digest_of(end->host, strlen(end->host));
}

static void add_link(struct host_tally *tally, const struct link_analysis *analysis,
                     const struct link_end *end)
{
    const struct link_row *row = &analysis->row;
    if (!row->link->retired) {
        tally->links++;
        tally->down += row->is_down;
        tally->now = tally->now ? MIN(tally->now, analysis->now) : analysis->now;
    }
    if (row->action == LINK_REPAIR && tally->to_repair++ < LISTED_LINKS)
        text_join(&tally->faults, "; ", text_of("%s %s", adapter_name(end), row->brief).s);
    if (!analysis->all.last)
        return;
    micros clean_since = MAX(analysis->all.last->until, row->replaced);
    if (clean_since >= tally->clean_since) {
        tally->clean_since = clean_since;
        tally->last = analysis;
        tally->last_end = end;
    }
}

static struct text drain_reason(const struct host_tally *tally)
{
    if (tally->links > 1 && tally->down == tally->links)
        return text_of("%s links are down",
                       tally->links == 2 ? "both" : text_of("all %zu", tally->links).s);
    struct text reason = tally->faults;
    if (tally->to_repair > LISTED_LINKS)
        text_add(&reason, "; and %zu more", tally->to_repair - LISTED_LINKS);
    return reason;
}

static struct text decide(struct host_row *row, const struct host_tally *tally,
                          const struct history_query *query)
{
    if (tally->to_repair) {
        row->action = HOST_DRAIN;
        return drain_reason(tally);
    }
    if (!tally->last) {
        row->action = HOST_NONE;
        return text_of("rebooted %u times, last %s", tally->reboots,
                       when_text(query, tally->last_reboot).s);
    }
    micros clean = tally->now - tally->clean_since;
    bool is_stale = query->until - tally->now >= CLEAN_TIME;
    row->clean_since = tally->clean_since;
    row->action = clean >= CLEAN_TIME && !is_stale ? HOST_RETURN : HOST_WATCH;
    struct text reason = text_of("%s %s; clean for %s", adapter_name(tally->last_end),
                                 link_past_text(tally->last).s, span_text(clean).s);
    if (is_stale)
        text_add(&reason, " when last watched, %s ago", span_text(query->until - tally->now).s);
    else if (row->action == HOST_WATCH)
        text_add(&reason, ", and it can return after 24 h");
    return reason;
}

/* Each subnet sees the same reboot, so a host has had as many as the subnet that saw the most. */
static void count_reboots(const struct u64_map *tallies, const struct history_records *records,
                          micros since)
{
    struct u64_map counts = {0};
    FOR_EACH (reboot, &records->reboots) {
        uint64_t key = digest_of(reboot->host, strlen(reboot->host));
        struct host_tally *tally = u64_map_get(tallies, key);
        if (!tally || reboot->until < since)
            continue;
        uint32_t *count = u64_map_get(&counts, key);
        if (!count) {
            count = NEW(uint32_t);
            u64_map_put(&counts, key, count);
        }
        ++*count;
        tally->reboots = MAX(tally->reboots, *count);
        tally->last_reboot = MAX(tally->last_reboot, reboot->since);
    }
    u64_map_free_with_values(&counts);
}

static void tally_links(struct u64_map *tallies, const link_analysis_list *analyses)
{
    FOR_EACH (analysis, analyses) {
        for (int side = 0; side < 2; side++) {
            const struct link_end *end = &analysis->row.link->ends[side];
            if (!end->host[0] || !analysis->is_listed[side])
                continue;
            struct host_tally *tally = u64_map_get(tallies, host_key(end));
            if (!tally) {
                tally = NEW(struct host_tally);
                tally->end = end;
                u64_map_put(tallies, host_key(end), tally);
            }
            add_link(tally, analysis, end);
        }
    }
}

static int by_action(const void *left, const void *right)
{
    const struct host_row *a = left, *b = right;
    if (a->action != b->action)
        return (int)a->action - (int)b->action;
    return strverscmp(a->name, b->name);
}

void add_host_rows(struct assessment *assessment, const link_analysis_list *analyses,
                   const struct history_records *subnets, size_t subnet_count,
                   const struct history_query *query)
{
    struct u64_map tallies = {0};
    tally_links(&tallies, analyses);
    for (size_t i = 0; i < subnet_count; i++)
        count_reboots(&tallies, &subnets[i], query->since);
    for (size_t i = 0; i < tallies.capacity; i++) {
        const struct host_tally *tally = tallies.slots[i].value;
        if (!tally || !tally->links ||
            !(tally->to_repair || tally->last || tally->reboots >= NOTABLE_REBOOTS))
            continue;
        const struct link_end *end = tally->end;
        struct host_row row = {strchr(end->host, ' ') ? end->label : end->host, end->rack,
                               .is_named = is_plain_name(end->host), .reboots = tally->reboots};
        row.reason = copy_of_text(decide(&row, tally, query));
        assessment->host_totals[row.action]++;
        VECTOR_ADD(&assessment->hosts, row);
    }
    u64_map_free_with_values(&tallies);
    if (assessment->hosts.count)
        qsort(assessment->hosts.items, assessment->hosts.count, sizeof(struct host_row), by_action);
}
