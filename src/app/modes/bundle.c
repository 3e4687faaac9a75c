#include "app/modes/modes.h"
#include "base/text_file.h"
#include "core/model/fabric.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/*
 * Copies of OpenSM's files that may be given to a stranger. A key can stand anywhere, under any
 * name, so these keep only what is known to be harmless, and never a comment.
 */
typedef bool redactor(const char *path, const struct fabric *fabric, FILE *out, struct text *error);

redactor redact_opensm_conf;
/* Each rule stays on its line, since findings give line numbers. */
redactor redact_partitions;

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

/* The fabric in other tools' text forms. */

static struct text node_id(const struct node *node)
{
    char letter = node->info.type == NODE_ROUTER ? 'R' : 'H';
    if (node_is_switch(node))
        letter = 'S';
    return text_of("\"%c-%016" PRIx64 "\"", letter, node->guid);
}

static struct text port_id(const struct port *port)
{
    return node_is_switch(port->node)
               ? text_of("[%u]", port->number)
               : text_of("[%u](%" PRIx64 ") ", port->number, port->info.guid);
}

static void export_link(const struct port *port, FILE *out)
{
    const char *speed = lanes_name(SPEED, link_active(port, SPEED));
    fprintf(out, "%s\t%s%s\t\t# ", port_id(port).s, node_id(port->peer->node).s,
            port_id(port->peer).s);
    if (!node_is_switch(port->node))
        fprintf(out, "lid %u lmc %u ", port_lid(port), port->info.lmc);
    fprintf(out, "\"%s\" lid %u %dx%s\n", port->peer->node->description, port_lid(port->peer),
            width_lane_count(link_active(port, WIDTH)), speed ? speed : "???");
}

static void export_node(const struct node *node, FILE *out)
{
    const struct port *base_port = node_is_switch(node) ? node_port(node, 0) : NULL;
    const char *type = node->info.type == NODE_ROUTER ? "Rt" : "Ca";
    if (node_is_switch(node))
        type = "Switch";
    fprintf(out, "\nvendid=0x%x\ndevid=0x%x\nsysimgguid=0x%" PRIx64 "\n%c%sguid=0x%" PRIx64 "\n",
            node->info.vendor, node->info.device, node->info.system_guid, tolower(*type), type + 1,
            node->guid);
    fprintf(out, "%s\t%u %s\t\t# \"%s\"", type, node->info.port_count, node_id(node).s,
            node->description);
    if (base_port)
        fprintf(out, " %s port 0 lid %u lmc %u", node->info.enhanced_port0 ? "enhanced" : "base",
                base_port->info.lid, base_port->info.lmc);
    fputc('\n', out);
    FOR_EACH_PORT (port, node)
        if (link_is_up(port))
            export_link(port, out);
}

/* Writes the topology as ibnetdiscover prints it. */
static void export_topology(const struct fabric *fabric, FILE *out)
{
    fputs("#\n# Topology file: generated by ibfabtop\n#\n", out);
    if (fabric->local)
        fprintf(out, "# Initiated from node %016" PRIx64 " port %016" PRIx64 "\n",
                fabric->local->node->guid, fabric->local->info.guid);
    FOR_EACH (node, &fabric->nodes)
        if (!(*node)->replaced)
            export_node(*node, out);
}

/* Writes the forwarding tables as dump_fts -n prints them. */
static void export_forwarding(const struct fabric *fabric, FILE *out)
{
    FOR_EACH (each, &fabric->nodes) {
        const struct node *node = *each;
        if (!node->forwarding.count || !node_port(node, 0))
            continue;
        fprintf(
            out,
            "Unicast lids [0x0-0x%zx] of switch Lid %u guid %s (%s):\n  Lid  Out\n       Port\n",
            node->forwarding.count - 1, port_lid(node_port(node, 0)), text_guid(node->guid).s,
            node->description);
        for (unsigned lid = 1; lid < node->forwarding.count; lid++)
            if (node_exit(node, lid) && node_exit(node, lid) != NO_EXIT)
                fprintf(out, "0x%04x %03u\n", lid, node_exit(node, lid));
    }
}

/* It is read once more at the end, when a pipe would give nothing. */
static bool check_original(const char *path, struct text *error)
{
    struct stat status;
    if (!path || (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode)))
        return true;
    return fail_with(error, "--bundle cannot copy %s, which is no plain file", path);
}

/* Only an empty one may be there already, so that nothing is overwritten. */
bool bundle_make_folder(const struct config *config, struct text *error)
{
    if (!check_original(config->opensm_conf, error) || !check_original(config->partitions, error))
        return false;
    return mkdir(config->bundle, 0777) == 0 ||
           (errno == EEXIST && rmdir(config->bundle) == 0 && mkdir(config->bundle, 0777) == 0) ||
           fail_with(error, "cannot make the folder %s: %s", config->bundle, strerror(errno));
}

static void export_versions(const struct fabric *fabric, FILE *out)
{
    struct utsname system = {0};
    uname(&system);
    fprintf(out, "ibfabtop " IBFABTOP_VERSION "\n%s %s %s\n\nFirmware, as far as it was read:\n",
            system.sysname, system.release, system.machine);
    FOR_EACH (node, &fabric->nodes) {
        struct text firmware = attributes_text(&(*node)->attributes, FIRMWARE);
        if (firmware.length)
            fprintf(out, "%s %s %s %s\n", text_guid((*node)->guid).s, firmware.s,
                    attributes_text(&(*node)->attributes, PSID).s, (*node)->name);
    }
}

bool bundle_finish(const struct config *config, const struct fabric *fabric, struct text *error)
{
    const struct {
        const char *name;
        void (*export)(const struct fabric *fabric, FILE *out);
        const char *original;
        redactor *redact;
    } files[] = {{"topology.txt", export_topology},
                 {"forwarding.txt", export_forwarding},
                 {"versions.txt", export_versions},
                 {"opensm.conf", NULL, config->opensm_conf, redact_opensm_conf},
                 {"partitions.conf", NULL, config->partitions, redact_partitions}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (!files[i].export && !files[i].original)
            continue;
        struct path_name path = path_name_of("%s/%s", config->bundle, files[i].name);
        FILE *out = fopen(path.s, "we");
        if (!out)
            return fail_with(error, "cannot write %s: %s", path.s, strerror(errno));
        if (files[i].export)
            files[i].export(fabric, out);
        bool is_copied = files[i].export || files[i].redact(files[i].original, fabric, out, error);
        if (fclose(out) != 0)
            return fail_with(error, "cannot write %s: %s", path.s, strerror(errno));
        if (!is_copied)
            return false;
    }
    printf("The bundle is in %s. It opens with --load.\n", config->bundle);
    return true;
}
