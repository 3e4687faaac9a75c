/* The management classes that we speak. The MAD header, agents and windows follow from them. */
#pragma once

#include "core/base/base.h"

/* The fields of `struct mad_class_spec`. */
// clang-format off
#define MAD_CLASS_TABLE(ROW) \
    /*  id              code  version  SMP    RMPP   data: offset, size */ \
    ROW(SMP_BY_PATH,    0x81, 1,       true,  false, 64, 64) \
    ROW(SMP_BY_LID,     0x01, 1,       true,  false, 64, 64) \
    ROW(PERFORMANCE,    0x04, 1,       false, false, 64, 192) \
    ROW(ADMINISTRATION, 0x03, 2,       false, true,  56, 200) \
    ROW(VENDOR,         0x0A, 1,       false, false, 24, 232)
// clang-format on

#define MAD_CLASS_ENUMERATOR(id, ...) id,

enum mad_class { MAD_CLASS_TABLE(MAD_CLASS_ENUMERATOR) MAD_CLASS_COUNT };

/* No class has more room for data than what the common header leaves. */
enum { MAD_SIZE = 256, MAD_HEADER_SIZE = 24, MAX_PAYLOAD_SIZE = MAD_SIZE - MAD_HEADER_SIZE };

struct mad_class_spec {
    uint8_t code, version;
    bool is_smp;    /* on QP0, with the M_Key and the SMP window; otherwise a GMP, on QP1 */
    bool uses_rmpp; /* a reply may span several MADs */
    uint8_t data_offset, data_size;
};

extern const struct mad_class_spec mad_classes[MAD_CLASS_COUNT];

/* Returns the class of a MAD that we have built. */
enum mad_class mad_class_of(const uint8_t *mad);
