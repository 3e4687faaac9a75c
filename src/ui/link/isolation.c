#include "ui/link/isolation.h"

#include "core/query/isolation_text.h"

/* A command is copied from the screen, so it gives up its indent before it is broken. */
static void print_command(const struct text *command, int indent, struct page *page)
{
    page_line(page);
    page_pad(page, CLAMP(page->width - (int)command->length, 0, indent + 2));
    page_wrap(page, STYLE_STRONG, command->s);
}

static void print_commands(const struct fabric *fabric, const struct isolation *isolation,
                           enum port_command command, int indent, struct page *page)
{
    FOR_EACH_PLANE (plane, isolation->end) {
        struct text line = isolation_command(fabric, isolation, plane, command);
        print_command(&line, indent, page);
    }
}

void isolation_print(const struct fabric *fabric, const struct finding *finding, int indent,
                     struct page *page)
{
    static const enum style styles[] = {[ISOLATION_SAFE] = STYLE_GOOD,
                                        [ISOLATION_RISKY] = STYLE_WARNING,
                                        [ISOLATION_CUTS_OFF] = STYLE_BAD,
                                        [ISOLATION_DONE] = STYLE_PLAIN};
    if (!finding_calls_for_isolation(finding))
        return;
    struct isolation isolation = isolation_of(fabric, finding->port);
    page_line(page);
    page_pad(page, indent);
    page_wrap(page, styles[isolation.verdict], isolation_sentence(&isolation).s);
    page_line(page);
    page_pad(page, indent);
    page_wrap(page, STYLE_PLAIN, isolation_instruction(fabric, &isolation).s);
    if (isolation.verdict != ISOLATION_DONE)
        print_commands(fabric, &isolation, COMMAND_DISABLE, indent, page);
    print_commands(fabric, &isolation, COMMAND_ENABLE, indent, page);
}

static void put_commands(struct json *json, const char *key, const struct fabric *fabric,
                         const struct isolation *isolation, enum port_command command)
{
    json_begin_list(json, key);
    FOR_EACH_PLANE (plane, isolation->end)
        json_put(json, NULL, value_text(isolation_command(fabric, isolation, plane, command).s));
    json_end_list(json);
}

void isolation_put(struct json *json, const struct fabric *fabric, const struct finding *finding)
{
    if (!finding_calls_for_isolation(finding))
        return;
    struct isolation isolation = isolation_of(fabric, finding->port);
    json_begin_object(json, "isolation");
    json_put(json, "verdict", value_word(isolation_verdict_name(isolation.verdict)));
    json_put(json, "text", value_text(isolation_sentence(&isolation).s));
    json_put(json, "links_left", value_whole(isolation.remaining));
    json_put(json, "bad_links_left", value_whole(isolation.bad));
    json_put(json, "hosts_cut_off", value_whole(isolation.cut_hosts));
    json_put(json, "needs_m_key", value_bool(fabric->origin.has_m_keys));
    put_commands(json, "disable", fabric, &isolation, COMMAND_DISABLE);
    put_commands(json, "enable", fabric, &isolation, COMMAND_ENABLE);
    json_end_object(json);
}

bool isolation_is_repeated(const struct finding *finding)
{
    if (!finding_calls_for_isolation(finding))
        return false;
    for (const struct finding *earlier = finding_primary(finding); earlier < finding; earlier++)
        if (finding_calls_for_isolation(earlier) &&
            (share_a_cable_end(earlier->port, finding->port) ||
             share_a_cable_end(earlier->port, finding->port->peer)))
            return true;
    return false;
}
