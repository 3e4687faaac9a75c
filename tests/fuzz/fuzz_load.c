/*
 * Every importer. A NUL in the input parts two files, which are then loaded together. With
 * FUZZ_KIND set to a name from kinds.h, that kind's parser gets every input.
 */
#include "fuzz/exercise.h"
#include "probe/import/kinds.h"
#include "probe/import/load.h"

#include <stdlib.h>
#include <string.h>

static const struct file_kind *chosen_kind(void)
{
#define NAME(name, title) #name,
    static const char *const names[] = {FILE_KIND_TABLE(NAME)};
    const char *name = getenv("FUZZ_KIND");
    for (size_t i = 0; name && i < FILE_KIND_COUNT; i++)
        if (!strcmp(name, names[i]))
            return file_kinds[i];
    assert(!name);
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const uint8_t *gap = memchr(bytes, 0, size);
    size_t first_size = gap ? (size_t)(gap - bytes) : size,
           second_size = gap ? size - first_size - 1 : 0;
    struct text first = input_file(0, bytes, first_size),
                second = input_file(1, bytes + size - second_size, second_size), error;
    struct load_request request = {(const char *[]){first.s, second.s}, gap ? 2 : 1, size % 5 == 0,
                                   chosen_kind()};
    struct policy policy = policy_default();
    struct fabric *fabric = fabric_new(&policy);
    if (load_files(&request, fabric_sink(fabric), &error))
        exercise(fabric);
    fabric_free(fabric);
    return 0;
}
