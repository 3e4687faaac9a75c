#include "app/history/sheet_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES_A_TURN = 1 << 16 };

static _Noreturn void child_main(int pipe_end, sheet_maker *make, const void *context)
{
    /* The parent's handlers would act on its loop and its terminal. */
    static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH};
    sigset_t none;
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        signal(handled[i], SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);

    struct history_sheet sheet = {0};
    FILE *stream = fdopen(pipe_end, "w");
    if (!stream || !make(context, &sheet))
        _exit(1);
    fwrite(&sheet, sizeof sheet, 1, stream);
    FOR_EACH (entry, &sheet.entries)
        fwrite(entry, sizeof *entry, 1, stream);
    _exit(fflush(stream) != 0);
}

bool sheet_reader_begin(struct sheet_reader *reader, sheet_maker *make, const void *context)
{
    int ends[2];
    sigset_t all, before;
    assert(!reader->child);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    /* A signal that reached the child before it has dropped our handlers would not end it. */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        child_main(ends[1], make, context);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return false;
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *reader = (struct sheet_reader){child, ends[0]};
    return true;
}

bool sheet_reader_continue(struct sheet_reader *reader)
{
    char *bytes = VECTOR_RESERVE(&reader->bytes, reader->bytes.count + BYTES_A_TURN);
    ssize_t count = read(reader->descriptor, bytes + reader->bytes.count, BYTES_A_TURN);
    if (count > 0)
        reader->bytes.count += count;
    return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

static bool unpack(const struct sheet_reader *reader, struct history_sheet *sheet)
{
    struct history_sheet sent;
    if (reader->bytes.count < sizeof sent)
        return false;
    memcpy(&sent, reader->bytes.items, sizeof sent);
    if (reader->bytes.count != sizeof sent + sent.entries.count * sizeof *sent.entries.items)
        return false;
    sent.entries.items =
        duplicate(reader->bytes.items + sizeof sent, reader->bytes.count - sizeof sent);
    sent.entries.capacity = sent.entries.count;
    *sheet = sent;
    return true;
}

bool sheet_reader_end(struct sheet_reader *reader, struct history_sheet *sheet)
{
    bool is_whole = unpack(reader, sheet);
    close(reader->descriptor);
    /* A child that has sent everything is ending, and the loop reaps it. */
    if (!is_whole && waitpid(reader->child, NULL, WNOHANG) == 0 &&
        kill(reader->child, SIGTERM) == 0 && kill(reader->child, SIGCONT) == 0)
        waitpid(reader->child, NULL, 0);
    free(reader->bytes.items);
    *reader = (struct sheet_reader){0};
    return is_whole;
}
