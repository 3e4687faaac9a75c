#include "base/user_name.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

struct text user_name(void)
{
    const char *name = getenv("SUDO_USER");
    if ((!name || !*name) && getuid() == 0)
        name = getlogin();
    if (name && *name)
        return text_of("%s", name);
    const struct passwd *entry = getpwuid(getuid());
    return entry ? text_of("%s", entry->pw_name) : text_of("%u", getuid());
}
