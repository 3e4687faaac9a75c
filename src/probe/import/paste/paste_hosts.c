/*
 * pdsh and clush put "host: " before each line, and srun -l the number of a task. clush -b and
 * dshbak put a host list between two rules above a block.
 */
#include "probe/import/paste/paste_hosts.h"

#include "base/scan.h"
#include "core/base/hostlist.h"
#include "probe/import/kinds.h"
#include "probe/import/paste/wrapped_rows.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A block counts once for each host of its list. */
#define MAX_HOSTS_BYTES ((size_t)256 << 20)

enum { CLUSH_RULE = 15, DSHBAK_RULE = 16, SHORTEST_BEGUN_ROW = 30 };

typedef VECTOR(struct paste_part *) part_list;

struct splitter {
    struct paste *paste;
    struct u64_map labels, stems; /* sets: of labels before known output, and of their letters */
    struct u64_map by_host;       /* to the parts that were asked */
    struct paste_part *unasked;   /* has the lines that no parallel shell printed */
    part_list owners;             /* of the line before, if one did */
    bool is_in_block, is_in_complaints, has_too_many;
    size_t bytes;
};

enum host_failure host_failure_in(const char *line)
{
    static const struct {
        const char *words;
        enum host_failure failure;
    } signs[] = {
        {"command not found", HOST_LACKS_COMMAND},
        {": not found", HOST_LACKS_COMMAND},
        {"execve()", HOST_LACKS_COMMAND},
        {"exit code 127", HOST_LACKS_COMMAND},
        {"ssh: ", HOST_UNREACHED},
        {"connect: ", HOST_UNREACHED},
        {"Connection closed", HOST_UNREACHED},
        {"Connection reset", HOST_UNREACHED},
        {"Connection timed out during", HOST_UNREACHED},
        {"Permission denied (", HOST_UNREACHED},
        {"Access denied", HOST_UNREACHED},
        {"Host key verification", HOST_UNREACHED},
        {"exchange_identification", HOST_UNREACHED},
        {"ibpanic: ", HOST_COMMAND_FAILED},
        {"iberror: ", HOST_COMMAND_FAILED},
        {"No such file", HOST_COMMAND_FAILED},
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strcasestr(line, signs[i].words))
            return signs[i].failure;
    return HOST_SAYS_NOTHING;
}

/* Measures a name or a host list at the start of the text. */
static size_t list_length(const char *text)
{
    size_t length = host_name_length(text);
    while (length && text[length] && strchr("[],-_.", text[length]))
        length += 1 + host_name_length(text + length + 1);
    return length;
}

/* The length of the label in "gpu01: text", or 0. The tools and mail have such words too. */
static size_t label_length(const char *line)
{
    static const char *const others[] = {
        "ibwarn:", "ibpanic:",    "iberror:",   "subject:",       "re:",        "ssh:",
        "bash:",   "sh:",         "srun:",      "clush:",         "error:",     "warning:",
        "sudo:",   "slurmstepd:", "perfquery:", "ibqueryerrors:", "iblinkinfo:"};
    size_t length = list_length(line);
    if (!length || line[length] != ':' || (line[length + 1] && line[length + 1] != ' '))
        return 0;
    /* OpenSM's messages begin with the name of a function. */
    if (memchr(line, '_', length) && strcspn(line, "0123456789") > length)
        return 0;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (!strncasecmp(line, others[i], length + 1))
            return 0;
    return length;
}

static char *after_label(char *line, size_t length)
{
    return line + length + 1 + strspn(line + length + 1, " ");
}

/* Hosts of one cluster mostly differ only in their digits. */
static uint64_t stem_digest(const char *label, size_t length)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < length; i++)
        if (isalpha((unsigned char)label[i]))
            digest = DIGEST(digest, label[i]);
    return digest;
}

static bool is_known_output(char *text, long number, bool may_be_prose)
{
    const struct file_kind *kind = kind_of_line(text, number);
    if (kind)
        return !(kind->resembles_prose && may_be_prose);
    return strlen(text) >= SHORTEST_BEGUN_ROW && row_fit_of(text) != ROW_NONE;
}

