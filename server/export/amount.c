#include "server/export/amount.h"

#include <glib.h>
#include <inttypes.h>

static Amount grouped(uint64_t value) {
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" PRIu64, value);
    Amount amount = {0};
    for (int from = 0, to = 0; from < length; from++) {
        if (from && (length - from) % 3 == 0)
            amount.text[to++] = ',';
        amount.text[to++] = digits[from];
    }
    return amount;
}

static Amount scaled(double value, double step, const char *const *units) {
    const char *const *unit = units;
    for (; unit[1] && value >= 999.5; unit++)
        value /= step;
    int decimals = unit == units || value >= 99.95 ? 0 : (value >= 9.995 ? 1 : 2);
    Amount amount;
    g_snprintf(amount.text, sizeof amount.text, "%.*f %s", decimals, value, *unit);
    return amount;
}

Amount amount_of(uint64_t value, const char *unit) {
    static const char *const times[] = {"ns", "µs", "ms", "s", NULL};
    static const char *const time_units[] = {"nanoseconds", "microseconds", "milliseconds",
                                             "seconds"};
    static const char *const sizes[] = {"B", "KiB", "MiB", "GiB", "TiB", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(time_units); i++)
        if (g_strcmp0(unit, time_units[i]) == 0)
            return scaled((double)value, 1000, times + i);
    return g_strcmp0(unit, "bytes") == 0 ? scaled((double)value, 1024, sizes) : grouped(value);
}

char *describe_coverage(const Coverage *coverage) {
    if (!coverage->samples)
        return g_strdup("No samples");
    GString *text = g_string_new(NULL);
    bool is_count = g_str_equal(coverage->unit, "count");
    if (!g_str_equal(coverage->event, "samples"))
        g_string_append_printf(text, "%s: ", coverage->event);
    if (!is_count || coverage->weight != coverage->samples)
        g_string_append_printf(text, "%s in ", amount_of(coverage->weight, coverage->unit).text);
    g_string_append_printf(text, "%s sample%s", grouped(coverage->samples).text,
                           coverage->samples == 1 ? "" : "s");
    if (coverage->profiles > 1)
        g_string_append_printf(text, " of %s profiles", grouped(coverage->profiles).text);
    return g_string_free(text, FALSE);
}
