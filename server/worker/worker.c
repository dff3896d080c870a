/* The side of a decode that parses uploaded bytes. It has nothing but what the server hands it. */
#include "server/worker/worker.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "decoder/base/async_task.h"
#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/base/pages.h"
#include "decoder/decode.h"
#include "decoder/disassembly/aarch64.h"
#include "decoder/disassembly/disassemble.h"
#include "decoder/model/family.h"
#include "decoder/model/pack.h"
#include "decoder/model/secrets.h"
#include "decoder/push/bare_addresses.h"
#include "decoder/push/push.h"
#include "decoder/symbols/compare/compare.h"
#include "decoder/symbols/dwarf/source_index.h"
#include "server/host/this_host.h"
#include "server/worker/channel.h"
#include "server/worker/precompute.h"
#include "server/worker/sandbox.h"
#include "server/worker/slice_message.h"
#include "server/worker/slice_parts.h"

enum {
    CHANNEL = STDIN_FILENO,
    FILLS_HUGE_PAGE = 32 << 10 /* bytes of input, roughly */
};

/* Exits if the server has gone. */
static void send_with_file(MessageType type, const void *body, size_t size, int fd) {
    if (!channel_send(CHANNEL, type, body, size, fd, NO_TIME_LIMIT))
        _exit(EXIT_FAILURE);
}

static void send_message(MessageType type, const void *body, size_t size) {
    send_with_file(type, body, size, -1);
}

/* Gives the descriptor that came with the answer, or -1. */
static int receive(void *answer, size_t size) {
    g_auto(Message) message = NO_MESSAGE;
    if (!channel_receive(CHANNEL, &message, NO_TIME_LIMIT) ||
        !message_body_as(&message, answer, size))
        _exit(EXIT_FAILURE);
    return g_steal_fd(&message.fd);
}

static int receive_file(void) {
    char nothing = 0;
    return receive(&nothing, 0);
}

/* The spool, which may still be growing. */
typedef struct {
    Source source;
    Source *file;
    uint64_t limit, samples_read;
    bool broke, is_whole;
} Input;

static ssize_t read_input(Source *source, uint64_t offset, void *buffer, size_t size,
                          GError **error) {
    Input *input = (Input *)source;
    if (offset >= input->limit && !input->is_whole) {
        InputGrant grant;
        send_message(MESSAGE_NEED_INPUT, &(InputNeed){offset, input->samples_read},
                     sizeof(InputNeed));
        receive(&grant, sizeof grant);
        input->limit = grant.limit;
        input->broke = grant.broke;
    }
    if (offset >= input->limit)
        return 0;
    return input->file->read(input->file, offset, buffer, MIN(size, input->limit - offset), error);
}

static Extent extent_of_input(Source *source, uint64_t offset) {
    Input *input = (Input *)source;
    Extent extent = source_extent(input->file, offset);
    extent.size = MIN(extent.size, input->limit - MIN(input->limit, offset));
    return extent;
}

static bool find_file(G_GNUC_UNUSED SymbolFinder *finder, const SymbolRequest *request,
                      Candidate *candidate) {
    send_message(MESSAGE_FIND, &(Search){*request, candidate->next}, sizeof(Search));
    int fd = receive(candidate, sizeof *candidate);
    candidate->fd = fd;
    return fd >= 0;
}

static int find_index(int file, int supplement) {
    send_with_file(MESSAGE_SUPPLEMENT, NULL, 0, supplement);
    send_with_file(MESSAGE_NEED_INDEX, NULL, 0, file);
    return receive_file();
}

static int create_scratch(void *last_scratch, GError **error) {
    send_message(MESSAGE_NEED_SCRATCH, NULL, 0);
    int fd = *(int *)last_scratch = receive_file();
    if (fd < 0)
        error_set(error, ERROR_TOO_LARGE,
                  "the archive has more files than the server may open; send them in parts");
    return fd;
}

/* The server kills the worker if that much is not to be had. */
static bool reserve_space(G_GNUC_UNUSED void *context, uint64_t bytes,
                          G_GNUC_UNUSED GError **error) {
    send_message(MESSAGE_NEED_SPACE, &bytes, sizeof bytes);
    receive_file();
    return true;
}

static int create_section_scratch(uint64_t size) {
    send_message(MESSAGE_NEED_SECTION_SCRATCH, &size, sizeof size);
    return receive_file();
}

