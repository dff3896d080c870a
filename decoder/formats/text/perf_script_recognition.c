#include "decoder/formats/text/lines.h"
#include "decoder/formats/text/perf_script_line.h"
#include "decoder/formats/text/readers.h"

bool perf_script_recognise(Cursor head) {
    unsigned known = 0, others = 0;
    Text rest = head_text(head);
    bool has_header = false;
    for (Text line; text_take_line(&rest, &line);) {
        PrintedFrame frame;
        has_header |= text_starts(line, "# captured on");
        if (perf_script_is_surely_heading(line) || perf_script_has_frame_shape(line) ||
            perf_script_is_bare_frame(line) || (known && perf_script_frame_line(line, &frame)))
            known++;
        else if (known && !is_noise_line(line) && !text_starts(line, "#"))
            others++;
    }
    return known ? 2 * known > others : has_header;
}
