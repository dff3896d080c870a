#include "decoder/formats/perf/file/event_names.h"

#include <inttypes.h>

#include "decoder/formats/perf/file/tracepoints.h"
#include "decoder/model/events.h"

#define LOOK_UP(table, index) ((index) < G_N_ELEMENTS(table) ? (table)[index] : NULL)

static const char *const hardware_names[] = {
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
};

static const char *const software_names[] = {
    "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
    "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
    "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches",
};

static char *cache_name(uint32_t config) {
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const accesses[] = {"loads", "stores", "prefetches"};
    static const char *const misses[] = {"load-misses", "store-misses", "prefetch-misses"};
    unsigned operation = config >> 8 & 0xff;
    const char *cache = LOOK_UP(caches, config & 0xff);
    const char *what = config >> 16 ? LOOK_UP(misses, operation) : LOOK_UP(accesses, operation);
    return cache && what ? g_strdup_printf("%s-%s", cache, what) : NULL;
}

static char *name_from_config(const Attr *attr, const Features *features) {
    uint32_t low = (uint32_t)attr->config; /* a hybrid CPU's PMU is in the top half */
    switch (attr->type) {
    case TYPE_HARDWARE:
        return g_strdup(LOOK_UP(hardware_names, low));
    case TYPE_SOFTWARE:
        return g_strdup(LOOK_UP(software_names, attr->config));
    case TYPE_TRACEPOINT:
        return tracepoint_name(features_body(features, FEATURE_TRACING_DATA), attr->config);
    case TYPE_CACHE:
        return cache_name(low);
    case TYPE_RAW:
        return g_strdup_printf("r%" PRIx64, attr->config);
    case TYPE_BREAKPOINT:
        return g_strdup("breakpoint");
    default:
        return NULL;
    }
}

static char *recorded_name(const Attr *attr, const Features *features) {
    if (attr->name)
        return g_strdup(attr->name);
    g_autofree char *name = name_from_config(attr, features);
    if (!name && attr->type == TYPE_TRACEPOINT)
        return g_strdup_printf("tracepoint-%" PRIu64, attr->config);
    if (!name)
        name = g_strdup_printf("type-%u/config=0x%" PRIx64 "/", attr->type, attr->config);
    bool restricted = attr->exclude_user || attr->exclude_kernel;
    if (attr->type == TYPE_TRACEPOINT || (!restricted && !attr->precision))
        return g_steal_pointer(&name);
    return g_strdup_printf("%s:%s%s%.*s", name, restricted && !attr->exclude_kernel ? "k" : "",
                           restricted && !attr->exclude_user ? "u" : "", attr->precision, "ppp");
}

/* A tracepoint's first colon comes before its name, which may look like modifiers: "probe:hub". */
static Name tracepoint_plain_name(Profile *profile, const char *name) {
    const char *colon = strchr(name, ':');
    if (!colon)
        return NO_NAME;
    g_autofree char *rest = event_plain_name(colon + 1);
    g_autofree char *plain = g_strdup_printf("%.*s:%s", (int)(colon - name), name, rest);
    return profile_name(profile, plain);
}

void describe_events(const Attrs *attrs, const Features *features, Profile *profile) {
    for (uint32_t i = 0; i < attrs->list.count; i++) {
        const Attr *attr = &attrs->list.at[i];
        if (attr->event == NO_INDEX)
            continue;
        g_autofree char *name = recorded_name(attr, features);
        Event *event = &profile->events.at[attr->event];
        event->recorded_name = profile_name(profile, name);
        if (!attr_measures_waits(attr) && (!attr->by_frequency || attr_is_clock(attr)))
            event->period = attr->period;
        if (attr->type == TYPE_TRACEPOINT)
            event->name = tracepoint_plain_name(profile, name);
        if (attr_measures_waits(attr))
            event->name = profile_name(profile, OFF_CPU_EVENT);
        if (attr_is_clock(attr) || attr_measures_waits(attr))
            event->unit = profile_name(profile, "nanoseconds");
    }
    events_finish(profile);
}
