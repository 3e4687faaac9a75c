/* The tests by which a cluster is accepted: what each has looked at, and what it has found. */
#pragma once

#include "core/query/shown.h"

enum acceptance_test {
    TEST_CABLING,
    TEST_RATES,
    TEST_FIRMWARE,
    TEST_PCIE,
    TEST_OPTICS,
    TEST_BIT_ERRORS,
    TEST_ROUTING,
    TEST_COUNT
};

enum test_verdict {
    TEST_PASSED,     /* It has judged everything, and found no fault. */
    TEST_SILENCED,   /* It has judged everything, and all its faults are silenced. */
    TEST_INCOMPLETE, /* It has found no fault in the part that it could judge. */
    TEST_NOT_RUN,
    TEST_WARNED,
    TEST_FAILED,
    TEST_VERDICT_COUNT
};

struct test_result {
    size_t tested, total;    /* in cables, nodes, adapters or switches */
    size_t at_one_end;       /* cables that are not among `tested`, since one end was not read */
    size_t errors, warnings; /* the incidents in which it has a finding, by its worst there */
    size_t silenced;         /* the same, of those that are silenced */
    size_t remarks;          /* its findings that are mere information */
};

struct acceptance {
    struct test_result results[TEST_COUNT];
};

/* `shown` must be of the same fabric and selection. */
struct acceptance acceptance_of(const struct fabric *fabric, const struct selection *selection,
                                const struct shown *shown);
enum test_verdict test_verdict(const struct test_result *result);