static void send_chunk(G_GNUC_UNUSED void *context, GBytes *packed) {
    send_message(MESSAGE_CHUNK, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
}

static void accept_file(G_GNUC_UNUSED SymbolFinder *finder) {
    send_message(MESSAGE_ACCEPT, NULL, 0);
}

static void accept_member(int fd) {
    send_with_file(MESSAGE_ACCEPT_MEMBER, NULL, 0, fd);
}

/* The archive's copy replaces the scratch file, so that the disk does not hold both. */
static void send_file(void *last_scratch, const SentFile *file) {
    send_message(MESSAGE_FILE, file, sizeof *file);
    g_auto(Fd) kept = receive_file();
    if (kept >= 0)
        dup3(kept, *(int *)last_scratch, 0);
}

static void send_slice(G_GNUC_UNUSED void *context, const SliceHead *head, const Profile *profile) {
    g_autoptr(GBytes) message = slice_message_new(head, profile);
    send_message(MESSAGE_SLICE, g_bytes_get_data(message, NULL), g_bytes_get_size(message));
}

/* A slice keeps no single samples, and a push adds no symbol files. */
static bool run_push(Source *body, DecodeOptions options, GError **error) {
    g_auto(Message) message = NO_MESSAGE;
    if (!channel_receive_large(CHANNEL, &message, INT_MAX, NO_TIME_LIMIT))
        _exit(EXIT_FAILURE);
    g_autoptr(json_t) request =
        json_loadb(g_bytes_get_data(message.body, NULL), g_bytes_get_size(message.body), 0, NULL);
    options.chunks = (ChunkSink){0};
    options.files = (FileSink){0};
    if (!decode_push(&(Envelope){body, request, &options, {send_slice}}, error))
        return false;
    send_message(MESSAGE_PUSHED, NULL, 0);
    return true;
}

static bool run_naming(Source *input, const DecodeOptions *options, GError **error) {
    g_autoptr(Profile) profile = bare_addresses_name(input, options, error);
    if (!profile)
        return false;
    g_autoptr(GBytes) packed = profile_pack(profile);
    send_message(MESSAGE_PROFILE, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    return true;
}

/* Says which build each accepted file is, since the agent reads no ELF file itself. */
typedef struct {
    SymbolFinder finder;
    int offered;
} IdentifyingFinder;

static bool find_and_keep(SymbolFinder *finder, const SymbolRequest *request,
                          Candidate *candidate) {
    IdentifyingFinder *self = (IdentifyingFinder *)finder;
    fd_clear(&self->offered);
    bool is_found = find_file(finder, request, candidate);
    if (is_found && request->kind == SYMBOL_EXECUTABLE)
        self->offered = dup(candidate->fd);
    return is_found;
}

static void accept_and_identify(SymbolFinder *finder) {
    int fd = g_steal_fd(&((IdentifyingFinder *)finder)->offered);
    g_autoptr(ElfFile) file = fd < 0 ? NULL : elf_file_open(fd);
    if (file)
        send_message(MESSAGE_ACCEPT, &file->build_id, sizeof file->build_id);
}

/* If a file has crashed a worker, the next one lists the instructions without DWARF. */
static bool run_listing(Source *input, DecodeOptions options, GError **error) {
    options.skip_inlines = options.suspects->count != 0;
    g_autoptr(GBytes) packed = disassemble_input(input, &options, error);
    if (packed)
        send_message(MESSAGE_LISTING, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    return packed != NULL;
}

/* Reading DWARF for every slice would cost more than all the rest. */
static bool run_cut(Source *input, DecodeOptions options, const CutSlice *slice, GError **error) {
    options.chunks = (ChunkSink){0};
    IdentifyingFinder finder = {{find_and_keep, accept_and_identify, options.finder->parsing}, -1};
    options.finder = &finder.finder;
    options.is_slice = true;
    options.skip_inlines = true;
    options.leaves_addresses = !slice->names_all;
    const Profile *profile = decode(input, &options, error);
    if (!profile)
        return false;
    for (uint32_t event = 0; event < profile->events.count; event++) {
        g_autoptr(GBytes) part = slice_part_new(profile, event, slice);
        send_message(MESSAGE_PART, g_bytes_get_data(part, NULL), g_bytes_get_size(part));
    }
    send_message(MESSAGE_PUSHED, NULL, 0);
    return true;
}

/* The input is not freed, because the process ends next. */
static bool run_decode(const Work *work, int spool, GError **error) {
    g_auto(Fd) shared = receive_file();
    uint32_t *parsing = mmap(NULL, sizeof *parsing, PROT_READ | PROT_WRITE, MAP_SHARED, shared, 0);
    Input input = {{.read = read_input, .seekable = true, .extent = extent_of_input},
                   .file = source_from_fd(spool),
                   .limit = work->whole_input,
                   .is_whole = work->whole_input != 0};
    int last_scratch = -1;
    DecodeOptions options = {
        .finder = &(SymbolFinder){find_file, accept_file, parsing == MAP_FAILED ? NULL : parsing,
                                  .accept_member = accept_member},
        .find_index = find_index,
        .section_scratch = create_section_scratch,
        .suspects = &work->suspects,
        .files = {work->kind == WORK_REFRESH ? NULL : send_file, &last_scratch},
        .chunks.take = send_chunk,
        .scratch = {create_scratch, &last_scratch, reserve_space},
        .format = work->format[0] ? work->format : NULL,
        .event = work->event,
        .max_expanded = work->max_expanded,
        .source_broke = &input.broke,
        .progress = &input.samples_read,
    };
    if (work->kind == WORK_PUSH)
        return run_push(&input.source, options, error);
    if (work->kind == WORK_NAME)
        return run_naming(&input.source, &options, error);
    if (work->kind == WORK_LIST)
        return run_listing(&input.source, options, error);
    if (work->kind == WORK_CUT)
        return run_cut(&input.source, options, &work->slice, error);
    Profile *profile = NULL;
    bool only_files = false;
    if (work->kind == WORK_FILE) {
        only_files = decode_one_file(&input.source, &options, error);
    } else {
        profile = decode(&input.source, &options, error);
        only_files = g_error_matches(*error, STACKYARD_ERROR, ERROR_ONLY_SYMBOLS);
    }
    if (only_files)
        send_message(MESSAGE_ONLY_FILES, NULL, 0);
    if (parsing != MAP_FAILED)
        *parsing = 0; /* no symbol file is to blame from here on */
    return profile ? precompute_and_send(profile, send_message, error) : only_files;
}

static bool run_index(int input, GError **error) {
    int shared = receive_file(), output = receive_file();
    const ElfFile *file = elf_file_open(input),
                  *supplement = shared < 0 ? NULL : elf_file_open(shared);
    if (!file || !source_index_write(file, supplement, &(Inflater){create_section_scratch}, output))
        return fail(error, ERROR_MALFORMED, "the DWARF cannot be indexed");
    send_message(MESSAGE_INDEX, NULL, 0);
    return true;
}

static ElfFile *receive_elf_file(void) {
    int fd = receive_file();
    if (fd < 0)
        _exit(EXIT_FAILURE);
    return elf_file_open(fd);
}

/* Until the server hangs up. */
G_GNUC_NORETURN static void run_comparisons(void) {
    for (;;) {
        g_autoptr(ElfFile) first = receive_elf_file();
        g_autoptr(ElfFile) second = receive_elf_file();
        g_autofree char *difference = first && second ? elf_contradiction(first, second) : NULL;
        send_message(MESSAGE_DIFFERENCE, difference, difference ? strlen(difference) : 0);
    }
}

static bool run_work(const Work *work, int input, GError **error) {
    if (work->kind == WORK_COMPARE)
        run_comparisons();
    return work->kind == WORK_INDEX ? run_index(input, error) : run_decode(work, input, error);
}

void worker_prepare(void) {
    sandbox_prepare(); /* if it fails, each worker tries again and reports why */
    /* The first calls compile their patterns. */
    g_free(function_family("main"));
    g_free(mask_secrets("main"));
}

void worker_main(void) {
    prctl(PR_SET_NAME, "stackyard-work");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    Work work;
    int input = receive(&work, sizeof work);
    /* A client is waiting for an upload, but one that is given whole is too small for threads. */
    if (work.kind == WORK_UPLOAD && !work.whole_input)
        async_tasks_start_threads(this_host_usable_cpus());
    if (work.kind == WORK_PUSH || work.kind == WORK_CUT || work.whole_input >= FILLS_HUGE_PAGE)
        heap_use_huge_pages();
    if (work.kind == WORK_LIST)
        aarch64_load(NULL); /* a listing that needs it reports a failure */
    GError *error = NULL;
    if (!sandbox_enter(work.max_memory, work.max_expanded, &error) ||
        !run_work(&work, input, &error)) {
        char *report = g_strdup_printf("%c%s", error->code, error->message);
        send_message(MESSAGE_FAILURE, report, 1 + strlen(error->message));
    }
    _exit(EXIT_SUCCESS);
}
