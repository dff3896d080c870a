#include "decoder/formats/refusals.h"

#include "decoder/base/error.h"
#include "decoder/formats/text/lines.h"

enum {
    SEARCHED_SIZE = 32 << 10 /* enough for the header of `perf report` on a large machine */
};

/* A file matches if it passes every test that is given. */
struct Refusal {
    const char *what, *instead;
    const char *starts; /* after a byte-order mark and white space */
    const char *has[2]; /* in text, near its start */
    bool (*matches)(Text head);
    bool may_be_banner; /* a program may print it around a profile, which then counts instead */
};

static bool starts_with_bytes(Text head, const char *bytes, size_t size) {
    return text_size(head) >= size && memcmp(head.at, bytes, size) == 0;
}

#define STARTS_WITH_BYTES(head, literal) starts_with_bytes((head), (literal), sizeof(literal) - 1)

/* Python's marshal form of a dict whose first key is a tuple of three. The top bit of a type says
 * that the object is referred to again. */
static bool is_pstats(Text head) {
    return text_size(head) > 3 && (head.at[0] & 0x7f) == '{' &&
           ((head.at[1] & 0x7f) == ')' || (head.at[1] & 0x7f) == '(') && head.at[2] == 3;
}

static bool is_tracemalloc(Text head) {
    Text start = {head.at, head.at + MIN(text_size(head), 64)};
    return text_starts(head, "\x80") && text_find(start, "tracemalloc");
}

static bool is_go_trace(Text head) {
    Text magic = {head.at, head.at + MIN(text_size(head), 16)};
    return text_starts(head, "go 1.") && text_find(magic, " trace") && !magic.end[-1];
}

static bool is_gmon(Text head) {
    return STARTS_WITH_BYTES(head, "gmon\1\0\0\0") || STARTS_WITH_BYTES(head, "gmon\0\0\0\1");
}

/* The words 0, 3 and 0, each of 64 bits. */
static bool is_gperftools(Text head) {
    return STARTS_WITH_BYTES(head, "\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0");
}

static bool is_memray(Text head) {
    return STARTS_WITH_BYTES(head, "memray\0");
}

/* Without its comments, as with -q, a report starts with a share and a symbol. */
static bool is_bare_perf_report(Text head) {
    Text line;
    if (!text_take_line(&head, &line))
        return false;
    Text share = text_take_word(&line);
    return text_ends(share, "%") && g_ascii_isdigit(*share.at) &&
           (text_find(line, " [.] ") || text_find(line, " [k] "));
}

#define RECORD_CPU "record with `stackyard record -- COMMAND`, or `perf record -g`"
#define RECORD_HEAP "record with `heaptrack COMMAND`, and upload the file that it writes"
#define RECORD_PYTHON "record with `py-spy record -f raw -o OUT -- python SCRIPT`"
#define RECORD_JVM "record with `jcmd PID JFR.start settings=profile duration=60s filename=OUT.jfr`"
#define SEND_PERF_DATA "upload the perf.data, recorded with -g, or the output of `perf script`"
#define SEND_SOURCE "upload the perf.data, folded stacks or other profile that it was drawn from"
#define ONLY_PAIRS ", which has callers and callees in pairs, and no whole stacks"

#define CALLGRIND "a callgrind profile" ONLY_PAIRS, RECORD_CPU
#define GPROF_REPORT "a report of gprof" ONLY_PAIRS, RECORD_CPU
#define MASSIF_TREES ", which has only pruned trees at a few snapshots, and not every stack"
#define PERF_REPORT "the text of `perf report`, which has shares and not samples", SEND_PERF_DATA
#define GO_TEXT                                                                                    \
    "a Go profile in its text form", "fetch it without `debug=`, which gives pprof's binary form"

