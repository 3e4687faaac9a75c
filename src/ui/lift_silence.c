/* Lifts silences from the screen, and asks first if that changes the ignore file. */
#include "core/findings/silencing.h"
#include "ui/silence_text.h"
#include "ui/ui_state.h"

enum { MOST_NAMED = 3 };

static bool is_chosen(const struct ui_state *ui, const struct silence *silence)
{
    FOR_EACH (id, &ui->lifting)
        if (*id == silence_id(silence))
            return true;
    return false;
}

void ui_choose_to_lift(struct ui_state *ui, const struct silence *silence)
{
    if (!is_chosen(ui, silence))
        VECTOR_ADD(&ui->lifting, silence_id(silence));
}

static void lift(struct ui_state *ui, const char *answer)
{
    struct display *display = ui->subnet->display;
    struct text error;
    if (*answer != 'y' && *answer != 'Y')
        return;
    ui_unfreeze(ui);
    if (display->commands->lift(display, ui->lifting.items, ui->lifting.count, &error))
        ui->message = text_of("The silence is lifted.");
    else
        ui->message = text_of("Not lifted: %s.", error.s);
}

void ui_lift_chosen(struct ui_state *ui)
{
    const struct fabric *fabric = ui->subnet->fabric;
    const char *file = ui->subnet->display->show->ignore_file;
    struct text rules = {0};
    size_t count = 0;
    FOR_EACH (silence, fabric->policy->silences) {
        if (silence->matcher.is_by_key || !is_chosen(ui, silence) || ++count > MOST_NAMED)
            continue;
        text_join(&rules, ", ", silence_label(fabric, silence).s);
        if (silence->matcher.kind[0])
            text_add(&rules, " %s", silence->matcher.kind);
    }
    if (count > MOST_NAMED)
        text_add(&rules, " and %zu more", count - MOST_NAMED);
    if (!ui->lifting.count)
        ui->message = text_of("The silence has already been lifted.");
    else if (!count || !file)
        lift(ui, "y");
    else
        ui->prompt = (struct prompt){text_of("Remove %s from %s? [y/N]", rules.s, file),
                                     .one_key = true, .accepted = lift};
}
