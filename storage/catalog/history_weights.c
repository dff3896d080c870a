#include "storage/catalog/history_weights.h"

#include "storage/catalog/function_names.h"
#include "storage/catalog/packed_totals.h"
#include "storage/catalog/transaction.h"
#include "storage/db/cursor.h"

/* Each of a batch's points: its place in the batch, its profile and its event. */
#define POINT "(?, ?, ?)"
#define POINTS_4 POINT "," POINT "," POINT "," POINT
#define POINTS_16 POINTS_4 "," POINTS_4 "," POINTS_4 "," POINTS_4

enum {
    POINTS_PER_BATCH = 32,
    ROWS_PER_BATCH = 250000, /* as far as the largest profile so far foretells it */
};

static const char select_totals[] =
    "WITH batch (place, profile, event) AS (VALUES " POINTS_16 "," POINTS_16 ")"
    " SELECT place, packed FROM batch CROSS JOIN function_totals AS totals"
    " WHERE totals.profile = batch.profile AND totals.event = batch.event";

/* What is known of a row of the table `functions`. */
typedef struct {
    uint32_t family;  /* its family's key, or 0 */
    uint32_t seen_in; /* the last point that has it, plus one */
    uint32_t column;  /* or 0 */
    float importance; /* the sum of its squared shares, which favours neither old nor new */
} Known;

typedef struct {
    uint32_t key;
    float self, total;
} Row;

typedef Vec(Row) Rows;

typedef struct {
    Db *db;
    const TrendPoints *points;
    HistoryWeights *weights;
    uint32_t most_families;
    Known *functions; /* by key */
    size_t size;
    Vec(uint32_t) keys; /* of the families that have been met */
    Rows batch[POINTS_PER_BATCH];
    uint32_t most_rows; /* of any point that has been read */
} Reader;

static void read_families(Reader *self) {
    g_auto(DbCursor) row = db_query(
        self->db, SQL("SELECT key, family FROM functions WHERE family < ?", sql_count(self->size)));
    while (db_next(&row))
        self->functions[column_int(&row, 0)].family = (uint32_t)column_int(&row, 1);
}

/* Reads the rows of some points from `first` on, and returns how many points. */
static uint32_t read_batch(Reader *self, uint32_t first) {
    uint32_t room = self->most_rows ? ROWS_PER_BATCH / self->most_rows : 1;
    uint32_t count = MIN(self->points->count - first, CLAMP(room, 1, POINTS_PER_BATCH));
    SqlValue values[3 * POINTS_PER_BATCH + 1] = {0}, *value = values;
    for (uint32_t i = 0; i < POINTS_PER_BATCH; i++) {
        *value++ = sql_int(i);
        *value++ = sql_int(i < count ? self->points->at[first + i].ref.key : 0);
        *value++ = sql_int(i < count ? self->points->at[first + i].event : 0);
        self->batch[i].count = 0;
    }
    g_auto(DbCursor) row = db_query(self->db, (Sql){select_totals, values});
    while (db_next(&row)) {
        Rows *rows = &self->batch[column_int(&row, 0)];
        g_auto(PackedTotals) totals = packed_totals_in(&row, 1);
        for (const StoredTotal *each = &totals.current; packed_totals_next(&totals);)
            if (each->function < self->size)
                vec_push(rows,
                         (Row){(uint32_t)each->function, (float)each->self, (float)each->total});
        self->most_rows = MAX(self->most_rows, rows->count);
    }
    return count;
}

static int by_key(const void *left, const void *right) {
    return ORDER(((const Row *)left)->key, ((const Row *)right)->key);
}

/* They mostly come in order, and ORDER BY would sort them all the same. */
static void put_in_order(Rows *rows) {
    uint32_t ordered = 1;
    while (ordered < rows->count && rows->at[ordered - 1].key < rows->at[ordered].key)
        ordered++;
    if (ordered < rows->count)
        vec_sort(rows, by_key);
}

