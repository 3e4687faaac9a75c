/* A follower, while the input says how a folder's files are written, rotated, spoiled and cut. */
#include "fuzz/exercise.h"
#include "store/recording/archive_reader.h"
#include "support/rig.h"
#include "support/unit.h"

#include <fcntl.h>
#include <unistd.h>

#define BEGINNING (1798070400 * SECOND)

enum { FILES = 3, LARGEST_FILE = 65536, MOST_STEPS = 16 };
enum step { WRITE, WRITE_MUCH, ROTATE, CUT, SPOIL, DELETE, SEEK, STEP_BACK, STEP_COUNT };

static struct original {
    struct segment segment;
    uint8_t bytes[LARGEST_FILE];
} originals[FILES];

static void record_originals(void)
{
    struct text folder = scratch_folder();
    struct rig *rig = rig_scenario("back-to-back");
    segment_list segments = {0};
    rig_keep(rig, &(struct archive_writer_request){.folder = folder.s}, BEGINNING);
    for (int i = 0; i < FILES; i++) {
        rig_run(rig, i ? 10 : 110);
        archive_writer_rotate(rig->writer);
    }
    rig_free(rig);
    archive_list(folder.s, &segments);
    for (size_t i = 0; i < FILES; i++) {
        int file = i < segments.count
                       ? open(segment_path(folder.s, &segments.items[i]).s, O_RDONLY | O_CLOEXEC)
                       : -1;
        if (file < 0 || read(file, originals[i].bytes, LARGEST_FILE) != segments.items[i].size)
            abort();
        originals[i].segment = segments.items[i];
        close(file);
    }
    free(segments.items);
    scratch_folder_remove(folder.s);
}

static void change(const char *folder, const struct original *original, enum step step,
                   off_t amount)
{
    struct path_name path = segment_path(folder, &original->segment);
    int file = open(path.s, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        abort();
    off_t size = lseek(file, 0, SEEK_END);
    size_t more = MIN(amount * (step == WRITE ? 1 : 64), original->segment.size - size);
    if ((step <= ROTATE && write(file, original->bytes + size, more) < 0) ||
        (step == CUT && ftruncate(file, size * amount / 256) != 0) ||
        (step == SPOIL && size && pwrite(file, &amount, 1, size * amount / 256) < 0) ||
        (step == DELETE && unlink(path.s) != 0))
        abort();
    close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!originals->segment.size)
        record_originals();
    struct text folder = scratch_folder();
    struct policy policy = policy_default();
    struct fabric *fabric = fabric_new(&policy);
    struct timeline timeline = {0};
    struct archive_reader archive;
    int newest = 0;
    change(folder.s, originals, WRITE, PREAMBLE_SIZE);
    archive_reader_open(&archive, folder.s, true, &(struct text){0});
    for (size_t at = 0; at + 1 < size && at / 2 < MOST_STEPS; at += 2) {
        enum step step = bytes[at] % STEP_COUNT;
        newest += step == ROTATE && newest + 1 < FILES;
        if (step == SEEK)
            archive_reader_seek(&archive, BEGINNING + bytes[at + 1] * SECOND);
        else if (step == STEP_BACK)
            archive_reader_seek(
                &archive,
                archive_reader_step(&archive, archive_reader_end(&archive), -(bytes[at + 1] % 8)));
        else
            change(folder.s, &originals[step == DELETE ? bytes[at + 1] % FILES : newest], step,
                   bytes[at + 1]);
        for (struct reading reading; archive_reader_next(&archive, &reading);)
            fabric_apply(fabric, &reading);
        archive_reader_scan(&archive, &timeline);
    }
    exercise(fabric);
    archive_reader_close(&archive);
    free(timeline.events.items);
    fabric_free(fabric);
    scratch_folder_remove(folder.s);
    return 0;
}
