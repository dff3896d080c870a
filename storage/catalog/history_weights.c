#include "storage/catalog/history_weights.h"

#include "storage/catalog/transaction.h"
#include "storage/db/cursor.h"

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

typedef struct {
    Db *db;
    const TrendPoints *points;
    HistoryWeights *weights;
    uint32_t most_families;
    Known *functions; /* by key */
    size_t size;
    Vec(uint32_t) keys; /* of the families that have been met */
    Vec(Row) rows;
} Reader;

static void read_families(Reader *self) {
    g_auto(DbCursor) row = db_query(
        self->db, SQL("SELECT key, family FROM functions WHERE family < ?", sql_count(self->size)));
    while (db_next(&row))
        self->functions[column_int(&row, 0)].family = (uint32_t)column_int(&row, 1);
}

/* Leaves out the names that count towards a family which is among the rows. */
static void read_rows(Reader *self, uint32_t index) {
    const TrendPoint *point = &self->points->at[index];
    g_auto(DbCursor) row = db_query(
        self->db,
        SQL("SELECT function, self, total FROM function_totals WHERE profile = ? AND event = ?",
            sql_int(point->ref.key), sql_int(point->event)));
    self->rows.count = 0;
    while (db_next(&row)) {
        uint64_t key = column_count(&row, 0);
        if (key >= self->size)
            continue;
        self->functions[key].seen_in = index + 1;
        vec_push(&self->rows,
                 (Row){(uint32_t)key, (float)column_count(&row, 1), (float)column_count(&row, 2)});
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < self->rows.count; i++) {
        uint32_t family = self->functions[self->rows.at[i].key].family;
        if (self->rows.at[i].total > 0 && (!family || self->functions[family].seen_in != index + 1))
            self->rows.at[kept++] = self->rows.at[i];
    }
    self->rows.count = kept;
}

static uint32_t add_column(Reader *self) {
    vec_push(&self->weights->self, g_new0(float, self->points->count));
    return vec_push(&self->weights->total, g_new0(float, self->points->count));
}

/* The first pass gives columns to families as it meets them, while there is room. */
static void read_points(Reader *self, bool is_first_pass) {
    for (uint32_t index = 0; index < self->points->count && !self->db->error; index++) {
        float weight = (float)self->points->at[index].weight;
        self->weights->self.at[0][index] = self->weights->total.at[0][index] = weight;
        read_rows(self, index);
        for (uint32_t i = 0; i < self->rows.count; i++) {
            Row row = self->rows.at[i];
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
    vec_push(&weights->names, NULL);
    for (uint32_t i = 0; i < self.keys.count; i++)
        vec_push(&weights->names,
                 history_function_name(snapshot, self.keys.at[i], &weights->strings));
    g_free(self.functions);
    vec_clear(&self.keys);
    vec_clear(&self.rows);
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
