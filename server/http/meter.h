/* Counts requests and their times, for /metrics. Any thread may call these. */
#pragma once

#include "server/http/router.h"

typedef struct Meter Meter;

Meter *meter_new(const Route *routes);
void meter_free(Meter *meter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Meter, meter_free)

/* `route` is a row of the table, or NULL; `status` is 0 for a request that was broken off. */
void meter_count(Meter *meter, const Route *route, unsigned status, double seconds);

/* Adds to the number of open connections, and gives it. */
int meter_connections(Meter *meter, int change);

/* These append Prometheus text. */
void meter_write(Meter *meter, GString *out);
void metric_begin(GString *out, const char *name, const char *type, const char *help);
