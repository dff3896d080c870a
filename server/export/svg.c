/* A flame graph that needs nothing else. It has no script and no style sheet, because the places
 * where it is shown, pull requests above all, strip or forbid them. */
#include <zlib.h>

#include "server/export/amount.h"
#include "server/export/format.h"
#include "server/export/label.h"
#include "server/query/flame.h"

enum {
    WIDTH = 840, /* about a pull request's, so that the text is not scaled down */
    MARGIN = 14,
    GRAPH_WIDTH = WIDTH - 2 * MARGIN,
    HEADING = 58,
    ROW = 17,
    LEGEND = 34,
    FONT_SIZE = 11,
    PADDING = 3,
    SHORTEST_LABEL = 4,
    MAX_NODES = 3000,

    /* Thin towers would make the image mostly blank, so they fade out below the last label. */
    ROWS_ALWAYS_SHOWN = 24,
    MAX_ROWS = 128,
    FADING_ROWS = 3,
};

#define LETTER_WIDTH 6.65 /* of common monospaced fonts at that size */
#define MUTED "#57606a"
#define KERNEL_COLOUR "#f5b67d"
#define THREAD_COLOUR "#d5d9e0"
#define OTHER_COLOUR "#dcd3c5"

static const char *const module_colours[] = {"#a9c5ee", "#a5d8c2", "#c5b3e8", "#ecb6c4", "#d3d596"};

typedef struct {
    double x, width, next_child_x;
    unsigned depth;
} Box;

typedef struct {
    const Flame *flame;
    FILE *out;
    Box *boxes;
    unsigned rows, shown_rows;

    /* For the legend. Boxes come heaviest first, and so do the modules that get a colour. */
    Name modules[G_N_ELEMENTS(module_colours)];
    unsigned module_count;
    bool has_other, has_kernel, has_inlined;
    double legend_x;
    unsigned legend_y;
} Image;

static void write_text(const char *text, FILE *out) {
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    /* U+FFFE and U+FFFF are UTF-8 but not XML. */
    for (char *at = escaped; (at = strstr(at, "\xef\xbf")); at += 2)
        if ((uint8_t)at[2] >= 0xbe)
            at[2] = '\xbd';
    fputs(escaped, out);
}

static long room_in(const Box *box) {
    return (long)((box->width - 2 * PADDING) / LETTER_WIDTH);
}

static void lay_out(Image *self) {
    const Flame *flame = self->flame;
    uint64_t total = flame->branches[ROOT].total;
    double scale = total ? GRAPH_WIDTH / (double)total : 0;
    unsigned wanted = ROWS_ALWAYS_SHOWN;
    self->rows = 1;
    self->boxes[0] = (Box){MARGIN, GRAPH_WIDTH, MARGIN, 0};
    for (uint32_t i = 1; i < flame->nodes.count; i++) {
        Box *box = &self->boxes[i], *parent = &self->boxes[flame->nodes.at[i].parent];
        double width = (double)flame->branches[flame->nodes.at[i].node].total * scale;
        *box = (Box){parent->next_child_x, width, parent->next_child_x, parent->depth + 1};
        parent->next_child_x += width;
        if (width > 0)
            self->rows = MAX(self->rows, box->depth + 1);
        if (room_in(box) >= SHORTEST_LABEL)
            wanted = MAX(wanted, box->depth + 1 + FADING_ROWS);
    }
    self->shown_rows = MIN(self->rows, MIN(wanted, MAX_ROWS));
}

static const char *colour_of(Image *self, const Call *call) {
    static const char *const blues[] = {"#a9c5ee", "#bdd5f2", "#a3cfe6", "#b7c1ee"};
    const Names *names = &self->flame->tree->names;
    self->has_inlined |= call->inlined;
    self->has_kernel |= call->kind == CALL_KERNEL;
    if (call->kind == CALL_THREAD || call->kind == CALL_KERNEL)
        return call->kind == CALL_THREAD ? THREAD_COLOUR : KERNEL_COLOUR;
    if (!call->module && call->unnamed)
        return THREAD_COLOUR;
    if (!call->module) { /* with no module to colour by, only tell neighbours apart */
        const uint8_t *name = (const uint8_t *)names_text(names, call->name);
        return blues[crc32_z(0, name, names_size(names, call->name)) % G_N_ELEMENTS(blues)];
    }
    unsigned place = 0;
    while (place < self->module_count && self->modules[place] != call->module)
        place++;
    if (place == G_N_ELEMENTS(module_colours)) {
        self->has_other = true;
        return OTHER_COLOUR;
    }
    self->modules[place] = call->module;
    self->module_count = MAX(self->module_count, place + 1);
    return module_colours[place];
}

/* An <img> has no tooltips, so a box shows its share if that fits and is not its parent's. */
static void write_label(const char *name, const Box *box, const Box *parent, FILE *out) {
    unsigned baseline = box->depth * ROW + ROW - 5;
    g_autofree char *label = label_for_function(name, room_in(box));
    fprintf(out, "<text x=\"%.1f\" y=\"%u\">", box->x + PADDING, baseline);
    write_text(label, out);
    fputs("</text>", out);
    if (room_in(box) - label_width(label) >= 5 && parent->width - box->width > GRAPH_WIDTH / 100.0)
        fprintf(out, "<text x=\"%.1f\" y=\"%u\" text-anchor=\"end\" fill=\"#424a53\">%.0f%%</text>",
                box->x + box->width - PADDING - 1, baseline, 100 * box->width / GRAPH_WIDTH);
}

