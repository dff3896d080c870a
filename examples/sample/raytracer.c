/* The program of the sample recording: it draws a field of spheres to standard output, as a PPM.
 * It uses no C library, so that this one file names every frame. For x86-64 Linux. */
#include <stdbool.h>
#include <stdint.h>

#define STEP __attribute__((noinline))
#define MISS 1e30f

enum {
    WIDTH = 640,
    HEIGHT = 400,
    SPHERES = 1 << 17,
    LEAF_SIZE = 4,
    BOUNCES = 3,
};

typedef float Vector __attribute__((vector_size(16)));

typedef struct {
    Vector origin, direction;
} Ray;

typedef struct {
    Vector centre, colour;
    float radius;
} Sphere;

typedef struct {
    Vector low, high;
} Box;

typedef struct {
    const Sphere *sphere;
    float distance;
} Hit;

static Sphere spheres[SPHERES];
static Box boxes[2 * SPHERES / LEAF_SIZE]; /* a tree: the children of n are 2n and 2n + 1 */
static Vector image[HEIGHT][WIDTH];
static uint8_t bytes[HEIGHT][WIDTH][3];

static float dot(Vector a, Vector b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static Vector normalise(Vector v) {
    return v / __builtin_sqrtf(dot(v, v));
}

static float least(float a, float b) {
    return a < b ? a : b;
}

static float most(float a, float b) {
    return a > b ? a : b;
}

static float random_unit(void) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (float)(state >> 8) / (1 << 24);
}

STEP static void scatter_spheres(void) {
    for (Sphere *sphere = spheres; sphere < spheres + SPHERES; sphere++) {
        sphere->centre =
            (Vector){random_unit() * 400 - 200, random_unit() * 2, random_unit() * 400};
        sphere->colour = (Vector){random_unit(), random_unit(), random_unit()};
        sphere->radius = 0.2f + random_unit() / 2;
    }
}

STEP static int partition(Sphere *first, int count, int axis) {
    float pivot = first[(count - 1) / 2].centre[axis];
    for (int left = -1, right = count;;) {
        while (first[++left].centre[axis] < pivot) {
        }
        while (first[--right].centre[axis] > pivot) {
        }
        if (left >= right)
            return right + 1;
        Sphere moved = first[left];
        first[left] = first[right];
        first[right] = moved;
    }
}

STEP static void split_at_median(Sphere *first, int count, int axis) {
    for (Sphere *middle = first + count / 2; count > 1;) {
        int lower = partition(first, count, axis);
        bool in_lower = middle < first + lower;
        count = in_lower ? lower : count - lower;
        first += in_lower ? 0 : lower;
    }
}

STEP static Box bound(const Sphere *first, int count) {
    Box box = {first->centre, first->centre};
    for (const Sphere *sphere = first; sphere < first + count; sphere++) {
        for (int axis = 0; axis < 3; axis++) {
            box.low[axis] = least(box.low[axis], sphere->centre[axis] - sphere->radius);
            box.high[axis] = most(box.high[axis], sphere->centre[axis] + sphere->radius);
        }
    }
    return box;
}

STEP static void build_tree(int node, Sphere *first, int count) {
    boxes[node] = bound(first, count);
    if (count <= LEAF_SIZE)
        return;
    Vector size = boxes[node].high - boxes[node].low;
    split_at_median(first, count, size[0] > size[2] ? 0 : 2);
    build_tree(2 * node, first, count / 2);
    build_tree(2 * node + 1, first + count / 2, count / 2);
}

STEP static void build_scene(void) {
    scatter_spheres();
    build_tree(1, spheres, SPHERES);
}

STEP static bool crosses_box(const Ray *ray, const Box *box, float limit) {
    Vector a = (box->low - ray->origin) / ray->direction;
    Vector b = (box->high - ray->origin) / ray->direction;
    float enter = 0;
    for (int axis = 0; axis < 3; axis++) {
        enter = most(enter, least(a[axis], b[axis]));
        limit = least(limit, most(a[axis], b[axis]));
    }
    return enter <= limit;
}

