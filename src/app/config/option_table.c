#include "app/config/option_table.h"

#include "core/findings/silencing.h"
#include "store/settings_file.h"
#include "store/tool_files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ONE_RECORDING "only one can be opened; --compare A B sets two recordings side by side"

enum { LONGEST_LIST = 1000, LONGEST_LABEL = DESCRIPTION_SIZE - 1 };

static bool flag(const struct option_type *type, void *field, const char *value, struct text *error)
{
    return *(bool *)field = true;
}

/* The command line notes such an option, and it sets nothing by itself. */
static bool noted_only(const struct option_type *type, void *field, const char *value,
                       struct text *error)
{
    return true;
}

static bool string(const struct option_type *type, void *field, const char *value,
                   struct text *error)
{
    *(const char **)field = value;
    return *value || fail_with(error, "it must not be empty");
}

bool option_check_names(const char *list, const char *separators, size_t longest,
                        struct text *error)
{
    if (strlen(list) > LONGEST_LIST)
        return fail_with(error, "the list is longer than the limit of %d bytes", LONGEST_LIST);
    for (const char *name = list; *name; name += strspn(name, separators)) {
        size_t length = strcspn(name, separators);
        if (length > longest)
            return fail_with(error, "'%.*s' is longer than the limit of %zu bytes",
                             (int)MIN(length, 100), name, longest);
        name += length;
    }
    return true;
}

static bool labels(const struct option_type *type, void *field, const char *value,
                   struct text *error)
{
    return string(type, field, value, error) &&
           option_check_names(value, ",", LONGEST_LABEL, error);
}

static bool count(const struct option_type *type, void *field, const char *value,
                  struct text *error)
{
    uint64_t *number = field;
    if (parse_unsigned(value, number) && *number >= type->least && *number <= type->most)
        return true;
    return fail_with(error, "'%s' is no whole number from %llu to %llu", value,
                     (unsigned long long)type->least, (unsigned long long)type->most);
}

static bool small_count(const struct option_type *type, void *field, const char *value,
                        struct text *error)
{
    uint64_t number = 0;
    bool ok = count(type, &number, value, error);
    *(int *)field = (int)number;
    return ok;
}

static bool positive(const struct option_type *type, void *field, const char *value,
                     struct text *error)
{
    char *end;
    double number = *(double *)field = strtod(value, &end);
    if (*end || !isfinite(number) || number <= 0)
        return fail_with(error, "'%s' is no number above 0", value);
    return number >= (double)type->least ||
           fail_with(error, "it must be at least %llu", (unsigned long long)type->least);
}

static bool threshold(const struct option_type *type, void *field, const char *value,
                      struct text *error)
{
    struct policy *policy = field;
    policy->threshold_alarms = true;
    return positive(type, &policy->congestion_threshold, value, error);
}

static bool delay(const struct option_type *type, void *field, const char *value,
                  struct text *error)
{
    return parse_delay(value, field, error);
}

static bool duration(const struct option_type *type, void *field, const char *value,
                     struct text *error)
{
    return parse_duration(value, field) ||
           fail_with(error, "'%s' is no length of time, such as 90s, 10m, 12h or 7d", value);
}

/* Only a silence may last for ever, which validate.c sees to. */
static bool span(const struct option_type *type, void *field, const char *value, struct text *error)
{
    return silence_span_parse(value, field) || duration(type, field, value, error);
}

static bool reason(const struct option_type *type, void *field, const char *value,
                   struct text *error)
{
    enum { LONGEST = sizeof((struct silence){0}).reason - 1 };
    *(const char **)field = value;
    return strlen(value) <= LONGEST ||
           fail_with(error, "it is longer than the limit of %d bytes", LONGEST);
}

static bool m_key(const struct option_type *type, void *field, const char *value,
                  struct text *error)
{
    struct config *config = field;
    config->has_m_key = parse_unsigned(value, &config->probe.engine.m_key);
    return config->has_m_key || fail_with(error, "it must be a number, such as 0x1234");
}

static bool demo(const struct option_type *type, void *field, const char *value, struct text *error)
{
    return string(type, field, value ? value : "cluster", error);
}

static bool history(const struct option_type *type, void *field, const char *value,
                    struct text *error)
{
    *(const char **)field = "";
    return !value || string(type, field, value, error);
}

