#include "probe/record/player.h"

#include "probe/record/tape.h"

#include <stdlib.h>

#define TICK_SECONDS 0.05
#define SLOWEST 0.125
#define FASTEST 256.0

/* A first interval takes two sweeps, and before that there is little to see. */
enum { FIRST_SHOWN = 2, READINGS_A_TURN = 20000 };

struct player {
    struct source base;
    struct ev_loop *loop;
    struct sink sink;
    struct tape tape;
    struct reading next;
    bool has_next, paused, told_end;
    double speed;

    VECTOR(micros) sweep_times; /* of every sweep so far played, at any time */
    uint64_t sweeps;            /* played since the start, or the last rewind */
    micros clock;
    uint64_t wanted_sweeps; /* it hurries on until it has played this many, */
    micros wanted_time;     /* and to a sweep at this time or later */
    ev_timer tick;
    ev_idle hurry;
};

static struct player *self(struct source *base)
{
    return CONTAINER_OF(base, struct player, base);
}

static micros last_sweep_time(const struct player *player)
{
    return player->sweeps ? player->sweep_times.items[player->sweeps - 1] : 0;
}

static bool is_behind(const struct player *player)
{
    return player->sweeps < player->wanted_sweeps || last_sweep_time(player) < player->wanted_time;
}

static bool has_next(struct player *player)
{
    if (!player->has_next)
        player->has_next = tape_next(&player->tape, &player->next);
    if (!player->has_next && !player->told_end)
        sink_put_phase(&player->sink, 0, PHASE_ENDED, player->tape.trouble.s);
    player->told_end = !player->has_next;
    return player->has_next;
}

static void play_next(struct player *player)
{
    player->has_next = false;
    if (player->next.kind == READING_SWEEP && player->sweeps++ == player->sweep_times.count)
        VECTOR_ADD(&player->sweep_times, player->next.time);
    sink_put(&player->sink, &player->next);
}

/* A turn is short, so that keys are heard during a long seek. */
static void on_hurry(struct ev_loop *loop, ev_idle *watcher, int events)
{
    struct player *player = watcher->data;
    for (int played = 0;
         played < READINGS_A_TURN && (is_behind(player) || !player->paused) && has_next(player);
         played++) {
        if (!is_behind(player) && player->next.time > player->clock)
            break;
        player->clock = GREATER(player->clock, player->next.time);
        play_next(player);
        if (played + 1 == READINGS_A_TURN)
            return;
    }
    ev_idle_stop(loop, watcher);
}

static void on_tick(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct player *player = watcher->data;
    if (player->paused || player->told_end || ev_is_active(&player->hurry))
        return;
    player->clock += (micros)(TICK_SECONDS * player->speed * SECOND);
    ev_idle_start(loop, &player->hurry);
}

/* The fabric is built from every reading so far, so the way back is through the start. */
static void seek(struct player *player, long sweeps, micros time)
{
    player->wanted_sweeps = GREATER(sweeps, FIRST_SHOWN);
    player->wanted_time = time;
    if (player->wanted_sweeps < player->sweeps && tape_rewind(&player->tape)) {
        player->sweeps = 0;
        player->clock = 0;
        player->has_next = player->told_end = false;
    }
    ev_idle_start(player->loop, &player->hurry);
}

static long sweeps_until(const struct player *player, micros time)
{
    size_t count = player->sweep_times.count;
    while (count && player->sweep_times.items[count - 1] > time)
        count--;
    return (long)count;
}

static void play(struct source *base, enum playback command, int amount)
{
    struct player *player = self(base);
    /* Keys pressed during a seek count from where it is heading. */
    bool seeking = is_behind(player) && !player->told_end;
    uint64_t sweeps = seeking ? GREATER(player->wanted_sweeps, player->sweeps) : player->sweeps;
    micros time = sweeps && sweeps <= player->sweep_times.count
                      ? player->sweep_times.items[sweeps - 1]
                      : last_sweep_time(player);
    time = GREATER(time, seeking ? player->wanted_time : 0) + amount * SECOND;

    if (command == PLAY_PAUSE) {
        player->paused = !player->paused;
    } else if (command == PLAY_STEP) {
        player->paused = true;
        seek(player, (long)sweeps + amount, 0);
    } else if (command == PLAY_SKIP_SECONDS) {
        seek(player, amount < 0 ? sweeps_until(player, time) : (long)sweeps, amount < 0 ? 0 : time);
    } else {
        player->speed = CLAMP(player->speed * (command == PLAY_FASTER ? 2 : 0.5), SLOWEST, FASTEST);
    }
}

static struct text position(struct source *base)
{
    struct player *player = self(base);
    long seconds =
        player->sweeps ? (last_sweep_time(player) - player->sweep_times.items[0]) / SECOND : 0;
    struct text text = text_of("REPLAY %ld:%02ld, sweep %llu", seconds / 60, seconds % 60,
                               (unsigned long long)player->sweeps);
    if (player->tape.size && !player->told_end)
        text_add(&text, " (%ld%%)", ftell(player->tape.file) * 100 / player->tape.size);
    if (player->told_end || player->paused || is_behind(player))
        text_add(&text, ", %s",
                 player->told_end    ? "the end"
                 : is_behind(player) ? "seeking"
                                     : "paused");
    if (player->speed != 1)
        text_add(&text, ", %gx", player->speed);
    return text;
}

static void close_player(struct source *base)
{
    struct player *player = self(base);
    ev_timer_stop(player->loop, &player->tick);
    ev_idle_stop(player->loop, &player->hurry);
    tape_close(&player->tape);
    free(player->sweep_times.items);
    free(player);
}

struct source *player_open(struct ev_loop *loop, const char *path, bool eager, struct sink sink,
                           struct text *problem)
{
    struct player *player = NEW(struct player);
    *player = (struct player){
        .base = {.close = close_player, .play = play, .position = position},
        .loop = loop,
        .sink = sink,
        .speed = 1,
        .wanted_sweeps = eager ? UINT64_MAX : FIRST_SHOWN,
    };
    if (!tape_open(&player->tape, fopen(path, "re"), path, problem)) {
        free(player);
        return NULL;
    }
    ev_timer_init(&player->tick, on_tick, TICK_SECONDS, TICK_SECONDS);
    ev_idle_init(&player->hurry, on_hurry);
    player->tick.data = player->hurry.data = player;
    ev_timer_start(loop, &player->tick);
    ev_idle_start(loop, &player->hurry);
    return &player->base;
}