/* Leaves out the names that count towards a family which is among the rows. */
static void keep_families(Reader *self, uint32_t index, Rows *rows) {
    for (uint32_t i = 0; i < rows->count; i++)
        self->functions[rows->at[i].key].seen_in = index + 1;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < rows->count; i++) {
        uint32_t family = self->functions[rows->at[i].key].family;
        if (rows->at[i].total > 0 && (!family || self->functions[family].seen_in != index + 1))
            rows->at[kept++] = rows->at[i];
    }
    rows->count = kept;
}

static uint32_t add_column(Reader *self) {
    vec_push(&self->weights->self, g_new0(float, self->points->count));
    return vec_push(&self->weights->total, g_new0(float, self->points->count));
}

/* The first pass gives columns to families as it meets them, while there is room. */
static void add_point(Reader *self, uint32_t index, Rows *rows, bool is_first_pass) {
    float weight = (float)self->points->at[index].weight;
    self->weights->self.at[0][index] = self->weights->total.at[0][index] = weight;
    put_in_order(rows);
    keep_families(self, index, rows);
    for (uint32_t i = 0; i < rows->count; i++) {
        Row row = rows->at[i];
        Known *function = &self->functions[row.key];
        if (is_first_pass && function->importance <= 0 &&
            vec_push(&self->keys, row.key) < self->most_families)
            function->column = add_column(self);
        function->importance += MAX((row.total / weight) * (row.total / weight), G_MINFLOAT);
        if (function->column) {
            self->weights->self.at[function->column][index] = row.self;
            self->weights->total.at[function->column][index] = row.total;
        }
    }
}

static void read_points(Reader *self, bool is_first_pass) {
    for (uint32_t index = 0; index < self->points->count && !self->db->error;) {
        uint32_t count = read_batch(self, index);
        for (uint32_t i = 0; i < count; i++)
            add_point(self, index++, &self->batch[i], is_first_pass);
    }
}

static int by_importance(const void *left, const void *right, void *context) {
    const Known *functions = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = ORDER(functions[b].importance, functions[a].importance);
    return order ? order : ORDER(a, b);
}

static void read_the_heaviest(Reader *self) {
    qsort_r(self->keys.at, self->keys.count, sizeof *self->keys.at, by_importance, self->functions);
    for (size_t key = 0; key < self->size; key++)
        self->functions[key].seen_in = self->functions[key].column = 0;
    self->weights->left_out = self->keys.count - self->most_families;
    self->keys.count = self->most_families;
    for (uint32_t column = 1; column <= self->keys.count; column++) {
        self->functions[self->keys.at[column - 1]].column = column;
        memset(self->weights->self.at[column], 0, self->points->count * sizeof(float));
        memset(self->weights->total.at[column], 0, self->points->count * sizeof(float));
    }
    read_points(self, false);
}

bool history_weights(Snapshot *snapshot, const TrendPoints *points, uint32_t most_families,
                     HistoryWeights *weights, GError **error) {
    Reader self = {snapshot->db, points, weights, most_families};
    self.size = (size_t)db_integer(self.db, SQL("SELECT max(key) + 1 FROM functions"));
    self.functions = g_new0(Known, self.size);
    read_families(&self);
    add_column(&self);
    read_points(&self, true);
    if (self.keys.count > most_families)
        read_the_heaviest(&self);
    vec_extend(&weights->names, self.keys.count + 1);
    function_names_read(self.db, self.keys.at, self.keys.count, weights->names.at + 1,
                        &weights->strings);
    g_free(self.functions);
    vec_clear(&self.keys);
    for (size_t i = 0; i < POINTS_PER_BATCH; i++)
        vec_clear(&self.batch[i]);
    return db_check(self.db, error);
}

void history_weights_clear(HistoryWeights *weights) {
    for (uint32_t i = 0; i < weights->self.count; i++) {
        g_free(weights->self.at[i]);
        g_free(weights->total.at[i]);
    }
    vec_clear(&weights->names);
    vec_clear(&weights->self);
    vec_clear(&weights->total);
    g_clear_pointer(&weights->strings, g_string_chunk_free);
}
