#include "server/export/top_table.h"

#include <inttypes.h>

#include "server/export/amount.h"
#include "server/export/format.h"

static uint32_t row_count(TopTable table) {
    return table.limit ? MIN(table.limit, table.top->rows.count) : table.top->rows.count;
}

/* Empty where there is nothing to divide by. */
static Amount ratio_of(const TopRow *row, int digits) {
    Amount ratio = {0};
    if (row->divisor && row->divisor->self)
        g_snprintf(ratio.text, sizeof ratio.text, "%.*g", digits,
                   (double)row->self / (double)row->divisor->self);
    return ratio;
}

/* printf pads by bytes, and "µs" has one more than it shows. */
static void write_padded(const char *text, int width, FILE *out) {
    fprintf(out, "%*s%s  ", (int)MAX(0, width - g_utf8_strlen(text, -1)), "", text);
}

/* Room for a heading, for any time or size, and for `most` as a count. */
static int column_width(uint64_t most, const char *unit) {
    return (int)MAX(strlen("59.9 min"), strlen(amount_of(most, unit).text));
}

static void write_share(uint64_t value, const Coverage *coverage, int width, FILE *out) {
    fprintf(out, "%5.1f%%  ",
            coverage->weight ? 100.0 * (double)value / (double)coverage->weight : 0);
    write_padded(amount_of(value, coverage->unit).text, width, out);
}

void top_write_text(TopTable table, FILE *out) {
    const Coverage *coverage = &table.top->coverage;
    g_autofree char *summary = describe_coverage(coverage);
    int weights = column_width(coverage->weight, coverage->unit);
    int counts = column_width(coverage->samples, NULL);
    fprintf(out, "%s\n\n self%%  %*s  total%%  %*s  %*s  %s%sname\n", summary, weights, "self",
            weights, "total", counts, "samples", coverage->has_memory ? "       latency  " : "",
            table.divisor ? "    ratio  " : "");
    for (uint32_t i = 0; i < row_count(table); i++) {
        const TopRow *row = &table.top->rows.at[i];
        write_share(row->self, coverage, weights, out);
        write_share(row->total, coverage, weights, out);
        write_padded(amount_of(row->samples, NULL).text, counts, out);
        if (coverage->has_memory)
            fprintf(out, "%14s  ", amount_of(row->latency, NULL).text);
        if (table.divisor)
            fprintf(out, "%9s  ", ratio_of(row, 3).text);
        fprintf(out, row->module && *row->module ? "%s  (%s)\n" : "%s\n",
                *row->name ? row->name : "[none]", row->module);
    }
}

/* A spreadsheet would run a cell that starts like a formula. */
static void write_cell(const char *text, FILE *out) {
    bool quoted = strpbrk(text, ",;\"") != NULL;
    fputs(quoted ? "\"" : "", out);
    fputs(strspn(text + strspn(text, " "), "=+-@") ? "'" : "", out);
    for (const char *at = text; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputs(quoted ? "\"" : "", out);
}

void top_write_csv(TopTable table, FILE *out) {
    const Top *top = table.top;
    fprintf(out, "name%s,samples,self,total%s%s\r\n", top->has_modules ? ",module" : "",
            top->coverage.has_memory ? ",latency" : "", table.divisor ? ",ratio" : "");
    for (uint32_t i = 0; i < row_count(table); i++) {
        const TopRow *row = &top->rows.at[i];
        write_cell(row->name, out);
        if (top->has_modules) {
            fputc(',', out);
            write_cell(row->module, out);
        }
        fprintf(out, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64, row->samples, row->self, row->total);
        if (top->coverage.has_memory)
            fprintf(out, ",%" PRIu64, row->latency);
        if (table.divisor)
            fprintf(out, ",%s", ratio_of(row, 15).text);
        fputs("\r\n", out);
    }
}

static bool prepare(Export *export, GError **error) {
    export->top = top_build(export->selection, export->query, "function", error);
    return export->top != NULL;
}

static bool write_text(const Export *export, FILE *out, G_GNUC_UNUSED GError **error) {
    top_write_text((TopTable){.top = export->top}, out);
    return true;
}

static bool write_csv(const Export *export, FILE *out, G_GNUC_UNUSED GError **error) {
    top_write_csv((TopTable){.top = export->top}, out);
    return true;
}

const ExportFormat top_text_export = {"text", "text/plain; charset=utf-8", "txt",
                                      .prepare = prepare, .write = write_text};
const ExportFormat top_csv_export = {"csv", "text/csv; charset=utf-8", "csv", .prepare = prepare,
                                     .write = write_csv};
