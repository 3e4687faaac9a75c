/* Fabrics with M_Keys, vendor keys and limited members, and the SM's files that open them. */
#include "store/sm_cache.h"
#include "support/rig.h"
#include "support/unit.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_VIOLATIONS = 8 };

#define FABRIC_KEY 0x5EC4E75EC4E70001U

struct site {
    struct rig *rig;
    struct text folder;
    struct sm_cache cache;
    const struct model_node *omitted, *mistaken; /* in the files */
};

static FILE *begin_file(const struct site *site)
{
    FILE *file = fopen(text_of("%s/draft", site->folder.s).s, "we");
    assert_non_null(file);
    return file;
}

static void end_file(const struct site *site, FILE *file, const char *name)
{
    assert_int_equal(fclose(file), 0);
    assert_int_equal(
        rename(text_of("%s/draft", site->folder.s).s, text_of("%s/%s", site->folder.s, name).s), 0);
}

static void write_file(const struct site *site, const char *name, const char *text)
{
    FILE *file = begin_file(site);
    fputs(text, file);
    end_file(site, file, name);
}

static void write_line(const struct site *site, enum sm_file which, const struct model_port *port,
                       FILE *file)
{
    if (which == SM_NEIGHBORS) {
        fprintf(file, "0x%016" PRIx64 ":%u 0x%016" PRIx64 ":%u\n\n", model_port_guid(port),
                port->number, model_port_guid(port->peer), port->peer->number);
        return;
    }
    uint64_t key = which == SM_M_KEYS ? model_m_key(port) : port->node->vs_key;
    fprintf(file, "0x%016" PRIx64 " 0x%016" PRIx64 "\n\n", model_port_guid(port),
            key + (port->node == site->mistaken));
}

static void write_cache(const struct site *site)
{
    static const char *const names[] = {"guid2mkey", "neighbors", "guid2vskey"};
    for (enum sm_file which = 0; which < SM_FILE_COUNT; which++) {
        FILE *file = begin_file(site);
        FOR_EACH (node, &site->rig->model->nodes) {
            for (int number = 1; number <= (*node)->identity.info.port_count; number++) {
                const struct model_port *port = &(*node)->ports[number];
                if (port->peer && *node != site->omitted &&
                    (which != SM_NEIGHBORS || port->peer->node != site->omitted))
                    write_line(site, which, port, file);
            }
        }
        end_file(site, file, names[which]);
    }
}

static bool refresh(void *cache, struct text *error)
{
    return sm_cache_refresh(cache, error);
}

static struct site *site_new(struct rig *rig)
{
    struct site *site = NEW(struct site);
    site->rig = rig;
    site->folder = scratch_folder();
    rig->model->m_key = FABRIC_KEY;
    rig->model->has_port_keys = true;
    rig->config.delay = 10 * SECOND;
    rig->config.engine.port_keys = &site->cache.keys;
    rig->config.vendor_keys = &site->cache.keys.vendor_keys;
    rig->config.key_files = (struct key_files){refresh, &site->cache};
    return site;
}

static bool open_cache(struct site *site, bool is_default, struct text *error)
{
    *error = (struct text){0};
    return sm_cache_open(&site->cache, &(struct sm_cache_request){site->folder.s, is_default},
                         error);
}

static void start(struct site *site)
{
    struct text error;
    write_cache(site);
    assert_true(open_cache(site, false, &error));
}

static void site_free(struct site *site)
{
    rig_free(site->rig);
    sm_cache_release(&site->cache);
    scratch_folder_remove(site->folder.s);
    free(site);
}

/* Returns the most violations that any node counts in that time. */
static uint32_t violations_in(struct rig *rig, double seconds)
{
    uint32_t most = 0;
    FOR_EACH (node, &rig->model->nodes)
        (*node)->violations = 0;
    rig_run(rig, seconds);
    FOR_EACH (node, &rig->model->nodes)
        most = MAX(most, (*node)->violations);
    return most;
}

