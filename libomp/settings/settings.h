/* The settings from the environment, which is read once: see snapshot.c for when. */
#ifndef KMP_SETTINGS_SETTINGS_H
#define KMP_SETTINGS_SETTINGS_H

#include "port/port.h"
#include "settings/icvs.h"

/* A value for each nesting level, outermost first. */
struct kmp_level_list {
    const int32_t *values;
    uint32_t count;
};

/* Special values of spin_time_us. */
static constexpr int32_t KMP_SPIN_ADAPTIVE = -1;
static constexpr int32_t KMP_SPIN_FOREVER = INT32_MAX;

/* GNU's omp_invalid_device: the default device when offloading is mandatory. */
static constexpr int32_t KMP_INVALID_DEFAULT_DEVICE = -4;

enum kmp_offload : uint8_t { KMP_OFFLOAD_DEFAULT, KMP_OFFLOAD_MANDATORY, KMP_OFFLOAD_DISABLED };

/* The values are those of kmp_get_library. */
enum kmp_library : int32_t {
    KMP_LIBRARY_SERIAL = 1,
    KMP_LIBRARY_TURNAROUND,
    KMP_LIBRARY_THROUGHPUT
};

/* The count of a reservation type that takes every thread that it can. */
static constexpr uint32_t KMP_RESERVE_ALL = INT32_MAX;

struct kmp_thread_reserve {
    uint32_t structured_count; /* at least 1 */
    uint32_t free_agent_count;
};

/* The numbers of threads, cores, last-level caches, NUMA domains and sockets, in that order. */
static constexpr size_t KMP_PLACE_KIND_COUNT = 5;
struct kmp_place_counts {
    uint32_t counts[KMP_PLACE_KIND_COUNT];
};

struct kmp_settings {
    /* The ICVs of an initial task, including that of a target region: _DEV values do not apply to
     * the host. `icvs.allocator` is 0, which means the allocator that the string `allocator`
     * describes. */
    struct kmp_icvs icvs;
    struct kmp_level_list thread_counts; /* OMP_NUM_THREADS */
    struct kmp_level_list bind;          /* enum kmp_bind; empty when threads are not bound */
    uint32_t cpu_count;                  /* in the initial affinity mask */
    uint32_t usable_cpu_count;           /* minimum of cpu_count, quota and KMP_HW_SUBSET */
    int32_t max_task_priority;
    bool is_bind_explicit; /* `bind` is from OMP_PROC_BIND, and not implied by a place list */
    bool is_gnu_only;      /* the process used only the GCC ABI when the settings were loaded */
    bool cancellation;
    bool display_affinity;
    bool tool;             /* OMP_TOOL */
    bool debug;            /* GOMP_DEBUG */
    bool is_debug_enabled; /* OMP_DEBUG */
    enum kmp_offload target_offload;
    int32_t acc_device_num;
    struct kmp_thread_reserve thread_reserve;
    bool has_abstract_names; /* some values are provisional until kmp_settings_set_place_counts */

    /* Strings that other modules parse. nullptr if unset or empty; otherwise stripped of
     * surrounding whitespace, and never freed. */
    const char *places;            /* OMP_PLACES */
    const char *cpu_affinity;      /* GOMP_CPU_AFFINITY */
    const char *kmp_affinity;      /* KMP_AFFINITY */
    const char *hw_subset;         /* KMP_HW_SUBSET */
    const char *affinity_format;   /* OMP_AFFINITY_FORMAT, which keeps its spaces */
    const char *allocator;         /* OMP_ALLOCATOR */
    const char *available_devices; /* OMP_AVAILABLE_DEVICES */
    const char *default_device;    /* OMP_DEFAULT_DEVICE; nullptr also for a single number */
    const char *tool_libraries;    /* OMP_TOOL_LIBRARIES */
    const char *tool_verbose_init; /* OMP_TOOL_VERBOSE_INIT; nullptr also for "disabled" */
    const char *acc_device_type;   /* ACC_DEVICE_TYPE */
    const char *acc_proflib;       /* ACC_PROFLIB */
    const char *openacc_dim;       /* GOMP_OPENACC_DIM */

    /* The program may change these at any time. */
    _Atomic size_t stack_size;
    const char *_Atomic stack_size_variable; /* that set stack_size; nullptr for the default */
    _Atomic int32_t spin_time_us;            /* before a waiting thread sleeps, or KMP_SPIN_* */
    _Atomic int32_t num_teams;               /* 0: unset */
    _Atomic int32_t teams_thread_limit;      /* 0: unset */
    _Atomic enum kmp_library library;
};

