/* The table of a port's fields, and the three formats that are written from it. */
#include "support/rig.h"
#include "support/unit.h"
#include "ui/report/fields.h"

#include <json.h>

/* Append each new column here, so that it too keeps its place. */
static const char released_heading[] =
    "time,guid,port,node,type,lid,state,peer_guid,peer_port,peer_node,width,speed,"
    "seconds,tx_bytes_per_second,rx_bytes_per_second,load_percent,congestion_ratio,"
    "stall_percent,peak_tx_bytes_per_second,peak_congestion_ratio,findings,saturated,"
    "delta_SymbolErrorCounter,total_SymbolErrorCounter,delta_LinkErrorRecoveryCounter,"
    "total_LinkErrorRecoveryCounter,delta_LinkDownedCounter,total_LinkDownedCounter,"
    "delta_PortRcvErrors,total_PortRcvErrors,delta_PortRcvRemotePhysicalErrors,"
    "total_PortRcvRemotePhysicalErrors,delta_PortRcvSwitchRelayErrors,"
    "total_PortRcvSwitchRelayErrors,delta_PortXmitDiscards,total_PortXmitDiscards,"
    "delta_PortXmitConstraintErrors,total_PortXmitConstraintErrors,"
    "delta_PortRcvConstraintErrors,total_PortRcvConstraintErrors,"
    "delta_LocalLinkIntegrityErrors,total_LocalLinkIntegrityErrors,"
    "delta_ExcessiveBufferOverrunErrors,total_ExcessiveBufferOverrunErrors,delta_VL15Dropped,"
    "total_VL15Dropped,delta_QP1Dropped,total_QP1Dropped,delta_PortXmitData,"
    "total_PortXmitData,delta_PortRcvData,total_PortRcvData,delta_PortXmitPkts,"
    "total_PortXmitPkts,delta_PortRcvPkts,total_PortRcvPkts,delta_PortXmitWait,"
    "total_PortXmitWait,delta_PortUnicastXmitPkts,total_PortUnicastXmitPkts,"
    "delta_PortUnicastRcvPkts,total_PortUnicastRcvPkts,delta_PortMulticastXmitPkts,"
    "total_PortMulticastXmitPkts,delta_PortMulticastRcvPkts,total_PortMulticastRcvPkts";

static const char hostile[] = "=a\",\"b\":1} \\ /é; +c";

/* The port of h1, on a small fabric that has been swept. A test changes it, and asks for reports.
 */
static struct rig *rig;
static struct port *port;
static char *output;

static int set_up(void **state)
{
    rig = rig_tree(1, 2, 1);
    rig_run(rig, 3);
    port = fabric_port(rig->fabric, port_key(port_called(rig->fabric, "h1/1")));
    port->latest.ratio = 1234.5; /* so that it comes first */
    return 0;
}

static int tear_down(void **state)
{
    rig_free(rig);
    free(output);
    output = NULL;
    return 0;
}

static const char *written(void (*format)(const struct report *, FILE *))
{
    struct view_state view_state = {rig->fabric};
    size_t size;
    free(output);
    FILE *out = open_memstream(&output, &size);
    view_state_refresh(&view_state);
    format(&(struct report){&view_state, .top = 1, .is_first = true}, out);
    view_state_release(&view_state);
    fclose(out);
    return output;
}

/* What follows the port's labels in its series of this metric; empty if it has none. */
static struct text sample(const char *metric)
{
    const char *line = strstr(written(report_prometheus), text_of("\nibfabtop_%s{", metric).s);
    const char *value = line ? strstr(line, "} ") + 2 : "";
    return text_of("%.*s", (int)strcspn(value, "\n"), value);
}

/* The port's cell under this heading, in a row that has no comma within quotes. */
static struct text cell(const char *heading)
{
    char *rest = strdup(written(report_csv)), *headings = strsep(&rest, "\n"), *copy = headings;
    struct text found = text_of("no such column");
    while (headings) {
        const char *name = strsep(&headings, ","), *value = strsep(&rest, ",\n");
        if (!strcmp(name, heading))
            found = text_of("%s", value);
    }
    free(copy);
    return found;
}

TEST(the_released_columns_keep_their_places)
{
    size_t length = strlen(released_heading);
    assert_memory_equal(written(report_csv), released_heading, length);
    assert_non_null(strchr(",\n", output[length]));
}

static bool same_name(const char *a, const char *b)
{
    return a && b && !strcmp(a, b);
}

TEST(no_two_fields_share_a_name)
{
    FOR_EACH (a, &port_fields)
        for (const struct field *b = port_fields.items; b < a; b++) {
            assert_false(same_name(a->json, b->json));
            assert_false(same_name(a->column.heading, b->column.heading));
            assert_false(same_name(a->metric.name, b->metric.name));
            assert_false(same_name(a->info_label, b->info_label));
        }
}

