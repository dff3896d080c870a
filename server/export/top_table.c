#include "server/export/top_table.h"

#include <inttypes.h>

#include "server/export/amount.h"
#include "server/export/export.h"

static uint32_t row_count(TopTable table) {
    return table.limit ? MIN(table.limit, table.top->rows.count) : table.top->rows.count;
}

static bool ratio_of(const TopRow *row, double *ratio) {
    bool defined = row->divisor && row->divisor->self;
    *ratio = defined ? (double)row->self / (double)row->divisor->self : 0;
    return defined;
}

/* printf pads by bytes, and "µs" has one more than it shows. */
static void write_amount(uint64_t value, const char *unit, FILE *out) {
    enum {
        COLUMN_WIDTH = 14
    };
    Amount amount = amount_of(value, unit);
    fprintf(out, " %*s%s", (int)MAX(0, COLUMN_WIDTH - g_utf8_strlen(amount.text, -1)), "",
            amount.text);
}

static void write_share(uint64_t value, const Coverage *coverage, FILE *out) {
    fprintf(out, "%7.1f%%",
            coverage->weight ? 100.0 * (double)value / (double)coverage->weight : 0);
    write_amount(value, coverage->unit, out);
}

void top_write_text(TopTable table, FILE *out) {
    const Coverage *coverage = &table.top->coverage;
    fprintf(out, "%s: %s in %s samples", coverage->event ? coverage->event : "no event",
            amount_of(coverage->weight, coverage->unit).text,
            amount_of(coverage->samples, NULL).text);
    if (coverage->profiles != 1)
        fprintf(out, " of %s profiles", amount_of(coverage->profiles, NULL).text);
    fprintf(out, "\n\n%8s%15s%8s%15s%15s", "self%", "self", "total%", "total", "samples");
    fprintf(out, "%s%s  name\n", coverage->has_memory ? "        latency" : "",
            table.divisor ? "     ratio" : "");
    for (uint32_t i = 0; i < row_count(table); i++) {
        const TopRow *row = &table.top->rows.at[i];
        double ratio = 0;
        write_share(row->self, coverage, out);
        write_share(row->total, coverage, out);
        write_amount(row->samples, NULL, out);
        if (coverage->has_memory)
            write_amount(row->latency, NULL, out);
        if (table.divisor)
            fprintf(out, ratio_of(row, &ratio) ? " %9.3g" : "         -", ratio);
        fprintf(out, row->module && *row->module ? "  %s  (%s)\n" : "  %s\n", row->name,
                row->module);
    }
}

/* A spreadsheet would run a cell that starts like a formula. */
static void write_cell(const char *text, FILE *out) {
    bool quoted = strpbrk(text, ",;\"") != NULL;
    fputs(quoted ? "\"" : "", out);
    fputs(strspn(text + strspn(text, " "), "=+-@") ? "'" : "", out);
    for (const char *at = text; *at; at++)
        fprintf(out, *at == '"' ? "\"%c" : "%c", *at);
    fputs(quoted ? "\"" : "", out);
}

void top_write_csv(TopTable table, FILE *out) {
    const Top *top = table.top;
    fprintf(out, "name%s,samples,self,total%s%s\r\n", top->has_modules ? ",module" : "",
            top->coverage.has_memory ? ",latency" : "", table.divisor ? ",ratio" : "");
    for (uint32_t i = 0; i < row_count(table); i++) {
        const TopRow *row = &top->rows.at[i];
        double ratio = 0;
        write_cell(row->name, out);
        if (top->has_modules) {
            fputc(',', out);
            write_cell(row->module, out);
        }
        fprintf(out, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64, row->samples, row->self, row->total);
        if (top->coverage.has_memory)
            fprintf(out, ",%" PRIu64, row->latency);
        if (table.divisor)
            fprintf(out, ratio_of(row, &ratio) ? ",%.15g" : ",", ratio);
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
