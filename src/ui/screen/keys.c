#include "ui/screen/keys.h"

#include "ui/screen/commands.h"
#include "ui/views/views.h"

#include <curses.h>
#include <limits.h>
#include <string.h>

#define CONTROL(letter) (0x1F & (letter))

enum { ESCAPE = 27, DELETE = 127, FAR = INT_MAX, KEYS_WIDTH = 16 };

enum { MOST_BINDINGS = 96, FIRST_HINTS = 4 };

static const struct binding general[] = {
    // clang-format off
    {{'?', 'h', KEY_F(1)}, toggle_help, 0, ANYWHERE,
        "? h F1", "this help", "help"},
    {{'q'}, toggle_help, 0, HELP},
    {{'q'}, quit, 0, ANYWHERE,
        "q", "quit; in this help, close it", "quit"},
    {ENTER_KEYS, open_port, 0, TABLES,
        "Enter", "open the link, host, switch or group under the cursor", "open"},
    {{ESCAPE}, go_back, 0, ANYWHERE,
        "Esc", "go back; in a main view, clear the filter"},
    {{'a'}, offer_actions, 0, LINKS | WRITING,
        "a", "act on the open link: width, speed, retrain, disable, clear", "act"},
    {{'y'}, write_ticket, 0, TABLES | LINKS,
     "y", "write a ticket for a technician, in the current folder", "ticket"},
    {{'i'}, ask_silence, 0, TABLES | LINKS,
     "i", "silence the incident for a time, or lift its silence", "silence"},
    {{'z'}, toggle_charts, 0, TABLES | LINKS,
        "z", "zoom: the link's charts, ten samples a second"},
    {{' '}, control_replay, PLAY_PAUSE, ANYWHERE | REPLAYING,
        "Space", "pause or play", "pause"},
    {{'.'}, step_replay, 1, ANYWHERE | REPLAYING,
        ", .", "one sweep back, or forward", "step"},
    {{','}, step_replay, -1, ANYWHERE | REPLAYING},
    {{']'}, skip_replay, 10, ANYWHERE | REPLAYING,
        "[ ]", "ten seconds back, or forward", "seek"},
    {{'['}, skip_replay, -10, ANYWHERE | REPLAYING},
    {{'}'}, skip_replay, 600, ANYWHERE | REPLAYING,
        "{ }", "ten minutes back, or forward"},
    {{'{'}, skip_replay, -600, ANYWHERE | REPLAYING},
    {{'T'}, ask_time, 0, ANYWHERE | REPLAYING,
     "T", "go to a time: 02:10, 2026-12-24 02:10 or -15m", "time"},
    {{'n'}, control_replay, PLAY_LATEST, ANYWHERE | REPLAYING,
     "n", "go to the end; when following, to the present", "now"},
    {{'+', '='}, control_replay, PLAY_FASTER, ANYWHERE | REPLAYING,
        "- +", "play slower, or faster", "speed"},
    {{'-'}, control_replay, PLAY_SLOWER, ANYWHERE | REPLAYING},
    {{'>'}, step_sort, 1, TABLES | SORTING,
        "< >", "sort by the column to the left, or right", "sort"},
    {{'<'}, step_sort, -1, TABLES | SORTING},
    {{'I', 'R'}, reverse_sort, 0, TABLES | SORTING,
        "I R", "reverse the order"},
    {{'/', KEY_F(4)}, ask_filter, 0, TABLES,
        "/ F4", "filter: a name, NAME/PORT, GUID, LID, host list or regular expression; ! negates", "filter"},
    {{'m'}, set_mark, 0, TABLES | LINKS,
        "m", "mark: count from now, and keep peaks; resets nothing", "mark"},
    {{'t'}, next_scope, 0, TABLES | LINKS,
        "t", "show the last interval, since the mark, or lifetime totals", "totals"},
    {{' ', 'Z'}, toggle_freeze, 0, ANYWHERE | LIVE,
        "Space Z", "freeze the display; sampling goes on", "freeze"},
    {{'S'}, next_subnet, 0, TABLES | LINKS,
        "S", "show the next subnet, or add this host's other subnets"},
    {{'H'}, ask_hosts, 0, TABLES,
        "H", "show only a host list, such as gpu[001-064],login1"},
    {{'d', 's'}, ask_delay, 0, TABLES | LINKS | LIVE,
        "d s", "change the delay between sweeps", "delay"},
    {{'\t'}, step_view, 1, ANYWHERE,
        "Tab 0..9", "the next view, or one by its number"},
    {{KEY_BTAB}, step_view, -1, ANYWHERE},
    {{KEY_DOWN, 'j'}, move_lines, 1, ANYWHERE,
        "Up Down k j", "move; the cursor then stays on its port"},
    {{KEY_UP, 'k'}, move_lines, -1, ANYWHERE},
    {{KEY_NPAGE, CONTROL('F')}, move_half_pages, 2, ANYWHERE,
        "PgUp PgDn", "a page; also ^B ^F, and ^U ^D for half"},
    {{KEY_PPAGE, CONTROL('B')}, move_half_pages, -2, ANYWHERE},
    {{CONTROL('D')}, move_half_pages, 1, ANYWHERE},
    {{CONTROL('U')}, move_half_pages, -1, ANYWHERE},
    {{KEY_HOME, 'g'}, move_to_top, 0, ANYWHERE,
        "Home End g G", "go to the top, or the bottom"},
    {{KEY_END, 'G'}, move_lines, FAR, ANYWHERE},
    {{KEY_LEFT, '\n', '\r'}, go_back, 0, LINKS | HELP},
    {{0}},
    // clang-format on
};

