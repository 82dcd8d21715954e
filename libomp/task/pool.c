#include "task/pool.h"

#include "base/heap.h"
#include "base/sanitizer.h"

#include <stdlib.h>

static const size_t block_sizes[KMP_POOL_KIND_COUNT] = {
    [KMP_POOL_SMALL_TASK] = KMP_SMALL_TASK_SIZE, [KMP_POOL_MEDIUM_TASK] = KMP_MEDIUM_TASK_SIZE,
    [KMP_POOL_NODE] = KMP_SMALL_BLOCK_SIZE,      [KMP_POOL_EXTRA] = KMP_SMALL_BLOCK_SIZE,
    [KMP_POOL_OUT_OF_LINE] = KMP_TASK_LINE_SIZE, /* at least */
};

/* Above this size, copying the data costs more than malloc. */
constexpr size_t MAX_REUSED_DATA_SIZE = 8192;
/* For each kind. It holds a full deque: see KMP_MAX_QUEUE_LENGTH. */
constexpr size_t MAX_RETAINED_SIZE = 2 << 20;
/* A pool that grows again within the interval is in regular use (row scaling-chain). It then keeps
 * the backlog that kmp_depend_throttle_parent allows. */
constexpr uint64_t TRIM_INTERVAL_NS = 1'000'000'000;
constexpr size_t MAX_REGULAR_SIZE = 24 << 20;
/* For a pool of at least this many, so that threads contend less in malloc (row
 * task-all-producers). */
constexpr uint32_t SLABS_PER_ALLOCATION = 8;
/* A smaller pool fits in a core's cache, so the order of reuse does not justify a pass over the
 * batches (row task-5us). */
constexpr uint32_t MIN_ORDERED_SLAB_COUNT = (512 << 10) / KMP_SLAB_SIZE;
constexpr uint32_t BATCH_LENGTH = 7;
/* Their cache misses overlap (row depend-stencil-10us). */
constexpr uint32_t BATCHES_PER_REFILL = 4;

/* Occupies the last cache line of the batch's first block. The owner takes one cache miss for a
 * batch, where a linked list would cost one for each block (row task-5us). */
struct batch {
    void *next;
    void *blocks[BATCH_LENGTH]; /* null after the last */
};

static_assert(sizeof(struct kmp_task_extra) <= KMP_SMALL_BLOCK_SIZE, "an extra fits a block");
static_assert(sizeof(struct kmp_taskgroup) <= KMP_SMALL_TASK_SIZE, "a taskgroup fits a block");

static struct batch *get_batch(void *block, enum kmp_pool_kind kind)
{
    return (void *)((char *)block + block_sizes[kind] - KMP_TASK_LINE_SIZE);
}

static struct kmp_slab *get_slab(void *block, enum kmp_pool_kind kind)
{
    return kind == KMP_POOL_OUT_OF_LINE ? (struct kmp_slab *)block - 1 : kmp_pool_get_slab(block);
}

/* A slab's last cache line is left to malloc's header, so that aligned slabs are contiguous. */
static uint32_t count_blocks_per_slab(enum kmp_pool_kind kind)
{
    return kind == KMP_POOL_OUT_OF_LINE
               ? 1
               : (uint32_t)((KMP_SLAB_SIZE - 2 * KMP_TASK_LINE_SIZE) / block_sizes[kind]);
}

static void send_batch(void *first_block, enum kmp_pool_kind kind)
{
    _Atomic(void *) *stack = &get_slab(first_block, kind)->owner->remote_frees.batches[kind];
    void *head = atomic_load_explicit(stack, memory_order_relaxed);
    do
        get_batch(first_block, kind)->next = head;
    /* Releases to try_receive_batches. */
    while (!atomic_compare_exchange_weak_explicit(stack, &head, first_block, memory_order_release,
                                                  memory_order_relaxed));
}

static void flush_outgoing(struct kmp_pool *pool, enum kmp_pool_kind kind)
{
    if (pool->outgoing)
        send_batch(pool->outgoing, kind);
    pool->outgoing = nullptr;
}

