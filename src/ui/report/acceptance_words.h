/* The words for an acceptance test's result, which the text and JSON share. */
#pragma once

#include "core/query/acceptance.h"
#include "core/query/inventory.h"
#include "ui/view_state.h"

struct test_words {
    const char *name, *title; /* as scripts and as people see it */
    const char *unit, *units; /* of its coverage */
};

struct verdict_words {
    const char *name, *title;
};

extern const struct test_words test_words[TEST_COUNT];
extern const struct verdict_words verdict_words[TEST_VERDICT_COUNT];

/* "1,020 of 1,020 links"; empty if it has tested nothing. */
struct text test_coverage_text(enum acceptance_test test, const struct test_result *result);
/* Says what it found, and how to test what it could not. */
struct text test_note_text(const struct view_state *view_state, const struct inventory *inventory,
                           enum acceptance_test test, const struct test_result *result);
