/* The text of `perf script`: a record for each sample or, where a profile has only sums, for each
 * sum. The tree is built again while writing, so that the samples are never all in memory. */
#include <inttypes.h>

#include "server/export/export.h"

enum {
    MADE_UP_STEP = 1000000
}; /* between records that have no time, in nanoseconds */

typedef struct {
    const Export *export;
    FILE *out;
    GString *text;
    uint64_t clock, records;

    /* Of the profile being written. */
    const CallTree *tree;
    const Profile *profile;
    const uint32_t *node_of_stack;
    char *event;
} Script;

/* Readers split these fields at blanks, and find a module by its brackets. */
static void append_word(GString *text, const char *word) {
    size_t start = text->len;
    g_strdelimit(g_string_append(text, word)->str + start, " ()", '_');
}

static void append_stack(Script *self, uint32_t index) {
    const CallTree *tree = self->tree;
    for (; index != ROOT; index = tree->nodes.at[index].parent) {
        const Call *call = &tree->calls.at[tree->nodes.at[index].call];
        g_string_append(self->text, "\t               0 ");
        g_string_append(self->text, names_text(&tree->names, call->name));
        g_string_append(self->text, "+0x0 ("); /* an offset, so that none is taken from the name */
        append_word(self->text, call->inlined
                                    ? "inlined"
                                    : (call->module ? names_text(&tree->names, call->module)
                                                    : UNKNOWN_FUNCTION));
        g_string_append(self->text, ")\n");
    }
}

static void write_record(Script *self, const Tally *tally, uint64_t time, uint64_t cpu_and_one,
                         uint64_t weight) {
    const Thread *thread = &self->profile->threads.at[tally->thread];
    if (ferror_unlocked(self->out))
        return;
    self->records++;
    self->clock = time ? time : self->clock + MADE_UP_STEP;
    int32_t tid = MAX(thread->tid == -1 ? thread->pid : thread->tid, 0);
    g_string_printf(self->text, "%s %d/%d ",
                    thread->comm ? profile_text(self->profile, thread->comm) : "all",
                    thread->pid < 0 ? tid : thread->pid, tid);
    if (cpu_and_one)
        g_string_append_printf(self->text, "[%03" PRIu64 "] ", cpu_and_one - 1);
    g_string_append_printf(self->text, "%" PRIu64 ".%09" PRIu64 ": %" PRIu64 " %s:\n",
                           self->clock / 1000000000, self->clock % 1000000000, weight, self->event);
    append_stack(self, self->node_of_stack[tally->stack]);
    g_string_append_c(self->text, '\n');
    fwrite_unlocked(self->text->str, 1, self->text->len, self->out);
}

static void write_sample(void *context, const SampleChunk *chunk, uint32_t index) {
    Script *self = context;
    write_record(self, &self->profile->tallies.at[chunk->column[COLUMN_TALLY][index]],
                 chunk->column[COLUMN_TIME][index], chunk->column[COLUMN_CPU][index],
                 self->export->count_samples ? 1 : chunk->column[COLUMN_WEIGHT][index]);
}

static bool write_slice(void *context, const CallTree *tree, const Slice *slice,
                        const uint32_t *node_of_stack, GError **error) {
    Script *self = context;
    g_autofree char *event = g_strdelimit(g_strdup(tree->coverage.event), " ", '_');
    self->tree = tree;
    self->profile = slice->profile;
    self->node_of_stack = node_of_stack;
    self->event = event;
    self->records = 0;
    if (!ferror_unlocked(self->out) &&
        !slice_samples(slice, 1 << COLUMN_TIME | 1 << COLUMN_CPU | 1 << COLUMN_WEIGHT, write_sample,
                       self, error))
        return false;
    bool has_only_sums = self->records == 0;
    for (uint32_t i = 0; has_only_sums && i < slice->tally_count; i++) {
        const Tally *tally = &slice->tallies[i];
        write_record(self, tally, 0, 0,
                     self->export->count_samples ? tally->samples : tally->weight);
    }
    return true;
}

static bool write_script(const Export *export, FILE *out, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    Script self = {.export = export, .out = out, .text = text};
    TreeShape shape = {.key = BY_FRAME, .after_merge = write_slice, .context = &self};
    g_autoptr(CallTree) tree = call_tree_build(export->selection, export->query, shape, error);
    return tree != NULL;
}

static bool ignore_slice(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const Slice *slice,
                         G_GNUC_UNUSED GError **error) {
    return true;
}

static bool check_query(Export *export, GError **error) {
    Coverage coverage = {0};
    bool sound = query_run(export->selection, export->query, ignore_slice, NULL, &coverage, error);
    coverage_clear(&coverage);
    return sound;
}

const ExportFormat perf_script_export = {
    "perf-script",          "text/plain; charset=utf-8", "perf.txt",
    .prepare = check_query, .write = write_script,       .needs_samples = true};
