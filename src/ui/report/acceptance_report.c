#include "ui/report/acceptance_report.h"

#include "core/model/names.h"
#include "core/model/planes.h"
#include "ui/report/acceptance_words.h"
#include "ui/report/json_ports.h"

#include <stdlib.h>

enum { MOST_COLUMNS = 4, COLUMN_GAP = 2, MOST_VERSIONS_PRINTED = 40 };

/* The first row holds the headings. */
typedef VECTOR(struct text_row { struct text cells[MOST_COLUMNS]; }) text_rows;

static void add_row(text_rows *rows, const char *a, const char *b, const char *c, const char *d)
{
    VECTOR_ADD(rows, (struct text_row){
                         {text_of("%s", a), text_of("%s", b), text_of("%s", c), text_of("%s", d)}});
}

/* It prints nothing if there are only headings, and it frees the rows. */
static void print_rows(text_rows *rows, struct page *page)
{
    int widths[MOST_COLUMNS] = {0};
    FOR_EACH (row, rows)
        for (int column = 0; column < MOST_COLUMNS; column++)
            widths[column] = MAX(widths[column], page_text_width(page, row->cells[column].s));
    for (size_t i = 0; rows->count > 1 && i < rows->count; i++) {
        if (!i)
            page_line(page);
        page_line(page);
        for (int column = 0; column < MOST_COLUMNS; column++)
            page_cell(page, STYLE_PLAIN, widths[column] + COLUMN_GAP, ALIGN_LEFT,
                      rows->items[i].cells[column].s);
    }
    free(rows->items);
}

static bool is_unexpected(const struct policy *policy, const struct firmware_group *group)
{
    return policy->expected_firmware.count &&
           !firmware_list_has(&policy->expected_firmware, group->version);
}

static struct text nodes_text(const struct firmware_group *group)
{
    bool is_switch = node_is_switch(group->examples[0]);
    if (group->count > FIRMWARE_EXAMPLES)
        return text_of("%s %s, such as %s", text_grouped(group->count).s,
                       is_switch ? "switches" : "adapters", chassis_label(group->examples[0]).s);
    struct text text = text_count(group->count, is_switch ? "switch" : "adapter");
    for (size_t i = 0; i < group->count; i++)
        text_add(&text, "%s%s", i ? ", " : ": ", chassis_label(group->examples[i]).s);
    return text;
}

static void print_firmware(const struct policy *policy, const struct inventory *inventory,
                           struct page *page)
{
    text_rows rows = {0};
    add_row(&rows, "PSID", "FIRMWARE", "NODES", "");
    for (size_t i = 0; i < MIN(inventory->firmware.count, MOST_VERSIONS_PRINTED); i++) {
        const struct firmware_group *group = &inventory->firmware.items[i];
        struct text version = text_of("%s", group->version);
        if (is_unexpected(policy, group))
            text_add(&version, " (not expected)");
        add_row(&rows, group->psid[0] ? group->psid : "unknown", version.s, nodes_text(group).s,
                "");
    }
    print_rows(&rows, page);
    if (inventory->firmware.count <= MOST_VERSIONS_PRINTED)
        return;
    page_line(page);
    page_put(page, STYLE_PLAIN, "--format json lists %zu more.",
             inventory->firmware.count - MOST_VERSIONS_PRINTED);
}

static struct text direction_text(const struct port *port)
{
    struct text text = plane_label(port);
    if (port->peer)
        text_add(&text, ", from %s", port_label(port->peer).s);
    return text;
}

static void print_raw_ratios(const struct worst_ports *worst, struct page *page)
{
    text_rows rows = {0};
    add_row(&rows, "WORST RAW BER", "OVER", "RECEIVED AT", "");
    for (const struct port_figure *figure = worst->figures; figure < worst->figures + worst->count;
         figure++) {
        struct text span = text_of("?");
        if (figure->seconds > 0 && figure->seconds < to_seconds(NEVER / 2))
            span = text_duration((micros)(figure->seconds * SECOND));
        add_row(&rows, text_ratio(figure->value).s, span.s, direction_text(figure->port).s, "");
    }
    print_rows(&rows, page);
}

static void print_light(const struct worst_ports *worst, struct page *page)
{
    text_rows rows = {0};
    add_row(&rows, "LOWEST LIGHT", "LIMIT", "LANE", "RECEIVED AT");
    for (const struct port_figure *figure = worst->figures; figure < worst->figures + worst->count;
         figure++)
        add_row(&rows, text_of("%.1f dBm", figure->value).s,
                isnan(figure->limit) ? "?" : text_of("%.1f dBm", figure->limit).s,
                text_of("%d", figure->lane).s, direction_text(figure->port).s);
    print_rows(&rows, page);
}

