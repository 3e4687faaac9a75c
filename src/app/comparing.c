/* Plays two recordings through, for the report that sets them side by side. */
#include "app/program.h"
#include "store/recording/reel.h"
#include "ui/report/comparison.h"

#include <errno.h>
#include <string.h>

static bool play_through(const char *path, struct fabric *fabric, struct text *problem)
{
    struct reel reel;
    bool is_open = reel_open(&reel, path, false, problem);
    for (struct reading reading;
         is_open && reel_next(&reel, &reading) && reading.kind != READING_RUN_END;)
        fabric_apply(fabric, &reading);
    fabric_apply(fabric, &(struct reading){.kind = READING_RUN_END});
    if (reel.trouble.length)
        *problem = reel.trouble;
    reel_close(&reel);
    return is_open &&
           (fabric->has_interval || fail_with(problem, "%s holds no whole interval", path));
}

static bool write_comparison(const struct options *options, const struct comparison *comparison,
                             struct text *problem)
{
    const char *path = options->show.output;
    FILE *out = path && strcmp(path, "-") != 0 ? fopen(path, "we") : stdout;
    if (out)
        (options->show.format == FORMAT_JSON ? comparison_json : comparison_text)(comparison, out);
    return (out && (out == stdout ? fflush(out) : fclose(out)) == 0) || errno == EPIPE ||
           fail_with(problem, "cannot write %s: %s", path ? path : "the report", strerror(errno));
}

int compare_recordings(struct options *options, struct text *problem)
{
    struct fabric *runs[] = {fabric_new(&options->policy), fabric_new(&options->policy)};
    struct comparison comparison = {
        {runs[0], runs[1]}, options->compared, &options->selection, options->show.top};
    bool ok = play_through(options->compared[0], runs[0], problem) &&
              play_through(options->compared[1], runs[1], problem) &&
              write_comparison(options, &comparison, problem);
    fabric_free(runs[0]);
    fabric_free(runs[1]);
    return ok ? 0 : EXIT_CANNOT_RUN;
}
