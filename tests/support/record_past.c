/* Records a scenario into a folder by a fake clock, as if it had run at some earlier time. */
#include "app/monitor/monitor.h"
#include "probe/demo/scenarios.h"
#include "support/rig.h"

#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    if (count != 5) {
        fprintf(stderr, "Usage: record_past FOLDER SCENARIO SECONDS_SINCE_1970 SECONDS\n");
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
    rig_run(rig, to_seconds(end - rig->clock));
    rig_free(rig);
    return EXIT_SUCCESS;
}
