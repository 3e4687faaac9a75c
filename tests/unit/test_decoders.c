/* Decoders against bytes laid out by hand, at the offsets that the specification gives. */
#include "probe/mad/adapter.h"
#include "probe/mad/mad_header.h"
#include "probe/mad/pma.h"
#include "probe/mad/sa.h"
#include "probe/mad/smp.h"
#include "probe/poll/queries.h"
#include "support/unit.h"

#include <infiniband/mad.h>
#include <stdio.h>
#include <unistd.h>

/* LID 0x89, widths 1X 2X 4X with 2X active, Active and LinkUp, QDR in LinkSpeed, HDR in
 * LinkSpeedExt. */
// clang-format off
#define HDR100_PORT_INFO                                                                  \
    {                                                                                     \
        [17] = 0x89, [19] = 1, [22] = 0xC0, [29] = 19, [30] = 19, [31] = 16, [32] = 0x74, \
        [33] = 0x52, [35] = 0x47, [36] = 0x50, [61] = 0x30, [62] = 0x47, [63] = 0x07      \
    }
// clang-format on

static struct port_info decoded(uint8_t *data)
{
    struct port_info info;
    assert_true(port_info_decode(data, ROLE_END_PORT, port_info_capabilities(data), &info));
    return info;
}

TEST(extended_speed_beats_link_speed_and_2x_is_code_16)
{
    struct port_info info = decoded((uint8_t[64])HDR100_PORT_INFO);
    assert_int_equal(info.lid, 0x89);
    assert_int_equal(info.state, STATE_ACTIVE);
    assert_int_equal(mtu_bytes(info.mtu), 4096);
    assert_int_equal(info.lanes[WIDTH].active, WIDTH_2X);
    assert_int_equal(info.lanes[SPEED].active, SPEED_HDR);
    assert_string_equal(lanes_list(SPEED, info.lanes[SPEED].enabled).s, "SDR..HDR");
}

TEST(fields_without_their_capability_bit_are_ignored)
{
    uint8_t data[64] = HDR100_PORT_INFO;
    data[56] = 0x29;
    assert_int_equal(decoded(data).lanes[SPEED].active, SPEED_HDR);
    data[60] = 0x18;
    assert_int_equal(decoded(data).lanes[SPEED].active, SPEED_XDR);
    data[22] = 0;
    assert_int_equal(decoded(data).lanes[SPEED].active, SPEED_QDR);
}

TEST(a_port_that_is_down_tells_only_its_states)
{
    uint8_t data[64] = HDR100_PORT_INFO;
    struct port_info info;
    data[32] = 0x71;
    data[33] = 0x32;
    assert_int_equal(decoded(data).physical, PHYSICAL_DISABLED);
    assert_int_equal(decoded(data).lid + decoded(data).lanes[WIDTH].active, 0);
    data[32] = 0x79;
    assert_false(port_info_decode(data, ROLE_END_PORT, port_info_capabilities(data), &info));
}

TEST(a_set_changes_its_target_and_asks_for_nothing_else)
{
    uint8_t data[64] = HDR100_PORT_INFO, expected[64] = HDR100_PORT_INFO;
    struct capabilities capabilities = port_info_capabilities(data);
    port_info_ask_nothing(data, capabilities);
    port_info_ask_enabled(data, capabilities, SPEED, SPEED_SDR | SPEED_DDR);
    expected[29] = 0;
    expected[32] = 0x70;
    expected[33] = 0x02;
    expected[35] = 0x43;
    expected[63] = 30;
    assert_memory_equal(data, expected, sizeof data);
}

TEST(node_info_that_cannot_be_true_is_refused)
{
    uint8_t data[64] = {1, 1, NODE_SWITCH, 40, [19] = 7, [36] = 40};
    struct identity identity;
    assert_true(node_info_decode(data, &identity));
    assert_int_equal(identity.guid, 7);
    data[36] = 41;
    assert_false(node_info_decode(data, &identity));
    data[36] = 1;
    data[2] = 4;
    assert_false(node_info_decode(data, &identity));
}

