#include "ui/history/markup.h"

#include <string.h>
#include <time.h>

void markup_text(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("&<>\"'", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
    }
}

void markup_element(FILE *out, const char *tag, const char *class, const char *text)
{
    if (!*text)
        return;
    if (class)
        fprintf(out, "<%s class=\"%s\">", tag, class);
    else
        fprintf(out, "<%s>", tag);
    markup_text(out, text);
    fprintf(out, "</%s>", tag);
}

struct text markup_date(micros wall, enum date_form form)
{
    struct tm parts = {0};
    char weekday[16], month[16], rest[64];
    localtime_r(&(time_t){wall / SECOND}, &parts);
    strftime(weekday, sizeof weekday, "%a", &parts);
    strftime(month, sizeof month, "%b", &parts);
    strftime(rest, sizeof rest, "%Y, %H:%M %Z", &parts);
    if (form == DATE_WEEKDAY)
        return text_of("%s", weekday);
    if (form == DATE_DAY)
        return text_of("%d %s", parts.tm_mday, month);
    return text_of("%s %d %s %s", weekday, parts.tm_mday, month, rest);
}

/* A colour always comes with a word or a symbol, so the page also prints in black and white. */
static const char page_rules[] =
    ":root{--ink:#1b2430;--dim:#5b6675;--line:#dde2e9;--bad:#bf2f28;--warn:#e9a426;"
    "--good:#1f7a4d;--blue:#2762b8}\n"
    "*{box-sizing:border-box;-webkit-print-color-adjust:exact;print-color-adjust:exact}\n"
    "body{margin:0 auto;padding:36px 24px;max-width:1120px;background:#f6f7f9;color:var(--ink);"
    "font:15px/1.45 system-ui,-apple-system,'Segoe UI',Roboto,Helvetica,Arial,sans-serif;"
    "overflow-wrap:anywhere}\n"
    "h1{margin:4px 0;font-size:27px;line-height:1.25}\n"
    "h2{margin:36px 0 10px;font-size:20px;break-after:avoid}\n"
    "h3{margin:0;font-size:15px}\n"
    "p{margin:4px 0}\n"
    "p.dim{break-after:avoid}\n"
    "small,.dim{color:var(--dim)}\n"
    "small{display:block;font-size:13px}\n"
    "b,small{unicode-bidi:isolate}\n"
    ".notice{margin:12px 0;padding:8px 12px;border-left:4px solid var(--warn);background:#fdf3dc}\n"
    ".tiles,.charts{display:grid;gap:14px;margin-top:14px}\n"
    ".tiles{grid-template-columns:repeat(4,1fr);margin-top:20px}\n"
    ".charts{grid-template-columns:1fr 1fr}\n"
    ".tile,figure,table,pre{background:#fff;border:1px solid var(--line);border-radius:8px}\n"
    ".tile{padding:12px 16px;color:inherit;text-decoration:none}\n"
    ".tile b{display:block;font-size:34px;line-height:1.15;color:var(--dim)}\n"
    ".tile.repair b,.tile.drain b{color:var(--bad)}\n"
    ".tile.watch b{color:#a66a00}\n"
    ".tile.return b{color:var(--good)}\n"
    "figure{margin:0;padding:14px 16px 10px;break-inside:avoid}\n";

static const char chart_rules[] =
    "svg{display:block;width:100%;margin-top:8px}\n"
    "svg text{font-size:12px;fill:var(--dim)}\n"
    ".grid{stroke:var(--line)}\n"
    ".read,.fit,.ahead,.limit{fill:none;stroke-width:1.6;stroke-linejoin:round}\n"
    ".read{stroke:var(--blue);stroke-linecap:round}\n"
    ".fit{stroke:var(--ink);stroke-width:1}\n"
    ".ahead{stroke:var(--ink);stroke-dasharray:5 4}\n"
    ".limit{stroke:var(--bad)}\n"
    "svg .red,.dropped{fill:var(--bad)}\n"
    ".erred{fill:var(--warn)}\n"
    ".watched{fill:#7fa6de}\n"
    ".unknown{fill:#f1f3f6}\n";

static const char table_rules[] =
    "table{width:100%;border-spacing:0}\n"
    "tbody{break-inside:avoid}\n"
    "th,td{padding:10px 12px;text-align:left;vertical-align:top}\n"
    "th{font-size:12px;font-weight:600;color:var(--dim);white-space:nowrap}\n"
    "tbody tr:first-child td{border-top:1px solid var(--line)}\n"
    "tr+tr td{padding-top:0}\n"
    ".n{text-align:right;font-variant-numeric:tabular-nums}\n"
    ".n,.word{white-space:nowrap}\n"
    ".word{width:1%}\n"
    "td[title=cable]{width:12em;min-width:12em}\n"
    ".worsening{color:var(--bad);font-weight:600}\n"
    "mark{padding:2px 9px;border-radius:10px;font-size:13px;font-weight:600;background:#e8ebef;"
    "color:var(--dim)}\n"
    "mark.repair,mark.drain{background:var(--bad);color:#fff}\n"
    "mark.watch{background:#fbe3ad;color:#6b4400}\n"
    "mark.return{background:var(--good);color:#fff}\n"
    "i{display:inline-block;width:17px;margin:0 2px 2px 0;border-radius:3px;text-align:center;"
    "font:600 12px/19px ui-monospace,monospace;white-space:pre;vertical-align:top}\n"
    ".dense i{width:8px;margin-right:1px;border-radius:2px;font-size:9px}\n"
    ".legend span{display:inline-block;margin-right:14px;font-size:13px;color:var(--dim)}\n"
    ".unwatched{box-shadow:inset 0 0 0 1px var(--line)}\n"
    ".clean{background:#dff0e6;color:var(--good)}\n"
    ".trickle{background:#fdf3dc;color:#6b4400}\n"
    ".incident{background:var(--warn);color:var(--ink)}\n"
    ".drop{background:var(--bad);color:#fff}\n"
    ".down{background:#5e1410;color:#fff}\n"
    ".recabled{background:var(--blue);color:#fff}\n"
    "pre{margin:8px 0;padding:10px 14px;font-size:13px;white-space:pre-wrap}\n"
    "table+p,pre+p{margin-top:12px}\n"
    "footer{margin-top:36px;font-size:13px;color:var(--dim)}\n";

static const char phone_and_print_rules[] =
    "@media screen and (max-width:760px){body{padding:20px 14px}h1{font-size:22px}"
    ".tiles{grid-template-columns:1fr 1fr}.charts{grid-template-columns:1fr}"
    "svg text{font-size:15px}thead{display:none}table,tbody{display:block}"
    "tbody{padding:10px 12px}tbody+tbody{border-top:1px solid var(--line)}"
    "tr{display:flex;flex-wrap:wrap;gap:4px 14px}td{padding:0;border:0!important}"
    "td:empty{display:none}.word{width:auto}.wide{flex:100%}.n+.n{flex:55%;text-align:left}"
    "tr+tr{margin-top:4px}"
    "td[title]::before{content:attr(title) ' ';color:var(--dim)}}\n"
    "@media print{body{padding:0;background:#fff;font-size:12px}small{font-size:11px}"
    "h1{font-size:21px}.dense{min-width:160px;white-space:normal}"
    "th,td{padding:6px 8px}i{width:13px;font-size:10px;line-height:15px}}\n";

void markup_style(FILE *out)
{
    fprintf(out, "<style>\n%s%s%s%s</style>\n", page_rules, chart_rules, table_rules,
            phone_and_print_rules);
}
