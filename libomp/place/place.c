/* The process's place list, and the assignment of threads to places.
 *
 * Building the list calls dlopen and malloc, which may call the runtime or wait for a thread that
 * does, so no lock is held. Each thread that finds `published_table` null builds its own table, and
 * one compare-and-swap publishes the first. A published table is constant. */
#include "place/place.h"

#include "base/heap.h"
#include "base/message.h"
#include "base/sanitizer.h"
#include "place/list.h"
#include "settings/scan.h"
#include "settings/settings.h"
#include "sync/once.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* How a team with more threads than places is distributed, unless its policy is spread. */
enum distribution : uint8_t {
    DISTRIBUTION_BLOCKED,          /* 0 0 0 1 1, as OpenMP specifies */
    DISTRIBUTION_CYCLIC,           /* 0 1 0 1 0 */
    DISTRIBUTION_CYCLIC_REMAINDER, /* 0 0 1 1 0 */
};

struct place_table {
    struct kmp_place_list list; /* empty if threads are unbound */

    struct kmp_mask subset_mask;   /* selected by KMP_HW_SUBSET, or empty */
    const char *rejected_names[3]; /* of the variables whose values are invalid */
    uint32_t rejected_count;
    struct kmp_place_counts place_counts;
    enum distribution distribution;
    bool is_simulated;
    bool resets_mask;
    bool prints_messages; /* set only in the first table that any thread starts to build */
};

static constexpr struct place_table empty_table = {};
static const struct place_table *_Atomic published_table;
static _Atomic bool has_bound_thread;

static constexpr char DEFAULT_PLACES[] = "cores";

/* The result is empty until a table is published. */
static const struct place_table *get_table(void)
{
    /* Pairs with the release in kmp_place_get_initial. */
    const struct place_table *table = atomic_load_explicit(&published_table, memory_order_acquire);
    return table ? table : &empty_table;
}

