#include "decoder/formats/perf/stacks/call_sites.h"

#include "decoder/unwind/calls.h"
#include "decoder/unwind/signal_frame.h"

#define PLT_SUFFIX "@plt"

enum {
    NEAR = 256, /* bytes of code, either way */
    PROLOGUE = 8,
    TAIL_CALL_REACH = 4096, /* from a function's start */
};

/* A location in its executable. `binary` is NULL if the file is not available. */
typedef struct {
    Binary *binary;
    const Image *image;
    Code code;
    uint64_t address;
    const Symbol *symbol; /* may be NULL */
} Site;

static Site site_of(Images *images, uint32_t index) {
    const Location *location = &images->profile->locations.at[index];
    Site site = {.image = location->module ? images->by_module.at[location->module] : NULL};
    images_parsing(images, site.image);
    if (!site.image || !image_code(site.image, location->address, &site.code, &site.address))
        return (Site){0};
    site.binary = site.image->binary;
    site.symbol = binary_symbol(site.binary, site.address);
    return site;
}

static const Symbol *stub_at(const Site *site, uint64_t address) {
    const Symbol *symbol = binary_symbol(site->binary, address);
    return symbol && symbol->start == address && g_str_has_suffix(symbol->name, PLT_SUFFIX) ? symbol
                                                                                            : NULL;
}

/* `name@plt` leads to `name`, to a version of it, or to a variant such as `__name_avx2`. */
static bool stub_leads_to(const Symbol *stub, const char *function) {
    size_t size = strlen(stub->name) - strlen(PLT_SUFFIX);
    if (strncmp(function, stub->name, size) == 0 && (!function[size] || function[size] == '@'))
        return true;
    return g_str_has_prefix(function, "__") && strncmp(function + 2, stub->name, size) == 0 &&
           function[2 + size] == '_';
}

static bool leads_to(const Site *from, uint64_t target, const Site *callee) {
    if (!callee->symbol || !code_holds(&from->code, target))
        return false;
    if (from->binary == callee->binary && target == callee->symbol->start)
        return true;
    const Symbol *stub = stub_at(from, target);
    return stub && stub_leads_to(stub, callee->symbol->name);
}

/* Tries every byte offset, since any may start an x86 instruction. A false match on a function's
 * exact address is very unlikely. */
static bool has_branch_in(const Site *from, uint64_t start, uint64_t end, unsigned kinds,
                          const Site *callee) {
    for (uint64_t address = start; address < end; address++) {
        Branch branch = branch_at(&from->code, address);
        if (branch.kind & kinds && leads_to(from, branch.target, callee))
            return true;
    }
    return false;
}

static bool has_branch_near(const Site *from, uint64_t ahead, unsigned kinds, const Site *callee) {
    return from->symbol &&
           has_branch_in(from, from->address - MIN(NEAR, from->address - from->symbol->start),
                         MIN(from->address + ahead, from->symbol->end), kinds, callee);
}

/* In a loop, a call after this address may already have run, but not if the function is still in
 * its prologue. */
static uint32_t has_call(const Site *from, const Site *callee) {
    bool has_just_begun = from->symbol && from->address - from->symbol->start < PROLOGUE;
    return has_branch_near(from, has_just_begun ? 0 : NEAR, BRANCH_CALL, callee);
}

static uint32_t has_branch(const Site *from, const Site *callee) {
    return has_branch_near(from, NEAR, BRANCH_CALL | BRANCH_JUMP, callee);
}

static uint32_t follows_call(const Site *site, G_GNUC_UNUSED const Site *unused) {
    Branch call = call_before(&site->code, site->address);
    return (call.kind && code_holds(&site->code, call.target)) ||
           follows_indirect_call(&site->code, site->address);
}

static uint32_t returning_from(const Site *caller, const Site *callee) {
    if (!caller->binary || !knows_branches(&caller->code) ||
        trampoline_near(&caller->code, caller->address).form)
        return CALL_UNKNOWN;
    Branch call = call_before(&caller->code, caller->address + 1);
    if (!call.kind || !code_holds(&caller->code, call.target))
        return follows_indirect_call(&caller->code, caller->address + 1) ? CALL_UNKNOWN
                                                                         : CALL_ABSENT;
    if (leads_to(caller, call.target, callee))
        return CALL_TO_CALLEE;
    const Symbol *called = binary_symbol(caller->binary, call.target);
    if (!called || !callee->symbol)
        return CALL_UNKNOWN;
    if (stub_at(caller, call.target)) /* its function may have another name */
        return caller->symbol == callee->symbol ? CALL_ELSEWHERE : CALL_UNKNOWN;
    uint64_t end = MIN(called->end, call.target + TAIL_CALL_REACH);
    return has_branch_in(caller, call.target, end, BRANCH_JUMP, callee) ? CALL_TO_CALLEE
                                                                        : CALL_ELSEWHERE;
}

typedef enum {
    HAS_CALL,
    HAS_BRANCH,
    FOLLOWS_CALL,
    RETURNING_FROM,
} Query;

/* Each query is computed once for a location and a callee, and then cached. */
static uint32_t cached_query(CallSites *sites, Query query, uint32_t from, uint32_t callee) {
    static uint32_t (*const queries[])(const Site *, const Site *) = {has_call, has_branch,
                                                                      follows_call, returning_from};
    Images *images = sites->images;
    const Profile *profile = images->profile;
    uint64_t key =
        pair_key(from, profile->frames.at[profile->locations.at[callee].first_frame].function);
    uint32_t result = index_map_find(&sites->cache, key, query);
    if (result != NO_INDEX)
        return result;
    Site to = site_of(images, callee), at = site_of(images, from);
    result = queries[query](&at, &to);
    images_parsing(images, NULL);
    return index_map_intern(&sites->cache, key, query, result);
}

bool call_sites_has_call(CallSites *sites, uint32_t from, uint32_t callee) {
    return cached_query(sites, HAS_CALL, from, callee);
}

bool call_sites_has_branch(CallSites *sites, uint32_t from, uint32_t callee) {
    return cached_query(sites, HAS_BRANCH, from, callee);
}

bool call_sites_follows_call(CallSites *sites, uint32_t location) {
    return cached_query(sites, FOLLOWS_CALL, location, location);
}

CallKind call_sites_returning_from(CallSites *sites, uint32_t caller, uint32_t callee) {
    return cached_query(sites, RETURNING_FROM, caller, callee);
}

void call_sites_clear(CallSites *sites) {
    index_map_clear(&sites->cache);
}