static void assert_within_budget(struct rig *rig)
{
    assert_in_range(violations_in(rig, 60), 1, MOST_VIOLATIONS);
    for (int period = 0; period < 2; period++)
        assert_in_range(violations_in(rig, 600), 1, MOST_VIOLATIONS);
}

static void assert_whole(const struct rig *rig)
{
    assert_string_equal(alarm_names(rig->fabric).s, "");
    assert_int_equal(rig->fabric->nodes.count, rig->model->nodes.count);
    FOR_EACH_PORT_IN (port, &rig->fabric->linked_ports)
        assert_int_equal(port->sampled, rig->fabric->sweeps);
}

/* Its ports are cabled to leaf1 and leaf2 in turn. */
static struct model_node *add_host_with_ports(struct rig *rig, int ports)
{
    struct model_node *host = model_add(rig->model, NODE_CA, ports, SPEED_HDR, "store mlx5_0");
    for (int number = 1; number <= ports; number++)
        model_cable(&host->ports[number],
                    rig_port(rig, number % 2 ? "leaf1" : "leaf2", 10 + number));
    return host;
}

TEST(each_port_is_asked_with_its_own_key)
{
    struct site *site = site_new(rig_tree(3, 2, 2));
    add_host_with_ports(site->rig, 2);
    start(site);
    assert_int_equal(violations_in(site->rig, 95), 0);
    assert_whole(site->rig);
    assert_int_equal(site->rig->ever_alarms, 0);
    site_free(site);
}

TEST(our_own_key_alone_gives_one_finding_until_the_files_appear)
{
    struct site *site = site_new(rig_tree(2, 2, 1));
    struct rig *rig = site->rig;
    struct text error;
    rig->model->manager = rig_node(rig, "h4");
    rig->model->sm_lid = rig_port(rig, "h4", 1)->lid;
    rig->config.engine.m_key = model_m_key(rig_port(rig, "h1", 1));
    assert_true(open_cache(site, true, &error));
    assert_within_budget(rig);
    assert_int_equal(rig->ever_alarms, KIND(KEYS_NEEDED));
    assert_ptr_equal(only_finding(rig->fabric, FINDING_KEYS_NEEDED)->port, rig->fabric->local);
    assert_contains(wording(rig->fabric, FINDING_KEYS_NEEDED).s, "--sm-cache");
    write_cache(site);
    rig_run(rig, 25);
    assert_whole(rig);
    assert_int_equal(rig->ever_alarms, KIND(KEYS_NEEDED));
    site_free(site);
}

TEST(a_switch_that_the_files_omit_has_one_budget_for_all_its_links)
{
    struct site *site = site_new(rig_tree(10, 1, 2));
    site->omitted = rig_node(site->rig, "spine2");
    start(site);
    assert_within_budget(site->rig);
    assert_string_equal(incident_names(site->rig->fabric).s, "keys_needed");
    assert_contains(wording(site->rig->fabric, FINDING_KEYS_NEEDED).s, "10 links");
    site_free(site);
}

TEST(a_wrong_key_is_seldom_tried_and_its_correction_is_taken_at_once)
{
    struct site *site = site_new(rig_tree(10, 1, 2));
    site->mistaken = rig_node(site->rig, "spine2");
    start(site);
    assert_within_budget(site->rig);
    assert_string_equal(alarm_names(site->rig->fabric).s, "unresponsive");
    site->mistaken = NULL;
    write_cache(site);
    rig_run(site->rig, 25);
    assert_whole(site->rig);
    site_free(site);
}

TEST(the_two_ports_of_an_adapter_stay_within_one_budget)
{
    struct site *site = site_new(rig_tree(2, 1, 1));
    site->mistaken = add_host_with_ports(site->rig, 2);
    start(site);
    assert_within_budget(site->rig);
    site_free(site);
}

