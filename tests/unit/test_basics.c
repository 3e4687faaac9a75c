/* Text, paths, lanes, host lists and the sort. */
#include "core/base/hostlist.h"
#include "core/base/proportion.h"
#include "core/base/sort_list.h"
#include "core/base/u64_map.h"
#include "core/ib/attributes.h"
#include "core/ib/ipoib.h"
#include "core/model/names.h"
#include "support/unit.h"

static struct text cleaned(const char *raw, size_t size)
{
    struct text clean;
    text_clean(clean.s, size, raw);
    return clean;
}

TEST(untrusted_text_loses_what_could_steer_a_terminal)
{
    assert_string_equal(cleaned("\x1b[31mred\r\n\x7f", 64).s, "?[31mred???");
    assert_string_equal(cleaned("csi \xc2\x9b bidi \xe2\x80\x8f", 64).s, "csi ? bidi ?");
    assert_string_equal(cleaned("caf\xe9 \xed\xa0\x80 \xc0\xaf", 64).s, "caf? ??? ??");
    assert_string_equal(cleaned("計算ノード 7 %s\"\\", 64).s, "計算ノード 7 %s\"\\");
    assert_string_equal(cleaned("計算", 6).s, "計");
}

TEST(cleaning_any_bytes_twice_changes_nothing_more)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        char raw[40] = "";
        for (size_t i = 0; i < sizeof raw - 1; i++)
            raw[i] = (char)(1 + random_below(&seed, 255));
        struct text once = cleaned(raw, 32);
        assert_string_equal(cleaned(once.s, 32).s, once.s);
        for (const char *byte = once.s; *byte; byte++)
            assert_true((uint8_t)*byte >= ' ');
    }
}

TEST(long_text_is_cut_between_characters)
{
    struct text text = {0};
    for (int i = 0; i < 600; i++)
        text_add(&text, "計");
    assert_int_equal(text.length, strlen(text.s));
    assert_int_equal(text.length % 3, 0);
}

TEST(quantities_fit_five_columns)
{
    uint64_t seed = 2;
    assert_string_equal(text_quantity(0).s, "0");
    assert_string_equal(text_quantity(0.04).s, "0.04");
    assert_string_equal(text_quantity(2730.7).s, "2731");
    assert_string_equal(text_quantity(999999).s, "1.00M");
    for (int round = 0; round < 5000; round++)
        assert_in_range(text_quantity((double)random_magnitude(&seed) / 7).length, 1, 5);
}

TEST(numbers_are_read_whole_or_not_at_all)
{
    static const char *const wrong[] = {"",     "-1", "1e3", "0x", "12 ", "18446744073709551616",
                                        "0x0x1"};
    uint64_t value;
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(parse_unsigned(wrong[i], &value));
    assert_true(parse_unsigned("010", &value) && value == 10);
    assert_true(parse_unsigned("0XfFfFfFfFfFfFfFfF", &value) && value == UINT64_MAX);
}

TEST(paths_read_back_as_they_are_written)
{
    uint64_t seed = 3;
    struct path path = {0}, parsed;
    do {
        assert_true(path_parse(path_text(&path).s, &parsed));
        assert_true(path_equal(&path, &parsed));
    } while (path_extend(&path, random_below(&seed, 256)));
    assert_int_equal(path.hops, 63);
    assert_false(path_parse(text_of("%s,1", path_text(&path).s).s, &parsed));
    assert_false(path_parse("0,256", &parsed));
}

TEST(links_have_their_data_rate_not_their_signalling_rate)
{
    assert_near(link_bytes_per_second(WIDTH_1X, SPEED_SDR), 0.25e9, 0);
    assert_near(link_bytes_per_second(WIDTH_4X, SPEED_FDR), 54.545e9 / 8, 1e-4);
    assert_near(link_bytes_per_second(WIDTH_2X, SPEED_HDR), 12.5e9, 0);
    assert_near(link_bytes_per_second(WIDTH_12X, SPEED_XDR), 300e9, 0);
    assert_true(isnan(link_bytes_per_second(0, SPEED_HDR)));
    assert_int_equal(lanes_best(width_from_code(1 | 2 | 16)), WIDTH_4X);
    assert_string_equal(lanes_list(SPEED, 0x77).s, "SDR..HDR");
    assert_string_equal(lanes_list(SPEED, SPEED_SDR | SPEED_QDR | SPEED_EDR | SPEED_HDR).s,
                        "SDR QDR EDR HDR");
}

