/* The OMPD debugging interface, with the names and values of OpenMP 5.2, chapter 20. Include
 * omp-tools.h instead of this file. */
#ifndef TUTTI_OMP_TOOLS_DEBUG_H
#define TUTTI_OMP_TOOLS_DEBUG_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef uint64_t ompd_size_t;
typedef uint64_t ompd_wait_id_t;
typedef uint64_t ompd_addr_t;
typedef uint64_t ompd_seg_t;
typedef uint64_t ompd_device_t;
typedef uint64_t ompd_thread_id_t;
typedef uint64_t ompd_icv_id_t;
typedef int64_t ompd_word_t;

#define ompd_segment_none 0
#define ompd_icv_undefined 0

typedef enum ompd_scope_t {
    ompd_scope_global = 1,
    ompd_scope_address_space = 2,
    ompd_scope_thread = 3,
    ompd_scope_parallel = 4,
    ompd_scope_implicit_task = 5,
    ompd_scope_task = 6
} ompd_scope_t;

typedef enum ompd_rc_t {
    ompd_rc_ok = 0,
    ompd_rc_unavailable = 1,
    ompd_rc_stale_handle = 2,
    ompd_rc_bad_input = 3,
    ompd_rc_error = 4,
    ompd_rc_unsupported = 5,
    ompd_rc_needs_state_tracking = 6,
    ompd_rc_incompatible = 7,
    ompd_rc_device_read_error = 8,
    ompd_rc_device_write_error = 9,
    ompd_rc_nomem = 10,
    ompd_rc_incomplete = 11,
    ompd_rc_callback_error = 12
} ompd_rc_t;

typedef struct ompd_address_t {
    ompd_seg_t segment;
    ompd_addr_t address;
} ompd_address_t;

typedef struct ompd_frame_info_t {
    ompd_address_t frame_address;
    ompd_word_t frame_flag;
} ompd_frame_info_t;

typedef struct ompd_device_type_sizes_t {
    uint8_t sizeof_char;
    uint8_t sizeof_short;
    uint8_t sizeof_int;
    uint8_t sizeof_long;
    uint8_t sizeof_long_long;
    uint8_t sizeof_pointer;
} ompd_device_type_sizes_t;

typedef struct _ompd_aspace_handle ompd_address_space_handle_t;
typedef struct _ompd_thread_handle ompd_thread_handle_t;
typedef struct _ompd_parallel_handle ompd_parallel_handle_t;
typedef struct _ompd_task_handle ompd_task_handle_t;
typedef struct _ompd_aspace_cont ompd_address_space_context_t;
typedef struct _ompd_thread_cont ompd_thread_context_t;

typedef ompd_rc_t (*ompd_callback_memory_alloc_fn_t)(ompd_size_t nbytes, void **ptr);
typedef ompd_rc_t (*ompd_callback_memory_free_fn_t)(void *ptr);
typedef ompd_rc_t (*ompd_callback_print_string_fn_t)(const char *string, int category);
typedef ompd_rc_t (*ompd_callback_sizeof_fn_t)(ompd_address_space_context_t *context,
                                               ompd_device_type_sizes_t *sizes);
typedef ompd_rc_t (*ompd_callback_symbol_addr_fn_t)(ompd_address_space_context_t *context,
                                                    ompd_thread_context_t *thread,
                                                    const char *symbol_name,
                                                    ompd_address_t *symbol_addr,
                                                    const char *file_name);
typedef ompd_rc_t (*ompd_callback_memory_read_fn_t)(ompd_address_space_context_t *context,
                                                    ompd_thread_context_t *thread,
                                                    const ompd_address_t *addr, ompd_size_t nbytes,
                                                    void *buffer);
typedef ompd_rc_t (*ompd_callback_memory_write_fn_t)(ompd_address_space_context_t *context,
                                                     ompd_thread_context_t *thread,
                                                     const ompd_address_t *addr, ompd_size_t nbytes,
                                                     const void *buffer);
typedef ompd_rc_t (*ompd_callback_device_host_fn_t)(ompd_address_space_context_t *context,
                                                    const void *input, ompd_size_t unit_size,
                                                    ompd_size_t count, void *output);
typedef ompd_rc_t (*ompd_callback_get_thread_context_for_thread_id_fn_t)(
    ompd_address_space_context_t *context, ompd_thread_id_t kind, ompd_size_t sizeof_thread_id,
    const void *thread_id, ompd_thread_context_t **thread);

typedef struct ompd_callbacks_t {
    ompd_callback_memory_alloc_fn_t alloc_memory;
    ompd_callback_memory_free_fn_t free_memory;
    ompd_callback_print_string_fn_t print_string;
    ompd_callback_sizeof_fn_t sizeof_type;
    ompd_callback_symbol_addr_fn_t symbol_addr_lookup;
    ompd_callback_memory_read_fn_t read_memory;
    ompd_callback_memory_write_fn_t write_memory;
    ompd_callback_memory_read_fn_t read_string;
    ompd_callback_device_host_fn_t device_to_host;
    ompd_callback_device_host_fn_t host_to_device;
    ompd_callback_get_thread_context_for_thread_id_fn_t get_thread_context_for_thread_id;
} ompd_callbacks_t;

