#include "probe/import/mlxlink/mlxlink_fields.h"

#include "base/scan.h"

#include <ctype.h>
#include <json.h>
#include <string.h>

/* One port's JSON takes 4 KB. */
#define MOST_JSON_BYTES ((size_t)16 << 20)

enum { LONGEST_TITLE = 80 };

static const char *const field_names[MLX_FIELD_COUNT] = {
    [MLX_STATE] = "State",
    [MLX_PHYSICAL_STATE] = "Physical state",
    [MLX_SPEED] = "Speed",
    [MLX_WIDTH] = "Width",
    [MLX_FEC] = "FEC",
    [MLX_FIRMWARE] = "Firmware Version",
    [MLX_ENABLED_SPEEDS] = "Enabled Link Speed",
    [MLX_CABLE_SPEEDS] = "Supported Cable Speed",
    [MLX_STATUS] = "Status Opcode",
    [MLX_RECOMMENDATION] = "Recommendation",
    [MLX_MINUTES] = "Time Since Last Clear [Min]",
    [MLX_EFFECTIVE_ERRORS] = "Effective Physical Errors",
    [MLX_SYMBOL_ERRORS] = "Symbol Errors",
    [MLX_RAW_BER] = "Raw Physical BER",
    [MLX_EFFECTIVE_BER] = "Effective Physical BER",
    [MLX_SYMBOL_BER] = "Symbol BER",
    [MLX_LINK_DOWNS] = "Link Down Counter",
    [MLX_RECOVERIES] = "Link Error Recovery Counter",
    [MLX_VENDOR] = "Vendor Name",
    [MLX_PART] = "Vendor Part Number",
    [MLX_SERIAL] = "Vendor Serial Number",
    [MLX_CABLE_TYPE] = "Cable Type",
    [MLX_TECHNOLOGY] = "Cable Technology",
    [MLX_LENGTH] = "Transfer Distance [m]",
    [MLX_TEMPERATURE] = "Temperature [C]",
    [MLX_VOLTAGE] = "Voltage [mV]",
    [MLX_RX_POWER] = "Rx Power Current [dBm]",
    [MLX_TX_POWER] = "Tx Power Current [dBm]",
    [MLX_PCIE_PLACE] = "Depth, pcie index, node",
    [MLX_PCIE_SPEED] = "Link Speed Active (Enabled)",
    [MLX_PCIE_WIDTH] = "Link Width Active (Enabled)",
};

/* The first one begins a port's output. Other sections, such as the eye's, are passed over. */
static const char *const sections[] = {"Operational Info",
                                       "Supported Info",
                                       "Troubleshooting Info",
                                       "Tool Information",
                                       "Physical Counters and BER Info",
                                       "Module Info",
                                       "PCIe Operational (Enabled) Info"};

struct collector {
    struct import *import;
    mlxlink_taker *take;
    void *context;
    struct mlxlink_port port;
    bool is_in_section; /* of mlxlink's, where a short name such as State is its own */
    bool awaits_output; /* of a command that ran mlxlink */
    bool awaits_state;  /* The heading of the port's first section has come. */
    char *last_value;   /* of the line before, if that was a field */
};

static int section_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (!strcasecmp(name, sections[i]))
            return (int)i;
    return -1;
}

static int field_named(const char *name, size_t length)
{
    static const char extended[] = " (Ext.)";
    size_t suffix = sizeof extended - 1;
    if (length > suffix && !strncasecmp(name + length - suffix, extended, suffix))
        length -= suffix;
    for (int field = 0; field < MLX_FIELD_COUNT; field++)
        if (!strncasecmp(name, field_names[field], length) && !field_names[field][length])
            return field;
    return -1;
}

/* Gives the field of "Name   : value", or -1. Other tools put no blank before the colon. */
static int scan_field(char **at, bool is_in_section)
{
    char *name = *at + strspn(*at, " \t"), *colon = strchr(name, ':'), *end = colon;
    if (!colon)
        return -1;
    while (end > name && isblank((unsigned char)end[-1]))
        end--;
    int field = field_named(name, end - name);
    bool is_common = field <= MLX_FIRMWARE || field == MLX_RECOMMENDATION;
    if (is_common && end == colon && !is_in_section)
        return -1;
    *at = colon + 1 + strspn(colon + 1, " \t");
    return field;
}

static bool names_section_in_json(char *line)
{
    for (size_t i = 0; strchr(line, '"') && i < COUNT_OF(sections); i++)
        if (scan_past(line, text_of("\"%s\"", sections[i]).s))
            return true;
    return false;
}