static bool load(const struct option_type *type, void *field, const char *value, struct text *error)
{
    struct config *config = field;
    struct path_name recording = path_name_of("%s/" BUNDLED_RECORDING, value);
    if (access(recording.s, F_OK) != 0) {
        VECTOR_ADD(&config->loads, value);
        return true;
    }
    if (config->replay)
        return fail_with(error, "%s is a bundle, and " ONE_RECORDING, value);
    config->bundled_recording = recording;
    config->replay = config->bundled_recording.s;
    return true;
}

static bool replay(const struct option_type *type, void *field, const char *value,
                   struct text *error)
{
    if (*(const char **)field)
        return fail_with(error, ONE_RECORDING);
    return string(type, field, value, error);
}

/* It is called once for each of the two recordings. */
static bool compare(const struct option_type *type, void *field, const char *value,
                    struct text *error)
{
    const char **paths = field;
    paths[paths[0] != NULL] = value;
    return true;
}

static bool format(const struct option_type *type, void *field, const char *value,
                   struct text *error)
{
    static const char *const names[FORMAT_COUNT] = {"text",       "json",   "csv",
                                                    "prometheus", "cables", "html"};
    struct config *config = field;
    config->batch = true;
    for (config->show.format = 0; config->show.format < FORMAT_COUNT; config->show.format++)
        if (!strcasecmp(value, names[config->show.format]))
            return true;
    return fail_with(error, "'%s' is not text, json, csv, prometheus, cables or html", value);
}

static bool health(const struct option_type *type, void *field, const char *value,
                   struct text *error)
{
    static const char *const names[] = {
        [HEALTH_OFF] = "off", [HEALTH_LINKS] = "links", [HEALTH_CABLES] = "cables"};
    enum health_mode *mode = field;
    for (*mode = 0; *mode < COUNT_OF(names); ++*mode)
        if (!strcasecmp(value, names[*mode]))
            return true;
    return fail_with(error, "'%s' is not off, links or cables", value);
}

static bool keep(const struct option_type *type, void *field, const char *value, struct text *error)
{
    return retention_limits_parse(value, field) ||
           fail_with(error, "'%s' is neither an age, such as 7d, nor a size, such as 20GB", value);
}

static bool metrics(const struct option_type *type, void *field, const char *value,
                    struct text *error)
{
    *(bool *)field = !strcasecmp(value, "lean");
    return *(bool *)field || !strcasecmp(value, "full") ||
           fail_with(error, "'%s' is not full or lean", value);
}

static bool width(const struct option_type *type, void *field, const char *value,
                  struct text *error)
{
    unsigned *expected = field;
    *expected = lanes_parse(WIDTH, value) | lanes_parse(WIDTH, text_of("%sX", value).s);
    return *expected ||
           fail_with(error, "'%s' is none of %s", value, lanes_list(WIDTH, lanes_all(WIDTH)).s);
}

/* The value is a lane's speed or a link's Gb/s, and replaces an earlier one of either kind. */
static bool speed(const struct option_type *type, void *field, const char *value,
                  struct text *error)
{
    static const char *const units[] = {"", "G", "Gb", "Gb/s", "Gb/sec", "Gbps"};
    struct policy *policy = field;
    char *unit;
    unsigned long gbps = strtoul(value, &unit, 10);
    policy->expected[SPEED] = lanes_parse(SPEED, value);
    policy->expected_gbps = 0;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (!strcasecmp(unit + strspn(unit, " "), units[i]) && gbps_is_a_link_rate((double)gbps))
            policy->expected_gbps = gbps;
    return policy->expected[SPEED] || policy->expected_gbps ||
           fail_with(error,
                     "'%s' is none of %s, and no link's rate in Gb/s, such as 56, 200 or 400",
                     value, lanes_list(SPEED, lanes_all(SPEED)).s);
}

static bool firmware(const struct option_type *type, void *field, const char *value,
                     struct text *error)
{
    return firmware_list_parse(field, value, error);
}

static bool filter(const struct option_type *type, void *field, const char *value,
                   struct text *error)
{
    text_clean(field, NAME_SIZE, value);
    return filter_check(value, error);
}

/* An empty command would succeed, and so pass for an alert that was sent. */
static bool shell_command(const struct option_type *type, void *field, const char *value,
                          struct text *error)
{
    if (!value[strspn(value, " \t")])
        return fail_with(error, "it must be a command for the shell");
    return string(type, field, value, error);
}

static bool hosts(const struct option_type *type, void *field, const char *value,
                  struct text *error)
{
    return hostlist_parse(field, value, error);
}