static bool may_need_topology(void)
{
    const char *bind = getenv("OMP_PROC_BIND"), *affinity = getenv("KMP_AFFINITY");
    if (bind ? !kmp_scan_word(&bind, "false") : getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY"))
        return true;
    bool has_affinity = !bind && affinity && !kmp_scan_word(&affinity, "none") &&
                        !kmp_scan_word(&affinity, "disabled");
    return (has_affinity || getenv("KMP_HW_SUBSET")) && !kmp_port_needs_only_libgomp();
}

/* If binding may be requested, loads hwloc while no other thread can be in the runtime. Later,
 * dlopen could deadlock: in a child that was forked during dl_iterate_phdr, or on the mutex that
 * hwloc holds while it loads its plugins. */
[[gnu::constructor]] static void preload_machine(void)
{
    if (!may_need_topology())
        return;
    KMP_SUSPEND_SANITIZER_CHECKS;
    /* If malloc calls the runtime, that must happen before dlopen and hwloc hold their locks. */
    void *volatile block = malloc(1);
    free(block);
    (void)kmp_machine_preload();
}

/* Restricts the parsed list to `topology`. If the value is invalid or has no usable place, prints
 * one warning and clears the list. */
static void validate_place_list(struct place_table *table, const char *name, const char *value,
                                bool valid, const char *expected,
                                const struct kmp_topology *topology)
{
    struct kmp_place_list *list = &table->list;
    uint32_t listed_count = list->count;
    if (valid)
        kmp_place_list_restrict(list, topology);
    if (!valid || !list->count) {
        if (valid)
            expected = "a list with a CPU that this process may use";
        if (table->prints_messages)
            kmp_settings_warn_invalid_value(
                name, value, list->exceeded_limit ? list->exceeded_limit : expected, "the default");
        kmp_place_list_clear(list);
        table->distribution = DISTRIBUTION_BLOCKED;
        table->rejected_names[table->rejected_count++] = name;
    } else if (list->count < listed_count && table->prints_messages) {
        kmp_log_warning(
            "%s has places with no CPU that this process may use; using the other %u of %u", name,
            (unsigned)list->count, (unsigned)listed_count);
    } else if (list->ignores_attribute && table->prints_messages) {
        kmp_log_warning(
            "%s has a core attribute, but the processor is not hybrid; using every core", name);
    }
}

/* libgomp accepts CPUs outside the inherited mask, and distributes threads differently from libomp.
 */
static void parse_cpu_affinity(struct place_table *table, const struct kmp_topology *topology)
{
    const char *cursor = kmp_settings.cpu_affinity;
    struct kmp_topology unrestricted = {};
    if (kmp_settings.is_gnu_only)
        unrestricted = kmp_topology_read(kmp_settings_get_initial_mask(), true);
    table->distribution =
        kmp_settings.is_gnu_only ? DISTRIBUTION_CYCLIC_REMAINDER : DISTRIBUTION_CYCLIC;
    validate_place_list(table, "GOMP_CPU_AFFINITY", kmp_settings.cpu_affinity,
                        kmp_place_list_scan_cpus(&cursor, &table->list) && kmp_scan_end(cursor),
                        "a list such as 0 3 4-15:2", unrestricted.count ? &unrestricted : topology);
    free(unrestricted.cpus);
}

/* Uses the first valid variable. Without one, only an explicit OMP_PROC_BIND produces places. */
static void parse_place_list(struct place_table *table, const struct kmp_topology *topology,
                             const struct kmp_ordering *ordering, bool ordering_is_valid)
{
    struct kmp_place_list *list = &table->list;
    if (kmp_settings.places)
        validate_place_list(
            table, "OMP_PLACES", kmp_settings.places,
            kmp_place_list_parse_omp_places(kmp_settings.places, topology, list),
            "a list such as {0,1},{2:2}:3:2, or threads, cores, ll_caches, numa_domains or "
            "sockets",
            topology);
    if (!list->count && kmp_settings.cpu_affinity)
        parse_cpu_affinity(table, topology);
    if (!list->count && (!ordering_is_valid || ordering->order > KMP_ORDER_DISABLED)) {
        table->distribution =
            ordering->order == KMP_ORDER_BALANCED ? DISTRIBUTION_BLOCKED : DISTRIBUTION_CYCLIC;
        validate_place_list(
            table, "KMP_AFFINITY", kmp_settings.kmp_affinity,
            ordering_is_valid && kmp_place_list_add_ordering(ordering, topology, list),
            "a list such as granularity=fine,compact,1,0 or proclist=[0,2-5],explicit", topology);
    }
    if (!list->count && kmp_settings.is_bind_explicit)
        (void)kmp_place_list_parse_omp_places(DEFAULT_PLACES, topology, list);
}

static void apply_hw_subset(struct place_table *table, struct kmp_topology *topology)
{
    const char *expected = kmp_topology_apply_subset(kmp_settings.hw_subset, topology);
    for (uint32_t i = 0; !expected && i < topology->count; i++)
        kmp_port_add_mask_cpu(&table->subset_mask, topology->cpus[i].number);
    if (expected && table->prints_messages)
        kmp_settings_warn_invalid_value("KMP_HW_SUBSET", kmp_settings.hw_subset, expected,
                                        "every CPU");
}

static struct kmp_place_counts count_places(const struct kmp_topology *topology)
{
    static const enum kmp_topology_level levels[KMP_PLACE_KIND_COUNT] = {
        KMP_LEVEL_THREAD, KMP_LEVEL_CORE, KMP_LEVEL_LAST_CACHE, KMP_LEVEL_NUMA, KMP_LEVEL_SOCKET};
    struct kmp_place_counts result = {};
    for (size_t kind = 0; kind < KMP_PLACE_KIND_COUNT; kind++)
        for (uint32_t index = 0; index < topology->count; result.counts[kind]++)
            index = kmp_topology_get_unit_end(topology, levels[kind], index);
    return result;
}

static struct place_table *create_table(void)
{
    static atomic_flag has_started = ATOMIC_FLAG_INIT;
    struct place_table *table = kmp_heap_allocate_zeroed(1, sizeof *table);
    table->prints_messages = !atomic_flag_test_and_set_explicit(&has_started, memory_order_relaxed);
    struct kmp_ordering ordering = {};
    bool valid =
        !kmp_settings.kmp_affinity || kmp_ordering_parse(kmp_settings.kmp_affinity, &ordering);
    struct kmp_topology topology =
        kmp_topology_read(kmp_settings_get_initial_mask(), ordering.ignores_mask);
    table->is_simulated = topology.is_simulated;
    if (kmp_settings.hw_subset)
        apply_hw_subset(table, &topology);
    if (kmp_settings.bind.count)
        parse_place_list(table, &topology, &ordering, valid);

    table->place_counts = count_places(&topology);
    table->resets_mask = valid && ordering.resets_mask;
    free(topology.cpus);
    if (ordering.verbose && table->list.count && table->prints_messages) {
        char *text = kmp_place_list_format(&table->list);
        kmp_log_warning("KMP_AFFINITY: %u CPUs; threads take the places %s",
                        (unsigned)topology.count, text);
        free(text);
    }
    return table;
}

static void destroy_table(struct place_table *table)
{
    kmp_place_list_clear(&table->list);

    free(table->subset_mask.bits);
    free(table);
}

/* Calls neither malloc nor the loader, so it may run under a kmp_once. */
static void update_settings(void)
{
    const struct place_table *table = get_table();
    for (uint32_t i = 0; i < table->rejected_count; i++)
        kmp_settings_reject_variable(table->rejected_names[i]);
    kmp_settings_set_place_counts(table->place_counts);
    if (table->subset_mask.bits)
        kmp_settings_restrict_cpus(kmp_port_count_mask_cpus(table->subset_mask));
}

static bool is_current_mask(struct kmp_mask mask)
{
    struct kmp_mask current = kmp_port_get_mask();
    bool is_equal = kmp_mask_is_equal(current, mask);
    free(current.bits);
    return is_equal;
}

/* Unbound threads may use any CPU of KMP_HW_SUBSET. Workers inherit the mask. */
static void restrict_thread_to_subset(const struct place_table *table)
{
    if (table->subset_mask.bits && !table->list.count && !table->is_simulated &&
        kmp_place_has_initial_mask())
        (void)kmp_port_set_mask(table->subset_mask);
}

struct kmp_placement kmp_place_get_initial(void)
{
    static struct kmp_once settings_updated;
    int saved_errno = errno;
    if (get_table() == &empty_table) {
        struct place_table *candidate = create_table();
        const struct place_table *expected = nullptr;
        /* Pairs with the acquire in get_table. */
        if (!atomic_compare_exchange_strong_explicit(&published_table, &expected, candidate,
                                                     memory_order_release, memory_order_relaxed))
            destroy_table(candidate);
    }
    kmp_once_call(&settings_updated, update_settings);
    restrict_thread_to_subset(get_table());
    errno = saved_errno;
    uint32_t count = kmp_place_get_count();
    return (struct kmp_placement){count ? 0 : KMP_NO_PLACE, 0, count};
}

uint32_t kmp_place_get_count(void)
{
    return get_table()->list.count;
}

char *kmp_place_format_list(void)
{
    return kmp_place_list_format(&get_table()->list);
}

uint32_t kmp_place_get_cpus(int32_t place, const uint32_t **cpus)
{
    const struct kmp_place_list *list = &get_table()->list;
    KMP_ASSERT(place >= 0 && (uint32_t)place < list->count);
    *cpus = list->cpus.values + list->places[place].first;
    return list->places[place].count;
}

/* Returns the first item of block `block`, when `item_count` items are divided into `block_count`
 * consecutive blocks whose lengths differ by at most 1, longer blocks first. */
static uint32_t get_block_start(uint32_t item_count, uint32_t block_count, uint32_t block)
{
    return block * (item_count / block_count) + KMP_MIN(block, item_count % block_count);
}

/* The inverse of get_block_start: returns the block that contains `item`. */
static uint32_t get_block_index(uint32_t item_count, uint32_t block_count, uint32_t item)
{
    uint32_t length = item_count / block_count, long_block_count = item_count % block_count;
    return item < long_block_count * (length + 1) ? item / (length + 1)
                                                  : (item - long_block_count) / length;
}

/* Returns the distance in places from the primary thread to thread `thread_num`. */
static uint32_t get_place_distance(enum distribution distribution, uint32_t team_size,
                                   uint32_t place_count, uint32_t thread_num)
{
    if (team_size <= place_count || distribution == DISTRIBUTION_CYCLIC)
        return thread_num;
    if (distribution == DISTRIBUTION_BLOCKED)
        return get_block_index(team_size, place_count, thread_num);
    uint32_t length = team_size / place_count;
    return thread_num < length * place_count ? thread_num / length : thread_num;
}

struct kmp_placement kmp_place_assign_thread(enum kmp_bind policy, struct kmp_placement primary,
                                             uint32_t team_size, uint32_t thread_num)
{
    if (policy == KMP_BIND_FALSE || policy == KMP_BIND_PRIMARY || primary.count <= 1)
        return primary;
    KMP_ASSERT(thread_num < team_size);
    uint32_t place_count = primary.count;
    uint32_t primary_offset =
        primary.place == KMP_NO_PLACE ? 0 : (uint32_t)primary.place - primary.first;
    if (policy == KMP_BIND_SPREAD && team_size <= place_count) {
        uint32_t block =
            (get_block_index(place_count, team_size, primary_offset) + thread_num) % team_size;
        uint32_t start = get_block_start(place_count, team_size, block);
        return (struct kmp_placement){
            (int32_t)(primary.first + (thread_num ? start : primary_offset)), primary.first + start,
            get_block_start(place_count, team_size, block + 1) - start};
    }
    uint32_t distance = get_place_distance(policy == KMP_BIND_SPREAD ? DISTRIBUTION_BLOCKED
                                                                     : get_table()->distribution,
                                           team_size, place_count, thread_num);
    uint32_t place = primary.first + (primary_offset + distance) % place_count;
    if (policy == KMP_BIND_SPREAD)
        return (struct kmp_placement){(int32_t)place, place, 1};
    return (struct kmp_placement){(int32_t)place, primary.first, place_count};
}

/* The caller frees `bits`. */
static struct kmp_mask create_place_mask(int32_t place)
{
    const uint32_t *cpus;
    struct kmp_mask mask = {};
    for (uint32_t count = kmp_place_get_cpus(place, &cpus); count--;)
        kmp_port_add_mask_cpu(&mask, cpus[count]);
    return mask;
}

void kmp_place_bind_thread(int32_t place)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (get_table()->is_simulated)
        return;
    /* Pairs with the acquire in kmp_place_unbind_child. */
    atomic_store_explicit(&has_bound_thread, true, memory_order_release);
    struct kmp_mask mask = create_place_mask(place);
    int error = kmp_port_set_mask(mask);
    free(mask.bits);
    if (error && !atomic_flag_test_and_set_explicit(&warned, memory_order_relaxed))
        kmp_log_warning("cannot bind a thread to place %d: %s", (int)place, strerror(error));
}

bool kmp_place_has_initial_mask(void)
{
    return is_current_mask(kmp_settings_get_initial_mask());
}

bool kmp_place_should_reset_mask(void)
{
    return get_table()->resets_mask;
}

void kmp_place_unbind_thread(int32_t place)
{
    struct kmp_mask mask = create_place_mask(place);
    if (!get_table()->is_simulated && is_current_mask(mask))
        (void)kmp_port_set_mask(kmp_settings_get_initial_mask());
    free(mask.bits);
}

void kmp_place_unbind_child(int32_t place)
{
    if (atomic_exchange_explicit(&has_bound_thread, false, memory_order_acquire) &&
        place != KMP_NO_PLACE)
        kmp_place_unbind_thread(place);
}
