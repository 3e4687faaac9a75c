#include "app/history/child_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES_A_TURN = 1 << 16 };

static _Noreturn void child_main(int pipe_end, child_task *task, const void *context)
{
    /* The parent's handlers would act on its loop and its terminal. */
    static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH};
    sigset_t none;
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        signal(handled[i], SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);

    char *answer;
    size_t size;
    FILE *draft = open_memstream(&answer, &size), *stream = fdopen(pipe_end, "w");
    if (!draft || !stream || !task(context, draft) || fclose(draft) != 0)
        _exit(1);
    /* The loop reaps the child, so it is the size that shows whether all has arrived. */
    fwrite(&size, sizeof size, 1, stream);
    fwrite(answer, 1, size, stream);
    _exit(fflush(stream) != 0);
}

bool child_reader_begin(struct child_reader *reader, child_task *task, const void *context)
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
        child_main(ends[1], task, context);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return false;
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *reader = (struct child_reader){child, ends[0]};
    return true;
}

bool child_reader_continue(struct child_reader *reader)
{
    char *bytes = VECTOR_RESERVE(&reader->bytes, reader->bytes.count + BYTES_A_TURN);
    ssize_t count = read(reader->descriptor, bytes + reader->bytes.count, BYTES_A_TURN);
    if (count > 0)
        reader->bytes.count += count;
    return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

static char *whole_answer(const struct child_reader *reader, size_t *size)
{
    if (reader->bytes.count <= sizeof *size)
        return NULL;
    memcpy(size, reader->bytes.items, sizeof *size);
    if (reader->bytes.count - sizeof *size != *size)
        return NULL;
    return duplicate(reader->bytes.items + sizeof *size, *size);
}

char *child_reader_end(struct child_reader *reader, size_t *size)
{
    char *answer = whole_answer(reader, size);
    close(reader->descriptor);
    /* A child that has sent everything is ending, and the loop reaps it. */
    if (!answer && waitpid(reader->child, NULL, WNOHANG) == 0 &&
        kill(reader->child, SIGTERM) == 0 && kill(reader->child, SIGCONT) == 0)
        waitpid(reader->child, NULL, 0);
    free(reader->bytes.items);
    *reader = (struct child_reader){0};
    return answer;
}
