#include "server/series/naming.h"

#include "decoder/base/error.h"
#include "server/base/log.h"
#include "server/series/frame_copier.h"
#include "server/series/name_cache.h"
#include "storage/series/reader.h"

enum {
    CACHE_BYTES = 64 << 20,
    MOST_EXTRA_ADDRESSES = 200000, /* for a worker, besides those that are needed at once */
    RETRY_SECONDS = 300,           /* after a file has crashed a worker, or was too slow */
    /* A file that never finishes uses two shares, and leaves the query the third. */
    SHARES_OF_QUERY_TIME = 3,
};

struct Namer {
    const DecodeContext *context;
    uint64_t worker_seconds;
    NameCache *cache;
};

typedef struct {
    MappedBuild mapped;
    Hash128 key;
    BuildFiles files;
    BuildNames *names;    /* NULL until a worker has run */
    BareAddresses needed; /* by the current dictionary, and not among those names */
    BareAddresses later;  /* the same for the plan's other dictionaries */
    IndexMap later_index;
} Build;

typedef Vec(Build *) Builds;

struct Naming {
    Namer *namer;
    const SeriesPlan *plan;
    Builds builds;
    IndexMap build_index;
    bool has_looked_ahead;
};

Namer *namer_new(const DecodeContext *context, uint64_t query_seconds) {
    Namer namer = {context, MAX(query_seconds / SHARES_OF_QUERY_TIME, 1),
                   name_cache_new(CACHE_BYTES)};
    return g_memdup2(&namer, sizeof namer);
}

void namer_free(Namer *namer) {
    name_cache_free(namer->cache);
    g_free(namer);
}

Naming *naming_new(Namer *namer, const SeriesPlan *plan) {
    return g_memdup2(&(Naming){namer, plan}, sizeof(Naming));
}

void naming_free(Naming *self) {
    for (uint32_t i = 0; i < self->builds.count; i++) {
        Build *build = self->builds.at[i];
        g_clear_pointer(&build->names, build_names_unref);
        vec_clear(&build->needed);
        vec_clear(&build->later);
        index_map_clear(&build->later_index);
        g_free(build);
    }
    vec_clear(&self->builds);
    index_map_clear(&self->build_index);
    g_free(self);
}

static int by_address(const void *left, const void *right) {
    return ORDER(*(const BareAddress *)left, *(const BareAddress *)right);
}

/* NULL if no worker has been asked for it. */
static const Location *named_location(const Build *build, BareAddress address) {
    const BuildNames *names = build->names;
    const BareAddress *found = names && names->profile
                                   ? bsearch(&address, names->addresses.at, names->addresses.count,
                                             sizeof address, by_address)
                                   : NULL;
    return found ? &names->profile->locations.at[found - names->addresses.at] : NULL;
}

static bool needs_worker(const Build *build, BareAddress address) {
    return build->files.exist &&
           (!build->names || (build->names->profile && !named_location(build, address)));
}

static Build *find_build(Naming *self, const Profile *dictionary, const Module *module,
                         GError **error) {
    Build build = {0};
    mapped_build_init(&build.mapped, dictionary, module);
    build.key = hash_bytes_128(&build.mapped, sizeof build.mapped);
    uint32_t index = index_map_find(&self->build_index, build.key.low, (uint32_t)build.key.high);
    if (index != NO_INDEX)
        return self->builds.at[index];
    if (!deadline_check(self->plan->deadline, error) ||
        !build_files_find(self->namer->context, &build.mapped, &build.files, error))
        return NULL;
    build.names = name_cache_find(self->namer->cache, build.key, build.files);
    index = vec_push(&self->builds, g_memdup2(&build, sizeof build));
    index_map_intern(&self->build_index, build.key.low, (uint32_t)build.key.high, index);
    return self->builds.at[index];
}

/* The build of each module that has a bare address, and NULL for the others. NULL on failure. */
static Build **builds_by_module(Naming *self, const Profile *dictionary, GError **error) {
    g_autofree Build **builds = g_new0(Build *, dictionary->modules.count);
    for (uint32_t i = 0; i < dictionary->locations.count; i++) {
        const Location *location = &dictionary->locations.at[i];
        const Module *module = &dictionary->modules.at[location->module];
        if (!builds[location->module] && module->mapping_size &&
            location_bare_address(dictionary, location) &&
            module_can_be_named(dictionary, module) &&
            !(builds[location->module] = find_build(self, dictionary, module, error)))
            return NULL;
    }
    return g_steal_pointer(&builds);
}

typedef void AddressSink(Build *build, BareAddress address);

static void list_new_addresses(const Profile *dictionary, Build **builds, AddressSink *take) {
    for (uint32_t i = 0; i < dictionary->locations.count; i++) {
        const Location *location = &dictionary->locations.at[i];
        Build *build = builds[location->module];
        BareAddress address = build ? location_bare_address(dictionary, location) : 0;
        if (address && needs_worker(build, address))
            take(build, address);
    }
}

static void need_now(Build *build, BareAddress address) {
    vec_push(&build->needed, address);
}

static void need_later(Build *build, BareAddress address) {
    uint32_t fresh = build->later.count;
    if (fresh < MOST_EXTRA_ADDRESSES &&
        index_map_intern(&build->later_index, address, 0, fresh) == fresh)
        vec_push(&build->later, address);
}

