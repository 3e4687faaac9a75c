/* The files that hold one name and one value a line. */
#include "store/tool_files.h"

#include "base/text_file.h"
#include "core/ib/port_keys.h"
#include "store/routing_engines.h"

#include <stdlib.h>
#include <string.h>

/* What a spreadsheet or a typist may put between the two. */
#define SEPARATORS "=,;: \t"

struct setting {
    const struct text_file *file;
    char *name, *value;
    const char *rest; /* what follows a value that is in quotes */
    bool recognised;  /* set by the handler */
};

typedef bool setting_handler(struct setting *setting, void *target);

static char *unquote(char *text)
{
    if (*text != '"')
        return text;
    text[1 + strcspn(text + 1, "\"")] = '\0';
    return text + 1;
}

static void split(char *line, struct setting *setting)
{
    char *end = line + strcspn(line, SEPARATORS), *value = end + strspn(end, SEPARATORS);
    *end = '\0';
    setting->name = unquote(line);
    if (*value != '"') {
        size_t length = strcspn(value, "#");
        while (length && strchr(SEPARATORS, value[length - 1]))
            length--;
        value[length] = '\0';
    }
    const char *quote = *value == '"' ? strchr(value + 1, '"') : NULL;
    setting->rest = quote ? quote + 1 : "";
    setting->value = trim(unquote(value));
}

/* Lines that the handler does not recognise are passed over, unless the file has no other kind. */
static bool read_settings(const char *path, const char *expected, bool warns,
                          setting_handler *handle, void *target, struct text *error)
{
    struct text_file file;
    long first_unknown = 0;
    bool ok = text_file_open(&file, path, MAX_SETTINGS_BYTES, error), any = false;
    for (char *line; ok && (line = text_file_next(&file));) {
        struct setting setting = {.file = &file};
        line = trim(line);
        if (line[0] == '#' || !line[strspn(line, SEPARATORS "\"")])
            continue;
        split(line, &setting);
        ok = handle(&setting, target);
        any |= setting.recognised;
        if (!setting.recognised && !first_unknown)
            first_unknown = file.line;
    }
    file.line = first_unknown;
    if (ok && expected && first_unknown && !any)
        ok = text_file_fail(&file, "expected %s", expected);
    else if (ok && warns && first_unknown)
        text_file_fail(&file, "not understood, and so not used; expected %s", expected);
    text_file_close(&file);
    return ok;
}

static bool is_named(struct setting *setting, const char *name)
{
    bool same = !strcasecmp(setting->name, name);
    setting->recognised |= same;
    return same;
}

static bool number_of(const struct setting *setting, uint64_t most, uint64_t *number)
{
    if (parse_unsigned(setting->value, number) && *number <= most)
        return true;
    /* The value may be a key, so it is not repeated. */
    return text_file_fail(setting->file, "%s must be a whole number%s", setting->name,
                          most == UINT64_MAX ? ""
                                             : text_of(" up to %llu", (unsigned long long)most).s);
}

static bool parse_ibdiag_setting(struct setting *setting, void *target)
{
    struct ibdiag_conf *conf = target;
    uint64_t number = 0;
    bool ok = true;
    if (is_named(setting, "CA")) {
        text_clean(conf->adapter, sizeof conf->adapter, setting->value);
    } else if (is_named(setting, "Port")) {
        ok = number_of(setting, MAX_PORT_NUMBER, &number);
        conf->port = number ? (int)number : -1;
    } else if (is_named(setting, "timeout")) {
        ok = number_of(setting, 60000, &number);
        conf->timeout_ms = (int)number;
    } else if (is_named(setting, "m_key")) {
        ok = number_of(setting, UINT64_MAX, &conf->m_key);
    } else if (is_named(setting, "MLX_EPI")) {
        conf->ask_fdr10 = !strcasecmp(setting->value, "true");
    }
    return ok;
}

bool read_ibdiag_conf(const char *path, struct ibdiag_conf *conf, struct text *error)
{
    return read_settings(path, NULL, false, parse_ibdiag_setting, conf, error);
}

/* Nothing of a line is repeated in a message, since either word may be the key. */
static bool parse_port_key(struct setting *setting, void *keys)
{
    uint64_t guid, key;
    setting->recognised = parse_hex(setting->name, &guid);
    if (!setting->recognised && !((struct u64_map *)keys)->count)
        return true; /* a title */
    if (!setting->recognised || !parse_hex(setting->value, &key))
        return text_file_fail(setting->file, "expected a port's GUID and its key, both in hex");
    free(u64_map_get(keys, guid));
    u64_map_put(keys, guid, duplicate(&key, sizeof key));
    return true;
}

bool read_port_keys(const char *path, struct u64_map *keys, struct text *error)
{
    return read_settings(path, "a port's GUID and its key, both in hex", false, parse_port_key,
                         keys, error);
}

