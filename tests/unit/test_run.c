/* A run of the demo's two subnets: its one list of monitors, its reports, and the screen's keys. */
#include "app/config/option_table.h"
#include "app/run/run.h"
#include "support/unit.h"
#include "ui/screen/keys.h"
#include "ui/views/views.h"

#include <stdio.h>

enum { ESCAPE = 27 };

static struct config config, loaded;
static struct silence_store silences;
static struct run run;
static struct ui_state ui;
static struct text folder, report;

static void set(const char *name, const char *value)
{
    assert_true(option_set(&config, name, value, &(struct text){0}));
}

/* The run ends after one report, and its monitors stay for the test to look at. */
static int set_up(void **state)
{
    struct text error = {0};
    folder = scratch_folder();
    report = text_of("%s/fabric.prom", folder.s);
    config_init(&config);
    set("demo", "gpu");
    set("label", "compute,storage");
    set("delay", "0.1");
    set("count", "1");
    set("format", "prometheus");
    set("output", report.s);
    assert_true(config_validate(&config, &error) && config_read_files(&config, &error));
    memcpy(&loaded, &config, sizeof config);
    run_init(&run, &config, &silences, EV_DEFAULT);
    run_execute(&run);
    assert_int_equal(run.display.outcome.status, 0);
    ui_init(&ui, display_first(&run.display), all_views, VIEW_COUNT);
    return 0;
}

static int tear_down(void **state)
{
    ui_release(&ui);
    run_release(&run);
    silence_store_release(&silences);
    config_release(&config);
    ev_loop_destroy(run.loop);
    scratch_folder_remove(folder.s);
    return 0;
}

static void type(const char *keys)
{
    for (; *keys; keys++)
        keys_handle(&ui, *keys);
    ui_sync(&ui);
}

static size_t count_fabrics(void)
{
    size_t count = 0;
    FOR_EACH_FABRIC (fabric, &run.policy)
        assert_ptr_equal(fabric, run.monitors.items[count++]->fabric);
    return count;
}

TEST(core_and_the_views_see_the_subnets_that_are_listed)
{
    struct subnet_view *first = &run.monitors.items[0]->view;
    struct subnet_view *second = &run.monitors.items[1]->view;
    assert_int_equal(count_fabrics(), 2);
    assert_ptr_equal(view_state_next(&first->view_state), &second->view_state);
    assert_ptr_equal(view_state_next(&second->view_state), &first->view_state);
    assert_string_equal(subnet_prefix(second).s, "storage: ");

    second->is_listed = false;
    assert_int_equal(count_fabrics(), 0);
    assert_null(view_state_next(&first->view_state));
    assert_null(view_state_next(&second->view_state));
    assert_string_equal(subnet_prefix(first).s, "");
    second->is_listed = true;
}

TEST(each_metric_has_one_heading_with_the_series_of_both_subnets)
{
    char line[1024];
    struct text family = {0};
    size_t link_headings = 0, link_series = 0;
    FILE *file = fopen(report.s, "re");
    assert_non_null(file);
    while (fgets(line, sizeof line, file)) {
        const char *name = line + strlen("# TYPE ");
        if (!strncmp(line, "# TYPE ", strlen("# TYPE ")))
            family = text_of("%.*s{", (int)strcspn(name, " "), name);
        if (*line != '#')
            assert_memory_equal(line, family.s, family.length);
        link_headings += !strcmp(line, "# TYPE ibfabtop_links gauge\n");
        link_series += *line != '#' && !strcmp(family.s, "ibfabtop_links{");
    }
    fclose(file);
    assert_int_equal(link_headings, 1);
    assert_int_equal(link_series, 2);
}

TEST(keys_change_the_view_and_escape_leads_back)
{
    keys_handle(&ui, links_view.key);
    assert_ptr_equal(ui.table->view, &links_view);
    type("j\n");
    assert_non_null(ui_link(&ui));
    type("?");
    assert_int_equal(ui.layer, LAYER_HELP);
    type("q");
    assert_int_equal(ui.layer, LAYER_LINK);
    keys_handle(&ui, ESCAPE);
    assert_int_equal(ui.layer, LAYER_TABLE);
    type("a");
    assert_contains(ui.message.s, "--allow-writes");
}

TEST(a_prompt_takes_the_keys_until_it_is_answered)
{
    type("/qx\x7f\n");
    assert_string_equal(ui.view_state->selection.filter, "q");
    keys_handle(&ui, ESCAPE);
    assert_string_equal(ui.view_state->selection.filter, "");
    type("Hgpu[1-\n");
    assert_contains(ui.message.s, "not a host list");
}

TEST(a_key_goes_round_the_subnets_and_a_mark_reaches_all)
{
    type("S");
    assert_ptr_equal(run.display.on_screen, &run.monitors.items[1]->view);
    type("m");
    FOR_EACH_SUBNET (subnet, &run.display)
        assert_int_equal(subnet->view_state.scope, SCOPE_MARK);
}

TEST(a_silence_goes_to_its_store_and_the_config_stays_as_loaded)
{
    keys_handle(&ui, overview_view.key);
    type("gji");
    assert_contains(ui.message.s, "Silenced for this run");
    assert_int_not_equal(silences.list.count, 0);
    assert_memory_equal(&config, &loaded, sizeof config);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(core_and_the_views_see_the_subnets_that_are_listed),
        cmocka_unit_test(each_metric_has_one_heading_with_the_series_of_both_subnets),
        cmocka_unit_test(keys_change_the_view_and_escape_leads_back),
        cmocka_unit_test(a_prompt_takes_the_keys_until_it_is_answered),
        cmocka_unit_test(a_key_goes_round_the_subnets_and_a_mark_reaches_all),
        cmocka_unit_test(a_silence_goes_to_its_store_and_the_config_stays_as_loaded),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
