/* Records a scenario into a folder by a fake clock, as if it had run at some earlier time. */
#include "app/monitor/monitor_readings.h"
#include "probe/demo/scenarios.h"
#include "support/rig.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { OUTAGE_SECONDS = 20, ERRORS_A_SECOND = 50 };

/* A host's cable is out for a while, and meanwhile another host's link counts errors. */
static void run_an_incident(struct rig *rig, size_t number)
{
    struct model_node **hosts = rig->model->nodes.items;
    size_t count = 0;
    while (hosts[count]->identity.info.type == NODE_CA)
        count++;
    assert(count > 1);
    struct model_port *cut = &hosts[1 + number * 67 % (count - 1)]->ports[1],
                      *noisy = &hosts[1 + number * 101 % (count - 1)]->ports[1];
    model_plug(cut, false);
    for (int second = 0; second < OUTAGE_SECONDS; second++) {
        noisy->errors[SYMBOL_ERRORS] += ERRORS_A_SECOND;
        rig_run(rig, 1);
    }
    model_plug(cut, true);
}

int main(int count, char **arguments)
{
    if (count != 5 && count != 6) {
        fprintf(stderr, "Usage: record_past FOLDER SCENARIO SECONDS_SINCE_1970 SECONDS "
                        "[SECONDS_BETWEEN_INCIDENTS]\n");
        return EXIT_FAILURE;
    }
    struct rig *rig = rig_scenario(arguments[2]);
    rig->config.health = HEALTH_LINKS;
    rig_keep(rig, &(struct archive_writer_request){.folder = arguments[1]},
             strtoll(arguments[3], NULL, 10) * SECOND);
    /* Without an origin, a replay would take two runs for one whose clock was set. */
    struct reading origin = {READING_ORIGIN, .origin = {ORIGIN_DEMO, "demo"}};
    pipeline_take(rig->fabric, rig->writer, &origin, fabric_sink(rig->fabric));
    micros end = rig->clock + (micros)(strtod(arguments[4], NULL) * SECOND);
    while (!rig->fabric->sweeps && rig->clock < end)
        rig_run(rig, 0.01);
    rig_set_jobs(rig, scenario_jobs(arguments[2]));
    double apart = count == 6 ? strtod(arguments[5], NULL) : INFINITY;
    for (size_t number = 1; to_seconds(end - rig->clock) > apart + OUTAGE_SECONDS; number++) {
        rig_run(rig, apart);
        run_an_incident(rig, number);
    }
    rig_run(rig, to_seconds(end - rig->clock));
    rig_free(rig);
    return EXIT_SUCCESS;
}
