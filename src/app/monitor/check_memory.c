#include "app/monitor/check_memory.h"

#include "base/boot_id.h"
#include "base/clock.h"
#include "core/key_frame/key_frame.h"
#include "core/key_frame/saved_state.h"
#include "core/model/drops.h"
#include "store/state_folder.h"

#include <stdlib.h>
#include <unistd.h>

/* The steady clock begins at the boot, and what is remembered may be much older than that. */
#define CLOCK_SHIFT (4000 * DAY)
#define LONGEST_GAP (CLOCK_SHIFT / 2)

struct check_memory {
    struct check_memory_request request;
    struct path_name path;
    int folder; /* -1 until it has been opened, and if it cannot be */
    struct origin origin;
    reading_list held; /* what the source says before its first sweep */
    bool has_begun;
    bool has_unsaved_sweeps;
    struct text passed_over; /* why the first file that could not be used could not */
    size_t passed_over_count;
};

struct moment moment_now(void)
{
    return (struct moment){boot_id_read(), clock_steady(), clock_wall()};
}

/* The steady clock measures a gap until the host reboots, and then only the time of day can. */
static micros gap_between(struct moment then, struct moment now)
{
    bool are_boots_known = then.boot_id && now.boot_id;
    micros gap = now.wall - then.wall;
    if (are_boots_known && then.boot_id != now.boot_id)
        gap = MAX(gap, now.steady);
    else if (are_boots_known && now.steady > then.steady)
        gap = now.steady - then.steady;
    return CLAMP(gap, MILLISECOND, LONGEST_GAP);
}

static void warn(const struct check_memory *memory, struct text text)
{
    sink_put_note(&memory->request.sink, 0, (struct port_key){0}, true, text.s);
}

static void fail_to_save(const struct check_memory *memory, const char *why)
{
    memory->request.outcome->cannot_save = true;
    warn(memory,
         text_of("This check cannot be remembered%s%.160s: %s. --state names another folder.",
                 memory->path.length ? " in " : "", memory->path.s, why));
}

/* The source announces a node once for each of its ports. Port 0 stands for the node. */
static bool is_present(const reading_list *present, struct port_key key)
{
    FOR_EACH (reading, present)
        if (reading->kind == READING_NODE && reading->key.guid == key.guid &&
            (!key.port || reading->key.port == key.port))
            return true;
    return false;
}

bool check_memory_restore(struct fabric *past, const struct adapter_state *state,
                          const reading_list *present, micros now, micros gap)
{
    micros shift = now - gap - (state->taken.steady + state->clock_shift);
    bool has_any = false;
    FOR_EACH (reading, &state->readings) {
        if (!is_present(present, reading->key))
            continue;
        struct reading shifted = *reading;
        shifted.time = CLAMP(reading->time + shift, 1, now - gap);
        if (reading->kind == READING_SAVED_STATE)
            saved_state_apply_shifted(past, &shifted, shift);
        else
            fabric_apply(past, &shifted);
        has_any = true;
    }
    return has_any;
}

/* A state that cannot be replaced would have every later check find the same growth again. */
static bool is_stuck(const struct check_memory *memory, const char *name, const byte_list *bytes,
                     micros gap)
{
    return gap >= FLAP_MEMORY &&
           !state_folder_write(memory->folder, name, bytes, &(struct text){0});
}

static void recall_adapter(struct check_memory *memory, struct fabric *past, uint64_t guid)
{
    struct last_check *outcome = memory->request.outcome;
    struct text name = adapter_state_name(guid), error = {0};
    struct adapter_state state = {0};
    byte_list bytes = {0};
    if (state_folder_read(memory->folder, name.s, &bytes, &error) &&
        adapter_state_decode(&bytes, &state, &error)) {
        /* The clocks are read after the file, which another check may have written just now. */
        struct moment now = memory->request.clock();
        micros gap = gap_between(state.taken, now);
        if (!is_stuck(memory, name.s, &bytes, gap) &&
            check_memory_restore(past, &state, &memory->held, now.steady + CLOCK_SHIFT, gap))
            outcome->age = MAX(outcome->age, gap);
    } else if (error.length && !memory->passed_over_count++) {
        memory->passed_over = text_of("%.160s/%s: %s", memory->path.s, name.s, error.s);
    }
    free(state.readings.items);
    free(bytes.items);
}

