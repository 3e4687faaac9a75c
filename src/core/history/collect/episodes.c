/* Follows each alarm on a link from its start to its end. */
#include "core/findings/findings.h"
#include "core/history/collect/state.h"

#include <stdlib.h>

/* A busy fabric is not a broken one, and would fill the history. */
#define BUSY_FINDINGS (KIND(CONGESTED) | KIND(OVERSUBSCRIBED) | KIND(STRAGGLER))
/* An alarm that is back within this time, or so many sweeps after a restart, has not ended. */
#define PAUSE MINUTE
enum { PAUSE_SWEEPS = 15 };

static uint64_t key_of(const struct tracked_link *link, const struct episode_record *record)
{
    return DIGEST((uintptr_t)link, record->kind, (uint64_t)record->end);
}

static struct open_episode *add_episode(struct collector *collector, struct tracked_link *link,
                                        const struct episode_record *record)
{
    struct open_episode *episode = NEW(struct open_episode);
    *episode = (struct open_episode){link, *record, collector->sweeps, collector->watched.until};
    VECTOR_ADD(&collector->episodes, episode);
    u64_map_put(&collector->episodes_by_key, key_of(link, record), episode);
    return episode;
}

void episodes_restore(struct collector *collector, struct tracked_link *link,
                      const struct episode_record *record)
{
    add_episode(collector, link, record);
}

static void note_alarm(struct collector *collector, const struct finding *finding)
{
    const struct port *port = finding_place(finding);
    /* Only the reference knows where a link that has never been up should lead. */
    if (!port->peer && finding->reference_port)
        port = finding->reference_port;
    struct tracked_link *link = tracked_link_of(collector, port);
    micros now = collector_now(collector), since = finding_since_wall(collector->fabric, finding);
    struct episode_record record = {since ? MIN(since, now) : now, 0, finding->kind, SEVERITY_INFO,
                                    EITHER_END};
    if (!kind_is(finding->kind, ON_LINK))
        record.end = tracked_link_end(link, port);
    struct open_episode *episode = u64_map_get(&collector->episodes_by_key, key_of(link, &record));
    if (!episode)
        episode = add_episode(collector, link, &record);
    if (!link->description)
        tracked_link_describe(collector, link, port);
    episode->sweep = collector->sweeps;
    episode->last_seen = now;
    if (episode->record.until == NEVER && finding->severity <= episode->record.severity)
        return;
    episode->record.until = NEVER;
    episode->record.severity = MAX(episode->record.severity, finding->severity);
    episode->is_changed = collector->has_news = true;
}

static bool is_remembered(const struct finding *finding)
{
    const struct port *place = finding_place(finding);
    return finding->severity > SEVERITY_INFO && !finding->ended && !finding->silenced && place &&
           place->number && !(FINDING_BIT(finding->kind) & BUSY_FINDINGS);
}

/* The hosts of a switch that is lost cannot be seen to have lost their links. */
static void note_lost_switch(struct collector *collector, const struct node *node)
{
    FOR_EACH_PORT (port, node)
        if (port->peer && !port->is_later_plane)
            faults_note_found_down(collector, tracked_link_of(collector, port));
}

void episodes_follow(struct collector *collector)
{
    /* A run's first sweep has no interval, and so cannot show what holds. */
    if (collector->fabric->sweeps < 2)
        return;
    FOR_EACH (finding, &collector->fabric->findings) {
        if (is_remembered(finding))
            note_alarm(collector, finding);
        if (finding->kind == FINDING_SWITCH_LOST && finding->port)
            note_lost_switch(collector, finding->port->node);
    }
    FOR_EACH (each, &collector->episodes) {
        struct open_episode *episode = *each;
        if (episode->sweep == collector->sweeps || episode->record.until != NEVER)
            continue;
        /* Of an alarm that a gap has ended, only its last sighting is known. */
        bool was_watched = episode->last_seen >= collector->watched.since;
        episode->record.until = was_watched ? collector_now(collector) : episode->last_seen;
        episode->is_changed = collector->has_news = true;
    }
}

static bool is_over(const struct collector *collector, const struct open_episode *episode)
{
    if (episode->record.until == NEVER)
        return false;
    if (episode->last_seen < collector->watched.since)
        return collector->sweeps > episode->sweep + PAUSE_SWEEPS;
    return llabs(collector_now(collector) - episode->record.until) >= PAUSE;
}

void episodes_flush(struct collector *collector)
{
    size_t kept = 0;
    FOR_EACH (each, &collector->episodes) {
        struct open_episode *episode = *each;
        struct entry entry = {ENTRY_EPISODE, episode->link->id, .episode = episode->record};
        entry.episode.until = collector_until(collector, entry.episode.since, entry.episode.until);
        if (episode->is_changed || (collector->is_of_past && episode->record.until == NEVER))
            collector_put(collector, &entry);
        episode->is_changed = false;
        if (is_over(collector, episode))
            free(episode);
        else
            collector->episodes.items[kept++] = episode;
    }
    if (kept == collector->episodes.count)
        return;
    collector->episodes.count = kept;
    u64_map_free(&collector->episodes_by_key);
    FOR_EACH (episode, &collector->episodes)
        u64_map_put(&collector->episodes_by_key, key_of((*episode)->link, &(*episode)->record),
                    *episode);
}