TEST(group_rates_rank_as_opensm_ranks_them)
{
    assert_int_equal(rate_of_link(WIDTH_1X, SPEED_SDR), 2);
    assert_true(rate_is_below(rate_of_link(WIDTH_1X, SPEED_DDR), 3));
    assert_false(rate_is_below(rate_of_link(WIDTH_4X, SPEED_SDR), 3));
    assert_false(rate_is_below(rate_of_link(WIDTH_1X, SPEED_EDR), 4)); /* 25 ranks above 30 */
    assert_false(rate_is_below(0, 3));
}

TEST(managed_switches_get_short_names)
{
    assert_string_equal(description_short_name("MF0;leaf05:MQM8700/U1").s, "leaf05");
    assert_string_equal(description_short_name("MF0;core:CS7500/L05/U1").s, "core:L05/U1");
    assert_string_equal(description_short_name("node1; rack:4").s, "node1; rack:4");
}

static struct text expanded(const char *list)
{
    hostlist hosts = {0};
    struct text result = {0};
    if (hostlist_parse(&hosts, list, &result))
        FOR_EACH (name, &hosts)
            text_join(&result, " ", *name);
    hostlist_release(&hosts);
    return result;
}

TEST(host_lists_follow_slurm)
{
    assert_string_equal(expanded("gpu[008-010,3],login1").s, "gpu008 gpu009 gpu010 gpu3 login1");
    assert_string_equal(expanded("r[1-2]n[9-10]-ib").s, "r1n10-ib r1n9-ib r2n10-ib r2n9-ib");
    assert_string_equal(expanded(" a,b\r\na ").s, "a b");
    assert_contains(expanded("gpu[1-").s, "bracket");
    assert_contains(expanded("gpu[5-1]").s, "'5-1' is no number or rising range");
    assert_contains(expanded("n[1-999][1-999][1-999]").s, "more than 200000");
    assert_contains(expanded(",").s, "no host");
    assert_contains(expanded("n[1-2]]").s, "bracket");
    assert_contains(expanded("n[]").s, "no number");
    assert_contains(expanded(text_of("n%0253d[1-10]", 0).s).s, "longer than 255");
}

static struct text random_item(uint64_t *seed)
{
    static const char *const stems[] = {"", "n", "N1", "-", "0"};
    struct text item = text_of("h");
    for (int brackets = (int)random_below(seed, 3); brackets > 0; brackets--) {
        int first = (int)random_below(seed, 12), width = (int)random_below(seed, 3);
        text_add(&item, "[%0*d-%d,%d]%s", width, first, first + (int)random_below(seed, 12),
                 (int)random_below(seed, 120), stems[random_below(seed, COUNT_OF(stems))]);
    }
    return item;
}

TEST(a_matcher_has_just_the_names_that_its_list_expands_to)
{
    uint64_t seed = 20;
    for (int round = 0; round < 300; round++) {
        struct text list = random_item(&seed), error;
        struct host_matcher matcher = {0};
        hostlist listed = {0}, tried = {0};
        text_join(&list, ",", random_item(&seed).s);
        assert_true(host_matcher_parse(&matcher, list.s, &error));
        assert_true(hostlist_parse(&listed, list.s, &error));
        assert_true(
            hostlist_parse(&tried, text_of("%s %s", list.s, random_item(&seed).s).s, &error));
        FOR_EACH (name, &tried) {
            **name = 'H';
            for (size_t length = 0; length <= strlen(*name); length++)
                assert_int_equal(host_matcher_has(&matcher, *name, length),
                                 hostlist_find(&listed, *name, length) >= 0);
        }
        host_matcher_release(&matcher);
        hostlist_release(&listed);
        hostlist_release(&tried);
    }
}

