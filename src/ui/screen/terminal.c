#include "ui/screen/terminal.h"

#include <curses.h>
#include <fcntl.h>
#include <langinfo.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>

#include "ui/async_writer.h"

enum { ESCAPE_DELAY_MS = 25, STREAM_COUNT = 2 };

struct terminal {
    SCREEN *screen;
    FILE *in, *out;
    bool unicode;
    attr_t styles[STYLE_COUNT];
    struct async_writer writer;
    int device, draft; /* the terminal, and a file in memory that curses draws on */
};

/* The one mutable global: all that a dying program needs to leave the terminal usable. */
static struct {
    volatile sig_atomic_t armed;
    int terminal, streams[STREAM_COUNT], captured;
    struct termios modes;
    char reset_sequence[128];
} crash_restore;

/* Libraries print to both streams. A pipe that nobody reads until the end holds that, bounded. */
static void capture_streams(void)
{
    int ends[2] = {-1, -1};
    bool piped = pipe2(ends, O_NONBLOCK | O_CLOEXEC) == 0;
    crash_restore.captured = ends[0];
    for (int i = 0; i < STREAM_COUNT; i++) {
        crash_restore.streams[i] = fcntl(STDOUT_FILENO + i, F_DUPFD_CLOEXEC, 0);
        if (piped && isatty(STDOUT_FILENO + i))
            dup2(ends[1], STDOUT_FILENO + i);
    }
    close(ends[1]);
}

static void release_streams(void)
{
    char chunk[4096];
    for (int i = 0; i < STREAM_COUNT; i++) {
        dup2(crash_restore.streams[i], STDOUT_FILENO + i);
        close(crash_restore.streams[i]);
    }
    for (ssize_t got; (got = read(crash_restore.captured, chunk, sizeof chunk)) > 0;)
        if (write(STDERR_FILENO, chunk, got) < 0)
            break;
    close(crash_restore.captured);
}

/* Safe in a signal handler, as endwin is not. */
static void restore_on_crash(void)
{
    if (!crash_restore.armed)
        return;
    crash_restore.armed = false;
    if (write(crash_restore.terminal, crash_restore.reset_sequence,
              strlen(crash_restore.reset_sequence)) >= 0)
        tcsetattr(crash_restore.terminal, TCSANOW, &crash_restore.modes);
    release_streams();
}

static void on_fatal_signal(int number)
{
    restore_on_crash();
    raise(number);
}

static void prepare_crash_restore(bool with_mouse)
{
    static const char *const capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    static const int fatal[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL, SIGABRT,
                                SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    struct text reset_sequence = text_of("%s", with_mouse ? "\033[?1000l\033[?1006l" : "");
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
        const char *sequence = tigetstr(capabilities[i]);
        if (sequence)
            text_add(&reset_sequence, "%.*s", (int)strcspn(sequence, "$"), sequence);
    }
    text_copy(crash_restore.reset_sequence, sizeof crash_restore.reset_sequence, reset_sequence.s);
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction before,
            action = {.sa_handler = on_fatal_signal, .sa_flags = (int)SA_RESETHAND};
        if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
    }
    atexit(restore_on_crash);
    crash_restore.armed = true;
}

static void choose_styles(struct terminal *terminal)
{
    static const struct {
        short colour, of_256; /* the second is a middle tone, which shows on black and on white */
        attr_t with_colour, without;
    } styles[STYLE_COUNT] = {
        [STYLE_DIM] = {0, 0, A_DIM, A_DIM},
        [STYLE_STRONG] = {0, 0, A_BOLD, A_BOLD},
        [STYLE_GOOD] = {COLOR_GREEN, 29},
        [STYLE_WARNING] = {COLOR_YELLOW, 136, A_NORMAL, A_BOLD},
        [STYLE_BAD] = {COLOR_RED, COLOR_RED, A_BOLD, A_BOLD},
        [STYLE_ACCENT] = {COLOR_CYAN, 31},
        [STYLE_INVERSE] = {0, 0, A_REVERSE, A_REVERSE},
    };
    const char *refusal = getenv("NO_COLOR");
    bool coloured = !(refusal && *refusal) && has_colors() && start_color() == OK;
    short background = coloured && use_default_colors() == OK ? -1 : COLOR_BLACK;
    for (int style = 0; style < STYLE_COUNT; style++) {
        terminal->styles[style] = coloured ? styles[style].with_colour : styles[style].without;
        if (coloured && styles[style].colour &&
            init_pair((short)style, COLORS >= 256 ? styles[style].of_256 : styles[style].colour,
                      background) == OK)
            terminal->styles[style] |= COLOR_PAIR(style);
    }
}

static void free_terminal(struct terminal *terminal)
{
    if (terminal->screen) {
        endwin();
        delscreen(terminal->screen);
    }
    if (terminal->in)
        fclose(terminal->in);
    if (terminal->out)
        fclose(terminal->out);
    free(terminal);
}

