/* OpenMP's C and C++ interface, for Tutti.
 *
 * The code that GCC and Clang generate assumes different layouts and constants. This header selects
 * them by compiler, so its objects are compatible with those built with the compiler's own
 * header. */
#ifndef TUTTI_OMP_H
#define TUTTI_OMP_H

#include <stddef.h>
#include <stdint.h>
/* LLVM's omp.h includes <stdlib.h>, and programs depend on that. */
#if defined(__clang__) && __STDC_HOSTED__
#include <stdlib.h>
#endif

#ifdef __cplusplus
#if __cplusplus >= 201103L
#define TUTTI_NOTHROW noexcept
#define TUTTI_HANDLE : uintptr_t
#else
#define TUTTI_NOTHROW throw()
#define TUTTI_HANDLE
#endif
#define TUTTI_DEFAULT(value) = value
extern "C" {
#else
#define TUTTI_NOTHROW __attribute__((__nothrow__))
#define TUTTI_HANDLE
#define TUTTI_DEFAULT(value)
#endif

/* OpenMP requires enumerators that do not fit in an int. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"

typedef intptr_t omp_intptr_t;
typedef uintptr_t omp_uintptr_t;

/* Threads and teams */

typedef enum omp_sched_t {
    omp_sched_static = 1,
    omp_sched_dynamic = 2,
    omp_sched_guided = 3,
    omp_sched_auto = 4,
    omp_sched_monotonic = 0x80000000U
} omp_sched_t;

void omp_set_num_threads(int num_threads) TUTTI_NOTHROW;
int omp_get_num_threads(void) TUTTI_NOTHROW;
int omp_get_max_threads(void) TUTTI_NOTHROW;
int omp_get_thread_num(void) TUTTI_NOTHROW;
int omp_get_thread_limit(void) TUTTI_NOTHROW;
int omp_get_num_procs(void) TUTTI_NOTHROW;
int omp_in_parallel(void) TUTTI_NOTHROW;
void omp_set_dynamic(int dynamic_threads) TUTTI_NOTHROW;
int omp_get_dynamic(void) TUTTI_NOTHROW;
int omp_get_cancellation(void) TUTTI_NOTHROW;
void omp_set_schedule(omp_sched_t kind, int chunk_size) TUTTI_NOTHROW;
void omp_get_schedule(omp_sched_t *kind, int *chunk_size) TUTTI_NOTHROW;

void omp_set_nested(int nested) TUTTI_NOTHROW;
int omp_get_nested(void) TUTTI_NOTHROW;
void omp_set_max_active_levels(int max_levels) TUTTI_NOTHROW;
int omp_get_max_active_levels(void) TUTTI_NOTHROW;
int omp_get_supported_active_levels(void) TUTTI_NOTHROW;
int omp_get_level(void) TUTTI_NOTHROW;
int omp_get_active_level(void) TUTTI_NOTHROW;
int omp_get_ancestor_thread_num(int level) TUTTI_NOTHROW;
int omp_get_team_size(int level) TUTTI_NOTHROW;

int omp_get_num_teams(void) TUTTI_NOTHROW;
int omp_get_team_num(void) TUTTI_NOTHROW;
void omp_set_num_teams(int num_teams) TUTTI_NOTHROW;
int omp_get_max_teams(void) TUTTI_NOTHROW;
void omp_set_teams_thread_limit(int thread_limit) TUTTI_NOTHROW;
int omp_get_teams_thread_limit(void) TUTTI_NOTHROW;

/* Affinity */

typedef enum omp_proc_bind_t {
    omp_proc_bind_false = 0,
    omp_proc_bind_true = 1,
    omp_proc_bind_primary = 2,
    omp_proc_bind_master = omp_proc_bind_primary,
    omp_proc_bind_close = 3,
    omp_proc_bind_spread = 4
} omp_proc_bind_t;

omp_proc_bind_t omp_get_proc_bind(void) TUTTI_NOTHROW;
int omp_get_num_places(void) TUTTI_NOTHROW;
int omp_get_place_num_procs(int place_num) TUTTI_NOTHROW;
void omp_get_place_proc_ids(int place_num, int *ids) TUTTI_NOTHROW;
int omp_get_place_num(void) TUTTI_NOTHROW;
int omp_get_partition_num_places(void) TUTTI_NOTHROW;
void omp_get_partition_place_nums(int *place_nums) TUTTI_NOTHROW;

/* In libomp the omp_* names take Fortran strings. These names work with both runtimes. */
#ifdef __clang__
#define omp_set_affinity_format ompc_set_affinity_format
#define omp_get_affinity_format ompc_get_affinity_format
#define omp_display_affinity ompc_display_affinity
#define omp_capture_affinity ompc_capture_affinity
#endif

void omp_set_affinity_format(const char *format) TUTTI_NOTHROW;
size_t omp_get_affinity_format(char *buffer, size_t size) TUTTI_NOTHROW;
void omp_display_affinity(const char *format) TUTTI_NOTHROW;
size_t omp_capture_affinity(char *buffer, size_t size, const char *format) TUTTI_NOTHROW;

/* Tasks */

typedef enum omp_event_handle_t TUTTI_HANDLE {
    tutti_largest_event = UINTPTR_MAX
} omp_event_handle_t;

#ifdef __clang__
typedef void *omp_depend_t;
#else
typedef struct omp_depend_t {
    char opaque[2 * sizeof(void *)] __attribute__((__aligned__(sizeof(void *))));
} omp_depend_t;
#endif

enum { omp_unassigned_thread = -2 };

int omp_is_free_agent(void) TUTTI_NOTHROW;
int omp_ancestor_is_free_agent(int level) TUTTI_NOTHROW;
int omp_get_max_task_priority(void) TUTTI_NOTHROW;
int omp_in_explicit_task(void) TUTTI_NOTHROW;
int omp_in_final(void) TUTTI_NOTHROW;
void omp_fulfill_event(omp_event_handle_t event) TUTTI_NOTHROW;

/* Locks */

#ifdef __clang__
typedef struct omp_lock_t {
    void *opaque;
} omp_lock_t;
typedef struct omp_nest_lock_t {
    void *opaque;
} omp_nest_lock_t;
#else
typedef struct {
    int opaque;
} omp_lock_t;
typedef struct {
    int opaque[2];
    void *reserved;
} omp_nest_lock_t;
#endif

typedef enum omp_sync_hint_t {
    omp_sync_hint_none = 0,
    omp_sync_hint_uncontended = 1,
    omp_sync_hint_contended = 2,
    omp_sync_hint_nonspeculative = 4,
    omp_sync_hint_speculative = 8,
    omp_lock_hint_none = omp_sync_hint_none,
    omp_lock_hint_uncontended = omp_sync_hint_uncontended,
    omp_lock_hint_contended = omp_sync_hint_contended,
    omp_lock_hint_nonspeculative = omp_sync_hint_nonspeculative,
    omp_lock_hint_speculative = omp_sync_hint_speculative,
    kmp_lock_hint_hle = 1 << 16,
    kmp_lock_hint_rtm = 1 << 17,
    kmp_lock_hint_adaptive = 1 << 18
} omp_sync_hint_t;
typedef omp_sync_hint_t omp_lock_hint_t;

void omp_init_lock(omp_lock_t *lock) TUTTI_NOTHROW;
void omp_init_lock_with_hint(omp_lock_t *lock, omp_sync_hint_t hint) TUTTI_NOTHROW;
void omp_destroy_lock(omp_lock_t *lock) TUTTI_NOTHROW;
void omp_set_lock(omp_lock_t *lock) TUTTI_NOTHROW;
void omp_unset_lock(omp_lock_t *lock) TUTTI_NOTHROW;
int omp_test_lock(omp_lock_t *lock) TUTTI_NOTHROW;

void omp_init_nest_lock(omp_nest_lock_t *lock) TUTTI_NOTHROW;
void omp_init_nest_lock_with_hint(omp_nest_lock_t *lock, omp_sync_hint_t hint) TUTTI_NOTHROW;
void omp_destroy_nest_lock(omp_nest_lock_t *lock) TUTTI_NOTHROW;
void omp_set_nest_lock(omp_nest_lock_t *lock) TUTTI_NOTHROW;
void omp_unset_nest_lock(omp_nest_lock_t *lock) TUTTI_NOTHROW;
int omp_test_nest_lock(omp_nest_lock_t *lock) TUTTI_NOTHROW;

/* Time, tools and the runtime itself */

typedef enum omp_pause_resource_t {
    omp_pause_resume = 0,
    omp_pause_soft = 1,
    omp_pause_hard = 2,
    omp_pause_stop_tool = 3
} omp_pause_resource_t;

typedef enum omp_control_tool_t {
    omp_control_tool_start = 1,
    omp_control_tool_pause = 2,
    omp_control_tool_flush = 3,
    omp_control_tool_end = 4
} omp_control_tool_t;

typedef enum omp_control_tool_result_t {
    omp_control_tool_notool = -2,
    omp_control_tool_nocallback = -1,
    omp_control_tool_success = 0,
    omp_control_tool_ignored = 1
} omp_control_tool_result_t;

double omp_get_wtime(void) TUTTI_NOTHROW;
double omp_get_wtick(void) TUTTI_NOTHROW;
int omp_pause_resource(omp_pause_resource_t kind, int device_num) TUTTI_NOTHROW;
int omp_pause_resource_all(omp_pause_resource_t kind) TUTTI_NOTHROW;
int omp_control_tool(int command, int modifier, void *arg) TUTTI_NOTHROW;
void omp_display_env(int verbose) TUTTI_NOTHROW;

/* Devices */

enum {
    omp_initial_device = -1,
#ifdef __clang__
    omp_invalid_device = -2,
#else
    omp_invalid_device = -4,
#endif
    omp_default_device = -5
};

void omp_set_default_device(int device_num) TUTTI_NOTHROW;
int omp_get_default_device(void) TUTTI_NOTHROW;
int omp_get_num_devices(void) TUTTI_NOTHROW;
int omp_get_device_num(void) TUTTI_NOTHROW;
int omp_get_initial_device(void) TUTTI_NOTHROW;
int omp_is_initial_device(void) TUTTI_NOTHROW;
int omp_get_device_from_uid(const char *uid) TUTTI_NOTHROW;
const char *omp_get_uid_from_device(int device_num) TUTTI_NOTHROW;
int omp_get_max_progress_width(int device_num) TUTTI_NOTHROW;
int omp_get_device_num_teams(int device_num) TUTTI_NOTHROW;
void omp_set_device_num_teams(int num_teams, int device_num) TUTTI_NOTHROW;
int omp_get_device_teams_thread_limit(int device_num) TUTTI_NOTHROW;
void omp_set_device_teams_thread_limit(int thread_limit, int device_num) TUTTI_NOTHROW;

void *omp_target_alloc(size_t size, int device_num) TUTTI_NOTHROW;
void omp_target_free(void *device_ptr, int device_num) TUTTI_NOTHROW;
int omp_target_is_present(const void *ptr, int device_num) TUTTI_NOTHROW;
int omp_target_is_accessible(const void *ptr, size_t size, int device_num) TUTTI_NOTHROW;
void *omp_get_mapped_ptr(const void *ptr, int device_num) TUTTI_NOTHROW;
int omp_target_associate_ptr(const void *host_ptr, const void *device_ptr, size_t size,
                             size_t device_offset, int device_num) TUTTI_NOTHROW;
int omp_target_disassociate_ptr(const void *ptr, int device_num) TUTTI_NOTHROW;

int omp_target_memcpy(void *dst, const void *src, size_t length, size_t dst_offset,
                      size_t src_offset, int dst_device_num, int src_device_num) TUTTI_NOTHROW;
int omp_target_memcpy_async(void *dst, const void *src, size_t length, size_t dst_offset,
                            size_t src_offset, int dst_device_num, int src_device_num,
                            int depobj_count,
                            omp_depend_t *depobj_list TUTTI_DEFAULT(NULL)) TUTTI_NOTHROW;
int omp_target_memcpy_rect(void *dst, const void *src, size_t element_size, int num_dims,
                           const size_t *volume, const size_t *dst_offsets,
                           const size_t *src_offsets, const size_t *dst_dimensions,
                           const size_t *src_dimensions, int dst_device_num,
                           int src_device_num) TUTTI_NOTHROW;
int omp_target_memcpy_rect_async(void *dst, const void *src, size_t element_size, int num_dims,
                                 const size_t *volume, const size_t *dst_offsets,
                                 const size_t *src_offsets, const size_t *dst_dimensions,
                                 const size_t *src_dimensions, int dst_device_num,
                                 int src_device_num, int depobj_count,
                                 omp_depend_t *depobj_list TUTTI_DEFAULT(NULL)) TUTTI_NOTHROW;
void *omp_target_memset(void *ptr, int val, size_t count, int device_num) TUTTI_NOTHROW;
void *omp_target_memset_async(void *ptr, int val, size_t count, int device_num, int depobj_count,
                              omp_depend_t *depobj_list TUTTI_DEFAULT(NULL)) TUTTI_NOTHROW;

/* Interoperability */

typedef enum omp_interop_fr_t {
    omp_ifr_cuda = 1,
    omp_ifr_cuda_driver = 2,
    omp_ifr_opencl = 3,
    omp_ifr_sycl = 4,
    omp_ifr_hip = 5,
    omp_ifr_level_zero = 6,
    omp_ifr_hsa = 7,
    omp_ifr_last = omp_ifr_hsa
} omp_interop_fr_t;

typedef enum omp_interop_property_t {
    omp_ipr_fr_id = -1,
    omp_ipr_fr_name = -2,
    omp_ipr_vendor = -3,
    omp_ipr_vendor_name = -4,
    omp_ipr_device_num = -5,
    omp_ipr_platform = -6,
    omp_ipr_device = -7,
    omp_ipr_device_context = -8,
    omp_ipr_targetsync = -9,
    omp_ipr_first = omp_ipr_targetsync
} omp_interop_property_t;

typedef enum omp_interop_rc_t {
    omp_irc_no_value = 1,
    omp_irc_success = 0,
    omp_irc_empty = -1,
    omp_irc_out_of_range = -2,
    omp_irc_type_int = -3,
    omp_irc_type_ptr = -4,
    omp_irc_type_str = -5,
    omp_irc_other = -6
} omp_interop_rc_t;

/* The return code has the type of OpenMP 5.1 with Clang, and that of OpenMP 6.0 with GCC. */
#ifdef __clang__
typedef void *omp_interop_t;
#define omp_interop_none 0
#define TUTTI_RETURN_CODE int *ret_code TUTTI_DEFAULT(NULL)
#else
typedef enum omp_interop_t TUTTI_HANDLE {
    omp_interop_none = 0,
    tutti_largest_interop = UINTPTR_MAX
} omp_interop_t;
#define TUTTI_RETURN_CODE omp_interop_rc_t *ret_code TUTTI_DEFAULT(NULL)
#endif

int omp_get_num_interop_properties(omp_interop_t interop) TUTTI_NOTHROW;
omp_intptr_t omp_get_interop_int(omp_interop_t interop, omp_interop_property_t property_id,
                                 TUTTI_RETURN_CODE) TUTTI_NOTHROW;
void *omp_get_interop_ptr(omp_interop_t interop, omp_interop_property_t property_id,
                          TUTTI_RETURN_CODE) TUTTI_NOTHROW;
const char *omp_get_interop_str(omp_interop_t interop, omp_interop_property_t property_id,
                                TUTTI_RETURN_CODE) TUTTI_NOTHROW;
const char *omp_get_interop_name(omp_interop_t interop,
                                 omp_interop_property_t property_id) TUTTI_NOTHROW;
const char *omp_get_interop_type_desc(omp_interop_t interop,
                                      omp_interop_property_t property_id) TUTTI_NOTHROW;
const char *omp_get_interop_rc_desc(omp_interop_t interop, omp_interop_rc_t ret_code) TUTTI_NOTHROW;

/* Memory */

typedef enum omp_memspace_handle_t TUTTI_HANDLE {
#ifdef __clang__
    omp_null_mem_space = 0,
    omp_default_mem_space = 99,
#else
    omp_default_mem_space = 0,
    ompx_gnu_managed_mem_space = 200,
#endif
    omp_large_cap_mem_space = 1,
    omp_const_mem_space = 2,
    omp_high_bw_mem_space = 3,
    omp_low_lat_mem_space = 4,
    tutti_largest_memspace = UINTPTR_MAX
} omp_memspace_handle_t;

typedef enum omp_allocator_handle_t TUTTI_HANDLE {
    omp_null_allocator = 0,
    omp_default_mem_alloc = 1,
    omp_large_cap_mem_alloc = 2,
    omp_const_mem_alloc = 3,
    omp_high_bw_mem_alloc = 4,
    omp_low_lat_mem_alloc = 5,
    omp_cgroup_mem_alloc = 6,
    omp_pteam_mem_alloc = 7,
    omp_thread_mem_alloc = 8,
    ompx_gnu_pinned_mem_alloc = 200,
    ompx_gnu_managed_mem_alloc = 201,
    tutti_largest_allocator = UINTPTR_MAX
} omp_allocator_handle_t;

typedef enum omp_alloctrait_key_t {
    omp_atk_sync_hint = 1,
    omp_atk_alignment = 2,
    omp_atk_access = 3,
    omp_atk_pool_size = 4,
    omp_atk_fallback = 5,
    omp_atk_fb_data = 6,
    omp_atk_pinned = 7,
    omp_atk_partition = 8,
    omp_atk_pin_device = 9,
    omp_atk_preferred_device = 10,
    omp_atk_device_access = 11,
    omp_atk_target_access = 12,
    omp_atk_atomic_scope = 13,
    omp_atk_part_size = 14,
    omp_atk_partitioner = 15,
    omp_atk_partitioner_arg = 16
} omp_alloctrait_key_t;

typedef enum omp_alloctrait_value_t {
    omp_atv_false = 0,
    omp_atv_true = 1,
    omp_atv_contended = 3,
    omp_atv_uncontended = 4,
    omp_atv_serialized = 5,
    omp_atv_sequential = omp_atv_serialized,
    omp_atv_private = 6,
    omp_atv_device = 7,
    omp_atv_thread = 8,
    omp_atv_pteam = 9,
    omp_atv_cgroup = 10,
    omp_atv_default_mem_fb = 11,
    omp_atv_null_fb = 12,
    omp_atv_abort_fb = 13,
    omp_atv_allocator_fb = 14,
    omp_atv_environment = 15,
    omp_atv_nearest = 16,
    omp_atv_blocked = 17,
    omp_atv_interleaved = 18,
#ifdef __clang__
    omp_atv_all = 19,
#else
    omp_atv_all = 7,
#endif
    omp_atv_single = 20,
    omp_atv_multiple = 21,
    omp_atv_memspace = 22,
    omp_atv_partitioner = 23,
    omp_atv_default = UINTPTR_MAX
} omp_alloctrait_value_t;

typedef struct omp_alloctrait_t {
    omp_alloctrait_key_t key;
    omp_uintptr_t value;
} omp_alloctrait_t;

#define TUTTI_ALLOCATOR(name) omp_allocator_handle_t name TUTTI_DEFAULT(omp_null_allocator)

omp_allocator_handle_t omp_init_allocator(omp_memspace_handle_t memspace, int ntraits,
                                          const omp_alloctrait_t traits[]) TUTTI_NOTHROW;
void omp_destroy_allocator(omp_allocator_handle_t allocator) TUTTI_NOTHROW;
void omp_set_default_allocator(omp_allocator_handle_t allocator) TUTTI_NOTHROW;
omp_allocator_handle_t omp_get_default_allocator(void) TUTTI_NOTHROW;
void *omp_alloc(size_t size, TUTTI_ALLOCATOR(allocator)) TUTTI_NOTHROW;
void *omp_aligned_alloc(size_t alignment, size_t size, TUTTI_ALLOCATOR(allocator)) TUTTI_NOTHROW;
void *omp_calloc(size_t nmemb, size_t size, TUTTI_ALLOCATOR(allocator)) TUTTI_NOTHROW;
void *omp_aligned_calloc(size_t alignment, size_t nmemb, size_t size,
                         TUTTI_ALLOCATOR(allocator)) TUTTI_NOTHROW;
void *omp_realloc(void *ptr, size_t size, TUTTI_ALLOCATOR(allocator),
                  TUTTI_ALLOCATOR(free_allocator)) TUTTI_NOTHROW;
void omp_free(void *ptr, TUTTI_ALLOCATOR(allocator)) TUTTI_NOTHROW;

/* These return omp_null_mem_space on failure, which equals GCC's omp_default_mem_space. */
#ifdef __clang__
omp_memspace_handle_t omp_get_devices_memspace(int ndevs, const int *devs,
                                               omp_memspace_handle_t memspace);
omp_memspace_handle_t omp_get_device_memspace(int dev, omp_memspace_handle_t memspace);
omp_memspace_handle_t omp_get_devices_and_host_memspace(int ndevs, const int *devs,
                                                        omp_memspace_handle_t memspace);
omp_memspace_handle_t omp_get_device_and_host_memspace(int dev, omp_memspace_handle_t memspace);
omp_memspace_handle_t omp_get_devices_all_memspace(omp_memspace_handle_t memspace);
omp_allocator_handle_t omp_get_devices_allocator(int ndevs, const int *devs,
                                                 omp_memspace_handle_t memspace);
omp_allocator_handle_t omp_get_device_allocator(int dev, omp_memspace_handle_t memspace);
omp_allocator_handle_t omp_get_devices_and_host_allocator(int ndevs, const int *devs,
                                                          omp_memspace_handle_t memspace);
omp_allocator_handle_t omp_get_device_and_host_allocator(int dev, omp_memspace_handle_t memspace);
omp_allocator_handle_t omp_get_devices_all_allocator(omp_memspace_handle_t memspace);
#endif
omp_memspace_handle_t omp_get_submemspace(omp_memspace_handle_t memspace, int num_resources,
                                          const int *resources);

int omp_get_memspace_num_resources(omp_memspace_handle_t memspace);
size_t omp_get_memspace_pagesize(omp_memspace_handle_t memspace) TUTTI_NOTHROW;

typedef omp_intptr_t omp_alloctrait_val_t;
/* The value of the trait omp_atk_partitioner is an omp_mempartitioner_t, and not its address. */
typedef omp_uintptr_t omp_mempartitioner_t;
typedef omp_uintptr_t omp_mempartition_t;

typedef enum omp_mempartitioner_lifetime_t {
    omp_static_mempartition = 1,
    omp_allocator_mempartition = 2,
    omp_dynamic_mempartition = 3
} omp_mempartitioner_lifetime_t;

typedef void (*omp_mempartitioner_compute_proc_t)(omp_memspace_handle_t memspace,
                                                  size_t allocation_size,
                                                  omp_alloctrait_val_t partitioner_arg,
                                                  omp_mempartition_t *partition);
typedef void (*omp_mempartitioner_release_proc_t)(omp_mempartition_t *partition);

void omp_init_mempartitioner(omp_mempartitioner_t *partitioner,
                             omp_mempartitioner_lifetime_t lifetime,
                             omp_mempartitioner_compute_proc_t compute_proc,
                             omp_mempartitioner_release_proc_t release_proc) TUTTI_NOTHROW;
void omp_destroy_mempartitioner(const omp_mempartitioner_t *partitioner) TUTTI_NOTHROW;
void omp_init_mempartition(omp_mempartition_t *partition, size_t nparts,
                           const void *user_data) TUTTI_NOTHROW;
void omp_destroy_mempartition(const omp_mempartition_t *partition) TUTTI_NOTHROW;
int omp_mempartition_set_part(omp_mempartition_t *partition, size_t part, int resource,
                              size_t size) TUTTI_NOTHROW;
void *omp_mempartition_get_user_data(const omp_mempartition_t *partition) TUTTI_NOTHROW;

/* LLVM's extensions */

typedef void *kmp_affinity_mask_t;

int kmp_get_blocktime(void);
void kmp_set_blocktime(int milliseconds);
int kmp_get_stacksize(void);
size_t kmp_get_stacksize_s(void);
void kmp_set_stacksize(int size);
void kmp_set_stacksize_s(size_t size);
int kmp_get_library(void);
void kmp_set_library(int library);
void kmp_set_library_serial(void);
void kmp_set_library_turnaround(void);
void kmp_set_library_throughput(void);
void kmp_set_defaults(const char *assignments);
void kmp_set_disp_num_buffers(int count);
void kmp_set_warnings_on(void);
void kmp_set_warnings_off(void);

void *kmp_malloc(size_t size);
void *kmp_aligned_malloc(size_t size, size_t alignment);
void *kmp_calloc(size_t count, size_t size);
void *kmp_realloc(void *ptr, size_t size);
void kmp_free(void *ptr);

int kmp_get_affinity_max_proc(void);
void kmp_create_affinity_mask(kmp_affinity_mask_t *mask);
void kmp_destroy_affinity_mask(kmp_affinity_mask_t *mask);
int kmp_get_affinity(kmp_affinity_mask_t *mask);
int kmp_set_affinity(kmp_affinity_mask_t *mask);
int kmp_get_affinity_mask_proc(int proc, kmp_affinity_mask_t *mask);
int kmp_set_affinity_mask_proc(int proc, kmp_affinity_mask_t *mask);
int kmp_unset_affinity_mask_proc(int proc, kmp_affinity_mask_t *mask);

#pragma GCC diagnostic pop

#ifdef __cplusplus
}
#endif