TEST(what_a_pma_has_follows_the_capability_masks)
{
    struct pma_capabilities ibsim = class_port_info_decode((uint8_t[192]){1, 1, 0x13, 0}),
                            driver = class_port_info_decode((uint8_t[192]){1, 1, 0x02, 0});
    assert_true(ibsim.narrow & ~ibsim.wide & COUNTER_BIT(XMIT_WAIT));
    assert_true(ibsim.optional_attributes && !driver.optional_attributes);
    assert_false(driver.narrow & COUNTER_BIT(XMIT_WAIT));
    assert_int_equal(class_port_info_decode((uint8_t[192]){1, 1, 0x92, 0, [7] = 2 << 5}).wide,
                     ALL_COUNTERS);
    assert_int_equal(class_port_info_decode((uint8_t[192]){1, 1, 0x04, 0}).wide, TRAFFIC_COUNTERS);
}

TEST(counters_come_from_their_own_bytes)
{
    struct counter_bank bank;
    counters_decode((uint8_t[192]){[5] = 9, [19] = 0x3C, [21] = 5, [23] = 6, [40] = 1},
                    PMA_PORT_COUNTERS, NARROW_COUNTERS, &bank);
    assert_int_equal(bank.value[SYMBOL_ERRORS], 9);
    assert_int_equal(bank.value[LINK_INTEGRITY_ERRORS], 3);
    assert_int_equal(bank.value[BUFFER_OVERRUNS], 12);
    assert_int_equal(bank.value[QP1_DROPPED], 5);
    assert_int_equal(bank.value[VL15_DROPPED], 6);
    assert_int_equal(bank.value[XMIT_WAIT], 1 << 24);
    counters_decode((uint8_t[192]){[8] = 0xC0, [15] = 1, [79] = 2, [175] = 3},
                    PMA_PORT_COUNTERS_EXTENDED, ALL_COUNTERS, &bank);
    assert_int_equal(bank.value[XMIT_DATA], 0xC000000000000001);
    assert_int_equal(bank.value[SYMBOL_ERRORS], 2);
    assert_int_equal(bank.value[XMIT_WAIT], 3);
}

TEST(every_counter_is_read_from_where_libibmad_writes_it)
{
    uint64_t seed = 1;
    for (int round = 0; round < 100; round++) {
        bool is_wide = round % 2;
        unsigned attribute = is_wide ? PMA_PORT_COUNTERS_EXTENDED : PMA_PORT_COUNTERS;
        struct counter_bank written = {is_wide ? ALL_COUNTERS : NARROW_COUNTERS}, read = {0};
        uint8_t data[MAX_PAYLOAD_SIZE] = {0};
        FOR_EACH_COUNTER (counter, written.present)
            written.value[counter] = is_wide
                                         ? random_below(&seed, UINT32_MAX) * UINT64_C(0x100000003)
                                         : random_below(&seed, counter_narrow_limit(counter) + 1);
        counters_encode(data, attribute, &written);
        counters_decode(data, attribute, written.present, &read);
        assert_memory_equal(read.value, written.value, sizeof read.value);
    }
}

TEST(a_header_of_each_class_is_what_libibmad_builds)
{
    struct address address = {.path = {.hops = 2, .exit = {1, 17}}, .lid = 9};
    for (enum mad_class id = 0; id < MAD_CLASS_COUNT; id++) {
        struct query query = {id, 0x1234, 0x89ABCDEF, .beyond = 5, .is_set = id % 2};
        query.component_mask = id == ADMINISTRATION ? 0x0102030405060708 : 0;
        ib_rpc_t rpc = {.mgtclass = mad_classes[id].code,
                        .method = query.is_set ? IB_MAD_METHOD_SET : IB_MAD_METHOD_GET,
                        .attr = {query.attribute, query.modifier},
                        .mkey = mad_classes[id].is_smp ? 0x1122334455667788 : 0,
                        .trid = 0xFEDCBA98,
                        .mask = query.component_mask};
        uint8_t expected[MAD_SIZE] = {0};
        mad_encode(expected, &rpc, &(ib_dr_path_t){.cnt = 3, .p = {0, 1, 17, 5}}, NULL);
        struct packet packet;
        assert_true(mad_header_build(&packet, &address, &query, 0xFEDCBA98, 0x1122334455667788));
        assert_memory_equal(packet.mad, expected, MAD_SIZE);
    }
}