#define NEIGHBOR_FORM "two ports, as in 0x0002c90300001234:1 0x0002c90300005678:17"

static bool parse_port_number(const char *word, uint64_t *number)
{
    return word && parse_unsigned(word, number) && *number <= MAX_PORT_NUMBER;
}

/* Nothing of a line is repeated here either, since a file of keys may be given by mistake. */
static bool parse_neighbor(struct setting *setting, void *target)
{
    struct u64_map *neighbors = target;
    /* The first word has lost its opening quote, and the closing one may come after the port. */
    struct text rest = text_of("%s %s", setting->value, setting->rest);
    char *words[4], *at = NULL;
    rest.s[strcspn(rest.s, "#")] = '\0';
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = strtok_r(i ? NULL : rest.s, SEPARATORS "\"", &at);
    uint64_t guid, number, peer, peer_number;
    setting->recognised = parse_hex(setting->name, &guid);
    if (!setting->recognised && !neighbors->count)
        return true; /* a title */
    if (!setting->recognised || !parse_port_number(words[0], &number) || !words[1] ||
        !parse_hex(words[1], &peer) || !parse_port_number(words[2], &peer_number) || words[3])
        return text_file_fail(setting->file, "expected " NEIGHBOR_FORM);
    free(u64_map_get(neighbors, neighbor_index(guid, number)));
    u64_map_put(neighbors, neighbor_index(guid, number), duplicate(&peer, sizeof peer));
    return true;
}

bool read_neighbors(const char *path, struct u64_map *neighbors, struct text *error)
{
    return read_settings(path, NEIGHBOR_FORM, false, parse_neighbor, neighbors, error);
}

static bool parse_threshold(struct setting *setting, void *target)
{
    struct policy *policy = target;
    int counter = counter_named(setting->name);
    setting->recognised = counter >= 0;
    /* PortXmitWait may stand here too, but congestion has a threshold of its own. */
    if (counter < 0 || counter >= ERROR_COUNTER_COUNT)
        return true;
    policy->alarming |= COUNTER_BIT(counter);
    return number_of(setting, UINT64_MAX, &policy->error_threshold[counter]);
}

bool read_thresholds(const char *path, struct policy *policy, struct text *error)
{
    return read_settings(path, "a counter's name and a number, as in SymbolErrorCounter=10", true,
                         parse_threshold, policy, error);
}

static bool parse_name(struct setting *setting, void *target)
{
    struct policy *policy = target;
    uint64_t guid;
    bool has_prefix = after_prefix(setting->name, "0x");
    /* Sixteen digits are a GUID that has lost its 0x; fewer, without it, are decimal as in C. */
    bool bare = !has_prefix &&
                (strlen(setting->name) == 16 || strpbrk(setting->name, "abcdefABCDEF")) &&
                strlen(setting->name) >= 12;
    setting->recognised =
        bare ? parse_hex(setting->name, &guid) : parse_unsigned(setting->name, &guid);
    if (!setting->recognised) {
        bool is_title = !policy->names.count && !has_prefix;
        return is_title ||
               text_file_fail(setting->file,
                              "'%.40s' is no GUID; a line should read 0x0002c90300001234 \"name\"",
                              setting->name);
    }
    if (*setting->value && !u64_map_get(&policy->names, guid))
        u64_map_put(&policy->names, guid, duplicate(setting->value, strlen(setting->value) + 1));
    return true;
}

bool read_name_map(const char *path, struct policy *policy, struct text *error)
{
    return read_settings(path, "a GUID and a name, as in 0x0002c90300001234 \"leaf01\"", false,
                         parse_name, policy, error);
}

static bool parse_sm_option(struct setting *setting, void *target)
{
    struct sm_options *sm = target;
    unsigned *option = is_named(setting, "force_link_width")       ? &sm->force_width
                       : is_named(setting, "force_link_speed")     ? &sm->force_speed
                       : is_named(setting, "force_link_speed_ext") ? &sm->force_speed_ext
                                                                   : NULL;
    uint64_t number;
    setting->recognised |=
        *setting->value &&
        !setting->name[strspn(setting->name, "abcdefghijklmnopqrstuvwxyz0123456789_")];
    if (is_named(setting, "routing_engine"))
        sm->lane_use = routing_engines_lane_use(setting->value);
    if (!option)
        return true;
    if (!number_of(setting, UINT8_MAX, &number))
        return false;
    *option = number;
    return true;
}

bool read_opensm_conf(const char *path, struct policy *policy, struct text *error)
{
    policy->sm = (struct sm_options){.known = true,
                                     .force_width = 255,
                                     .force_speed = 15,
                                     .force_speed_ext = 31,
                                     .lane_use = LANES_UNUSED};
    return read_settings(path, "an OpenSM option and its value, as in force_link_speed 0", false,
                         parse_sm_option, &policy->sm, error);
}