TEST(what_is_unseen_for_want_of_keys_is_not_called_missing)
{
    struct rig *whole = rig_tree(3, 2, 1);
    struct site *site = site_new(rig_tree(3, 2, 1));
    rig_run(whole, 2);
    site->rig->fabric->reference = whole->fabric;
    site->rig->policy.expected_links = 2;
    site->omitted = rig_node(site->rig, "spine1");
    start(site);
    rig_run(site->rig, 15);
    assert_int_equal(site->rig->ever_alarms, KIND(KEYS_NEEDED));
    model_plug(rig_port(site->rig, "h2", 1), false);
    rig_run(site->rig, 30);
    assert_int_equal(count_findings(site->rig->fabric, FINDING_MISSING_LINK), 1);
    site_free(site);
    rig_free(whole);
}

TEST(both_findings_outlast_a_restart_of_the_recorder)
{
    struct site *site = site_new(rig_tree(2, 3, 1));
    struct rig *rig = site->rig;
    struct text kept = scratch_folder();
    rig->config.delay = SECOND;
    site->omitted = rig_node(rig, "h5");
    rig_node(rig, "h1")->is_limited = rig_node(rig, "h2")->is_limited = true;
    start(site);
    for (int run = 0; run < 2; run++) {
        rig->began = 0;
        rig_start_recorder(rig, kept.s, 20000 * DAY + rig->clock);
        rig_run(rig, 10);
        assert_string_equal(incident_names(rig->fabric).s, "keys_needed limited_member");
        assert_int_equal(rig->began, run ? 0 : 2);
        assert_int_equal(rig->ended, 0);
        rig_stop_recorder(rig);
        rig_wait(rig, 5);
    }
    site_free(site);
    scratch_folder_remove(kept.s);
}

TEST(keys_that_change_are_followed)
{
    struct site *site = site_new(rig_tree(2, 2, 1));
    site->rig->config.delay = SECOND;
    start(site);
    rig_run(site->rig, 5);
    site->rig->model->m_key++;
    write_cache(site);
    rig_run(site->rig, 10.5);
    assert_int_equal(violations_in(site->rig, 20), 0);
    assert_whole(site->rig);
    site_free(site);
}

TEST(a_hung_node_on_a_protected_fabric_is_no_want_of_keys)
{
    for (int has_port_keys = 0; has_port_keys < 2; has_port_keys++) {
        struct site *site = site_new(rig_tree(2, 2, 1));
        struct rig *rig = site->rig;
        rig->model->has_port_keys = has_port_keys;
        if (has_port_keys)
            start(site);
        else
            rig->config.engine.m_key = FABRIC_KEY;
        rig_node(rig, "h2")->faults = IS_HUNG;
        rig_run(rig, 15);
        rig_node(rig, "h3")->faults = IS_HUNG;
        rig_run(rig, 120);
        assert_int_equal(count_findings(rig->fabric, FINDING_UNRESPONSIVE), 2);
        assert_false(rig->ever_alarms & KIND(KEYS_NEEDED));
        rig_node(rig, "h2")->faults = rig_node(rig, "h3")->faults = 0;
        rig_run(rig, 200);
        assert_whole(rig);
        site_free(site);
    }
}

TEST(a_vendor_key_that_appears_is_used_at_once)
{
    struct site *site = site_new(rig_tree(1, 2, 0));
    struct rig *rig = site->rig;
    rig->config.health = HEALTH_LINKS;
    start(site);
    rig_node(rig, "leaf1")->vs_key = FABRIC_KEY;
    rig_run(rig, 45);
    const struct node *leaf = port_called(rig->fabric, "leaf1/1")->node;
    assert_string_equal(attributes_text(&leaf->attributes, HEALTH).s, "silent");
    write_cache(site);
    rig_run(rig, 30);
    assert_string_equal(attributes_text(&leaf->attributes, HEALTH).s, "ok");
    site_free(site);
}