/* C++ allocators. Some programs include this header inside extern "C". */
#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" {
#include <cstdlib>
#include <new>

namespace omp
{
namespace allocator
{
template <class T, omp_allocator_handle_t Handle> struct basic {
    using value_type = T;
    template <class U> struct rebind {
        using other = basic<U, Handle>;
    };

    basic() = default;
    template <class U> constexpr basic(const basic<U, Handle> &) noexcept
    {
    }

    T *allocate(size_t count)
    {
        void *memory = count > SIZE_MAX / sizeof(T)
                           ? nullptr
                           : omp_aligned_alloc(alignof(T), count * sizeof(T), Handle);
        if (!memory && count > 0) {
#ifdef __cpp_exceptions
            if (count > SIZE_MAX / sizeof(T))
                throw std::bad_array_new_length();
            throw std::bad_alloc();
#else
            std::abort();
#endif
        }
        return static_cast<T *>(memory);
    }

    void deallocate(T *memory, size_t) noexcept
    {
        omp_free(memory, Handle);
    }
};

template <class T, omp_allocator_handle_t One, class U, omp_allocator_handle_t Other>
constexpr bool operator==(const basic<T, One> &, const basic<U, Other> &) noexcept
{
    return One == Other;
}

template <class T, omp_allocator_handle_t One, class U, omp_allocator_handle_t Other>
constexpr bool operator!=(const basic<T, One> &, const basic<U, Other> &) noexcept
{
    return One != Other;
}

template <class T> using null_allocator = basic<T, omp_null_allocator>;
template <class T> using default_mem = basic<T, omp_default_mem_alloc>;
template <class T> using large_cap_mem = basic<T, omp_large_cap_mem_alloc>;
template <class T> using const_mem = basic<T, omp_const_mem_alloc>;
template <class T> using high_bw_mem = basic<T, omp_high_bw_mem_alloc>;
template <class T> using low_lat_mem = basic<T, omp_low_lat_mem_alloc>;
template <class T> using cgroup_mem = basic<T, omp_cgroup_mem_alloc>;
template <class T> using pteam_mem = basic<T, omp_pteam_mem_alloc>;
template <class T> using thread_mem = basic<T, omp_thread_mem_alloc>;
} // namespace allocator
} // namespace omp

namespace ompx
{
namespace allocator
{
template <class T> using gnu_pinned_mem = omp::allocator::basic<T, ompx_gnu_pinned_mem_alloc>;
template <class T> using gnu_managed_mem = omp::allocator::basic<T, ompx_gnu_managed_mem_alloc>;
} // namespace allocator
} // namespace ompx
}
#endif

#undef TUTTI_NOTHROW
#undef TUTTI_HANDLE
#undef TUTTI_DEFAULT
#undef TUTTI_RETURN_CODE
#undef TUTTI_ALLOCATOR

#endif
