#include "decoder/symbols/binary.h"

#include "decoder/base/fd.h"
#include "decoder/symbols/compare/compare.h"
#include "decoder/symbols/elf/debug_frame.h"
#include "decoder/symbols/elf/eh_frame.h"
#include "decoder/symbols/elf/elf_symbols.h"
#include "decoder/symbols/elf/go_table.h"
#include "decoder/symbols/elf/mini_debug.h"
#include "decoder/symbols/elf/plt.h"

enum {
    SMALLEST_TO_INDEX = 1 << 20, /* bytes of file */
    HIGHEST_KEPT_FD = 256, /* a recording may have more modules than a process has descriptors */
};

struct Binary {
    ElfFile *executable, *debug_file;
    SymbolOrigin origin;
    bool symbols_only;
    const Layout *layout; /* only during the search; may be NULL */
    bool ruled_out;       /* that layout ruled out an executable with the build-id */

    bool symbols_read, eh_frame_read, debug_frame_read;
    SymbolTable symbols, indirect, stubs;
    GStringChunk *stub_names; /* NULL until the PLT has been read */
    ElfFile *mini_debug;
    EhFrame usual_rules;
    Dwarf_CFI *eh_frame;
    DebugFrame debug_frame;
    GoTable go;
};

static bool fits_layout(Binary *binary, const ElfFile *file) {
    bool fits = !binary->layout || layout_admits(binary->layout, file);
    binary->ruled_out |= !fits;
    return fits;
}

static bool is_wanted(Binary *binary, const SymbolRequest *request, const ElfFile *file,
                      SymbolOrigin origin) {
    /* The file that replaced the one that ran is used only if an uploader attached it
     * explicitly. */
    if (request->listed_id.hex[0] && build_id_equal(&request->listed_id, &file->build_id) &&
        request->kind == SYMBOL_EXECUTABLE && origin != ORIGIN_UNVERIFIED_ATTACHMENT)
        return false;
    if (request->build_id.hex[0] && !build_id_equal(&request->build_id, &file->build_id))
        return false;
    if (request->kind == SYMBOL_EXECUTABLE)
        return file->has_code && fits_layout(binary, file);
    if (!file->has_symbols && !file->has_debug_info)
        return false;
    return request->build_id.hex[0] ||
           (binary->executable && elf_file_crc(file) == binary->executable->debug_link_crc);
}

static bool is_attached(SymbolOrigin origin) {
    return origin == ORIGIN_ATTACHMENT || origin == ORIGIN_UNVERIFIED_ATTACHMENT;
}

/* A file attached to a profile may contradict others with its build-id, and is never combined with
 * those. */
static bool contradicts(const ElfFile *attached, const ElfFile *file) {
    g_autofree char *difference = attached ? elf_contradiction(attached, file) : NULL;
    return difference != NULL;
}

static bool is_debug_file_for(const SymbolRequest *request, const ElfFile *file) {
    return !file->has_code && request->build_id.hex[0] &&
           build_id_equal(&request->build_id, &file->build_id);
}

/* Of a debug file's candidates, one with DWARF beats an earlier one with only symbols. */
static ElfFile *find_file(Binary *binary, SymbolFinder *finder, const SymbolRequest *request) {
    ElfFile *best = NULL;
    g_autoptr(ElfFile) attached_debug_file = NULL; /* found during the search for the executable */
    for (Candidate candidate = {0}; finder->find(finder, request, &candidate);) {
        g_autoptr(ElfFile) file = elf_file_open(candidate.fd);
        if (!file)
            continue;
        if (request->kind == SYMBOL_EXECUTABLE && is_attached(candidate.origin) &&
            !attached_debug_file && is_debug_file_for(request, file)) {
            attached_debug_file = g_steal_pointer(&file);
            continue;
        }
        const ElfFile *chosen = best ? best : binary->executable;
        if (!is_wanted(binary, request, file, candidate.origin) ||
            (best && !file->has_debug_info) ||
            contradicts(is_attached(binary->origin) ? chosen : NULL, file) ||
            contradicts(is_attached(candidate.origin) ? NULL : attached_debug_file, file))
            continue;
        g_clear_pointer(&best, elf_file_free);
        best = g_steal_pointer(&file);
        if (!best->has_debug_info || best->fd > HIGHEST_KEPT_FD ||
            lseek(best->fd, 0, SEEK_END) < SMALLEST_TO_INDEX)
            fd_clear(&best->fd);
        /* A debug file is no more trustworthy than the executable that led to it. */
        if (binary->origin != ORIGIN_UNVERIFIED_ATTACHMENT)
            binary->origin = candidate.origin;
        binary->symbols_only |= candidate.symbols_only != 0;
        finder_accept(finder);
        if (request->kind == SYMBOL_EXECUTABLE || best->has_debug_info)
            break;
    }
    return best;
}

