/* libibnetdisc can crash or loop for ever on a damaged cache, so a child process reads it. */
#include "probe/import/load.h"
#include "probe/mad/smp.h"
#include "probe/reference/reference.h"

#include <errno.h>
#include <fcntl.h>
#include <infiniband/ibnetdisc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { LEAST_CPU_SECONDS = 2, MOST_CPU_SECONDS = 120, READINGS_A_TURN = 256 };

#define CACHE_MAGIC "\x2B\x83\xE7\x8F"

static bool is_sound(const ibnd_port_t *port)
{
    const ibnd_node_t *node = port->node;
    return node && port->portnum <= node->numports && node->ports[port->portnum] == port &&
           (!port->remoteport || port->remoteport->node);
}

static void emit_port(ibnd_port_t *port, const struct sink *sink)
{
    ibnd_node_t *node = port->node;
    ibnd_port_t *base_port = node->type == NODE_SWITCH && node->ports[0] ? node->ports[0] : port;
    struct reading reading = {READING_PORT, 0, {node->guid, port->portnum}, .port = {0}};
    if (port_info_decode(port->info, port_role(node->type, port->portnum),
                         port_info_capabilities(base_port->info), &reading.port))
        sink_put(sink, &reading);
    if (port->remoteport)
        sink_put(sink, &(struct reading){
                           READING_LINK, 0, reading.key,
                           .peer = {port->remoteport->node->guid, port->remoteport->portnum}});
}

static bool has_sound_identity(ibnd_node_t *node)
{
    struct identity identity;
    node_info_decode(node->info, &identity);
    node->guid = node->guid ? node->guid : identity.guid;
    return identity.guid == node->guid && identity.info.type == node->type &&
           identity.info.port_count == node->numports;
}

static bool emit_cache(const char *path, const struct sink *sink)
{
    ibnd_fabric_t *cache = ibnd_load_fabric(path, 0);
    for (int bucket = 0; cache && bucket < HTSZ; bucket++)
        for (const ibnd_port_t *port = cache->portstbl[bucket]; port; port = port->htnext)
            if (!is_sound(port) || !has_sound_identity(port->node))
                return false;

    for (ibnd_node_t *node = cache ? cache->nodes : NULL; node; node = node->next) {
        struct reading description = {READING_DESCRIPTION, 0, {node->guid}, .description = ""};
        struct identity identity;
        node_info_decode(node->info, &identity);

        memcpy(description.description, node->nodedesc, DESCRIPTION_SIZE - 1);
        sink_put(sink, &(struct reading){READING_NODE, 0, {node->guid}, .node = identity.info});
        sink_put(sink, &description);
        for (int number = 0; number <= node->numports; number++)
            if (node->ports[number])
                emit_port(node->ports[number], sink);
    }
    return cache != NULL;
}

static void send_to_parent(void *stream, const struct reading *reading)
{
    fwrite(reading, sizeof *reading, 1, stream);
}

/* The library's time grows with the square of a cache's size. This allows about ten times that. */
static rlim_t cpu_seconds_for(const char *path)
{
    struct stat status;
    double megabytes = stat(path, &status) == 0 ? (double)status.st_size / 1e6 : 0;
    return (rlim_t)MIN(LEAST_CPU_SECONDS + megabytes * megabytes / 2, MOST_CPU_SECONDS);
}

static bool is_cache(const char *path)
{
    char magic[sizeof CACHE_MAGIC - 1];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    /* pread fails on a pipe, and so takes nothing from it. */
    bool matches = pread(descriptor, magic, sizeof magic, 0) == sizeof magic &&
                   !memcmp(magic, CACHE_MAGIC, sizeof magic);
    close(descriptor);
    return matches;
}

