/* How cabling plans are read. tests/whole/test_plans.py holds them against fabrics. */
#include "store/tool_files.h"
#include "support/unit.h"

/* Gives each cable as "a/1=b/2", and then the rows that were not understood; or the error. */
static struct text read_plan(const char *content)
{
    struct policy policy = {0};
    struct text text = {0};
    if (read_cabling_plan(scratch_file(content).s, &policy, &text)) {
        FOR_EACH (cable, &policy.cabling)
            text_join(&text, ", ",
                      text_of("%s=%s", planned_end_text(&cable->ends[0]).s,
                              planned_end_text(&cable->ends[1]).s)
                          .s);
        if (policy.unread_cabling.count)
            text_add(&text, "; %u unread from %u", policy.unread_cabling.count,
                     policy.unread_cabling.first_line);
    }
    policy_release(&policy);
    return text;
}

#define assert_plan(content, cables) assert_string_equal(read_plan(content).s, cables)

TEST(a_port_has_many_spellings)
{
    static const char *const cells[][2] = {
        {"4", "a/4"},
        {"4.0", "a/4"},
        {"\"4,00\"", "a/4"},
        {"PORT 04", "a/4"},
        {"P4", "a/4"},
        {"'4", "a/4"},
        {"U1/P4", "a/4"},
        {"IB1/04/1", "a port 1/4/1"},
        {"=\"1/4/1\"", "a port 1/4/1"},
        {"Port sw4p2", "a port sw4p2"},
        {"Blade 6_Port 2/1", "a:L06/U2/1"},
        {"BLADE 16_PORT 1/20", "a:L16/U1/20"},
        {"L06/U2/P1", "a:L06/U2/1"},
        {"S01/U1/3", "a:S01/U1/3"},
        {"mlx5_0", "a mlx5_0"},
        {"A.example ibp11s0f0", "a ibp11s0f0"},
        {"mlx4_0:2", "a mlx4_0/2"},
        {"HCA-1 port 2", "a HCA-1/2"},
        {"", "a"},
    };
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        assert_plan(text_of("From,Port,To,Port\na,%s,b,1\n", cells[i][0]).s,
                    text_of("%s=b/1", cells[i][1]).s);
}

TEST(a_row_that_is_not_understood_is_counted_and_the_rest_are_read)
{
    static const char *const rows[] = {
        "c,abra,d,1", "c,4.5,d,1", "c,04-Jan,d,1",  "c,1/4/2001,d,1", "c,300,d,1", "c,0,d,1",
        "c,1,,",      ",1,d,1",    "c,Port 1x,d,1", "c,1,d",          "c;1;d;1",   "c,#REF!,d,1"};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_plan(text_of("From,Port,To,Port\na,1,b,1\n%s\na,2,b,2\n", rows[i]).s,
                    "a/1=b/1, a/2=b/2; 1 unread from 3");
    assert_contains(read_plan("From,Port,To,Port\na,x,b,y\n").s, "line 2: this row is not");
}

TEST(headings_are_known_by_their_words)
{
    static const char *const plans[] = {
        "A-Node Name,A-Type,A-Port,Z-Node Name,Z-Type,Z-Port\nh,Host,1,s,Switch,7\n",
        "Rack,U,Name,HCA/Port,Rack,U,Name,Port\nR1,2,h,1,R1,40,s,7\n",
        "Cable ID;Host;Switch;Switch port;Host port\n#1;h;s;7;1\n",
        "Name\tsrc_device\tdst_device\tsrc_port\tdst_port\nc1\th\ts\t1\t7\n",
        "node1,port1,node2,port2\nh,1,s,7\nnode1,port1,node2,port2\n",
        "A end,A end port,B end,B end port\nh,1,s,7\n",
        "Device,Port,Remote device,Remote port\nh,1,s,7\n",
        "Port,From,Port,To\n1,h,7,s\n",
        "| From | Port | To | Port |\n|---|---|---|---|\n| h | 1 | s | 7 |\n",
        "From,To\nh:1,s/7\n",
    };
    for (size_t i = 0; i < COUNT_OF(plans); i++)
        assert_plan(plans[i], "h/1=s/7");
    assert_plan("Host,HCA,Switch,Port\nh,mlx5_1,s,7\n", "h mlx5_1=s/7");
    assert_plan("Host,HCA,Port,Switch,Port\nh,mlx4_0,2,s,7\n", "h mlx4_0/2=s/7");
    assert_plan("Switch,Port,Host\ns,7,h\n", "s/7=h");
    assert_contains(read_plan("From,Socket,To,Socket\nh,1,s,7\n").s,
                    "line 1: a cabling plan needs");
    assert_contains(read_plan("h,mlx5_0,s,7\n").s, "such as From,Port,To,Port");
}

