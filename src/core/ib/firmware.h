/* Firmware versions, such as 28.39.1002. The first part tells the family of chips. */
#pragma once

#include "core/base/text.h"

enum { FIRMWARE_PARTS = 3, MAX_FIRMWARE_VERSIONS = 32 };

struct firmware_version {
    uint32_t parts[FIRMWARE_PARTS];
};

/* All zeros is empty. */
struct firmware_list {
    size_t count;
    struct firmware_version versions[MAX_FIRMWARE_VERSIONS];
};

/* The versions are parted by commas or spaces. They replace those that the list had. */
bool firmware_list_parse(struct firmware_list *list, const char *text, struct text *error);
/* The parts are compared as numbers, since some tools pad them with zeros and others do not. */
bool firmware_list_has(const struct firmware_list *list, const char *version);
/* Gives those of the same family as `version`, as in "28.39.1002 or 28.40.1000"; or empty. */
struct text firmware_list_family_text(const struct firmware_list *list, const char *version);
