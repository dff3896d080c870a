#include "decoder/formats/perf/stacks/dump_walk.h"

#include "decoder/symbols/code.h"

enum {
    MAX_SHIFT = 8,  /* words */
    DEEP_STACK = 8, /* frames */
    PREFETCH_REACH = 2048,
};

static bool has_executable(const Image *image) {
    return image && image->binary && binary_has_executable(image->binary);
}

/* Why a step from the current frame failed. `rule` is NULL if it went by the frame pointer. */
static Cut cut_reason(const DumpWalk *self, const Image *image, const FrameRule *rule) {
    if (!rule && !has_executable(image) && !(image && image->jit))
        return (Cut){CUT_WITHOUT_RULE};
    if (!walk_is_past_dump(&self->walk, rule))
        return (Cut){rule && rule->cfa.kind != RECOVER_UNDEFINED ? CUT_BY_RULE : CUT_WITHOUT_RULE};
    const PerfSample *sample = self->sample;
    if (cursor_left(&sample->stack) < sample->dump_size)
        return (Cut){rule ? CUT_AT_UNCOPIED_PAGE : CUT_WITHOUT_RULE};
    return (Cut){CUT_AT_END_OF_DUMP, sample->dump_size};
}

/* The name of the function that a location is in, or "". */
static const char *function_at(Images *images, uint32_t location) {
    const Location *at = &images->profile->locations.at[location];
    const Image *image = at->module ? images->by_module.at[at->module] : NULL;
    Code code;
    uint64_t address = 0;
    images_parsing(images, image);
    const Symbol *symbol = image && image_code(image, at->address, &code, &address)
                               ? binary_symbol(image->binary, address)
                               : NULL;
    images_parsing(images, NULL);
    return symbol ? symbol->name : "";
}

/* musl's start-up code has no rules, but a stack that has reached the caller of main is
 * complete. */
static bool has_passed_main(const DumpWalk *self, const Frames *frames) {
    Images *images = self->locator->images;
    uint32_t last = images->profile->locations.at[frames->locations[frames->depth - 1]].module;
    return frames->depth >= 2 && last != NO_MODULE && has_executable(images->by_module.at[last]) &&
           g_str_equal(function_at(images, frames->locations[frames->depth - 2]), "main");
}

/* For JIT code without rules. Python calls its interpreter through a trampoline for each function,
 * which on x86-64 either sets up a frame pointer or only pads the stack by one word. Returns the
 * rule for the second form, or NULL. */
static const FrameRule *python_trampoline_rule(const DumpWalk *self, const Frames *frames) {
    enum {
        RSP = 7
    };
    static const FrameRule padded = {.cfa = {RECOVER_FROM_REGISTER, .from = RSP, .offset = 16},
                                     .return_address = {RECOVER_SAVED_AT, .offset = -8}};
    const ThreadState *state = &self->walk.state;
    uint64_t fp = 0;
    if (state->arch != &arch_x86_64 || self->walk.pc_is_exact || !frames->depth ||
        (state_register(state, state->arch->fp, &fp) && fp == state->registers[RSP]))
        return NULL;
    const char *callee = function_at(self->locator->images, frames->locations[frames->depth - 1]);
    return g_str_has_prefix(callee, "_PyEval_EvalFrameDefault") ? &padded : NULL;
}

/* For a frame whose rule is missing or marks a signal frame. Returns the rule to use, or NULL. */
G_GNUC_NO_INLINE static const FrameRule *fallback_rule(DumpWalk *self,
                                                       const CachedAddress *cached) {
    const FrameRule *inferred =
        self->walk.pc_is_exact ? locator_infer_rule(self->locator, cached, self->walk.state.arch)
                               : NULL;
    return inferred ? inferred : cached->rule;
}

/* A deep stack tends to go on, and each of its frames would wait for memory. Prefetches from the
 * offset `done` to some way past the current frame, and returns how far. */
static inline size_t prefetch_outer_frames(const ThreadState *state, size_t done) {
    size_t size = cursor_left(&state->dump);
    size_t offset = (size_t)MIN(state->registers[state->arch->sp] - state->dump_address, size);
    for (done = MAX(done, offset); done < MIN(offset + PREFETCH_REACH, size); done += CACHE_LINE)
        prefetch_line(state->dump.at + done);
    return done;
}

