/* A recording samples few of the kernel's hundred thousand symbols. So only the addresses are
 * parsed at first, and names on demand. */
#include "decoder/symbols/kallsyms.h"

#include "decoder/base/fd.h"
#include "decoder/base/text.h"
#include "decoder/symbols/elf/symbol_table.h"

enum {
    MAX_KALLSYMS_SIZE = 256 << 20,
    PAGE = 4096
};

/* "ADDRESS TYPE NAME", and perhaps a tab and "[MODULE]". */
typedef struct {
    uint64_t address;
    uint32_t type_at, size; /* the offset and length in the file of TYPE and what follows it */
} Line;

typedef Vec(Line) Lines;

struct Kallsyms {
    GMappedFile *file;
    const char *text;
    Lines kernel, modules; /* by address */
    uint64_t slide;        /* KASLR: a recorded address minus the listed one */
    uint64_t ends[3];      /* the addresses of `end_markers`, or 0 */
    GHashTable *names;     /* caches name_at, by its `last` */
};

static const char *const end_markers[] = {"_etext", "_edata", "_end"};

static inline unsigned hex_value(char digit) {
    return (unsigned)(digit & 0xf) + (digit > '9' ? 9 : 0);
}

static inline bool is_name(const char *name, const char *end, const char *wanted) {
    return (size_t)(end - name) == strlen(wanted) && memcmp(name, wanted, strlen(wanted)) == 0;
}

/* Sets `*anchor_address` if the line is of the symbol `anchor`, whose recorded address gives the
 * slide. Skips ARM's mapping symbols, such as "$x", and addresses that kptr_restrict has zeroed. */
static void read_line(Kallsyms *self, const char *at, const char *end, const char *anchor,
                      uint64_t *anchor_address) {
    uint64_t address = 0;
    for (; at < end && g_ascii_isxdigit(*at); at++)
        address = address << 4 | hex_value(*at);
    while (end > at && end[-1] == '\r')
        end--;
    if (end - at < 4 || at[0] != ' ' || at[2] != ' ' || at[3] == '$' || !address)
        return;
    const char *name = at + 3;
    bool in_module = memchr(name, '\t', (size_t)(end - name)) != NULL;
    if (!in_module && name[0] == '_') {
        if (is_name(name, end, anchor))
            *anchor_address = address;
        for (size_t i = 0; i < G_N_ELEMENTS(end_markers); i++)
            if (is_name(name, end, end_markers[i]))
                self->ends[i] = address;
    }
    vec_push(in_module ? &self->modules : &self->kernel,
             (Line){address, (uint32_t)(at + 1 - self->text), (uint32_t)(end - at - 1)});
}

static int by_address(const void *left, const void *right) {
    return ORDER(((const Line *)left)->address, ((const Line *)right)->address);
}

static void sort_lines(Lines *lines) {
    uint32_t sorted = 1;
    while (sorted < lines->count && lines->at[sorted - 1].address <= lines->at[sorted].address)
        sorted++;
    if (sorted < lines->count)
        vec_sort(lines, by_address);
}

