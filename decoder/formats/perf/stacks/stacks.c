#include "decoder/formats/perf/stacks/stacks.h"

#include "decoder/base/pages.h"
#include "decoder/formats/perf/file/sample.h"
#include "decoder/formats/perf/stacks/dump_hints.h"
#include "decoder/formats/perf/stacks/dump_walk.h"
#include "decoder/formats/perf/stacks/paths.h"
#include "decoder/unwind/state.h"

enum {
    DUMPS_AHEAD = 2,
    AARCH64_LINK = 30,
    AARCH64_LINK_BIT = 1 << AARCH64_LINK
};

struct Stacks {
    Profile *profile;
    const Images *images;
    const AddressSpace *kernel, *user;
    const Features *features;
    FeatureLoader loader;
    const Arch *arch;
    bool arch_resolved;

    Frames built;
    Skids skids;
    DumpHints dumps;
    CallerCache callers;
    Paths paths;
    Locator locator;
};

Stacks *stacks_new(Images *images, const AddressSpace *kernel, const Features *features,
                   FeatureLoader loader) {
    Stacks *stacks = g_new0(Stacks, 1);
    stacks->profile = images->profile;
    paths_init(&stacks->paths, images->profile);
    locator_init(&stacks->locator, images, loader);
    caller_cache_init(&stacks->callers, &stacks->locator, kernel);
    stacks->images = images;
    stacks->kernel = kernel;
    stacks->features = features;
    stacks->loader = loader;
    return stacks;
}

void stacks_free(Stacks *stacks) {
    skids_clear(&stacks->skids);
    locator_clear(&stacks->locator);
    caller_cache_clear(&stacks->callers);
    paths_clear(&stacks->paths);
    g_free(stacks);
}

Skids stacks_finish(Stacks *stacks) {
    Skids skids = stacks->skids;
    stacks->skids = (Skids){0};
    skids_detach(&skids, stacks->profile);
    return skids;
}

static inline void push(Stacks *stacks, uint32_t location) {
    frames_push(&stacks->built, location);
}

static inline uint32_t locate(Stacks *stacks, CpuMode mode, uint64_t address) {
    const AddressSpace *space = space_of_mode(mode, stacks->kernel, stacks->user);
    return locator_find(&stacks->locator, space, address)->location;
}

/* Interns the stack being built, without its `skipped` innermost frames. */
static uint32_t intern_built(Stacks *stacks, uint32_t skipped) {
    Frames *built = &stacks->built;
    if (built->cut.cause)
        built->locations[built->depth++] = profile_cut_location(stacks->profile, built->cut);
    uint32_t stack =
        paths_intern(&stacks->paths, built->locations + skipped, built->depth - skipped);
    built->depth = 0;
    built->cut.cause = CUT_NONE;
    return stack;
}

/* The leaf of a precise sample at `exact`, whose stack was taken at `interrupted`. */
static uint32_t skidded_leaf_at(Stacks *stacks, uint32_t exact, uint32_t interrupted,
                                uint32_t entered) {
    return exact == interrupted ? exact
                                : skids_add(&stacks->skids, (Skid){exact, interrupted, entered});
}

static uint32_t skidded_leaf(Stacks *stacks, const PerfSample *sample, uint32_t interrupted,
                             uint32_t entered) {
    return skidded_leaf_at(stacks, locate(stacks, sample->mode, sample->ip), interrupted, entered);
}

/* Interns only the callers, because leaves vary far more and need no look-up. */
static OpenStack open_built(Stacks *stacks, const StackSample *item) {
    OpenStack stack = {intern_built(stacks, 1), stacks->built.locations[0]};
    if (sample_is_precise(item->attr, &item->sample))
        stack.leaf = skidded_leaf(stacks, &item->sample, stack.leaf, NO_INDEX);
    return stack;
}

static inline Chain chain_of(const PerfSample *sample) {
    return chain_over(&sample->chain, sample->mode);
}

/* `chain` has just passed its leaf. */
static uint32_t intern_callers(Stacks *stacks, Chain chain) {
    uint64_t cookie = 0;
    if (chain_is_deferred(&chain.rest, &cookie)) /* it would make every chain a new one */
        chain.rest.end -= 16;
    if (cursor_left(&chain.rest) / 8 > MAX_CALLERS) {
        for (uint64_t address = 0; chain_next(&chain, &address);)
            push(stacks, locate(stacks, chain.mode, address));
        return intern_built(stacks, 0);
    }
    Callers callers;
    callers_prefetch(&stacks->callers, &callers, chain.rest, chain.mode, stacks->user);
    callers_find(&stacks->callers, &callers, 1);
    return callers.stack;
}

