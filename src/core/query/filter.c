#include "core/query/filter.h"

#include "core/model/host.h"
#include "core/query/pattern_limits.h"

#include <stdlib.h>
#include <string.h>

static bool has_guid(const struct node *node, const char *digits)
{
    if (strcasestr(text_guid(node->guid).s, digits))
        return true;
    for (int number = 1; !node_is_switch(node) && number < node->port_slots; number++)
        if (node->ports[number] && node->ports[number]->info.guid &&
            strcasestr(text_guid(node->ports[number]->info.guid).s, digits))
            return true;
    return false;
}

static bool mentions(const struct node *node, const char *text)
{
    if (strcasestr(node->name, text) ||
        (strcmp(node->name, node->description) != 0 && strcasestr(node->description, text)))
        return true;
    /* A short number is more likely part of a name than of a GUID. */
    bool could_be_guid = strlen(text) >= 6 && !text[strspn(text, "0123456789abcdefABCDEFxX")];
    return could_be_guid && has_guid(node, text);
}

static bool has_lid(const struct node *node, uint64_t lid)
{
    for (int number = 0;
         number < (node_is_switch(node) ? MIN(node->port_slots, 1) : node->port_slots); number++) {
        const struct port *port = node->ports[number];
        if (port && port_lid(port) && lid - port_lid(port) < 1U << (port->info.lmc & 7))
            return true;
    }
    return false;
}

bool filter_matches(const struct filter *filter, const struct node *node)
{
    switch (filter->sense) {
    case BY_LID_NUMBER:
        return has_lid(node, filter->lid);
    case BY_HOST_LIST:
        return host_matcher_has_node(&filter->hosts, node);
    case BY_PATTERN:
        return regexec(filter->pattern, node->name, 0, NULL, 0) == 0;
    default:
        return mentions(node, filter->text);
    }
}

/* False if the text cannot be meant in that sense. */
static bool prepare(struct filter *filter)
{
    const char *text = filter->text;
    struct text error;
    regex_t pattern;
    switch (filter->sense) {
    case BY_LID_NUMBER:
        return parse_unsigned(
            strncasecmp(text, "lid", 3) ? text : text + 3 + strspn(text + 3, " :="), &filter->lid);
    case BY_HOST_LIST:
        return strpbrk(text, "[,") && host_matcher_parse(&filter->hosts, text, &error);
    case BY_PATTERN:
        if (strpbrk(text, "^$.*+?|([\\") && pattern_is_within_limits(text, &error) &&
            regcomp(&pattern, text, REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0)
            filter->pattern = duplicate(&pattern, sizeof pattern);
        return filter->pattern;
    default:
        return true;
    }
}

bool filter_check(const char *typed, struct text *error)
{
    if (strlen(typed) >= NAME_SIZE)
        return fail_with(error, "it is longer than the limit of %d bytes", NAME_SIZE - 1);
    return pattern_is_within_limits(typed, error);
}

struct search {
    const struct fabric *fabric;
    void (*matched)(void *context, const struct node *node);
    void *context;
};

static bool try_sense(struct filter *filter, enum filter_sense sense, const struct search *search)
{
    bool any = false;
    filter->sense = sense;
    if (!prepare(filter))
        return false;
    FOR_EACH (node, &search->fabric->nodes) {
        if ((size_t)(node - search->fabric->nodes.items) + PORTS_AHEAD <
            search->fabric->nodes.count)
            prefetch(node[PORTS_AHEAD], sizeof **node);
        if (filter_matches(filter, *node)) {
            search->matched(search->context, *node);
            any = true;
        }
    }
    return any;
}

void filter_apply(struct filter *filter, const char *typed, const struct fabric *fabric,
                  void (*matched)(void *context, const struct node *node), void *context)
{
    const struct search search = {fabric, matched, context};
    uint64_t port = 0;
    filter_release(filter);
    filter->is_negated = typed[0] == '!' && typed[1];
    text_copy(filter->text, sizeof filter->text, typed + (typed[0] == '!'));
    char *slash = strrchr(filter->text, '/');
    if (slash && (!slash[1] || parse_unsigned(slash + 1, &port)) && port <= MAX_PORT_NUMBER) {
        if (try_sense(filter, BY_TEXT, &search))
            return;
        *slash = '\0';
        filter->port = (int)port;
    }
    for (int sense = 0; sense < SENSE_COUNT; sense++)
        if (try_sense(filter, sense, &search))
            return;
    filter->sense = BY_TEXT;
}

void filter_release(struct filter *filter)
{
    if (filter->pattern)
        regfree(filter->pattern);
    free(filter->pattern);
    host_matcher_release(&filter->hosts);
    *filter = (struct filter){0};
}
