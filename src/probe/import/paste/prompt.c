#include "probe/import/paste/prompt.h"

#include "base/scan.h"
#include "base/text_file.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum { LONGEST_PROMPT = 200 };

#define LOCAL_TOOLS "?(*/)@(ib+([a-z_])|perfquery|smpquery|mlxlink|mstlink)"
#define OTHER_TOOLS "?(*/)@(sudo|ssh|pdsh|clush|srun|cat|grep|tail)"

size_t host_name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) ||
           (length && text[length] && strchr("-_.", text[length])))
        length++;
    return length;
}

static bool begins_with(const char *command, const char *tools)
{
    int length = (int)strcspn(command, " \t");
    return !fnmatch(tools, text_of("%.*s", length, command).s, FNM_EXTMATCH);
}

/* "[root@gpu01 ~]", "ann@gpu01:/tmp", "gpu01:~ " or "bash-4.2" may stand before the sign. */
static bool is_before_sign(const char *line, size_t length)
{
    size_t name = host_name_length(line), blanks = 0;
    if (name == length || (name && line[name] == ':' && strchr("~/", line[name + 1])))
        return isalpha((unsigned char)*line);
    for (size_t i = 0; i < length; i++)
        blanks += line[i] == ' ';
    return memchr(line, '@', length) && blanks <= 3 && !memmem(line, length, ": ", 2) &&
           strcspn(line, "\"',=") >= length;
}

char *prompt_command(char *line)
{
    line += strspn(line, " \t");
    size_t length = strcspn(line, "#$%");
    char *sign = line + length;
    if (!*sign || length > LONGEST_PROMPT)
        return NULL;
    char *command = sign + 1 + strspn(sign + 1, " ");
    bool stands_apart = sign[1] == ' ' || !sign[1] || (length && sign[-1] == ']');
    if (length)
        return stands_apart && is_before_sign(line, length) ? command : NULL;
    /* The tools print comments that begin with # too. */
    bool is_tool = begins_with(command, LOCAL_TOOLS) || begins_with(command, OTHER_TOOLS);
    return is_tool || (*sign != '#' && stands_apart) ? command : NULL;
}

static struct text host_at(const char *text)
{
    struct text host = text_of("%.*s", (int)host_name_length(text), text);
    return after_prefix(host.s, "localhost") ? (struct text){0} : host;
}

struct text prompt_host(char *line)
{
    char *command = prompt_command(line);
    assert(command);
    const char *user_end = memchr(line, '@', command - line);
    scan_word(&command, "sudo ");
    if (scan_word(&command, "ssh ")) {
        char *target_user_end = memchr(command, '@', strcspn(command, " "));
        return host_at(target_user_end ? target_user_end + 1 : command);
    }
    if (!begins_with(command, LOCAL_TOOLS))
        return (struct text){0};
    if (user_end)
        return host_at(user_end + 1);
    return line[host_name_length(line)] == ':' ? host_at(line) : (struct text){0};
}

struct text prompt_targets(char *line)
{
    char *command = prompt_command(line);
    assert(command);
    scan_word(&command, "sudo ");
    char *list = strstr(command, " -w");
    if (!list)
        list = strstr(command, " -bw");
    /* A host may be left out by an option, or its lines by a filter. */
    if (!begins_with(command, "@(pdsh|clush)") || !list || strstr(command, " -x") ||
        (strchr(command, '|') && !fnmatch("*|*@(grep|head|tail|awk|sed)*", command, FNM_EXTMATCH)))
        return (struct text){0};
    list = strchr(list, 'w') + 1;
    list += strspn(list, " '\"");
    struct text targets = text_of("%.*s", (int)strcspn(list, " '\""), list);
    return strpbrk(targets.s, "$@^!&`/*:{") || strstr(targets.s, ",-") ? (struct text){0} : targets;
}