static void print_tests(const struct view_state *view_state, const struct acceptance *acceptance,
                        const struct inventory *inventory, struct page *page)
{
    text_rows rows = {0};
    add_row(&rows, "TEST", "VERDICT", "COVERAGE", "NOTE");
    for (int test = 0; test < TEST_COUNT; test++) {
        const struct test_result *result = &acceptance->results[test];
        add_row(&rows, test_words[test].title, verdict_words[test_verdict(result)].title,
                test_coverage_text(test, result).s,
                test_note_text(view_state, inventory, test, result).s);
    }
    print_rows(&rows, page);
}

void acceptance_print(const struct view_state *view_state, struct page *page)
{
    const struct fabric *fabric = view_state->fabric;
    struct acceptance acceptance =
        acceptance_of(fabric, &view_state->selection, &view_state->shown);
    /* The first line has said so if there was no link to check. */
    if (!acceptance.results[TEST_CABLING].total)
        return;
    struct inventory inventory = inventory_of(fabric, &view_state->selection);
    print_firmware(fabric->policy, &inventory, page);
    print_raw_ratios(&inventory.raw_ratios, page);
    print_light(&inventory.light, page);
    print_tests(view_state, &acceptance, &inventory, page);
    inventory_release(&inventory);
}

static void put_tests(struct json *json, const struct view_state *view_state,
                      const struct inventory *inventory)
{
    struct acceptance acceptance =
        acceptance_of(view_state->fabric, &view_state->selection, &view_state->shown);
    json_begin_list(json, "tests");
    for (int test = 0; test < TEST_COUNT; test++) {
        const struct test_result *result = &acceptance.results[test];
        json_begin_object(json, NULL);
        json_put(json, "name", value_word(test_words[test].name));
        json_put(json, "verdict", value_word(verdict_words[test_verdict(result)].name));
        json_put(json, "tested", value_whole(result->tested));
        json_put(json, "at_one_end", value_whole(result->at_one_end));
        json_put(json, "total", value_whole(result->total));
        json_put(json, "unit", value_word(test_words[test].units));
        json_put(json, "errors", value_whole(result->errors));
        json_put(json, "warnings", value_whole(result->warnings));
        json_put(json, "silenced", value_whole(result->silenced));
        json_put(json, "text", value_text(test_note_text(view_state, inventory, test, result).s));
        json_end_object(json);
    }
    json_end_list(json);
}

static void put_firmware(struct json *json, const struct policy *policy,
                         const struct inventory *inventory)
{
    json_begin_list(json, "firmware");
    FOR_EACH (group, &inventory->firmware) {
        json_begin_object(json, NULL);
        json_put(json, "psid", value_text(group->psid[0] ? group->psid : NULL));
        json_put(json, "version", value_text(group->version));
        json_put(json, "count", value_whole(group->count));
        json_put(json, "expected",
                 policy->expected_firmware.count ? value_bool(!is_unexpected(policy, group))
                                                 : NULL_VALUE);
        json_end_object(json);
    }
    json_end_list(json);
}

/* Only a figure of light has a lane. */
static void put_worst(struct json *json, const char *key, const struct worst_ports *worst)
{
    json_begin_list(json, key);
    for (const struct port_figure *figure = worst->figures; figure < worst->figures + worst->count;
         figure++) {
        json_begin_object(json, NULL);
        json_put_port_name(json, figure->port);
        if (figure->lane) {
            json_put(json, "lane", value_whole(figure->lane));
            json_put(json, "dbm", value_real(figure->value));
            json_put(json, "limit_dbm", value_real(figure->limit));
        } else {
            json_put(json, "ratio", value_real(figure->value));
            json_put(json, "seconds", value_real(figure->seconds));
        }
        json_end_object(json);
    }
    json_end_list(json);
}

void acceptance_put_json(struct json *json, const struct view_state *view_state)
{
    struct inventory inventory = inventory_of(view_state->fabric, &view_state->selection);
    json_begin_object(json, "acceptance");
    put_tests(json, view_state, &inventory);
    put_firmware(json, view_state->fabric->policy, &inventory);
    put_worst(json, "worst_raw_ber", &inventory.raw_ratios);
    put_worst(json, "lowest_light", &inventory.light);
    json_end_object(json);
    inventory_release(&inventory);
}
