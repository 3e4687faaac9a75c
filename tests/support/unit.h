/* cmocka, and what most unit tests want beside it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TEST(name) static void name(void **state)

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
#define assert_near(value, truth, tolerance) check_near(value, truth, tolerance, __FILE__, __LINE__)

void check_contains(const char *text, const char *part, const char *file, int line);
/* `tolerance` is a share of `truth`. */
void check_near(double value, double truth, double tolerance, const char *file, int line);

/* The same sequence for the same seed. */
uint64_t random_next(uint64_t *seed);
uint64_t random_below(uint64_t *seed, uint64_t limit);
/* Of any size, from a few bits to all 64. */
uint64_t random_magnitude(uint64_t *seed);

/* The path of a file that holds these bytes, and lasts as long as the program. */
struct text scratch_bytes(const void *bytes, size_t size);
struct text scratch_file(const char *text);
/* An empty folder, and its removal with the files in it. */
struct text scratch_folder(void);
void scratch_folder_remove(const char *path);
