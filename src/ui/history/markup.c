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

struct text markup_date(micros wall, const char *format)
{
    struct text text = {0};
    struct tm parts;
    if (localtime_r(&(time_t){wall / SECOND}, &parts))
        text.length = strftime(text.s, sizeof text.s, format, &parts);
    return text;
}

/* A colour always comes with a word or a symbol, so the page also prints in black and white. */
static const char *const rules[] = {
    ":root{--ink:#1b2430;--dim:#5b6675;--line:#dde2e9;--bad:#bf2f28;--warn:#e9a426;"
    "--good:#1f7a4d;--blue:#2762b8}",
    "*{box-sizing:border-box;-webkit-print-color-adjust:exact;print-color-adjust:exact}",
    "body{margin:0 auto;padding:36px 24px;max-width:1120px;background:#f6f7f9;color:var(--ink);"
    "font:15px/1.45 system-ui,-apple-system,'Segoe UI',Roboto,Helvetica,Arial,sans-serif;"
    "overflow-wrap:anywhere}",
    "h1{margin:4px 0;font-size:27px;line-height:1.25}",
    "h2{margin:36px 0 10px;font-size:20px;break-after:avoid}",
    "h3{margin:0;font-size:15px}",
    "p{margin:4px 0}",
    "p.dim{break-after:avoid}",
    "small,.dim{color:var(--dim)}",
    "small{display:block;font-size:13px}",
    "b,small{unicode-bidi:isolate}",
    ".notice{margin:12px 0;padding:8px 12px;border-left:4px solid var(--warn);background:#fdf3dc}",
    ".tiles,.charts{display:grid;gap:14px;margin-top:14px}",
    ".tiles{grid-template-columns:repeat(4,1fr);margin-top:20px}",
    ".charts{grid-template-columns:1fr 1fr}",
    ".tile,figure,table,pre{background:#fff;border:1px solid var(--line);border-radius:8px}",
    ".tile{padding:12px 16px;color:inherit;text-decoration:none}",
    ".tile b{display:block;font-size:34px;line-height:1.15;color:var(--dim)}",
    ".tile.repair b,.tile.drain b{color:var(--bad)}",
    ".tile.watch b{color:#a66a00}",
    ".tile.return b{color:var(--good)}",
    "figure{margin:0;padding:14px 16px 10px;break-inside:avoid}",
    "svg{display:block;width:100%;margin-top:8px}",
    "svg text{font-size:12px;fill:var(--dim)}",
    ".grid{stroke:var(--line)}",
    ".read,.fit,.ahead,.limit{fill:none;stroke-width:1.6;stroke-linejoin:round}",
    ".read{stroke:var(--blue);stroke-linecap:round}",
    ".fit{stroke:var(--ink);stroke-width:1}",
    ".ahead{stroke:var(--ink);stroke-dasharray:5 4}",
    ".limit{stroke:var(--bad)}",
    "svg .red,.dropped{fill:var(--bad)}",
    ".erred{fill:var(--warn)}",
    ".watched{fill:#7fa6de}",
    ".unknown{fill:#f1f3f6}",
    "table{width:100%;border-spacing:0}",
    "tbody{break-inside:avoid}",
    "th,td{padding:10px 12px;text-align:left;vertical-align:top}",
    "th{font-size:12px;font-weight:600;color:var(--dim);white-space:nowrap}",
    "tbody tr:first-child td{border-top:1px solid var(--line)}",
    "tr+tr td{padding-top:0}",
    ".n{text-align:right;font-variant-numeric:tabular-nums}",
    ".n,.word{white-space:nowrap}",
    ".word{width:1%}",
    "td[title=cable]{min-width:12em}",
    ".worsening{color:var(--bad);font-weight:600}",
    "mark{padding:2px 9px;border-radius:10px;font-size:13px;font-weight:600;background:#e8ebef;"
    "color:var(--dim)}",
    "mark.repair,mark.drain{background:var(--bad);color:#fff}",
    "mark.watch{background:#fbe3ad;color:#6b4400}",
    "mark.return{background:var(--good);color:#fff}",
    "i{display:inline-block;width:17px;margin:0 2px 2px 0;border-radius:3px;text-align:center;"
    "font:600 12px/19px ui-monospace,monospace;white-space:pre;vertical-align:top}",
    ".dense i{width:8px;margin-right:1px;border-radius:2px;font-size:9px}",
    ".legend span{display:inline-block;margin-right:14px;font-size:13px;color:var(--dim)}",
    ".unwatched{box-shadow:inset 0 0 0 1px var(--line)}",
    ".clean{background:#dff0e6;color:var(--good)}",
    ".trickle{background:#fdf3dc;color:#6b4400}",
    ".incident{background:var(--warn);color:var(--ink)}",
    ".drop{background:var(--bad);color:#fff}",
    ".down{background:#5e1410;color:#fff}",
    ".recabled{background:var(--blue);color:#fff}",
    "pre{margin:8px 0;padding:10px 14px;font-size:13px;white-space:pre-wrap}",
    "table+p,pre+p{margin-top:12px}",
    "footer{margin-top:36px;font-size:13px;color:var(--dim)}",
    "@media screen and (max-width:760px){body{padding:20px 14px}h1{font-size:22px}"
    ".tiles{grid-template-columns:1fr 1fr}.charts{grid-template-columns:1fr}"
    "svg text{font-size:15px}thead{display:none}table,tbody{display:block}"
    "tbody{padding:10px 12px}tbody+tbody{border-top:1px solid var(--line)}"
    "tr{display:flex;flex-wrap:wrap;gap:4px 14px}td{padding:0;border:0!important}"
    "td:empty{display:none}.word{width:auto}.wide{flex:100%}.n+.n{flex:55%;text-align:left}"
    "tr+tr{margin-top:4px}"
    "td[title]::before{content:attr(title) ' ';color:var(--dim)}}",
    "@media print{body{padding:0;background:#fff;font-size:12px}small{font-size:11px}"
    "h1{font-size:21px}.dense{min-width:160px;white-space:normal}"
    "th,td{padding:6px 8px}i{width:13px;font-size:10px;line-height:15px}}",
};

void markup_style(FILE *out)
{
    fputs("<style>\n", out);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        fprintf(out, "%s\n", rules[i]);
    fputs("</style>\n", out);
}
