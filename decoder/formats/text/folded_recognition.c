/* Tells folded stacks from the many other kinds of text whose lines end in a number. */
#include "decoder/formats/text/folded_line.h"
#include "decoder/formats/text/lines.h"
#include "decoder/formats/text/readers.h"

enum {
    STRAY_SENTENCES = 8,
    LINES_FOR_EACH_STACK = 4, /* the most that are something else */
    FEWEST_ROWS_OF_WORDS = 3
};

typedef enum {
    TEXT_FOLDED,
    TEXT_OTHER,
    TEXT_LOG,
    TEXT_TABLE,
    TEXT_WITHOUT_CALLERS,
} TextKind;

/* Counts of the lines at the start of the input. */
typedef struct {
    unsigned lines, dated;
    unsigned others_before, others_after; /* that have no count, either side of the first stack */
    unsigned stacks;                      /* that have one; the rest are among these */
    unsigned with_callers, with_data, sentences, functions, words;

    /* A table's rows are equally wide, and do not share their first cell as stacks do a root. */
    size_t width, header_width;
    bool widths_differ, shares_root, has_function_cell;
    unsigned with_numbers, with_cells;
    Text root;
} Census;

static bool only_has(Text text, const char *characters) {
    while (text_size(text) && *text.at && strchr(characters, *text.at))
        text.at++;
    return !text_size(text);
}

static bool is_number_cell(Text cell) {
    return text_size(cell) && !text_starts(cell, "--") && !text_is(cell, "-") &&
           only_has(cell, G_CSET_DIGITS ".,:-/% ");
}

/* "charset=utf-8" */
static bool is_setting(Text text) {
    const char *equals = text_find(text, "=");
    return equals && equals + 1 < text.end && (g_ascii_isalnum(equals[1]) || equals[1] == '"') &&
           only_has((Text){text.at, equals}, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-{");
}

/* Only a function is called "main", "a::b", "f()", "f (a.py:3)", "<main> - a.rb" or "f_[k]". */
static bool is_surely_function(Text name) {
    const char *scope = text_find(name, "::");
    return text_is(name, "main") || text_is(name, UNKNOWN_FUNCTION) || text_starts(name, "_ZN") ||
           text_starts(name, "<main>") || text_ends(name, "()") || text_ends(name, "_[k]") ||
           (text_ends(name, ")") && text_find(name, ".py")) ||
           (scope && scope + 2 < name.end && !g_ascii_isdigit(scope[2]) && !is_blank(scope[2]) &&
            !text_find((Text){name.at, scope}, " "));
}

static void count_cells(Census *census, Text stack) {
    bool has_number = false;
    const char *end = text_find(stack, ";");
    Text root = {stack.at, end ? end : stack.end}, cell = root;
    while (cell.end < stack.end) {
        cell.at = cell.end + 1;
        end = text_find((Text){cell.at, stack.end}, ";");
        cell.end = end ? end : stack.end;
        has_number |= is_number_cell(cell) || text_starts(cell, "\"");
        census->has_function_cell |= is_surely_function(cell);
    }
    bool has_key = is_number_cell(root) || text_starts(root, "\""),
         ends_in_words = !text_size(cell) || folded_is_sentence(cell);
    census->with_numbers += has_number;
    census->with_cells += has_number || has_key || ends_in_words;
    census->shares_root |= census->root.at && text_size(root) == text_size(census->root) &&
                           memcmp(root.at, census->root.at, text_size(root)) == 0;
    census->root = root;
}

static void count_stack(Census *census, Text stack, bool is_dated) {
    size_t width = folded_separators(stack);
    const char *last = text_find_last(stack, ";");
    bool is_data = is_dated || is_setting((Text){last ? last + 1 : stack.at, stack.end}) ||
                   (text_size(stack) && only_has(stack, G_CSET_DIGITS "., \t"));
    census->widths_differ |= census->stacks && width != census->width;
    census->width = width;
    census->stacks++;
    if (width && !census->widths_differ)
        count_cells(census, stack);
    if (is_data)
        census->with_data++;
    else if (width)
        census->with_callers++;
    else if (!text_size(stack) || folded_is_sentence(stack))
        census->sentences++;
    else if (is_surely_function(stack))
        census->functions++;
    else
        census->words += !text_find(stack, " ") && !last;
}

static bool is_table(const Census *census) {
    if (!census->width || census->widths_differ)
        return false;
    if (census->header_width == census->width)
        return true;
    if (census->has_function_cell) /* numbers and quotes are then processes and threads */
        return false;
    return (census->stacks > 1 && census->with_numbers == census->stacks) ||
           (census->stacks >= FEWEST_ROWS_OF_WORDS && census->with_cells == census->stacks &&
            !census->shares_root);
}

static TextKind judge(const Census *census) {
    unsigned callers = census->with_callers, stacks = census->stacks;
    if (2 * census->dated > census->lines && census->dated > callers + census->others_before)
        return TEXT_LOG;
    if (!stacks || census->others_after > LINES_FOR_EACH_STACK * stacks ||
        census->others_before > MAX_BANNER_LINES + LINES_FOR_EACH_STACK * stacks)
        return 2 * census->dated > census->lines ? TEXT_LOG : TEXT_OTHER;
    if (is_table(census))
        return TEXT_TABLE;
    if (callers && census->with_data <= callers + 1 &&
        census->sentences <= STRAY_SENTENCES + LINES_FOR_EACH_STACK * callers)
        return TEXT_FOLDED;
    if (stacks == census->lines &&
        (2 * census->functions >= stacks || (stacks == 1 && census->words)))
        return TEXT_FOLDED;
    return 2 * census->dated > census->lines ? TEXT_LOG
           : 2 * stacks > census->lines      ? TEXT_WITHOUT_CALLERS
                                             : TEXT_OTHER;
}

static TextKind kind_of(Cursor head) {
    Census census = {0};
    Text rest = head_text(head), stack;
    for (Text line; text_take_line(&rest, &line);) {
        uint64_t count = 0;
        if (is_chatter(line) || folded_is_comment(line))
            continue;
        if (text_size(line) >= LONG_LINE_SIZE) /* its count may be out of sight */
            return census.with_callers || folded_separators(line) ? TEXT_FOLDED : TEXT_OTHER;
        bool is_dated = folded_is_dated(line);
        census.lines++;
        census.dated += is_dated;
        if (folded_parse_line(line, &stack, &count) || folded_has_fraction(line)) {
            count_stack(&census, stack, is_dated);
        } else if (census.stacks) {
            census.others_after++;
        } else {
            census.others_before++;
            census.header_width = folded_separators(line);
        }
    }
    return judge(&census);
}

bool folded_recognise(Cursor head) {
    return kind_of(head) == TEXT_FOLDED;
}

const char *folded_objection(Cursor head) {
    static const char *const objections[] = {
        [TEXT_LOG] = "its lines have dates or times of day, as a log's do",
        [TEXT_TABLE] = "it looks like a table with semicolons between its columns",
        [TEXT_WITHOUT_CALLERS] = "its lines end in numbers, but are not call stacks like `a;b 3`",
    };
    return objections[kind_of(head)];
}
