#include "probe/import/opensm/log_messages.h"

#include "base/scan.h"
#include "probe/import/opensm/log_line.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>

/* The sweep that a trap starts has told what it found within this time. */
#define SWEEP_TIME (5 * MINUTE)

enum { TRAPS_A_CHANGE = 2 };

/* A trap 128 is harmless if the sweep after it tells of a port that came or went. */
struct awaiting_traps {
    struct log_tally *tally;
    uint64_t count;
};

static void count_in(const struct log_state *state, struct log_tally *tally, bool is_harmless)
{
    log_tally_add(tally, &(struct log_tally){1, is_harmless, state->now, state->now});
}

static struct log_entry *count(struct log_state *state, enum log_event event,
                               struct log_place place, bool is_harmless)
{
    struct log_entry *entry = log_sums_entry(&state->sums, event, 0, place);
    count_in(state, &entry->tally, is_harmless);
    return entry;
}

static void recover(struct log_state *state, enum log_event event, struct log_place place)
{
    struct log_tally *tally = &log_sums_entry(&state->sums, event, 0, place)->tally;
    tally->recovered = MAX(tally->recovered, state->now);
}

/* Old versions print LIDs in hexadecimal. */
static bool number_after(char *text, const char *word, uint64_t most, uint64_t *number)
{
    char *at = scan_past(text, word);
    if (!at)
        return false;
    at += strspn(at, ": ");
    return scan_decimal_or_hex(&at, most, number);
}

static void await_cause(struct log_state *state, struct log_tally *tally)
{
    /* The earlier traps have had their sweep, and what comes now belongs to this one. */
    while (state->has_swept_traps && state->awaiting.count)
        state->awaiting.items[--state->awaiting.count]->count = 0;
    state->has_swept_traps = false;
    struct awaiting_traps *traps = u64_map_get(&state->traps, (uintptr_t)tally);
    if (!traps) {
        traps = duplicate(&(struct awaiting_traps){tally}, sizeof *traps);
        u64_map_put(&state->traps, (uintptr_t)tally, traps);
    }
    if (!traps->count)
        VECTOR_ADD(&state->awaiting, traps);
    traps->count = state->now - tally->last > SWEEP_TIME ? 1 : traps->count + 1;
}

/* Such a line may not name the switch, so it answers for the latest that awaits a cause. */
static void explain_traps(struct log_state *state)
{
    for (bool is_recent = false; !is_recent && state->awaiting.count;) {
        struct awaiting_traps *traps = state->awaiting.items[state->awaiting.count - 1];
        is_recent = state->now - traps->tally->last <= SWEEP_TIME;
        uint64_t explained = is_recent ? MIN(traps->count, TRAPS_A_CHANGE) : 0;
        traps->tally->harmless += explained;
        traps->count = is_recent ? traps->count - explained : 0;
        state->awaiting.count -= !traps->count;
    }
}

static void count_trap(struct log_state *state, unsigned trap, struct log_place place)
{
    if (trap >= 256 && trap <= 259) {
        count(state, LOG_KEY_TRAP, place, false);
    } else if (trap >= 129 && trap <= 131) {
        count(state, LOG_TRAP_128 + (trap - 128), place, false);
    } else if (trap == 128) {
        struct log_entry *entry = log_sums_entry(&state->sums, LOG_TRAP_128, 0, place);
        if (!state->is_starting)
            await_cause(state, &entry->tally);
        count_in(state, &entry->tally, state->is_starting);
    }
}

/* "type:1 num:131 (...) Producer:2 (Switch) from LID:444 Port 5 TID:0x25" */
static bool read_trap(struct log_state *state, char *at)
{
    uint64_t trap, lid, port = 0;
    char *source = scan_past(at, "from LID");
    if (!number_after(at, "num:", UINT16_MAX, &trap) || !source ||
        !number_after(source, ":", UINT16_MAX, &lid) || !scan_past(source, "TID"))
        return false;
    number_after(source, "Port", MAX_PORT_NUMBER, &port);
    state->has_traps = true;
    count_trap(state, trap, (struct log_place){.lid = lid, .port = port});
    return true;
}

