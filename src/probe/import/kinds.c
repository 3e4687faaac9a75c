#include "probe/import/kinds.h"

#include <string.h>

#define FILE_KIND_ADDRESS(name, title) &name##_file,

const struct file_kind *const file_kinds[FILE_KIND_COUNT] = {FILE_KIND_TABLE(FILE_KIND_ADDRESS)};

/* After a line that may be prose, so many more are searched for one that is certain. */
enum { LINES_OF_PROSE = 500 };

enum { MOST_KNOWN_LINES = 4096 };

const struct file_kind *kind_of_line(char *line, long number)
{
    if (!*line || prompt_command(line))
        return NULL;
    for (size_t i = 0; i < FILE_KIND_COUNT; i++)
        if (file_kinds[i]->recognises(line, number))
            return file_kinds[i];
    return NULL;
}

const struct file_kind *kind_of_file(struct text_file *file)
{
    const struct file_kind *doubtful = NULL;
    long lines_left = LINES_OF_PROSE;
    file->at = file->line = 0;
    for (char *line; lines_left && (line = text_file_next(file));) {
        const struct file_kind *kind = kind_of_line(line, file->line);
        if (kind && !kind->resembles_prose)
            return kind;
        doubtful = doubtful ? doubtful : kind;
        lines_left -= doubtful != NULL;
    }
    return doubtful;
}

static kind_set printed_kinds_of_line(char *line, long number)
{
    kind_set kinds = 0;
    for (size_t i = 0; i < FILE_KIND_COUNT; i++)
        if (file_kinds[i]->is_printed && file_kinds[i]->recognises(line, number))
            kinds |= 1U << i;
    return kinds && prompt_command(line) ? 0 : kinds;
}

kind_set printed_kinds_of_file(struct text_file *file, struct u64_map *known_lines)
{
    kind_set all = 0;
    file->at = file->line = 0;
    for (char *line; (line = text_file_next(file));) {
        uint64_t digest = digest_of(line, strlen(line));
        const kind_set *known = u64_map_get(known_lines, digest);
        kind_set kinds = known ? *known : printed_kinds_of_line(line, file->line);
        if (!known && known_lines->count < MOST_KNOWN_LINES)
            u64_map_put(known_lines, digest, duplicate(&kinds, sizeof kinds));
        all |= kinds;
    }
    return all;
}
