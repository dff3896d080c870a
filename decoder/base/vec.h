/* A typed dynamic array, for the tables that hot loops index. A zeroed Vec is empty. Pushing may
 * move the elements. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define Vec(Type)                                                                                  \
    struct {                                                                                       \
        __typeof__(Type) *at;                                                                      \
        uint32_t count, capacity;                                                                  \
    }

void *vec_grow(void *items, size_t item_size, uint32_t *capacity, uint64_t wanted);

#define vec_reserve(vec, wanted)                                                                   \
    ((void)(G_UNLIKELY((wanted) > (vec)->capacity) &&                                              \
            ((vec)->at = vec_grow((vec)->at, sizeof *(vec)->at, &(vec)->capacity, (wanted)))))

/* Appends an element and returns its index. */
#define vec_push(vec, ...)                                                                         \
    (vec_reserve((vec), (uint64_t)(vec)->count + 1), (vec)->at[(vec)->count] = (__VA_ARGS__),      \
     (vec)->count++)

/* Lengthens the array to `wanted` elements, if it is shorter, with zeroed ones. */
#define vec_extend(vec, wanted)                                                                    \
    do {                                                                                           \
        uint32_t wanted_ = (wanted);                                                               \
        if (wanted_ > (vec)->count) {                                                              \
            vec_reserve((vec), wanted_);                                                           \
            memset((vec)->at + (vec)->count, 0, (wanted_ - (vec)->count) * sizeof *(vec)->at);     \
            (vec)->count = wanted_;                                                                \
        }                                                                                          \
    } while (0)

#define vec_sort(vec, compare)                                                                     \
    do {                                                                                           \
        if ((vec)->count > 1)                                                                      \
            qsort((vec)->at, (vec)->count, sizeof *(vec)->at, (compare));                          \
    } while (0)

#define vec_clear(vec) (g_free((vec)->at), (vec)->at = NULL, (vec)->count = (vec)->capacity = 0)

/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
