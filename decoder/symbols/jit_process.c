#include "decoder/symbols/jit_process.h"

void jit_process_free(JitProcess *process) {
    jit_spans_clear(&process->mapped);
    g_clear_pointer(&process->dump, jit_dump_free);
    g_clear_pointer(&process->map, jit_map_free);
    g_clear_pointer(&process->dump_file.contents, g_mapped_file_unref);
    g_clear_pointer(&process->map_file.contents, g_mapped_file_unref);
    g_free(process);
}

void jit_process_note_mapping(JitProcess *process, Segment range, uint64_t time) {
    /* A runtime that never leaves its code writable maps the same pages again and again. */
    uint32_t count = process->mapped.list.count;
    const JitSpan *last = count ? &process->mapped.list.at[count - 1] : NULL;
    if (!last || range.address < last->start || range.address + range.size > last->end)
        jit_spans_add(&process->mapped, range.address, range.size, time, 0);
}

void jit_process_announce_dump(JitProcess *process, struct Image *dump) {
    if (!process->announced)
        process->announced = dump;
}