/* Returns the fabric as the earlier checks left it, which the caller frees. */
static struct fabric *recall(struct check_memory *memory)
{
    struct fabric *past = fabric_new(memory->request.fabric->policy);
    uint64_t guid = 0;
    fabric_apply(past, &(struct reading){READING_ORIGIN, .origin = memory->origin});
    FOR_EACH (reading, &memory->held) {
        if (memory->folder < 0 || reading->kind != READING_NODE || reading->key.guid == guid)
            continue;
        guid = reading->key.guid;
        recall_adapter(memory, past, guid);
    }
    return past;
}

static bool save_adapter(const struct check_memory *memory, uint64_t guid, struct moment now,
                         struct text *error)
{
    struct adapter_state state = adapter_state_take(memory->request.fabric, guid, now);
    bool is_saved = adapter_state_save(memory->folder, guid, &state, error);
    free(state.readings.items);
    return is_saved;
}

static void save(const struct check_memory *memory)
{
    struct moment now = memory->request.clock();
    struct text error;
    bool is_saved = true;
    if (memory->folder < 0)
        return;
    FOR_EACH (node, &memory->request.fabric->nodes)
        is_saved &= save_adapter(memory, (*node)->guid, now, &error);
    if (!is_saved)
        fail_to_save(memory, error.s);
}

/*
 * The state is saved just before the first verdict can be given, which can then tell of a failure.
 * A check that is stopped sooner has told nobody of what it found, and leaves that to the next.
 */
static void pass_on(struct check_memory *memory, const struct reading *reading)
{
    struct reading shifted = *reading;
    uint64_t sweeps = memory->request.fabric->sweeps;
    if (reading->time)
        shifted.time += CLOCK_SHIFT;
    if (reading->kind == READING_SWEEP && sweeps == 1)
        save(memory);
    memory->has_unsaved_sweeps |= reading->kind == READING_SWEEP && sweeps > 1;
    sink_put(&memory->request.sink, &shifted);
}

static void tell_of_passed_over(const struct check_memory *memory)
{
    size_t count = memory->passed_over_count;
    if (count == 1)
        warn(memory, text_of("%s. That adapter starts afresh.", memory->passed_over.s));
    else if (count)
        warn(memory, text_of("%s. That adapter and %zu more start afresh.", memory->passed_over.s,
                             count - 1));
}

static void begin(struct check_memory *memory)
{
    struct text error = text_of("the user has no home");
    struct reading origin = {READING_ORIGIN, .origin = memory->origin};
    if (memory->path.length)
        memory->folder = state_folder_open(memory->path.s, &error);
    struct fabric *past = recall(memory);
    if (past->nodes.count) {
        key_frame_emit(past, &memory->request.sink);
        origin.kind = READING_RESTART;
        origin.time = memory->request.clock().steady;
    }
    fabric_free(past);
    pass_on(memory, &origin);
    FOR_EACH (reading, &memory->held)
        pass_on(memory, reading);
    tell_of_passed_over(memory);
    if (memory->folder < 0)
        fail_to_save(memory, error.s);
    memory->has_begun = true;
}

static void accept_reading(void *context, const struct reading *reading)
{
    struct check_memory *memory = context;
    if (memory->has_begun) {
        pass_on(memory, reading);
    } else if (reading->kind == READING_ORIGIN) {
        memory->origin = reading->origin;
        memory->origin.setup.clock_shift = CLOCK_SHIFT;
    } else {
        VECTOR_ADD(&memory->held, *reading);
        if (reading->kind == READING_PHASE)
            begin(memory);
    }
}

struct check_memory *check_memory_open(const struct check_memory_request *request)
{
    struct check_memory *memory = NEW(struct check_memory);
    memory->request = *request;
    memory->path = request->folder ? path_name_of("%s", request->folder) : state_folder_default();
    memory->folder = -1;
    *request->outcome = (struct last_check){.is_sought = true};
    return memory;
}

struct sink check_memory_sink(struct check_memory *memory)
{
    return (struct sink){accept_reading, memory};
}

void check_memory_close(struct check_memory *memory)
{
    if (!memory)
        return;
    if (memory->has_unsaved_sweeps)
        save(memory);
    if (memory->folder >= 0)
        close(memory->folder);
    free(memory->held.items);
    free(memory);
}
