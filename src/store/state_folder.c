#include "store/state_folder.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 16, MOST_DRAFTS = 64 };
/* A draft is renamed at once, so one of this age was left by a check that was killed. */
#define ABANDONED_AFTER MINUTE

static bool is_trusted(const struct stat *status)
{
    return status->st_uid == geteuid() || status->st_uid == 0;
}

/* Under sudo the variables may be another user's, in whose home root must leave nothing. */
static const char *own_place(const char *variable)
{
    const char *place = getenv(variable);
    if (!place || place[0] != '/')
        return NULL;
    struct path_name existing = path_name_of("%s", place);
    struct stat status;
    while (stat(existing.s, &status) != 0) {
        char *last_slash = strrchr(existing.s, '/');
        if (last_slash == existing.s)
            return place;
        *last_slash = '\0';
    }
    return is_trusted(&status) ? place : NULL;
}

struct path_name state_folder_default(void)
{
    const char *state = own_place("XDG_STATE_HOME"), *home = own_place("HOME");
    if (state)
        return path_name_of("%s/ibfabtop", state);
    /* Slurm runs its health check and its prolog with no HOME. */
    const struct passwd *user = home ? NULL : getpwuid(geteuid());
    if (user && user->pw_dir[0] == '/')
        home = user->pw_dir;
    return home ? path_name_of("%s/.local/state/ibfabtop", home) : (struct path_name){0};
}

static int open_or_make(int parent, const char *name, struct stat *status)
{
    int entry = openat(parent, name, O_PATH | O_NOFOLLOW | O_DIRECTORY | O_CLOEXEC);
    if (entry < 0 && errno == ENOENT && mkdirat(parent, name, 0700) != 0 && errno != EEXIST)
        return -1;
    /* Only O_DIRECTORY has a home mounted on demand, but it refuses a link. */
    if (entry < 0)
        entry = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (entry >= 0 && fstat(entry, status) != 0) {
        close(entry);
        return -1;
    }
    return entry;
}

/* A walk down a path, one name at a time, so that each link can be judged before it is followed. */
struct walk {
    int folder;
    struct path_name rest;
    int links;
};

static bool follow_link(struct walk *walk, int link, const struct stat *status, struct text *error)
{
    char target[PATH_MAX] = "";
    if (!is_trusted(status))
        return fail_with(error, "another user's symbolic link is on the way");
    if (++walk->links > MOST_LINKS)
        return fail_with(error, "%s", strerror(ELOOP));
    if (readlinkat(link, "", target, sizeof target - 1) < 0)
        return fail_with(error, "%s", strerror(errno));
    walk->rest = path_name_of("%s/%s", target, walk->rest.s);
    return true;
}

static bool take_step(struct walk *walk, struct text *error)
{
    struct stat status;
    if (walk->rest.length >= PATH_MAX)
        return fail_with(error, "%s", strerror(ENAMETOOLONG));
    size_t length = MAX(strcspn(walk->rest.s, "/"), 1); /* The first name may be the root's. */
    struct path_name name = path_name_of("%.*s", (int)length, walk->rest.s);
    walk->rest = path_name_of("%s", walk->rest.s + length + strspn(walk->rest.s + length, "/"));
    int entry = open_or_make(walk->folder, name.s, &status);
    if (entry < 0)
        return fail_with(error, "%s", strerror(errno));
    if (S_ISDIR(status.st_mode)) {
        close(walk->folder);
        walk->folder = entry;
        return true;
    }
    bool goes_on = S_ISLNK(status.st_mode) ? follow_link(walk, entry, &status, error)
                                           : fail_with(error, "%s", strerror(ENOTDIR));
    close(entry);
    return goes_on;
}

int state_folder_open(const char *path, struct text *error)
{
    struct walk walk = {open(path[0] == '/' ? "/" : ".", O_PATH | O_CLOEXEC),
                        path_name_of("%s", path)};
    if (walk.folder < 0)
        fail_with(error, "%s", strerror(errno));
    while (walk.folder >= 0 && walk.rest.length) {
        if (!take_step(&walk, error)) {
            close(walk.folder);
            return -1;
        }
    }
    return walk.folder;
}

static bool read_whole(int file, byte_list *bytes, struct text *error)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return fail_with(error, "it is no ordinary file");
    if (!is_trusted(&status))
        return fail_with(error, "it belongs to another user");
    if (status.st_size > LARGEST_STATE_FILE)
        return fail_with(error, "it is too large to be a state file");
    ssize_t got = read(file, VECTOR_RESERVE(bytes, (size_t)status.st_size), status.st_size);
    bytes->count = MAX(got, 0);
    return got >= 0 || fail_with(error, "%s", strerror(errno));
}

bool state_folder_read(int folder, const char *name, byte_list *bytes, struct text *error)
{
    int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 && errno == ENOENT)
        return false;
    if (file < 0)
        return fail_with(error, "%s", errno == ELOOP ? "it is a symbolic link" : strerror(errno));
    bool is_read = read_whole(file, bytes, error);
    close(file);
    return is_read;
}

static bool write_and_close(int file, const byte_list *bytes)
{
    size_t done = 0;
    for (ssize_t written; done < bytes->count; done += written)
        if ((written = write(file, bytes->items + done, bytes->count - done)) <= 0)
            break;
    return close(file) == 0 && done == bytes->count;
}

/* Checks that run at once each take the first name that is free. */
static int open_draft(int folder, const char *name, struct text *draft)
{
    for (int number = 0; number < MOST_DRAFTS; number++) {
        struct stat status;
        *draft = text_of(".%s.%d", name, number);
        if (fstatat(folder, draft->s, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            llabs(clock_wall() - status.st_mtime * SECOND) > ABANDONED_AFTER)
            unlinkat(folder, draft->s, 0);
        int file = openat(folder, draft->s, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
        if (file >= 0 || errno != EEXIST)
            return file;
    }
    return -1;
}

/* Nothing waits for the disk, since a file that a loss of power spoils costs only a comparison. */
bool state_folder_write(int folder, const char *name, const byte_list *bytes, struct text *error)
{
    struct text draft;
    int file = open_draft(folder, name, &draft);
    if (file >= 0 && write_and_close(file, bytes) && renameat(folder, draft.s, folder, name) == 0)
        return true;
    fail_with(error, "%s", strerror(errno));
    if (file >= 0)
        unlinkat(folder, draft.s, 0);
    return false;
}
