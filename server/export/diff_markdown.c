#include "server/export/diff_markdown.h"

#include <math.h>

#include "server/base/json_member.h"
#include "server/export/amount.h"

enum {
    MOST_CHANGES = 30,
    MOST_NOISE = 10,
    LONGEST_NAME = 120,
    REPLACEMENT_CHARACTER = 0xfffd
};

typedef struct {
    GString *out;
    const char *unit, *measure;
} Report;

/* In a code span only the fence and, in a table, the bar mean anything. */
static void append_span(GString *out, const char *text, bool in_table) {
    g_autofree char *clean = text_clean(text, strlen(text));
    g_string_append_c(out, '`');
    const char *at = clean;
    for (int shown = 0; *at && shown < LONGEST_NAME; at = g_utf8_next_char(at), shown++) {
        gunichar each = *at == '`' ? '\'' : g_utf8_get_char(at);
        /* Renderers disagree on whether a backslash of the name's own cancels the bar's. */
        if (in_table && each == '|')
            g_string_append(out, at > clean && at[-1] == '\\' ? " \\" : "\\");
        g_string_append_unichar(out, g_unichar_isprint(each) ? each : REPLACEMENT_CHARACTER);
    }
    g_string_append(out, *at ? "…`" : "`");
}

static void append_code(GString *out, const char *text) {
    append_span(out, text, false);
}

static void append_value(const Report *report, double value, bool with_sign) {
    g_string_append(report->out, value < 0 ? "−" : (with_sign ? "+" : ""));
    double size = fabs(value);
    if (g_str_equal(report->measure, "share"))
        g_string_append_printf(report->out, with_sign ? "%.2f points" : "%.2f%%", 100 * size);
    else if (size >= 100 && size < 9e18)
        g_string_append(report->out, amount_of((uint64_t)llround(size), report->unit).text);
    else /* a mean can have a fraction; the unit is that of one whole */
        g_string_append_printf(report->out, "%.3g%s", size, amount_of(1, report->unit).text + 1);
}

static void append_relative(const Report *report, const json_t *row) {
    double before = number_in(row, "before"), after = number_in(row, "after");
    if (before > 0)
        g_string_append_printf(report->out, "%s%.1f%%", after < before ? "−" : "+",
                               100 * fabs(after - before) / before);
    else
        g_string_append(report->out, after > 0 ? "new" : "+0.0%");
}

static void append_change(const Report *report, const json_t *row) {
    append_relative(report, row);
    g_string_append(report->out, " (");
    append_value(report, number_in(row, "after") - number_in(row, "before"), true);
    g_string_append_c(report->out, ')');
}

static void append_row(const Report *report, const json_t *row) {
    GString *out = report->out;
    g_string_append(out, "| ");
    if (*text_in(row, "name"))
        append_span(out, text_in(row, "name"), true);
    else
        g_string_append(out, "**Total**");
    g_string_append(out, " | ");
    append_value(report, number_in(row, "before"), false);
    g_string_append(out, " | ");
    append_value(report, number_in(row, "after"), false);
    g_string_append(out, " | ");
    append_change(report, row);
    g_string_append(out, " | ");
    if (json_is_number(json_object_get(row, "low"))) {
        append_value(report, number_in(row, "low"), true);
        g_string_append(out, " to ");
        append_value(report, number_in(row, "high"), true);
    }
    const char *verdict = text_in(row, "verdict");
    g_string_append_printf(out, g_str_equal(verdict, "increase") ? " | **%s** |\n" : " | %s |\n",
                           verdict);
}

static void append_table(const Report *report, const json_t *rows, size_t from, size_t to,
                         size_t most) {
    g_string_append(report->out, "\n| Function | Before | After | Change | 95% interval | Verdict "
                                 "|\n|---|--:|--:|--:|--:|---|\n");
    for (size_t i = from; i < MIN(to, from + most); i++)
        append_row(report, json_array_get(rows, i));
}

