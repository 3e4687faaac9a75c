/* What is told of an squeue that fails. */
#include "probe/slurm/squeue.h"
#include "support/unit.h"

#include <stdio.h>
#include <sys/stat.h>

struct fixture {
    struct squeue squeue;
    struct text folder, message;
};

static void on_answer(struct squeue *squeue, char *text, const char *reason)
{
    ev_break(squeue->loop, EVBREAK_ALL);
}

static void on_change(struct squeue *squeue, const char *message)
{
    text_join(&CONTAINER_OF(squeue, struct fixture, squeue)->message, "|", message);
}

static int set_up(void **state)
{
    struct fixture *fixture = NEW(struct fixture);
    fixture->squeue = (struct squeue){ev_default_loop(0), on_answer, on_change};
    fixture->folder = scratch_folder();
    setenv("PATH", fixture->folder.s, true);
    squeue_start(&fixture->squeue);
    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    squeue_stop(&fixture->squeue);
    ev_loop_destroy(fixture->squeue.loop);
    scratch_folder_remove(fixture->folder.s);
    free(fixture);
    return 0;
}

static void install(const struct fixture *fixture, const char *script, mode_t mode)
{
    struct text path = text_of("%s/squeue", fixture->folder.s);
    FILE *file = fopen(path.s, "we");
    assert_non_null(file);
    fprintf(file, "#!/bin/sh\n%s\n", script);
    fclose(file);
    chmod(path.s, mode);
}

/* Has the next question asked without the minute's wait, and returns what was told. */
static const char *ask(struct fixture *fixture)
{
    struct squeue *squeue = &fixture->squeue;
    fixture->message = (struct text){0};
    ev_timer_stop(squeue->loop, &squeue->due);
    ev_timer_set(&squeue->due, 0, 0);
    ev_timer_start(squeue->loop, &squeue->due);
    ev_run(squeue->loop, 0);
    return fixture->message.s;
}

TEST(a_failure_is_told_once_with_its_reason_and_so_is_the_recovery)
{
    for (int round = 0; round < 2; round++) {
        install(*state, "echo 'Unable to contact slurm controller' >&2; echo more >&2; exit 1",
                0700);
        assert_string_equal(ask(*state), "Slurm's jobs are unknown: squeue failed with status 1: "
                                         "Unable to contact slurm controller");
        assert_string_equal(ask(*state), "");
        install(*state, "echo '1|root|gpu01'", 0700);
        assert_string_equal(ask(*state), "Slurm's jobs are known again: squeue answers");
        assert_string_equal(ask(*state), "");
    }
}

TEST(a_host_without_squeue_is_quiet_but_one_that_cannot_run_it_is_not)
{
    assert_string_equal(ask(*state), "");
    install(*state, "", 0600);
    assert_contains(ask(*state), "cannot run squeue: Permission denied");
}

TEST(more_warnings_than_a_pipe_holds_are_no_failure)
{
    install(*state, "printf '%200000s' warning >&2", 0700);
    assert_string_equal(ask(*state), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(
            a_failure_is_told_once_with_its_reason_and_so_is_the_recovery, set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            a_host_without_squeue_is_quiet_but_one_that_cannot_run_it_is_not, set_up, tear_down),
        cmocka_unit_test_setup_teardown(more_warnings_than_a_pipe_holds_are_no_failure, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
