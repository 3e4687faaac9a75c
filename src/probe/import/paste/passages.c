#include "probe/import/paste/passages.h"

#include "base/scan.h"
#include "base/text_file.h"
#include "probe/import/paste/prompt.h"

enum { MOST_REMEMBERED = 20000 };

bool line_begins_passage(char *line)
{
    const char *rest = scan_past(line, "wrote:");
    return (rest && !*rest) || after_prefix(line, "From: ") ||
           after_prefix(line, "-----Original") || prompt_command(line);
}

bool passages_repeat(struct passages *passages, uint64_t digest)
{
    if (passages->first_seen.count >= MOST_REMEMBERED)
        return false;
    const size_t *passage = u64_map_get(&passages->first_seen, digest);
    if (!passage)
        u64_map_put(&passages->first_seen, digest, duplicate(&passages->current, sizeof *passage));
    return passage && *passage != passages->current;
}

void passages_release(struct passages *passages)
{
    u64_map_free_with_values(&passages->first_seen);
    *passages = (struct passages){0};
}
