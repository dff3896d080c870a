#include "decoder/symbols/kallsyms.h"

#include "decoder/base/fd.h"
#include "decoder/base/text.h"
#include "decoder/input/source.h"

enum {
    MAX_KALLSYMS_SIZE = 256 << 20,
    PAGE = 4096
};

struct Kallsyms {
    GString *text; /* split in place: a module symbol's name is followed by its "[module]" */
    SymbolTable kernel, modules;
    uint64_t slide; /* a recorded address less the listed one */
    uint64_t ends[3];
};

static const char *const end_markers[] = {"_etext", "_edata", "_end"};

static inline unsigned hex_value(char digit) {
    return (unsigned)(digit & 0xf) + (digit > '9' ? 9 : 0);
}

/* "ADDRESS TYPE NAME", and perhaps a tab and "[MODULE]". */
static void read_line(Kallsyms *self, char *line, const char *anchor, uint64_t *anchor_address) {
    uint64_t address = 0;
    for (; g_ascii_isxdigit(*line); line++)
        address = address << 4 | hex_value(*line);
    if (line[0] != ' ' || !line[1] || line[2] != ' ' || !address)
        return;
    char type = line[1], *name = line + 3, *after = strchrnul(name, '\t');
    bool in_module = *after == '\t';
    while (after[-1] == '\r')
        after--;
    *after = '\0';

    /* Anything but code is nameless, and only ends the function before it. */
    bool is_code = ((type | 0x20) == 't' || (type | 0x20) == 'w') && name[0] != '$';
    if (!in_module && name[0] == '_') {
        if (g_str_equal(name, anchor))
            *anchor_address = address;
        for (size_t i = 0; i < G_N_ELEMENTS(end_markers); i++)
            if (g_str_equal(name, end_markers[i]))
                self->ends[i] = address;
        is_code &= !g_str_equal(name, "_etext") && !g_str_equal(name, "_einittext");
    }
    Symbol symbol = {.start = address, .end = UINT64_MAX, .name = is_code ? name : ""};
    if (is_code)
        symbol.binding = type == 'T' ? BINDING_GLOBAL : BINDING_LOCAL;
    if (name[0] != '$')
        vec_push(in_module ? &self->modules : &self->kernel, symbol);
}

Kallsyms *kallsyms_read(int fd, const RecordedHost *host) {
    g_auto(Fd) owned = fd;
    g_autoptr(Source) source = source_from_fd(owned);
    Kallsyms *self = g_new0(Kallsyms, 1);
    self->text = g_string_new(NULL);
    bool whole = source_append(source, 0, MAX_KALLSYMS_SIZE, self->text, NULL);

    uint64_t anchor = 0;
    for (char *line = self->text->str, *end = NULL; line; line = end ? end + 1 : NULL) {
        if ((end = strchr(line, '\n')))
            *end = '\0';
        read_line(self, line, host->kernel_symbol, &anchor);
    }
    if (!whole || !anchor) {
        kallsyms_free(self);
        return NULL;
    }
    self->slide = host->kernel_address - anchor;
    symbol_table_finish(&self->kernel);
    symbol_table_finish(&self->modules);
    return self;
}

void kallsyms_free(Kallsyms *kallsyms) {
    g_string_free(kallsyms->text, TRUE);
    vec_clear(&kallsyms->kernel);
    vec_clear(&kallsyms->modules);
    g_free(kallsyms);
}

bool kallsyms_ends_at(const Kallsyms *kallsyms, uint64_t address) {
    for (size_t i = 0; i < G_N_ELEMENTS(kallsyms->ends); i++)
        if (kallsyms->ends[i] && kallsyms->ends[i] == address - kallsyms->slide)
            return true;
    return false;
}

static const Symbol *find_code(const SymbolTable *table, uint64_t address) {
    const Symbol *symbol = symbol_table_find(table, address);
    if (!symbol || !*symbol->name)
        return NULL;
    /* Nothing bounds the last symbol. */
    return symbol->end != UINT64_MAX || address - symbol->start < PAGE ? symbol : NULL;
}

const Symbol *kallsyms_find(const Kallsyms *kallsyms, uint64_t address) {
    return find_code(&kallsyms->kernel, address - kallsyms->slide);
}

/* "[snd_pcm]" is recorded as that, or as ".../snd-pcm.ko.xz". */
static bool belongs_to(const Symbol *symbol, const char *path) {
    const char *base = path_base_name(path);
    base += *base == '[';
    g_autofree char *wanted = g_strdup_printf("[%.*s]", (int)strcspn(base, ".]"), base);
    const char *module = symbol->name + strlen(symbol->name) + 1;
    return g_str_has_prefix(module, g_strdelimit(wanted, "-", '_'));
}

const Symbol *kallsyms_find_in_module(const Kallsyms *kallsyms, const char *path, uint64_t start,
                                      uint64_t address) {
    const Symbol *first = find_code(&kallsyms->modules, start);
    const Symbol *symbol = find_code(&kallsyms->modules, address);
    bool same_place = !kallsyms->slide && first && first->start == start && belongs_to(first, path);
    return same_place && symbol && belongs_to(symbol, path) ? symbol : NULL;
}
