#include "core/query/acceptance.h"

#include "core/findings/rules/cabling.h"
#include "core/model/planes.h"
#include "core/model/reference.h"
#include "core/query/coverage.h"

#include <stdlib.h>

static const finding_set faults_of[TEST_COUNT] = {
    [TEST_CABLING] = KIND(MISSING_LINK) | KIND(CHANGED_LINK) | KIND(WRONG_RAIL) |
                     KIND(UNEVEN_LINKS) | KIND(LINK_DOWN) | KIND(LINK_FLAP) | KIND(HOST_DOWN) |
                     KIND(SWITCH_LOST) | KIND(ADAPTER_MISSING) | KIND(NOT_ACTIVE) |
                     KIND(PORT_DISABLED) | KIND(DUPLICATE_GUID) | KIND(LOOPBACK) |
                     KIND(PLAN_MISMATCH),
    [TEST_RATES] = KIND(DEGRADED_WIDTH) | KIND(DEGRADED_SPEED),
    [TEST_FIRMWARE] = KIND(FIRMWARE_MISMATCH),
    [TEST_PCIE] = KIND(PCIE_DEGRADED),
    [TEST_OPTICS] = KIND(CABLE_ALARM),
    [TEST_BIT_ERRORS] = KIND(BIT_ERRORS) | KIND(RETRANSMISSIONS) | KIND(PHYSICAL_ERRORS),
    [TEST_ROUTING] = KIND(CREDIT_LOOP) | KIND(ROUTING_LOOP) | KIND(NO_ROUTE) | KIND(UNEVEN_ROUTES),
};

static bool is_found_by(enum acceptance_test test, const struct finding *finding)
{
    /* A link that is slower than in the reference may still be cabled as it was. */
    if (finding->kind == FINDING_CHANGED_LINK && finding->reference_port &&
        !finding->evidence.changed.moved)
        return test == TEST_RATES;
    return faults_of[test] & FINDING_BIT(finding->kind);
}

/* The parts of an incident follow each other, so each incident is counted once. */
static void count_faults(struct test_result *result, enum acceptance_test test,
                         const struct selection *selection, const struct shown *shown)
{
    const struct finding *last_error = NULL, *last_alarm = NULL, *last_silenced = NULL;
    size_t alarms = 0;
    FOR_EACH (each, &shown->findings) {
        const struct finding *finding = *each, *incident = finding_primary(finding);
        if (!is_found_by(test, finding) || !selection_has_finding(selection, finding))
            continue;
        if (finding->severity == SEVERITY_INFO) {
            result->remarks += !finding->repeats_plane;
        } else if (finding->silenced) {
            result->silenced += incident != last_silenced;
            last_silenced = incident;
        } else {
            alarms += incident != last_alarm;
            last_alarm = incident;
            if (finding->severity == SEVERITY_ERROR && incident != last_error) {
                result->errors++;
                last_error = incident;
            }
        }
    }
    result->warnings = alarms - result->errors;
}

static void count(struct test_result *result, bool is_tested)
{
    result->total++;
    result->tested += is_tested;
}

static void count_ends(struct test_result *result, enum ends_read ends)
{
    count(result, ends == BOTH_ENDS_READ);
    result->at_one_end += ends == ONE_END_READ;
}

static bool is_in_reference(const struct fabric *fabric, const struct port *port)
{
    const struct port *former = port_in_reference(fabric, port);
    return former && former->peer;
}

/* `planned` is by port index. This host alone sees no far ends, and can only count its links. */
static bool is_cabling_tested(const struct fabric *fabric, const bool *planned,
                              const struct port *port)
{
    if (port_is_own(fabric, port))
        return fabric->policy->expected_links > 0;
    FOR_EACH_PLANE (plane, port)
        if (link_is_up(plane) &&
            (planned[plane->index] || planned[plane->peer->index] ||
             is_in_reference(fabric, plane) || is_in_reference(fabric, plane->peer)))
            return true;
    return false;
}