/* The first match counts. */
static const Refusal refusals[] = {
    {"an Xdebug profile in callgrind's format" ONLY_PAIRS,
     "record with a sampler that writes folded stacks, such as Excimer",
     "version: 1",
     {"\ncreator: xdebug"}},
    {CALLGRIND, "# callgrind format"},
    {CALLGRIND, "version: 1", {"\nevents: "}},
    {CALLGRIND, "events: ", {"\nfn="}},
    {"a massif profile" MASSIF_TREES, RECORD_HEAP, "desc: ", {"\ntime_unit: "}},
    {"a cachegrind profile, which has counts for each line and no stacks", RECORD_CPU,
     .has = {"\nevents: Ir", "\nfl="}},
    {"a report of callgrind_annotate or cg_annotate, which has no whole stacks",
     RECORD_CPU,
     "--------",
     {"\nEvents recorded:"}},
    {"massif's report from ms_print" MASSIF_TREES,
     RECORD_HEAP,
     "--------",
     {"\nMassif arguments:"}},
    {"a log of valgrind's Memcheck, which is not a profile",
     RECORD_HEAP,
     "==",
     {"== Memcheck, a memory error detector", "== HEAP SUMMARY:"},
     .may_be_banner = true},
    {"heaptrack_print's report, which has only the largest stacks",
     "upload heaptrack's own .zst or .gz file",
     "reading file \"",
     {"\nDebuggee command was: "}},
    {"a pstats file of Python's cProfile" ONLY_PAIRS, RECORD_PYTHON, .matches = is_pstats},
    {"a pstats report of Python's cProfile, which has no stacks", RECORD_PYTHON,
     .has = {" function calls", "ncalls  tottime  percall  cumtime"}, .may_be_banner = true},
    {"a snapshot of Python's tracemalloc, which only Python can read",
     "write its statistics as folded stacks, and upload those with `_event=inuse_space`",
     .matches = is_tracemalloc},
    {"a memray capture, which only memray can read", RECORD_HEAP, .matches = is_memray},
    {"a Go execution trace, which is a log of scheduling events and not a profile",
     "upload /debug/pprof/profile or the file of `go test -cpuprofile`, or make a profile of "
     "waits with `go tool trace -pprof=sync FILE`",
     .matches = is_go_trace},
    {GO_TEXT, "goroutine profile: total "},
    {GO_TEXT, "threadcreate profile: total "},
    {GO_TEXT, "heap profile: ", {"] @ heap/"}},
    {GO_TEXT, "--- ", {"\ncycles/second="}},
    {"a dump of Go's goroutines, which is not a profile",
     "upload /debug/pprof/goroutine without `debug=`",
     "goroutine ",
     {" [running]:"}},
    {"gprof's gmon.out" ONLY_PAIRS, RECORD_CPU, .matches = is_gmon},
    {GPROF_REPORT, "Flat profile:"},
    {GPROF_REPORT, "Call graph", {"\ngranularity: "}},
    {"a CPU profile of gperftools, which has no function names",
     "upload the output of `pprof -proto PROGRAM FILE`", .matches = is_gperftools},
    {"a Java heap dump (hprof), which has objects and not the stacks that allocated them",
     RECORD_JVM, "JAVA PROFILE 1.0"},
    {"a Java thread dump, which is not a profile", RECORD_JVM, .has = {"\nFull thread dump "},
     .may_be_banner = true},
    {"the log of V8's --prof, which only V8's own tools can read",
     "record with `node --cpu-prof`, and upload the .cpuprofile", "v8-version,"},
    {"a .NET trace (nettrace), which only .NET's own tools can read",
     "upload the output of `dotnet-trace convert --format speedscope`", "Nettrace\x14"},
    {PERF_REPORT, .has = {"# Samples: ", "\n# Event count (approx.): "}},
    {PERF_REPORT, .matches = is_bare_perf_report},
    {"the text of `perf annotate`, which has no stacks",
     SEND_PERF_DATA,
     "Percent",
     {"Source code & Disassembly of "}},
    {"the text of `perf stat`, which has totals and no stacks", RECORD_CPU,
     .has = {" Performance counter stats for ", " seconds time elapsed"}, .may_be_banner = true},
    {"an HTML page, such as a flame graph or a server's error page", SEND_SOURCE, "<!DOCTYPE html"},
    {"an SVG picture, such as a flame graph", SEND_SOURCE, "<", {"<svg "}},
};

static Text skip_space(Text text) {
    text_drop_prefix(&text, BYTE_ORDER_MARK);
    while (text_size(text) && g_ascii_isspace(*text.at))
        text.at++;
    return text;
}

static bool is_match(const Refusal *refusal, Text bytes, Text text) {
    if ((refusal->starts && !text_starts(bytes, refusal->starts)) ||
        (refusal->matches && !refusal->matches(bytes)))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(refusal->has); i++)
        if (refusal->has[i] && !text_find(text, refusal->has[i]))
            return false;
    return true;
}

static const Refusal *find(Cursor head, bool with_banners) {
    head.end = head.at + MIN(cursor_left(&head), SEARCHED_SIZE);
    Text bytes = skip_space((Text){(const char *)head.at, (const char *)head.end});
    Text text = head_text(head);
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        if ((with_banners || !refusals[i].may_be_banner) && is_match(&refusals[i], bytes, text))
            return &refusals[i];
    return NULL;
}

bool refusal_is_certain(Cursor head) {
    return find(head, false) != NULL;
}

const Refusal *refusal_of(Cursor head) {
    return find(head, true);
}

bool refusal_fail(const Refusal *refusal, const char *subject, GError **error) {
    return fail(error, ERROR_UNKNOWN_FORMAT, "%s %s; instead, %s", subject, refusal->what,
                refusal->instead);
}
