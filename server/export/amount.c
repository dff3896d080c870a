#include "server/export/amount.h"

#include "server/export/figures.h"

Amount amount_of(uint64_t value, const char *unit) {
    g_autoptr(GString) text = g_string_new(NULL);
    append_weight(text, unit ? unit : "", value);
    Amount amount;
    g_strlcpy(amount.text, text->str, sizeof amount.text);
    return amount;
}

char *describe_coverage(const Coverage *coverage) {
    if (!coverage->samples)
        return g_strdup("No samples");
    GString *text = g_string_new(NULL);
    bool is_count = g_str_equal(coverage->unit, "count");
    if (!g_str_equal(coverage->event, "samples"))
        g_string_append_printf(text, "%s: ", coverage->event);
    bool is_average = coverage->series.is_level;
    if (is_average || !is_count || coverage->weight != coverage->samples)
        g_string_append_printf(text, is_average ? "%s on average, from " : "%s in ",
                               amount_of(coverage->weight, coverage->unit).text);
    g_string_append_printf(text, "%s sample%s", amount_of(coverage->samples, NULL).text,
                           coverage->samples == 1 ? "" : "s");
    if (coverage->is_series)
        g_string_append_printf(text, " of %s series",
                               amount_of(coverage->series.series, NULL).text);
    else if (coverage->profiles > 1)
        g_string_append_printf(text, " of %s profiles", amount_of(coverage->profiles, NULL).text);
    return g_string_free(text, FALSE);
}