void kmp_pool_free_remote(struct kmp_thread *self, const struct kmp_slab *slab, void *block)
{
    enum kmp_pool_kind kind = slab->kind;
    struct kmp_pool *pool = self ? &self->tasks.pools[kind] : &(struct kmp_pool){};
    if (pool->outgoing && get_slab(pool->outgoing, kind)->owner == slab->owner) {
        get_batch(pool->outgoing, kind)->blocks[pool->outgoing_count++] = block;
    } else {
        flush_outgoing(pool, kind);
        *get_batch(block, kind) = (struct batch){};
        pool->outgoing = block;
        pool->outgoing_count = 0;
    }
    if (!self || pool->outgoing_count == BATCH_LENGTH)
        flush_outgoing(pool, kind);
}

/* Returns the next link. Also writes the block's other cache lines, so that the misses of several
 * blocks overlap. */
static void **append_block(void **link, enum kmp_pool_kind kind, char *block)
{
    for (size_t offset = KMP_TASK_LINE_SIZE; offset < block_sizes[kind];
         offset += KMP_TASK_LINE_SIZE)
        block[offset] = 0;
    *link = block;
    return (void **)(void *)block;
}

static void *reverse_batches(void *newest, enum kmp_pool_kind kind)
{
    void *oldest = nullptr;
    for (void *next; newest; newest = next) {
        next = get_batch(newest, kind)->next;
        get_batch(newest, kind)->next = oldest;
        oldest = newest;
    }
    return oldest;
}

/* A large pool reuses blocks in the order in which they were freed. Any other order would shuffle
 * it a little more at each pass, and defeat the processor's prefetcher (row scaling-chain). */
static bool try_receive_batches(struct kmp_thread *self, enum kmp_pool_kind kind)
{
    struct kmp_pool *pool = &self->tasks.pools[kind];
    _Atomic(void *) *stack = &self->remote_frees.batches[kind];
    /* Acquires from send_batch. */
    if (!pool->incoming && atomic_load_explicit(stack, memory_order_relaxed)) {
        pool->incoming = atomic_exchange_explicit(stack, nullptr, memory_order_acquire);
        if (pool->slab_count >= MIN_ORDERED_SLAB_COUNT)
            pool->incoming = reverse_batches(pool->incoming, kind);
    }
    if (!pool->incoming)
        return false;
    void *old_list = pool->free_list, **link = &pool->free_list;
    for (uint32_t count = 0; count < BATCHES_PER_REFILL && pool->incoming; count++) {
        struct batch batch = *get_batch(pool->incoming, kind);
        link = append_block(link, kind, pool->incoming);
        for (uint32_t index = 0; index < BATCH_LENGTH && batch.blocks[index]; index++)
            link = append_block(link, kind, batch.blocks[index]);
        pool->incoming = batch.next;
    }
    *link = old_list;
    return true;
}

static void grow_pool(struct kmp_thread *self, enum kmp_pool_kind kind)
{
    struct kmp_pool *pool = &self->tasks.pools[kind];
    uint32_t slab_count = pool->slab_count < SLABS_PER_ALLOCATION ? 1 : SLABS_PER_ALLOCATION;
    char *allocation =
        kmp_heap_allocate_aligned(slab_count * KMP_SLAB_SIZE - 2 * sizeof(size_t), KMP_SLAB_SIZE);
    pool->slab_count += slab_count;
    for (uint32_t slab_index = slab_count; slab_index--;) {
        char *slab = allocation + slab_index * KMP_SLAB_SIZE;
        *(struct kmp_slab *)(void *)slab = (struct kmp_slab){self, kind, 0, slab_count, allocation};
        for (uint32_t index = count_blocks_per_slab(kind); index--;)
            kmp_pool_push(pool, slab + KMP_TASK_LINE_SIZE + index * block_sizes[kind]);
    }
}

void *kmp_pool_refill(struct kmp_thread *self, enum kmp_pool_kind kind)
{
    struct kmp_pool *pool = &self->tasks.pools[kind];
    if (!try_receive_batches(self, kind)) {
        if (kind == KMP_POOL_OUT_OF_LINE)
            return nullptr;
        grow_pool(self, kind);
    }
    void **block = pool->free_list;
    pool->free_list = *block;
    return block;
}

static void free_slab(struct kmp_slab *slab)
{
    KMP_IGNORE_RACES;
    if (slab->owner)
        slab->owner->tasks.pools[slab->kind].slab_count--;
    if (slab->kind == KMP_POOL_OUT_OF_LINE || !--((struct kmp_slab *)slab->allocation)->capacity)
        free(slab->allocation);
}

