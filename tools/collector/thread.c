#include "collector/thread.h"

#include <pthread.h>
#include <string.h>

constexpr size_t INITIAL_STACK_CAPACITY = 8;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(struct thread *) all_threads;
static struct thread *free_threads;
static uint32_t thread_count;

static thread_local struct thread *current_thread;
static thread_local bool is_disabled;

/* A child process must not write to its parent's records. `list_lock` is reinitialized instead of
 * held across fork, because its order relative to the runtime's fork handlers is unspecified. */
static void reset_after_fork(void)
{
    struct thread *thread = atomic_exchange_explicit(&all_threads, nullptr, memory_order_acquire);
    for (; thread; thread = thread->next)
        close_recorder(&thread->recorder);
    free_threads = nullptr;
    thread_count = 0;
    current_thread = nullptr;
    discard_paths();
    pthread_mutex_init(&list_lock, nullptr);
}

void register_fork_handler(void)
{
    pthread_atfork(nullptr, nullptr, reset_after_fork);
}

static struct thread *create_thread(void)
{
    struct thread *thread = calloc(1, sizeof *thread);
    if (!thread)
        return nullptr;
    thread->frames = calloc(INITIAL_STACK_CAPACITY, sizeof *thread->frames);
    thread->members = calloc(INITIAL_STACK_CAPACITY, sizeof *thread->members);
    thread->frame_capacity = thread->member_capacity = INITIAL_STACK_CAPACITY;
    if (!thread->frames || !thread->members || !open_recorder(&thread->recorder, thread_count)) {
        free(thread->frames);
        free(thread->members);
        free(thread);
        return nullptr;
    }
    thread_count++;
    thread->next = atomic_load_explicit(&all_threads, memory_order_relaxed);
    /* Pairs with the acquire in reset_after_fork. */
    atomic_store_explicit(&all_threads, thread, memory_order_release);
    return thread;
}

[[gnu::noinline]] static struct thread *register_current_thread(void)
{
    if (is_disabled)
        return nullptr;
    int saved_errno = errno;
    pthread_mutex_lock(&list_lock);
    current_thread = free_threads ? free_threads : create_thread();
    if (free_threads)
        free_threads = free_threads->next_free;
    pthread_mutex_unlock(&list_lock);
    if (current_thread) {
        current_thread->frame = current_thread->frames;
        current_thread->member = current_thread->members;
        current_thread->held_lock_count = 0;
        current_thread->cpu_clock_time = 0;
        memset(&current_thread->callers, 0, sizeof current_thread->callers);
    } else {
        disable_current_thread();
    }
    errno = saved_errno;
    return current_thread;
}

struct thread *get_current_thread(void)
{
    return current_thread ? current_thread : register_current_thread();
}

void release_current_thread(void)
{
    if (!current_thread)
        return;
    pthread_mutex_lock(&list_lock);
    current_thread->next_free = free_threads;
    free_threads = current_thread;
    pthread_mutex_unlock(&list_lock);
    current_thread = nullptr;
}

void disable_current_thread(void)
{
    current_thread = nullptr;
    is_disabled = true;
    count_unrecorded_thread();
}

void add_wait_time(struct thread *thread, struct site *site, enum metric metric, uint64_t time)
{
    site->metrics[metric] += time;
    *(metric == METRIC_LOCK_WAIT ? &thread->member->lock_wait : &thread->member->task_wait) += time;
    if (thread->member->region)
        thread->member->region->metrics[metric] += time;
}

void count_execution(struct site *site, uint64_t work, uint64_t threshold_ns, uint64_t cost)
{
    if (work >= threshold_ns) {
        site->metrics[METRIC_LARGE_COUNT]++;
        return;
    }
    site->metrics[METRIC_SMALL_COUNT]++;
    site->metrics[METRIC_SMALL_WORK] += work;
    site->metrics[METRIC_SMALL_COST] += cost;
}