struct terminal *terminal_open(struct ev_loop *loop, bool with_mouse, struct text *error)
{
    struct terminal *terminal = NEW(struct terminal);
    const char *type = getenv("TERM");
    terminal->in = isatty(STDIN_FILENO) ? fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "r")
                                        : fopen("/dev/tty", "re");
    terminal->out = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
    if (terminal->in && terminal->out) {
        crash_restore.terminal = fileno(terminal->out);
        tcgetattr(crash_restore.terminal, &crash_restore.modes);
        terminal->screen = newterm(NULL, terminal->out, terminal->in);
    }
    if (!terminal->screen || !tigetstr("cup")) {
        if (terminal->in)
            fail_with(error,
                      "cannot draw on a terminal of type '%s'; set TERM (xterm often works), or "
                      "use -b for reports",
                      type ? type : "");
        else
            fail_with(error, "there is no terminal to read keys from; use -b for reports");
        free_terminal(terminal);
        return NULL;
    }

    assert(terminal->out);
    terminal->device = fcntl(fileno(terminal->out), F_DUPFD_CLOEXEC, 0);
    terminal->draft = memfd_create("screen", MFD_CLOEXEC);
    crash_restore.terminal = terminal->device;
    async_writer_open(&terminal->writer, loop, terminal->device);
    capture_streams();
    prepare_crash_restore(with_mouse);
    cbreak();
    noecho();
    nodelay(stdscr, true);
    keypad(stdscr, true);
    curs_set(0);
    typeahead(-1);
    if (with_mouse) {
        mouseinterval(0);
        mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    }
    if (!getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    choose_styles(terminal);
    /* The Linux console's fonts lack the eighth blocks. */
    terminal->unicode = !strcmp(nl_langinfo(CODESET), "UTF-8") && !(type && !strcmp(type, "linux"));
    return terminal;
}

void terminal_close(struct terminal *terminal)
{
    /* curses would wait for a terminal that ^S has stopped, or that nobody reads. */
    if (poll(&(struct pollfd){terminal->device, POLLOUT}, 1, 0) == 0) {
        tcflush(terminal->device, TCOFLUSH);
        tcflow(terminal->device, TCOOFF);
        tcflow(terminal->device, TCOON);
    }
    crash_restore.armed = false;
    async_writer_close(&terminal->writer);
    close(terminal->device);
    close(terminal->draft);
    free_terminal(terminal);
    release_streams();
}

int terminal_input_descriptor(const struct terminal *terminal)
{
    return fileno(terminal->in);
}

bool terminal_has_hung_up(const struct terminal *terminal)
{
    struct pollfd input = {.fd = fileno(terminal->in), .events = POLLIN};
    return poll(&input, 1, 0) > 0 && input.revents & (POLLHUP | POLLERR | POLLNVAL);
}

int terminal_next_key(struct terminal *terminal, int *line, int *column)
{
    for (MEVENT mouse;;) {
        int key = getch();
        if (key != KEY_MOUSE && key != KEY_RESIZE)
            return key == ERR ? NO_KEY : key;
        if (key == KEY_RESIZE || getmouse(&mouse) != OK)
            continue;
        *line = mouse.y;
        *column = mouse.x;
        if (mouse.bstate & BUTTON1_PRESSED)
            return CLICK_KEY;
        if (mouse.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
            return mouse.bstate & BUTTON4_PRESSED ? KEY_UP : KEY_DOWN;
    }
}

void terminal_reset(struct terminal *terminal)
{
    struct winsize size;
    if (ioctl(fileno(terminal->out), TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resizeterm(size.ws_row, size.ws_col);
    clearok(curscr, true);
}

struct page terminal_page(const struct terminal *terminal, int *height)
{
    *height = LINES;
    return (struct page){.width = MIN(COLS, UNBOUNDED_WIDTH - 1), .unicode = terminal->unicode};
}

static void paint_line(const struct terminal *terminal, int row, const struct line *line)
{
    size_t start = 0;
    move(row, 0);
    FOR_EACH (span, &line->spans) {
        attrset(terminal->styles[span->style]);
        if (span->end > start)
            addnstr(line->bytes.items + start, (int)(span->end - start));
        start = span->end;
    }
    if (line->selected)
        mvchgat(row, 0, line->selected, A_REVERSE, 0, NULL);
}

bool terminal_is_behind(const struct terminal *terminal)
{
    return async_writer_backlog(&terminal->writer);
}

/* curses can only write and wait, so for that moment its descriptor leads to a file. */
static void refresh_without_waiting(struct terminal *terminal)
{
    char chunk[4096];
    sigset_t suspension, before;
    sigemptyset(&suspension);
    sigaddset(&suspension, SIGTSTP);
    sigprocmask(SIG_BLOCK, &suspension, &before);
    dup3(terminal->draft, fileno(terminal->out), O_CLOEXEC);
    refresh();
    dup3(terminal->device, fileno(terminal->out), O_CLOEXEC);
    sigprocmask(SIG_SETMASK, &before, NULL);

    off_t size = lseek(terminal->draft, 0, SEEK_CUR), at = 0;
    for (ssize_t got;
         (got = pread(terminal->draft, chunk, MIN(size - at, (off_t)sizeof chunk), at)) > 0;
         at += got)
        fwrite(chunk, 1, got, terminal->writer.stream);
    fflush(terminal->writer.stream);
    lseek(terminal->draft, 0, SEEK_SET);
}

void terminal_paint(struct terminal *terminal, const struct page *page)
{
    erase();
    for (size_t row = 0; row < page->lines.count; row++)
        paint_line(terminal, (int)row, &page->lines.items[row]);
    attrset(A_NORMAL);
    move(LINES - 1, COLS - 1); /* out of the way, where a terminal cannot hide the cursor */
    refresh_without_waiting(terminal);
}
