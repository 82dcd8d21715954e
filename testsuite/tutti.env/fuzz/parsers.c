/* The libFuzzer target of `make fuzz`, which covers every parser of environment values.
 *
 * An input is a list of zero-terminated entries. The first byte of an entry selects a variable, and
 * the remaining bytes are its value. If it selects VAR_NONE, they are a whole "NAME=value". */
#define _GNU_SOURCE
#include "base/heap.h"
#include "memory/memory.h"
#include "place/format.h"
#include "place/list.h"
#include "settings/environment.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static constexpr size_t MAX_ENTRY_COUNT = 8;
static constexpr uint32_t MOCK_CPU_COUNT = 48;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A mock topology: two sockets of two NUMA nodes, two threads per core, and gaps in the CPU
 * numbers. */
struct kmp_topology kmp_machine_read_topology(void)
{
    static const uint32_t cpus_per_unit[KMP_LEVEL_COUNT] = {24, 24, 12, 6, 2, 2, 1};
    struct kmp_topology topology = {kmp_heap_allocate_zeroed(MOCK_CPU_COUNT, sizeof *topology.cpus),
                                    MOCK_CPU_COUNT, true};
    for (uint32_t i = 0; i < MOCK_CPU_COUNT; i++) {
        topology.cpus[i].number = i / 2 + i % 2 * 32;
        for (int level = 0; level < KMP_LEVEL_COUNT; level++)
            topology.cpus[i].unit[level] = i / cpus_per_unit[level];
    }
    return topology;
}

bool kmp_machine_can_bind_memory(enum kmp_memory_kind /* kind */)
{
    return false;
}

static void check_and_clear_list(struct kmp_place_list *list, const struct kmp_topology *topology,
                                 bool valid)
{
    if (valid) {
        kmp_place_list_restrict(list, topology);
        assert(list->count <= KMP_MAX_PLACES);
        free(kmp_place_list_format(list));
    }
    kmp_place_list_clear(list);
}

static void parse_places(void)
{
    struct kmp_topology topology = kmp_machine_read_topology();
    struct kmp_place_list list = {};
    struct kmp_ordering ordering;
    const char *cpus = kmp_settings.cpu_affinity;
    if (kmp_settings.hw_subset && !kmp_topology_apply_subset(kmp_settings.hw_subset, &topology))
        kmp_settings_restrict_cpus(topology.count);
    assert(topology.count >= 1 && topology.count <= MOCK_CPU_COUNT);
    if (kmp_settings.places)
        check_and_clear_list(
            &list, &topology,
            kmp_place_list_parse_omp_places(kmp_settings.places, &topology, &list));
    if (cpus)
        check_and_clear_list(&list, &topology, kmp_place_list_scan_cpus(&cpus, &list));
    if (kmp_settings.kmp_affinity && kmp_ordering_parse(kmp_settings.kmp_affinity, &ordering) &&
        ordering.order > KMP_ORDER_DISABLED)
        check_and_clear_list(&list, &topology,
                             kmp_place_list_add_ordering(&ordering, &topology, &list));
    free(topology.cpus);
}

static void parse_format_and_allocator(void)
{
    char line[64];
    const char *format = kmp_settings.affinity_format;
    if (format)
        kmp_format_expand(&(struct kmp_text_buffer){line, sizeof line, 0}, format, strlen(format),
                          &(struct kmp_position){.ancestor_thread_num = -1});
    if (kmp_settings.allocator)
        kmp_allocator_destroy(kmp_allocator_parse(kmp_settings.allocator));
}

static void check_levels(struct kmp_level_list levels, int32_t maximum)
{
    assert(levels.count <= KMP_MAX_ACTIVE_LEVELS);
    for (uint32_t i = 0; i < levels.count; i++)
        assert(levels.values[i] >= 1 && levels.values[i] <= maximum);
}

static void check_settings(const struct kmp_icvs *icvs)
{
    assert(icvs->num_threads >= 1 && icvs->num_threads <= KMP_MAX_THREADS);
    assert(icvs->thread_limit <= KMP_MAX_THREADS);
    assert(icvs->schedule <= KMP_AUTO && icvs->chunk_size >= 0);
    check_levels(kmp_settings.thread_counts, KMP_MAX_THREADS);
    check_levels(kmp_settings.bind, KMP_BIND_SPREAD);
    assert(atomic_load_explicit(&kmp_settings.stack_size, memory_order_relaxed) > 0);
    assert(atomic_load_explicit(&kmp_settings.spin_time_us, memory_order_relaxed) >=
           KMP_SPIN_ADAPTIVE);
}

static char *create_entry(const char *text, size_t length)
{
    size_t id = (unsigned char)text[0] % VAR_COUNT;
    char *entry = nullptr;
    if (asprintf(&entry, "%s%s%.*s", id ? kmp_variables[id].name : "", id ? "=" : "",
                 (int)length - 1, text + 1) < 0)
        abort();
    return entry;
}

/* The runtime never frees its permanent memory. The linker's --wrap redirects those allocations to
 * this list, which is freed between inputs. */
static struct allocation {
    struct allocation *next;
    alignas(max_align_t) char bytes[];
} *allocations;

void *__wrap_kmp_heap_allocate_permanent(size_t size)
{
    struct allocation *allocation = calloc(1, sizeof *allocation + size);
    assert(allocation);
    allocation->next = allocations;
    allocations = allocation;
    return allocation->bytes;
}

static void free_permanent_memory(void)
{
    kmp_assignments = nullptr;
    while (allocations) {
        struct allocation *first = allocations;
        allocations = first->next;
        free(first);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *entries[MAX_ENTRY_COUNT + 1] = {};
    size_t count = 0;
    for (size_t offset = 0; offset < size && count < MAX_ENTRY_COUNT; offset++) {
        const char *text = (const char *)data + offset;
        size_t length = strnlen(text, size - offset);
        if (length)
            entries[count++] = create_entry(text, length);
        offset += length;
    }

    char **saved_environ = environ;
    environ = entries;
    kmp_settings_load();
    environ = saved_environ;
    kmp_settings_report_problems();
    check_settings(&kmp_settings.icvs);
    parse_places();
    parse_format_and_allocator();
    kmp_settings_display_if_requested(nullptr);

    struct kmp_icvs icvs = kmp_settings.icvs;
    kmp_settings_apply(count ? entries[count - 1] : nullptr, &icvs);
    check_settings(&icvs);

    free_permanent_memory();
    while (count)
        free(entries[--count]);
    return 0;
}