static size_t count_verdicts(const json_t *rows, const char *verdict) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        count += g_str_equal(text_in(json_array_get(rows, i), "verdict"), verdict);
    return count;
}

static void append_finding(const Report *report, size_t count, const char *what,
                           const json_t *largest) {
    if (!count)
        return;
    g_string_append_printf(report->out, "**%zu %s %s**%s", count,
                           count == 1 ? "function" : "functions", what,
                           count == 1 ? ": " : ", most of all ");
    append_code(report->out, text_in(largest, "name"));
    g_string_append_c(report->out, ' ');
    append_change(report, largest);
    g_string_append(report->out, ". ");
}

/* Many small changes can add up to one that no single function shows. */
static void append_total_finding(const Report *report, const json_t *total) {
    const char *verdict = text_in(total, "verdict");
    if (!g_str_equal(verdict, "increase") && !g_str_equal(verdict, "decrease"))
        return;
    g_string_append_printf(report->out, " **The total %sd**: ", verdict);
    append_change(report, total);
    g_string_append_c(report->out, '.');
}

static void append_basis(const Report *report, const json_t *diff) {
    g_string_append(report->out, "Each figure is the mean over the runs, without callees, of ");
    append_code(report->out, text_in(diff, "event"));
    if (!g_str_equal(report->measure, "absolute")) {
        g_string_append(report->out, ", measured as ");
        append_code(report->out, report->measure);
    }
    double runs = number_in(diff, "runs");
    g_string_append_printf(report->out, "; %.0f %s against %.0f of the baseline.\n", runs,
                           runs == 1 ? "run" : "runs", number_in(diff, "base_runs"));
}

void diff_markdown_add_link(GString *out, const char *url) {
    if (!*url)
        return;
    g_string_append(out, "\n[Every run, and the flame graph](");
    g_string_append_uri_escaped(out, url, ":/?&=%[]", FALSE);
    g_string_append(out, ")\n");
}

GString *diff_to_markdown(const json_t *diff) {
    Report report = {g_string_new(NULL), text_in(diff, "unit"), text_in(diff, "measure")};
    GString *out = report.out;
    const json_t *rows = json_object_get(diff, "rows"), *notes = json_object_get(diff, "notes"),
                 *total = json_object_get(diff, "total");
    size_t up = count_verdicts(rows, "increase"), down = count_verdicts(rows, "decrease"),
           noise = count_verdicts(rows, "noise");
    bool is_time =
        g_str_has_suffix(report.unit, "seconds") && !g_str_equal(report.measure, "share");
    bool judged = !g_str_equal(text_in(total, "verdict"), "unknown");
    append_finding(&report, up, is_time ? "got slower" : "increased", json_array_get(rows, 0));
    append_finding(&report, down, is_time ? "got faster" : "decreased", json_array_get(rows, up));
    if (up + down)
        g_string_append_printf(out, "%zu within noise.", noise);
    else
        g_string_append(out, judged ? "**No function changed by more than noise.**"
                                    : "**No verdict: too few runs.**");
    append_total_finding(&report, total);
    g_string_append(out, "\n\n");
    append_basis(&report, diff);
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const char *note = json_string_value(json_array_get(notes, i));
        g_autofree char *clean = text_clean(note ? note : "", note ? strlen(note) : 0);
        g_string_append_printf(out, "\n> %s\n", clean);
    }

    size_t listed = judged ? up + down : json_array_size(rows);
    append_table(&report, rows, 0, listed, MOST_CHANGES);
    append_row(&report, total);
    if (listed > MOST_CHANGES)
        g_string_append_printf(out, "\nNot shown: %zu more.\n", listed - MOST_CHANGES);
    if (noise) {
        g_string_append(out,
                        "\n<details><summary>The largest differences within noise</summary>\n");
        append_table(&report, rows, listed, listed + noise, MOST_NOISE);
        g_string_append(out, "\n</details>\n");
    }
    diff_markdown_add_link(out, text_in(diff, "url"));
    return out;
}
