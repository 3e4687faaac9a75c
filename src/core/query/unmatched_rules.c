#include "core/query/unmatched_rules.h"

#include "core/findings/silencing.h"
#include "core/model/host.h"
#include "core/model/names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* A maker gives out GUIDs in order, so those of one delivery differ only in these bits. */
enum { DELIVERY_BITS = 16 };

typedef void node_visitor(void *context, const struct node *node);

/* The nodes of a reference exist too, though they may be down. */
static void visit_nodes(const struct rule_scope *scope, node_visitor *visit, void *context)
{
    for (size_t i = 0; i < scope->count; i++)
        for (const struct fabric *each = scope->fabrics[i]; each; each = each->reference)
            FOR_EACH (node, &each->nodes)
                visit(context, *node);
}

struct search {
    const struct silence_matcher *matcher;
    const struct node *named; /* It has the name, though perhaps not the port. */
    bool has_port;
};

static void search_node(void *context, const struct node *node)
{
    struct search *search = context;
    const struct silence_matcher *matcher = search->matcher;
    for (int number = 0; number < node->port_slots && !search->has_port; number++) {
        const struct port *port = node->ports[number];
        if (port && silence_names_node(matcher, port)) {
            search->named = node;
            search->has_port = matcher->port <= node->info.port_count || !node->info.port_count ||
                               node_port(node, matcher->port);
        }
        /* Only an adapter's ports have GUIDs of their own. */
        if (port && (!matcher->guid || node_is_switch(node)))
            return;
    }
}

/* Takes out the punctuation and the leading zeros. Each number ends in a dot, to keep two apart. */
static struct text bare_name(const char *name)
{
    struct text bare = {0};
    bool is_in_number = false;
    for (const unsigned char *at = (const unsigned char *)name;
         *at && bare.length + 2 < sizeof bare.s; at++) {
        if (*at == '0' && !is_in_number && isdigit(at[1]))
            continue;
        is_in_number = isdigit(*at);
        if (isalnum(*at))
            bare.s[bare.length++] = (char)tolower(*at);
        if (is_in_number && !isdigit(at[1]))
            bare.s[bare.length++] = '.';
    }
    return bare;
}

/* Names of one series differ only in their digits, as gpu017 and gpu018 do. */
static bool is_same_series(const char *a, const char *b)
{
    for (; *a && *b; a++, b++)
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b) &&
            !(isdigit((unsigned char)*a) && isdigit((unsigned char)*b)))
            return false;
    return *a == *b;
}

static double digits_value(const char *name)
{
    double value = 0;
    for (; *name; name++)
        if (isdigit((unsigned char)*name))
            value = value * 10 + (*name - '0');
    return value;
}

/* How a name that no node has compares with those that they have. */
struct likeness {
    struct text wanted, bare, nearest;
    size_t distance; /* It is 0 if they differ only in zeros and punctuation. */
    size_t series_count;
    double series_least, series_most;
};

static void compare_name(struct likeness *likeness, const char *name)
{
    size_t distance = 0;
    if (strcmp(bare_name(name).s, likeness->bare.s) != 0)
        distance = 1 + text_distance(likeness->wanted.s, name);
    if (distance < likeness->distance ||
        (distance == likeness->distance && strcmp(name, likeness->nearest.s) < 0)) {
        likeness->distance = distance;
        likeness->nearest = text_of("%s", name);
    }
    if (!is_same_series(likeness->wanted.s, name))
        return;
    likeness->series_count++;
    likeness->series_least = fmin(likeness->series_least, digits_value(name));
    likeness->series_most = fmax(likeness->series_most, digits_value(name));
}

static void compare_node(void *context, const struct node *node)
{
    struct likeness *likeness = context;
    if (!node_is_host(node) || strchr(likeness->wanted.s, ' ') || node_is_anonymous(node)) {
        compare_name(likeness, chassis_label(node).s);
        return;
    }
    if (node->host && node->host->adapters != node)
        return;
    struct text host = node_host_name(node);
    if (!strchr(likeness->wanted.s, '.'))
        host.s[strcspn(host.s, ".")] = '\0';
    compare_name(likeness, host.s);
}

