/* Offsets are not stored: each thing starts where the one before it ends. */
#include "storage/series/block_index.h"

#include "decoder/base/error.h"
#include "decoder/base/varint.h"
#include "decoder/model/compress.h"
#include "decoder/model/sections.h"
#include "decoder/model/table.h"

/* The sections' tags. They are stored, so add new ones at the end. */
enum {
    INDEX_DICTIONARY, /* its size, and its number of keys */
    INDEX_PAGES,
    INDEX_ROWS,
    INDEX_SPANS,
    INDEX_SECTIONS,
};

#define ANY UINT64_MAX

// clang-format off
static const TableLayout page_layout = {sizeof(BlockPage), .columns = {
    {1, MEMBER(BlockPage, size), MAX_BLOCK_BLOB},
    {2, MEMBER(BlockPage, gaps_size), MAX_BLOCK_BLOB}}};

static const TableLayout row_layout = {sizeof(BlockRow), .required_columns = 6, .columns = {
    {1, MEMBER(BlockRow, label_set), ANY, CODE_DIFFERENCE},
    {2, MEMBER(BlockRow, event), ANY},
    {3, MEMBER(BlockRow, start), END_OF_TIME, CODE_DIFFERENCE},
    {4, MEMBER(BlockRow, page), ANY, CODE_DIFFERENCE},
    {5, MEMBER(BlockRow, gaps_size), MAX_BLOCK_BLOB},
    {6, MEMBER(BlockRow, values_size), MAX_BLOCK_BLOB},
    {7, MEMBER(BlockRow, length), INT64_MAX / 2},
    {8, MEMBER(BlockRow, slices), ANY},
    {9, MEMBER(BlockRow, members), ANY},
    {10, MEMBER(BlockRow, is_level), 2},
    {11, MEMBER(BlockRow, samples), ANY},
    {12, MEMBER(BlockRow, weight), ANY},
    {13, MEMBER(BlockRow, span_count), ANY}}};

static const TableLayout span_layout = {sizeof(ReportedSpan), .required_columns = 2, .columns = {
    {1, MEMBER(ReportedSpan, start), END_OF_TIME, CODE_DIFFERENCE},
    {2, MEMBER(ReportedSpan, end), END_OF_TIME, CODE_DIFFERENCE}}};
// clang-format on

static void pack_table(GString *out, unsigned tag, const TableLayout *layout, const void *rows,
                       uint32_t count) {
    if (!count)
        return;
    size_t begun = section_begin(out, tag);
    stored_table_write(out, layout, rows, count);
    section_end(out, begun);
}

GBytes *block_index_pack(const BlockIndex *index) {
    g_autoptr(GString) out = g_string_new(NULL);
    size_t begun = section_begin(out, INDEX_DICTIONARY);
    varint_append(out, index->dictionary_size);
    varint_append(out, index->key_count);
    section_end(out, begun);
    pack_table(out, INDEX_PAGES, &page_layout, index->pages.at, index->pages.count);
    pack_table(out, INDEX_ROWS, &row_layout, index->rows.at, index->rows.count);
    pack_table(out, INDEX_SPANS, &span_layout, index->spans.at, index->spans.count);
    return blob_compress(out->str, out->len);
}

/* Fills the parts of an empty Vec, and gives its `at`. */
static void *unpack_table(Cursor in, const TableLayout *layout, uint32_t *count, uint32_t *capacity,
                          bool *is_intact) {
    StoredTable table;
    *is_intact = *is_intact && stored_table_open(in, layout, &table);
    if (!*is_intact || !table.end)
        return NULL;
    void *rows = vec_grow(NULL, layout->row_size, capacity, table.end);
    *is_intact = stored_table_read(&table, layout, rows);
    *count = table.end;
    return rows;
}

#define UNPACK(vec, tag, layout)                                                                   \
    ((vec)->at = unpack_table(sections[tag], (layout), &(vec)->count, &(vec)->capacity, &is_intact))

static bool link_rows(BlockIndex *index) {
    uint64_t gaps_at = 0, values_at = 0, spans = 0;
    for (uint32_t i = 0, page = 0, since_sum = 0; i < index->rows.count; i++) {
        BlockRow *row = &index->rows.at[i];
        if (row->page != page)
            gaps_at = values_at = 0;
        if (row->page < page || row->page >= index->pages.count || row->members > since_sum ||
            MAX(gaps_at, values_at) > MAX_BLOCK_BLOB)
            return false;
        page = row->page;
        since_sum = row->members ? 0 : since_sum + 1;
        row->gaps_at = (uint32_t)gaps_at;
        row->values_at = (uint32_t)values_at;
        row->first_span = (uint32_t)spans;
        gaps_at += row->gaps_size;
        values_at += row->values_size;
        spans += row->span_count;
    }
    return spans == index->spans.count;
}

bool block_index_unpack(GBytes *packed, BlockIndex *index, GError **error) {
    g_autoptr(GBytes) plain = blob_expand(packed, MAX_BLOCK_BLOB, error);
    if (!plain)
        return false;
    Cursor sections[INDEX_SECTIONS] = {0};
    bool is_intact = sections_read(cursor_over_bytes(plain), sections, INDEX_SECTIONS);
    UNPACK(&index->pages, INDEX_PAGES, &page_layout);
    UNPACK(&index->rows, INDEX_ROWS, &row_layout);
    UNPACK(&index->spans, INDEX_SPANS, &span_layout);
    if (!is_intact || !link_rows(index))
        return fail(error, ERROR_INTERNAL, "its index is damaged");
    index->dictionary_size = (uint32_t)cursor_varint(&sections[INDEX_DICTIONARY]);
    index->key_count = (uint32_t)cursor_varint(&sections[INDEX_DICTIONARY]);
    for (uint32_t i = 0; i < index->pages.count; i++) {
        index->pages.at[i].offset = index->dictionary_offset;
        index->dictionary_offset += index->pages.at[i].size;
    }
    return true;
}

void block_index_clear(BlockIndex *index) {
    vec_clear(&index->rows);
    vec_clear(&index->pages);
    vec_clear(&index->spans);
}