void dump_walk_run(DumpWalk *self, Frames *frames) {
    Walk *walk = &self->walk;
    Locator *locator = self->locator;
    const AddressSpace *space = self->space;
    size_t prefetched = 0;
    for (bool had_rule = true;;) {
        if (frames->depth >= DEEP_STACK)
            prefetched = prefetch_outer_frames(&walk->state, prefetched);
        const CachedAddress *cached =
            locator_find_rule(locator, space, walk_address(walk), walk->state.arch);
        const FrameRule *rule = cached->rule;
        const Image *image = cached->image;
        uint32_t location = cached->location;
        if (G_UNLIKELY(!rule || rule->is_signal_frame)) {
            if (!image && !had_rule) {
                if (!has_passed_main(self, frames))
                    frames->cut = (Cut){CUT_WITHOUT_RULE};
                return;
            }
            bool had_callee_rule = had_rule;
            had_rule = rule != NULL;
            rule = fallback_rule(self, cached);
            if (!rule && had_callee_rule && image && image->jit)
                rule = python_trampoline_rule(self, frames);
            /* A signal handler returns to the very start of its trampoline. */
            if (rule && rule->is_signal_frame)
                location = locator_find(locator, space, walk->state.pc)->location;
        } else {
            had_rule = true;
        }
        if (!frames_push(frames, location))
            return;
        WalkResult result = rule ? walk_by_rule(walk, rule) : walk_by_frame_pointer(walk);
        if (result == WALK_MOVED)
            continue;
        /* A zero frame pointer marks the root only in code that is known to have no rules. */
        bool lacks_rules = !rule && has_executable(image);
        if (result == WALK_AT_ROOT ? had_rule || lacks_rules
                                   : !rule && has_passed_main(self, frames))
            return;
        frames->cut = result == WALK_CUT ? cut_reason(self, image, rule) : (Cut){CUT_WITHOUT_RULE};
        return;
    }
}

/* Makes the pc and the registers consistent, given that the instruction has executed. False if it
 * popped the return address out of the dump. */
static bool correct_for_instruction(ThreadState *state, X86Instruction done) {
    switch (done.effect) {
    case X86_CALL:
    case X86_INDIRECT_CALL:
        state->registers[state->arch->sp] += state->arch->word_size;
        break;
    case X86_PUSH:
    case X86_POP:
    case X86_ADD_TO_SP:
    case X86_SET_FRAME_POINTER:
    case X86_LEAVE:
        state->pc += done.size;
        break;
    default:
        break;
    }
    return done.effect != X86_RETURN;
}

SpFit dump_walk_fit_sp(DumpWalk *self, bool has_executed) {
    ThreadState *state = &self->walk.state;
    const Arch *arch = state->arch;
    const CachedAddress *cached = locator_find_rule(self->locator, self->space, state->pc, arch);
    bool has_returned =
        has_executed && !correct_for_instruction(state, locator_instruction(self->locator, cached));
    cached = locator_find_rule(self->locator, self->space, state->pc, arch);
    const FrameRule *rule = cached->rule ? cached->rule : fallback_rule(self, cached);
    if (!rule || rule->is_signal_frame || rule->return_address.kind != RECOVER_SAVED_AT)
        return SP_FITS;
    for (int attempt = 0; attempt <= (has_returned ? 0 : 2 * MAX_SHIFT); attempt++) {
        int64_t words = attempt % 2 ? (attempt + 1) / 2 : -attempt / 2;
        Walk trial = self->walk;
        uint64_t sp = trial.state.registers[arch->sp] += (uint64_t)(words * arch->word_size);
        WalkResult result = walk_by_any_rule(&trial, rule);
        if (!attempt && result == WALK_CUT && walk_is_past_dump(&self->walk, rule))
            return SP_FITS;
        if (result == WALK_MOVED && address_space_find(self->space, trial.state.pc)) {
            state->registers[arch->sp] = sp;
            return attempt || has_returned ? SP_SHIFTED : SP_FITS;
        }
    }
    return SP_LOST;
}
