/* Reports what a subnet manager's log says, by place, and the time that the log covers. */
#include "core/findings/rules/rules.h"
#include "core/model/log_places.h"

#include <math.h>
#include <stdlib.h>

#define CABLE_ADVICE "Clean and reseat the cable; if that does not help, replace it."
#define PEER_ADVICE                                                                           \
    "If that node was not restarting, it is hung, needs an M_Key or has a bad cable. A live " \
    "run shows whether it answers now."

static const struct event_words {
    enum severity severity;
    enum severity if_unmended; /* 0 for an event that the log never takes back */
    const char *subject;       /* if the log gives no place */
    const char *verb, *brief, *advice;
} words[LOG_EVENT_COUNT] = {
    [LOG_LINK_DOWN] = {SEVERITY_WARNING, SEVERITY_WARNING, "A link", "went down", "went down",
                       "If no reboot explains that, clean and reseat the cable, or replace it."},
    [LOG_PORT_REMOVED] = {SEVERITY_WARNING, SEVERITY_WARNING, "A port", "dropped out of the subnet",
                          "dropped out",
                          "If no reboot explains that, check its cable and its kernel log."},
    [LOG_TRAP_128] = {SEVERITY_WARNING, 0, "A switch", "reported a link change (trap 128)",
                      "link change",
                      "The trap names no port. The switch's LinkDownedCounter totals show which it "
                      "was: run ibfabtop on the fabric, or load the output of ibqueryerrors."},
    [LOG_TRAP_129] = {SEVERITY_ERROR, 0, "A port", "reported too many link errors (trap 129)",
                      "link errors", CABLE_ADVICE},
    [LOG_TRAP_130] = {SEVERITY_ERROR, 0, "A port", "reported buffer overruns (trap 130)",
                      "buffer overruns", CABLE_ADVICE},
    [LOG_TRAP_131] = {SEVERITY_WARNING, 0, "A port", "reported a flow control timeout (trap 131)",
                      "flow control timeout",
                      "Its peer stopped sending credits. Look for a hung node or a bad cable "
                      "there, and check that both ends have the same OperVLs."},
    [LOG_KEY_TRAP] = {SEVERITY_INFO, 0, "A port", "reported a wrong key (traps 256 to 259)",
                      "wrong key",
                      "Some sender lacks its M_Key, P_Key or Q_Key. The log's lines name it."},
    [LOG_TIMEOUT] = {SEVERITY_WARNING, 0, "A node", "timed out", "timed out", PEER_ADVICE},
    [LOG_UNKNOWN_PEER] = {SEVERITY_WARNING, 0, "A node", "had a link and gave no answer",
                          "gave no answer", PEER_ADVICE},
    [LOG_JOIN_REFUSED] = {SEVERITY_WARNING, 0, "A port", "failed to join a multicast group",
                          "multicast join failed",
                          "Its link may be below the group's rate or MTU, or it may be outside "
                          "the group's partition. Compare it with partitions.conf."},
    [LOG_GROUP_ABSENT] = {SEVERITY_WARNING, 0, "A port",
                          "failed to join a multicast group that does not exist",
                          "multicast join failed",
                          "For IPoIB's broadcast group, partitions.conf must give that P_Key the "
                          "flag ipoib."},
    [LOG_SM_PORT_DOWN] = {SEVERITY_WARNING, SEVERITY_ERROR, "The subnet manager",
                          "found its own port down", "SM's port down",
                          "Run ibstat on the subnet manager's host, and check that port's cable."},
    [LOG_SETUP_FAILED] = {SEVERITY_WARNING, SEVERITY_ERROR, "The subnet manager",
                          "failed to set up the subnet", "subnet not set up",
                          "The errors just before that line of the log name the node at fault."},
    [LOG_DUPLICATE_GUID] = {SEVERITY_ERROR, 0, "The subnet manager", "found a duplicate GUID",
                            "duplicate GUID",
                            "Unless a cable was moved during a sweep, give one of the two nodes "
                            "another GUID. The log has the paths to both."},
    [LOG_OTHER_ERROR] = {SEVERITY_WARNING, 0, "The subnet manager", "logged", "",
                         "Search the log for that error to read all of it."},
    [LOG_SM_EXITED] = {SEVERITY_INFO, SEVERITY_INFO, "The subnet manager", "was stopped",
                       "SM stopped", "sminfo shows whether a subnet manager runs now."},
};

struct log_evidence {
    struct log_tally tally;
    struct port_key found; /* GUID 0 if the fabric lacks the place */
    uint32_t entry;        /* the index of one in the fabric's `log`, which has the names */
    bool is_foreign;
};

/* Several paths may lead to one port, and several logs may tell of it. */
static uint64_t sum_key(enum log_event event, const struct log_entry *entry, struct port_key found)
{
    const struct log_place *place = &entry->place;
    if (found.guid)
        return DIGEST(event, entry->code, found.guid, found.port);
    if (place->is_start)
        return DIGEST(event, digest_of(place->path.exit, place->path.hops));
    return DIGEST(event, entry->code, place->guid ? place->guid : place->lid, place->port);
}

