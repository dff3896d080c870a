#include "server/http/meter.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

#define REQUESTS "stackyard_http_requests_total"
#define DURATION "stackyard_http_request_duration_seconds"

enum {
    STATUS_LIMIT = 600
};

static const double bounds[] = {0.005, 0.025, 0.1, 0.5, 2.5, 10, 60};

typedef struct {
    uint64_t count, by_status[STATUS_LIMIT], within[G_N_ELEMENTS(bounds)];
    double seconds;
} RouteMetrics;

struct Meter {
    const Route *routes;
    size_t route_count;
    atomic_int connections;
    pthread_mutex_t lock;
    RouteMetrics *metrics; /* by route; the last is for requests that had none */
};

Meter *meter_new(const Route *routes) {
    Meter *meter = g_new(Meter, 1);
    *meter = (Meter){routes, .lock = PTHREAD_MUTEX_INITIALIZER};
    while (routes[meter->route_count].pattern)
        meter->route_count++;
    meter->metrics = g_new0(RouteMetrics, meter->route_count + 1);
    return meter;
}

void meter_free(Meter *meter) {
    g_free(meter->metrics);
    g_free(meter);
}

void meter_count(Meter *meter, const Route *route, unsigned status, double seconds) {
    RouteMetrics *metrics =
        &meter->metrics[route ? (size_t)(route - meter->routes) : meter->route_count];
    pthread_mutex_lock(&meter->lock);
    metrics->count++;
    metrics->by_status[status % STATUS_LIMIT]++;
    metrics->seconds += seconds;
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++)
        metrics->within[i] += seconds <= bounds[i];
    pthread_mutex_unlock(&meter->lock);
}

int meter_connections(Meter *meter, int change) {
    return atomic_fetch_add(&meter->connections, change) + change;
}

void metric_begin(GString *out, const char *name, const char *type, const char *help) {
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_counts(GString *out, const char *labels, const RouteMetrics *metrics) {
    for (unsigned status = 0; status < STATUS_LIMIT; status++)
        if (metrics->by_status[status])
            g_string_append_printf(out, REQUESTS "{%s,status=\"%u\"} %" PRIu64 "\n", labels, status,
                                   metrics->by_status[status]);
}

static void write_times(GString *out, const char *labels, const RouteMetrics *metrics) {
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++)
        g_string_append_printf(out, DURATION "_bucket{%s,le=\"%g\"} %" PRIu64 "\n", labels,
                               bounds[i], metrics->within[i]);
    g_string_append_printf(out, DURATION "_bucket{%s,le=\"+Inf\"} %" PRIu64 "\n", labels,
                           metrics->count);
    g_string_append_printf(out, DURATION "_sum{%s} %f\n", labels, metrics->seconds);
    g_string_append_printf(out, DURATION "_count{%s} %" PRIu64 "\n", labels, metrics->count);
}

/* Labels come from the table alone, so no caller can add a series. */
static void write_each(const Meter *meter, GString *out,
                       void (*write)(GString *, const char *, const RouteMetrics *)) {
    for (size_t i = 0; i <= meter->route_count; i++) {
        const Route *route = &meter->routes[i];
        g_autofree char *labels =
            g_strdup_printf("method=\"%s\",route=\"%s\"", route->pattern ? route->method : "other",
                            route->pattern ? route->pattern : "other");
        if (meter->metrics[i].count)
            write(out, labels, &meter->metrics[i]);
    }
}

void meter_write(Meter *meter, GString *out) {
    pthread_mutex_lock(&meter->lock);
    metric_begin(out, REQUESTS, "counter", "Requests that have ended; status 0 if broken off.");
    write_each(meter, out, write_counts);
    metric_begin(out, DURATION, "histogram", "From a request's headers to the end of its reply.");
    write_each(meter, out, write_times);
    pthread_mutex_unlock(&meter->lock);
}
