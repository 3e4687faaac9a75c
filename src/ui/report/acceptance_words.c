#include "ui/report/acceptance_words.h"

#include "core/period/sums.h"
#include "core/query/coverage.h"
#include "ui/presenter.h"

enum { RATES_TO_NAME = 3 };

/* A link of 400 Gb/s at its limit of 1e-14 makes only two errors in this time. */
#define TELLING_WATCH (10 * MINUTE)

const struct test_words test_words[TEST_COUNT] = {
    [TEST_CABLING] = {"cabling", "cabling", "link", "links"},
    [TEST_RATES] = {"rates", "rates", "link", "links"},
    [TEST_FIRMWARE] = {"firmware", "firmware", "node", "nodes"},
    [TEST_PCIE] = {"pcie", "PCIe", "adapter", "adapters"},
    [TEST_OPTICS] = {"optics", "optics", "link", "links"},
    [TEST_BIT_ERRORS] = {"bit_errors", "bit errors", "link", "links"},
    [TEST_ROUTING] = {"routing", "routing", "switch", "switches"},
};

const struct verdict_words verdict_words[TEST_VERDICT_COUNT] = {
    [TEST_PASSED] = {"pass", "pass"},
    [TEST_SILENCED] = {"silenced", "silenced"},
    [TEST_INCOMPLETE] = {"incomplete", "incomplete"},
    [TEST_NOT_RUN] = {"not_tested", "not tested"},
    [TEST_WARNED] = {"warning", "WARNING"},
    [TEST_FAILED] = {"fail", "FAIL"},
};

struct text test_coverage_text(enum acceptance_test test, const struct test_result *result)
{
    const char *unit = result->total == 1 ? test_words[test].unit : test_words[test].units;
    struct text all = text_of("%s %s", text_grouped(result->total).s, unit), text = {0};

    if (result->tested)
        text = text_of("%s of %s", text_grouped(result->tested).s, all.s);
    if (result->tested && result->at_one_end)
        text_add(&text, ", %s more at one end", text_grouped(result->at_one_end).s);
    else if (result->at_one_end)
        text = text_of("%s of %s at one end", text_grouped(result->at_one_end).s, all.s);
    return text;
}

static const char *advice_for_this_host(const struct policy *policy, enum acceptance_test test)
{
    if (test == TEST_CABLING)
        return "add --expect-links N";
    if (test == TEST_RATES)
        return "add --expect-speed in Gb/s";
    if (test == TEST_FIRMWARE && !policy->expected_firmware.count)
        return "add --expect-firmware VERSION";
    if (test == TEST_FIRMWARE || test == TEST_PCIE)
        return "sysfs lacks it for some adapters";
    return "check the fabric, without --local";
}

static const char *advice_for_files(const struct policy *policy, enum acceptance_test test)
{
    if (test == TEST_RATES && !policy->expected_gbps)
        return "add --expect-speed in Gb/s";
    if (test == TEST_RATES)
        return "load a topology that gives every rate";
    if (test == TEST_FIRMWARE)
        return "load an ibdiagnet2.db_csv that gives every version";
    if (test == TEST_OPTICS)
        return "load ibdiagnet2.cables or both ends' mlxlink -m, or check the live fabric";
    if (test == TEST_BIT_ERRORS)
        return "load a topology and both ends' mlxlink -c, or check the live fabric";
    return "check the live fabric";
}

/* A recording holds only what its recorder was told to read. */
static const char *advice_for_recording(enum acceptance_test test)
{
    if (test == TEST_ROUTING)
        return "record with --check-routes";
    if (test == TEST_OPTICS)
        return "record with --health cables";
    return "the recording has no more";
}

static const char *advice_for_fabric(const struct view_state *view_state, enum acceptance_test test)
{
    const struct show_options *show = view_state->subnet->display->show;
    if (test == TEST_RATES)
        return "some ports could not be read";
    if (test == TEST_ROUTING)
        return show->awaits_routes ? "some forwarding tables could not be read"
                                   : "add --check-routes";
    if (test == TEST_OPTICS && !show->awaits_modules)
        return "add --health cables";
    if (test == TEST_OPTICS && coverage_awaits_modules(view_state->fabric, &view_state->selection))
        return "some modules have not answered; a longer --for may help";
    if (show->lacks_health)
        return "leave out --health off";
    return "some devices do not report it";
}

/* Says how to test what was left out, or else why it could not be. */
static const char *advice(const struct view_state *view_state, enum acceptance_test test)
{
    const struct fabric *fabric = view_state->fabric;
    const struct policy *policy = fabric->policy;
    if (!source_traits(fabric)->sees_peers)
        return advice_for_this_host(policy, test);
    if (test == TEST_CABLING && (fabric->reference || policy->cabling.count))
        return "the rest are not in --reference, or lead to nothing that answers";
    if (test == TEST_CABLING)
        return "add --reference with the plan";
    if (test == TEST_FIRMWARE && !policy->expected_firmware.count)
        return "add --expect-firmware VERSION,...";
    if (source_traits(fabric)->is_imported)
        return advice_for_files(policy, test);
    if (!view_state->subnet || view_state->subnet->source->play)
        return advice_for_recording(test);
    return advice_for_fabric(view_state, test);
}

static struct text rates_text(const struct inventory *inventory)
{
    struct text text = {0};
    size_t others = 0;
    FOR_EACH (group, &inventory->rates) {
        if (group - inventory->rates.items < RATES_TO_NAME)
            text_join(&text, ", ",
                      text_of("%s at %dX %s", text_grouped(group->count).s, group->lanes,
                              lanes_name(SPEED, group->speed))
                          .s);
        else
            others += group->count;
    }
    if (others)
        text_add(&text, ", %s at other rates", text_grouped(others).s);
    return text;
}

/* How rare an error can be found depends on how long the links were watched. */
static struct text watch_text(const struct view_state *view_state)
{
    const struct fabric *fabric = view_state->fabric;
    micros watched =
        view_state->period ? view_state->period->watched : fabric->now - fabric->started;
    if (source_traits(fabric)->is_imported)
        return text_of("since the counters were cleared");
    if (watched >= TELLING_WATCH)
        return text_of("watched for %s", text_duration(watched).s);
    return text_of("watched briefly; --for 15m finds rarer errors");
}

static void add_count(struct text *text, size_t count, const char *noun)
{
    if (count)
        text_join(text, ", ", text_count(count, noun).s);
}

struct text test_note_text(const struct view_state *view_state, const struct inventory *inventory,
                           enum acceptance_test test, const struct test_result *result)
{
    struct text text = {0};
    add_count(&text, result->errors, "error");
    add_count(&text, result->warnings, "warning");
    add_count(&text, result->silenced, "silenced fault");
    add_count(&text, result->remarks, "remark");
    if (test == TEST_RATES && inventory->rates.count)
        text_join(&text, "; ", rates_text(inventory).s);
    if (!result->total && test == TEST_ROUTING && coverage_applies(view_state->fabric))
        text_join(&text, "; ", "there is no switch");
    else if (!result->total && test == TEST_PCIE)
        text_join(&text, "; ", "there is no adapter to test");
    else if (result->tested < result->total || !result->total)
        text_join(&text, "; ", advice(view_state, test));
    else if (test == TEST_BIT_ERRORS)
        text_join(&text, "; ", watch_text(view_state).s);
    else if (test == TEST_CABLING && !source_traits(view_state->fabric)->sees_peers)
        text_join(&text, "; ", "links counted, far ends not seen");
    return text;
}