TEST(the_order_of_named_columns_does_not_matter)
{
    const char *columns[][2] = {{"#StartDevice", "a"}, {"StartPort", "Port 3"},
                                {"EndDevice", "b"},    {"EndPort", "9"},
                                {"LinkType", "Data"},  {"StartDeviceLocation", "R1"}};
    uint64_t seed = 1;
    for (int round = 0; round < 100; round++) {
        struct text lines[2] = {0};
        char separator[] = {",;\t|"[random_below(&seed, 4)], '\0'};
        size_t other = random_below(&seed, COUNT_OF(columns));
        for (int line = 0; line < 2; line++) {
            const char *first = columns[round % COUNT_OF(columns)][line];
            columns[round % COUNT_OF(columns)][line] = columns[other][line];
            columns[other][line] = first;
            for (size_t i = 0; i < COUNT_OF(columns); i++)
                text_join(&lines[line], separator, columns[i][line]);
        }
        struct text cables = read_plan(text_of("%s\n%s\n", lines[0].s, lines[1].s).s);
        assert_string_equal(cables.s, *cables.s == 'a' ? "a/3=b/9" : "b/9=a/3");
    }
}

TEST(rows_that_plan_no_link_are_passed_over)
{
    assert_plan(
        "Hall 2\n\nFrom,Port,To,Port,State,Protocol,Note\na,1,b,2\nB,2,A,1\n,,,,,,a note\n"
        "a,3,spare,\na,4,,,Disabled\na,5,c,eth0,,Ethernet\n# a,6,b,6\nTotal,,,4\nSpines,,,\n"
        "To port;To;From port;From\n8;b;7;a\n```\n",
        "a/1=b/2, b/8=a/7");
}

TEST(other_tables_of_nodes_and_ports_are_no_plans)
{
    assert_plan("START_LINKS\nNodeGuid1,PortNum1,NodeGuid2,PortNum2\n0x1,1,0x2,1\nEND_LINKS\n", "");
    assert_plan("node_guid,port_num,PeerGUID,PeerPort,XmitWait\n0x1,1,0x2,1,0\n", "");
}

TEST(topology_conf_is_read_as_slurm_and_people_write_it)
{
    assert_plan("$ cat topology.conf\n\tswitchname = s0 Switches= NODES=a[1-2], \\\n\tb # c\n"
                "SwitchName=top Switches=s[0-1] LinkSpeed=1\n",
                "a1=s0, a2=s0, b=s0");
    assert_plan("SwitchName=s0 Level=0 LinkSpeed=1 Nodes=a\n"
                "SwitchName=top Level=1 LinkSpeed=1 Nodes=a Switches=s0\n",
                "a=s0");
    assert_plan("BlockName=b1 Nodes=a\nBlockSizes=1\n", "a=b1");
    assert_plan("SwichName=s0 Nodes=a\nSwitchName=s1 Node=b\nSwitchName=s2 Nodes=c,\nd\n"
                "Include more.conf\n",
                "c=s2; 4 unread from 1");
    assert_contains(read_plan("SwitchName=top Switches=s0\n").s, "the plan has no cable");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_port_has_many_spellings),
        cmocka_unit_test(a_row_that_is_not_understood_is_counted_and_the_rest_are_read),
        cmocka_unit_test(headings_are_known_by_their_words),
        cmocka_unit_test(the_order_of_named_columns_does_not_matter),
        cmocka_unit_test(rows_that_plan_no_link_are_passed_over),
        cmocka_unit_test(other_tables_of_nodes_and_ports_are_no_plans),
        cmocka_unit_test(topology_conf_is_read_as_slurm_and_people_write_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
