/* Tells folded stacks from the many other kinds of text whose lines end in a number. */
#include "decoder/formats/text/folded_line.h"
#include "decoder/formats/text/lines.h"
#include "decoder/formats/text/readers.h"

enum {
    STRAY_SENTENCES = 8,
    LINES_FOR_EACH_STACK = 4, /* the most other lines allowed for each stack */
    FEWEST_ROWS_OF_WORDS = 3
};

typedef enum {
    TEXT_FOLDED,
    TEXT_OTHER,
    TEXT_LOG,
    TEXT_TABLE,
    TEXT_WITHOUT_CALLERS,
} TextKind;

/* Statistics of the lines at the start of the input. */
typedef struct {
    unsigned lines, dated;
    /* Lines without a count, before and after the first stack. */
    unsigned others_before, others_after;
    unsigned stacks; /* lines with a count; the counters below are subsets of these */
    unsigned with_callers, with_data, sentences, functions, words;

    /* A table's rows have equal widths and, unlike stacks with a common root, different first
     * cells. */
    size_t width, header_width;
    bool widths_differ, shares_root, has_function_cell;
    unsigned with_numbers, with_cells;
    Text root;
} LineStats;

static bool only_has(Text text, const char *characters) {
    while (text_size(text) && *text.at && strchr(characters, *text.at))
        text.at++;
    return !text_size(text);
}

static bool is_number_cell(Text cell) {
    return text_size(cell) && !text_starts(cell, "--") && !text_is(cell, "-") &&
           only_has(cell, G_CSET_DIGITS ".,:-/% ");
}

/* Whether text is a setting, such as "charset=utf-8". */
static bool is_setting(Text text) {
    const char *equals = text_find(text, "=");
    return equals && equals + 1 < text.end && (g_ascii_isalnum(equals[1]) || equals[1] == '"') &&
           only_has((Text){text.at, equals}, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-{");
}

/* Names that only a function has: "main", "a::b", "f()", "f (a.py:3)", "<main> - a.rb" or
 * "f_[k]". */
static bool is_surely_function(Text name) {
    const char *scope = text_find(name, "::");
    return text_is(name, "main") || text_is(name, UNKNOWN_FUNCTION) || text_starts(name, "_ZN") ||
           text_starts(name, "<main>") || text_ends(name, "()") || text_ends(name, "_[k]") ||
           (text_ends(name, ")") && text_find(name, ".py")) ||
           (scope && scope + 2 < name.end && !g_ascii_isdigit(scope[2]) && !is_blank(scope[2]) &&
            !text_find((Text){name.at, scope}, " "));
}

static void count_cells(LineStats *stats, Text stack) {
    bool has_number = false;
    const char *end = text_find(stack, ";");
    Text root = {stack.at, end ? end : stack.end}, cell = root;
    while (cell.end < stack.end) {
        cell.at = cell.end + 1;
        end = text_find((Text){cell.at, stack.end}, ";");
        cell.end = end ? end : stack.end;
        has_number |= is_number_cell(cell) || text_starts(cell, "\"");
        stats->has_function_cell |= is_surely_function(cell);
    }
    bool has_key = is_number_cell(root) || text_starts(root, "\""),
         ends_in_words = !text_size(cell) || folded_is_sentence(cell);
    stats->with_numbers += has_number;
    stats->with_cells += has_number || has_key || ends_in_words;
    stats->shares_root |= stats->root.at && text_size(root) == text_size(stats->root) &&
                          memcmp(root.at, stats->root.at, text_size(root)) == 0;
    stats->root = root;
}

static void count_stack(LineStats *stats, Text stack, bool is_dated) {
    size_t width = folded_separators(stack);
    const char *last = text_find_last(stack, ";");
    bool is_data = is_dated || is_setting((Text){last ? last + 1 : stack.at, stack.end}) ||
                   (text_size(stack) && only_has(stack, G_CSET_DIGITS "., \t"));
    stats->widths_differ |= stats->stacks && width != stats->width;
    stats->width = width;
    stats->stacks++;
    if (width && !stats->widths_differ)
        count_cells(stats, stack);
    if (is_data)
        stats->with_data++;
    else if (width)
        stats->with_callers++;
    else if (!text_size(stack) || folded_is_sentence(stack))
        stats->sentences++;
    else if (is_surely_function(stack))
        stats->functions++;
    else
        stats->words += !text_find(stack, " ") && !last;
}

static bool is_table(const LineStats *stats) {
    if (!stats->width || stats->widths_differ)
        return false;
    if (stats->header_width == stats->width)
        return true;
    if (stats->has_function_cell) /* numbers and quotes are then processes and threads */
        return false;
    return (stats->stacks > 1 && stats->with_numbers == stats->stacks) ||
           (stats->stacks >= FEWEST_ROWS_OF_WORDS && stats->with_cells == stats->stacks &&
            !stats->shares_root);
}

static TextKind classify(const LineStats *stats) {
    unsigned callers = stats->with_callers, stacks = stats->stacks;
    if (2 * stats->dated > stats->lines && stats->dated > callers + stats->others_before)
        return TEXT_LOG;
    if (!stacks || stats->others_after > LINES_FOR_EACH_STACK * stacks ||
        stats->others_before > MAX_BANNER_LINES + LINES_FOR_EACH_STACK * stacks)
        return 2 * stats->dated > stats->lines ? TEXT_LOG : TEXT_OTHER;
    if (is_table(stats))
        return TEXT_TABLE;
    if (callers && stats->with_data <= callers + 1 &&
        stats->sentences <= STRAY_SENTENCES + LINES_FOR_EACH_STACK * callers)
        return TEXT_FOLDED;
    if (stacks == stats->lines && (2 * stats->functions >= stacks || (stacks == 1 && stats->words)))
        return TEXT_FOLDED;
    return 2 * stats->dated > stats->lines ? TEXT_LOG
           : 2 * stacks > stats->lines     ? TEXT_WITHOUT_CALLERS
                                           : TEXT_OTHER;
}

static TextKind kind_of(Cursor head) {
    LineStats stats = {0};
    Text rest = head_text(head), stack;
    for (Text line; text_take_line(&rest, &line);) {
        uint64_t count = 0;
        if (is_noise_line(line) || folded_is_comment(line))
            continue;
        if (text_size(line) >= LONG_LINE_SIZE) /* its count may lie beyond the head */
            return stats.with_callers || folded_separators(line) ? TEXT_FOLDED : TEXT_OTHER;
        bool is_dated = folded_is_dated(line);
        stats.lines++;
        stats.dated += is_dated;
        if (folded_parse_line(line, &stack, &count) || folded_has_fraction(line)) {
            count_stack(&stats, stack, is_dated);
        } else if (stats.stacks) {
            stats.others_after++;
        } else {
            stats.others_before++;
            stats.header_width = folded_separators(line);
        }
    }
    return classify(&stats);
}

bool folded_recognise(Cursor head) {
    return kind_of(head) == TEXT_FOLDED;
}

const char *folded_rejection_reason(Cursor head) {
    static const char *const reasons[] = {
        [TEXT_LOG] = "its lines have dates or times of day, as a log's do",
        [TEXT_TABLE] = "it looks like a table with semicolons between its columns",
        [TEXT_WITHOUT_CALLERS] = "its lines end in numbers, but are not call stacks like `a;b 3`",
    };
    return reasons[kind_of(head)];
}
