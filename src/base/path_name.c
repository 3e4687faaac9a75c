#include "base/path_name.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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