#define AT(member) offsetof(struct config, member)
#define RARE .is_rare = true
#define SINGLE .is_single = true
/* What describes this site judges neither the demo nor anybody's files. */
#define OF_SITE .from_file = RUN_FABRIC | RUN_LOCAL

const struct option_type option_types[] = {
    {.help = "What to look at (by default, the best InfiniBand port)"},
    {"Ca", 'C', "CA", string, AT(adapter), "use this adapter; a list or all for more subnets",
     SINGLE, .from_file = RUN_FABRIC, .alias = "adapter"},
    {"Port", 'P', "PORT", small_count, AT(port), "use this port of the adapter", 0, MAX_PORT_NUMBER,
     SINGLE, .from_file = RUN_FABRIC, .is_of_adapter = true},
    {"label", 0, "TEXT", labels, AT(label), "give the subnet a name", RARE, .from_file = RUN_FABRIC,
     .is_of_adapter = true},
    {"local", 0, NULL, flag, AT(local), "watch only this host's ports; needs no root"},
    {"sysfs", 0, "DIR", string, AT(sysfs), "read DIR in place of /sys", RARE,
     .from_file = RUN_FABRIC | RUN_LOCAL | RUN_NODE_CHECK, .usual = "/sys"},
    {"state", 0, "DIR", string, AT(state), "where --local --check keeps its counters", RARE,
     .from_file = RUN_NODE_CHECK},
    {"demo", 0, "[=NAME]", demo, AT(demo), "cluster, week, gpu, back-to-back, fat-tree", SINGLE},
    {"load", 0, "FILE", load, 0, "read other tools' output; - is standard input"},
    {"reset-every-poll", 0, NULL, flag, AT(reset_every_poll),
     "UFM cleared the data counters at each poll", RARE},
    {"replay", 0, "FILE|DIR", replay, AT(replay), "play a recording"},
    {"summary", 0, NULL, flag, AT(show.summary), "with --replay: one report on the whole run",
     RARE},
    {"compare", 0, "A B", compare, AT(compared), "set two recordings side by side", SINGLE,
     .second_value = "two recordings"},
    {"at", 0, "TIME", string, AT(at), "replay from 02:10, 2026-12-24 02:10 or -15m"},
    {"follow", 0, "DIR", string, AT(follow), "watch a recording as it is written", SINGLE},
    {"history", 0, "[DIR]", history, AT(history),
     "list what to repair, from a recorder's last week", SINGLE},
    {"since", 0, "DURATION", duration, AT(since), "with --history: look back this far, as in 30d",
     RARE, .from_file = RUN_HISTORY, .usual = "7d"},
    {"filter", 0, "TEXT", filter, AT(selection.filter),
     "only links that match: a name, LID, GUID, regex", SINGLE},
    {"hosts", 0, "LIST", hosts, AT(selection.hosts),
     "only these hosts' links: gpu[001-064],login1"},
    {"job", 0, "ID", string, AT(job), "only this Slurm job's hosts", SINGLE},
    {"link", 0, "PORT", string, AT(show.link), "show one link: NAME/PORT, GUID/PORT or LID/PORT",
     SINGLE},
    {"route", 0, "FROM,TO", string, AT(show.route), "show the route between two hosts", SINGLE},
    {"check-routes", 0, NULL, flag, AT(probe.check_routes),
     "read the forwarding tables, and judge them", .from_file = RUN_FABRIC},

    {"mouse", 0, NULL, flag, AT(show.mouse), "pick tabs, rows and columns with the mouse", RARE,
     .from_file = RUN_ANY},

    {.help = "Reports"},
    {"batch", 'b', NULL, flag, AT(batch), "print reports in place of the screen"},
    {"count", 'n', "N", count, AT(show.count), "stop after N reports", 1, UINT32_MAX},
    {"for", 0, "DURATION", span, AT(show.duration), "stop after this long: 90s, 10m, 12h, 7d"},
    {"delay", 'd', "SECONDS", delay, AT(probe.delay), "time between sweeps (1)",
     .from_file = RUN_SWEEPS, .usual = "1"},
    {"format", 0, "FORM", format, 0, "text, json, csv, prometheus, cables or html"},
    {"metrics", 0, "full|lean", metrics, AT(show.lean_metrics),
     "lean: at most 6 series for a sound port", RARE, .from_file = RUN_ANY, .usual = "full"},
    {"metrics-every", 0, "DURATION", duration, AT(show.metrics_period),
     "write metrics this often (15s with --record-dir)", RARE, .from_file = RUN_EXPORTER,
     .usual = "15s"},
    {"output", 'o', "FILE", string, AT(show.output), "write the reports to FILE"},
    {"top", 0, "N", count, AT(show.top), "list at most N ports in a report", 1, UINT32_MAX, RARE,
     .from_file = RUN_SWEEPS | RUN_LOAD | RUN_RECORDING},
    {"check", 0, NULL, flag, AT(show.gives_verdict),
     "give a verdict: exit 0, 1 (warning) or 2 (error)"},
    {"verify", 0, "LINK", string, AT(verify), "prove a repair: exit 0, or 2 if it fails", SINGLE},
    {"record", 0, "FILE", string, AT(record.file), "record the readings, for --replay", SINGLE},
    {"record-dir", 0, "DIR", string, AT(record.folder), "record without end, in files that rotate"},
    {"keep", 0, "LIMIT", keep, AT(record.limits), "limit --record-dir by age (7d) or size, as 20GB",
     RARE, .from_file = RUN_RECORDER, .usual = "7d", .adds_up = true},
    {"forget", 0, "WHAT", string, AT(forget), "stop expecting a retired host, switch or link", RARE,
     SINGLE},
    {"log", 0, "FILE", string, AT(log), "append a line for each event", RARE, SINGLE,
     .from_file = RUN_SERVICE},
    {"on-incident", 0, "COMMAND", shell_command, AT(on_incident),
     "run COMMAND for each incident, with JSON input", RARE, SINGLE, .from_file = RUN_ALERTER,
     .is_command = true},
    {"bundle", 0, "DIR", string, AT(bundle), "gather what a support case needs", SINGLE},
    {"trace", 0, "FILE", string, AT(trace), "write a line for each MAD, without its keys", RARE,
     SINGLE},
    {"keep-going", 0, NULL, flag, AT(keep_going), "run the command even if it cannot be watched",
     RARE},
    {"overwrite", 0, NULL, flag, AT(record.overwrite), "let --record replace a file", RARE},
    {.help = "Names and judgement (also from " DEFAULT_SETTINGS "; see --show-settings)"},
    {"settings", 0, "FILE", string, AT(settings_file), "read FILE in place of " DEFAULT_SETTINGS,
     RARE, SINGLE},
    {"show-settings", 0, NULL, flag, AT(shows_settings),
     "print each setting, and where it came from", RARE},
    {"default", 0, "NAME=VALUE", noted_only, 0, "give a setting that the file may override", RARE},
    {"node-name-map", 0, "FILE", string, AT(name_map), "name nodes by their GUIDs", RARE, SINGLE,
     .from_file = RUN_ANY, .usual = DEFAULT_NAME_MAP},
    {"locations", 0, "FILE", string, AT(locations), "give each host and switch its rack", RARE,
     SINGLE, OF_SITE},
    {"threshold", 0, "RATIO", threshold, AT(policy), "congested from this XmitWait per packet (10)",
     RARE, OF_SITE, .usual = "10"},
    {"threshold-file", 0, "FILE", string, AT(thresholds),
     "error growth to tolerate, as for ibqueryerrors", RARE, SINGLE, OF_SITE,
     .usual = DEFAULT_THRESHOLDS},
    {"max-retransmission", 0, "N", count, AT(policy.max_retransmission),
     "retransmissions/s to tolerate (500)", 0, UINT32_MAX, RARE, OF_SITE, .usual = "500"},
    {"expect-width", 0, "WIDTH", width, AT(policy.expected[WIDTH]),
     "a narrower link is an error: 4X", OF_SITE},
    {"expect-speed", 0, "SPEED", speed, AT(policy),
     "a slower link is an error: NDR, or 400 for Gb/s", OF_SITE},
    {"expect-firmware", 0, "LIST", firmware, AT(policy.expected_firmware),
     "any other version is an error: 28.39.1002,...", RARE, OF_SITE},
    {"expect-links", 0, "N", small_count, AT(policy.expected_links),
     "a host with fewer links up is an error", 1, 1024, OF_SITE},
    {"ignore", 0, "FILE", string, AT(show.ignore_file),
     "silence the faults in FILE; --silence adds one", SINGLE,
     .from_file = RUN_FABRIC | RUN_LOCAL | RUN_FOLLOW},
    {"silence", 0, "WHAT", string, AT(silence), "add to --ignore, --for 7d or never, and exit",
     RARE, SINGLE},
    {"reason", 0, "TEXT", reason, AT(reason), "with --silence: say why", RARE, SINGLE},
    {"unsilence", 0, "WHAT", string, AT(unsilence), "lift a silence, and exit", RARE, SINGLE},
    {"reference", 0, "FILE", string, AT(reference), "compare with a saved topology, or a plan",
     SINGLE, .from_file = RUN_TOPOLOGY},
    {"save-reference", 0, "FILE", string, AT(save_reference),
     "save the topology for --reference, and exit", SINGLE},
    {"opensm-conf", 0, "FILE", string, AT(opensm_conf),
     "say which port settings OpenSM will overwrite", RARE, SINGLE, .from_file = RUN_FABRIC},
    {"partitions", 0, "FILE", string, AT(partitions), "check partitions.conf's IPoIB rules", RARE,
     SINGLE, .from_file = RUN_FABRIC},
    {.help = "Probing"},
    {"timeout", 't', "MS", count, AT(timeout_ms),
     "wait this long for each of a MAD's 4 tries (200)", 1, 60000, RARE, .from_file = RUN_FABRIC,
     .usual = "200"},
    {"m_key", 'y', "KEY", m_key, 0, "the fabric's M_Key", RARE, .is_secret = true,
     .from_file = RUN_FABRIC},
    {"sm-cache", 0, "DIR", string, AT(sm_cache_folder), "the SM's keys (" DEFAULT_SM_CACHE ")",
     RARE, SINGLE, .from_file = RUN_FABRIC, .usual = DEFAULT_SM_CACHE},
    {"config", 'z', "FILE", string, AT(ibdiag_conf), "read FILE in place of ibdiag.conf", RARE,
     SINGLE, .from_file = RUN_FABRIC, .usual = DEFAULT_IBDIAG_CONF},
    {"smp-window", 0, "N", small_count, AT(probe.engine.smp_window), "SMPs in flight (8)", 1, 128,
     RARE, .from_file = RUN_FABRIC, .usual = "8"},
    {"window", 0, "N", small_count, AT(probe.engine.gmp_window), "other MADs in flight (128)", 1,
     2048, RARE, .from_file = RUN_FABRIC, .usual = "128"},
    {"node-window", 0, "N", small_count, AT(probe.engine.node_window),
     "MADs in flight to one node (2)", 1, 64, RARE, .from_file = RUN_FABRIC, .usual = "2"},
    {"health", 0, "WHAT", health, AT(probe.health),
     "vendor health data: off, links or cables (links)", .from_file = RUN_FABRIC, .usual = "links"},
    {"vs-keys", 0, "FILE", string, AT(vs_keys), "VS keys for --health, as in guid2vskey", RARE,
     SINGLE, .from_file = RUN_FABRIC},
    {"max-mads", 0, "N", positive, AT(probe.engine.max_rate), "send at most N MADs/s", 1, RARE,
     .from_file = RUN_FABRIC},
    {"allow-writes", 0, NULL, flag, AT(probe.allow_writes),
     "let the link pane change ports; it asks first", .writes_to_fabric = true},
    {"clear-saturated", 0, NULL, flag, AT(probe.clear_saturated),
     "with --allow-writes: clear nearly full counters", RARE, .writes_to_fabric = true},
    {.help = ""},
    {"help", 'h', NULL, flag, AT(help), "print this; --help-all and man ibfabtop say more"},
    {"help-all", 0, NULL, flag, AT(help_all), "list every option", RARE},
    {"version", 'V', NULL, flag, AT(version), "print the version"},
};

const size_t option_count = COUNT_OF(option_types);

const struct option_type *option_find(const char *name)
{
    for (size_t i = 0; i < option_count; i++)
        if (option_types[i].name && !strcmp(option_types[i].name, name))
            return &option_types[i];
    return NULL;
}

bool option_set(struct config *config, const char *name, const char *value, struct text *error)
{
    const struct option_type *type = option_find(name);
    if (!type)
        return fail_with(error, "there is no such option");
    if (value && !type->value)
        return fail_with(error, "it takes no value");
    if (!value && option_needs_value(type))
        return fail_with(error, "it needs a value (%s)", type->value);
    return type->read(type, (char *)config + type->offset, value, error);
}