/* Pushes the kernel frames, and returns the rest of the chain from its first user frame. */
static Chain push_kernel_frames(Stacks *stacks, const StackSample *item) {
    const PerfSample *sample = &item->sample;
    /* The thread may have entered the kernel during the skid. */
    bool entered_during_skid = sample->mode == MODE_USER && sample_is_precise(item->attr, sample);
    Chain chain = chain_of(sample), user = chain;
    for (uint64_t address = 0; chain_next(&chain, &address) && chain.mode != MODE_USER;
         user = chain)
        if (!entered_during_skid)
            push(stacks, locate(stacks, chain.mode, address));
    if (!stacks->built.depth && sample->mode != MODE_USER)
        push(stacks, locate(stacks, sample->mode, sample->ip));
    return user;
}

/* For a precise sample whose chain is empty, or starts in another mode. */
static OpenStack stack_across_modes(Stacks *stacks, const StackSample *item) {
    const PerfSample *sample = &item->sample;
    if (sample->mode != MODE_USER && sample->mode != MODE_KERNEL)
        return (OpenStack){EMPTY_STACK, locate(stacks, sample->mode, sample->ip)};
    Chain user = push_kernel_frames(stacks, item);
    for (uint64_t address = 0; chain_next(&user, &address);)
        push(stacks, locate(stacks, user.mode, address));
    if (stacks->built.depth)
        return open_built(stacks, item);
    return (OpenStack){EMPTY_STACK, skidded_leaf(stacks, sample, SKID_TO_CALLER, NO_INDEX)};
}

static OpenStack stack_of_chain(Stacks *stacks, const StackSample *item) {
    const PerfSample *sample = &item->sample;
    Chain chain = chain_of(sample);
    uint64_t address = 0;
    if (!chain_next(&chain, &address))
        return cursor_left(&sample->chain) && sample_is_precise(item->attr, sample)
                   ? stack_across_modes(stacks, item)
                   : (OpenStack){EMPTY_STACK, locate(stacks, sample->mode, sample->ip)};
    bool skidded = address != sample->ip && sample_is_precise(item->attr, sample);
    if (skidded && chain.mode != sample->mode)
        return stack_across_modes(stacks, item);
    OpenStack stack = {.leaf = locate(stacks, chain.mode, address)};
    stack.callers = intern_callers(stacks, chain);
    if (skidded)
        stack.leaf = skidded_leaf(stacks, sample, stack.leaf, NO_INDEX);
    if (sample->mode != MODE_KERNEL || chain.mode != MODE_USER)
        return stack;
    stack.callers = profile_close_stack(stacks->profile, stack);
    stack.leaf = locate(stacks, MODE_KERNEL, sample->ip);
    return stack;
}

static const Arch *arch_of(Stacks *stacks, const Attr *attr, const PerfSample *sample) {
    if (!stacks->arch_resolved) {
        stacks->arch_resolved = true;
        /* A file states its architecture after the samples, so infer it where possible to avoid
         * waiting. */
        stacks->arch = arch_by_mask(attr->user_registers);
        if (!stacks->arch)
            stacks->loader.need_features(stacks->loader.context);
        const Arch *stated = features_arch(stacks->features);
        stacks->arch = stated ? stated : stacks->arch;
        if (stacks->arch)
            dump_hints_learn_arch(&stacks->dumps, stacks->arch);
    }
    const Arch *arch = stacks->arch;
    return arch && arch->narrow && sample->abi & ABI_32_BIT ? arch->narrow : arch;
}

/* An LBR call stack lists call instructions, so nothing is subtracted from them. */
static OpenStack stack_of_branches(Stacks *stacks, const StackSample *item) {
    const PerfSample *sample = &item->sample;
    Chain user = push_kernel_frames(stacks, item);
    Cursor first = sample->branches;
    cursor_skip(&first, 8);
    uint64_t leaf = sample->ip, entered = cursor_u64(&first); /* where the latest call went */
    bool may_skid = sample->mode == MODE_USER && sample_is_precise(item->attr, sample);
    if ((sample->mode != MODE_USER || may_skid) && !chain_next(&user, &leaf))
        leaf = entered;
    push(stacks, locate(stacks, MODE_USER, leaf));
    for (Cursor rest = sample->branches; cursor_left(&rest);) {
        Cursor entry = cursor_take(&rest, BRANCH_ENTRY_SIZE);
        push(stacks, locate(stacks, MODE_USER, cursor_u64(&entry)));
    }
    if (!may_skid)
        return open_built(stacks, item);
    /* Newer processors save the branches with the exact address, and older ones at the interrupt.
     */
    uint32_t callee = locate(stacks, MODE_USER, entered), callers = intern_built(stacks, 1);
    return (OpenStack){callers, skidded_leaf(stacks, sample, stacks->built.locations[0], callee)};
}