TEST(counters_keep_all_64_bits)
{
    port->activity->counter_state.wide_flow[XMIT_PACKETS - ERROR_COUNTER_COUNT] = UINT64_MAX;
    port->activity->counter_state.interval.flow[XMIT_PACKETS - ERROR_COUNTER_COUNT] =
        UINT64_MAX - 1;
    assert_contains(written(report_json), "\"PortXmitPkts\":18446744073709551615,");
    assert_contains(output, "\"PortXmitPkts\":18446744073709551614,");
    assert_string_equal(cell("total_PortXmitPkts").s, "18446744073709551615");
    assert_string_equal(cell("delta_PortXmitPkts").s, "18446744073709551614");
    assert_string_equal(sample("port_transmit_packets_total").s, "18446744073709551615");
}

TEST(metrics_count_data_in_bytes_even_beyond_64_bits)
{
    port->activity->counter_state.wide_flow[XMIT_DATA - ERROR_COUNTER_COUNT] = UINT64_MAX / 4;
    port->activity->counter_state.wide_flow[RCV_DATA - ERROR_COUNTER_COUNT] = (uint64_t)1 << 63;
    assert_string_equal(sample("port_transmit_bytes_total").s, "18446744073709551612");
    assert_string_equal(sample("port_receive_bytes_total").s, "36893488147419103232");
}

TEST(a_stuck_counter_is_named_and_has_no_metric)
{
    port->activity->counter_state.saturated = COUNTER_BIT(SYMBOL_ERRORS) | COUNTER_BIT(XMIT_WAIT);
    assert_contains(written(report_json),
                    "\"saturated\":[\"SymbolErrorCounter\",\"PortXmitWait\"]");
    assert_string_equal(cell("saturated").s, "SymbolErrorCounter PortXmitWait");
    assert_string_equal(sample("port_saturated_counters").s, "2");
    assert_string_equal(sample("port_symbol_errors_total").s, "");
}

TEST(one_figure_reaches_every_format)
{
    assert_contains(written(report_json), "\"congestion_ratio\":1234.5,");
    assert_string_equal(cell("congestion_ratio").s, "1234.500000");
    assert_string_equal(sample("port_congestion_ratio").s, "1234.5");
}

TEST(what_is_no_number_is_null_or_empty_or_left_out)
{
    port->latest.stall = NAN;
    port->latest.load = INFINITY;
    assert_contains(written(report_json), "\"stall_percent\":null");
    assert_contains(output, "\"load_percent\":null");
    assert_string_equal(cell("stall_percent").s, "");
    assert_string_equal(sample("port_stall_ratio").s, "");
}

TEST(an_object_with_nothing_known_is_null_unless_it_has_a_row)
{
    port->peer = NULL;
    port->info.lanes[WIDTH] = (struct lanes){0};
    assert_contains(
        written(report_json),
        "\"peer\":null,\"width\":{\"supported\":null,\"enabled\":null,\"active\":null},");
    assert_contains(written(report_prometheus), ",type=\"ca\",width=\"\",speed=\"");
    assert_null(strstr(output, "peer_guid"));
}

TEST(attributes_appear_once_they_are_read)
{
    assert_null(strstr(written(report_json), "\"details\""));
    attributes_put(&port->attributes, &(struct attribute_value){LOOPING_ERRORS, .whole = 7});
    assert_contains(written(report_json), ",\"details\":{\"PortLoopingErrors\":7}");
    assert_null(strstr(output, "round_trip_seconds"));
    attributes_put(&port->attributes, &(struct attribute_value){ROUND_TRIP_BY_PATH, .real = 45e-6});
    assert_contains(written(report_json),
                    ",\"round_trip_seconds\":{\"by_path\":4.5e-05,\"by_lid\":null}");
}

TEST(hostile_text_stays_text)
{
    text_copy(port->node->name, NAME_SIZE, hostile);
    port->node->description[0] = '\0';
    assert_contains(written(report_csv), ",1,\"'=a\"\",\"\"b\"\":1} \\ /é;' +c\",ca,");
    assert_contains(written(report_prometheus), ",node=\"=a\\\",\\\"b\\\":1} \\\\ /é; +c\"} 1\n");

    json_object *report = json_tokener_parse(written(report_json)), *name, *description;
    assert_int_equal(json_pointer_get(report, "/ports/0/node", &name), 0);
    assert_int_equal(json_pointer_get(report, "/ports/0/description", &description), 0);
    assert_string_equal(json_object_get_string(name), hostile);
    assert_string_equal(json_object_get_string(description), "");
    json_object_put(report);
}

#define ON_A_FABRIC(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_FABRIC(the_released_columns_keep_their_places),
        cmocka_unit_test(no_two_fields_share_a_name),
        ON_A_FABRIC(counters_keep_all_64_bits),
        ON_A_FABRIC(metrics_count_data_in_bytes_even_beyond_64_bits),
        ON_A_FABRIC(a_stuck_counter_is_named_and_has_no_metric),
        ON_A_FABRIC(one_figure_reaches_every_format),
        ON_A_FABRIC(what_is_no_number_is_null_or_empty_or_left_out),
        ON_A_FABRIC(an_object_with_nothing_known_is_null_unless_it_has_a_row),
        ON_A_FABRIC(attributes_appear_once_they_are_read),
        ON_A_FABRIC(hostile_text_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
