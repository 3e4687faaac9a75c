/* libibnetdisc can crash or loop for ever on a damaged cache, so a child process reads it. */
#include "probe/files/load.h"
#include "probe/files/reference.h"
#include "probe/mad/smp.h"

#include <errno.h>
#include <fcntl.h>
#include <infiniband/ibnetdisc.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { LEAST_CPU_SECONDS = 2, MOST_CPU_SECONDS = 120 };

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
    ibnd_port_t *home = node->type == NODE_SWITCH && node->ports[0] ? node->ports[0] : port;
    struct reading reading = {READING_PORT, 0, {node->guid, port->portnum}, .port = {0}};
    if (port_info_decode(port->info, port_role(node->type, port->portnum),
                         port_info_capabilities(home->info), &reading.port))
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
    return (rlim_t)LESSER(LEAST_CPU_SECONDS + megabytes * megabytes / 2, MOST_CPU_SECONDS);
}

static _Noreturn void be_the_child(const char *path, int pipe_end)
{
    FILE *stream = fdopen(pipe_end, "w");
    int nowhere = open("/dev/null", O_WRONLY);
    rlim_t patience = cpu_seconds_for(path);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    setrlimit(RLIMIT_CPU, &(struct rlimit){patience, patience});
    _exit(stream && emit_cache(path, &(struct sink){send_to_parent, stream}) && fflush(stream) == 0
              ? 0
              : 1);
}

static bool read_cache(const char *path, struct fabric *reference, struct text *problem)
{
    int ends[2], status = 1;
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return fail_with(problem, "%s: %s", path, strerror(errno));
    if (child == 0)
        be_the_child(path, ends[1]);

    close(ends[1]);
    FILE *stream = fdopen(ends[0], "r");
    for (struct reading reading; stream && fread(&reading, sizeof reading, 1, stream) == 1;)
        fabric_apply(reference, &reading);
    if (stream)
        fclose(stream);
    if (waitpid(child, &status, 0) != child || status != 0)
        return fail_with(
            problem,
            "%s: this ibnetdiscover cache is damaged, cut off or of a newer version; save it again",
            path);
    fabric_apply(reference, &(struct reading){.kind = READING_SWEEP});
    return true;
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

struct fabric *read_reference(const char *path, const struct policy *policy, struct text *problem)
{
    struct fabric *reference = fabric_new(policy);
    bool ok = is_cache(path)
                  ? read_cache(path, reference, problem)
                  : load_files(&(struct load_request){&path, 1}, fabric_sink(reference), problem);
    if (ok && !reference->census.links)
        ok =
            fail_with(problem, "%s: it describes no link, so it cannot serve as a reference", path);
    if (ok)
        return reference;
    fabric_free(reference);
    return NULL;
}