TEST(an_adapter_with_many_ports_has_one_budget_for_a_vendor_key)
{
    struct rig *rig = rig_tree(2, 1, 1);
    struct model_node *host = add_host_with_ports(rig, 4);
    rig->config.health = HEALTH_LINKS;
    rig->config.delay = 5 * SECOND;
    host->vs_key = FABRIC_KEY;
    for (int period = 0; period < 3; period++) {
        host->vendor_mads = 0;
        rig_run(rig, period ? 600 : 60);
        assert_in_range(host->vendor_mads, 1, MOST_VIOLATIONS);
    }
    rig_free(rig);
}

static void limit_hosts(struct rig *rig)
{
    FOR_EACH (node, &rig->model->nodes)
        (*node)->is_limited = (*node)->identity.info.type == NODE_CA;
}

TEST(a_limited_member_says_so_once_and_seldom_asks)
{
    for (int ports = 1; ports <= 4; ports++) {
        struct rig *rig = rig_tree(2, 3, 1);
        add_host_with_ports(rig, ports);
        limit_hosts(rig);
        rig->config.delay = 5 * SECOND;
        assert_within_budget(rig);
        assert_int_equal(rig->ever_alarms, KIND(LIMITED_MEMBER));
        assert_ptr_equal(only_finding(rig->fabric, FINDING_LIMITED_MEMBER)->port,
                         rig->fabric->local);
        assert_contains(wording(rig->fabric, FINDING_LIMITED_MEMBER).s, "6 nodes");
        assert_contains(wording(rig->fabric, FINDING_LIMITED_MEMBER).s, "=full");
        assert_int_equal(port_called(rig->fabric, "leaf2/1")->sampled, rig->fabric->sweeps);
        rig_node(rig, "h1")->is_limited = false;
        rig_run(rig, 50);
        assert_whole(rig);
        rig_free(rig);
    }
}

TEST(a_limited_member_among_full_ones_raises_nothing)
{
    struct rig *rig = rig_tree(2, 2, 1);
    rig_node(rig, "h1")->is_limited = true;
    rig_run(rig, 5.5);
    assert_whole(rig);
    rig_free(rig);
}

TEST(a_membership_that_is_lost_blames_nobody_else)
{
    struct rig *rig = rig_tree(2, 4, 1);
    rig_run(rig, 5);
    limit_hosts(rig);
    rig_run(rig, 40);
    assert_int_equal(rig->ever_alarms, KIND(LIMITED_MEMBER));
    assert_in_range(violations_in(rig, 120), 1, MOST_VIOLATIONS);
    rig_free(rig);
}

TEST(the_default_pkey_is_followed_to_another_index)
{
    struct rig *rig = rig_tree(2, 4, 1);
    rig_run(rig, 20);
    for (int index = 2; index >= 0; index--) {
        rig->model->pkey_index = index;
        rig_run(rig, 8.5);
        assert_whole(rig);
        rig_run(rig, 0.5);
    }
    assert_int_equal(rig->ever_alarms, 0);
    rig_free(rig);
}