static bool note_later_needs(void *context, const Profile *dictionary, GError **error) {
    g_autofree Build **builds = builds_by_module(context, dictionary, error);
    if (builds)
        list_new_addresses(dictionary, builds, need_later);
    return builds != NULL;
}

/* Opening a build's files costs more than reading every dictionary twice. */
static bool look_ahead(Naming *self, GError **error) {
    if (self->has_looked_ahead || self->plan->parts.count == 1)
        return true;
    self->has_looked_ahead = true;
    return series_visit_dictionaries(self->plan, note_later_needs, self, error);
}

static void append_all(BareAddresses *to, const BareAddresses *from) {
    for (uint32_t i = 0; i < from->count; i++)
        vec_push(to, from->at[i]);
}

/* The known ones are named again, so that one result serves for all. */
static BareAddresses take_addresses_to_name(Build *build) {
    BareAddresses all = build->needed;
    build->needed = (BareAddresses){0};
    append_all(&all, &build->later);
    if (build->names && build->names->addresses.count <= MOST_EXTRA_ADDRESSES)
        append_all(&all, &build->names->addresses);
    vec_clear(&build->later);
    index_map_clear(&build->later_index);
    vec_sort(&all, by_address);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < all.count; i++)
        if (!kept || all.at[i] != all.at[kept - 1])
            all.at[kept++] = all.at[i];
    all.count = kept;
    return all;
}

static void take_result(BuildNames *names, const Build *build, Decoded *decoded) {
    const Profile *profile = decoded->profile;
    for (uint32_t i = 0; i < profile->warnings.count; i++) {
        const Warning *warning = &profile->warnings.at[i];
        if (!build->names || decoded->set_files_aside)
            log_line("naming series of %s: %s", build->mapped.build_id.hex,
                     profile_text(profile, warning->message));
    }
    const Module *module = &profile->modules.at[NAMED_MODULE];
    bool more_addresses_may_help =
        build->mapped.has_elf_addresses && profile_has_warning(profile, "wrong-file");
    if (module->symbols || module->has_executable || more_addresses_may_help)
        names->profile = g_steal_pointer(&decoded->profile);
    else
        vec_clear(&names->addresses);
}

static bool blames_the_files(const GError *error) {
    return error->code == ERROR_DECODER_FAILED || error->code == ERROR_TOO_LARGE;
}

static bool run_worker(Naming *self, Build *build, GError **error) {
    const Namer *namer = self->namer;
    g_autoptr(BuildNames) names = build_names_new();
    *names = (BuildNames){build->key, build->files, .addresses = take_addresses_to_name(build)};
    Feed feed;
    feed_init(&feed);
    NamingTask task = {&build->mapped,        names->addresses.at,  names->addresses.count,
                       namer->worker_seconds, self->plan->deadline, &feed};
    g_auto(Decoded) decoded = {0};
    g_autoptr(GError) failure = NULL;
    if (naming_task_run(namer->context, &task, &decoded, &failure)) {
        take_result(names, build, &decoded);
    } else if (blames_the_files(failure)) {
        log_line("naming series of %s: %s", build->mapped.build_id.hex, failure->message);
        vec_clear(&names->addresses);
    } else {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (failure || decoded.set_files_aside)
        names->expires = g_get_monotonic_time() + (int64_t)RETRY_SECONDS * G_USEC_PER_SEC;
    BuildFiles now;
    if (build_files_find(namer->context, &build->mapped, &now, NULL) &&
        build_files_equal(now, build->files))
        name_cache_add(namer->cache, names);
    g_clear_pointer(&build->names, build_names_unref);
    build->names = g_steal_pointer(&names);
    return true;
}

static void give_frames(Profile *dictionary, Build **builds) {
    g_autofree FrameCopier *copiers = g_new0(FrameCopier, dictionary->modules.count);
    for (uint32_t i = 0; i < dictionary->locations.count; i++) {
        Location *location = &dictionary->locations.at[i];
        const Build *build = builds[location->module];
        const Location *named =
            build ? named_location(build, location_bare_address(dictionary, location)) : NULL;
        if (!named)
            continue;
        FrameCopier *copier = &copiers[location->module];
        if (!copier->to)
            *copier = frame_copier_make(dictionary, location->module, build->names->profile);
        frame_copier_copy(copier, named, location);
    }
    for (uint32_t i = 0; i < dictionary->modules.count; i++)
        frame_copier_clear(&copiers[i]);
}

/* A build with very many addresses forgets those that it knew, so all are listed again. */
static void need_all(Build *build, const Profile *dictionary, Build **builds) {
    for (uint32_t i = 0; i < dictionary->locations.count; i++) {
        const Location *location = &dictionary->locations.at[i];
        BareAddress address = location_bare_address(dictionary, location);
        if (address && builds[location->module] == build)
            need_now(build, address);
    }
}

bool naming_apply(Naming *self, Profile *dictionary, GError **error) {
    g_autofree Build **builds = builds_by_module(self, dictionary, error);
    if (!builds)
        return false;
    list_new_addresses(dictionary, builds, need_now);
    for (uint32_t module = 0; module < dictionary->modules.count; module++) {
        Build *build = builds[module];
        if (!build || !build->needed.count)
            continue;
        need_all(build, dictionary, builds);
        if (!look_ahead(self, error) || !run_worker(self, build, error))
            return false;
    }
    give_frames(dictionary, builds);
    return true;
}