/* It is 0 if the text is no GID. */
static uint64_t guid_of_gid(const char *text)
{
    uint64_t halves[2];
    return inet_pton(AF_INET6, text, halves) == 1 ? be64toh(halves[1]) : 0;
}

/* "type:1 num:128 (...) from LID:4 GID:fe80::2:c903:0:1", in old versions and in NVIDIA's. */
static bool read_generic_notice(struct log_state *state, char *at)
{
    uint64_t trap, lid;
    char *gid = scan_past(at, " GID:");
    if (!number_after(at, "num:", UINT16_MAX, &trap) || !gid ||
        !number_after(at, "from LID", UINT16_MAX, &lid))
        return false;
    /* The subnet manager itself issues the notices of ports and groups that come and go. */
    if (trap >= 64 && trap <= 67)
        state->sums.manager.lid = lid;
    else
        log_sums_learn_lid(&state->sums, lid, guid_of_gid(gid));
    if (!state->has_traps)
        count_trap(state, trap, (struct log_place){.lid = lid});
    return true;
}

/* "Link state change" from switch LID 4, GUID 0x0002c90300000001 */
static bool read_urgent_notice(struct log_state *state, char *at)
{
    uint64_t lid, guid;
    if (!number_after(at, " LID ", UINT16_MAX, &lid) ||
        !number_after(at, "GUID", UINT64_MAX, &guid))
        return false;
    log_sums_learn_lid(&state->sums, lid, guid);
    if (!state->has_traps && scan_past(at, "Link state change"))
        count_trap(state, 128, (struct log_place){.lid = lid});
    return true;
}

/* "with GUID:0x0002c90300000001 LID range [5, 5] of node:calc3 mlx5_0"; 0 if it is cut. */
static uint64_t read_port(struct log_state *state, char *at)
{
    uint64_t guid, lid;
    char *name = scan_past(at, "of node:");
    if (!name || !*name || !number_after(at, "GUID", UINT64_MAX, &guid) ||
        !number_after(at, "[", UINT16_MAX, &lid))
        return 0;
    name += strspn(name, " ");
    log_sums_learn_lid(&state->sums, lid, guid);
    log_sums_learn_name(&state->sums, guid, name, strlen(name));
    explain_traps(state);
    return guid;
}

static bool read_removed_port(struct log_state *state, char *at)
{
    uint64_t guid = read_port(state, at);
    if (guid)
        count(state, LOG_PORT_REMOVED, (struct log_place){guid}, false);
    return guid;
}

static bool read_new_port(struct log_state *state, char *at)
{
    uint64_t guid = read_port(state, at);
    if (guid)
        recover(state, LOG_PORT_REMOVED, (struct log_place){guid});
    return guid;
}

/* Gives what follows the last `word` in the text, or NULL. */
static char *past_last(char *text, const char *word)
{
    char *last = NULL;
    while ((text = scan_past(text, word)))
        last = text;
    return last;
}

/* "0x0002c90300000001 leaf01 port 7 (1/4/1) changed state from ACTIVE to DOWN" */
static bool read_state_change(struct log_state *state, char *at)
{
    struct log_place place = {0};
    uint64_t port;
    char *from = past_last(at, " changed state from "), *to = from ? scan_past(from, " to ") : NULL;
    char *number = past_last(at, " port ");
    if (!to || !number || !scan_hex(&at, &place.guid) ||
        !number_after(number, "", MAX_PORT_NUMBER, &port) || !isalpha((unsigned char)*to))
        return false;
    place.port = port;
    at += strspn(at, " ");
    char *name_end = number - strlen(" port ");
    log_sums_learn_name(&state->sums, place.guid, at, name_end > at ? name_end - at : 0);
    explain_traps(state);
    /* A link that goes from Active to Init went down and came back between two sweeps. */
    bool is_down = after_prefix(to, "DOWN");
    if (is_down || (after_prefix(from, "ACTIVE") && after_prefix(to, "INIT")))
        count(state, LOG_LINK_DOWN, place, false);
    if (!is_down) {
        state->now++;
        recover(state, LOG_LINK_DOWN, place);
    }
    return true;
}

