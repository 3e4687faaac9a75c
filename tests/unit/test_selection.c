/* Narrowing the fabric, placing its nodes, and fitting it on a map. */
#include "core/query/summary_stats.h"
#include "store/tool_files.h"
#include "support/rig.h"
#include "support/unit.h"
#include "ui/link/link_pane.h"
#include "ui/map/grid.h"
#include "ui/verdict.h"

static size_t links_matching(const struct fabric *fabric, const char *filter)
{
    struct selection selection = {0};
    size_t links = 0;
    text_copy(selection.filter, sizeof selection.filter, filter);
    selection_refresh(&selection, fabric);
    FOR_EACH (port, &fabric->linked_ports)
        links += (*port)->is_primary_end && selection_has_link(&selection, *port);
    selection_release(&selection);
    return links;
}

TEST(a_filter_is_a_name_a_lid_a_guid_a_host_list_or_a_pattern)
{
    static const struct {
        const char *filter;
        size_t links;
    } cases[] = {{"H1", 4},
                 {"leaf2/21", 1},
                 {"leaf2/", 6},
                 {"h[1-3,12]", 4},
                 {"h2,h3", 2},
                 {"leaf[1-2]/1", 2},
                 {"lid 14", 6},
                 {"lid:0x3", 1},
                 {"14", 6},
                 {"12", 1},
                 {"^h1 ", 1},
                 {"h(2|7)", 2},
                 {"!spine", 12},
                 {"!h[1-10]", 8},
                 {"!", 18},
                 {"h(", 0},
                 {"h[", 0},
                 {"!nothing", 18},
                 {"02de300100000020", 1},
                 {"0x02de300100000021", 1}};
    struct rig *rig = rig_tree(3, 4, 2);
    rig_run(rig, 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (links_matching(rig->fabric, cases[i].filter) != cases[i].links)
            fail_msg("%s matches %zu", cases[i].filter,
                     links_matching(rig->fabric, cases[i].filter));
    rig_free(rig);
}

TEST(locations_read_the_same_however_they_were_saved)
{
    static const char *const files[] = {
        "h[1-2,4] B07 U3\nleaf1 A01\n0x02de300100000030 C09\n",
        "h1,h2,h4 B07 U3\nleaf1\tA01\n02DE300100000030 C09",
        ("\xEF\xBB\xBFName;Rack;Unit\r\n\r\n\"H[1-2,4]\";B07;U3\r\nLEAF1;A01;\r\n;;\r\nh3 "
         "mlx5_0;C09;\r\n"),
        "Hall 2\n# racks\n\"h1,h2,h4\",\"B07 U3\"\nleaf1,A01\nh3, C09\n",
        "Rack,U,Host name,Remarks\nB07,U3,h[1-2,4],checked\nA01,,leaf1,\nC09,,h3,\"new, spare\"\n"};
    struct text error;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct rig *rig = rig_tree(2, 2, 1);
        assert_true(read_locations(scratch_file(files[i]).s, &rig->policy, &error));
        rig_run(rig, 1);
        assert_string_equal(node_location(rig->fabric, port_called(rig->fabric, "h4")->node),
                            "B07 U3");
        assert_string_equal(node_location(rig->fabric, port_called(rig->fabric, "h3")->node),
                            "C09");
        assert_string_equal(node_location(rig->fabric, port_called(rig->fabric, "leaf1/1")->node),
                            "A01");
        assert_null(node_location(rig->fabric, port_called(rig->fabric, "leaf2/1")->node));
        assert_false(read_locations(scratch_file("leaf1,Z99").s, &rig->policy, &error));
        assert_contains(error.s, "leaf1 is in both 'A01' and 'Z99'");
        rig_free(rig);
    }
}

TEST(the_map_fits_any_window_and_never_hides_a_fault)
{
    struct rig *rig = rig_scenario("fat-tree:1024");
    uint64_t seed = 14;
    rig_run(rig, 1.5);
    model_limit(&rig->model->nodes.items[777]->ports[1], WIDTH_1X, SPEED_NDR);
    rig_run(rig, 3);
    const struct port *sick = only_finding(rig->fabric, FINDING_DEGRADED_WIDTH)->port;
    struct view_state view_state = {.fabric = rig->fabric};
    view_state_refresh(&view_state);
    for (int round = 0; round < 200; round++) {
        struct grid_request request = {30 + (int)random_below(&seed, 270),
                                       8 + (int)random_below(&seed, 80)};
        struct grid grid = grid_build(&view_state, &request);
        size_t marked = 0;
        assert_in_range(grid.lines.count, 8, request.height);
        FOR_EACH (strip, &grid.strips)
            assert_in_range(strip->column + strip->label_width + strip->count, 1, request.width);
        FOR_EACH (cell, &grid.cells)
            marked += cell->port == sick || cell->port == sick->peer;
        assert_int_equal(marked, 2);
        assert_ptr_equal(grid_worst(&grid).cell.port, sick->peer);
        grid_release(&grid);
    }
    view_state_release(&view_state);
    rig_free(rig);
}

static bool looks_sound(const struct rig *rig)
{
    struct view_state view_state = {.fabric = rig->fabric};
    view_state_refresh(&view_state);
    summary_stats_measure(&view_state.stats, rig->fabric, &view_state.selection);
    bool is_sound = verdict_is_sound(&view_state);
    if (is_sound)
        assert_near(view_state.stats.traffic[0], 4 * 0.25 * 25e9, 0.02);
    view_state_release(&view_state);
    return is_sound;
}

TEST(the_screen_says_ok_only_of_what_it_has_read)
{
    struct rig *rig = rig_tree(2, 2, 1);
    rig_run(rig, 0.5);
    assert_false(looks_sound(rig));
    rig_run(rig, 2);
    assert_true(looks_sound(rig));
    rig_node(rig, "h3")->faults = IGNORES_COUNTER_QUERIES;
    for (int second = 0; second < 10; second++) {
        rig_run(rig, 1.4);
        assert_false(looks_sound(rig));
    }
    rig_free(rig);
}

static bool pane_says(const struct rig *rig, const char *port, const char *words)
{
    struct view_state view_state = {.fabric = rig->fabric};
    struct page page = {.width = 200};
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    view_state_refresh(&view_state);
    link_pane_print_facts(&view_state, port_called(rig->fabric, port), &page);
    page_print(&page, out);
    fclose(out);
    bool says = strstr(text, words);
    free(text);
    page_release(&page);
    view_state_release(&view_state);
    return says;
}

TEST(rerouting_is_told_only_on_the_links_that_it_touches)
{
    struct rig *rig = rig_tree(4, 5, 2);
    rig_run(rig, 2.3);
    rig_cut(rig, "leaf1", 21, 10);
    rig_run(rig, 6);
    assert_true(port_has_pma_timeout(port_called(rig->fabric, "h20")));
    assert_true(pane_says(rig, "h20", "counter queries at once"));
    assert_true(pane_says(rig, "leaf1/21", "counter queries at once"));
    assert_false(pane_says(rig, "h2", "counter queries at once"));
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_filter_is_a_name_a_lid_a_guid_a_host_list_or_a_pattern),
        cmocka_unit_test(locations_read_the_same_however_they_were_saved),
        cmocka_unit_test(the_map_fits_any_window_and_never_hides_a_fault),
        cmocka_unit_test(the_screen_says_ok_only_of_what_it_has_read),
        cmocka_unit_test(rerouting_is_told_only_on_the_links_that_it_touches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
