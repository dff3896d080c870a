#include "decoder/formats/text/bcc_tools.h"

#include "decoder/formats/text/lines.h"
#include "decoder/formats/text/readers.h"
#include "decoder/model/events.h"

static const BccTool bcc_profile = {"profile", "samples", "count", true};
const BccTool bcc_offcputime = {"offcputime", OFF_CPU_EVENT, "microseconds", true};
const BccTool bcc_wakeups = {"wakeups", "blocked", "microseconds", false};
const BccTool bcc_stackcount = {"stackcount", "calls", "count", false};
const BccTool bcc_mallocstacks = {"mallocstacks", "alloc_space", "bytes", false};
const BccTool bcc_memleak = {"memleak", "inuse_space", "bytes", false};
const BccTool bcc_futexctn = {"futexctn", "contentions", "count", false};
const BccTool bcc_unknown_tool = {"samples", "samples", "count", false};

const BccTool *bcc_tool_of_banner(Text line) {
    static const struct {
        const char *prefix, *infix;
        const BccTool *tool;
    } banners[] = {
        {"Sampling at ", " of ", &bcc_profile},
        {"Sampling ", "Ctrl", &bcc_profile},
        {"Sampling ", " secs.", &bcc_profile},
        {"Tracing off-CPU time", " ", &bcc_offcputime},
        {"Tracing blocked time", " ", &bcc_wakeups},
        {"Tracing outstanding memory allocs", " ", &bcc_memleak},
        {"Tracing ", " functions for ", &bcc_stackcount},
        {"Attaching to malloc", "Ctrl", &bcc_mallocstacks},
        {"Attaching to ", "Ctrl", &bcc_memleak},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(banners); i++)
        if (text_starts(line, banners[i].prefix) && text_find(line, banners[i].infix))
            return banners[i].tool;
    return NULL;
}

/* "COMM[TID] lock 0xADDRESS contended 7 times, 12 avg usecs [max: 30 usecs, min 2 usecs]". The
 * average is rounded, so only the count is exact. */
static bool parse_contention(Text line, BccHeading *heading) {
    const char *lock = text_find_last(line, "] lock 0x");
    const char *bracket = lock ? text_find_last((Text){line.at, lock}, "[") : NULL;
    if (!bracket)
        return false;
    Text rest = {lock + strlen("] lock "), line.end};
    text_take_word(&rest);
    *heading = (BccHeading){&bcc_futexctn, .comm = {line.at, bracket}, .tid = {bracket + 1, lock}};
    bool parsed = text_drop_prefix(&rest, "contended ") &&
                  text_to_number(text_take_word(&rest), 10, &heading->samples) &&
                  text_starts(rest, "times");
    heading->weight = heading->samples;
    return parsed;
}

/* A heading is futexctn's line above, mallocstacks' "8192 bytes allocated at:", or memleak's
 * "4096 bytes in 2 allocations from stack". */
bool bcc_parse_heading(Text line, BccHeading *heading) {
    if (!is_blank(*line.at) && parse_contention(line, heading))
        return true;
    if (!text_to_number(text_take_word(&line), 10, &heading->weight))
        return false;
    heading->samples = 1;
    heading->tool = text_is(line, "bytes allocated at:") ? &bcc_mallocstacks : &bcc_memleak;
    return heading->tool == &bcc_mallocstacks ||
           (text_drop_prefix(&line, "bytes in ") &&
            text_to_number(text_take_word(&line), 10, &heading->samples) &&
            text_is(line, "allocations from stack"));
}

/* The line that names a stack's task: "-  COMM (PID)", or wakeuptime's "waker:" or "target:". */
static bool is_task_line(Text line) {
    Text text = text_trim(line);
    return indent_of(line) && (text_starts(text, "-       ") || text_starts(text, "waker: ") ||
                               text_starts(text, "target: "));
}

/* Indented lines above an indented number could be an example in a manual. So they count only with
 * a tool's banner or a task line, or with a blank line after the number and little prose. */
bool bcc_recognise(Cursor head) {
    Text rest = head_text(head), before = text_of("");
    unsigned records = 0, prose_before = 0, prose_after = 0;
    bool has_banner = false, after_value = false;
    for (Text line; text_take_line(&rest, &line);) {
        records += after_value && is_noise_line(line);
        after_value = false;
        if (is_noise_line(line))
            continue;
        BccHeading heading;
        size_t indent = indent_of(line), indent_before = indent_of(before);
        if (bcc_parse_heading(line, &heading))
            return true;
        if (indent && indent_before && text_is_number(text_trim(line), 10)) {
            if (has_banner || is_task_line(before))
                return true;
            /* The value is indented twice as far as the frames, or level with a "COMM [PID]". */
            after_value = (indent == 2 * indent_before && (indent == 4 || indent == 8) &&
                           !text_is_number(text_trim(before), 10)) ||
                          (indent == 4 && indent_before == 4 && text_ends(text_trim(before), "]"));
        } else if (!indent) {
            has_banner |= bcc_tool_of_banner(line) != NULL;
            prose_after += records > 0;
            if (!records && ++prose_before > MAX_BANNER_LINES)
                return false;
        }
        before = line;
    }
    records += after_value;
    bool is_cut_in_first_stack = (has_banner && indent_of(before)) || is_task_line(before);
    return records ? prose_after <= records : is_cut_in_first_stack;
}