/* "3 hop path: Initial path = 0,1,5,2, Return path = 0,0,0,0" */
static bool read_failed_path(struct log_state *state, char *at)
{
    struct log_place place = {.is_start = true};
    char *path = scan_past(at, "Initial path = ");
    if (!path || !scan_past(path, "Return"))
        return false;
    /* Old versions print zeros for the path, and a verbose log has the paths of answers too. */
    if ((state->level && state->level != LEVEL_ERROR) || !path_parse(path, &place.path) ||
        !place.path.hops || memchr(place.path.exit, 0, place.path.hops))
        return true;
    count(state, LOG_TIMEOUT, place, false);
    state->placed_timeouts++;
    return true;
}

static bool read_dumped_path(struct log_state *state, char *at)
{
    struct path path;
    char *text = scan_past(at, "Path = ");
    if (text && state->dumped_switch && path_parse(text, &path))
        log_sums_learn_path(&state->sums, &path, state->dumped_switch);
    if (text)
        state->dumped_switch = 0;
    return true;
}

/* Gives the GUID of "... 0x0002c90300000001 (description) ...", and learns its name; 0 if none. */
static uint64_t read_named_guid(struct log_state *state, char *at)
{
    uint64_t guid;
    if (!at || !scan_hex(&at, &guid))
        return 0;
    char *end = strrchr(at, ')'), *failure = strstr(at, ") failed to join");
    if (failure)
        end = failure;
    if (scan_word(&at, "(") && end && end > at)
        log_sums_learn_name(&state->sums, guid, at, end - at);
    return guid;
}

/* "Unknown remote side for node 0x0002c90300000001 (leaf01) port 2. Adding to ..." */
static bool read_unknown_peer(struct log_state *state, char *at)
{
    uint64_t port;
    char *number = past_last(at, ") port ");
    if (!number || !strchr(number, '.') || !scan_decimal(&number, MAX_PORT_NUMBER, &port))
        return false;
    state->dumped_switch = read_named_guid(state, scan_past(at, "for node "));
    count(state, LOG_UNKNOWN_PEER, (struct log_place){state->dumped_switch, .port = port}, false);
    return true;
}

/* IPoIB sends to groups that have no listener all the time. Its broadcast group must exist. */
static bool is_optional_group(char *mgid)
{
    char *signature = strchr(mgid, ':');
    return signature && (after_prefix(signature, ":401b:") || after_prefix(signature, ":601b:")) &&
           !scan_past(mgid, ":ffff:ffff");
}

/* A description in brackets follows the GUID, but for one message that goes on with "to MGID". */
static bool has_whole_name(char *guid)
{
    return strchr(guid, ')') || scan_past(guid, " to MGID");
}

static bool read_failed_join(struct log_state *state, char *at, enum log_event event)
{
    char mgid[LOG_TEXT_SIZE] = "", *group = past_last(at, "MGID");
    struct log_place place = {read_named_guid(state, scan_past(at, "port 0x"))};
    /* Old versions name no group in some of these messages. */
    if (!group)
        group = scan_past(at, ", sending");
    if (!place.guid || !group || !has_whole_name(scan_past(at, "port 0x")))
        return false;
    group += strspn(group, ": ");
    size_t length = strspn(group, "0123456789abcdefABCDEF:x");
    if (!group[length])
        return false;
    memcpy(mgid, group, MIN(length, sizeof mgid - 1));
    bool is_harmless = event == LOG_GROUP_ABSENT && is_optional_group(mgid);
    struct log_entry *entry = count(state, event, place, is_harmless);
    if (!is_harmless || !entry->detail[0])
        memcpy(entry->detail, mgid, sizeof mgid);
    return true;
}

