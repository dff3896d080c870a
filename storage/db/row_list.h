/* How storage returns rows: as plain structs, in a Vec that also owns their strings. */
#pragma once

#include "decoder/base/vec.h"

/* Defines the type `List`, a Vec of `Row`. The caller starts with `g_auto(List) list = {0}`, which
 * frees it whether or not the call that fills it succeeds. The rows' strings last until then. */
#define DEFINE_ROW_LIST(List, Row)                                                                 \
    typedef struct {                                                                               \
        __typeof__(Row) *at;                                                                       \
        uint32_t count, capacity;                                                                  \
        GStringChunk *strings;                                                                     \
    } List; /* NOLINT(bugprone-macro-parentheses) */                                               \
    static inline G_GNUC_UNUSED void row_list_clear_##List(__typeof__(List) *list) {               \
        vec_clear(list);                                                                           \
        g_clear_pointer(&list->strings, g_string_chunk_free);                                      \
    }                                                                                              \
    G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(List, row_list_clear_##List)

/* A copy of `text` that `*strings` owns, which is made on first use. NULL for NULL. */
static inline const char *strings_add(GStringChunk **strings, const char *text) {
    if (!*strings)
        *strings = g_string_chunk_new(512);
    return text ? g_string_chunk_insert(*strings, text) : NULL;
}
