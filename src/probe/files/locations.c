/* The --locations file: a host list, a switch or a GUID on each line, and then where that stands.
 */
#include "probe/files/settings.h"

#include "core/model/fabric.h"
#include "probe/files/text_file.h"

#include <string.h>

enum { LOCATION_SIZE = 64 };

#define CELL_ENDS ",;\t|"

/* The first of `marks` that is outside quotes and a host list's brackets; NULL if there is none. */
static char *find_outside(char *line, const char *marks)
{
    bool quoted = false, bracketed = false;
    for (; *line; line++) {
        quoted ^= *line == '"';
        bracketed = *line == '[' || (bracketed && *line != ']');
        if (!quoted && !bracketed && strchr(marks, *line))
            return line;
    }
    return NULL;
}

static struct text words_of(char *cells, const char *separators)
{
    struct text text = {0};
    for (char *cell; (cell = strsep(&cells, separators));)
        if (*trim(cell))
            text_join(&text, " ", trim(cell));
    return text;
}

static bool place(const struct text_file *file, struct policy *policy, uint64_t key,
                  const char *name, const char *location)
{
    const char *known = guid_map_get(&policy->locations, key);
    if (known && strcasecmp(known, location) != 0)
        return text_file_fail(file, "%.60s is in both '%s' and '%s'", name, known, location);
    if (!known)
        guid_map_put(&policy->locations, key, duplicate(location, strlen(location) + 1));
    return policy->locations.count <= MAX_NODES ||
           text_file_fail(file, "more than the limit of %d names", MAX_NODES);
}

/* In "gpu1,gpu2 B07" the comma is a host list's, since the same stem follows it. */
static bool continues_list(const char *line, const char *comma)
{
    size_t stem = strcspn(line, "0123456789[,");
    return *comma == ',' && stem && !strncmp(line, comma + 1, stem);
}

static bool take_line(const struct text_file *file, char *line, struct policy *policy)
{
    char *end = find_outside(line, CELL_ENDS), *blank = find_outside(line, " "),
         location[LOCATION_SIZE];
    if (!end ||
        (blank && blank > end && continues_list(line, end) && !find_outside(blank, CELL_ENDS)))
        end = blank;
    if (!end)
        return true;
    *end = '\0';
    struct text what = words_of(line, "\""), why;
    hostlist names = {0};
    uint64_t guid;
    text_clean(location, sizeof location, words_of(end + 1, CELL_ENDS "\"").s);
    if (!what.length || !*location)
        return true;
    if ((after_prefix(what.s, "0x") || what.length == 16) && parse_hex(what.s, &guid))
        return place(file, policy, guid, what.s, location);
    if (strchr(what.s, ' '))
        return place(file, policy, name_digest(what.s), what.s, location);
    bool ok = hostlist_parse(&names, what.s, &why) ||
              text_file_fail(file, "'%.40s' is no host list: %s", what.s, why.s);
    FOR_EACH (name, &names)
        ok = ok && place(file, policy, name_digest(*name), *name, location);
    hostlist_release(&names);
    return ok;
}

bool read_locations(const char *path, struct policy *policy, struct text *problem)
{
    struct text_file file;
    bool ok = text_file_open(&file, path, MAX_SETTINGS_BYTES, problem);
    for (char *line; ok && (line = text_file_next(&file));)
        ok = *line == '#' || take_line(&file, line, policy);
    file.line = 0;
    ok = ok && (policy->locations.count ||
                text_file_fail(&file, "expected lines such as gpu[001-004],B07"));
    text_file_close(&file);
    return ok;
}
