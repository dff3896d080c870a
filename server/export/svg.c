/* A flame graph that needs nothing else. It has no script and no style sheet, because the places
 * where it is shown, pull requests above all, strip or forbid them. */
#include <inttypes.h>
#include <zlib.h>

#include "server/export/amount.h"
#include "server/export/export.h"
#include "server/query/flame.h"

enum {
    WIDTH = 1200,
    MARGIN = 16,
    HEADING = 60,
    ROW = 18,
    LEGEND = 34,
    MAX_NODES = 3000,
    FONT_SIZE = 11
};

#define LETTER_WIDTH 6.7  /* of common monospaced fonts at that size */
#define THINNEST_ROW 0.25 /* a row with nothing wider would only add blank height */

typedef struct {
    double x, width, next_child_x;
    unsigned depth;
} Box;

static void write_text(const char *text, FILE *out) {
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    /* U+FFFE and U+FFFF are UTF-8 but not XML. */
    for (char *at = escaped; (at = strstr(at, "\xef\xbf")); at += 2)
        if ((uint8_t)at[2] >= 0xbe)
            at[2] = '\xbd';
    fputs(escaped, out);
}

static void drop_template_arguments(char *name) {
    char *to = name;
    unsigned depth = 0;
    for (const char *at = name; *at; at++) {
        bool follows_name = to > name && (g_ascii_isalnum(to[-1]) || to[-1] == '_') &&
                            !(to - name >= 8 && memcmp(to - 8, "operator", 8) == 0);
        if (*at == '<' && (depth || follows_name))
            depth++;
        else if (depth)
            depth -= *at == '>';
        else
            *to++ = *at;
    }
    *to = '\0';
}

/* A name that does not fit loses its template arguments, then its scopes, then its end. */
static char *fit_label(const char *name, long room) {
    g_autofree char *copy = g_strdup(name);
    if (g_utf8_strlen(copy, -1) > room)
        drop_template_arguments(copy);
    const char *label = copy;
    for (const char *scope; g_utf8_strlen(label, -1) > room && (scope = strstr(label, "::"));)
        label = scope + 2;
    if (g_utf8_strlen(label, -1) <= room)
        return g_strdup(label);
    return g_strdup_printf("%.*s…", (int)(g_utf8_offset_to_pointer(label, room - 1) - label),
                           label);
}

static const char *const palette[] = {"#a9c5ee", "#a5d8c2", "#cbbbe9", "#ecb6c4",
                                      "#cfd29a", "#9fd3de", "#d9bfa7"};
#define KERNEL_COLOUR "#f5b67d"
#define THREAD_COLOUR "#ccd1d9"

/* The heaviest modules get a colour each, in order of appearance. */
typedef struct {
    Name modules[G_N_ELEMENTS(palette)];
    unsigned count;
    bool has_kernel;
} Colours;

static const char *colour_of(Colours *colours, const CallTree *tree, const Call *call) {
    if (call->kind == CALL_THREAD)
        return THREAD_COLOUR;
    colours->has_kernel |= call->kind == CALL_KERNEL;
    if (call->kind == CALL_KERNEL)
        return KERNEL_COLOUR;
    if (!call->module) { /* nothing to go by, so only tell neighbours apart */
        uLong sum = crc32_z(0, (const uint8_t *)names_text(&tree->names, call->name),
                            names_size(&tree->names, call->name));
        return (const char *[]){"#a9c5ee", "#b9d2f0", "#a3cfe6", "#b7c1ee"}[sum % 4];
    }
    unsigned place = 0;
    while (place < colours->count && colours->modules[place] != call->module)
        place++;
    if (place == G_N_ELEMENTS(palette))
        return "#d8d3cb";
    colours->modules[place] = call->module;
    colours->count = MAX(colours->count, place + 1);
    return palette[place];
}

static void write_box(const Flame *flame, uint32_t index, const Box *box, Colours *colours,
                      FILE *out) {
    const CallTree *tree = flame->tree;
    uint32_t node = flame->nodes.at[index].node;
    const Call *call = &tree->calls.at[tree->nodes.at[node].call];
    const Branch *branch = &flame->branches[node];
    const char *name = node == ROOT ? "all" : call_tree_name(tree, node);
    unsigned y = HEADING + box->depth * ROW;
    fputs("<g><title>", out);
    write_text(name, out);
    fprintf(
        out,
        "\n%.1f%%, %s, %s samples</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" "
        "fill=\"%s\"%s%s/>",
        100 * box->width / (WIDTH - 2 * MARGIN), amount_of(branch->total, tree->coverage.unit).text,
        amount_of(branch->total_samples, NULL).text, box->x, y,
        box->width > 2 ? box->width - 0.75 : box->width, ROW - 1, colour_of(colours, tree, call),
        call->inlined ? " fill-opacity=\".6\"" : "", box->width > 6 ? " rx=\"2\"" : "");
    long room = (long)((box->width - 7) / LETTER_WIDTH);
    if (room >= 3) {
        g_autofree char *label = fit_label(name, room);
        fprintf(out, "<text x=\"%.2f\" y=\"%u\">", box->x + 4, y + ROW - 6);
        write_text(label, out);
        fputs("</text>", out);
    }
    fputs("</g>\n", out);
}

