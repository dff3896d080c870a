/* The methods of querier.v1.QuerierService. */
#pragma once

#include "server/grafana/answers.h"

typedef struct {
    const char *name;
    const FieldSchema *request, *reply;
    QuerierAnswer *answer;
} QuerierMethod;

/* It ends with a zeroed row. */
extern const QuerierMethod querier_methods[];
