#include "probe/local/sysfs.h"

#include "base/boot_id.h"
#include "base/path_name.h"
#include "core/base/u64_map.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { GUID_TEXT_LENGTH = 19, LONGEST_VPD = 1024 };

static size_t read_start(const char *folder, const char *name, char *bytes, size_t size)
{
    int file = open(text_of("%s/%s", folder, name).s, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return 0;
    ssize_t got = read(file, bytes, size);
    close(file);
    return MAX(got, 0);
}

glob_t sysfs_glob(const char *root, const char *pattern)
{
    struct path_name escaped = {0};
    glob_t found = {0};
    root = root ? root : SYSFS;
    assert(strlen(root) <= LONGEST_SYSFS_ROOT);
    for (; *root; root++) {
        if (strchr("\\*?[", *root))
            escaped.s[escaped.length++] = '\\';
        escaped.s[escaped.length++] = *root;
    }
    glob(path_name_of("%s/%s", escaped.s, pattern).s, 0, NULL, &found);
    return found;
}

struct text sysfs_adapter(const char *root, const char *name)
{
    return text_of("%s/class/infiniband/%s", root ? root : SYSFS, name);
}

struct text sysfs_line(const char *folder, const char *name)
{
    char line[DESCRIPTION_SIZE] = "";
    read_start(folder, name, line, sizeof line - 1);
    line[strcspn(line, "\r\n")] = '\0';
    text_clean(line, sizeof line, line);
    return text_of("%s", line);
}

bool sysfs_number(const char *folder, const char *name, uint64_t *number)
{
    return parse_unsigned(sysfs_line(folder, name).s, number);
}

uint64_t sysfs_guid(const char *folder, const char *name)
{
    struct text line = sysfs_line(folder, name);
    uint64_t guid = 0;
    if (line.length < GUID_TEXT_LENGTH)
        return 0;
    for (size_t at = line.length - GUID_TEXT_LENGTH; at < line.length; at += strlen("0c42:"))
        guid = guid << 16 | (strtoul(line.s + at, NULL, 16) & UINT16_MAX);
    return guid;
}

static double small_number(const char *folder, const char *name)
{
    double value = strtod(sysfs_line(folder, name).s, NULL);
    return value > 0 && value < UINT8_MAX ? value : 0;
}

struct pcie_status sysfs_pcie(const char *adapter)
{
    struct pcie_status link = {
        .speed = small_number(adapter, "device/current_link_speed"),
        .max_speed = small_number(adapter, "device/max_link_speed"),
        .width = (uint8_t)small_number(adapter, "device/current_link_width"),
        .max_width = (uint8_t)small_number(adapter, "device/max_link_width"),
        .slot_speed = small_number(adapter, "device/../max_link_speed"),
    };
    /* A virtual function says "Unknown" and 0. */
    return link.speed > 0 && link.width ? link : (struct pcie_status){0};
}

bool sysfs_is_management(const char *adapter)
{
    static const char mark[] = "SMDL=SW_MNG";
    char vpd[LONGEST_VPD];
    return memmem(vpd, read_start(adapter, "device/vpd", vpd, sizeof vpd), mark, strlen(mark));
}

/* The kernel makes the folder anew for each load, with a new inode. A copy's inode says nothing. */
uint32_t sysfs_driver_load(const char *adapter)
{
    struct statfs system;
    struct stat folder;
    bool is_live = statfs(adapter, &system) == 0 && system.f_type == SYSFS_MAGIC &&
                   stat(adapter, &folder) == 0;
    return (uint32_t)DIGEST(boot_id_read(), is_live ? folder.st_ino : 0) | 1;
}
