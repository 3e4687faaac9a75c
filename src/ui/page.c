#include "ui/page.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { PRINTED_RULE = 100, TERM_WIDTH = 16 };

struct glyph {
    size_t bytes;
    int width;
    bool shown; /* else a '?' stands for it */
};

static struct glyph next_glyph(const struct page *page, const char *text)
{
    if ((unsigned char)*text < 0x80)
        return (struct glyph){1, 1, *text >= ' ' && *text != 0x7F};
    size_t bytes = 1;
    while ((text[bytes] & 0xC0) == 0x80)
        bytes++;
    wchar_t character;
    mbstate_t state = {0};
    int width = page->unicode && mbrtowc(&character, text, bytes, &state) == bytes
                    ? wcwidth(character)
                    : -1;
    return (struct glyph){bytes, width < 0 ? 1 : width, width >= 0};
}

static int width_of(const struct page *page, const char *text, const char *end)
{
    int width = 0;
    while (text < end) {
        struct glyph glyph = next_glyph(page, text);
        width += glyph.width;
        text += glyph.bytes;
    }
    return width;
}

int page_text_width(const struct page *page, const char *text)
{
    return width_of(page, text, text + strlen(text));
}

struct page page_like(const struct page *model, int width)
{
    return (struct page){.width = width, .unicode = model->unicode};
}

void page_release(struct page *page)
{
    page_set_height(page, 0);
    free(page->lines.items);
    *page = page_like(page, page->width);
}

void page_set_height(struct page *page, size_t height)
{
    while (page->lines.count < height)
        page_line(page);
    while (page->lines.count > height) {
        struct line *line = &page->lines.items[--page->lines.count];
        free(line->bytes.items);
        free(line->spans.items);
        free(line->click_areas.items);
    }
}

struct line *page_line(struct page *page)
{
    VECTOR_ADD(&page->lines, (struct line){0});
    return &page->lines.items[page->lines.count - 1];
}

static struct line *last_line(struct page *page)
{
    return page->lines.count ? &page->lines.items[page->lines.count - 1] : page_line(page);
}

int page_column(const struct page *page)
{
    return page->lines.count ? page->lines.items[page->lines.count - 1].width : 0;
}

int page_room(const struct page *page)
{
    return page->width - page_column(page);
}

void page_click_area(struct page *page, int from, enum click_area_kind kind, size_t value)
{
    struct line *line = last_line(page);
    VECTOR_ADD(&line->click_areas, (struct click_area){from, line->width, kind, value});
}

const struct click_area *page_click_area_at(const struct page *page, int line, int column)
{
    if (line < 0 || (size_t)line >= page->lines.count)
        return NULL;
    FOR_EACH (area, &page->lines.items[line].click_areas)
        if (column >= area->from && column < area->to)
            return area;
    return NULL;
}

/* Adds what fits of the text up to `end` in `room` columns, and returns where it stopped. */
static const char *put_part(struct page *page, enum style style, const char *text, const char *end,
                            int room)
{
    struct line *line = last_line(page);
    int limit = MIN(page->width, line->width + room);
    while (text < end) {
        struct glyph glyph = next_glyph(page, text);
        size_t size = glyph.shown ? glyph.bytes : 1;
        if (line->width + glyph.width > limit)
            break;
        VECTOR_RESERVE(&line->bytes, line->bytes.count + size + 1);
        memcpy(line->bytes.items + line->bytes.count, glyph.shown ? text : "?", size);
        line->bytes.count += size;
        line->bytes.items[line->bytes.count] = '\0';
        line->width += glyph.width;
        text += glyph.bytes;
    }
    if (line->spans.count && line->spans.items[line->spans.count - 1].style == style)
        line->spans.count--;
    VECTOR_ADD(&line->spans, (struct span){style, line->bytes.count});
    return text;
}

static void put(struct page *page, enum style style, const char *text, int room)
{
    put_part(page, style, text, text + strlen(text), room);
}

void page_put(struct page *page, enum style style, const char *format, ...)
{
    struct text text = text_of("%s", "");
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&text, format, arguments);
    va_end(arguments);
    put(page, style, text.s, page->width);
}

static void fill(struct page *page, enum style style, const char *glyph, int column)
{
    for (int left = MIN(column, page->width) - last_line(page)->width; left > 0; left--)
        put(page, style, glyph, 1);
}

void page_pad(struct page *page, int column)
{
    fill(page, STYLE_PLAIN, " ", column);
}

/* Text is cut at a blank, and never between a number and its unit, since either would mislead. */
static const char *end_of_whole_words(const struct page *page, const char *text, int room)
{
    const char *end = text + strlen(text);
    for (const char *word = text, *blank; (blank = strchr(word + 1, ' ')); word = blank + 1) {
        int width = width_of(page, text, blank);
        bool ends_clause = strchr(",:;.", blank[-1]);
        if (width <= room && width >= room / 2 && (ends_clause || !isdigit((unsigned char)*word)))
            end = blank - ends_clause;
        if (!blank[1])
            break;
    }
    return end;
}