/* "State: Active" has the form of a label too, so only what follows one can prove it. */
static void learn_labels(struct splitter *splitter)
{
    FOR_EACH (line, &splitter->paste->lines) {
        size_t length = label_length(line->text);
        if (!length || u64_map_get(&splitter->labels, digest_of(line->text, length)))
            continue;
        bool has_no_digit = strcspn(line->text, "0123456789") > length;
        if (is_known_output(after_label(line->text, length), line->number, has_no_digit) &&
            row_fit_of(line->text) != ROW_WHOLE) {
            u64_map_put(&splitter->labels, digest_of(line->text, length), splitter);
            u64_map_put(&splitter->stems, stem_digest(line->text, length), splitter);
        }
    }
}

static bool is_proven_label(const struct splitter *splitter, const char *line)
{
    size_t length = label_length(line);
    return length && (u64_map_get(&splitter->labels, digest_of(line, length)) ||
                      u64_map_get(&splitter->stems, stem_digest(line, length)));
}

/* A host with no known output is told by its name, by its complaint, or by its neighbours. */
static bool has_label(const struct splitter *splitter, const struct paste_line *line)
{
    const struct paste_line *last = splitter->paste->lines.items + splitter->paste->lines.count - 1;
    size_t length = splitter->is_in_block ? 0 : label_length(line->text);
    if (!length || is_proven_label(splitter, line->text))
        return length;
    bool is_capital =
        isupper((unsigned char)*line->text) && strcspn(line->text, "0123456789") > length;
    if (is_capital || row_fit_of(line->text) == ROW_WHOLE || kind_of_line(line->text, line->number))
        return false;
    enum host_failure failure = host_failure_in(line->text + length);
    if (failure == HOST_UNREACHED || (failure && splitter->labels.count))
        return true;
    return splitter->owners.count || (line < last && is_proven_label(splitter, line[1].text));
}

static struct paste_part *add_part(struct splitter *splitter, const char *host)
{
    struct paste_part *part = NEW(struct paste_part);
    part->host = duplicate(host, strlen(host) + 1);
    return VECTOR_ADD(&splitter->paste->parts, part);
}

static void add_owner(void *context, const char *host)
{
    struct splitter *splitter = context;
    uint64_t key = digest_of(host, strlen(host));
    struct paste_part *part = u64_map_get(&splitter->by_host, key);
    splitter->bytes += sizeof *part;
    splitter->has_too_many |= !part && splitter->by_host.count == MAX_PASTED_HOSTS;
    if (splitter->has_too_many)
        return;
    if (!part) {
        part = add_part(splitter, host);
        part->was_asked = true;
        u64_map_put(&splitter->stems, stem_digest(host, strlen(host)), splitter);
        u64_map_put(&splitter->by_host, key, part);
    }
    VECTOR_ADD(&splitter->owners, part);
}

/* It fails, and leaves no owner, if the text is no host list. */
static bool set_owners(struct splitter *splitter, const char *text, size_t length)
{
    char *list = duplicate(text, length + 1);
    struct hostlist_size size;
    struct text error;
    list[length] = '\0';
    splitter->owners.count = 0;
    if (hostlist_measure(list, &size, &error))
        hostlist_expand(list, add_owner, splitter);
    free(list);
    return splitter->owners.count;
}

static bool is_rule(const char *line)
{
    size_t length = strspn(line, "-");
    return !line[length] && (length == CLUSH_RULE || length == DSHBAK_RULE);
}

/* The text of the next line that has any, or else of the last. */
static char *next_text(const struct paste *paste, size_t *index)
{
    while (*index + 1 < paste->lines.count && !*paste->lines.items[++*index].text)
        continue;
    return paste->lines.items[*index].text;
}

/* "gpu[01-04] (4)" between two rules. The index moves on to the second. */
static bool begin_block(struct splitter *splitter, size_t *index)
{
    const char *rule = splitter->paste->lines.items[*index].text;
    size_t end = *index;
    if (!is_rule(rule))
        return false;
    char *title = next_text(splitter->paste, &end);
    size_t length = list_length(title);
    char *rest = title + length;
    if (!length || strcmp(next_text(splitter->paste, &end), rule) != 0)
        return false;
    /* dshbak takes pdsh's own complaints for a host's output. They keep their labels. */
    bool is_of_pdsh = after_prefix(title, "pdsh@");
    if (*rest && !is_of_pdsh && !scan_word(&rest, "("))
        return false;
    splitter->is_in_block = set_owners(splitter, title, is_of_pdsh ? 0 : length);
    splitter->is_in_complaints = is_of_pdsh;
    *index = end;
    return true;
}

