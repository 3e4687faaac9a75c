/* OpenSM's partitions.conf: `[name][=pkey][,flag...] : members ;`, of which we need the head. */
#include "base/text_file.h"
#include "core/ib/ipoib.h"
#include "store/tool_files.h"

#include <string.h>

enum { MOST_RULES = 65536, NAMES_SEARCHED = 1000 };

/* Splits "name=value" in place; the value is NULL if there is none. */
static char *split_value(char **name)
{
    char *value = *name;
    *name = trim(strsep(&value, "="));
    return value ? trim(value) : NULL;
}

static bool read_flag(const struct text_file *file, char *flag, struct partition *partition)
{
    const char *value = split_value(&flag);
    uint64_t rate;
    partition->ipoib |= !strcasecmp(flag, "ipoib");
    if (strcasecmp(flag, "rate") != 0)
        return true;
    if (!value || !parse_unsigned(value, &rate) || rate > 63)
        return text_file_fail(file, "rate needs a code, as in rate=3 for 10 Gb/s");
    partition->rate = (int)rate;
    return true;
}

/* OpenSM takes a rule that names no P_Key for the partition of that name, if there is one. */
static int pkey_by_name(const struct policy *policy, const char *name)
{
    for (size_t i = 0; *name && i < MIN(policy->partitions.count, NAMES_SEARCHED); i++)
        if (!strcasecmp(policy->partitions.items[i].name, name))
            return policy->partitions.items[i].pkey;
    return strcasecmp(name, "Default") == 0 ? DEFAULT_PKEY : -1;
}

static bool read_head(const struct text_file *file, char *head, struct policy *policy)
{
    struct partition partition = {.line = (int)file->line, .pkey = -1, .rate = DEFAULT_GROUP_RATE};
    /* A no-break space may be in the real file or may come from a mail, and the verdicts differ. */
    if (strstr(head, "\u00A0"))
        return text_file_fail(file, "the rule has a no-break space, which OpenSM does not take for "
                                    "a blank; type a plain one");
    char *name = strsep(&head, ",");
    const char *pkey = split_value(&name);
    uint64_t number;
    if (pkey && (!parse_unsigned(pkey, &number) || number > UINT16_MAX))
        return text_file_fail(file, "'%.40s' is no P_Key", pkey);
    /* A name that is a number is the P_Key. */
    if (pkey || (parse_unsigned(name, &number) && number <= UINT16_MAX))
        partition.pkey = number & DEFAULT_PKEY ? (int)(number & DEFAULT_PKEY) : -1;
    text_clean(partition.name, sizeof partition.name, name);
    if (partition.pkey < 0)
        partition.pkey = pkey_by_name(policy, partition.name);
    /* If no name precedes the flag, it is read as the name, and the rule as another partition's. */
    partition.ipoib = partition.pkey < 0 && !strcasecmp(name, "ipoib");
    while (head)
        if (!read_flag(file, strsep(&head, ","), &partition))
            return false;
    if (policy->partitions.count == MOST_RULES)
        return text_file_fail(file, "more than the limit of %d rules", MOST_RULES);
    VECTOR_ADD(&policy->partitions, partition);
    return true;
}

bool read_partitions(const char *path, struct policy *policy, struct text *error)
{
    struct text_file file;
    bool ok = text_file_open(&file, path, MAX_SETTINGS_BYTES, error), in_members = false;
    long stray = 0;
    for (char *line; ok && (line = text_file_next(&file));) {
        line[strcspn(line, "#")] = '\0';
        while (ok && line) {
            char *part = strsep(&line, ";"), *colon = in_members ? NULL : strchr(part, ':');
            /* Above the first rule, a line with nothing of a rule about it is a title. */
            bool is_title = !policy->partitions.count && !line && !strpbrk(part, "=,");
            if (colon && !is_title) {
                *colon = '\0';
                ok = read_head(&file, part, policy);
                in_members = true;
            } else if (!in_members && *trim(part)) {
                stray = stray ? stray : file.line;
                ok = !policy->partitions.count ||
                     text_file_fail(&file, "a rule needs a ':' before its members");
            }
            in_members = in_members && !line;
        }
    }
    file.line = stray;
    if (ok && stray && !policy->partitions.count)
        ok = text_file_fail(&file, "expected a rule, as in Default=0x7fff,ipoib:ALL=full;");
    text_file_close(&file);
    return ok;
}
