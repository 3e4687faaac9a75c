/* Every importer. A NUL in the input parts two files, which are then loaded together. */
#include "fuzz/exercise.h"
#include "probe/import/load.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const uint8_t *gap = memchr(bytes, 0, size);
    size_t first_size = gap ? (size_t)(gap - bytes) : size,
           second_size = gap ? size - first_size - 1 : 0;
    struct text first = input_file(0, bytes, first_size),
                second = input_file(1, bytes + size - second_size, second_size), error;
    struct load_request request = {(const char *[]){first.s, second.s}, gap ? 2 : 1, size % 5 == 0};
    struct policy policy = policy_default();
    struct fabric *fabric = fabric_new(&policy);
    if (load_files(&request, fabric_sink(fabric), &error))
        exercise(fabric);
    fabric_free(fabric);
    return 0;
}