/* Finds the hosts in "pdsh@admin: gpu01: ...", "clush: gpu[1-2] (2): ..." and their like. */
static char *scan_complaint(const struct splitter *splitter, char *line)
{
    if (after_prefix(line, "pdsh@"))
        return scan_past(line, ": ");
    if (scan_word(&line, "clush: ") || scan_word(&line, "srun: error: ") ||
        (splitter->is_in_complaints && is_proven_label(splitter, line)))
        return line;
    /* In a loop over hosts, ssh speaks for itself. */
    bool is_of_ssh = scan_word(&line, "ssh: connect to host ") ||
                     scan_word(&line, "ssh: Could not resolve hostname ");
    return is_of_ssh && !splitter->is_in_block ? line : NULL;
}

static bool note_failure(struct splitter *splitter, char *line)
{
    char *hosts = scan_complaint(splitter, line);
    size_t length = hosts ? list_length(hosts) : 0;
    char *after = length ? hosts + length : NULL, *message = after ? strstr(after, ": ") : NULL;
    if (!message ||
        (message != after && !after_prefix(after, " (") && !after_prefix(after, " port ")))
        return false;
    part_list owners_before = splitter->owners;
    splitter->owners = (part_list){0};
    set_owners(splitter, hosts, length);
    FOR_EACH (part, &splitter->owners)
        (*part)->failure = after_prefix(line, "ssh: ") ? line : message + strlen(": ");
    free(splitter->owners.items);
    splitter->owners = owners_before;
    return true;
}

/* A host that the command names and that prints nothing would otherwise be missed. */
static void follow_prompt(struct splitter *splitter, char *line)
{
    struct text host = prompt_host(line), targets = prompt_targets(line);
    set_owners(splitter, targets.s, targets.length);
    splitter->owners.count = 0;
    splitter->is_in_block = splitter->is_in_complaints = false;
    if (*prompt_command(line) && strcmp(host.s, splitter->unasked->host) != 0)
        splitter->unasked = add_part(splitter, host.s);
}

static void assign(struct splitter *splitter, struct paste_line *line)
{
    uint32_t index = line - splitter->paste->lines.items;
    size_t length = label_length(line->text);
    if (has_label(splitter, line) && set_owners(splitter, line->text, length)) {
        line->text = after_label(line->text, length);
        line->has_label = true;
    } else if (prompt_command(line->text)) {
        follow_prompt(splitter, line->text);
    } else if (!splitter->is_in_block && splitter->owners.count &&
               (!*line->text || length || kind_of_line(line->text, line->number))) {
        /* Anything else may be the rest of a wrapped line, and stays with its host. */
        splitter->owners.count = 0;
    }
    if (!splitter->owners.count)
        VECTOR_ADD(&splitter->unasked->lines, index);
    FOR_EACH (part, &splitter->owners)
        VECTOR_ADD(&(*part)->lines, index);
    splitter->bytes += splitter->owners.count * (strlen(line->text) + sizeof index);
}

/* srun gives only a task's number. If the task began by printing its host's name, that is used. */
static void name_task(const struct paste *paste, struct paste_part *part)
{
    if (!part->lines.count || !part->was_asked || part->host[strspn(part->host, "0123456789")])
        return;
    const char *first = paste->lines.items[part->lines.items[0]].text;
    bool is_name = isalpha((unsigned char)*first) && !first[host_name_length(first)];
    struct text name = is_name ? text_of("%s", first) : text_of("task%s", part->host);
    free(part->host);
    part->host = duplicate(name.s, name.length + 1);
}

bool paste_find_hosts(struct paste *paste, struct text_file *file)
{
    struct splitter splitter = {paste};
    bool ok = true;
    splitter.unasked = add_part(&splitter, "");
    learn_labels(&splitter);
    for (size_t i = 0; ok && i < paste->lines.count; i++) {
        file->line = paste->lines.items[i].number;
        if (!begin_block(&splitter, &i) && !note_failure(&splitter, paste->lines.items[i].text))
            assign(&splitter, &paste->lines.items[i]);
        if (splitter.has_too_many)
            ok = text_file_fail(file, "more than the limit of %d hosts", MAX_PASTED_HOSTS);
        else if (splitter.bytes > MAX_HOSTS_BYTES)
            ok = text_file_fail(file, "the hosts' output is larger than the limit of %zu MiB",
                                MAX_HOSTS_BYTES >> 20);
    }
    FOR_EACH (part, &paste->parts)
        name_task(paste, *part);
    u64_map_free(&splitter.labels);
    u64_map_free(&splitter.stems);
    u64_map_free(&splitter.by_host);
    free(splitter.owners.items);
    return ok;
}