/* "Send completed with error -- dropping", and on its next line "Class 0x3, ..., LID 12" */
static bool read_timeout_by_lid(struct log_state *state, char *at)
{
    uint64_t lid;
    if (!number_after(at, " LID ", UINT16_MAX, &lid))
        return false;
    count(state, LOG_TIMEOUT, (struct log_place){.lid = lid}, false);
    /* Only an SMP's timeout takes more lines. */
    state->placed_timeouts += scan_past(at, "Class 0x1,") != NULL;
    return true;
}

/* Some messages print a key, so the text ends before its first hexadecimal number. */
static void count_other_error(struct log_state *state, unsigned code, char *text)
{
    /* Nodes refuse optional attributes, and hosts leave groups or reports that they never had. */
    bool is_harmless = code == 0x3111 || code == 0x1B25 || code == 0x1B26 || code == 0x4307;
    struct log_entry *entry =
        log_sums_entry(&state->sums, LOG_OTHER_ERROR, code, (struct log_place){0});
    count_in(state, &entry->tally, is_harmless);
    if (entry->detail[0])
        return;
    const char *number = strcasestr(text, "0x");
    size_t length = number ? (size_t)(number - text) : strlen(text);
    length = MIN(length, sizeof entry->detail - 1);
    while (length && !isalnum((unsigned char)text[length - 1]))
        length--;
    memcpy(entry->detail, text, length);
}

/* OpenSM spells a few codes with the letter O. */
static bool scan_error_code(char **at, unsigned *code)
{
    char digits[5] = "";
    uint64_t number;
    if (strspn(*at, "0123456789abcdefABCDEFOo") != 4 || ((*at)[4] != ':' && (*at)[4] != ' '))
        return false;
    for (int i = 0; i < 4; i++)
        digits[i] = (char)(toupper((unsigned char)(*at)[i]) == 'O' ? '0' : (*at)[i]);
    *at += 4 + strspn(*at + 4, ": ");
    if (!parse_hex(digits, &number))
        return false;
    *code = number;
    return true;
}

static bool count_timeout_line(struct log_state *state, enum timeout_line line)
{
    count_in(state, &state->timeout_lines[line], false);
    return true;
}

static bool read_error(struct log_state *state, char *at)
{
    unsigned code;
    if (!scan_error_code(&at, &code))
        return false;
    switch (code) {
    case 0x5410:
        return read_timeout_by_lid(state, at);
    case 0x5409:
    case 0x5411:
        return count_timeout_line(state, SEND_ERROR);
    case 0x3113:
        return count_timeout_line(state, MAD_ERROR);
    case 0x3119:
    case 0x3120:
        return count_timeout_line(state, GET_ERROR);
    case 0x3315:
        return read_unknown_peer(state, at);
    case 0x1B10:
    case 0x1B11:
        return read_failed_join(state, at, LOG_GROUP_ABSENT);
    case 0x1B12:
    case 0x1B13:
    case 0x1B14:
    case 0x1B1A:
        return read_failed_join(state, at, LOG_JOIN_REFUSED);
    case 0x0D01:
    case 0x0D15:
        return count(state, LOG_DUPLICATE_GUID, (struct log_place){0}, false);
    default:
        count_other_error(state, code, at);
        return true;
    }
}

static bool read_fatal_error(struct log_state *state, char *at)
{
    count_other_error(state, 0, at + strspn(at, ": "));
    return true;
}

/* Each of the lines that name the subnet manager's port ends with its GUID. */
static bool read_own_port(struct log_state *state, char *at)
{
    uint64_t guid;
    char *digits = past_last(at, "0x");
    if (digits && scan_past(at, "port") && parse_hex(digits, &guid))
        state->sums.manager.guid = guid;
    return true;
}

static bool read_version(struct log_state *state, char *at)
{
    state->is_starting |= isdigit((unsigned char)*at) != 0;
    return true;
}

static bool read_subnet_up(struct log_state *state, char *at)
{
    static const enum log_event ended[] = {LOG_SM_PORT_DOWN, LOG_SETUP_FAILED, LOG_SM_EXITED};
    for (size_t i = 0; i < COUNT_OF(ended); i++)
        recover(state, ended[i], (struct log_place){0});
    state->is_starting = false;
    state->has_swept = state->has_swept_traps = true;
    return true;
}

