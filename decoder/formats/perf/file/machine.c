#include "decoder/formats/perf/file/machine.h"

enum {
    MAX_ITEMS = 1 << 14 /* in any one list */
};

static json_t *read_text(Cursor *in) {
    g_autofree char *text = cursor_dup(feature_string(in));
    return text_to_json(*text ? text : NULL);
}

static json_t *read_u32(Cursor *in) {
    uint32_t value = cursor_u32(in);
    return in->failed ? json_null() : json_integer(value);
}

static json_t *read_kibibytes(Cursor *in) {
    uint64_t value = cursor_u64(in);
    return in->failed || value > INT64_MAX / 1024 ? json_null() : count_to_json(value * 1024);
}

typedef json_t *ItemReader(Cursor *in);

static json_t *read_feature(const Features *features, Feature feature, ItemReader *read) {
    Cursor in = features_body(features, feature);
    return read(&in);
}

/* Reads a count and then the items. A truncated item is left out. */
static json_t *read_list(Cursor *in, ItemReader *read) {
    json_t *list = json_array();
    for (uint32_t left = cursor_u32(in); left && json_array_size(list) < MAX_ITEMS; left--) {
        g_autoptr(json_t) item = read(in);
        if (in->failed)
            break;
        json_array_append(list, item);
    }
    return list;
}

/* Members are read in the order in which they are listed. */
typedef struct {
    const char *key;
    ItemReader *read;
} Member;

static json_t *read_object(Cursor *in, const Member *members) {
    json_t *object = json_object();
    for (; members->key; members++)
        json_object_set_new(object, members->key, members->read(in));
    return object;
}

static json_t *read_cache(Cursor *in) {
    return read_object(in, (const Member[]){{"level", read_u32},
                                            {"line_size", read_u32},
                                            {"sets", read_u32},
                                            {"ways", read_u32},
                                            {"type", read_text},
                                            {"size", read_text},
                                            {"cpus", read_text},
                                            {0}});
}

static json_t *read_caches(Cursor *in) {
    return cursor_u32(in) == 1 ? read_list(in, read_cache) : json_array();
}

static json_t *read_node(Cursor *in) {
    return read_object(in, (const Member[]){{"node", read_u32},
                                            {"memory", read_kibibytes},
                                            {"free_memory", read_kibibytes},
                                            {"cpus", read_text},
                                            {0}});
}

static json_t *read_nodes(Cursor *in) {
    return read_list(in, read_node);
}

/* The arrays have a slot for each available CPU, and -1 in those of offline ones. So a CPU's number
 * is its slot, not its position among the online ones. */
static json_t *read_topology(Cursor in, uint32_t available) {
    json_t *topology = json_object(), *cpus = json_array(), *offline = json_array();
    json_object_set_new(topology, "packages", read_list(&in, read_text));
    json_object_set_new(topology, "cores", read_list(&in, read_text));
    Cursor cpu_ids = cursor_take_array(&in, available, 8);
    json_object_set_new(topology, "dies", read_list(&in, read_text));
    for (int cpu = 0; cursor_left(&cpu_ids) && cpu < MAX_ITEMS; cpu++) {
        int32_t core = (int32_t)cursor_u32(&cpu_ids), socket = (int32_t)cursor_u32(&cpu_ids);
        int32_t die = (int32_t)cursor_u32(&in);
        if (core == -1 && socket == -1)
            json_array_append_new(offline, json_integer(cpu));
        else
            json_array_append_new(
                cpus, json_pack("{si si si so}", "cpu", cpu, "core", core, "socket", socket, "die",
                                in.failed || die < 0 ? json_null() : json_integer(die)));
    }
    json_object_set_new(topology, "cpus", cpus);
    json_object_set_new(topology, "offline", offline);
    return topology;
}

