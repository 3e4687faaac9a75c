#include "ui/silence_text.h"

#include "core/findings/silencing.h"
#include "core/model/names.h"
#include "ui/format.h"
#include "ui/presenter.h"

enum { MOST_LINES = 10 };

struct text silence_until_text(micros end)
{
    if (end == NEVER)
        return text_of("with no end");
    return text_of("until %s", format_wall(end, WITH_DATE).s);
}

struct text silence_label(const struct fabric *fabric, const struct silence *silence)
{
    const struct silence_matcher *matcher = &silence->matcher;
    const struct node *node = matcher->guid ? fabric_node(fabric, matcher->guid) : NULL;
    if (!node)
        return silence_place_text(matcher);
    const struct port *port = matcher->port ? node_port(node, matcher->port) : NULL;
    if (matcher->port && !port)
        return text_of("%s/%d", node_label(node).s, matcher->port);
    return port ? port_label(port) : node_label(node);
}

const rule_match_list *view_state_rule_matches(const struct view_state *view_state)
{
    static const rule_match_list none;
    const struct subnet_view *subnet = view_state->subnet;
    return subnet && subnet->index == 0 ? &subnet->display->rule_matches : &none;
}

void unmatched_rules_print(const struct view_state *view_state, struct page *page)
{
    size_t count = 0;
    FOR_EACH (note, view_state_rule_matches(view_state)) {
        if (note->match != RULE_UNMATCHED || ++count > MOST_LINES)
            continue;
        page_line(page);
        page_wrap(page, STYLE_WARNING, rule_unmatched_text(note).s);
    }
    if (count <= MOST_LINES)
        return;
    page_line(page);
    page_put(page, STYLE_WARNING, "The same holds for %s; --format json lists them.",
             text_count(count - MOST_LINES, "more rule").s);
}