static void write_box(Image *self, uint32_t index) {
    const CallTree *tree = self->flame->tree;
    FlameNode place = self->flame->nodes.at[index];
    const Call *call = &tree->calls.at[tree->nodes.at[place.node].call];
    const Branch *branch = &self->flame->branches[place.node];
    const Box *box = &self->boxes[index];
    const char *name = place.node == ROOT ? "all" : call_tree_name(tree, place.node);
    FILE *out = self->out;
    fputs("<g><title>", out);
    write_text(name, out);
    fprintf(out, "\n%.1f%%, %s</title>", 100 * box->width / GRAPH_WIDTH,
            amount_of(branch->total, tree->coverage.unit).text);
    fprintf(out, "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"%s\"%s%s/>", box->x,
            box->depth * ROW, box->width > 2 ? box->width - 0.75 : box->width, ROW - 1,
            colour_of(self, call), call->inlined ? " fill-opacity=\".55\"" : "",
            box->width > 6 ? " rx=\"2\"" : "");
    if (room_in(box) >= SHORTEST_LABEL)
        write_label(name, box, &self->boxes[place.parent], out);
    fputs("</g>\n", out);
}

/* The inner <svg> clips the rows that are not shown. */
static void write_graph(Image *self) {
    fprintf(self->out, "<svg y=\"%d\" width=\"%d\" height=\"%u\">\n", HEADING, WIDTH,
            self->shown_rows * ROW);
    for (uint32_t i = 0; i < self->flame->nodes.count; i++)
        write_box(self, i);
    if (self->shown_rows < self->rows)
        fprintf(self->out,
                "<linearGradient id=\"fade\" x2=\"0\" y2=\"1\">"
                "<stop stop-color=\"#fff\" stop-opacity=\"0\"/>"
                "<stop offset=\"1\" stop-color=\"#fff\"/></linearGradient>"
                "<rect x=\"%d\" y=\"%u\" width=\"%d\" height=\"%d\" fill=\"url(#fade)\" "
                "pointer-events=\"none\"/>\n",
                MARGIN, (self->shown_rows - FADING_ROWS) * ROW, GRAPH_WIDTH, FADING_ROWS * ROW);
    fputs("</svg>\n", self->out);
}

static void write_key(Image *self, const char *colour, const char *name) {
    const char *suffix = strstr(name, ".so");
    g_autofree char *stem = g_strndup(name, suffix ? (size_t)(suffix - name) : strlen(name));
    g_autofree char *label = label_cut(stem, 13);
    unsigned y = self->legend_y;
    fprintf(self->out,
            "<rect x=\"%.0f\" y=\"%u\" width=\"10\" height=\"10\" rx=\"2\" fill=\"%s\"/>"
            "<text x=\"%.0f\" y=\"%u\" fill=\"" MUTED "\">",
            self->legend_x, y - 9, colour, self->legend_x + 14, y);
    write_text(label, self->out);
    fputs("</text>\n", self->out);
    self->legend_x += 25 + LETTER_WIDTH * (double)label_width(label);
}

static void write_legend(Image *self) {
    self->legend_x = MARGIN;
    self->legend_y = HEADING + self->shown_rows * ROW + LEGEND - 13;
    for (unsigned i = 0; i < self->module_count; i++)
        write_key(self, module_colours[i], names_text(&self->flame->tree->names, self->modules[i]));
    if (self->has_other)
        write_key(self, OTHER_COLOUR, "other");
    if (self->has_kernel)
        write_key(self, KERNEL_COLOUR, "kernel");
    if (self->has_inlined)
        fprintf(self->out,
                "<text x=\"%d\" y=\"%u\" text-anchor=\"end\" fill=\"" MUTED
                "\">pale: inlined</text>\n",
                WIDTH - MARGIN, self->legend_y);
}

static void write_heading(const Image *self, const char *name) {
    g_autofree char *title = label_cut(name, 76);
    g_autofree char *coverage = describe_coverage(&self->flame->tree->coverage);
    g_autofree char *summary = label_cut(coverage, 90);
    FILE *out = self->out;
    fprintf(out,
            "<g font-family=\"system-ui, -apple-system, 'Segoe UI', sans-serif\" font-size=\"12\" "
            "fill=\"" MUTED "\"><text x=\"%d\" y=\"27\" font-size=\"15\" font-weight=\"600\" "
            "fill=\"#1b2027\">",
            MARGIN);
    write_text(title, out);
    fprintf(out, "</text><text x=\"%d\" y=\"46\">", MARGIN);
    write_text(summary, out);
    fputs("</text>", out);
    if (self->shown_rows < self->rows)
        fprintf(out, "<text x=\"%d\" y=\"46\" text-anchor=\"end\">top %u of %u rows</text>",
                WIDTH - MARGIN, self->shown_rows, self->rows);
    fputs("</g>\n", out);
}

static bool write_image(const Export *export, FILE *out, G_GNUC_UNUSED GError **error) {
    g_autofree Box *boxes = g_new0(Box, export->flame->nodes.count);
    Image self = {.flame = export->flame, .out = out, .boxes = boxes};
    lay_out(&self);
    unsigned height = HEADING + self.shown_rows * ROW + LEGEND;
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
            "viewBox=\"0 0 %d %u\" fill=\"#1b2027\" font-size=\"%d\" "
            "font-family=\"ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace\">\n"
            "<rect x=\".5\" y=\".5\" width=\"%d\" height=\"%u\" rx=\"6\" fill=\"#fff\" "
            "stroke=\"#d0d7de\"/>\n",
            WIDTH, height, WIDTH, height, FONT_SIZE, WIDTH - 1, height - 1);
    write_heading(&self, export->title);
    write_graph(&self);
    write_legend(&self);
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
