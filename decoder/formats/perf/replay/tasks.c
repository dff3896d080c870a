#include "decoder/formats/perf/replay/tasks.h"

#include "decoder/symbols/jit_lookup.h"

void tasks_clear(Tasks *tasks) {
    for (uint32_t i = 0; i < tasks->tasks.count; i++)
        g_free(tasks->tasks.at[i]);
    for (uint32_t i = 0; i < tasks->processes.count; i++) {
        address_space_clear(&tasks->processes.at[i]->space);
        g_free(tasks->processes.at[i]);
    }
    address_space_clear(&tasks->kernel);
    vec_clear(&tasks->tasks);
    vec_clear(&tasks->processes);
    index_map_clear(&tasks->by_tid);
    index_map_clear(&tasks->by_pid);
}

static Process *process_of(Tasks *tasks, int32_t pid) {
    uint32_t index = index_map_intern(&tasks->by_pid, (uint32_t)pid, 0, tasks->processes.count);
    if (index == tasks->processes.count)
        vec_push(&tasks->processes, g_memdup2(&(Process){.life.pid = pid}, sizeof(Process)));
    return tasks->processes.at[index];
}

static void start_task(Tasks *tasks, Task *task, int32_t pid, int32_t tid, Name comm) {
    Process *process = process_of(tasks, pid);
    *task =
        (Task){pid, tid, comm, NO_INDEX, process, &process->space, .started = tasks->images->now};
}

/* Code that a jitdump loads changes what its addresses mean, just as a new mapping does. */
static void advance_jit(Tasks *tasks, Process *process) {
    JitProcess *jit = process->jit;
    uint64_t now = tasks->images->now;
    if (now <= INT64_MAX) /* perf dates its off-CPU totals beyond that */
        jit->life.last_seen = MAX(jit->life.last_seen, now);
    if (now < jit->stable.from || now >= jit->stable.until) {
        process->space.version = ++tasks->last_version;
        jit->stable = ALWAYS;
    }
}

static Task *find_task(Tasks *tasks, int32_t pid, int32_t tid) {
    uint32_t index = index_map_intern(&tasks->by_tid, (uint32_t)tid, 0, tasks->tasks.count);
    if (index == tasks->tasks.count) {
        vec_push(&tasks->tasks, g_new(Task, 1));
        start_task(tasks, tasks->tasks.at[index], pid, tid, NO_NAME);
    }
    return tasks->tasks.at[index];
}

static void reuse_task(Tasks *tasks, Task *task, int32_t pid) {
    bool tracked = task->tracked;
    start_task(tasks, task, pid, task->tid, task->comm);
    task->tracked = tracked;
}

Task *tasks_find(const Tasks *tasks, int32_t tid) {
    uint32_t index = index_map_find(&tasks->by_tid, (uint32_t)tid, 0);
    return index == NO_INDEX ? NULL : tasks->tasks.at[index];
}

Task *tasks_get_slowly(Tasks *tasks, int32_t pid, int32_t tid) {
    Task **recent = &tasks->recent[(uint32_t)tid % G_N_ELEMENTS(tasks->recent)];
    if (G_UNLIKELY(!*recent || (*recent)->tid != tid))
        *recent = find_task(tasks, pid, tid);
    Task *task = *recent;
    if (G_UNLIKELY(task->pid != pid && pid != -1))
        reuse_task(tasks, task, pid);
    if (G_UNLIKELY(task->process->jit))
        advance_jit(tasks, task->process);
    return task;
}

uint32_t tasks_add_thread(Tasks *tasks, Task *task) {
    char placeholder[16] = "swapper";
    if (task->tid != 0)
        g_snprintf(placeholder, sizeof placeholder, ":%d", task->tid);
    Name comm = task->comm ? task->comm : profile_name(tasks->profile, placeholder);
    return task->thread = profile_thread(tasks->profile, (Thread){task->pid, task->tid, comm});
}

/* Resets the process, because its pid now belongs to a new program. */
static void start_process(Tasks *tasks, Process *process) {
    if (process->jit && !process->jit->life.exited) {
        advance_jit(tasks, process);
        process->jit->life.exited = true;
    }
    address_space_clear(&process->space);
    process->jit = NULL;
    process->life.started = tasks->images->now;
}

