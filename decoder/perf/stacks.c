#include "decoder/perf/stacks.h"

#include "decoder/base/hash.h"
#include "decoder/unwind/walk.h"

enum {
    CALLERS_CACHE_BITS = 15
};

/* The callers of a leaf repeat far more often than whole chains do. */
typedef struct {
    Hash128 chain;
    uint32_t user_version, kernel_version;
    uint32_t mode_and_one; /* 0 in an empty entry */
    uint32_t stack;
} KnownCallers;

struct Stacks {
    Profile *profile;
    Locator *locator;
    const AddressSpace *kernel, *user;
    const Features *features;
    FeatureDemand demand;
    const Arch *arch;
    bool arch_settled;

    /* The stack being built, leaf first, with room for the root of a cut one. */
    uint32_t depth, locations[MAX_STACK_DEPTH];
    bool cut;
    /* The stack built last, root first: its shared part needs no look-ups. */
    uint32_t last_depth;
    struct {
        uint32_t location, stack;
    } last[MAX_STACK_DEPTH];
    KnownCallers known[1 << CALLERS_CACHE_BITS];
};

Stacks *stacks_new(Images *images, const AddressSpace *kernel, const Features *features,
                   FeatureDemand demand) {
    Stacks *stacks = g_new0(Stacks, 1);
    stacks->profile = images->profile;
    stacks->locator = locator_new(images, demand);
    stacks->kernel = kernel;
    stacks->features = features;
    stacks->demand = demand;
    return stacks;
}

void stacks_free(Stacks *stacks) {
    locator_free(stacks->locator);
    g_free(stacks);
}

static inline bool push(Stacks *stacks, uint32_t location) {
    if (G_UNLIKELY(stacks->depth >= MAX_STACK_DEPTH - 2)) {
        stacks->cut = true;
        return false;
    }
    stacks->locations[stacks->depth++] = location;
    return true;
}

static uint32_t locate(Stacks *stacks, CpuMode mode, uint64_t address) {
    static const AddressSpace nothing_mapped;
    const AddressSpace *space = mode == MODE_KERNEL ? stacks->kernel : stacks->user;
    if (mode != MODE_KERNEL && mode != MODE_USER)
        space = &nothing_mapped;
    return locator_find(stacks->locator, space, address)->location;
}

static uint32_t intern_built(Stacks *stacks) {
    if (stacks->cut)
        stacks->locations[stacks->depth++] = profile_truncated_location(stacks->profile);
    uint32_t stack = EMPTY_STACK, level = 0, left = stacks->depth;
    while (left && level < stacks->last_depth &&
           stacks->last[level].location == stacks->locations[left - 1]) {
        stack = stacks->last[level++].stack;
        left--;
    }
    for (; left; level++) {
        uint32_t location = stacks->locations[--left];
        stacks->last[level].location = location;
        stacks->last[level].stack = stack = profile_stack(stacks->profile, stack, location);
        stacks->last_depth = level + 1;
    }
    stacks->depth = 0;
    stacks->cut = false;
    return stack;
}

/* A call chain, read one address at a time. */
typedef struct {
    Cursor rest;
    CpuMode mode;
    bool after_marker;
} Chain;

/* The address that names the next frame: all but the first of a mode are return addresses. */
static inline bool chain_next(Chain *chain, uint64_t *address) {
    while (cursor_left(&chain->rest)) {
        int64_t entry = (int64_t)cursor_u64(&chain->rest);
        if (entry >= 0 || entry < CONTEXT_LOWEST) {
            *address = (uint64_t)entry - (entry && !chain->after_marker);
            chain->after_marker = false;
            return true;
        }
        chain->after_marker = true;
        chain->mode = entry == CONTEXT_USER ? MODE_USER : MODE_UNKNOWN;
        if (entry == CONTEXT_KERNEL)
            chain->mode = MODE_KERNEL;
        if (entry == CONTEXT_USER_DEFERRED)
            cursor_skip(&chain->rest, 8); /* a cookie */
    }
    return false;
}