/* Returns the port's number or the GUID's digits that end a label, if they are to be kept. */
static const char *label_tail(const char *label, int width)
{
    const char *number = strrchr(label, '/'), *digits = strrchr(label, '#');
    if (digits && (int)strlen(digits) < width - 2)
        return digits;
    return number && strlen(number) <= 4 && width > 6 ? number : "";
}

static const char *ellipsis(const struct page *page)
{
    return page->unicode ? "…" : "~";
}

void page_cell(struct page *page, enum style style, int width, enum align align, const char *text)
{
    int end = last_line(page)->width + width, needed = page_text_width(page, text);
    if (needed <= width) {
        if (align == ALIGN_RIGHT)
            fill(page, style, " ", end - needed);
        put(page, style, text, width);
    } else if (width > 0 && align == ALIGN_PORT) {
        const char *tail = label_tail(text, width);
        int kept = page_text_width(page, tail);
        put(page, style, text, width - 1 - kept);
        put(page, style, ellipsis(page), 1);
        put(page, style, tail, kept);
    } else if (width > 0) {
        put_part(page, style, text, end_of_whole_words(page, text, width - 1), width - 1);
        put(page, style, ellipsis(page), 1);
    }
    fill(page, style, " ", end);
}

void page_wrap(struct page *page, enum style style, const char *text)
{
    int indent = MIN(last_line(page)->width, page->width / 2);
    int selected = last_line(page)->selected;
    for (bool fresh = true; *text && page->width > 2; text += strspn(text, " ")) {
        const char *end = text + strcspn(text, " ");
        if (!fresh && 1 + width_of(page, text, end) > page_room(page)) {
            page_line(page)->selected = selected;
            page_pad(page, indent);
        } else if (!fresh) {
            put(page, style, " ", 1);
        }
        text = put_part(page, style, text, end, page->width);
        fresh = false;
    }
}

void page_paragraph(struct page *page, int indent, enum style style, const char *text)
{
    page_line(page);
    page_pad(page, indent);
    page_wrap(page, style, text);
}

void page_definition(struct page *page, const char *term, const char *meaning)
{
    page_line(page);
    page_pad(page, 1);
    page_cell(page, STYLE_ACCENT, TERM_WIDTH, ALIGN_LEFT, term);
    page_wrap(page, STYLE_PLAIN, meaning);
}

void page_cut(struct page *page, size_t height)
{
    if (page->lines.count <= height)
        return;
    page_set_height(page, height);
    if (!height)
        return;
    struct line *line = last_line(page);
    while (line->bytes.count && page_room(page) < 2) {
        const char *blank = memrchr(line->bytes.items, ' ', line->bytes.count);
        line->bytes.count = blank ? (size_t)(blank - line->bytes.items) : 0;
        line->bytes.items[line->bytes.count] = '\0';
        line->width = page_text_width(page, line->bytes.items);
    }
    FOR_EACH (span, &line->spans)
        span->end = MIN(span->end, line->bytes.count);
    page_put(page, STYLE_DIM, " %s", ellipsis(page));
}

void page_rule(struct page *page, const char *title)
{
    const char *dash = page->unicode ? "─" : "-";
    page_line(page);
    fill(page, STYLE_DIM, dash, 2);
    if (*title)
        page_put(page, STYLE_STRONG, " %s ", title);
    fill(page, STYLE_DIM, dash, page->width == UNBOUNDED_WIDTH ? PRINTED_RULE : page->width);
}

static void copy_line(struct page *page, const struct line *line)
{
    struct line *copy = last_line(page);
    size_t start = 0;
    FOR_EACH (area, &line->click_areas)
        VECTOR_ADD(&copy->click_areas,
                   (struct click_area){copy->width + area->from, copy->width + area->to, area->kind,
                                       area->value});
    copy->selected = MAX(copy->selected, line->selected ? copy->width + line->selected : 0);
    FOR_EACH (span, &line->spans) {
        char *text = allocate(span->end - start + 1, 1);
        if (span->end > start)
            memcpy(text, line->bytes.items + start, span->end - start);
        put(page, span->style, text, page->width);
        free(text);
        start = span->end;
    }
}

void page_append(struct page *page, const struct page *from, size_t first, size_t count)
{
    for (size_t i = first; i < from->lines.count && i - first < count; i++) {
        page_line(page);
        copy_line(page, &from->lines.items[i]);
    }
}

void page_beside(struct page *page, const struct page *left, const struct page *right)
{
    for (size_t i = 0; i < MAX(left->lines.count, right->lines.count); i++) {
        page_line(page);
        if (i < left->lines.count)
            copy_line(page, &left->lines.items[i]);
        page_pad(page, page->width - right->width);
        if (i < right->lines.count)
            copy_line(page, &right->lines.items[i]);
    }
}

void page_print(const struct page *page, FILE *out)
{
    FOR_EACH (line, &page->lines) {
        size_t length = line->bytes.count;
        while (length && line->bytes.items[length - 1] == ' ')
            length--;
        if (length)
            fwrite(line->bytes.items, 1, length, out);
        fputc('\n', out);
    }
}
