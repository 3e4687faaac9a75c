#include "probe/mad/classes.h"

enum { CLASS_BYTE = 1 };

#define MAD_CLASS_SPEC(id, ...) {__VA_ARGS__},
#define ASSERT_DATA_FITS(id, code, version, is_smp, uses_rmpp, offset, size) \
    static_assert((offset) >= MAD_HEADER_SIZE && (offset) + (size) <= MAD_SIZE, #id);

const struct mad_class_spec mad_classes[MAD_CLASS_COUNT] = {MAD_CLASS_TABLE(MAD_CLASS_SPEC)};

MAD_CLASS_TABLE(ASSERT_DATA_FITS)

enum mad_class mad_class_of(const uint8_t *mad)
{
    enum mad_class id = 0;
    while (id < MAD_CLASS_COUNT && mad_classes[id].code != mad[CLASS_BYTE])
        id++;
    assert(id < MAD_CLASS_COUNT);
    return id;
}
