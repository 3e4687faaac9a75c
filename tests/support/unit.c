#include "support/unit.h"

#include <dirent.h>
#include <sys/mman.h>
#include <unistd.h>

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (strstr(text, part))
        return;
    print_error("'%s' is not in:\n%s\n", part, text);
    _fail(file, line);
}

void check_near(double value, double truth, double tolerance, const char *file, int line)
{
    if (fabs(value - truth) <= tolerance * fabs(truth))
        return;
    print_error("%.9g is not within %g of %.9g\n", value, tolerance, truth);
    _fail(file, line);
}

uint64_t random_next(uint64_t *seed)
{
    uint64_t mixed = *seed += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EBU;
    return mixed ^ mixed >> 31;
}

uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    return random_next(seed) % limit;
}

uint64_t random_magnitude(uint64_t *seed)
{
    uint64_t shift = random_below(seed, 64);
    return random_next(seed) >> shift;
}

struct text scratch_bytes(const void *bytes, size_t size)
{
    int descriptor = memfd_create("scratch", 0);
    assert_int_equal(write(descriptor, bytes, size), size);
    return text_of("/dev/fd/%d", descriptor);
}

struct text scratch_file(const char *text)
{
    return scratch_bytes(text, strlen(text));
}

struct text scratch_folder(void)
{
    struct text path = text_of("/tmp/ibfabtop-XXXXXX");
    assert_non_null(mkdtemp(path.s));
    return path;
}

void scratch_folder_remove(const char *path)
{
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        unlink(text_of("%s/%s", path, entry->d_name).s);
    assert_true(folder && closedir(folder) == 0 && rmdir(path) == 0);
}
