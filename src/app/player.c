#include "app/player.h"

#include "base/clock.h"
#include "store/recording/archive_reader.h"
#include "store/recording/time_spec.h"

#include <math.h>
#include <stdlib.h>

#define TICK_SECONDS 0.05
#define SLOWEST 0.125
#define FASTEST 256.0
/* Nobody wants to sit through a gap, or through a minute between downsampled sweeps. */
#define LONGEST_WAIT (2 * SECOND)
/* A recorder has stopped when a sweep is this late, on top of twice the time between them. */
#define LATENESS (3 * SECOND)

/* A first interval takes two sweeps, and before that there is little to see. */
enum { FIRST_SHOWN = 2, READINGS_A_TURN = 4000, TICKS_PER_SCAN = 20 };

struct player {
    struct source base;
    struct play_request request;
    struct ev_loop *loop;
    struct sink sink;
    struct archive_reader archive;
    struct timeline timeline;
    struct reading next;
    bool has_next, paused, reported_end, is_surveyed, is_past_job;
    double speed;
    micros clock;
    struct sweep sweep;  /* the last that was played */
    int sweeps_of_a_run; /* since the fabric last started afresh; a key frame counts as one */
    micros close;        /* while it seeks: the first of the sweeps that are close */
    micros unshown;      /* the sweep that began the run, at which no seek stops */
    bool has_met_close, has_met_sought;
    micros newest;     /* the last sweep that it has found at the end of the recording */
    micros written_at; /* when that was recorded, by this host's steady clock */
    unsigned ticks;
    ev_timer tick;
    ev_idle fast_forward;
};

static struct player *self(struct source *base)
{
    return CONTAINER_OF(base, struct player, base);
}

static bool is_overdue(micros age, micros period)
{
    return age > 2 * period + LATENESS;
}

/* A sweep that is dated in the future is no sign of life. */
static micros age_of(micros wall)
{
    return llabs(clock_wall() - wall);
}

/* The time of day dates only a sweep that we did not see arrive, since either clock may step. */
static bool has_stalled(struct player *player)
{
    const struct sweep *sweep = &player->sweep;
    if (sweep->wall != player->newest) {
        bool saw_it_arrive = player->newest && player->base.is_present && !player->base.is_seeking;
        player->newest = sweep->wall;
        player->written_at = clock_steady() - (saw_it_arrive ? 0 : age_of(sweep->wall));
    }
    return !sweep->wall ||
           is_overdue(clock_steady() - player->written_at, MAX(sweep->delay, sweep->duration));
}

static struct text stop_text(const char *path, micros last)
{
    struct text text;
    fail_with(&text, "the recording in %s stopped at %s%s", path, time_spec_format(last).s,
              last > clock_wall() ? ", a time that this host's clock has not reached" : "");
    return text;
}

static void reach_end(struct player *player)
{
    bool is_stalled = player->request.follows && has_stalled(player);
    player->base.is_seeking = false;
    player->base.is_present = player->request.follows;
    if (player->reported_end || (player->request.follows && !is_stalled))
        return;
    player->reported_end = true;
    if (is_stalled)
        sink_put_phase(&player->sink, 0, PHASE_STALLED,
                       stop_text(text_of("%.200s", player->request.path).s, player->sweep.wall).s);
    else
        sink_put_phase(&player->sink, 0, PHASE_ENDED, player->archive.warning.s);
}

static bool has_next(struct player *player)
{
    if (!player->has_next && !player->is_past_job)
        player->has_next = archive_reader_next(&player->archive, &player->next);
    if (!player->has_next)
        reach_end(player);
    return player->has_next;
}

/* A sweep is known by its exact time, as times need not rise. Damage may have taken it, though. */
static bool is_or_follows(const struct player *player, micros wall)
{
    return player->sweep.wall == wall ||
           (player->archive.has_lost_some && player->sweep.wall > wall);
}

