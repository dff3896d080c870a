/* `top` for a terminal and for a spreadsheet. */
#pragma once

#include <stdio.h>

#include "server/query/top.h"

typedef struct {
    const Top *top;
    const Top *divisor; /* for a column of ratios; may be NULL */
    unsigned limit;     /* 0 for every row */
} TopTable;

void top_write_text(TopTable table, FILE *out);
void top_write_csv(TopTable table, FILE *out);