static uint32_t intern_callers(Stacks *stacks, Chain chain) {
    if (!cursor_left(&chain.rest))
        return EMPTY_STACK;
    KnownCallers key = {hash_bytes_128(chain.rest.at, cursor_left(&chain.rest)),
                        stacks->user->version, stacks->kernel->version, chain.mode + 1, 0};
    size_t slot = (key.chain.low + key.user_version) % G_N_ELEMENTS(stacks->known);
    KnownCallers *known = &stacks->known[slot];
    if (memcmp(known, &key, offsetof(KnownCallers, stack)) != 0) {
        for (uint64_t address = 0; chain_next(&chain, &address);)
            push(stacks, locate(stacks, chain.mode, address));
        key.stack = intern_built(stacks);
        *known = key;
    }
    return known->stack;
}

static uint32_t stack_of_chain(Stacks *stacks, const PerfSample *sample) {
    Chain chain = {sample->chain, sample->mode, .after_marker = true};
    uint64_t address = 0;
    if (!chain_next(&chain, &address))
        return profile_stack(stacks->profile, EMPTY_STACK,
                             locate(stacks, sample->mode, sample->ip));
    uint32_t first = locate(stacks, chain.mode, address);
    uint32_t stack = profile_stack(stacks->profile, intern_callers(stacks, chain), first);
    if (sample->mode == MODE_KERNEL && chain.mode == MODE_USER)
        stack = profile_stack(stacks->profile, stack, locate(stacks, MODE_KERNEL, sample->ip));
    return stack;
}

static void push_kernel_frames(Stacks *stacks, const PerfSample *sample) {
    Chain chain = {sample->chain, sample->mode, .after_marker = true};
    for (uint64_t address = 0; chain_next(&chain, &address) && chain.mode != MODE_USER;)
        push(stacks, locate(stacks, chain.mode, address));
    if (!stacks->depth && sample->mode != MODE_USER)
        push(stacks, locate(stacks, sample->mode, sample->ip));
}

static const Arch *arch_of(Stacks *stacks, const Attr *attr, const PerfSample *sample) {
    if (!stacks->arch_settled) {
        stacks->arch_settled = true;
        /* In a file the architecture follows the samples, so spare the wait where we can. */
        stacks->arch = arch_by_mask(attr->user_registers);
        if (!stacks->arch)
            stacks->demand.need_features(stacks->demand.context);
        const Arch *stated = features_arch(stacks->features);
        stacks->arch = stated ? stated : stacks->arch;
    }
    const Arch *arch = stacks->arch;
    return arch && arch->narrow && sample->abi & ABI_32_BIT ? arch->narrow : arch;
}

/* Says whether it reached the root. */
static bool push_walked_frames(Stacks *stacks, Walk *walk) {
    for (bool guessed = false;;) {
        const Place *place =
            locator_find_rule(stacks->locator, stacks->user, walk_address(walk), walk->state.arch);
        const FrameRule *rule = place->rule;
        const Image *image = place->image;
        if (guessed && !image)
            return false;
        /* A signal handler returns to the very start of its trampoline. */
        bool at_trampoline = rule && rule->is_signal_frame;
        if (!push(stacks,
                  at_trampoline ? locate(stacks, MODE_USER, walk->state.pc) : place->location))
            return false;
        guessed = !rule;
        WalkResult result = rule ? walk_by_rule(walk, rule) : walk_by_frame_pointer(walk);
        if (result == WALK_MOVED)
            continue;
        /* A zero frame pointer marks the root only in code that is known to have no rules. */
        bool trusted = rule || (image && image->binary && binary_has_executable(image->binary));
        return result == WALK_AT_ROOT && trusted;
    }
}

static uint32_t stack_of_dump(Stacks *stacks, const Attr *attr, const PerfSample *sample) {
    const Arch *arch = arch_of(stacks, attr, sample);
    Walk walk;
    push_kernel_frames(stacks, sample);
    if (arch && walk_start(&walk, arch, attr->user_registers, sample->registers, sample->stack,
                           address_space_top(stacks->user))) {
        stacks->cut |= !push_walked_frames(stacks, &walk);
    } else {
        if (!stacks->depth)
            push(stacks, locate(stacks, MODE_USER, sample->ip));
        stacks->cut = true;
    }
    return intern_built(stacks);
}

uint32_t stacks_of_sample(Stacks *stacks, const Attr *attr, const PerfSample *sample,
                          const AddressSpace *user) {
    stacks->user = user;
    if (attr->sample_type & SAMPLE_STACK_USER && sample->abi)
        return stack_of_dump(stacks, attr, sample);
    return stack_of_chain(stacks, sample);
}