KMP_HIDDEN extern struct kmp_settings kmp_settings;

/* structured-thread-limit-var, for a `thread_limit` above 0. If the reservations exceed the limit,
 * that of structured threads takes precedence. */
KMP_INLINE uint32_t kmp_settings_get_structured_limit(uint32_t thread_limit)
{
    struct kmp_thread_reserve reserve = kmp_settings.thread_reserve;
    return KMP_MAX(thread_limit - KMP_MIN(reserve.free_agent_count, thread_limit),
                   KMP_MIN(reserve.structured_count, thread_limit));
}

static constexpr char KMP_DEFAULT_AFFINITY_FORMAT[] = "level %L thread %i affinity %A";

/* Records the process state that libgomp would read at load. Only the first call does anything,
 * and it takes the loader's lock. */
void kmp_settings_take_load_snapshot(void);
/* Called once, after that and before any other use of kmp_settings. Prints nothing, and does not
 * call malloc unless the settings exhaust the permanent arena. */
void kmp_settings_load(void);
/* Call it in a forked child. */
void kmp_settings_reset_in_child(void);
/* Prints a warning for each setting that is invalid or has no effect. Called once. */
void kmp_settings_report_problems(void);
[[gnu::weak, gnu::visibility("default")]] void __tgt_register_lib(void *images);

/* LLVM's libomptarget owns the devices of Clang's code. */
KMP_INLINE bool kmp_settings_has_libomptarget(void)
{
    return __tgt_register_lib != nullptr;
}

KMP_HIDDEN extern _Atomic bool kmp_settings_has_llvm_caller;
void kmp_settings_enable_llvm_abi_slow(void);

/* Records a call through LLVM's ABI. If the settings were loaded for a process that used only the
 * GCC ABI, applies the current KMP_* variables to kmp_settings, but not to any task's ICVs. */
KMP_INLINE void kmp_settings_enable_llvm_abi(void)
{
    if (kmp_unlikely(!atomic_load_explicit(&kmp_settings_has_llvm_caller, memory_order_relaxed)))
        kmp_settings_enable_llvm_abi_slow();
}

/* OMP_NUM_TEAMS and OMP_TEAMS_THREAD_LIMIT for the GPU `device`, or 0 where unset. */
void kmp_settings_get_device_values(int device, int32_t *num_teams, int32_t *teams_thread_limit);

/* The process's affinity mask, of which cpu_count is the size. Never free or modify its bits. */
struct kmp_mask kmp_settings_get_initial_mask(void);
/* The topology of that mask. It is unknown unless the mask has CPUs for a large team. */
struct kmp_locality_table kmp_settings_get_localities(void);

/* Limits usable_cpu_count and the default team size to `cpu_count`, the result of evaluating
 * KMP_HW_SUBSET on the topology. Call it before `icvs` is first copied. */
void kmp_settings_restrict_cpus(uint32_t cpu_count);
/* Replaces the numeric abstract names, such as n_cores. Call it before `icvs` is first copied. */
void kmp_settings_set_place_counts(struct kmp_place_counts counts);
/* Treats the variable `name`, which its parser has reported as invalid, as unset in messages and
 * in the display. Does not change kmp_settings. */
void kmp_settings_reject_variable(const char *name);

/* For kmp_set_defaults: applies "NAME=value", or several joined by '|', to kmp_settings and to the
 * calling task's `icvs`. No region may be running. The variables for binding, cancellation,
 * priorities and tools cannot change any more, and cause a warning. */
void kmp_settings_apply(const char *assignments, struct kmp_icvs *icvs);
/* Before kmp_settings_load, stores `assignments`, which take precedence over the environment.
 * Afterwards, does nothing and returns false. */
bool kmp_settings_preset(const char *assignments);

/* Returns the place list in the syntax of OMP_PLACES, for the caller to free. */
typedef char *kmp_format_places_fn(void);

/* For omp_display_env: prints the initial values on standard error. `format_places` is called only
 * if threads are bound. If it is nullptr, the text of OMP_PLACES is printed unexpanded. */
void kmp_settings_display(bool verbose, kmp_format_places_fn *format_places);
/* Calls kmp_settings_display if OMP_DISPLAY_ENV or KMP_SETTINGS enables it. Called once, after
 * kmp_settings_load. */
void kmp_settings_display_if_requested(kmp_format_places_fn *format_places);

/* The number of usable CPUs that other processes leave idle: at least 1. The value is cached, so
 * each fork can call this. */
uint32_t kmp_settings_count_idle_cpus(void);

#endif