Binary *binary_find(SymbolFinder *finder, const SymbolRequest *request) {
    bool ruled_out = false;
    return binary_find_listed(finder, request, NULL, &ruled_out);
}

Binary *binary_find_listed(SymbolFinder *finder, const SymbolRequest *request, const Layout *layout,
                           bool *ruled_out) {
    Binary found = {.layout = layout};
    SymbolRequest wanted = *request;
    wanted.kind = SYMBOL_EXECUTABLE;
    const ElfFile *executable = found.executable = find_file(&found, finder, &wanted);
    *ruled_out = !executable && found.ruled_out;
    if (*ruled_out)
        return NULL;
    if (executable)
        wanted.build_id = executable->build_id;
    if (executable && executable->debug_link)
        g_strlcpy(wanted.debug_link, executable->debug_link, sizeof wanted.debug_link);

    bool complete = executable && executable->has_symbols && executable->has_debug_info;
    wanted.kind = SYMBOL_DEBUG_FILE;
    if (!complete && (wanted.build_id.hex[0] || wanted.debug_link[0]))
        found.debug_file = find_file(&found, finder, &wanted);
    found.go = go_table_read(found.symbols_only ? NULL : executable);
    return found.executable || found.debug_file ? g_memdup2(&found, sizeof found) : NULL;
}

void binary_free(Binary *binary) {
    vec_clear(&binary->symbols);
    vec_clear(&binary->indirect);
    vec_clear(&binary->stubs);
    g_clear_pointer(&binary->stub_names, g_string_chunk_free);
    g_clear_pointer(&binary->mini_debug, elf_file_free);
    g_clear_pointer(&binary->eh_frame, dwarf_cfi_end);
    debug_frame_clear(&binary->debug_frame);
    g_clear_pointer(&binary->executable, elf_file_free);
    g_clear_pointer(&binary->debug_file, elf_file_free);
    g_free(binary);
}

const ElfFile *binary_symbol_file(const Binary *binary) {
    return binary->debug_file ? binary->debug_file : binary->executable;
}

SymbolOrigin binary_origin(const Binary *binary) {
    return binary->origin;
}

bool binary_has_executable(const Binary *binary) {
    return binary->executable != NULL;
}

bool binary_has_symbols(const Binary *binary) {
    const ElfFile *file = binary_symbol_file(binary);
    return file->has_symbols || file->has_debug_info || binary->go.count;
}

const ElfFile *binary_executable(const Binary *binary) {
    return binary->executable;
}

const ElfFile *binary_code_file(const Binary *binary) {
    return binary->symbols_only ? NULL : binary->executable;
}

/* A debug file's offsets are not the program's, but its one code segment must be the mapping. The
 * page size is the one that rounds the segment to the mapping's length. */
static bool address_by_alignment(const ElfFile *file, Segment mapped, uint64_t offset,
                                 uint64_t *address) {
    if (file->code.count != 1)
        return false;
    const Segment *code = &file->code.at[0];
    /* A profiler that reads the program headers gives the segment itself, not its pages. */
    if (mapped.size == code->size && (mapped.address - code->address) % (4 << 10) == 0) {
        *address = offset - mapped.offset + code->address;
        return true;
    }
    for (uint64_t page = 4 << 10; page <= 64 << 10; page *= 4) {
        uint64_t start = code->address & -page,
                 end = (code->address + code->size + page - 1) & -page;
        /* A loader may map a whole library with the permissions of its first segment. */
        uint64_t span = (file->loaded.size + page - 1) & -page;
        if (end - start == mapped.size || (!start && !mapped.offset && span == mapped.size)) {
            *address = offset - mapped.offset + start;
            return true;
        }
        /* pprof extends the mapping of a program with fixed addresses back to its first segment. */
        if (file->header.e_type == ET_EXEC && mapped.address == file->loaded.address &&
            mapped.address + mapped.size == end) {
            *address = offset - mapped.offset + mapped.address;
            return true;
        }
    }
    return false;
}