/* The child's last reading is a phase that gives the outcome. */
static _Noreturn void child_main(const char *path, int pipe_end)
{
    FILE *stream = fdopen(pipe_end, "w");
    struct sink sink = {send_to_parent, stream};
    struct text error;
    int nowhere = open("/dev/null", O_WRONLY);
    rlim_t timeout = cpu_seconds_for(path);
    if (nowhere >= 0) {
        dup2(nowhere, STDOUT_FILENO);
        dup2(nowhere, STDERR_FILENO);
    }
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    setrlimit(RLIMIT_CPU, &(struct rlimit){timeout, timeout});
    if (!stream)
        _exit(1);
    if (!is_cache(path)) {
        if (!load_files(&(struct load_request){&path, 1}, sink, &error))
            sink_put_phase(&sink, 0, PHASE_LOST, error.s);
    } else if (emit_cache(path, &sink)) {
        sink_put(&sink, &(struct reading){.kind = READING_SWEEP});
        sink_put_phase(&sink, 0, PHASE_ENDED, "");
    }
    _exit(fflush(stream) != 0);
}

struct reference_reader {
    const char *path;
    pid_t child;
    int descriptor;
    struct fabric *reference;
    size_t filled; /* bytes of `readings` */
    struct reading readings[READINGS_A_TURN];
};

struct reference_reader *reference_begin(const char *path, const struct policy *policy,
                                         struct text *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        fail_with(error, "%s: %s", path, strerror(errno));
        return NULL;
    }
    pid_t child = fork();
    if (child < 0) {
        fail_with(error, "%s: %s", path, strerror(errno));
        close(ends[0]);
        close(ends[1]);
        return NULL;
    }
    if (child == 0) {
        close(ends[0]);
        child_main(path, ends[1]);
    }
    close(ends[1]);
    struct reference_reader *reader = NEW(struct reference_reader);
    reader->path = path;
    reader->child = child;
    reader->descriptor = ends[0];
    reader->reference = fabric_new(policy);
    return reader;
}

int reference_descriptor(const struct reference_reader *reader)
{
    return reader->descriptor;
}

bool reference_continue(struct reference_reader *reader)
{
    char *bytes = (char *)reader->readings;
    ssize_t got =
        read(reader->descriptor, bytes + reader->filled, sizeof reader->readings - reader->filled);
    if (got <= 0)
        return got < 0 && errno == EINTR;
    size_t whole = (reader->filled += got) / sizeof *reader->readings;
    for (size_t i = 0; i < whole; i++)
        fabric_apply(reader->reference, &reader->readings[i]);
    reader->filled %= sizeof *reader->readings;
    memmove(bytes, reader->readings + whole, reader->filled);
    return true;
}

static struct fabric *accept_reference(const char *path, struct fabric *reference, bool is_whole,
                                       struct text *error)
{
    if (is_whole && reference->counts.links)
        return reference;
    if (is_whole)
        fail_with(error, "%s: it describes no link, so it cannot serve as a reference", path);
    fabric_free(reference);
    return NULL;
}

struct fabric *reference_end(struct reference_reader *reader, struct text *error)
{
    struct fabric *reference = reader->reference;
    const char *path = reader->path;
    /* The loop may have reaped it, and its number may be another's by now. */
    if (waitpid(reader->child, NULL, WNOHANG) == 0 && kill(reader->child, SIGKILL) == 0)
        waitpid(reader->child, NULL, 0);
    close(reader->descriptor);
    free(reader);
    if (reference->phase == PHASE_LOST)
        fail_with(error, "%s", reference->phase_text);
    else if (reference->phase != PHASE_ENDED)
        fail_with(
            error,
            "%s: this ibnetdiscover cache is damaged, cut off or of a newer version; save it again",
            path);
    return accept_reference(path, reference, reference->phase == PHASE_ENDED, error);
}

struct fabric *read_reference(const char *path, const struct policy *policy, struct text *error)
{
    if (!is_cache(path)) {
        struct fabric *reference = fabric_new(policy);
        return accept_reference(
            path, reference,
            load_files(&(struct load_request){&path, 1}, fabric_sink(reference), error), error);
    }
    struct reference_reader *reader = reference_begin(path, policy, error);
    while (reader && reference_continue(reader))
        continue;
    return reader ? reference_end(reader, error) : NULL;
}
