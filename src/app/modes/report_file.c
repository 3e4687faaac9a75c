#include "app/modes/report_file.h"

#include <errno.h>
#include <string.h>

static bool fail(const char *path, struct text *error)
{
    return fail_with(error, "cannot write %s: %s", path ? path : "the report", strerror(errno));
}

FILE *report_file_open(const char *path, struct text *error)
{
    FILE *out = path && strcmp(path, "-") != 0 ? fopen(path, "we") : stdout;
    if (!out)
        fail(path, error);
    return out;
}

bool report_file_close(FILE *out, const char *path, struct text *error)
{
    bool is_written = fflush(out) == 0 && !ferror(out);
    if (out != stdout && fclose(out) != 0)
        is_written = false;
    return is_written || errno == EPIPE || fail(path, error);
}
