#include "app/modes/redact.h"

#include "base/text_file.h"

#include <ctype.h>
#include <string.h>

#define REMOVED "(removed)"
#define HEX_DIGITS "0123456789abcdefABCDEF"
#define SETTING_SEPARATORS "=,;: \t\""
#define RULE_SEPARATORS "=,;: \t"

/* No harmless number is as long as half a key. */
enum { KEY_DIGITS = 8 };

/* These bear on links, routing, congestion and sweeps. None takes a key, a path or free text. */
#define HARMLESS_SETTINGS                                                                       \
    " force_link_speed force_link_speed_ext force_link_width fdr10 lmc lmc_esp0 sm_sl "         \
    "sm_priority packet_life_time vl_stall_count leaf_vl_stall_count head_of_queue_lifetime "   \
    "leaf_head_of_queue_lifetime max_op_vls subnet_timeout local_phy_errors_threshold "         \
    "overrun_errors_threshold use_mfttop no_partition_enforcement part_enforce "                \
    "allow_both_pkeys sweep_interval reassign_lids force_heavy_sweep sweep_on_trap "            \
    "routing_engine connect_roots use_ucast_cache avoid_throttled_links scatter_ports "         \
    "port_shifting max_reverse_hops ignore_other_sm sminfo_polling_timeout "                    \
    "polling_retry_number honor_guid2lid_file max_wire_smps max_wire_smps2 max_smps_timeout "   \
    "transaction_timeout transaction_retries max_msg_fifo_timeout disable_multicast "           \
    "no_clients_rereg babbling_port_policy perfmgr perfmgr_sweep_time_s congestion_control "    \
    "qos qos_max_vls qos_high_limit qos_vlarb_high qos_vlarb_low qos_sl2vl m_key_lease_period " \
    "m_key_protection_level "

#define NUMBERED_FLAGS " rate mtu sl scope TClass FlowLabel "
#define RULE_WORDS                                                                        \
    NUMBERED_FLAGS "ipoib indx0 defmember mgid Q_Key full limited both ALL ALL_CAS SELF " \
                   "ALL_SWITCHES ALL_ROUTERS "

static bool is_among(const char *words, const char *word)
{
    return strcasestr(words, text_of(" %s ", word).s);
}

/* A plain word is a name, a small number or a list of those, and holds nothing like a key. */
static bool is_plain(const char *word)
{
    for (const char *at = word; *at; at++)
        if ((!isalnum((unsigned char)*at) && !strchr("_-.,:", *at)) ||
            strspn(at, HEX_DIGITS) >= KEY_DIGITS)
            return false;
    return true;
}

bool redact_opensm_conf(const char *path, const struct fabric *fabric, FILE *out,
                        struct text *error)
{
    struct text_file file;
    size_t left_out = 0;
    if (!text_file_open(&file, path, MAX_SETTINGS_BYTES, error))
        return false;
    for (char *line; (line = text_file_next(&file));) {
        line[strcspn(line, "#")] = '\0';
        line += strspn(line, SETTING_SEPARATORS);
        const char *name = strsep(&line, SETTING_SEPARATORS), *value = "";
        if (line) {
            line += strspn(line, SETTING_SEPARATORS);
            value = strsep(&line, " \t;\"");
        }
        if (*value && is_among(HARMLESS_SETTINGS, name) && is_plain(value))
            fprintf(out, "%s %s\n", name, value);
        else if (*name)
            left_out++;
    }
    if (left_out)
        fprintf(out, "# ibfabtop left out %s.\n", text_count(left_out, "other setting").s);
    text_file_close(&file);
    return true;
}

/* What the next word of partitions.conf may be, beside one of RULE_WORDS. */
enum expected { PARTITION_NAME, SMALL_NUMBER, GROUP_ADDRESS, PORT_GUID };

struct rule_copier {
    struct u64_map ports; /* by port GUID; a GUID that the fabric lacks might be a key */
    enum expected expected;
    FILE *out;
};

static bool is_harmless(const struct rule_copier *copier, const char *word)
{
    uint64_t number;
    if (is_among(RULE_WORDS, word))
        return true;
    switch (copier->expected) {
    case PARTITION_NAME:
        return is_plain(word);
    case SMALL_NUMBER:
        return parse_unsigned(word, &number) && number <= UINT16_MAX;
    case GROUP_ADDRESS:
        return strlen(word) <= strlen("ff12") && parse_hex(word, &number);
    default:
        return parse_unsigned(word, &number) && u64_map_get(&copier->ports, number);
    }
}

/* `separator` is the first mark after the word, or NUL at the end of a line. */
static enum expected expected_after(enum expected expected, const char *word, char separator)
{
    if (separator == '=' && !strcasecmp(word, "mgid"))
        return GROUP_ADDRESS;
    if (separator == '=' && (expected == PARTITION_NAME || is_among(NUMBERED_FLAGS, word)))
        return SMALL_NUMBER;
    if (separator == ':' && expected == GROUP_ADDRESS)
        return GROUP_ADDRESS;
    return PORT_GUID;
}

static void copy_rule_line(struct rule_copier *copier, const char *line)
{
    while (*line) {
        size_t length = strcspn(line, RULE_SEPARATORS);
        if (!length) {
            if (*line == ';')
                copier->expected = PARTITION_NAME;
            fputc(*line++, copier->out);
            continue;
        }
        struct text word = text_of("%.*s", (int)length, line);
        line += length;
        fputs(is_harmless(copier, word.s) ? word.s : REMOVED, copier->out);
        copier->expected = expected_after(copier->expected, word.s, line[strspn(line, " \t")]);
    }
}

bool redact_partitions(const char *path, const struct fabric *fabric, FILE *out, struct text *error)
{
    struct text_file file;
    struct rule_copier copier = {.expected = PARTITION_NAME, .out = out};
    if (!text_file_open(&file, path, MAX_SETTINGS_BYTES, error))
        return false;
    FOR_EACH (port, &fabric->ports)
        if ((*port)->info.guid)
            u64_map_put(&copier.ports, (*port)->info.guid, *port);
    /* Whatever stands above the first rule is a title, and so is free text. */
    const struct policy *policy = fabric->policy;
    for (char *line; policy->partitions.count && (line = text_file_next(&file));) {
        line[strcspn(line, "#")] = '\0';
        if (file.line >= policy->partitions.items[0].line)
            copy_rule_line(&copier, trim(line));
        fputc('\n', out);
    }
    u64_map_free(&copier.ports);
    text_file_close(&file);
    return true;
}
