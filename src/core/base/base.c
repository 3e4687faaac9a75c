#include "core/base/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *or_exit(void *block)
{
    if (!block) {
        fputs("ibfabtop: out of memory\n", stderr);
        exit(EXIT_CANNOT_RUN);
    }
    return block;
}

void *allocate(size_t count, size_t size)
{
    return or_exit(calloc(MAX(count, 1), MAX(size, 1)));
}

void *allocate_uninitialised(size_t size)
{
    return or_exit(malloc(MAX(size, 1)));
}

void *reallocate(void *block, size_t count, size_t size)
{
    return or_exit(reallocarray(block, MAX(count, 1), size));
}

void *duplicate(const void *block, size_t size)
{
    return block ? memcpy(allocate_uninitialised(size), block, size) : NULL;
}