/* Defined by the runtime. */
#ifndef TUTTI_DEFINES_OMPD_SYMBOLS
extern const char **ompd_dll_locations;
void ompd_dll_locations_valid(void);
void ompd_bp_thread_begin(void);
void ompd_bp_thread_end(void);
void ompd_bp_parallel_begin(void);
void ompd_bp_parallel_end(void);
void ompd_bp_task_begin(void);
void ompd_bp_task_end(void);
void ompd_bp_device_begin(void);
void ompd_bp_device_end(void);
#endif

/* Defined by the library that ompd_dll_locations names. */
ompd_rc_t ompd_initialize(ompd_word_t api_version, const ompd_callbacks_t *callbacks);
ompd_rc_t ompd_get_api_version(ompd_word_t *version);
ompd_rc_t ompd_get_version_string(const char **string);
ompd_rc_t ompd_finalize(void);
ompd_rc_t ompd_process_initialize(ompd_address_space_context_t *context,
                                  ompd_address_space_handle_t **space);
ompd_rc_t ompd_device_initialize(ompd_address_space_handle_t *process,
                                 ompd_address_space_context_t *context, ompd_device_t kind,
                                 ompd_size_t sizeof_id, void *id,
                                 ompd_address_space_handle_t **device);
ompd_rc_t ompd_rel_address_space_handle(ompd_address_space_handle_t *space);
ompd_rc_t ompd_get_omp_version(ompd_address_space_handle_t *space, ompd_word_t *version);
ompd_rc_t ompd_get_omp_version_string(ompd_address_space_handle_t *space, const char **string);
ompd_rc_t ompd_get_thread_in_parallel(ompd_parallel_handle_t *parallel, int thread_num,
                                      ompd_thread_handle_t **thread);
ompd_rc_t ompd_get_thread_handle(ompd_address_space_handle_t *space, ompd_thread_id_t kind,
                                 ompd_size_t sizeof_thread_id, const void *thread_id,
                                 ompd_thread_handle_t **thread);
ompd_rc_t ompd_rel_thread_handle(ompd_thread_handle_t *thread);
ompd_rc_t ompd_thread_handle_compare(ompd_thread_handle_t *first, ompd_thread_handle_t *second,
                                     int *order);
ompd_rc_t ompd_get_thread_id(ompd_thread_handle_t *thread, ompd_thread_id_t kind,
                             ompd_size_t sizeof_thread_id, void *thread_id);
ompd_rc_t ompd_get_curr_parallel_handle(ompd_thread_handle_t *thread,
                                        ompd_parallel_handle_t **parallel);
ompd_rc_t ompd_get_enclosing_parallel_handle(ompd_parallel_handle_t *parallel,
                                             ompd_parallel_handle_t **enclosing);
ompd_rc_t ompd_get_task_parallel_handle(ompd_task_handle_t *task,
                                        ompd_parallel_handle_t **parallel);
ompd_rc_t ompd_rel_parallel_handle(ompd_parallel_handle_t *parallel);
ompd_rc_t ompd_parallel_handle_compare(ompd_parallel_handle_t *first,
                                       ompd_parallel_handle_t *second, int *order);
ompd_rc_t ompd_get_curr_task_handle(ompd_thread_handle_t *thread, ompd_task_handle_t **task);
ompd_rc_t ompd_get_generating_task_handle(ompd_task_handle_t *task,
                                          ompd_task_handle_t **generating);
ompd_rc_t ompd_get_scheduling_task_handle(ompd_task_handle_t *task,
                                          ompd_task_handle_t **scheduling);
ompd_rc_t ompd_get_task_in_parallel(ompd_parallel_handle_t *parallel, int thread_num,
                                    ompd_task_handle_t **task);
ompd_rc_t ompd_rel_task_handle(ompd_task_handle_t *task);
ompd_rc_t ompd_task_handle_compare(ompd_task_handle_t *first, ompd_task_handle_t *second,
                                   int *order);
ompd_rc_t ompd_get_task_function(ompd_task_handle_t *task, ompd_address_t *entry_point);
ompd_rc_t ompd_get_task_frame(ompd_task_handle_t *task, ompd_frame_info_t *exit_frame,
                              ompd_frame_info_t *enter_frame);
ompd_rc_t ompd_enumerate_states(ompd_address_space_handle_t *space, ompd_word_t current,
                                ompd_word_t *next, const char **next_name, ompd_word_t *more);
ompd_rc_t ompd_get_state(ompd_thread_handle_t *thread, ompd_word_t *state, ompd_wait_id_t *wait_id);
ompd_rc_t ompd_get_display_control_vars(ompd_address_space_handle_t *space,
                                        const char *const **control_vars);
ompd_rc_t ompd_rel_display_control_vars(const char *const **control_vars);
ompd_rc_t ompd_enumerate_icvs(ompd_address_space_handle_t *space, ompd_icv_id_t current,
                              ompd_icv_id_t *next, const char **next_name, ompd_scope_t *next_scope,
                              int *more);
ompd_rc_t ompd_get_icv_from_scope(void *handle, ompd_scope_t scope, ompd_icv_id_t id,
                                  ompd_word_t *value);
ompd_rc_t ompd_get_icv_string_from_scope(void *handle, ompd_scope_t scope, ompd_icv_id_t id,
                                         const char **string);
ompd_rc_t ompd_get_tool_data(void *handle, ompd_scope_t scope, ompd_word_t *value,
                             ompd_address_t *ptr);

#ifdef __cplusplus
}
#endif

#endif