static void play_next(struct player *player)
{
    const struct reading *reading = &player->next;
    player->has_next = false;
    if (player->reported_end)
        sink_put_phase(&player->sink, 0, PHASE_RUNNING, "");
    player->reported_end = false;
    if (reading->kind == READING_ORIGIN) {
        player->sweeps_of_a_run = player->archive.reader.index_block.kind == INDEX_KEY_FRAME;
        player->clock = reading->time;
    } else if (reading->kind == READING_RESTART) {
        player->sweeps_of_a_run = 0;
        player->clock = reading->time;
    } else if (reading->kind == READING_SWEEP) {
        player->sweep = reading->sweep;
        player->sweeps_of_a_run = MIN(player->sweeps_of_a_run + 1, FIRST_SHOWN);
        player->is_past_job = player->request.is_unpaced && player->request.job.last &&
                              is_or_follows(player, player->request.job.last);
        if (player->sweeps_of_a_run < FIRST_SHOWN)
            player->unshown = player->sweep.wall;
        player->has_met_close |= is_or_follows(player, player->close);
        player->has_met_sought |= is_or_follows(player, player->base.sought);
        player->base.is_close = player->has_met_close && player->sweeps_of_a_run == FIRST_SHOWN;
        player->base.is_seeking &= !player->has_met_sought || player->sweeps_of_a_run < FIRST_SHOWN;
    }
    sink_put(&player->sink, reading);
    if (reading->kind == READING_SWEEP && player->archive.has_lost_some &&
        !player->base.is_seeking) {
        player->archive.has_lost_some = false;
        sink_put_note(&player->sink, 0, (struct port_key){0}, true,
                      text_of("Part of the recording is damaged. It goes on at %s.",
                              time_spec_format(player->sweep.wall).s)
                          .s);
    }
}

static bool hurries(const struct player *player)
{
    return player->base.is_seeking || player->request.is_unpaced ||
           (player->base.is_present && !player->paused) || player->sweeps_of_a_run < FIRST_SHOWN;
}

/* A turn is short, so that keys are heard during a long seek. */
static void on_fast_forward(struct ev_loop *loop, ev_idle *watcher, int events)
{
    struct player *player = watcher->data;
    for (int played = 0; (hurries(player) || !player->paused) && has_next(player); played++) {
        if (played == READINGS_A_TURN)
            return;
        player->clock =
            MAX(player->clock,
                player->next.time -
                    (hurries(player) ? 0 : (micros)(LONGEST_WAIT * fmax(player->speed, 1))));
        if (player->next.time > player->clock)
            break;
        play_next(player);
    }
    ev_idle_stop(loop, watcher);
}

static void on_tick(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct player *player = watcher->data;
    if (!player->request.is_unpaced && !player->base.is_seeking &&
        (!player->is_surveyed ||
         (player->request.follows && ++player->ticks % TICKS_PER_SCAN == 0)))
        player->is_surveyed = !archive_reader_scan(&player->archive, &player->timeline);
    if (player->paused || (player->reported_end && !player->request.follows) ||
        ev_is_active(&player->fast_forward))
        return;
    player->clock += (micros)(TICK_SECONDS * player->speed * SECOND);
    ev_idle_start(loop, &player->fast_forward);
}

/* To the sweep at `wall`, by way of the one at `from`. */
static void seek_from(struct player *player, micros from, micros wall)
{
    /* The archive reader is one reading ahead of what has been played, and that may be a sweep. */
    player->archive.last_sweep = player->archive.last_sweep ? player->sweep.wall : 0;
    if (wall == player->sweep.wall && !player->base.is_seeking)
        return;
    archive_reader_seek(&player->archive, from);
    if (player->has_next && player->archive.last_sweep && player->next.kind == READING_SWEEP)
        player->archive.last_sweep = player->next.sweep.wall;
    if (!player->archive.last_sweep)
        player->has_next = player->reported_end = false;
    player->is_surveyed &=
        player->timeline.last != 0; /* version 1 tells its times only to a seek */
    player->base.sought = wall;
    player->close = from != wall ? from : archive_reader_step(&player->archive, wall, -1);
    player->has_met_close = player->archive.last_sweep == player->close;
    player->has_met_sought = false;
    player->base.is_seeking = true;
    player->base.is_present = false;
    ev_idle_start(player->loop, &player->fast_forward);
}

static void seek(struct player *player, micros wall)
{
    seek_from(player, wall, wall);
}

static void play(struct source *base, enum playback command, int amount)
{
    struct player *player = self(base);
    /* Keys pressed during a seek count from where it is heading. */
    micros now = base->is_seeking ? player->base.sought : player->sweep.wall;
    if (command == PLAY_PAUSE) {
        player->paused = !player->paused;
        base->is_present = false;
    } else if (command == PLAY_STEP) {
        player->paused = true;
        struct archive_reader *archive = &player->archive;
        micros earliest =
                   archive_reader_step(archive, archive_reader_start(archive), base->is_seeking),
               wall = archive_reader_step(
                   archive, now && now != archive_reader_start(archive) ? now : earliest, amount);
        if (amount < 0 && wall == player->unshown)
            wall = archive_reader_step(archive, wall, -1);
        /* One step back is mostly followed by more. */
        seek_from(player, amount < 0 ? archive_reader_step(archive, wall, -SWEEPS_CLOSE) : wall,
                  wall);
    } else if (command == PLAY_SKIP_SECONDS) {
        micros wall = now + amount * SECOND;
        micros found = archive_reader_find(&player->archive, wall);
        if (amount < 0)
            found = archive_reader_step(&player->archive, wall + 1, -1);
        /* A time that no sweep has is never met, so the seek goes on to the end. */
        seek(player, found ? found : wall);
    } else if (command == PLAY_LATEST) {
        player->paused = false;
        player->speed = 1;
        seek(player, archive_reader_end(&player->archive));
        base->is_present = player->request.follows;
    } else {
        player->speed = CLAMP(player->speed * (command == PLAY_FASTER ? 2 : 0.5), SLOWEST, FASTEST);
    }
}

