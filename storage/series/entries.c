/* `gaps` has a varint for each entry: how many keys it skips. `values` has the weights' greatest
 * common divisor, a SampleCoding, each weight as a multiple of that divisor, and then the sample
 * counts if they are listed. */
#include "storage/series/entries.h"

#include "decoder/base/divisor.h"
#include "decoder/base/varint.h"

/* It is stored. */
typedef enum {
    SAMPLES_LISTED,
    SAMPLES_AS_WEIGHTS, /* each equals its weight's multiple, as a timer's do */
    SAMPLES_ONE,
} SampleCoding;

struct KeySum {
    uint64_t samples, weight;
};

static uint64_t unit_of(const Entries *entries) {
    uint64_t unit = 0;
    for (uint32_t i = 0; i < entries->count && unit != 1; i++)
        if (entries->at[i].weight != unit)
            unit = common_divisor(unit, entries->at[i].weight);
    return MAX(unit, 1);
}

static SampleCoding coding_of(const Entries *entries, uint64_t unit) {
    bool as_weights = true, all_one = true;
    for (uint32_t i = 0; i < entries->count; i++) {
        uint64_t product = 0;
        as_weights &= !__builtin_mul_overflow(entries->at[i].samples, unit, &product) &&
                      product == entries->at[i].weight;
        all_one &= entries->at[i].samples == 1;
    }
    if (as_weights)
        return SAMPLES_AS_WEIGHTS;
    return all_one ? SAMPLES_ONE : SAMPLES_LISTED;
}

void entries_encode(const Entries *entries, GString *gaps, GString *values) {
    uint64_t unit = unit_of(entries);
    SampleCoding coding = coding_of(entries, unit);
    varint_append(values, unit);
    varint_append(values, coding);
    for (uint32_t i = 0, next = 0; i < entries->count; next = entries->at[i++].key + 1) {
        uint64_t weight = entries->at[i].weight;
        varint_append(gaps, entries->at[i].key - next);
        varint_append(values, weight == unit ? 1 : weight / unit);
    }
    for (uint32_t i = 0; coding == SAMPLES_LISTED && i < entries->count; i++)
        varint_append(values, entries->at[i].samples);
}

bool entries_decode(Cursor gaps, Cursor values, uint32_t key_count, Entries *entries) {
    uint64_t unit = cursor_varint(&values), coding = cursor_varint(&values);
    entries->count = 0;
    vec_reserve(entries, cursor_left(&gaps));
    Entry *at = entries->at;
    uint32_t count = 0;
    for (uint64_t next = 0; cursor_left(&gaps); count++) {
        uint64_t gap = cursor_varint(&gaps), multiple = cursor_varint(&values);
        if (gap >= key_count - next)
            return false;
        at[count] =
            (Entry){(uint32_t)(next + gap), coding == SAMPLES_ONE ? 1 : multiple, multiple * unit};
        next += gap + 1;
    }
    for (uint32_t i = 0; coding == SAMPLES_LISTED && i < count; i++)
        at[i].samples = cursor_varint(&values);
    entries->count = count;
    return coding <= SAMPLES_ONE && !gaps.failed && !values.failed;
}

void accumulator_reserve(Accumulator *accumulator, uint32_t key_count) {
    vec_extend(&accumulator->sums, key_count);
    vec_extend(&accumulator->used, key_count / 64 + 1);
}

void accumulator_add(Accumulator *accumulator, const Entries *entries, const uint32_t *map,
                     uint64_t scale) {
    struct KeySum *sums = accumulator->sums.at;
    uint64_t *used = accumulator->used.at;
    for (uint32_t i = 0, count = entries->count; i < count; i++) {
        Entry entry = entries->at[i];
        uint32_t key = map ? map[entry.key] : entry.key;
        sums[key].samples += entry.samples;
        sums[key].weight += entry.weight * scale;
        used[key / 64] |= UINT64_C(1) << key % 64;
    }
}

void accumulator_drain(Accumulator *accumulator, Entries *entries) {
    entries->count = 0;
    for (uint32_t word = 0; word < accumulator->used.count; word++) {
        for (uint64_t bits = accumulator->used.at[word]; bits; bits &= bits - 1) {
            uint32_t key = 64 * word + (uint32_t)__builtin_ctzll(bits);
            struct KeySum *sum = &accumulator->sums.at[key];
            vec_push(entries, (Entry){key, sum->samples, sum->weight});
            *sum = (struct KeySum){0};
        }
        accumulator->used.at[word] = 0;
    }
}

void accumulator_clear(Accumulator *accumulator) {
    vec_clear(&accumulator->sums);
    vec_clear(&accumulator->used);
}