void *kmp_pool_allocate_out_of_line(struct kmp_thread *self, size_t size, size_t alignment,
                                    bool is_reusable)
{
    constexpr enum kmp_pool_kind KIND = KMP_POOL_OUT_OF_LINE;
    is_reusable = is_reusable && size <= MAX_REUSED_DATA_SIZE && alignment <= KMP_TASK_LINE_SIZE;
    void *data = is_reusable ? kmp_pool_allocate(self, KIND) : nullptr;
    if (data && get_slab(data, KIND)->capacity >= size)
        return data;
    if (data)
        free_slab(get_slab(data, KIND));

    alignment = KMP_MAX(alignment, KMP_TASK_LINE_SIZE);
    size_t capacity = is_reusable ? kmp_round_up(size + 1, KMP_TASK_LINE_SIZE) : size;
    char *allocation =
        kmp_heap_allocate_aligned(KMP_MAX(capacity, capacity + alignment), alignment);
    data = allocation + alignment;
    *get_slab(data, KIND) =
        (struct kmp_slab){is_reusable ? self : nullptr, KIND, 0, capacity, allocation};
    self->tasks.pools[KIND].slab_count += is_reusable;
    return data;
}

void kmp_pool_free_heap_block(const struct kmp_thread *self, void *block)
{
    KMP_IGNORE_RACES;
    if (self)
        free(block);
    else
        kmp_heap_defer_free(block);
}

void kmp_pool_free_out_of_line(struct kmp_thread *self, void *data)
{
    struct kmp_slab *slab = get_slab(data, KMP_POOL_OUT_OF_LINE);
    if (slab->owner)
        kmp_pool_free_to_slab(self, slab, data);
    else
        kmp_pool_free_heap_block(self, slab->allocation);
}

/* A first pass counts the free blocks of each slab. A second frees a slab that has no other, when
 * it reaches the last of them. */
static void free_unused_slabs(struct kmp_thread *thread, enum kmp_pool_kind kind)
{
    /* A dependence table has stale pointers to nodes. */
    if (kind == KMP_POOL_NODE && thread->tasks.depend_table_count)
        return;
    struct kmp_pool *pool = &thread->tasks.pools[kind];
    uint32_t block_count = count_blocks_per_slab(kind);
    while (try_receive_batches(thread, kind))
        continue;
    for (void **block = pool->free_list; block; block = *block)
        get_slab(block, kind)->visit_count++;
    for (void **link = &pool->free_list, **block; (block = *link);) {
        struct kmp_slab *slab = get_slab(block, kind);
        if (slab->visit_count < block_count) {
            slab->visit_count = 0;
            link = block;
            continue;
        }
        *link = *block;
        if (++slab->visit_count == 2 * block_count)
            free_slab(slab);
    }
}

void kmp_pool_trim(struct kmp_thread *self)
{
    static thread_local uint64_t next_trim_ns[KMP_POOL_KIND_COUNT];
    kmp_heap_free_deferred();
    for (enum kmp_pool_kind kind = 0; kind < KMP_POOL_KIND_COUNT; kind++) {
        size_t slab_size = kind == KMP_POOL_OUT_OF_LINE ? MAX_REUSED_DATA_SIZE : KMP_SLAB_SIZE;
        uint32_t slab_count = self->tasks.pools[kind].slab_count;
        if (slab_count <= MAX_RETAINED_SIZE / slab_size)
            continue;
        uint64_t now_ns = kmp_port_get_time_ns();
        if (now_ns >= next_trim_ns[kind] || slab_count > MAX_REGULAR_SIZE / slab_size) {
            next_trim_ns[kind] = now_ns + TRIM_INTERVAL_NS;
            free_unused_slabs(self, kind);
        }
    }
}

static void flush_pools(struct kmp_thread *thread)
{
    for (enum kmp_pool_kind kind = 0; kind < KMP_POOL_KIND_COUNT; kind++)
        flush_outgoing(&thread->tasks.pools[kind], kind);
}

static void empty_pools(struct kmp_thread *thread)
{
    for (enum kmp_pool_kind kind = 0; kind < KMP_POOL_KIND_COUNT; kind++)
        free_unused_slabs(thread, kind);
}

void kmp_pool_free_unused(struct kmp_thread *self)
{
    kmp_heap_free_deferred();
    flush_pools(self);
    kmp_thread_visit_unused(flush_pools);
    empty_pools(self);
    kmp_thread_visit_unused(empty_pools);
}