static bool returns_through_register(const FrameRule *rule) {
    return rule && rule->return_address.kind == RECOVER_FROM_REGISTER;
}

/* An aarch64 leaf may make no frame, and then its caller is only in the link register. */
static void push_link_register(Stacks *stacks, const Attr *attr, const PerfSample *sample,
                               const FrameRule *leaf, Chain callers) {
    Cursor registers = sample->registers;
    cursor_take_array(&registers,
                      (unsigned)__builtin_popcountll(attr->user_registers & (AARCH64_LINK_BIT - 1)),
                      8);
    uint64_t link = cursor_u64(&registers) & unsigned_address_mask(address_space_top(stacks->user));
    uint64_t next = 0;
    if (link && returns_through_register(leaf) && leaf->return_address.from == AARCH64_LINK &&
        !(chain_next(&callers, &next) && next == link - 1))
        push(stacks, locate(stacks, MODE_USER, link - 1));
}

/* A ppc64 chain has the link register second, and then the slots where each frame saves it. The
 * register is stale once it is saved, and a new frame's slot is stale until then. */
static void skip_stale_link(Stacks *stacks, const FrameRule *leaf, Chain *callers) {
    uint64_t link = 0, unused = 0;
    if (!leaf || !chain_next(callers, &link) || !returns_through_register(leaf))
        return;
    push(stacks, locate(stacks, MODE_USER, link));
    bool has_frame = leaf->cfa.from != arch_ppc64.sp || leaf->cfa.offset != 0;
    if (has_frame)
        chain_next(callers, &unused);
}

static OpenStack stack_of_linked_chain(Stacks *stacks, const StackSample *item, const Arch *arch) {
    const PerfSample *sample = &item->sample;
    Chain user = push_kernel_frames(stacks, item);
    uint64_t address = sample->ip;
    if (!chain_next(&user, &address) && stacks->built.depth)
        return open_built(stacks, item);
    const CachedAddress *cached = locator_find_rule(&stacks->locator, stacks->user, address, arch);
    const FrameRule *leaf =
        cached->rule ? cached->rule : locator_infer_rule(&stacks->locator, cached, arch);
    push(stacks, cached->location);
    if (arch == &arch_aarch64)
        push_link_register(stacks, item->attr, sample, leaf, user);
    else
        skip_stale_link(stacks, leaf, &user);
    while (chain_next(&user, &address))
        push(stacks, locate(stacks, user.mode, address));
    return open_built(stacks, item);
}

/* For a walk that starts at a precise sample's own address. */
static OpenStack stack_of_precise_dump(Stacks *stacks, DumpWalk *dump) {
    /* Without this flag the address is the next instruction's. */
    SpFit fit = dump_walk_fit_sp(dump, dump->sample->misc & MISC_EXACT_IP);
    if (fit == SP_LOST) {
        push(stacks, locate(stacks, MODE_USER, dump->sample->ip));
        stacks->built.cut = (Cut){CUT_BY_SKID};
    } else {
        dump_walk_run(dump, &stacks->built);
    }
    uint32_t skid = fit == SP_SHIFTED ? SKID_IN_SHIFTED_DUMP : SKID_IN_DUMP;
    return (OpenStack){intern_built(stacks, 1), skidded_leaf(stacks, dump->sample, skid, NO_INDEX)};
}