static json_t *read_capabilities(Cursor *in) {
    json_t *capabilities = json_object();
    uint32_t count = cursor_u32(in);
    for (uint32_t left = MIN(count, MAX_ITEMS); left && !in->failed; left--) {
        g_autoptr(json_t) name = read_text(in);
        json_object_set_new(capabilities, json_string_value(name), read_text(in));
    }
    return capabilities;
}

static json_t *read_pmu_type(Cursor *in) {
    return read_object(in, (const Member[]){{"type", read_u32}, {"name", read_text}, {0}});
}

static json_t *read_pmu_cpus(Cursor *in) {
    return read_object(in, (const Member[]){{"name", read_text}, {"cpus", read_text}, {0}});
}

static json_t *read_pmu_capabilities(Cursor *in) {
    return read_object(
        in, (const Member[]){{"capabilities", read_capabilities}, {"name", read_text}, {0}});
}

static void merge_pmu(json_t *pmus, json_t *part) {
    const char *name = json_string_value(json_object_get(part, "name"));
    if (name && json_object_update(json_object_get(pmus, name), part) != 0)
        json_object_set(pmus, name, part);
}

/* Merges the four features that each describe part of the PMUs. */
static json_t *read_pmus(const Features *features) {
    static const struct {
        Feature feature;
        ItemReader *read;
    } parts[] = {
        {FEATURE_PMU_MAPPINGS, read_pmu_type},
        {FEATURE_HYBRID_TOPOLOGY, read_pmu_cpus},
        {FEATURE_PMU_CAPS, read_pmu_capabilities},
    };
    g_autoptr(json_t) by_name = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        Cursor in = features_body(features, parts[i].feature);
        g_autoptr(json_t) list = read_list(&in, parts[i].read);
        for (size_t k = 0; k < json_array_size(list); k++)
            merge_pmu(by_name, json_array_get(list, k));
    }
    g_autoptr(json_t) core =
        json_pack("{ss so}", "name", "cpu", "capabilities",
                  read_feature(features, FEATURE_CPU_PMU_CAPS, read_capabilities));
    if (json_object_size(json_object_get(core, "capabilities")))
        merge_pmu(by_name, core);

    json_t *pmus = json_array();
    for (void *each = json_object_iter(by_name); each; each = json_object_iter_next(by_name, each))
        json_array_append(pmus, json_object_iter_value(each));
    return pmus;
}

json_t *describe_machine(const Features *features) {
    static const struct {
        const char *key;
        Feature feature;
        ItemReader *read;
    } simple[] = {
        {"host", FEATURE_HOSTNAME, read_text},
        {"kernel", FEATURE_OSRELEASE, read_text},
        {"arch", FEATURE_ARCH, read_text},
        {"perf", FEATURE_VERSION, read_text},
        {"cpu", FEATURE_CPUDESC, read_text},
        {"cpu_id", FEATURE_CPUID, read_text},
        {"memory", FEATURE_TOTAL_MEM, read_kibibytes},
        {"cache_line", FEATURE_CLN_SIZE, read_u32},
        {"caches", FEATURE_CACHE, read_caches},
        {"numa_nodes", FEATURE_NUMA_TOPOLOGY, read_nodes},
    };
    json_t *machine = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(simple); i++)
        json_object_set_new(machine, simple[i].key,
                            read_feature(features, simple[i].feature, simple[i].read));
    json_t *line =
        json_object_get(json_array_get(json_object_get(machine, "caches"), 0), "line_size");
    if (line && json_is_null(json_object_get(machine, "cache_line")))
        json_object_set(machine, "cache_line", line);

    Cursor counts = features_body(features, FEATURE_NRCPUS);
    json_object_set_new(machine, "cpus_available", read_u32(&counts));
    json_object_set_new(machine, "cpus_online", read_u32(&counts));
    uint32_t available = (uint32_t)json_integer_value(json_object_get(machine, "cpus_available"));
    json_object_set_new(machine, "topology",
                        read_topology(features_body(features, FEATURE_CPU_TOPOLOGY), available));
    json_object_set_new(machine, "pmus", read_pmus(features));
    return machine;
}
