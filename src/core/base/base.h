/* What every module needs: time, allocation and growable arrays. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whole microseconds, so that a replay computes exactly what the live run did. */
typedef int64_t micros;

#define MILLISECOND ((micros)1000)
#define SECOND ((micros)1000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define NEVER INT64_MAX
/* No stored time is believed beyond this, so that sums of times cannot overflow. */
#define LATEST_TIME ((uint64_t)1 << 57)

static inline double to_seconds(micros span)
{
    return (double)span / SECOND;
}

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)
#define CONTAINER_OF(pointer, type, member) ((type *)bytes_before(pointer, offsetof(type, member)))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

static inline void *bytes_before(void *pointer, size_t count)
{
    return (char *)pointer - count;
}

/* The exit status for whatever stops the program from running. */
enum { EXIT_CANNOT_RUN = 3 };

/* These end the program when memory runs out. `allocate` gives zeroed memory. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *allocate_uninitialised(size_t size);
__attribute__((returns_nonnull)) void *reallocate(void *block, size_t count, size_t size);
/* NULL for NULL. */
void *duplicate(const void *block, size_t size);

#define NEW(type) ((type *)allocate(1, sizeof(type)))
/* Gives a pointer that was copied by assignment its own elements. */
#define UNSHARE(pointer, count) ((pointer) = duplicate(pointer, (count) * sizeof *(pointer)))

/* A growable array. All zeros is empty; its owner frees `items`. */
#define VECTOR(type)            \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

static inline void *vector_reserve(void *items, size_t *capacity, size_t wanted, size_t size)
{
    if (items && wanted <= *capacity)
        return items;
    *capacity = MAX(wanted, *capacity + *capacity / 2 + 8);
    return reallocate(items, *capacity, size);
}

#define VECTOR_RESERVE(vector, wanted) \
    ((vector)->items =                 \
         vector_reserve((vector)->items, &(vector)->capacity, wanted, sizeof *(vector)->items))

#define VECTOR_ADD(vector, ...)                   \
    (VECTOR_RESERVE(vector, (vector)->count + 1), \
     (vector)->items[(vector)->count++] = (__VA_ARGS__))

/* Gives a vector that was copied by assignment its own items. */
#define VECTOR_UNSHARE(vector)                                                                \
    ((vector)->items = duplicate((vector)->items, (vector)->count * sizeof *(vector)->items), \
     (vector)->capacity = (vector)->count)

/* `item` points at each element. `vector` is evaluated at every turn, and must not grow. */
#define FOR_EACH(item, vector)                                 \
    for (__typeof__(*(vector)->items) *item = (vector)->items; \
         item && item < (vector)->items + (vector)->count; item++)

/* `bit` is the number of each bit that is set in a 32-bit mask, the lowest first. */
#define FOR_EACH_BIT(bit, mask)             \
    for (uint32_t bit##_left = (mask), bit; \
         bit##_left && ((bit) = __builtin_ctz(bit##_left), true); bit##_left &= bit##_left - 1)

/* A large fabric's ports do not fit the cache. Asking ahead makes a pass several times faster. */
enum { PORTS_AHEAD = 12, CACHE_LINE = 64 };

static inline void prefetch(const void *object, size_t size)
{
    for (size_t at = 0; object && at < size + CACHE_LINE - 1; at += CACHE_LINE)
        __builtin_prefetch((const char *)object + MIN(at, size - 1));
}
