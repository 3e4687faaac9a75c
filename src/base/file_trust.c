#include "base/file_trust.h"

#include "base/path_name.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The group's bits also show what an access control list allows to other users. */
static bool is_ours_alone(const char *name, const struct stat *status, bool may_be_sticky,
                          struct text *why)
{
    if (status->st_uid != 0 && status->st_uid != geteuid())
        return fail_with(why, "%s belongs to user %u", name, (unsigned)status->st_uid);
    if (may_be_sticky && (status->st_mode & S_ISVTX))
        return true;
    if (status->st_mode & S_IWOTH)
        return fail_with(why, "everybody can write to %s", name);
    return !(status->st_mode & S_IWGRP) || fail_with(why, "its group can write to %s", name);
}

/* Whoever can write to a folder above can replace all below it, unless that folder is sticky. */
static bool has_trusted_folders(const char *path, struct text *why)
{
    char real[PATH_MAX];
    struct stat status;
    if (!realpath(dirname(path_name_of("%s", path).s), real))
        return fail_with(why, "its folder cannot be examined: %s", strerror(errno));
    bool is_above = false;
    for (char *folder = real;; folder = dirname(folder), is_above = true) {
        if (stat(folder, &status) != 0)
            return fail_with(why, "%s cannot be examined: %s", folder, strerror(errno));
        if (!is_ours_alone(text_of("the folder %s", folder).s, &status, is_above, why))
            return false;
        if (!strcmp(folder, "/"))
            return true;
    }
}

bool file_is_trusted(const char *path, const struct stat *opened, struct text *why)
{
    char real[PATH_MAX];
    struct stat named;
    if (!is_ours_alone("the file", opened, false, why))
        return false;
    /* The caller chose what comes by standard input or a shell's pipe, which have no name. */
    if (!strcmp(path, "-") || (S_ISFIFO(opened->st_mode) && !realpath(path, real)))
        return true;
    if (!realpath(path, real) || stat(real, &named) != 0 || named.st_dev != opened->st_dev ||
        named.st_ino != opened->st_ino)
        return fail_with(why, "the file was replaced while it was read");
    return has_trusted_folders(path, why) && has_trusted_folders(real, why);
}