bool mlxlink_recognises(char *line, long number)
{
    if (section_named(line) == 0 || names_section_in_json(line))
        return true;
    int field = scan_field(&line, false);
    if (field == MLX_SPEED)
        return after_prefix(line, "IB-");
    if (field == MLX_TEMPERATURE)
        return strstr(line, "..");
    return field == MLX_PHYSICAL_STATE || field == MLX_STATUS || field == MLX_EFFECTIVE_BER ||
           field == MLX_SYMBOL_BER || field == MLX_RX_POWER || field == MLX_TX_POWER ||
           field == MLX_PCIE_SPEED || field == MLX_PCIE_WIDTH;
}

/* The name given to one port's output does not pass to the next. */
static void end_port(struct collector *collector)
{
    struct mlxlink_port *port = &collector->port;
    if (collector->awaits_state && !(port->printed & 1U << MLX_STATE))
        import_lose_value(collector->import);
    collector->awaits_state = false;
    collector->last_value = NULL;
    if (!port->printed)
        return;
    struct import *import = collector->import;
    if (passages_repeat(&import->passages,
                        DIGEST(name_digest(import->host), digest_of(port, sizeof *port))))
        import->has_met_repeat = true;
    else
        collector->take(collector->context, port);
    memset(port, 0, sizeof *port);
}

static void put_value(struct collector *collector, int field, const char *value)
{
    struct mlxlink_port *port = &collector->port;
    collector->awaits_output = false;
    port->printed |= (uint64_t)1 << field;
    if (strncasecmp(value, "N/A", 3) != 0)
        text_copy(port->values[field], MLX_VALUE_SIZE, value);
}

/* A word with a variable in it names nothing. */
static void copy_word(char *to, const char *text)
{
    text += strspn(text, " =\"'");
    size_t length = strcspn(text, " \t;|\"':,=]");
    if (isxdigit((unsigned char)*text) && text[length] == ':' &&
        isxdigit((unsigned char)text[length + 1]))
        length = strspn(text, "0123456789abcdefABCDEF:.");
    memset(to, 0, MLX_NAME_SIZE);
    if (length < MLX_NAME_SIZE && strcspn(text, "$`{") >= length)
        memcpy(to, text, length);
}

static void copy_option(char *to, char *command, const char *brief, const char *whole)
{
    char *value = strstr(command, brief);
    if (value)
        copy_word(to, value + strlen(brief));
    else if ((value = strstr(command, whole)))
        copy_word(to, value + strlen(whole));
}

static void report_failure(struct collector *collector, const char *message)
{
    const char *device = collector->port.printed ? "" : collector->port.device;
    import_unjudged(collector->import,
                    text_of("mlxlink failed%s%s: %.120s", *device ? " on " : "", device, message).s,
                    "Run it as root, on a device that mst status or ibstat lists.");
    collector->awaits_output = false;
}

/* Gives what follows the tool's name in a command that runs it, or NULL. */
static char *arguments_of(char *command)
{
    char *arguments = scan_past(command, "mlxlink ");
    return arguments ? arguments - 1 : scan_past(command, "mstlink");
}

static void begin_command(struct collector *collector, char *command)
{
    struct mlxlink_port *port = &collector->port;
    char *arguments = arguments_of(command);
    memset(port, 0, sizeof *port);
    collector->awaits_output = arguments;
    if (!arguments)
        return;
    copy_option(port->device, arguments, " -d ", " --device");
    copy_option(port->label, arguments, " -p ", " --port ");
}

static char *device_in(char *text)
{
    char *device = strstr(text, "/dev/mst/");
    return device ? device : strcasestr(text, "mlx5_");
}

/* A loop over the adapters prints a title before each, such as "== mlx5_3 ==". */
static void read_title(struct collector *collector, char *line)
{
    char *device = strlen(line) <= LONGEST_TITLE ? device_in(line) : NULL;
    if (!device ||
        (!collector->port.printed && collector->port.device[0] && collector->awaits_output))
        return;
    end_port(collector);
    copy_word(collector->port.device, device);
}

/* A mail may wrap a line before its value, its limits or its list of speeds. */
static bool extend_value(char *value, char *line)
{
    bool is_its_end =
        *line == '(' || (*line == '[' && strstr(line, "..")) || after_prefix(line, "+ PLR");
    if (!value || !*line || strchr(line, ':') || (*value && !is_its_end))
        return false;
    text_copy(value, MLX_VALUE_SIZE, text_of("%s%s%s", value, *value ? " " : "", line).s);
    return true;
}

