#include "decoder/symbols/dwarf/function_name.h"

#include "decoder/base/text.h"
#include "decoder/symbols/demangle/demangle.h"
#include "decoder/symbols/dwarf/walk.h"

/* Damaged entries may refer to each other in a circle. */
enum {
    MAX_ORIGINS = 16,
    MAX_CONTAINERS = 64,
};

/* An entry, completed by its origins. */
typedef struct {
    EntryRef place; /* of the last origin: only that one stands in its container */
    uint16_t tag;
    const char *name, *mangled;
} Declaration;

/* In C a linkage name is an assembler alias, such as glibc's __GI_memcpy. */
static const char *mangled_name(const Entry *entry) {
    const char *name = unit_text(entry->ref.unit, entry->fields[FIELD_LINKAGE_NAME]);
    return name && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R') ? name : NULL;
}

static bool read_declaration(EntryRef ref, Declaration *out) {
    *out = (Declaration){0};
    Entry entry;
    for (unsigned i = 0; i < MAX_ORIGINS && entry_at(ref, &entry); i++) {
        out->place = ref;
        out->tag = entry.tag;
        if (!out->mangled)
            out->mangled = mangled_name(&entry);
        if (!out->name)
            out->name = unit_text(ref.unit, entry.fields[FIELD_NAME]);
        if (!entry.fields[FIELD_ORIGIN].form)
            return out->name || !entry.fields[FIELD_NAME].form;
        ref = entry_origin(&entry);
    }
    return false;
}

/* In the demangler's words, less the numbers that only a mangled name holds. */
static const char *name_for_unnamed(unsigned tag, const char *member) {
    if (tag == DW_TAG_namespace)
        return "(anonymous namespace)";
    return g_str_has_prefix(member, "operator()") ? "{lambda}" : "{unnamed type}";
}

static void prepend_container(GString *name, const char *container) {
    g_string_prepend(g_string_prepend(name, "::"), container);
}

static bool qualify(Declaration declaration, GString *name) {
    g_autoptr(GString) function = g_string_new(NULL);
    g_string_assign(name, declaration.name);
    for (unsigned i = 0; i < MAX_CONTAINERS && name->len <= TEXT_MAX_SIZE; i++) {
        EntryRef container = entry_container(declaration.place);
        if (!container.unit)
            break;
        if (!read_declaration(container, &declaration))
            return false;
        if (declaration.tag == DW_TAG_subprogram && declaration.mangled &&
            demangle(declaration.mangled, function)) {
            prepend_container(name, function->str);
            break;
        }
        prepend_container(name, declaration.name ? declaration.name
                                                 : name_for_unnamed(declaration.tag, name->str));
    }
    return true;
}

static Name demangled(FunctionNames *known, const char *mangled) {
    Name name = index_map_find(&known->by_linkage_name, (uintptr_t)mangled, 0);
    if (name != NO_INDEX)
        return name;
    g_autoptr(GString) text = g_string_new(NULL);
    name = demangle(mangled, text) ? names_add(known->names, text->str, text->len) : NO_NAME;
    return index_map_intern(&known->by_linkage_name, (uintptr_t)mangled, 0, name);
}

static Name qualified(FunctionNames *known, const Declaration *declaration) {
    EntryRef place = declaration->place;
    Name name = index_map_find(&known->by_entry, (uintptr_t)place.unit, place.offset);
    if (name != NO_INDEX)
        return name;
    g_autoptr(GString) text = g_string_new(NULL);
    name = qualify(*declaration, text) ? names_add(known->names, text->str, text->len) : NO_NAME;
    return index_map_intern(&known->by_entry, (uintptr_t)place.unit, place.offset, name);
}

/* Where the linker folded two functions into one, its symbol may be either's. */
static void list_body_symbols(FunctionNames *known) {
    const Bodies *bodies = g_steal_pointer(&known->bodies);
    IndexMap by_address = {0};
    for (uint32_t i = 0; i < bodies->count; i++) {
        uint64_t start = bodies->at[i].range.start;
        const Symbol *symbol = symbol_starting_at(known->symbols, start);
        vec_push(&known->symbol_names, symbol ? symbol->name : NULL);
        uint32_t first = index_map_intern(&by_address, start, 0, i);
        if (first != i)
            known->symbol_names.at[first] = known->symbol_names.at[i] = NULL;
    }
    index_map_clear(&by_address);
    Declaration declaration;
    for (uint32_t i = 0; i < bodies->count; i++)
        if (known->symbol_names.at[i] &&
            read_declaration((EntryRef){known->unit, bodies->at[i].entry}, &declaration))
            index_map_intern(&known->body_symbols, (uintptr_t)declaration.place.unit,
                             declaration.place.offset, i);
}

/* Without template arguments, lambdas' descriptions and ABI tags, which gcc spells its own way. */
static char *without_brackets(const char *name) {
    GString *plain = g_string_new(NULL);
    for (int depth = 0; *name; name++) {
        if (strchr("<{[", *name))
            depth++;
        else if (strchr(">}]", *name))
            depth--;
        else if (depth <= 0 && *name != ' ')
            g_string_append_c(plain, *name);
    }
    return g_string_free(plain, FALSE);
}

/* gcc gives local functions no linkage name, but one that is also called has a symbol. */
static Name named_as_its_symbol(FunctionNames *known, EntryRef place, Name built) {
    const char *text = names_text(known->names, built);
    if (!strpbrk(text, "<{"))
        return built;
    if (known->bodies)
        list_body_symbols(known);
    uint32_t body = index_map_find(&known->body_symbols, (uintptr_t)place.unit, place.offset);
    Name name = body == NO_INDEX ? NO_NAME : demangled(known, known->symbol_names.at[body]);
    g_autofree char *ours = name ? without_brackets(text) : NULL;
    g_autofree char *theirs = name ? without_brackets(names_text(known->names, name)) : NULL;
    return name && g_str_equal(ours, theirs) ? name : built;
}

Name function_name(FunctionNames *known, EntryRef function) {
    Declaration declaration;
    bool complete = read_declaration(function, &declaration);
    Name name = declaration.mangled ? demangled(known, declaration.mangled) : NO_NAME;
    if (name || !complete || !declaration.name)
        return name;
    return named_as_its_symbol(known, declaration.place, qualified(known, &declaration));
}

void function_names_enter_unit(FunctionNames *known, Unit *unit, const Bodies *bodies) {
    known->unit = unit;
    known->bodies = bodies;
    known->symbol_names.count = 0;
    index_map_clear(&known->body_symbols);
}

void function_names_clear(FunctionNames *known) {
    index_map_clear(&known->by_entry);
    index_map_clear(&known->by_linkage_name);
    index_map_clear(&known->body_symbols);
    vec_clear(&known->symbol_names);
}