TEST(the_files_are_read_as_people_save_them)
{
    static const char *const forms[][2] = {
        {"0x00000000000000a1 0x00000000000000f1\n\n",
         "0x00000000000000a1:17 0x00000000000000b2:1\n\n"},
        {"\xEF\xBB\xBFPort GUID;M_Key\r\n;\r\n0XA1;0XF1;\r\n", "From;To\r\n0XA1:17;0XB2:1;\r\n"},
        {"# copied\n\"a1\",\"f1\"", "\"0xa1:17\",\"0xb2:1\""},
        {"  0xa1\t0xf1  # leaf\n", "\"a1\",\"17\",\"b2\",\"1\" # leaf\n"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct site *site = site_new(rig_new());
        struct text error;
        write_file(site, "guid2mkey", forms[i][0]);
        write_file(site, "neighbors", forms[i][1]);
        assert_true(open_cache(site, false, &error));
        assert_int_equal(port_keys_m_key(&site->cache.keys, 0xA1, 7), 0xF1);
        assert_int_equal(port_keys_m_key(&site->cache.keys, 0xB2, 7), 7);
        assert_int_equal(port_keys_m_key(&site->cache.keys, 0xB2, 0), 0xF1);
        assert_int_equal(port_keys_neighbor(&site->cache.keys, 0xA1, 17), 0xB2);
        site_free(site);
    }
}

TEST(a_damaged_file_is_named_and_never_quoted)
{
    struct site *site = site_new(rig_new());
    struct text error;
    assert_false(open_cache(site, false, &error));
    assert_contains(error.s, "holds none of");
    write_file(site, "guid2mkey", "0xa1 0xf1\n");
    assert_true(open_cache(site, false, &error));
    write_file(site, "guid2mkey", "");
    assert_true(sm_cache_refresh(&site->cache, &error));
    for (int i = 0; i < 2; i++) {
        write_file(site, i ? "neighbors" : "guid2mkey", "0xa1 0x5ec4e7\n0xa2 0x5ec4e7oops\n");
        assert_false(sm_cache_refresh(&site->cache, &error));
        assert_contains(error.s, i ? "neighbors" : "guid2mkey");
        assert_null(strstr(error.s, "5ec4e7"));
        assert_true(sm_cache_refresh(&site->cache, &error));
    }
    assert_int_equal(port_keys_m_key(&site->cache.keys, 0xA1, 0), 0xF1);
    for (int is_default = 0; is_default < 2; is_default++) {
        sm_cache_release(&site->cache);
        site->cache = (struct sm_cache){0};
        assert_int_equal(open_cache(site, is_default, &error), is_default);
        assert_contains(error.s, "guid2mkey");
    }
    site_free(site);
}

TEST(a_key_that_was_given_goes_before_a_folder_that_was_only_found)
{
    struct site *site = site_new(rig_new());
    struct text error = {0};
    write_file(site, "guid2mkey", "0xa1 0xf1\n");
    assert_true(sm_cache_open(&site->cache, &(struct sm_cache_request){site->folder.s, true, true},
                              &error));
    assert_int_equal(port_keys_m_key(&site->cache.keys, 0xA1, 7), 7);
    site_free(site);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_port_is_asked_with_its_own_key),
        cmocka_unit_test(our_own_key_alone_gives_one_finding_until_the_files_appear),
        cmocka_unit_test(a_switch_that_the_files_omit_has_one_budget_for_all_its_links),
        cmocka_unit_test(a_wrong_key_is_seldom_tried_and_its_correction_is_taken_at_once),
        cmocka_unit_test(the_two_ports_of_an_adapter_stay_within_one_budget),
        cmocka_unit_test(what_is_unseen_for_want_of_keys_is_not_called_missing),
        cmocka_unit_test(both_findings_outlast_a_restart_of_the_recorder),
        cmocka_unit_test(keys_that_change_are_followed),
        cmocka_unit_test(a_hung_node_on_a_protected_fabric_is_no_want_of_keys),
        cmocka_unit_test(a_vendor_key_that_appears_is_used_at_once),
        cmocka_unit_test(an_adapter_with_many_ports_has_one_budget_for_a_vendor_key),
        cmocka_unit_test(a_limited_member_says_so_once_and_seldom_asks),
        cmocka_unit_test(a_limited_member_among_full_ones_raises_nothing),
        cmocka_unit_test(a_membership_that_is_lost_blames_nobody_else),
        cmocka_unit_test(the_default_pkey_is_followed_to_another_index),
        cmocka_unit_test(the_files_are_read_as_people_save_them),
        cmocka_unit_test(a_damaged_file_is_named_and_never_quoted),
        cmocka_unit_test(a_key_that_was_given_goes_before_a_folder_that_was_only_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