static struct u64_map sum_entries(const struct log_finder *finder)
{
    const struct fabric *fabric = finder->fabric;
    struct u64_map sums = {0};
    for (size_t i = 0; i < fabric->log.count; i++) {
        const struct log_entry *entry = &fabric->log.items[i];
        if (entry->event == LOG_PERIOD)
            continue;
        struct found_place place = log_find(finder, &entry->place);
        struct port_key found = {place.node ? place.node->guid : 0, place.port};
        uint64_t key = sum_key(entry->event, entry, found);
        struct log_evidence *sum = u64_map_get(&sums, key);
        if (!sum) {
            sum = duplicate(&(struct log_evidence){.found = found, .entry = i}, sizeof *sum);
            u64_map_put(&sums, key, sum);
        }
        log_tally_add(&sum->tally, &entry->tally);
    }
    return sums;
}

static bool is_unmended(enum log_event event, const struct log_tally *tally)
{
    return words[event].if_unmended && tally->recovered <= tally->last;
}

static enum severity severity_of(enum log_event event, const struct log_tally *tally)
{
    if (is_unmended(event, tally) && event != LOG_SM_EXITED)
        return words[event].if_unmended;
    return tally->harmless < tally->count ? words[event].severity : SEVERITY_INFO;
}

static bool is_worth_telling(const struct u64_map *sums, const struct log_entry *entry,
                             const struct log_evidence *sum)
{
    if (entry->event == LOG_SM_EXITED && !is_unmended(entry->event, &sum->tally))
        return false;
    if (entry->event == LOG_UNKNOWN_PEER &&
        u64_map_get(sums, sum_key(LOG_TIMEOUT, entry, sum->found)))
        return false;
    return sum->tally.count;
}

static void add_finding(struct diagnosis *diagnosis, const struct log_finder *finder, uint64_t key,
                        const struct log_evidence *sum)
{
    const struct log_entry *entry = &finder->fabric->log.items[sum->entry];
    const struct port *port = fabric_port(finder->fabric, sum->found);
    struct finding *finding =
        diagnosis_add(diagnosis, FINDING_SM_LOG, severity_of(entry->event, &sum->tally), port);
    finding->instance = port ? (uint32_t)entry->code << 8 | entry->event : (uint32_t)(key >> 32);
    finding->related_port = log_guess(finder, &entry->place);
    /* One outage that is over may be a reboot, and ranks below what lasts or comes again. */
    float weight =
        log10f(1 + (float)(sum->tally.count - MIN(sum->tally.harmless, sum->tally.count)));
    finding->impact *= is_unmended(entry->event, &sum->tally) ? weight + 0.5F : weight;
    PUT_EVIDENCE(finding, *sum);
}

static void find_logged(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    if (!fabric->log.count)
        return;
    struct log_finder finder = log_finder_of(fabric);
    struct u64_map sums = sum_entries(&finder);
    for (const struct u64_slot *slot = sums.slots; slot && slot < sums.slots + sums.capacity;
         slot++) {
        const struct log_evidence *sum = slot->value;
        if (sum && is_worth_telling(&sums, &fabric->log.items[sum->entry], sum))
            add_finding(diagnosis, &finder, slot->key, sum);
    }
    PUT_EVIDENCE(diagnosis_add(diagnosis, FINDING_LOG_PERIOD, SEVERITY_INFO, NULL),
                 (struct log_evidence){fabric_log_period(fabric), .is_foreign = finder.is_foreign});
    u64_map_free_with_values(&sums);
    log_finder_release(&finder);
}

const struct rule sm_log_rule = {.find = find_logged};

/* It is empty if the log gives no place. */
static struct text logged_node_text(const struct fabric *fabric, const struct log_entry *entry)
{
    const struct log_place *place = &entry->place;
    const char *mapped = u64_map_get(&fabric->policy->names, place->guid);
    if (mapped)
        return text_of("%s", mapped);
    if (entry->name[0])
        return description_short_name(entry->name);
    if (place->lid)
        return text_of("LID %u", place->lid);
    return place->guid ? text_guid(place->guid) : (struct text){0};
}

static struct text place_text(const struct fabric *fabric, const struct finding *finding,
                              const struct log_entry *entry)
{
    struct port_key found = EVIDENCE(finding, struct log_evidence).found;
    const struct node *node = fabric_node(fabric, found.guid);
    if (finding->port)
        return port_label(finding->port);
    if (!node && entry->place.is_start)
        return text_of("path %s", path_text(&entry->place.path).s);
    struct text text = node ? node_label(node) : logged_node_text(fabric, entry);
    unsigned port = node ? found.port : entry->place.port;
    if (text.length && port)
        text_add(&text, "/%u", port);
    return text;
}