/* Gives the number of rows that are worth their height. */
static unsigned lay_out(const Flame *flame, Box *boxes) {
    uint64_t total = flame->branches[ROOT].total;
    double scale = total ? (WIDTH - 2.0 * MARGIN) / (double)total : 0;
    unsigned rows = 1;
    boxes[0] = (Box){MARGIN, WIDTH - 2 * MARGIN, MARGIN, 0};
    for (uint32_t i = 1; i < flame->nodes.count; i++) {
        Box *parent = &boxes[flame->nodes.at[i].parent];
        double width = (double)flame->branches[flame->nodes.at[i].node].total * scale;
        boxes[i] = (Box){parent->next_child_x, width, parent->next_child_x, parent->depth + 1};
        parent->next_child_x += width;
        if (width >= THINNEST_ROW)
            rows = MAX(rows, boxes[i].depth + 1);
    }
    return rows;
}

static void write_key(const char *colour, const char *name, double *x, unsigned y, FILE *out) {
    g_autofree char *label = fit_label(name, 18);
    fprintf(out,
            "<rect x=\"%.0f\" y=\"%u\" width=\"10\" height=\"10\" rx=\"2\" fill=\"%s\"/><text "
            "x=\"%.0f\" y=\"%u\" fill=\"#57606a\">",
            *x, y - 9, colour, *x + 14, y);
    write_text(label, out);
    fputs("</text>\n", out);
    *x += 28 + LETTER_WIDTH * (double)g_utf8_strlen(label, -1);
}

static void write_heading(const Export *export, FILE *out) {
    const Coverage *coverage = &export->flame->tree->coverage;
    g_autofree char *title = fit_label(export->title, 110);
    fprintf(out,
            "<g font-family=\"system-ui, -apple-system, 'Segoe UI', sans-serif\"><text x=\"%d\" "
            "y=\"28\" font-size=\"16\" font-weight=\"600\">",
            MARGIN);
    write_text(title, out);
    fprintf(out, "</text><text x=\"%d\" y=\"47\" font-size=\"12\" fill=\"#57606a\">", MARGIN);
    write_text(coverage->event ? coverage->event : "", out);
    if (coverage->weight != coverage->samples)
        fprintf(out, " · %s", amount_of(coverage->weight, coverage->unit).text);
    fprintf(out, " · %s samples</text></g>\n", amount_of(coverage->samples, NULL).text);
}

static bool write_image(const Export *export, FILE *out, G_GNUC_UNUSED GError **error) {
    const Flame *flame = export->flame;
    g_autofree Box *boxes = g_new0(Box, flame->nodes.count);
    unsigned height = HEADING + lay_out(flame, boxes) * ROW + LEGEND;
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d "
            "%u\" fill=\"#1b2027\""
            " font-family=\"ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace\" "
            "font-size=\"%d\">\n"
            "<rect x=\".5\" y=\".5\" width=\"%d\" height=\"%u\" rx=\"6\" fill=\"#fff\" "
            "stroke=\"#d0d7de\"/>\n",
            WIDTH, height, WIDTH, height, FONT_SIZE, WIDTH - 1, height - 1);
    write_heading(export, out);
    Colours colours = {0};
    for (uint32_t i = 0; i < flame->nodes.count; i++)
        write_box(flame, i, &boxes[i], &colours, out);
    double x = MARGIN;
    for (unsigned i = 0; i < colours.count; i++)
        write_key(palette[i], names_text(&flame->tree->names, colours.modules[i]), &x, height - 12,
                  out);
    if (colours.has_kernel)
        write_key(KERNEL_COLOUR, "kernel", &x, height - 12, out);
    fputs("</svg>\n", out);
    return true;
}

static bool prepare(Export *export, GError **error) {
    export->flame =
        flame_build(export->selection, export->query, (FlameView){.max_nodes = MAX_NODES}, error);
    return export->flame != NULL;
}

const ExportFormat svg_export = {"svg", "image/svg+xml", "svg", .prepare = prepare,
                                 .write = write_image};