STEP static void hit_spheres(const Ray *ray, const Sphere *first, Hit *hit) {
    for (const Sphere *sphere = first; sphere < first + LEAF_SIZE; sphere++) {
        Vector offset = sphere->centre - ray->origin;
        float along = dot(offset, ray->direction);
        float inside = sphere->radius * sphere->radius - dot(offset, offset) + along * along;
        float distance = inside > 0 ? along - __builtin_sqrtf(inside) : MISS;
        if (distance > 0.01f && distance < hit->distance)
            *hit = (Hit){sphere, distance};
    }
}

STEP static Hit find_nearest(const Ray *ray) {
    const int first_leaf = SPHERES / LEAF_SIZE;
    Hit hit = {.distance = MISS};
    int pending[32] = {1};
    for (int count = 1; count;) {
        int node = pending[--count];
        if (!crosses_box(ray, &boxes[node], hit.distance))
            continue;
        if (node >= first_leaf) {
            hit_spheres(ray, &spheres[(node - first_leaf) * LEAF_SIZE], &hit);
        } else {
            pending[count++] = 2 * node + 1;
            pending[count++] = 2 * node;
        }
    }
    return hit;
}

STEP static bool in_shadow(Vector point, Vector to_light) {
    return find_nearest(&(Ray){point, to_light}).sphere;
}

STEP static float direct_light(Vector point, Vector normal) {
    Vector to_sun = normalise((Vector){1 + random_unit() / 8, 2, -1 + random_unit() / 8});
    float facing = dot(normal, to_sun);
    return facing > 0 && !in_shadow(point, to_sun) ? facing : 0;
}

static Vector trace(const Ray *ray, int bounces);

STEP static Vector reflect(const Ray *ray, Vector point, Vector normal, int bounces) {
    Vector away = ray->direction - normal * (2 * dot(ray->direction, normal));
    return trace(&(Ray){point, normalise(away)}, bounces - 1);
}

STEP static Vector shade(const Ray *ray, Hit hit, int bounces) {
    Vector point = ray->origin + ray->direction * hit.distance;
    Vector normal = normalise(point - hit.sphere->centre);
    Vector colour = hit.sphere->colour * (0.1f + direct_light(point, normal));
    return bounces ? colour * 0.7f + reflect(ray, point, normal, bounces) * 0.3f : colour;
}

STEP static Vector trace(const Ray *ray, int bounces) {
    Hit hit = find_nearest(ray);
    return hit.sphere ? shade(ray, hit, bounces) : (Vector){0.5f, 0.7f, 1};
}

STEP static void render_row(int y) {
    for (int x = 0; x < WIDTH; x++) {
        Vector towards = {(float)x / WIDTH - 0.5f, 0.05f - (float)y / WIDTH, 0.8f};
        image[y][x] = trace(&(Ray){{0, 7, 10}, normalise(towards)}, BOUNCES);
    }
}

STEP static void render(void) {
    for (int y = 0; y < HEIGHT; y++)
        render_row(y);
}

STEP static void insertion_sort(float *values, int count) {
    for (int i = 1; i < count; i++) {
        float value = values[i];
        int at = i;
        for (; at && values[at - 1] > value; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
}

STEP static float median_around(int x, int y, int channel) {
    float values[9];
    for (int i = 0; i < 9; i++)
        values[i] =
            image[(y + HEIGHT + i / 3 - 1) % HEIGHT][(x + WIDTH + i % 3 - 1) % WIDTH][channel];
    insertion_sort(values, 9);
    return values[4];
}

STEP static uint8_t tone_map(float light) {
    return (uint8_t)(255 * __builtin_sqrtf(1.5f * light / (1 + light)));
}

STEP static void denoise(void) {
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            for (int channel = 0; channel < 3; channel++)
                bytes[y][x][channel] = tone_map(median_around(x, y, channel));
}

static bool write_out(const void *data, long size) {
    long result = 1; /* the number of write(2) */
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(1), "S"(data), "d"(size)
                     : "rcx", "r11", "memory");
    return result == size;
}

int main(void) {
    static const char header[] = "P6 640 400 255\n";
    build_scene();
    render();
    denoise();
    return !(write_out(header, sizeof header - 1) && write_out(bytes, sizeof bytes));
}

/* An undefined return address tells an unwinder that the stack is whole. */
__asm__(".text; .globl _start; .type _start, @function\n"
        "_start: .cfi_startproc; .cfi_undefined rip\n"
        "call main; mov %eax, %edi; mov $60, %eax; syscall\n"
        ".cfi_endproc; .size _start, . - _start");
