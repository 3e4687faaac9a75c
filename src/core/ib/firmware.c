#include "core/ib/firmware.h"

#include <ctype.h>
#include <string.h>

#define SEPARATORS ", \t"

static bool parse_version(const char *text, struct firmware_version *version)
{
    for (int part = 0; part < FIRMWARE_PARTS; part++) {
        if ((part && *text++ != '.') || !isdigit((unsigned char)*text))
            return false;
        uint64_t number = 0;
        for (; isdigit((unsigned char)*text) && number <= UINT32_MAX; text++)
            number = 10 * number + (*text - '0');
        if (number > UINT32_MAX)
            return false;
        version->parts[part] = (uint32_t)number;
    }
    return !*text;
}

bool firmware_list_parse(struct firmware_list *list, const char *text, struct text *error)
{
    *list = (struct firmware_list){0};
    for (text += strspn(text, SEPARATORS); *text; text += strspn(text, SEPARATORS)) {
        size_t length = strcspn(text, SEPARATORS);
        struct text word = text_of("%.*s", (int)length, text);
        if (list->count == MAX_FIRMWARE_VERSIONS)
            return fail_with(error, "it lists more than the limit of %d versions",
                             MAX_FIRMWARE_VERSIONS);
        if (word.length < length || !parse_version(word.s, &list->versions[list->count++]))
            return fail_with(error, "'%.40s' is no version, such as 28.39.1002", word.s);
        text += length;
    }
    return list->count || fail_with(error, "it needs a version, such as 28.39.1002");
}

bool firmware_list_has(const struct firmware_list *list, const char *version)
{
    struct firmware_version parsed;
    if (!parse_version(version, &parsed))
        return false;
    for (size_t i = 0; i < list->count; i++)
        if (!memcmp(&list->versions[i], &parsed, sizeof parsed))
            return true;
    return false;
}

struct text firmware_list_family_text(const struct firmware_list *list, const char *version)
{
    struct firmware_version parsed;
    struct text text = {0};
    if (!parse_version(version, &parsed))
        return text;
    for (size_t i = 0; i < list->count; i++) {
        const uint32_t *parts = list->versions[i].parts;
        if (parts[0] == parsed.parts[0])
            text_join(&text, " or ", text_of("%u.%u.%u", parts[0], parts[1], parts[2]).s);
    }
    return text;
}