TEST(the_sort_is_stable_and_puts_the_unknown_last)
{
    static double values[5000];
    uint64_t seed = 4;
    for (int descending = 0; descending < 2; descending++) {
        sort_list list = {0};
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            values[i] = i % 9 ? ((double)random_below(&seed, 300) - 20) / 7 : NAN;
            VECTOR_ADD(&list, (struct sort_item){sort_key(values[i], descending), &values[i]});
        }
        sort_list_sort(&list);
        for (size_t i = 1; i < list.count; i++) {
            const double *a = list.items[i - 1].item, *b = list.items[i].item;
            bool tied = *a == *b || (isnan(*a) && isnan(*b));
            assert_true(tied ? a < b : isnan(*b) || (descending ? *a > *b : *a < *b));
        }
        free(list.items);
    }
}

TEST(the_map_finds_what_was_put_in_it)
{
    static int things[3000];
    struct u64_map map = {0};
    for (uint64_t i = 0; i < COUNT_OF(things); i++)
        u64_map_put(&map, i << 40, &things[i]);
    for (uint64_t i = 0; i < COUNT_OF(things); i++)
        assert_ptr_equal(u64_map_get(&map, i << 40), &things[i]);
    assert_null(u64_map_get(&map, 1));
    u64_map_free(&map);
}

TEST(attributes_keep_the_latest_of_each_however_lengths_change)
{
    struct attributes attributes = {0};
    struct attribute_value latest[ATTRIBUTE_COUNT], got;
    bool known[ATTRIBUTE_COUNT] = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        struct attribute_value value = {random_below(&seed, ATTRIBUTE_COUNT), .text = ""};
        if (attribute_specs[value.id].type == TYPE_TEXT)
            memset(value.text, 'a' + round % 26, random_below(&seed, ATTRIBUTE_TEXT_SIZE));
        else
            value.whole = random_magnitude(&seed);
        attributes_put(&attributes, &value);
        latest[value.id] = value;
        known[value.id] = true;
        for (int id = 0; id < ATTRIBUTE_COUNT; id++) {
            assert_int_equal(attributes_get(&attributes, id, &got), known[id]);
            if (known[id])
                assert_memory_equal(got.text, latest[id].text, sizeof got.text);
        }
    }
    attributes_put(&attributes, &(struct attribute_value){FEC_MODE, .text = "a\033[2J"});
    assert_true(attributes_get(&attributes, FEC_MODE, &got));
    assert_string_equal(got.text, "a?[2J");
    free(attributes.bytes);
}

TEST(proportions_are_exact_even_beside_a_whole_multiple)
{
    __extension__ typedef unsigned __int128 product;
    uint64_t seed = 5;
    assert_int_equal(in_proportion(7, 9, 0), 0);
    for (int round = 0; round < 300000; round++) {
        uint64_t value = random_magnitude(&seed), now = random_magnitude(&seed),
                 then = random_magnitude(&seed);
        then += !then;
        assert_int_equal(in_proportion(value, now, then), (uint64_t)((product)value * now / then));
        uint64_t near = value * then + random_below(&seed, 3) - 1;
        assert_int_equal(divide(near, then), near / then);
    }
}

TEST(thousands_are_grouped)
{
    assert_string_equal(text_grouped(0).s, "0");
    assert_string_equal(text_grouped(999).s, "999");
    assert_string_equal(text_grouped(1020).s, "1,020");
    assert_string_equal(text_grouped(123456789).s, "123,456,789");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(untrusted_text_loses_what_could_steer_a_terminal),
        cmocka_unit_test(cleaning_any_bytes_twice_changes_nothing_more),
        cmocka_unit_test(long_text_is_cut_between_characters),
        cmocka_unit_test(quantities_fit_five_columns),
        cmocka_unit_test(numbers_are_read_whole_or_not_at_all),
        cmocka_unit_test(paths_read_back_as_they_are_written),
        cmocka_unit_test(links_have_their_data_rate_not_their_signalling_rate),
        cmocka_unit_test(group_rates_rank_as_opensm_ranks_them),
        cmocka_unit_test(managed_switches_get_short_names),
        cmocka_unit_test(host_lists_follow_slurm),
        cmocka_unit_test(a_matcher_has_just_the_names_that_its_list_expands_to),
        cmocka_unit_test(the_sort_is_stable_and_puts_the_unknown_last),
        cmocka_unit_test(the_map_finds_what_was_put_in_it),
        cmocka_unit_test(attributes_keep_the_latest_of_each_however_lengths_change),
        cmocka_unit_test(proportions_are_exact_even_beside_a_whole_multiple),
        cmocka_unit_test(thousands_are_grouped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