/* A host list is compared by its first name: gpu017 for gpu[017-020]. */
static struct text first_name(const struct silence_matcher *matcher)
{
    struct text name = {0};
    if (!matcher->hosts.terms)
        return text_of("%s", matcher->what);
    for (const char *at = matcher->what; *at && *at != ','; at++) {
        if (*at != '[') {
            text_add(&name, "%c", *at);
            continue;
        }
        text_add(&name, "%.*s", (int)strspn(at + 1, DIGITS), at + 1);
        if (!(at = strchr(at, ']')))
            break;
    }
    return name;
}

/* A gap in a series, or a little beyond its ends, is a node that is down rather than a slip. */
static bool fits_series(const struct likeness *likeness)
{
    double number = digits_value(likeness->wanted.s);
    double slack = 1 + floor((double)likeness->series_count / 4);
    return likeness->series_count && number >= likeness->series_least - slack &&
           number <= likeness->series_most + slack;
}

/* Another tool's file may hold any part of a fabric. */
static bool sees_whole_fabric(const struct rule_scope *scope)
{
    for (size_t i = 0; i < scope->count; i++) {
        const struct fabric *fabric = scope->fabrics[i];
        if (!fabric->counts.links || source_traits(fabric)->is_imported)
            return false;
        FOR_EACH (finding, &fabric->findings)
            if (finding->kind == FINDING_KEYS_NEEDED)
                return false;
    }
    return !scope->lacks_subnets;
}

/* Without a reference, nothing tells of a node that has been down since the start. */
static bool knows_absent_nodes(const struct rule_scope *scope)
{
    for (size_t i = 0; i < scope->count; i++)
        if (!scope->fabrics[i]->reference)
            return false;
    return true;
}

static enum rule_match judge_name(const struct rule_scope *scope,
                                  const struct silence_matcher *matcher, struct text *hint)
{
    struct likeness likeness = {first_name(matcher), .distance = SIZE_MAX, .series_least = INFINITY,
                                .series_most = -INFINITY};
    likeness.bare = bare_name(likeness.wanted.s);
    visit_nodes(scope, compare_node, &likeness);
    if (likeness.nearest.length)
        *hint = text_of("the nearest is %s", likeness.nearest.s);
    if (likeness.nearest.length && matcher->port)
        text_add(hint, "/%d", matcher->port);
    if (!likeness.distance)
        return RULE_UNMATCHED;
    bool may_be_down = fits_series(&likeness) && !knows_absent_nodes(scope);
    return may_be_down || !sees_whole_fabric(scope) ? RULE_UNSEEN : RULE_UNMATCHED;
}

struct delivery {
    uint64_t guid;
    bool is_seen;
};

static void compare_guid(void *context, const struct node *node)
{
    struct delivery *delivery = context;
    delivery->is_seen |= node->guid >> DELIVERY_BITS == delivery->guid >> DELIVERY_BITS;
}

/* The screen writes a GUID with a kind and a comment, and such a rule is no slip of the finger. */
static enum rule_match judge_guid(const struct rule_scope *scope, const struct silence *silence)
{
    struct delivery delivery = {silence->matcher.guid};
    visit_nodes(scope, compare_guid, &delivery);
    bool is_from_screen = silence->matcher.kind[0] && silence->reason[0];
    bool may_be_down = (delivery.is_seen || is_from_screen) && !knows_absent_nodes(scope);
    return may_be_down || !sees_whole_fabric(scope) ? RULE_UNSEEN : RULE_UNMATCHED;
}

