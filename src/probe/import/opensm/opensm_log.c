/* OpenSM's log, and NVIDIA's version of it. This file puts wrapped lines together as messages. */
#include "probe/import/opensm/log_line.h"
#include "probe/import/opensm/log_messages.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_MESSAGE = 600 };

struct reader {
    struct import *import;
    struct log_state state;
    struct passages passages;
    struct log_tally period;
    enum message_outcome outcome; /* of `message` */
    char message[LONGEST_MESSAGE];
    char heading[100]; /* the line before, if it had a time and no tag of OpenSM's */
};

static void end_message(struct reader *reader)
{
    if (reader->outcome == MESSAGE_CUT && !log_message_read_cut(&reader->state, reader->message))
        import_skip_line(reader->import);
    reader->outcome = MESSAGE_READ;
}

static void squeeze_blanks(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++)
        if (!isblank((unsigned char)*from))
            *to++ = *from;
        else if (to > text && to[-1] != ' ')
            *to++ = ' ';
    *to = '\0';
}

static void extend_message(struct reader *reader, size_t length, const char *more)
{
    char *to = reader->message + length, *end = reader->message + sizeof reader->message - 2;
    size_t size = strnlen(more, to < end ? end - to : 0);
    if (length && size)
        *to++ = ' ';
    memcpy(to, more, size);
    to[size] = '\0';
    if (strchr(to, '\t') || strstr(to, "  "))
        squeeze_blanks(to);
    reader->outcome = log_message_read(&reader->state, reader->message);
    if (reader->outcome != MESSAGE_UNKNOWN || !length || !size)
        return;
    /* A terminal may have broken the line within a word. */
    memmove(to - 1, to, strlen(to) + 1);
    reader->outcome = log_message_read(&reader->state, reader->message);
    if (reader->outcome == MESSAGE_UNKNOWN) {
        memmove(to, to - 1, strlen(to - 1) + 1);
        to[-1] = ' ';
    }
}

/* The lines of one second keep their order, which tells whether a recovery came last. */
static void set_time(struct reader *reader, const struct log_line *line)
{
    micros before = reader->import->log_time;
    micros now = log_time_of(line->month, line->day, line->seconds, before);
    if (now / SECOND == before / SECOND)
        now = MIN(MAX(before, reader->state.now) + 1, now + SECOND - 2);
    reader->import->log_time = reader->state.now = now;
}

static bool recognises(char *text, long number)
{
    struct log_line line = log_line_parse(text);
    bool names_function = log_past_function(line.message) != line.message;
    return line.is_opensm ||
           (!line.has_time && names_function && log_message_is_known(line.message));
}

/* Some people cut the headings off, and a mail may put a message on the line after its heading. */
static bool begins_bare_message(struct reader *reader, char *text)
{
    bool awaits_text = reader->outcome == MESSAGE_UNKNOWN && !*log_past_function(reader->message);
    return !awaits_text && log_message_stands_alone(text);
}

static void read_line(struct reader *reader, char *text, struct log_line line)
{
    bool has_heading = line.is_opensm || line.has_time;
    bool is_boundary = !has_heading && (!*text || line_begins_passage(text));
    reader->passages.current += is_boundary && *text;
    bool begins = line.is_opensm ||
                  (!has_heading && !is_boundary && begins_bare_message(reader, line.message));
    if (!begins && !has_heading && !is_boundary) {
        if (reader->outcome != MESSAGE_READ)
            extend_message(reader, strlen(reader->message), line.message);
        return;
    }
    end_message(reader);
    if (!begins || passages_repeat(&reader->passages, digest_of(text, strlen(text))))
        return;
    if (line.has_time)
        set_time(reader, &line);
    else
        reader->state.now++;
    reader->state.level = line.level;
    log_tally_add(&reader->period, &(struct log_tally){1, 1, reader->state.now, reader->state.now});
    extend_message(reader, 0, line.message);
}

/* A line may be broken before the end of syslog's tag, which alone shows whose it is. */
static void read_wrapped_line(struct reader *reader, char *text)
{
    struct log_line line = log_line_parse(text);
    for (int blanks = 0; *reader->heading && !line.has_time && blanks <= 1; blanks++) {
        struct text whole = text_of("%s%*s%s", reader->heading, blanks, "", text);
        if (log_line_parse(whole.s).is_opensm) {
            *reader->heading = '\0';
            read_line(reader, whole.s, log_line_parse(whole.s));
            return;
        }
    }
    text_copy(reader->heading, sizeof reader->heading,
              line.has_time && !line.is_opensm ? text : "");
    read_line(reader, text, line);
}

static bool has_events(const struct log_sums *sums)
{
    FOR_EACH (entry, &sums->entries)
        if ((*entry)->event != LOG_SM_EXITED && (*entry)->tally.count > (*entry)->tally.harmless)
            return true;
    return false;
}

static bool read_log(struct import *import)
{
    struct reader reader = {import, .outcome = MESSAGE_READ};
    struct snapshot *snapshot = import_snapshot(import);
    for (char *line; (line = text_file_next(&import->file));)
        read_wrapped_line(&reader, line);
    end_message(&reader);
    log_messages_end(&reader.state);
    if (!reader.state.has_swept && !has_events(&reader.state.sums))
        import_unjudged(
            import,
            reader.state.is_standby
                ? "The log is a standby subnet manager's, which does not watch the links."
                : "The log has no SUBNET UP line, and so does not show a sound subnet.",
            "Load the whole log of the master, which sminfo names.");
    snapshot->is_judgeable = true;
    import_add(
        import, snapshot,
        &(struct reading){READING_LOGGED, .logged = {LOG_PERIOD, .place = reader.state.sums.manager,
                                                     reader.period}});
    log_sums_finish(&reader.state.sums, import, snapshot);
    passages_release(&reader.passages);
    return true;
}

/* These end in a name, so they look whole without its last word. */
static const char *const rows[] = {
    "%w %d %d:%d:%d %d [%x] 0x%x -> %w: {Removed|Discovered new} port with GUID:0x%x "
    "LID range [%d,~%d] of node:~%w{{-|.}%w}* {mlx%d_%d|HCA-%d}",
    NULL};

static const char *const words[] = {"{num:|LID:|[|}%d{,%d}*{,|]|}",
                                    "{GUID:|TID:|}0x%x{,|}",
                                    "{MGID:|GID:|}{ff|fe}%x:{%x|}{:%x|:}*{,|}",
                                    "{ERR|%x:}",
                                    "{Received|Reporting|Generic|Urgent|Notice|Removed|Discovered}",
                                    "{Switch|changed|state|from|to|port|ACTIVE|ARMED|INIT|DOWN}",
                                    "{Initial|Return|path|node|range|failed|join}",
                                    "{SUBNET|Entering|STANDBY}",
                                    "{LID|GUID|MGID|TID}{:{%w|}|}",
                                    "{osm|log|sm|mcmr|drop|state}_%w:",
                                    NULL};

const struct file_kind opensm_log_file = {recognises,          read_log,       .is_printed = true,
                                          .is_streamed = true, .words = words, .rows = rows};