Kallsyms *kallsyms_read(int fd, const RecordedHost *host) {
    g_auto(Fd) owned = fd;
    GMappedFile *file = g_mapped_file_new_from_fd(owned, FALSE, NULL);
    if (!file)
        return NULL;
    Kallsyms *self = g_new(Kallsyms, 1);
    *self = (Kallsyms){file, g_mapped_file_get_contents(file),
                       .names = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    size_t size = g_mapped_file_get_length(file);
    uint64_t anchor = 0;
    for (size_t start = 0, end = 0; start < size && size <= MAX_KALLSYMS_SIZE; start = end + 1) {
        const char *newline = memchr(self->text + start, '\n', size - start);
        end = newline ? (size_t)(newline - self->text) : size;
        read_line(self, self->text + start, self->text + end, host->kernel_symbol, &anchor);
    }
    if (!anchor) {
        kallsyms_free(self);
        return NULL;
    }
    self->slide = host->kernel_address - anchor;
    sort_lines(&self->kernel);
    sort_lines(&self->modules);
    return self;
}

void kallsyms_free(Kallsyms *kallsyms) {
    g_mapped_file_unref(kallsyms->file);
    vec_clear(&kallsyms->kernel);
    vec_clear(&kallsyms->modules);
    g_hash_table_unref(kallsyms->names);
    g_free(kallsyms);
}

bool kallsyms_ends_at(const Kallsyms *kallsyms, uint64_t address) {
    for (size_t i = 0; i < G_N_ELEMENTS(kallsyms->ends); i++)
        if (kallsyms->ends[i] && kallsyms->ends[i] == address - kallsyms->slide)
            return true;
    return false;
}

/* The caller frees the name, which is followed by a NUL and then any "[module]". A symbol that is
 * not code gets an empty name, and only ends the function before it. */
static Symbol symbol_of(const Kallsyms *self, const Line *line) {
    const char *text = self->text + line->type_at;
    char type = text[0], *name = g_strndup(text + 2, line->size - 2);
    *strchrnul(name, '\t') = '\0';
    char kind = g_ascii_tolower(type);
    bool is_code = (kind == 't' || kind == 'w') && !g_str_equal(name, "_etext") &&
                   !g_str_equal(name, "_einittext");
    if (!is_code)
        *name = '\0';
    Binding binding = type == 'T' ? BINDING_GLOBAL : BINDING_LOCAL;
    return (Symbol){.name = name, .binding = is_code ? binding : BINDING_WEAK};
}

/* The preferred name among `last` and the lines before it with the same address. */
static const char *name_at(Kallsyms *self, const Lines *lines, const Line *last) {
    const char *known = g_hash_table_lookup(self->names, last);
    if (known)
        return known;
    Symbol best = symbol_of(self, last);
    for (const Line *line = last; line > lines->at && line[-1].address == last->address; line--) {
        Symbol alias = symbol_of(self, line - 1);
        bool is_better = symbol_compare_aliases(&alias, &best) >= 0;
        g_free((char *)(is_better ? best : alias).name);
        best = is_better ? alias : best;
    }
    g_hash_table_insert(self->names, (gpointer)last, (char *)best.name);
    return best.name;
}

/* The last line at or below `address`, or NULL. */
static const Line *line_of(const Lines *lines, uint64_t address) {
    uint32_t low = 0, high = lines->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (lines->at[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    /* The last symbol has no next one to end it, so it is taken to span a page. */
    return low && (low < lines->count || address - lines->at[low - 1].address < PAGE)
               ? &lines->at[low - 1]
               : NULL;
}

static const char *find_code(Kallsyms *self, const Lines *lines, uint64_t address) {
    const Line *line = line_of(lines, address);
    const char *name = line ? name_at(self, lines, line) : "";
    return *name ? name : NULL;
}

const char *kallsyms_find(Kallsyms *kallsyms, uint64_t address) {
    return find_code(kallsyms, &kallsyms->kernel, address - kallsyms->slide);
}

/* Whether a name from symbol_of is in the module at `path`. perf records kallsyms' "[snd_pcm]" as
 * that, or as ".../snd-pcm.ko.xz". */
static bool belongs_to(const char *name, const char *path) {
    const char *base = path_base_name(path);
    base += *base == '[';
    g_autofree char *wanted = g_strdup_printf("[%.*s]", (int)strcspn(base, ".]"), base);
    return g_str_has_prefix(name + strlen(name) + 1, g_strdelimit(wanted, "-", '_'));
}

const char *kallsyms_find_in_module(Kallsyms *kallsyms, const char *path, uint64_t start,
                                    uint64_t address) {
    const Lines *lines = &kallsyms->modules;
    const char *first = find_code(kallsyms, lines, start);
    const char *name = find_code(kallsyms, lines, address);
    bool is_at_same_address = !kallsyms->slide && first &&
                              line_of(lines, start)->address == start && belongs_to(first, path);
    return is_at_same_address && name && belongs_to(name, path) ? name : NULL;
}
