#include "server/cli/record/choose.h"

#include "server/cli/common/cli.h"

/* Out of step with timers that tick at round rates. */
#define RATE "-F 999"
#define SWITCH_RECORDS "--switch-events"
#define KERNEL_ADVICE "record as root, or run `sudo sysctl kernel.perf_event_paranoid=%d`"

/* An option that some releases of perf, or some kernels, do not have. */
typedef struct {
    const char *option;
    bool wanted;
    const char *fallback, *loss; /* either may be NULL */
} Extra;

static void add(GString *options, const char *words) {
    g_string_append_printf(options, "%s%s", options->len ? " " : "", words);
}

/* One trial settles them all, unless this perf is an old one. */
static void add_extras(GString *options, const Extra *extras, size_t count) {
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        if (extras[i].wanted)
            add(all, extras[i].option);
    bool all_work = probe_options(all->str);
    for (const Extra *extra = extras; extra < extras + count; extra++) {
        if (!extra->wanted)
            continue;
        bool works = all_work || probe_options(extra->option);
        if (works || extra->fallback)
            add(options, works ? extra->option : extra->fallback);
        if (!works && extra->loss)
            cli_say("this perf cannot use %s, so %s", extra->option, extra->loss);
    }
}

static void add_events(GString *options, Given given, Capabilities capabilities, bool off_cpu) {
    int level_needed = given.topics & GIVEN_CPUS ? 0 : 1;
    if (!(given.topics & GIVEN_EVENT)) {
        add(options, capabilities.cycles ? "-e cycles" : "-e cpu-clock");
        if (!capabilities.kernel) {
            g_string_append(options, ":u");
            cli_say("recording user code only; for the kernel's too, " KERNEL_ADVICE, level_needed);
        }
        /* Not for the user's events: a rate would make perf skip some hits of a tracepoint. */
        if (!(given.topics & GIVEN_RATE))
            add(options, RATE);
    }
    /* It fires where sched:sched_switch does, and needs no access to the tracing file system. */
    if (off_cpu && capabilities.kernel)
        add(options, "-e context-switches/period=1/");
    else if (off_cpu)
        cli_say("waits will have no stacks; for those, " KERNEL_ADVICE, level_needed);
}

char **choose_options(Given given, Capabilities capabilities, CallGraph call_graph, bool off_cpu) {
    g_autoptr(GString) options = g_string_new(NULL);
    add_events(options, given, capabilities, off_cpu);
    unsigned open = ~given.topics;
    const Extra extras[] = {
        {call_graph_option(call_graph), open & GIVEN_CALL_GRAPH, "-g",
         "stacks need frame pointers"},
        /* Some kernels refuse such a user's call chains unless they leave the kernel's out. */
        {"--user-callchains", !capabilities.kernel},
        {"--buildid-mmap", open & GIVEN_BUILD_IDS},
        {"-z", open & GIVEN_COMPRESSION},
        {"-k mono", open & GIVEN_CLOCK}, /* jitdumps and the wall-clock time need it */
        /* They name only kernel code, and perf takes up to a second to stop listening for them. */
        {"--no-bpf-event", open & GIVEN_BPF_EVENTS && !capabilities.kernel},
        {SWITCH_RECORDS, off_cpu, NULL, "there will be no off-cpu event"},
    };
    add_extras(options, extras, G_N_ELEMENTS(extras));
    if (open & GIVEN_BUFFERS && capabilities.buffer_size) {
        add(options, "-m");
        g_string_append_printf(options, " %" G_GUINT64_FORMAT "M", capabilities.buffer_size >> 20);
    }
    return g_strsplit(options->str, " ", -1);
}
