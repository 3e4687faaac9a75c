#include "probe/import/unknown_file.h"

#include "probe/import/kinds.h"

#include <fnmatch.h>
#include <string.h>

enum { LINES_SEARCHED = 100 };

#define LISTS_ADAPTERS \
    "this lists adapters, and not their ports' states; load the output of plain ibstat"
#define IS_PLAN "this is a cabling plan; save it as a file, and give that to --reference"

/* People often paste these in place of output that can be judged. */
static const struct {
    const char *line, *refusal;
} near_misses[] = {
    {"mlx[45]_[0-9]", LISTS_ADAPTERS},
    {"mlx[45]_[0-9][0-9]", LISTS_ADAPTERS},
    {"0x????????????????", LISTS_ADAPTERS},
    {"device *node GUID", LISTS_ADAPTERS},
    {"*: 0x* ports [0-9]* \"*\"*",
     "this lists nodes, and not their links; load the output of iblinkinfo or ibnetdiscover"},
    {"sminfo: sm lid *",
     "sminfo shows only the subnet manager; load the output of iblinkinfo or ibstat"},
    {"*can't open UMAD port*",
     "the tool could not open a port; run it as root, on a host whose adapter has a link"},
    {"SwitchName=*", IS_PLAN},
    {"BlockName=*", IS_PLAN},
    {"*StartDevice*StartPort*", IS_PLAN},
};

static const char *find_near_miss(struct text_file *file)
{
    file->at = file->line = 0;
    for (char *line; file->line < LINES_SEARCHED && (line = text_file_next(file));) {
        struct text start = text_of("%.200s", trim(line));
        for (size_t i = 0; i < COUNT_OF(near_misses); i++)
            if (!fnmatch(near_misses[i].line, start.s, FNM_CASEFOLD))
                return near_misses[i].refusal;
    }
    return NULL;
}

#define FILE_KIND_TITLE(name, title) title,

bool refuse_unknown_file(struct text_file *file)
{
    static const char *const titles[] = {FILE_KIND_TABLE(FILE_KIND_TITLE)};
    const char *refusal = find_near_miss(file), *line;
    if (refusal)
        return text_file_fail(file, "%s", refusal);
    file->at = file->line = 0;
    while ((line = text_file_next(file)) && !*line)
        continue;
    if (!line)
        file->line = 0;
    if (!fnmatch("*ibdiagnet*.*", basename(file->path), 0) &&
        fnmatch("*.db_csv", file->path, 0) != 0)
        return text_file_fail(file,
                              "of ibdiagnet's files, load ibdiagnet2.db_csv, or their folder");
    if (!line)
        return text_file_fail(file, "the file is empty");
    struct text known = {0};
    for (size_t i = 0; i < FILE_KIND_COUNT; i++)
        text_join(&known, ", ", titles[i]);
    return text_file_fail(file, "of no known kind; expected one of: %s", known.s);
}