/* A rate can be judged only against an expectation, the reference, or what both ends support. */
static bool is_rate_tested(const struct fabric *fabric, const struct port *port)
{
    port = cable_first_up(port);
    if (!port)
        return false;
    const struct port *former = port_in_reference(fabric, port);
    if (link_expected_gbps(fabric->policy, port) && cable_gbps(port) > 0)
        return true;
    for (int property = 0; property < LINK_PROPERTY_COUNT; property++) {
        struct negotiation link = link_negotiation(fabric, port, property);
        bool has_standard = link.expected || link.lanes ||
                            (link.supported.near && link.supported.far) ||
                            (former && link_active(former, property));
        if (!link_active(port, property) || !has_standard)
            return false;
    }
    return true;
}

static void count_cables(struct test_result *results, const struct fabric *fabric,
                         const struct selection *selection)
{
    bool *planned = plan_marks_ports(fabric);
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        if (!coverage_counts_cable(selection, port))
            continue;
        count(&results[TEST_CABLING], is_cabling_tested(fabric, planned, port));
        count(&results[TEST_RATES], is_rate_tested(fabric, port));
        count_ends(&results[TEST_OPTICS], cable_modules_read(port));
        count_ends(&results[TEST_BIT_ERRORS], cable_bit_errors_read(port));
        /* Whatever does not answer at the far end has firmware too, and may be an adapter. */
        if (port->unresponsive && !port->peer && !selection->hosts.count) {
            count(&results[TEST_FIRMWARE], false);
            count(&results[TEST_PCIE], false);
        }
    }
    free(planned);
}

/* A cable that should be there and is not has been tested too. */
static void count_missing_cables(struct test_result *result, const struct selection *selection,
                                 const struct shown *shown)
{
    FOR_EACH (each, &shown->findings) {
        const struct finding *finding = *each;
        if (finding->kind == FINDING_MISSING_LINK && !finding->ended && !finding->repeats_plane &&
            !(finding->port && cable_first_up(finding->port)) &&
            selection_has_finding(selection, finding))
            count(result, true);
    }
}

static void count_nodes(struct test_result *results, const struct fabric *fabric,
                        const struct selection *selection)
{
    FOR_EACH (node, &fabric->nodes) {
        if (!coverage_counts_node(selection, *node))
            continue;
        count(&results[TEST_FIRMWARE],
              fabric->policy->expected_firmware.count && chassis_has_firmware(*node));
        if (node_is_host(*node))
            count(&results[TEST_PCIE], node_pcie(*node).width > 0);
    }
}

/* Routes run through every switch, whatever is selected. */
static void count_tables(struct test_result *result, const struct fabric *fabric)
{
    const struct selection everything = {0};
    FOR_EACH (node, &fabric->nodes) {
        if (!node_is_switch(*node) || !coverage_counts_node(&everything, *node))
            continue;
        bool is_read = fabric->routing.checked;
        FOR_EACH_CHIP (chip, *node)
            is_read &= chip->forwarding.count && !chip->has_unread_routes;
        count(result, is_read);
    }
}

struct acceptance acceptance_of(const struct fabric *fabric, const struct selection *selection,
                                const struct shown *shown)
{
    struct acceptance acceptance = {0};
    count_cables(acceptance.results, fabric, selection);
    count_missing_cables(&acceptance.results[TEST_CABLING], selection, shown);
    count_nodes(acceptance.results, fabric, selection);
    count_tables(&acceptance.results[TEST_ROUTING], fabric);
    for (int test = 0; test < TEST_COUNT; test++)
        count_faults(&acceptance.results[test], test, selection, shown);
    return acceptance;
}

enum test_verdict test_verdict(const struct test_result *result)
{
    assert(result->tested + result->at_one_end <= result->total);
    if (result->errors)
        return TEST_FAILED;
    if (result->warnings)
        return TEST_WARNED;
    if (!result->tested && !result->at_one_end)
        return TEST_NOT_RUN;
    if (result->tested < result->total)
        return TEST_INCOMPLETE;
    return result->silenced ? TEST_SILENCED : TEST_PASSED;
}
