#include "store/adapter_state.h"

#include "core/key_frame/key_frame.h"
#include "store/recording/frame.h"
#include "store/state_folder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The readings are coded as a recording's are, so the file has that format's version too. */
enum { STATE_VERSION = 1, LARGEST_CONTENT = 1 << 20, MOST_READINGS = 8192 };

static const uint8_t preamble[PREAMBLE_SIZE] = {
    'I', 'B', 'F', 'A', 'B', 'C', 'H', 'K', STATE_VERSION, 0, RECORDING_VERSION, 0};

struct text adapter_state_name(uint64_t guid)
{
    return text_of("%016" PRIx64 ".state", guid);
}

/* Attributes are left out, since every check reads them afresh. */
static bool is_kept(const struct reading *reading)
{
    return reading->kind == READING_NODE || reading->kind == READING_DESCRIPTION ||
           reading->kind == READING_PORT || reading->kind == READING_COUNTERS ||
           reading->kind == READING_SAVED_STATE;
}

struct collector {
    uint64_t guid;
    reading_list readings;
};

static void collect(void *context, const struct reading *reading)
{
    struct collector *collector = context;
    if (reading->key.guid == collector->guid && is_kept(reading))
        VECTOR_ADD(&collector->readings, *reading);
}

struct adapter_state adapter_state_take(const struct fabric *fabric, uint64_t guid,
                                        struct moment now)
{
    struct collector collector = {guid};
    key_frame_emit(fabric, &(struct sink){collect, &collector});
    return (struct adapter_state){now, fabric->origin.setup.clock_shift, collector.readings};
}

byte_list adapter_state_pack(const struct adapter_state *state)
{
    struct codec codec = {0};
    byte_list block = {0};
    struct origin origin = {ORIGIN_LOCAL, .setup = {state->taken.boot_id, state->clock_shift}};
    header_declare_own(&codec.header);
    codec_write_header(&codec);
    codec_write(&codec, &(struct reading){READING_ORIGIN, .origin = origin});
    FOR_EACH (reading, &state->readings)
        codec_write(&codec, reading);
    codec_write(&codec, &(struct reading){READING_SWEEP, state->taken.steady + state->clock_shift,
                                          .sweep = {state->taken.wall}});
    streams_pack(&codec.streams, &block);
    codec_release(&codec);
    return block;
}

static byte_list adapter_state_encode(const struct adapter_state *state)
{
    byte_list block = adapter_state_pack(state), frame = frame_pack(&block), bytes = {0};
    bytes.count = PREAMBLE_SIZE + frame.count;
    memcpy(VECTOR_RESERVE(&bytes, bytes.count), preamble, PREAMBLE_SIZE);
    memcpy(bytes.items + PREAMBLE_SIZE, frame.items, frame.count);
    free(frame.items);
    free(block.items);
    return bytes;
}

bool adapter_state_unpack(const byte_list *content, struct adapter_state *state)
{
    struct codec codec = {0};
    struct reading reading = {0};
    streams_unpack(&codec.streams, content->items, content->count);
    while (state->readings.count < MOST_READINGS && codec_read(&codec, &reading) &&
           reading.kind != READING_SWEEP) {
        if (reading.kind == READING_ORIGIN) {
            state->taken.boot_id = reading.origin.setup.boot_id;
            state->clock_shift = CLAMP(reading.origin.setup.clock_shift, 0, (micros)LATEST_TIME);
        } else if (is_kept(&reading)) {
            VECTOR_ADD(&state->readings, reading);
        }
    }
    bool is_whole = reading.kind == READING_SWEEP && !codec.streams.damaged;
    if (is_whole) {
        state->taken.steady = reading.time - state->clock_shift;
        state->taken.wall = reading.sweep.wall;
    }
    codec_release(&codec);
    return is_whole;
}

static bool read_frame(const uint8_t *frame, size_t frame_size, struct adapter_state *state)
{
    byte_list content = {0};
    bool is_whole = frame_unpack(frame, frame_size, LARGEST_CONTENT, &content) &&
                    adapter_state_unpack(&content, state);
    free(content.items);
    return is_whole;
}

bool adapter_state_decode(const byte_list *bytes, struct adapter_state *state, struct text *error)
{
    if (bytes->count <= PREAMBLE_SIZE || memcmp(bytes->items, preamble, MAGIC_SIZE) != 0)
        return fail_with(error, "it is damaged, or is no state file");
    for (size_t i = MAGIC_SIZE; i < PREAMBLE_SIZE; i++)
        if (bytes->items[i] > preamble[i])
            return fail_with(error, "a later version of ibfabtop wrote it");
    return read_frame(bytes->items + PREAMBLE_SIZE, bytes->count - PREAMBLE_SIZE, state) ||
           fail_with(error, "it is damaged");
}

/* Returns whether any other port is left. */
static bool remove_port(reading_list *readings, uint8_t number)
{
    size_t kept = 0;
    bool has_others = false;
    FOR_EACH (reading, readings) {
        if (!number || reading->key.port == number)
            continue;
        has_others |= reading->kind == READING_PORT;
        readings->items[kept++] = *reading;
    }
    readings->count = kept;
    return has_others;
}

bool adapter_state_save(int folder, uint64_t guid, const struct adapter_state *state,
                        struct text *error)
{
    byte_list bytes = adapter_state_encode(state);
    bool is_written = state_folder_write(folder, adapter_state_name(guid).s, &bytes, error);
    free(bytes.items);
    return is_written;
}

bool adapter_state_forget(int folder, struct port_key port, struct text *error)
{
    struct text name = adapter_state_name(port.guid);
    struct adapter_state state = {0};
    byte_list bytes = {0};
    bool is_done = state_folder_read(folder, name.s, &bytes, error);
    if (is_done && adapter_state_decode(&bytes, &state, &(struct text){0}) &&
        remove_port(&state.readings, port.port))
        is_done = adapter_state_save(folder, port.guid, &state, error);
    else if (is_done && unlinkat(folder, name.s, 0) != 0)
        is_done = fail_with(error, "%s", strerror(errno));
    free(state.readings.items);
    free(bytes.items);
    return is_done;
}
