#include "server/export/measure.h"

#include "decoder/base/error.h"

#define PER_LABEL "per:"

bool measure_parse(const char *text, Measure *measure, GError **error) {
    static const char *const names[] = {
        [MEASURE_ABSOLUTE] = "absolute", [MEASURE_RATE] = "rate", [MEASURE_SHARE] = "share"};
    *measure = (Measure){.name = text ? text : names[MEASURE_ABSOLUTE]};
    for (; measure->kind < MEASURE_PER_LABEL; measure->kind++)
        if (g_str_equal(measure->name, names[measure->kind]))
            return true;
    if (!g_str_has_prefix(measure->name, PER_LABEL) || !measure->name[strlen(PER_LABEL)])
        return fail(error, ERROR_BAD_PARAMETER,
                    "measure: \"%s\" is not absolute, rate, share or per:LABEL", measure->name);
    measure->label = measure->name + strlen(PER_LABEL);
    return true;
}

bool measure_divisor(Measure measure, const RunFacts *run, double *divisor, GError **error) {
    g_autofree char *which = run->id ? g_strconcat("profile ", run->id, NULL) : g_strdup("a run");
    *divisor = measure.kind == MEASURE_RATE ? run->duration : 1;
    if (!(*divisor > 0))
        return fail(error, ERROR_BAD_SELECTION,
                    "measure: %s does not say how long it recorded, so it has no rate; use share, "
                    "or put its seconds in a label and use per:LABEL",
                    which);
    if (measure.kind != MEASURE_PER_LABEL)
        return true;
    const char *text = run_label(run, measure.label);
    char *end = NULL;
    *divisor = text ? g_ascii_strtod(text, &end) : 0;
    return (text && !*end && *divisor > 1e-30 && *divisor < 1e30) ||
           fail(error, ERROR_BAD_SELECTION,
                "measure: %s has no label \"%s\" that is a positive number", which, measure.label);
}
