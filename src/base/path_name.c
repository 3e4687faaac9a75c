#include "base/path_name.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct path_name path_name_of(const char *format, ...)
{
    struct path_name name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.s, sizeof name.s, format, arguments);
    va_end(arguments);
    name.length = strlen(name.s);
    return name;
}

FILE *draft_open(const char *path, struct path_name *draft)
{
    *draft = path_name_of("%s.XXXXXX", path);
    int descriptor = mkostemp(draft->s, O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor, 0666 & ~mask);
    return fdopen(descriptor, "w");
}

bool draft_finish(const struct path_name *draft, const char *path, bool is_complete)
{
    if (is_complete && rename(draft->s, path) == 0)
        return true;
    int cause = errno;
    unlink(draft->s);
    errno = cause;
    return false;
}
