/* Commands that deal with an incident: a ticket for it, or silence. */
#include "core/model/names.h"
#include "ui/link/ticket.h"
#include "ui/screen/commands.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

enum { LONGEST_STEM = 40, MOST_NAMESAKES = 1000 };

/* Any host can choose its name, so only its letters and digits get into a file's. */
static struct text file_stem(const char *name)
{
    struct text stem = text_of("%.*s", LONGEST_STEM, name);
    for (char *letter = stem.s; *letter; letter++)
        if ((unsigned char)*letter > 127 || (!isalnum(*letter) && *letter != '_'))
            *letter = '-';
    return stem;
}

/* A ticket never replaces another file. */
static FILE *create_ticket(const char *name, struct text *path)
{
    FILE *file = NULL;
    errno = EEXIST;
    for (int number = 1; !file && errno == EEXIST && number <= MOST_NAMESAKES; number++) {
        *path = text_of("ticket-%s%s.txt", file_stem(name).s,
                        number > 1 ? text_of(".%d", number).s : "");
        file = fopen(path->s, "wxe");
    }
    return file;
}

void write_ticket(struct ui_state *ui, int unused)
{
    const struct finding *finding = ui_finding(ui);
    const struct port *port =
        finding && finding_place(finding) ? finding_place(finding) : ui_subject(ui);
    struct text path;
    if (!finding && !port) {
        ui->message = text_of("Put the cursor on one incident or link first.");
        return;
    }
    FILE *file = create_ticket(finding ? finding_explain(ui->view_state->fabric, finding).where.s
                                       : port_label(port).s,
                               &path);
    if (file)
        ticket_print(ui->view_state, finding, port, file);
    ui->message = file && fclose(file) == 0
                      ? text_of("Wrote %s.", path.s)
                      : text_of("Cannot write %s: %s.", path.s, strerror(errno));
}

/* The fabric has moved on since the question was asked, and the screen may be frozen. */
static void silence(struct ui_state *ui, const char *reason)
{
    struct subnet_view *subnet = ui->subnet;
    ui_unfreeze(ui);
    FOR_EACH (finding, &subnet->fabric->findings) {
        if (finding->key != ui->asked_about)
            continue;
        bool was_silenced = finding->silenced;
        struct display *display = subnet->display;
        if (!display->commands->silence(display, finding_primary(finding), reason, &ui->message))
            return;
        if (reason)
            ui->message = text_of("Silenced in %s.", display->show->ignore_file);
        else if (was_silenced)
            ui->message = text_of("It raises its alarm again.");
        else
            ui->message = text_of("Silenced for this run; i undoes that.");
        return;
    }
    ui->message = text_of("It has ended meanwhile.");
}

static void choose_silence(struct ui_state *ui, const char *choice)
{
    if (*choice == 'r')
        silence(ui, NULL);
    else if (*choice == 'f')
        ui->prompt = (struct prompt){text_of("The reason:"), .accepted = silence};
}

void ask_silence(struct ui_state *ui, int unused)
{
    const struct finding *finding = ui_finding(ui),
                         *whole = finding ? finding_primary(finding) : NULL;
    const char *file = ui->subnet->display->show->ignore_file;
    if (!whole || whole->severity == SEVERITY_INFO || whole->ended) {
        ui->message = text_of("Put the cursor on one incident first.");
        return;
    }
    struct explanation explanation = finding_explain(ui->view_state->fabric, whole);
    ui->asked_about = whole->key;
    if (whole->silenced || !file)
        silence(ui, NULL);
    else
        ui->prompt = (struct prompt){text_of("Silence %s, %s: for this (r)un, or in the (f)ile %s?",
                                             explanation.where.s, explanation.brief.s, file),
                                     .one_key = true, .accepted = choose_silence};
}
