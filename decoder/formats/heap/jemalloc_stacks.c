#include "decoder/formats/heap/jemalloc_stacks.h"

/* Stands for the addresses that a stack has beyond the limit. */
#define CUT_ADDRESS UINT64_MAX

typedef struct AddressNode {
    uint64_t address;
    uint32_t parent;
    uint32_t location; /* NO_INDEX if it is in the allocator's library */
} AddressNode;

typedef struct CodeMapping {
    uint64_t start, end, offset, inode;
    Name path;
    bool is_allocator;
    uint32_t index; /* in the Mappings; NO_INDEX until an address falls in it */
} CodeMapping;

void jemalloc_stacks_clear(JemallocStacks *stacks) {
    vec_clear(&stacks->nodes);
    vec_clear(&stacks->addresses);
    vec_clear(&stacks->code);
    index_map_clear(&stacks->node_index);
}

uint32_t jemalloc_stacks_add_path(JemallocStacks *stacks, Text addresses) {
    stacks->addresses.count = 0;
    for (Text word; text_size(word = text_take_word(&addresses));) {
        uint64_t address = 0;
        if (!text_drop_prefix(&word, "0x") || !text_to_number(word, 16, &address))
            return NO_INDEX;
        if (stacks->addresses.count < MAX_STACK_DEPTH)
            vec_push(&stacks->addresses, address);
    }
    if (stacks->addresses.count == MAX_STACK_DEPTH)
        stacks->addresses.at[MAX_STACK_DEPTH - 1] = CUT_ADDRESS;
    uint32_t path = 0;
    for (uint32_t i = stacks->addresses.count; i-- > 0;) {
        AddressNode node = {stacks->addresses.at[i], path};
        path = index_map_intern(&stacks->node_index, node.address, path, stacks->nodes.count + 1);
        if (path > stacks->nodes.count)
            vec_push(&stacks->nodes, node);
    }
    return path;
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH" */
bool jemalloc_stacks_add_mapping(JemallocStacks *stacks, Builder *builder, Text line) {
    CodeMapping mapping = {.index = NO_INDEX};
    Text range = text_take_word(&line), permissions = text_take_word(&line);
    const char *dash = text_find(range, "-");
    if (!dash || !text_to_number((Text){range.at, dash}, 16, &mapping.start) ||
        !text_to_number((Text){dash + 1, range.end}, 16, &mapping.end) ||
        !text_to_number(text_take_word(&line), 16, &mapping.offset) ||
        !text_find(text_take_word(&line), ":") ||
        !text_to_number(text_take_word(&line), 10, &mapping.inode))
        return false;
    stacks->has_main_stack |= text_is(line, "[stack]");
    if (!text_find(permissions, "x") || mapping.start >= mapping.end)
        return true;
    mapping.path = builder_name(builder, line);
    mapping.is_allocator = g_str_has_prefix(
        path_base_name(profile_text(builder->profile, mapping.path)), "libjemalloc");
    vec_push(&stacks->code, mapping);
    return true;
}

static int by_start(const void *left, const void *right) {
    return ORDER(((const CodeMapping *)left)->start, ((const CodeMapping *)right)->start);
}

static CodeMapping *find_code(const JemallocStacks *self, uint64_t address) {
    uint32_t low = 0, high = self->code.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (self->code.at[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < self->code.at[low - 1].end ? &self->code.at[low - 1] : NULL;
}

static uint32_t locate(Mappings *mappings, CodeMapping *code, uint64_t address) {
    if (code->index == NO_INDEX) {
        const char *path = profile_text(mappings->builder->profile, code->path);
        code->index = mappings_add(mappings, &(FileMapping){text_of(path), text_of(""), code->start,
                                                            code->end, code->offset, code->inode});
    }
    return mappings_location(mappings, code->index, address, true);
}

/* The library's frames are left out with their callees, so they need no symbols. A stack that
 * starts in the library keeps that frame. */
static void locate_nodes(JemallocStacks *self, Mappings *mappings) {
    CodeMapping unmapped = {.index = NO_INDEX};
    vec_sort(&self->code, by_start);
    for (uint32_t i = 0; i < self->nodes.count; i++) {
        AddressNode *node = &self->nodes.at[i];
        CodeMapping *code = find_code(self, node->address);
        if (node->parent &&
            (self->nodes.at[node->parent - 1].location == NO_INDEX || (code && code->is_allocator)))
            node->location = NO_INDEX;
        else if (node->address == CUT_ADDRESS)
            node->location = profile_truncated_location(mappings->builder->profile);
        else
            node->location = locate(mappings, code ? code : &unmapped, node->address);
        self->has_unmapped |= !code && node->address != CUT_ADDRESS;
    }
}

/* The functions by which a program enters the allocator, also under the prefixes that a static
 * jemalloc has. The last three are reached by tail calls. */
static bool is_entry_point(const char *name) {
    /* clang-format off */
    static const char *const names[] = {
        "malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "memalign", "valloc",
        "pvalloc", "mallocx", "rallocx", "xallocx", "operator new", "operator new[]",
        "malloc_default", "newImpl", "fallback_impl", NULL};
    /* clang-format on */
    Text plain = text_of(name);
    text_drop_prefix(&plain, "_rjem_");
    text_drop_prefix(&plain, "je_");
    g_autofree char *bare = g_strndup(plain.at, strcspn(plain.at, "<.@"));
    return g_strv_contains(names, bare);
}

uint32_t *jemalloc_stacks_finish(JemallocStacks *stacks, Builder *builder,
                                 const DecodeOptions *options) {
    Profile *profile = builder->profile;
    Mappings mappings = mappings_make(builder, options, RETURNS_EXACT);
    locate_nodes(stacks, &mappings);
    mappings_symbolise(&mappings);
    mappings_clear(&mappings);

    g_autofree bool *is_entry = g_new(bool, profile->functions.count);
    for (uint32_t i = 0; i < profile->functions.count; i++)
        is_entry[i] = is_entry_point(profile_text(profile, profile->functions.at[i].name));
    uint32_t *by_path = g_new0(uint32_t, stacks->nodes.count + 1);
    g_autofree bool *is_dropped = g_new0(bool, stacks->nodes.count + 1);
    for (uint32_t path = 1; path <= stacks->nodes.count; path++) {
        const AddressNode *node = &stacks->nodes.at[path - 1];
        is_dropped[path] = is_dropped[node->parent] || node->location == NO_INDEX;
        if (node->parent && !is_dropped[path]) {
            const Location *location = &profile->locations.at[node->location];
            is_dropped[path] = is_entry[profile->frames.at[location->first_frame].function];
        }
        by_path[path] = is_dropped[path]
                            ? by_path[node->parent]
                            : profile_stack(profile, by_path[node->parent], node->location);
    }
    return by_path;
}