static enum rule_match judge(const struct rule_scope *scope, const struct silence *silence,
                             struct text *hint)
{
    struct search search = {&silence->matcher};
    visit_nodes(scope, search_node, &search);
    if (search.has_port)
        return RULE_MATCHED;
    /* The rule may be for the switch's end of this host's link, or for any other host. */
    if (!source_traits(scope->fabrics[0])->sees_peers)
        return RULE_UNSEEN;
    if (search.named) {
        *hint = text_of("%s has %s", node_label(search.named).s,
                        text_count(search.named->info.port_count, "port").s);
        return RULE_UNMATCHED;
    }
    if (silence->matcher.guid)
        return judge_guid(scope, silence);
    return judge_name(scope, &silence->matcher, hint);
}

static bool needs_note(const struct fabric *fabric, const struct silence *silence)
{
    return !silence->matcher.is_by_key && strcmp(silence->matcher.what, "*") != 0 &&
           !silence_has_ended(fabric, silence);
}

static struct rule_match_note *find_note(const rule_match_list *notes, uint64_t place_id)
{
    size_t low = 0, high = notes->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (notes->items[middle].place_id == place_id)
            return &notes->items[middle];
        if (notes->items[middle].place_id < place_id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* The notes are kept in the order of their IDs. */
static struct rule_match_note *add_note(rule_match_list *notes,
                                        const struct silence_matcher *matcher)
{
    struct rule_match_note note = {silence_place_id(matcher), .match = RULE_UNSEEN};
    text_copy(note.place, sizeof note.place, silence_place_text(matcher).s);
    VECTOR_ADD(notes, note);
    size_t at = notes->count - 1;
    for (; at && notes->items[at - 1].place_id > note.place_id; at--)
        notes->items[at] = notes->items[at - 1];
    notes->items[at] = note;
    return &notes->items[at];
}

void rule_matches_prune(rule_match_list *notes, const struct fabric *fabric)
{
    struct u64_map named = {0};
    size_t kept = 0;
    if (fabric->policy->silences)
        FOR_EACH (silence, fabric->policy->silences)
            if (needs_note(fabric, silence))
                u64_map_put(&named, silence_place_id(&silence->matcher), silence);
    FOR_EACH (note, notes)
        if (u64_map_get(&named, note->place_id))
            notes->items[kept++] = *note;
    notes->count = kept;
    u64_map_free(&named);
}

static uint64_t layout_of(const struct rule_scope *scope)
{
    uint64_t layout = scope->lacks_subnets;
    for (size_t i = 0; i < scope->count; i++)
        layout = DIGEST(layout, fabric_layout(scope->fabrics[i]), !scope->fabrics[i]->reference);
    return layout;
}

const struct rule_match_note *rule_matches_step(rule_match_list *notes,
                                                const struct rule_scope *scope, size_t *next,
                                                bool *is_news)
{
    assert(scope->count);
    const struct fabric *first = scope->fabrics[0];
    const silence_list *silences = first->policy->silences;
    uint64_t layout = layout_of(scope);
    while (silences && *next < silences->count) {
        const struct silence *silence = &silences->items[(*next)++];
        if (!needs_note(first, silence))
            continue;
        struct rule_match_note *note = find_note(notes, silence_place_id(&silence->matcher));
        if (note && (note->match == RULE_MATCHED || note->layout == layout))
            continue;
        if (!note)
            note = add_note(notes, &silence->matcher);
        struct text hint = {0};
        enum rule_match match = judge(scope, silence, &hint);
        *is_news = match == RULE_UNMATCHED && note->match != RULE_UNMATCHED;
        note->match = match;
        note->layout = layout;
        text_copy(note->hint, sizeof note->hint, hint.s);
        return note;
    }
    return NULL;
}

const struct rule_match_note *rule_match_of(const rule_match_list *notes,
                                            const struct silence *silence)
{
    return find_note(notes, silence_place_id(&silence->matcher));
}

struct text rule_unmatched_text(const struct rule_match_note *note)
{
    return text_of("The ignore rule %s matches nothing%s%s.", note->place,
                   note->hint[0] ? "; " : "", note->hint);
}