static OpenStack stack_of_dump(Stacks *stacks, const StackSample *item) {
    const Attr *attr = item->attr;
    const PerfSample *sample = &item->sample;
    const Arch *arch = arch_of(stacks, attr, sample);
    DumpWalk dump;
    dump_walk_init(&dump, &stacks->locator, stacks->user, sample);
    push_kernel_frames(stacks, item);
    if (!arch || !walk_start(&dump.walk, arch, attr->user_registers, sample->registers,
                             sample->stack, address_space_top(stacks->user))) {
        if (!stacks->built.depth)
            push(stacks, locate(stacks, MODE_USER, sample->ip));
        stacks->built.cut = (Cut){CUT_WITHOUT_REGISTERS};
        return open_built(stacks, item);
    }
    OpenStack stack;
    if (sample_is_precise(attr, sample) && !stacks->built.depth &&
        dump.walk.state.pc == sample->ip && (arch == &arch_x86_64 || arch == &arch_i386)) {
        stack = stack_of_precise_dump(stacks, &dump);
    } else {
        dump_walk_run(&dump, &stacks->built);
        stack = open_built(stacks, item);
    }
    *dump_hints_walk_end(&stacks->dumps, sample) = dump.walk.state.registers[arch->sp];
    return stack;
}

static inline OpenStack find_stack(Stacks *stacks, const StackSample *item) {
    const Attr *attr = item->attr;
    const PerfSample *sample = &item->sample;
    stacks->user = item->user;
    if (attr->sample_type & SAMPLE_STACK_USER && sample->abi)
        return stack_of_dump(stacks, item);
    if (attr->branch_sample_type & BRANCH_CALL_STACK && cursor_left(&sample->branches))
        return stack_of_branches(stacks, item);
    bool has_link = attr->user_registers & AARCH64_LINK_BIT && sample->abi;
    if (G_UNLIKELY(has_link || stacks->images->may_be_ppc64) && cursor_left(&sample->chain)) {
        const Arch *arch = arch_of(stacks, attr, sample);
        if (arch == &arch_ppc64 || (arch == &arch_aarch64 && has_link))
            return stack_of_linked_chain(stacks, item, arch);
    }
    return stack_of_chain(stacks, item);
}

void stacks_find(Stacks *stacks, StackSample *batch, uint32_t count) {
    for (uint32_t i = 0; i < count + DUMPS_AHEAD; i++) {
        if (i < count && cursor_left(&batch[i].sample.stack))
            dump_prefetch(&stacks->dumps, batch[i].attr, &batch[i].sample);
        if (i >= DUMPS_AHEAD)
            batch[i - DUMPS_AHEAD].stack = find_stack(stacks, &batch[i - DUMPS_AHEAD]);
    }
}

G_GNUC_NO_INLINE static OpenStack stack_of_odd_chain(Stacks *stacks, const PlainChain *plain) {
    StackSample item = {plain->attr,
                        plain->user,
                        {plain->misc & MISC_MODE_MASK, plain->misc, plain->ip,
                         .chain = {plain->entries, plain->end}}};
    return stack_of_chain(stacks, &item);
}

void stacks_find_plain(Stacks *stacks, const PlainChain *chains, uint32_t count,
                       BasicSample *samples) {
    Callers callers[MAX_CALLERS_IN_BATCH];
    uint64_t leaves[MAX_CALLERS_IN_BATCH], is_odd = 0;
    for (uint32_t i = 0; i < count; i++) {
        const PlainChain *plain = &chains[i];
        CpuMode mode = plain->misc & MISC_MODE_MASK;
        Cursor rest = {plain->entries, plain->end};
        uint64_t leaf = plain->ip;
        if (cursor_left(&rest) && G_UNLIKELY(!chain_take_usual_leaf(&rest, mode, &leaf))) {
            is_odd |= UINT64_C(1) << i;
            rest.at = rest.end;
        }
        leaves[i] = leaf;
        const AddressSpace *space = space_of_mode(mode, stacks->kernel, plain->user);
        prefetch_line(locator_slot(&stacks->locator, space, leaf));
        callers_prefetch(&stacks->callers, &callers[i], rest, mode, plain->user);
    }
    callers_find(&stacks->callers, callers, count);
    for (uint32_t i = 0; i < count; i++) {
        const PlainChain *plain = &chains[i];
        CpuMode mode = plain->misc & MISC_MODE_MASK;
        stacks->user = plain->user;
        if (G_UNLIKELY(is_odd >> i & 1)) {
            samples[i].stack = stack_of_odd_chain(stacks, plain);
            continue;
        }
        uint32_t leaf = locate(stacks, mode, leaves[i]);
        if (leaves[i] != plain->ip && address_is_precise(plain->attr, plain->misc, plain->ip))
            leaf = skidded_leaf_at(stacks, locate(stacks, mode, plain->ip), leaf, NO_INDEX);
        samples[i].stack = (OpenStack){callers[i].stack, leaf};
    }
}
