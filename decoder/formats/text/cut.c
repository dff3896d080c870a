#include "decoder/formats/text/cut.h"

/* How many stacks there must be for each root seen once. A new function needs more than one that
 * has already been seen with a caller. */
enum {
    STACKS_IF_NEW = 20,
    STACKS_IF_CALLED = 4,
    FEW_SINGLES = 4
};

void roots_clear(Roots *roots) {
    index_map_clear(&roots->index);
    vec_clear(&roots->has_repeated);
}

typedef struct {
    uint32_t function;
    uint64_t address;
} Root;

static Root root_of(const Builder *builder) {
    const InternedFrame *root = &builder->frames.at[builder->frames.count - 1];
    uint32_t function = root->frame.function;
    return (Root){function, builder->profile->functions.at[function].unnamed ? root->address : 0};
}

void roots_add(Roots *roots, const Builder *builder) {
    if (!builder->frames.count)
        return;
    Root root = root_of(builder);
    uint32_t fresh = roots->has_repeated.count;
    uint32_t index = index_map_intern(&roots->index, root.address, root.function, fresh);
    if (index == fresh) {
        vec_push(&roots->has_repeated, false);
        roots->singles++;
    } else if (!roots->has_repeated.at[index]) {
        roots->has_repeated.at[index] = true;
        roots->singles--;
    }
    roots->known_functions = builder->profile->functions.count;
    roots->stacks++;
}

bool roots_show_cut(const Roots *roots, const Builder *builder) {
    if (!roots->stacks || !builder->frames.count || builder->frames.count == MAX_STACK_DEPTH)
        return false;
    Root root = root_of(builder);
    if (index_map_find(&roots->index, root.address, root.function) != NO_INDEX)
        return false;
    uint64_t stacks_for_each = roots->stacks / ((uint64_t)roots->singles + 1);
    if (root.function >= roots->known_functions || root.address)
        return stacks_for_each >= STACKS_IF_NEW;
    return roots->singles <= FEW_SINGLES || stacks_for_each >= STACKS_IF_CALLED;
}

static bool has_open_bracket(Text text) {
    int64_t depth = 0;
    for (const char *at = text.at; at < text.end; at++)
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    return depth > 0;
}

NameMatch match_name(const Profile *profile, Text text) {
    NameMatch match = NAME_IS_NEW;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const Function *function = &profile->functions.at[i];
        size_t size = names_size(&profile->names, function->name);
        if (size < text_size(text) || (function->unnamed && !text_size(text)) ||
            memcmp(profile_text(profile, function->name), text.at, text_size(text)) != 0)
            continue;
        if (size == text_size(text))
            return NAME_IS_KNOWN;
        match = NAME_STARTS_KNOWN;
    }
    return match;
}

/* A name cut after "std::function<void " also ends in parentheses, so check that they hold a
 * module. */
static bool could_be_module(const Profile *profile, Text module) {
    for (uint32_t i = 0; i < profile->modules.count; i++)
        if (text_is(module, profile_text(profile, profile->modules.at[i].path)))
            return true;
    return text_starts(module, "/") || text_starts(module, "[") || text_find(module, ".") ||
           text_is(module, "unknown");
}

bool style_shows_cut(const FrameStyle *style, const Builder *builder, const PrintedFrame *frame) {
    Text name = frame->name;
    if (has_open_bracket(name))
        return true;
    if (text_size(frame->module))
        return !frame->has_offset && !could_be_module(builder->profile, frame->module);
    if (frame->inlined || frame->line)
        return false;
    if (style->has_module || text_ends(name, "+0") || text_ends(name, "+0x"))
        return true;
    return !frame->has_offset && !text_is(name, UNKNOWN_FUNCTION) &&
           (style->has_offset || match_name(builder->profile, name) == NAME_STARTS_KNOWN);
}
