/* Cabling plans, held against a small fabric; and the same input as squeue's output. */
#include "fuzz/exercise.h"
#include "probe/slurm/squeue.h"
#include "store/tool_files.h"
#include "support/rig.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct rig *rig = rig_tree(1, 3, 0);
    struct job_table jobs = {0};
    if (read_cabling_plan(input_file(0, bytes, size).s, &rig->policy, &(struct text){0}) &&
        rig->policy.cabling.count && rig->policy.cabling.count < 100) {
        rig_run(rig, 0.5);
        exercise(rig->fabric);
    }
    rig_free(rig);

    char *text = memcpy(allocate(size + 1, 1), bytes, size);
    job_table_parse(&jobs, text, "1");
    job_table_release(&jobs);
    free(text);
    return 0;
}