bool binary_address(const Binary *binary, Segment mapped, uint64_t offset, uint64_t *address) {
    *address = offset;
    if (binary_symbol_file(binary)->header.e_type == ET_REL)
        return true;
    if (!binary->executable)
        return address_by_alignment(binary->debug_file, mapped, offset, address);
    offset -= layout_shift(binary->executable, mapped);
    for (uint32_t i = 0; i < binary->executable->code.count; i++) {
        const Segment *segment = &binary->executable->code.at[i];
        if (offset - segment->offset < segment->size) {
            *address = offset - segment->offset + segment->address;
            return true;
        }
    }
    return false;
}

static Dwarf_CFI *debug_frame_of(Binary *binary) {
    if (!binary->debug_frame_read)
        binary->debug_frame = debug_frame_open(binary_symbol_file(binary));
    binary->debug_frame_read = true;
    return binary->debug_frame.rules;
}

FrameRule *binary_rule(Binary *binary, const Arch *arch, uint64_t address) {
    if (binary->symbols_only || binary_symbol_file(binary)->header.e_machine != arch->elf_machine)
        return NULL;
    FrameRule *rule = go_table_rule(&binary->go, arch, address);
    if (rule)
        return rule;
    if (!binary->eh_frame_read && binary->executable) {
        binary->usual_rules = eh_frame_of(binary->executable);
        binary->eh_frame = dwarf_getcfi_elf(binary->executable->elf);
    }
    binary->eh_frame_read = true;
    if (binary->eh_frame && !eh_frame_rule(&binary->usual_rules, arch, address, &rule))
        rule = frame_rule_compile(binary->eh_frame, arch, address);
    return rule ? rule : frame_rule_compile(debug_frame_of(binary), arch, address);
}

static void read_symbols(Binary *binary) {
    if (binary->executable && !binary_symbol_file(binary)->has_symbols && !binary->symbols_only)
        binary->mini_debug = mini_debug_open(binary->executable);
    const ElfFile *files[] = {binary->debug_file, binary->mini_debug, binary->executable};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (files[i])
            elf_symbols_add(files[i], binary->executable, &binary->symbols, &binary->indirect);
    if (!binary_symbol_file(binary)->has_symbols)
        go_table_add_symbols(&binary->go, &binary->symbols);
    symbol_table_finish(&binary->symbols);
    symbol_table_finish(&binary->indirect);
    binary->symbols_read = true;
}

static const Symbol *stub_at(Binary *binary, uint64_t address) {
    if (!binary->stub_names && binary->executable && !binary->symbols_only) {
        binary->stub_names = g_string_chunk_new(1 << 12);
        plt_add_symbols(binary->executable, &binary->indirect, binary->stub_names, &binary->stubs);
        symbol_table_finish(&binary->stubs);
    }
    return symbol_table_find(&binary->stubs, address);
}

const SymbolTable *binary_symbols(Binary *binary) {
    if (!binary->symbols_read)
        read_symbols(binary);
    return &binary->symbols;
}

void binary_add_slots(Binary *binary, SymbolTable *slots) {
    plt_add_slots(binary->executable, binary_symbols(binary), &binary->indirect, slots);
}

const Symbol *binary_symbol(Binary *binary, uint64_t address) {
    const Symbol *symbol = symbol_table_find(binary_symbols(binary), address);
    /* An unsized symbol on one stub would otherwise cover the following stubs. */
    const Symbol *stub = symbol && symbol->sized ? NULL : stub_at(binary, address);
    return stub ? stub : symbol;
}

const ElfFile *binary_dwarf_file(const Binary *binary) {
    if (binary->symbols_only)
        return NULL;
    if (binary->debug_file && binary->debug_file->has_debug_info)
        return binary->debug_file;
    return binary->executable && binary->executable->has_debug_info ? binary->executable : NULL;
}