TEST(clearing_xmit_wait_selects_that_alone)
{
    uint8_t data[64] = {0}, expected[64] = {[18] = 1};
    counters_select(data, PMA_PORT_COUNTERS, COUNTER_BIT(XMIT_WAIT));
    assert_memory_equal(data, expected, sizeof data);
}

static struct attribute_value attribute_in(enum attribute id, uint8_t *data, uint8_t *needed)
{
    struct answer answer = {.data = data};
    struct attribute_value value;
    assert_true(attribute_decode(id, &(struct reply){NULL, &answer, needed}, &value));
    return value;
}

TEST(the_two_fec_layouts_are_told_apart)
{
    uint8_t data[192] = {[17] = 8, [19] = 9, [47] = 2, [51] = 3, [143] = 70, [147] = 4};
    uint8_t fire_code[64] = {[3] = 1, [5] = 1}, reed_solomon[64] = {[3] = 1, [5] = 2};
    assert_int_equal(attribute_in(FEC_CORRECTED_BLOCKS, data, NULL).whole, 5);
    assert_int_equal(attribute_in(FEC_CORRECTED_BLOCKS, data, fire_code).whole, 5);
    assert_int_equal(attribute_in(FEC_CORRECTED_BLOCKS, data, reed_solomon).whole, 70);
    assert_int_equal(attribute_in(FEC_LOST_BLOCKS, data, reed_solomon).whole, 4);
    assert_int_equal(attribute_in(SYNC_HEADER_ERRORS, data, reed_solomon).whole, 8);
    assert_int_equal(attribute_in(UNKNOWN_BLOCKS, data, reed_solomon).whole, 9);
    struct attribute_value mode = attribute_in(FEC_MODE, fire_code, NULL);
    assert_string_equal(mode.text, "Fire code");
}

TEST(a_group_gives_its_rate_and_mtu_without_their_selectors)
{
    uint8_t record[64] = {0xFF,        0x12, 0x40, 0x1B, 0xFF,        0xFF,
                          [12] = 0xFF, 0xFF, 0xFF, 0xFF, [38] = 0x84, [42] = 0x83};
    struct group group;
    assert_true(group_decode(record, &group));
    assert_true(group.pkey == 0xFFFF && group.mtu == 4 && group.rate == 3);
    record[2] = 0x60;
    assert_false(group_decode(record, &group));
}

TEST(the_default_partition_need_not_be_at_index_0)
{
    uint16_t keys[] = {0x8001, 0x7FFF, 0xFFFF};
    assert_int_equal(pkey_index(&(pkey_table){keys, 3}, 0x7FFF), 2);
    assert_int_equal(pkey_index(&(pkey_table){keys, 2}, 0x7FFF), 1);
    assert_int_equal(pkey_index(&(pkey_table){keys, 1}, 0x7FFF), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(extended_speed_beats_link_speed_and_2x_is_code_16),
        cmocka_unit_test(fields_without_their_capability_bit_are_ignored),
        cmocka_unit_test(a_port_that_is_down_tells_only_its_states),
        cmocka_unit_test(a_set_changes_its_target_and_asks_for_nothing_else),
        cmocka_unit_test(node_info_that_cannot_be_true_is_refused),
        cmocka_unit_test(what_a_pma_has_follows_the_capability_masks),
        cmocka_unit_test(counters_come_from_their_own_bytes),
        cmocka_unit_test(every_counter_is_read_from_where_libibmad_writes_it),
        cmocka_unit_test(a_header_of_each_class_is_what_libibmad_builds),
        cmocka_unit_test(clearing_xmit_wait_selects_that_alone),
        cmocka_unit_test(the_two_fec_layouts_are_told_apart),
        cmocka_unit_test(a_group_gives_its_rate_and_mtu_without_their_selectors),
        cmocka_unit_test(the_default_partition_need_not_be_at_index_0),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