/* A child may add to the code that it inherits, so that code needs an image of the child's own. */
static void inherit_code(Tasks *tasks, Process *child, Process *parent) {
    address_space_copy(&child->space, &parent->space);
    if (!parent->jit)
        return;
    advance_jit(tasks, parent);
    child->jit = jit_process_new(tasks->images, child->life, parent->jit);
    child->space.version = ++tasks->last_version;
    address_space_adopt_jit(&child->space, child->jit->image);
}

bool tasks_apply_comm(Tasks *tasks, const Record *record) {
    Cursor in = record->body;
    int32_t pid = (int32_t)cursor_u32(&in), tid = (int32_t)cursor_u32(&in);
    Cursor name = cursor_text(&in);
    if (in.failed)
        return false;
    Task *task = tasks_get(tasks, pid, tid);
    task->comm = names_add(&tasks->profile->names, (const char *)name.at, cursor_left(&name));
    task->thread = NO_INDEX;
    if (record->misc & MISC_COMM_EXEC) {
        start_process(tasks, task->process);
        task->tracked = true;
        task->exited = false;
        task->wait = (Wait){0};
    }
    return true;
}

bool tasks_apply_fork(Tasks *tasks, const Record *record) {
    Cursor in = record->body;
    int32_t pid = (int32_t)cursor_u32(&in), parent_pid = (int32_t)cursor_u32(&in);
    int32_t tid = (int32_t)cursor_u32(&in), parent_tid = (int32_t)cursor_u32(&in);
    if (in.failed)
        return false;
    /* If the parent's tid is known in another process, it was reused, so its name does not
     * apply. */
    const Task *parent = tasks_find(tasks, parent_tid);
    Name comm = parent && parent->pid == parent_pid ? parent->comm : NO_NAME;
    Task *child = tasks_get(tasks, pid, tid);
    bool tracked = child->tracked || tasks->images->now; /* perf's synthesised forks have no time */
    start_task(tasks, child, pid, tid, comm);
    child->tracked = tracked;
    if (pid == parent_pid || pid != tid)
        return true;
    start_process(tasks, child->process);
    if (record->misc & MISC_FORK_SYNTHESISED)
        child->process->life.started = 0;
    else
        inherit_code(tasks, child->process, process_of(tasks, parent_pid));
    return true;
}

bool tasks_apply_exit(Tasks *tasks, const Record *record) {
    Cursor in = record->body;
    int32_t pid = (int32_t)cursor_u32(&in);
    cursor_skip(&in, 4);
    int32_t tid = (int32_t)cursor_u32(&in);
    if (in.failed)
        return false;
    Task *task = tasks_find(tasks, tid);
    if (task)
        task->exited = true;
    tasks->has_exits = true;
    Process *process = process_of(tasks, pid);
    if (process->jit) {
        advance_jit(tasks, process);
        process->jit->life.exited |= tid == pid;
    }
    return true;
}

static void map(Tasks *tasks, AddressSpace *space, Segment range, Image *image) {
    uint64_t end =
        range.size > UINT64_MAX - range.address ? UINT64_MAX : range.address + range.size;
    if (address_space_map(space, (Mapping){range.address, end, range.offset, image}))
        space->version = ++tasks->last_version;
}

bool mapping_is_anonymous(const char *path) {
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                           "[heap]", "[stack",    "[anon",          "/memfd:"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(path, prefixes[i]))
            return true;
    return !*path;
}

static void map_kernel(Tasks *tasks, Image seen) {
    Segment range = seen.mapped;
    if (g_str_has_prefix(seen.path, KERNEL_PATH)) {
        RecordedHost *host = &tasks->images->host;
        const char *symbol = seen.path + strlen(KERNEL_PATH);
        g_strlcpy(host->kernel_symbol, *symbol ? symbol : "_text", sizeof host->kernel_symbol);
        host->kernel_address = range.offset;
        tasks->images->may_be_ppc64 |= range.address >> 56 == 0xc0;
        if (!range.address && !range.size)
            range.size = UINT64_MAX; /* its address was hidden from perf */
        seen.kind = IMAGE_KERNEL;
        seen.path = KERNEL_PATH;
        range.offset = range.address;
    } else {
        seen.kind = IMAGE_KERNEL_MODULE;
        range.offset = 0;
    }
    map(tasks, &tasks->kernel, range, images_intern(tasks->images, &seen));
}