static void read_text_line(struct collector *collector, char *line)
{
    for (char *tab = line; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    if (extend_value(collector->last_value, line))
        return;
    collector->last_value = NULL;
    int section = section_named(line);
    char *value = line;
    int field = scan_field(&value, collector->is_in_section);
    if (section == 0 && collector->port.printed & ((1U << MLX_PCIE_PLACE) - 1))
        end_port(collector);
    collector->awaits_state |= section == 0;
    if (section >= 0) {
        collector->is_in_section = true;
    } else if (field >= 0) {
        if (collector->port.printed & (uint64_t)1 << field)
            end_port(collector);
        put_value(collector, field, trim(value));
        if (!after_prefix(value, "N/A"))
            collector->last_value = collector->port.values[field];
    } else if (after_prefix(line, "-E-") &&
               (collector->awaits_output || scan_past(line, "open device"))) {
        report_failure(collector, trim(line + strlen("-E-")));
    } else if (!strstr(line, " : ") && line[strspn(line, "-")]) {
        collector->is_in_section &= !*line;
        read_title(collector, line);
    }
}

/* A list of speeds is an object with "mask" and "values". It becomes what the text has. */
static struct text json_text(struct json_object *value)
{
    struct json_object *values;
    if (!json_object_object_get_ex(value, "values", &values) ||
        !json_object_is_type(values, json_type_array))
        return text_of("%s", value ? json_object_get_string(value) : "");
    struct text list = {0};
    for (size_t i = 0; i < json_object_array_length(values); i++)
        text_join(&list, ",", json_text(json_object_array_get_idx(values, i)).s);
    return list;
}

static void read_json_section(struct collector *collector, struct json_object *section)
{
    struct json_object_iter member;
    json_object_object_foreachC (section, member) {
        int field = field_named(member.key, strlen(member.key));
        struct text text = json_text(member.val);
        if (field >= 0)
            put_value(collector, field, trim(text.s));
    }
}

static void read_json_status(struct collector *collector, struct json_object *status)
{
    struct json_object *code, *message = NULL;
    json_object_object_get_ex(status, "message", &message);
    if (json_object_object_get_ex(status, "code", &code) && json_object_get_int(code))
        report_failure(collector, json_text(message).s);
}

/* Sections are sought at any depth, since scripts gather results under their devices' names. */
static void read_json_value(struct collector *collector, struct json_object *value)
{
    if (json_object_is_type(value, json_type_array))
        for (size_t i = 0; i < json_object_array_length(value); i++)
            read_json_value(collector, json_object_array_get_idx(value, i));
    if (!json_object_is_type(value, json_type_object))
        return;
    bool has_sections = false;
    struct json_object_iter each;
    json_object_object_foreachC (value, each) {
        char *name = each.key;
        struct json_object *member = each.val;
        bool is_section = section_named(name) >= 0 && json_object_is_type(member, json_type_object);
        has_sections |= is_section;
        if (device_in(name))
            copy_word(collector->port.device, device_in(name));
        if (is_section)
            read_json_section(collector, member);
        else if (!strcasecmp(name, "status"))
            read_json_status(collector, member);
        else
            read_json_value(collector, member);
    }
    if (has_sections)
        end_port(collector);
}

static bool begins_json(const char *line)
{
    const char *next = line + (*line != '\0') + strspn(line + (*line != '\0'), " \t");
    return (*line == '{' && (!*next || *next == '"')) || (*line == '[' && (!*next || *next == '{'));
}

/* It reads to the end of the document. Gives the line that does not fit it, if there is one. */
static char *read_json(struct collector *collector, char *line)
{
    struct json_tokener *tokener = json_tokener_new();
    struct json_object *document = NULL;
    bool is_ours = false, is_first = true;
    for (size_t size = 0; line && (size += strlen(line)) <= MOST_JSON_BYTES; is_first = false) {
        is_ours |= names_section_in_json(line);
        document = json_tokener_parse_ex(tokener, line, (int)strlen(line));
        if (json_tokener_get_error(tokener) != json_tokener_continue)
            break;
        line = text_file_next(&collector->import->file);
    }
    json_tokener_free(tokener);
    end_port(collector);
    if (document)
        read_json_value(collector, document);
    else if (is_ours || collector->awaits_output)
        import_skip_line(collector->import);
    json_object_put(document);
    return document || is_first ? NULL : line;
}

void mlxlink_collect(struct import *import, mlxlink_taker *take, void *context)
{
    struct collector collector = {import, take, context};
    import->passages.current++;
    for (char *line; (line = text_file_next(&import->file));) {
        while (line && begins_json(line))
            line = read_json(&collector, line);
        if (!line)
            continue;
        if (line_begins_passage(line)) {
            end_port(&collector);
            import->passages.current++;
            collector.is_in_section = false;
            begin_command(&collector, prompt_command(line) ? prompt_command(line) : line);
        } else if (names_section_in_json(line)) {
            import_skip_line(import);
        } else {
            read_text_line(&collector, line);
        }
    }
    end_port(&collector);
}
