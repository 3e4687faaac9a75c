/* A node check's state file. Few mutations get past its checksum, so they are also made to the
 * content of a sound one. */
#include "app/monitor/check_memory.h"
#include "core/key_frame/key_frame.h"
#include "fuzz/exercise.h"

#include <stdlib.h>

static const struct reading node = {READING_NODE, DAY, {1, 1}, .node = {.type = NODE_CA}};

static void sweep(struct fabric *fabric, micros time, uint64_t total)
{
    struct reading sample = {READING_COUNTERS, time, node.key, .counters = {{NARROW_COUNTERS}}};
    FOR_EACH_COUNTER (counter, NARROW_COUNTERS)
        sample.counters.narrow.value[counter] = total;
    fabric_apply(fabric,
                 &(struct reading){READING_PORT, time, node.key, .port = {.state = STATE_ACTIVE}});
    fabric_apply(fabric, &sample);
    fabric_apply(fabric, &(struct reading){READING_SWEEP, time, .sweep = {time, 0, SECOND}});
}

static struct fabric *new_host(const struct policy *policy)
{
    struct fabric *fabric = fabric_new(policy);
    fabric_apply(fabric, &(struct reading){READING_ORIGIN, .origin = {ORIGIN_LOCAL}});
    return fabric;
}

static void check_after(struct adapter_state *state, const struct policy *policy)
{
    struct fabric *past = new_host(policy), *fabric = fabric_new(policy);
    struct sink sink = fabric_sink(fabric);
    check_memory_restore(past, state, &(reading_list){(struct reading[]){node}, 1}, 2 * DAY, HOUR);
    key_frame_emit(past, &sink);
    fabric_apply(fabric, &(struct reading){READING_RESTART, 2 * DAY, .origin = past->origin});
    fabric_apply(fabric, &node);
    sweep(fabric, 2 * DAY, 12);
    sweep(fabric, 2 * DAY + SECOND, 12);
    exercise(fabric);
    fabric_free(past);
    fabric_free(fabric);
}

static byte_list sound_content(const struct policy *policy)
{
    struct fabric *fabric = new_host(policy);
    fabric_apply(fabric, &node);
    sweep(fabric, DAY, 1);
    sweep(fabric, DAY + SECOND, 9);
    struct adapter_state state = adapter_state_take(fabric, 1, (struct moment){1, 2 * DAY, DAY});
    byte_list content = adapter_state_pack(&state);
    free(state.readings.items);
    fabric_free(fabric);
    return content;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct policy policy = policy_default();
    struct adapter_state as_file = {0}, mutated = {0};
    byte_list file = {duplicate(bytes, size), size};
    if (adapter_state_decode(&file, &as_file, &(struct text){0}))
        check_after(&as_file, &policy);
    byte_list content = sound_content(&policy);
    for (size_t i = 0; i + 3 <= size % 16; i += 3)
        content.items[(bytes[i] << 8 | bytes[i + 1]) % content.count] = bytes[i + 2];
    if (adapter_state_unpack(&content, &mutated))
        check_after(&mutated, &policy);
    free(file.items);
    free(content.items);
    free(as_file.readings.items);
    free(mutated.readings.items);
    return 0;
}