static struct text subject_text(const struct finding *finding, const struct log_entry *entry,
                                const char *where)
{
    const struct log_place *place = &entry->place;
    bool is_found = EVIDENCE(finding, struct log_evidence).found.guid;
    bool is_of_peer = entry->event == LOG_UNKNOWN_PEER ||
                      (entry->event == LOG_TIMEOUT && (place->is_start || place->port));
    if (!*where)
        return text_of("%s", words[entry->event].subject);
    if (place->is_start && !is_found)
        return text_of("The node at direct %s", where);
    if (is_of_peer) {
        struct text text = finding->peer
                               ? text_of("%s behind %s", port_label(finding->peer).s, where)
                               : text_of("%s: the node behind it", where);
        if (place->path.hops)
            text_add(&text, " (direct path %s)", path_text(&place->path).s);
        return text;
    }
    if (finding->port)
        return finding_link(finding);
    /* Descriptions repeat and LIDs change, so the GUID is what finds the node. */
    if (!is_found && place->guid && (entry->name[0] || place->lid))
        return text_of("%s (%s)", where, text_guid(place->guid).s);
    return text_of("%s", where);
}

static struct text times_text(uint64_t count)
{
    return count == 1 ? text_of("once") : text_of("%s times", text_grouped(count).s);
}

static void explain_outcome(const struct log_entry *entry, const struct log_tally *tally,
                            struct explanation *out)
{
    bool is_harmless = tally->harmless >= tally->count;
    if (words[entry->event].if_unmended)
        text_add(&out->what, is_unmended(entry->event, tally) ? " The log shows no recovery."
                                                              : " It recovered.");
    if (entry->event == LOG_TRAP_128 && tally->harmless && !is_harmless)
        text_add(&out->what, " The log gives no cause for %s of them.",
                 text_grouped(tally->count - tally->harmless).s);
    if (!is_harmless || is_unmended(entry->event, tally))
        return;
    if (entry->event == LOG_TRAP_128)
        out->next =
            text_of("No action is needed: a start-up, or ports that came or went, explain that.");
    else if (entry->event == LOG_GROUP_ABSENT)
        out->next =
            text_of("No action is needed: IPoIB asks for such a group when it has no listener.");
    else if (entry->event == LOG_OTHER_ERROR)
        out->next = text_of("Usually no action is needed: healthy fabrics log that too.");
    else
        out->next = text_of("No action is needed: that was while the subnet manager started.");
}

static void explain_guess(const struct fabric *fabric, const struct finding *finding,
                          struct explanation *out)
{
    const struct node *start = fabric_node(fabric, fabric->origin.walked_from);
    if (finding->related_port && start)
        text_add(&out->what,
                 " If the subnet manager runs on %s, where the topology was made, the path ends "
                 "at %s.",
                 node_label(start).s, cable_label(finding->related_port).s);
    text_add(&out->next, " The path starts at the subnet manager's port. To name it, load a "
                         "topology that has it, and a log with the manager's start-up lines.");
}

void explain_sm_log(const struct fabric *fabric, const struct finding *finding,
                    struct explanation *out)
{
    static const struct log_entry forgotten = {LOG_OTHER_ERROR};
    struct log_evidence sum = EVIDENCE(finding, struct log_evidence);
    const struct log_entry *entry =
        sum.entry < fabric->log.count ? &fabric->log.items[sum.entry] : &forgotten;
    const struct event_words *said = &words[entry->event];
    struct text where = place_text(fabric, finding, entry), when = log_times_text(&sum.tally);
    struct text verb = text_of("%s", said->verb), brief = text_of("%s", said->brief);
    if (entry->event == LOG_OTHER_ERROR) {
        brief = entry->code ? text_of("ERR %04X", entry->code) : text_of("an error");
        text_join(&verb, " ", brief.s);
    }
    if (entry->detail[0])
        text_add(&verb, " (%s)", entry->detail);

    text_add(&out->what, "%s %s %s%s%s (SM's log).", subject_text(finding, entry, where.s).s,
             verb.s, times_text(sum.tally.count).s, when.length ? ", " : "", when.s);
    out->next = text_of("%s", said->advice);
    explain_outcome(entry, &sum.tally, out);
    if (entry->place.is_start && !sum.found.guid)
        explain_guess(fabric, finding, out);
    out->where = where.length ? where : text_of("the SM's log");
    out->brief = text_of("%s, %s", brief.s, times_text(sum.tally.count).s);
    out->impact = finding_far_end(finding);
}

void explain_log_period(const struct fabric *fabric, const struct finding *finding,
                        struct explanation *out)
{
    struct log_evidence period = EVIDENCE(finding, struct log_evidence);
    struct text when = log_times_text(&period.tally);
    out->where = text_of("the SM's log");
    out->brief = when.length ? when : text_of("it has no times");
    text_add(&out->what, "The SM's log has %s message%s, %s.", text_grouped(period.tally.count).s,
             period.tally.count == 1 ? "" : "s", when.length ? when.s : "with no times");
    if (period.is_foreign)
        text_add(&out->what, " It seems to come from another fabric than the other files, so "
                             "their names are not used.");
    text_add(&out->next, "A log shows no counters or link rates, and nothing outside that period.");
    if (!fabric->counts.links)
        text_add(&out->next, " To name its LIDs and paths, also load the output of ibnetdiscover.");
}