static bool go_to(struct source *base, const char *time, struct text *error)
{
    struct player *player = self(base);
    micros end = archive_reader_end(&player->archive), wall;
    if (!time_spec_parse(time, end, &wall, error))
        return false;
    if (!end)
        return fail_with(error, "%s has no sweep to go to, or is a pipe", player->request.path);
    micros beginning = archive_reader_start(&player->archive),
           found = archive_reader_find(&player->archive, wall);
    /* What a clock dated far ahead is found only by one who asks for it. */
    if (!found || (wall > end && found - wall > HOUR))
        return fail_with(error, "%s is after the end of the recording, which runs from %s to %s",
                         time_spec_format(wall).s, time_spec_format(beginning).s,
                         time_spec_format(end).s);
    player->paused = !player->request.is_unpaced;
    seek(player, found);
    return true;
}

static struct text position(struct source *base, bool has_arrived)
{
    struct player *player = self(base);
    bool is_seeking = base->is_seeking && !has_arrived;
    struct text text = text_of("%s", base->is_present          ? "FOLLOWING"
                                     : player->request.follows ? "THE PAST: n returns"
                                                               : "REPLAY");
    if (is_seeking || player->paused || (player->reported_end && !base->is_present))
        text_add(&text, ", %s",
                 is_seeking             ? "seeking"
                 : player->reported_end ? "the end"
                                        : "paused");
    if (player->speed != 1 && !base->is_present)
        text_add(&text, ", %gx", player->speed);
    return text;
}

static void close_player(struct source *base)
{
    struct player *player = self(base);
    ev_timer_stop(player->loop, &player->tick);
    ev_idle_stop(player->loop, &player->fast_forward);
    archive_reader_close(&player->archive);
    free(player->timeline.events.items);
    free(player);
}

static bool begin(struct player *player, struct text *error)
{
    const struct play_request *request = &player->request;
    struct text why;
    if (!archive_reader_open(&player->archive, request->path, request->follows, error))
        return false;
    if (request->at)
        return go_to(&player->base, request->at, &why) || fail_with(error, "--at: %s", why.s);
    if (request->job.first)
        seek(player, request->job.first);
    else if (player->archive.is_folder && !request->is_unpaced && !request->follows)
        play(&player->base, PLAY_LATEST, 0);
    if (!request->follows)
        return true;
    /* A verdict must not be given on a recording's last sweep if that is old. */
    micros end = archive_reader_end(&player->archive);
    if (request->is_unpaced && !recording_is_fresh(request->path))
        return end ? fail_with(error, "%s", stop_text(request->path, end).s)
                   : fail_with(error, "%s holds no sweep yet", request->path);
    play(&player->base, PLAY_LATEST, 0);
    return true;
}

struct source *player_open(struct ev_loop *loop, const struct play_request *request,
                           struct sink sink, struct text *error)
{
    struct player *player = NEW(struct player);
    *player = (struct player){
        .base = {.close = close_player,
                 .play = play,
                 .position = position,
                 .go_to = go_to,
                 .timeline = &player->timeline},
        .request = *request,
        .loop = loop,
        .sink = sink,
        .speed = 1,
    };
    ev_timer_init(&player->tick, on_tick, TICK_SECONDS, TICK_SECONDS);
    ev_idle_init(&player->fast_forward, on_fast_forward);
    player->tick.data = player->fast_forward.data = player;
    if (!begin(player, error)) {
        close_player(&player->base);
        return NULL;
    }
    ev_timer_start(loop, &player->tick);
    ev_idle_start(loop, &player->fast_forward);
    return &player->base;
}

bool recording_is_fresh(const char *folder)
{
    struct archive_reader archive;
    micros last = archive_reader_open(&archive, folder, true, &(struct text){0})
                      ? archive_reader_end(&archive)
                      : 0;
    micros before = archive_reader_step(&archive, last, -1),
           earlier = archive_reader_step(&archive, before, -1);
    archive_reader_close(&archive);
    /* One long gap was a restart or a step of the clock, and says nothing of the recorder's pace.
     */
    micros period = MIN(llabs(last - before), earlier != before ? llabs(before - earlier) : MINUTE);
    return last && !is_overdue(age_of(last), period);
}