static bool suits_source(const struct binding *binding, const struct source *source)
{
    return !(binding->where & (source->play ? LIVE : REPLAYING)) &&
           (source->act || !(binding->where & WRITING));
}

static bool suits_layer(const struct binding *binding, enum layer layer)
{
    static const int places[] = {
        [LAYER_TABLE] = TABLES, [LAYER_LINK] = LINKS, [LAYER_CHARTS] = LINKS, [LAYER_HELP] = HELP};
    return binding->where & places[layer];
}

/* The bindings that suit the source: the screen's own, then each view's. */
struct keymap {
    struct entry {
        const struct binding *binding;
        const struct view *view; /* NULL for the screen's own */
    } entries[MOST_BINDINGS];
    size_t count;
};

static void add_bindings(struct keymap *map, const struct ui_state *ui,
                         const struct binding *binding, const struct view *view)
{
    for (; binding && binding->run; binding++) {
        assert(map->count < MOST_BINDINGS);
        if (suits_source(binding, ui->subnet->source))
            map->entries[map->count++] = (struct entry){binding, view};
    }
}

static struct keymap keymap_of(const struct ui_state *ui)
{
    struct keymap map = {.count = 0};
    add_bindings(&map, ui, general, NULL);
    FOR_EACH (table, &ui->tables)
        add_bindings(&map, ui, table->view->bindings, table->view);
    return map;
}

static bool works_here(const struct ui_state *ui, const struct entry *entry)
{
    return suits_layer(entry->binding, ui->layer) &&
           (ui->table->order || !(entry->binding->where & SORTING)) &&
           (!entry->view || entry->view == ui->table->view ||
            entry->binding->where & FROM_ANY_VIEW);
}

/* The current view's own binding comes before any other. */
static const struct binding *find_binding(const struct ui_state *ui, int key)
{
    struct keymap map = keymap_of(ui);
    const struct binding *found = NULL;
    for (const struct entry *entry = map.entries; entry < map.entries + map.count; entry++)
        for (size_t i = 0; i < COUNT_OF(entry->binding->keys); i++)
            if (entry->binding->keys[i] == key && works_here(ui, entry) &&
                (!found || entry->view == ui->table->view))
                found = entry->binding;
    return found;
}

static size_t start_of_last_letter(const char *text, size_t length)
{
    while (length > 1 && (text[length - 1] & 0xC0) == 0x80)
        length--;
    return length ? length - 1 : 0;
}

static void edit_prompt(struct ui_state *ui, int key)
{
    struct prompt *prompt = &ui->prompt;
    size_t length = strlen(prompt->input);
    bool entered = key == '\n' || key == '\r' || key == KEY_ENTER,
         typed = key >= ' ' && key <= UCHAR_MAX && key != DELETE;
    if (key == ESCAPE || key == CONTROL('U'))
        length = 0;
    else if (key == KEY_BACKSPACE || key == DELETE || key == CONTROL('H'))
        length = start_of_last_letter(prompt->input, length);
    else if (typed && length + 1 < sizeof prompt->input)
        prompt->input[length++] = (char)key;
    prompt->input[length] = '\0';
    if (prompt->changed)
        prompt->changed(ui, prompt->input);
    if (key != ESCAPE && !entered && !prompt->one_key)
        return;

    ui_sync(ui);
    struct prompt answered = *prompt; /* its handler may ask the next question */
    *prompt = (struct prompt){0};
    if (key != ESCAPE)
        answered.accepted(ui, answered.input);
}