static JitProcess *jit_of(Tasks *tasks, Process *process) {
    if (!process->jit)
        process->jit = jit_process_new(tasks->images, process->life, NULL);
    advance_jit(tasks, process);
    return process->jit;
}

static void map_jit_code(Tasks *tasks, Process *process, Segment range) {
    JitProcess *jit = jit_of(tasks, process);
    range.offset = range.address;
    jit_process_note_mapping(jit, range, tasks->images->now);
    map(tasks, &process->space, range, jit->image);
}

/* A runtime maps its jitdump only so that the recording will mention it. */
static void announce_jit_dump(Tasks *tasks, Process *process, Image seen) {
    seen.kind = IMAGE_JIT;
    jit_process_announce_dump(jit_of(tasks, process), images_intern(tasks->images, &seen));
    map(tasks, &process->space, seen.mapped, NULL);
    process->space.version = ++tasks->last_version;
}

static void map_file(Tasks *tasks, Process *process, Image seen) {
    tasks->images->may_be_ppc64 |= g_str_has_prefix(path_base_name(seen.path), "ld64.so");
    if (g_str_equal(seen.path, VDSO_PATH))
        seen.mapped.offset = 0;
    /* Without its own build-id the path keeps the suffix, so that it cannot match the id listed for
     * a later file. */
    if (g_str_has_suffix(seen.path, DELETED_SUFFIX) && seen.build_id.hex[0])
        seen.path[strlen(seen.path) - strlen(DELETED_SUFFIX)] = '\0';
    map(tasks, &process->space, seen.mapped, images_intern(tasks->images, &seen));
}

static void map_user(Tasks *tasks, Process *process, Image seen) {
    if (mapping_is_anonymous(seen.path))
        map_jit_code(tasks, process, seen.mapped);
    else if (jit_dump_is_path(seen.path))
        announce_jit_dump(tasks, process, seen);
    else
        map_file(tasks, process, seen);
}

static void read_identity(Cursor *in, uint16_t misc, Image *image) {
    Cursor identity = cursor_take(in, 24);
    cursor_skip(in, 8); /* protection and flags */
    if (misc & MISC_MMAP_BUILD_ID) {
        uint8_t size = cursor_u8(&identity);
        cursor_skip(&identity, 3);
        image->build_id = build_id_from_bytes(cursor_take(&identity, size));
    } else {
        image->device_major = cursor_u32(&identity);
        image->device_minor = cursor_u32(&identity);
        image->inode = cursor_u64(&identity);
        image->generation = cursor_u64(&identity);
    }
}

bool tasks_apply_mmap(Tasks *tasks, const Record *record, uint64_t time) {
    Cursor in = record->body;
    int32_t pid = (int32_t)cursor_u32(&in);
    cursor_skip(&in, 4);
    Image seen = {.pid = pid, .mapped_at = time, .mapped.address = cursor_u64(&in)};
    seen.mapped.size = cursor_u64(&in);
    seen.mapped.offset = cursor_u64(&in);
    if (record->type == RECORD_MMAP2)
        read_identity(&in, record->misc, &seen);
    if (in.failed)
        return false;
    g_autofree char *path = cursor_dup(in);
    seen.path = path;

    CpuMode mode = record->misc & MISC_MODE_MASK;
    if (mode == MODE_GUEST_KERNEL || mode == MODE_GUEST_USER)
        return true;
    if (mode == MODE_KERNEL)
        map_kernel(tasks, seen);
    else if (record->misc & MISC_MMAP_DATA)
        map(tasks, &process_of(tasks, pid)->space, seen.mapped, NULL);
    else
        map_user(tasks, process_of(tasks, pid), seen);
    return true;
}

bool tasks_apply_ksymbol(Tasks *tasks, const Record *record) {
    enum {
        UNREGISTER = 1
    };
    Cursor in = record->body;
    Segment range = {.address = cursor_u64(&in)};
    range.size = cursor_u32(&in);
    cursor_skip(&in, 2);
    bool gone = cursor_u16(&in) & UNREGISTER;
    if (in.failed)
        return false;
    g_autofree char *name = cursor_dup(in);
    Image seen = {IMAGE_KERNEL_SYMBOL, name, .mapped = range};
    map(tasks, &tasks->kernel, range, gone || !*name ? NULL : images_intern(tasks->images, &seen));
    return true;
}
