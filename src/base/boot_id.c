#include "base/boot_id.h"

#include "core/base/u64_map.h"

#include <stdio.h>

uint64_t boot_id_read(void)
{
    char id[64];
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (!file)
        return 0;
    size_t size = fread(id, 1, sizeof id, file);
    fclose(file);
    return size ? digest_of(id, size) : 0;
}
