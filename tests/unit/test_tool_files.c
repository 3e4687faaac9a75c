/* Settings files, as people save them. */
#include "store/tool_files.h"
#include "support/unit.h"

static struct text refusal(policy_reader *read, const char *content)
{
    struct policy policy = policy_default();
    struct text error = {0};
    assert_false(read(scratch_file(content).s, &policy, &error));
    policy_release(&policy);
    return error;
}

TEST(a_name_map_reads_the_same_however_it_was_saved)
{
    static const char *const forms[] = {
        "0x0002c90300001234 \"leaf 01\"\n0x2 two # a remark\n0x2 \"the second of two\"",
        "\uFEFF0X0002C90300001234\t\"leaf 01\"\r\n\r\n2 two\r\n",
        "Our switches\nGUID;Name\n0002c90300001234;leaf 01;;\n;;\n\"0x2\";\"two\"\n",
        "# names\r0x0002c90300001234,leaf 01\r0x2,two",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct policy policy = policy_default();
        struct text error;
        assert_true(read_name_map(scratch_file(forms[i]).s, &policy, &error));
        assert_int_equal(policy.names.count, 2);
        assert_string_equal(u64_map_get(&policy.names, 0x0002c90300001234), "leaf 01");
        assert_string_equal(u64_map_get(&policy.names, 2), "two");
        policy_release(&policy);
    }
}

TEST(utf16_is_read_by_its_mark)
{
    struct policy policy = policy_default();
    struct text error;
    assert_true(read_name_map(scratch_bytes("\xFF\xFE"
                                            "7\0 \0\xE9\0",
                                            8)
                                  .s,
                              &policy, &error));
    assert_string_equal(u64_map_get(&policy.names, 7), "é");
    policy_release(&policy);
}

TEST(bad_files_are_refused_with_line_and_cause)
{
    assert_contains(refusal(read_name_map, "0x1 a\n0xZZ b\n").s, "line 2: '0xZZ' is no GUID");
    assert_contains(refusal(read_name_map, "just some prose\n").s,
                    "line 1: expected a GUID and a name");
    assert_contains(refusal(read_thresholds, "# ours\nSymbolErrorCounter=ten\n").s,
                    "line 2: SymbolErrorCounter must be a whole number");
    assert_contains(refusal(read_opensm_conf, "force_link_width 300\n").s, "up to 255");
    assert_contains(refusal(read_partitions, "Default=0x7fff:ALL;\nStorage=0x12 ALL;\n").s,
                    "line 2: a rule needs a ':'");
    assert_contains(refusal(read_partitions, "Default=0xwhat:ALL;\n").s, "is no P_Key");
    assert_contains(refusal(read_partitions, "Default=0x7fff,\u00A0ipoib:ALL;\n").s,
                    "line 1: the rule has a no-break space");
    assert_contains(refusal(read_locations, text_of("h%01000d B07\n", 1).s).s,
                    "line 1: longer than the limit");
}

TEST(input_past_a_limit_is_refused)
{
    struct policy policy = policy_default();
    struct text error;
    char *line = memset(allocate(2 << 20, 1), 'x', (2 << 20) - 1);
    assert_contains(refusal(read_name_map, line).s, "line 1: longer than the limit");
    assert_false(read_name_map("/dev/zero", &policy, &error));
    assert_contains(error.s, "not a text file");
    free(line);
}

TEST(thresholds_take_any_case_and_pass_over_what_they_do_not_know)
{
    struct policy policy = policy_default();
    struct text error;
    assert_true(read_thresholds(scratch_file("Site thresholds\r\n symbolerrorcounter = "
                                             "10\r\nPORTXMITDISCARDS;100\r\nPortXmitWait=1000\r\n")
                                    .s,
                                &policy, &error));
    assert_int_equal(policy.error_threshold[SYMBOL_ERRORS], 10);
    assert_int_equal(policy.alarming, PHYSICAL_COUNTERS | COUNTER_BIT(XMIT_DISCARDS));
}

TEST(ibdiag_conf_gives_the_port_and_never_shows_a_key)
{
    struct ibdiag_conf conf = {.ask_fdr10 = true};
    struct text error;
    assert_true(read_ibdiag_conf(
        scratch_file("#CA=mlx4_0\nca=mlx5_2\nPort=2\ntimeout=50\nMLX_EPI=false\nm_key=0x12\n").s,
        &conf, &error));
    assert_string_equal(conf.adapter, "mlx5_2");
    assert_true(conf.port == 2 && conf.timeout_ms == 50 && conf.m_key == 0x12 && !conf.ask_fdr10);
    assert_false(read_ibdiag_conf(scratch_file("m_key=0xSECRET\n").s, &conf, &error));
    assert_null(strstr(error.s, "SECRET"));
}

TEST(partition_rules_may_span_lines_and_hold_groups_of_their_own)
{
    struct policy policy = policy_default();
    struct text error;
    const char *rules =
        "Partitions: our cluster\n# Default=0x1:ALL;\nDefault = 0xFFFF , IPOIB , Rate=1 :\n  "
        "mgid=ff12:401b::1,rate=3\n  ALL=full; Lab,ipoib:SELF;\nDefault,ipoib:SELF;\n";
    assert_true(read_partitions(scratch_file(rules).s, &policy, &error));
    assert_int_equal(policy.partitions.count, 3);
    assert_int_equal(policy.partitions.items[2].pkey, 0x7FFF); /* as OpenSM has it, by its name */
    const struct partition *first = &policy.partitions.items[0], *second = first + 1;
    assert_true(first->pkey == 0x7FFF && first->ipoib && first->rate == 1 && first->line == 3);
    assert_true(second->pkey == -1 && second->ipoib && second->rate == 3);
    policy_release(&policy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_map_reads_the_same_however_it_was_saved),
        cmocka_unit_test(utf16_is_read_by_its_mark),
        cmocka_unit_test(bad_files_are_refused_with_line_and_cause),
        cmocka_unit_test(input_past_a_limit_is_refused),
        cmocka_unit_test(thresholds_take_any_case_and_pass_over_what_they_do_not_know),
        cmocka_unit_test(ibdiag_conf_gives_the_port_and_never_shows_a_key),
        cmocka_unit_test(partition_rules_may_span_lines_and_hold_groups_of_their_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
