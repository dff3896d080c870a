#include "server/export/diff_findings.h"

#include <math.h>

double row_change(const json_t *row) {
    return json_is_number(json_object_get(row, "change"))
               ? number_in(row, "change")
               : number_in(row, "after") - number_in(row, "before");
}

static int by_importance(const void *left, const void *right) {
    const json_t *a = ((const Finding *)left)->row, *b = ((const Finding *)right)->row;
    int order = ORDER(has_verdict(b, "increase"), has_verdict(a, "increase"));
    if (!order)
        order = ORDER(fabs(row_change(b)), fabs(row_change(a)));
    return order ? order : strcmp(text_in(a, "name"), text_in(b, "name"));
}

Findings findings_of(const json_t *diff) {
    const json_t *callers = json_object_get(diff, "callers"), *rows = json_object_get(diff, "rows");
    Findings findings = {0};
    for (size_t i = 0; i < json_array_size(callers); i++)
        vec_push(&findings, (Finding){json_array_get(callers, i), .is_caller = true});
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (has_changed(row) && !json_object_get(row, "cause"))
            vec_push(&findings, (Finding){.row = row});
    }
    vec_sort(&findings, by_importance);
    return findings;
}