void keys_handle(struct ui_state *ui, int key)
{
    ui->message = (struct text){0};
    if (ui->prompt.label.length) {
        edit_prompt(ui, key);
        return;
    }
    if (!key)
        return;
    FOR_EACH (table, &ui->tables)
        if (table->view->key == key)
            ui_show(ui, table->view);
    ui_sync(ui);
    const struct binding *binding = find_binding(ui, key);
    if (binding)
        binding->run(ui, binding->argument);
    else if (key == 'a')
        ui->message = text_of(
            "%s",
            ui->subnet->source->act
                ? "Open a link first."
                : "ibfabtop changes nothing unless it is started on a fabric with --allow-writes.");
}

void keys_handle_click(struct ui_state *ui, const struct page *page, int line, int column)
{
    const struct click_area *area = page_click_area_at(page, line, column);
    struct table *table = ui->table;
    if (!area || ui->prompt.label.length)
        return;
    ui_sync(ui);
    if (area->kind == AREA_KEY) {
        keys_handle(ui, (int)area->value);
    } else if (area->kind == AREA_ROW && area->value == table->cursor && table->anchored) {
        keys_handle(ui, '\n');
    } else if (area->kind == AREA_ROW) {
        table_move(table, (long)area->value - (long)table->cursor);
    } else if (area->kind == AREA_COLUMN) {
        table_pick_order(table, ui->view_state, area->value);
        ui->table_stale = true;
    } else if (table->view->pick) {
        table->view->pick(ui, area->value, column - area->from);
    }
}

static void put_hint(struct page *page, int key, const char *keys, const char *hint, int reserved)
{
    int start = page_column(page);
    if ((int)(strlen(keys) + 1 + strlen(hint)) > page_room(page) - reserved)
        return;
    page_put(page, STYLE_ACCENT, "%s", keys);
    page_put(page, STYLE_DIM, " %s  ", hint);
    page_click_area(page, start, AREA_KEY, (size_t)key);
}

/* The current view's own keys, or those that work in others too. */
static void put_hints(const struct ui_state *ui, bool own, struct page *page, int reserved)
{
    struct keymap map = keymap_of(ui);
    for (const struct entry *entry = map.entries; entry < map.entries + map.count; entry++) {
        const struct binding *binding = entry->binding;
        if (!binding->hint || !works_here(ui, entry) ||
            own != (entry->view == ui->table->view ||
                    (!entry->view && binding < general + FIRST_HINTS)))
            continue;
        /* A pair of keys is shown whole, and of alternatives the first. */
        bool is_pair = binding[1].run == binding->run && binding[1].argument != binding->argument;
        put_hint(page, binding->keys[0],
                 text_of("%.*s", is_pair ? KEYS_WIDTH : (int)strcspn(binding->label, " "),
                         binding->label)
                     .s,
                 binding->hint, reserved);
    }
}

static void put_siblings(const struct ui_state *ui, struct page *page, int reserved)
{
    const struct view *shown = ui->table->view, *tab = view_tab(shown, ui->view_state);
    FOR_EACH (table, &ui->tables)
        if (view_tab(table->view, ui->view_state) == tab && table->view != tab &&
            table->view != shown && table->view->key && shown->key)
            put_hint(page, table->view->key, text_of("%c", table->view->key).s, table->view->title,
                     reserved);
}

void keys_print_bar(const struct ui_state *ui, bool more_below, struct page *page)
{
    const char *more = "";
    if (more_below)
        more = page->unicode ? "↓ more" : "v more";
    int reserved = more_below ? page_text_width(page, more) + 2 : 0;
    page_line(page);
    if (ui->layer != LAYER_TABLE || view_tab(ui->table->view, ui->view_state) != ui->table->view)
        put_hint(page, ESCAPE, "Esc", "back", reserved);
    if (ui->layer == LAYER_LINK || ui->layer == LAYER_CHARTS)
        put_hint(page, 'z', "z", ui->layer == LAYER_LINK ? "zoom" : "details", reserved);
    put_hints(ui, true, page, reserved);
    if (ui->layer == LAYER_TABLE)
        put_siblings(ui, page, reserved);
    put_hints(ui, false, page, reserved);
    page_cell(page, STYLE_STRONG, page_room(page), ALIGN_RIGHT, more);
}

void keys_print_help(const struct ui_state *ui, struct page *page)
{
    struct keymap map = keymap_of(ui);
    page_rule(page, "Keys");
    for (const struct entry *entry = map.entries; entry < map.entries + map.count; entry++)
        if (entry->binding->help)
            page_definition(page, entry->binding->label, entry->binding->help);
}
