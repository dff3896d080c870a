#include "decoder/symbols/search/replacement.h"

#include <inttypes.h>

#include "decoder/symbols/elf/elf_file.h"

bool replacement_is_shown(SymbolFinder *finder, const SymbolRequest *request) {
    SymbolRequest wanted = *request;
    wanted.kind = SYMBOL_REPLACEMENT;
    wanted.build_id = (BuildId){0};
    Candidate candidate = {0};
    if (!finder->find(finder, &wanted, &candidate))
        return false;
    g_autoptr(ElfFile) file = elf_file_open(candidate.fd);
    bool is_listed = file && build_id_equal(&file->build_id, &request->listed_id);
    if ((candidate.evidence == EVIDENCE_RAN && (!file || is_listed)) ||
        (candidate.evidence == EVIDENCE_CAME_LATER && !is_listed))
        return false;
    finder_accept(finder);
    return true;
}

ReplacementNote replacement_note(const char *listed_id, uint64_t inode) {
    ReplacementNote note;
    g_snprintf(note.text, sizeof note.text, "replaced-%s-%" PRIu64, listed_id, inode);
    return note;
}
