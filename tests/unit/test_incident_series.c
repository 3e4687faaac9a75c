/* The series that alerts rest on: how long they last, what they are about, and how many there are.
 */
#include "core/findings/diagnose.h"
#include "store/silence_store.h"
#include "support/rig.h"
#include "support/unit.h"
#include "ui/report/incident_series.h"

struct scene {
    struct rig *rig;
    struct view_state view_state;
    struct incident_series series;
    struct buffer lines;
    size_t left_out;
};

static struct scene scene_of(struct rig *rig)
{
    rig->config.delay = 5 * SECOND;
    rig_run(rig, 12);
    return (struct scene){rig, {.fabric = rig->fabric}};
}

static void scene_release(struct scene *scene)
{
    free(scene->lines.bytes);
    incident_series_release(&scene->series);
    view_state_release(&scene->view_state);
    rig_free(scene->rig);
}

/* Gives what is written after so many seconds. */
static const char *written_after(struct scene *scene, int seconds)
{
    for (; seconds > 0; seconds -= 5) {
        rig_run(scene->rig, 5);
        view_state_refresh(&scene->view_state);
        incident_series_update(&scene->series, &scene->view_state);
    }
    scene->lines.length = 0;
    incident_series_print(&scene->series, ABSENT_VALUE, &scene->lines);
    buffer_add_char(&scene->lines, '\0');
    scene->left_out = scene->series.left_out;
    incident_series_mark_written(&scene->series);
    return scene->lines.bytes;
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* Gives what is written 30 s after the host has recovered. */
static const char *after_a_hang(struct scene *scene, const char *host)
{
    rig_node(scene->rig, host)->faults = IS_HUNG;
    assert_contains(written_after(scene, 20), "kind=\"unresponsive\"");
    rig_node(scene->rig, host)->faults = 0;
    written_after(scene, 15);
    return written_after(scene, 15);
}

TEST(a_fault_keeps_its_series_from_its_third_appearance_until_five_quiet_minutes)
{
    struct scene scene = scene_of(rig_tree(1, 4, 0));
    assert_string_equal(after_a_hang(&scene, "h2"), "");
    assert_string_equal(after_a_hang(&scene, "h2"), "");
    assert_contains(after_a_hang(&scene, "h2"), "host=\"h2\",place=\"h2 mlx5_0\",peer=\"leaf1/2\"");
    assert_contains(written_after(&scene, 250), "} 1\n");
    assert_string_equal(written_after(&scene, 40), "");
    assert_string_equal(after_a_hang(&scene, "h2"), "");
    scene_release(&scene);
}

TEST(a_silence_ends_the_series_of_a_fault_that_keeps_returning)
{
    struct scene scene = scene_of(rig_tree(1, 4, 0));
    for (int i = 0; i < RECURRENCES; i++)
        after_a_hang(&scene, "h2");
    rig_node(scene.rig, "h2")->faults = IS_HUNG;
    assert_contains(written_after(&scene, 20), "} 1\n");
    struct text path = scratch_file("h2\n");
    struct silence_store store = {path.s};
    silence_store_refresh(&store, 0, &(struct text){0});
    scene.rig->policy.silences = &store.list;
    fabric_apply_ignored(scene.rig->fabric);
    assert_string_equal(written_after(&scene, 5), "");
    scene_release(&scene);
    silence_store_release(&store);
}

TEST(an_outage_between_two_writes_is_written_once_and_is_then_over)
{
    struct scene scene = scene_of(rig_tree(1, 4, 0));
    model_plug(rig_port(scene.rig, "h2", 1), false);
    rig_run(scene.rig, 10);
    view_state_refresh(&scene.view_state);
    incident_series_update(&scene.series, &scene.view_state);
    model_plug(rig_port(scene.rig, "h2", 1), true);
    assert_contains(written_after(&scene, 15), "} 1\n");
    assert_contains(written_after(&scene, 15), "} 0\n");
    written_after(&scene, 600);
    assert_string_equal(written_after(&scene, 15), "");
    scene_release(&scene);
}

TEST(labels_stay_while_names_and_amounts_change)
{
    struct scene scene = scene_of(rig_tree(1, 4, 0));
    struct model_port *port = rig_port(scene.rig, "leaf1", 2);
    port->errors[SYMBOL_ERRORS] = 100;
    struct text first = text_of("%s", written_after(&scene, 10));
    assert_contains(first.s, "fault=\"physical errors at leaf1/2\"");
    text_copy(port->peer->node->description, DESCRIPTION_SIZE, "renamed mlx5_0");
    for (int i = 0; i < 40; i++) {
        port->errors[SYMBOL_ERRORS] += 10 * i;
        assert_string_equal(written_after(&scene, 15), first.s);
    }
    port_called(scene.rig->fabric, "renamed mlx5_0");
    scene_release(&scene);
}

TEST(a_hostile_name_stays_within_its_label)
{
    struct rig *rig = rig_tree(1, 4, 0);
    struct model_port *port = rig_port(rig, "h2", 1);
    text_copy(port->node->description, DESCRIPTION_SIZE, "a\\\"}1\nb x");
    model_limit(port, WIDTH_1X, SPEED_HDR);
    struct scene scene = scene_of(rig);
    assert_contains(written_after(&scene, 5), "place=\"a\\\\\\\"}1?b x\"");
    assert_int_equal(count_of(scene.lines.bytes, "\n"), 1);
    scene_release(&scene);
}

TEST(a_switch_and_the_fabric_are_subjects_too)
{
    struct scene scene = scene_of(rig_tree(3, 2, 2));
    rig_node(scene.rig, "leaf2")->faults = IS_HUNG;
    rig_plug_all(rig_node(scene.rig, "leaf3"), false);
    scene.rig->model->manager = NULL;
    written_after(&scene, 120);
    const char *lines = written_after(&scene, 5);
    assert_contains(lines, "subject=\"switch:0x02de300200000080\",place=\"leaf2\"");
    assert_contains(lines, "subject=\"switch:0x02de300200000090\",place=\"leaf3\"");
    assert_contains(lines, "subject=\"fabric:0x02de300100000010:no_sm\",place=\"the fabric\"");
    assert_int_equal(count_of(lines, "\n"), 3);
    rig_plug_all(rig_node(scene.rig, "leaf3"), true);
    written_after(&scene, 30);
    assert_contains(written_after(&scene, 5), "} 0\n");
    scene_release(&scene);
}

static void plug_hosts(struct rig *rig, int first, int last, bool plugged)
{
    for (int number = first; number <= last; number++)
        model_plug(rig_port(rig, text_of("h%d", number).s, 1), plugged);
}

TEST(a_storm_is_bounded_and_crowds_out_no_error_and_no_later_fault)
{
    struct scene scene = scene_of(rig_tree(7, 20, 1));
    plug_hosts(scene.rig, 2, 131, false);
    written_after(&scene, 30);
    model_limit(rig_port(scene.rig, "h140", 1), WIDTH_1X, SPEED_HDR);
    written_after(&scene, 30);
    const char *lines = written_after(&scene, 5);
    assert_int_equal(count_of(lines, "severity=\"warning\""), MOST_INCIDENT_SERIES);
    assert_int_equal(count_of(lines, "severity=\"error\""), 1);
    assert_int_equal(scene.left_out, 30);

    plug_hosts(scene.rig, 2, 131, true);
    written_after(&scene, 30);
    plug_hosts(scene.rig, 135, 135, false);
    written_after(&scene, 30);
    assert_contains(written_after(&scene, 5), "host=\"h135\"");
    assert_int_equal(count_of(scene.lines.bytes, "} 1\n"), 2);
    assert_int_equal(scene.left_out, 0);
    scene_release(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_fault_keeps_its_series_from_its_third_appearance_until_five_quiet_minutes),
        cmocka_unit_test(a_silence_ends_the_series_of_a_fault_that_keeps_returning),
        cmocka_unit_test(an_outage_between_two_writes_is_written_once_and_is_then_over),
        cmocka_unit_test(labels_stay_while_names_and_amounts_change),
        cmocka_unit_test(a_hostile_name_stays_within_its_label),
        cmocka_unit_test(a_switch_and_the_fabric_are_subjects_too),
        cmocka_unit_test(a_storm_is_bounded_and_crowds_out_no_error_and_no_later_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
