/* libgomp reads the process state when it is loaded, and LLVM's libomp at its first use. Programs
 * depend on both, so the timing follows the ABI that the process uses.
 *
 * `load_snapshot` changes once, from nullptr, by compare-and-swap. A thread can call the runtime
 * before its constructor has run, and takes no lock of ours while it inspects the loader. */
#include "settings/snapshot.h"

#include "base/heap.h"
#include "base/sanitizer.h"
#include "place/locality.h"
#include "settings/variables.h"

#include <stdlib.h>
#include <string.h>

extern char **environ;

struct kmp_snapshot kmp_snapshot;

static const struct kmp_snapshot *_Atomic load_snapshot;

/* A fast filter: whether `entry` starts with OMP, GOMP, KMP or ACC in either case, or with a byte
 * that may be invisible. */
static bool may_be_setting(const char *entry)
{
    constexpr char LOWER_CASE_BIT = 'a' - 'A';
    if ((signed char)*entry <= ' ')
        return *entry != '\0';
    const char *prefix = entry + ((*entry | LOWER_CASE_BIT) == 'g');
    int first = *prefix | LOWER_CASE_BIT;
    if (first == 'a')
        return prefix[1] == 'C' && prefix[2] == 'C';
    return (first == 'o' || first == 'k') && (prefix[1] | LOWER_CASE_BIT) == 'm' &&
           (prefix[2] | LOWER_CASE_BIT) == 'p';
}

static struct kmp_snapshot_entry **append_entry(struct kmp_snapshot_entry **tail, const char *text)
{
    size_t size = strlen(text) + 1;
    *tail = kmp_heap_allocate_permanent(sizeof **tail + size);
    memcpy((*tail)->text, text, size);
    return &(*tail)->next;
}

struct kmp_snapshot_entry *kmp_settings_copy_environment(void)
{
    struct kmp_snapshot_entry *head = nullptr, **tail = &head;
    for (char **entry = environ; entry && *entry; entry++)
        if (may_be_setting(*entry))
            tail = append_entry(tail, *entry);

    /* With RTLD_DEEPBIND, `environ` may resolve to the C library's definition, which a copy
     * relocation in the executable leaves null. getenv still works, and returns a pointer into the
     * "NAME=value" entry. */
    for (enum kmp_variable_id id = VAR_NONE + 1; !environ && id < VAR_COUNT; id++) {
        const char *value = getenv(kmp_variables[id].name);
        if (value)
            tail = append_entry(tail, value - strlen(kmp_variables[id].name) - 1);
    }
    return head;
}

static struct kmp_snapshot take_snapshot(bool is_gnu_only)
{
    KMP_SUSPEND_SANITIZER_CHECKS;
    struct kmp_mask mask = kmp_port_get_permanent_mask();
    uint32_t cpu_count = kmp_port_count_mask_cpus(mask);
    return (struct kmp_snapshot){.entries = kmp_settings_copy_environment(),
                                 .mask = mask,
                                 .localities = cpu_count > KMP_MAX_FLAT_TEAM_SIZE
                                                   ? kmp_port_read_localities(mask)
                                                   : (struct kmp_locality_table){},
                                 .cpu_quota = cpu_count > 1 ? kmp_port_get_cpu_quota() : 0,
                                 .default_stack_size = kmp_port_get_default_stack_size(),
                                 .is_gnu_only = is_gnu_only};
}

void kmp_settings_take_load_snapshot(void)
{
    static const struct kmp_snapshot unused_snapshot;
    /* Acquires from the compare-and-swap below. */
    if (atomic_load_explicit(&load_snapshot, memory_order_acquire))
        return;
    kmp_port_cache_loader_state();
    const struct kmp_snapshot *snapshot = &unused_snapshot, *published = nullptr;
    if (kmp_port_needs_only_libgomp()) {
        struct kmp_snapshot *copy = kmp_heap_allocate_permanent(sizeof *copy);
        *copy = take_snapshot(true);
        snapshot = copy;
    }
    atomic_compare_exchange_strong_explicit(&load_snapshot, &published, snapshot,
                                            memory_order_acq_rel, memory_order_acquire);
}

void kmp_settings_select_snapshot(bool has_llvm_caller)
{
    /* Acquires from kmp_settings_take_load_snapshot. */
    const struct kmp_snapshot *snapshot =
        atomic_load_explicit(&load_snapshot, memory_order_acquire);
    bool is_gnu_only = snapshot && snapshot->is_gnu_only && !has_llvm_caller;
    /* The program may have loaded Clang code since then. Inspecting the objects again is safe only
     * if no other thread can hold the loader's lock. */
    if (is_gnu_only && kmp_port_is_single_threaded())
        is_gnu_only = kmp_port_needs_only_libgomp();
    kmp_snapshot = is_gnu_only ? *snapshot : take_snapshot(false);
}
