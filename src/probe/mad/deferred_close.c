#include "probe/mad/deferred_close.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS = 4096 };

/* The child keeps no lock and no output open, since whoever reads that would wait with it. */
static _Noreturn void hold(const int *devices, int count, int release)
{
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++) {
        bool is_kept = descriptor == release;
        for (int i = 0; i < count; i++)
            is_kept |= descriptor == devices[i];
        if (!is_kept)
            close(descriptor);
    }
    char nothing;
    while (read(release, &nothing, 1) < 0 && errno == EINTR)
        continue;
    _exit(0);
}

int deferred_close_begin(const int *devices, int count)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    if (fork() == 0) {
        close(ends[1]);
        hold(devices, count, ends[0]);
    }
    close(ends[0]);
    return ends[1];
}