static bool read_standby(struct log_state *state, char *at)
{
    bool has_swept = state->has_swept;
    read_subnet_up(state, at);
    state->has_swept = has_swept;
    state->is_standby = true;
    return true;
}

static bool read_port_up(struct log_state *state, char *at)
{
    recover(state, LOG_SM_PORT_DOWN, (struct log_place){0});
    return true;
}

/* A message that needs no function is counted as its event. */
static const struct message {
    const char *start;
    bool (*read)(struct log_state *state, char *rest);
    enum log_event event;
    bool needs_heading; /* Prose, or another program, may begin a line so. */
} messages[] = {
    {"ERR ", read_error},
    {"PerfMgr: ERR ", read_fatal_error},
    {"FATAL", read_fatal_error, .needs_heading = true},
    {"Received Generic Notice", read_trap},
    {"Reporting Generic Notice", read_generic_notice},
    {"Reporting Urgent Notice", read_urgent_notice},
    {"Removed port", read_removed_port},
    {"Discovered new port", read_new_port},
    {"Switch 0x", read_state_change},
    {"Received SMP on a", read_failed_path},
    {"Directed Path Dump", read_dumped_path},
    {"Mgmt class", read_own_port},
    {"Binding to", read_own_port},
    {"Setting IS_SM", read_own_port},
    {"OpenSM ", read_version, .needs_heading = true},
    {"SUBNET UP", read_subnet_up},
    {"Entering STANDBY", read_standby},
    {"SM port is up", read_port_up},
    {"SM port is down", .event = LOG_SM_PORT_DOWN},
    {"Errors during initialization", .event = LOG_SETUP_FAILED},
    {"Errors on subnet. Duplicate GUID", .event = LOG_DUPLICATE_GUID},
    {"Exiting SM", .event = LOG_SM_EXITED},
};

static const struct message *message_at(char **at)
{
    *at = log_past_function(*at);
    for (const struct message *each = messages; each < messages + COUNT_OF(messages); each++)
        if ((**at | ' ') == (each->start[0] | ' ') && scan_word(at, each->start))
            return each;
    return NULL;
}

bool log_message_is_known(char *text)
{
    return message_at(&text);
}

bool log_message_stands_alone(char *text)
{
    const struct message *message = message_at(&text);
    return message && !message->needs_heading;
}

enum message_outcome log_message_read(struct log_state *state, char *text)
{
    const struct message *message = message_at(&text);
    if (!message)
        return MESSAGE_UNKNOWN;
    if (message->read)
        return message->read(state, text) ? MESSAGE_READ : MESSAGE_CUT;
    count(state, message->event, (struct log_place){0}, state->is_starting);
    return MESSAGE_READ;
}

/* An error that stays cut is still an error. Other messages begin with "Switch" too. */
bool log_message_read_cut(struct log_state *state, char *text)
{
    unsigned code;
    const struct message *message = message_at(&text);
    assert(message);
    if (message->read == read_error && scan_error_code(&text, &code)) {
        count_other_error(state, code, text);
        return true;
    }
    return message->read == read_state_change && !scan_past(text, " changed");
}

static void count_unplaced_timeouts(struct log_state *state)
{
    struct log_tally most = {0};
    for (int line = 0; line < TIMEOUT_LINE_COUNT; line++)
        if (state->timeout_lines[line].count > most.count)
            most = state->timeout_lines[line];
    if (most.count <= state->placed_timeouts)
        return;
    most.count -= state->placed_timeouts;
    log_tally_add(&log_sums_entry(&state->sums, LOG_TIMEOUT, 0, (struct log_place){0})->tally,
                  &most);
}

void log_messages_end(struct log_state *state)
{
    count_unplaced_timeouts(state);
    free(state->awaiting.items);
    u64_map_free_with_values(&state->traps);
}
