/* Records a scenario into a folder by a fake clock, as if it had run at some earlier time. */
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
    rig_run(rig, strtod(arguments[4], NULL));
    rig_free(rig);
    return EXIT_SUCCESS;
}