uint64_t update_thread_time(struct thread *thread)
{
    uint64_t now = get_time_ns();
    uint64_t elapsed = now - thread->last_event_time;
    thread->last_event_time = now;
    if (thread->frame->kind == FRAME_EXPLICIT_TASK)
        thread->frame->exclusive_time += elapsed;
    else if (thread->frame->kind == FRAME_TASK_WAIT)
        add_wait_time(thread, thread->frame->site, METRIC_TASK_WAIT, elapsed);
    else if (thread->frame->kind == FRAME_BARRIER)
        thread->member->barrier_wait += elapsed;
    return now;
}

uint64_t read_cpu_clock(struct thread *thread, uint64_t now)
{
    if (now - thread->cpu_clock_time >= CPU_CLOCK_PERIOD_NS) {
        thread->cpu_clock = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        thread->cpu_clock_time = now;
    }
    return thread->cpu_clock;
}

uint64_t measure_cpu_time(struct thread *thread, uint64_t work, uint64_t start_cpu_time,
                          uint64_t now)
{
    if (work < CPU_CLOCK_PERIOD_NS)
        return work;
    uint64_t cpu_time = read_cpu_clock(thread, now) - start_cpu_time;
    cpu_time += now - thread->cpu_clock_time;
    return cpu_time < work ? cpu_time : work;
}

struct site *find_region_site(struct thread *thread, enum construct construct, const void *address)
{
    return find_site(&thread->recorder, construct, address, thread->member->region);
}

void publish_wait(struct thread *thread, const struct site *site, enum metric metric,
                  uint64_t start)
{
    struct recorder *recorder = &thread->recorder;
    recorder->record->wait =
        (struct open_wait){start, get_site_index(recorder, site),
                           get_site_index(recorder, thread->member->region), metric};
}

static void publish_frame_wait(struct thread *thread)
{
    const struct frame *frame = thread->frame;
    if (frame->kind == FRAME_BARRIER)
        publish_wait(thread, frame->site, METRIC_BARRIER_WAIT, thread->last_event_time);
    else if (frame->kind == FRAME_TASK_WAIT)
        publish_wait(thread, frame->site, METRIC_TASK_WAIT, thread->last_event_time);
    else
        thread->recorder.record->wait.start = 0;
}

static void *grow_stack(void *stack, size_t depth, size_t *capacity, size_t item_size)
{
    if (depth < *capacity)
        return stack;
    *capacity *= 2;
    void *grown_stack = realloc(stack, *capacity * item_size);
    if (!grown_stack)
        disable_current_thread();
    return grown_stack;
}

bool push_frame(struct thread *thread, struct frame frame)
{
    size_t depth = (size_t)(thread->frame - thread->frames) + 1;
    struct frame *frames = grow_stack(thread->frames, depth, &thread->frame_capacity, sizeof frame);
    if (!frames)
        return false;
    thread->frames = frames;
    thread->frame = &frames[depth];
    *thread->frame = frame;
    publish_frame_wait(thread);
    return true;
}

void pop_frame(struct thread *thread, uint64_t now)
{
    const struct frame *frame = thread->frame--;
    publish_frame_wait(thread);
    if (frame->kind == FRAME_EXPLICIT_TASK) {
        frame->site->metrics[METRIC_TIME] += frame->exclusive_time;
        count_execution(frame->site, frame->exclusive_time, SMALL_TASK_THRESHOLD_NS,
                        frame->exclusive_time);
    }
    bool waiting = frame->kind == FRAME_TASK_WAIT || frame->kind == FRAME_BARRIER;
    add_span(&thread->recorder, frame->site, waiting ? ACTIVITY_WAITING : ACTIVITY_RUNNING,
             frame->start, now);
}

bool push_member(struct thread *thread, const struct member *member)
{
    size_t depth = (size_t)(thread->member - thread->members) + 1;
    struct member *members =
        grow_stack(thread->members, depth, &thread->member_capacity, sizeof *member);
    if (!members)
        return false;
    thread->members = members;
    thread->member = &members[depth];
    *thread->member = *member;
    return true;
}
