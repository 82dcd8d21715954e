/* OpenACC, on a GPU or on the host. The host shares the program's memory and completes each
 * operation before the call returns, so there data is always present and async queues are always
 * empty. The constants are those of GCC's openacc.h and acc_prof.h. GCC's tests match the error
 * messages. */
#ifndef GOMP_OPENACC_ACC_H
#define GOMP_OPENACC_ACC_H

#include "../maps.h"

#include <stdarg.h>

enum gomp_acc_device_type : int {
    GOMP_ACC_CURRENT = -1,
    GOMP_ACC_NONE,
    GOMP_ACC_DEFAULT,
    GOMP_ACC_HOST,
    GOMP_ACC_NOT_HOST = 4,
    GOMP_ACC_NVIDIA,
    GOMP_ACC_RADEON = 8,
};

/* Initializes the calling thread's device unless it is already active. Returns nullptr for the
 * host. */
struct kmp_device *gomp_acc_activate_device(void);
/* The same, but does nothing unless a GPU is selected. */
struct kmp_device *gomp_acc_find_active_gpu(void);
/* Returns nullptr unless the calling thread has already used a GPU. */
struct kmp_device *gomp_acc_find_current_gpu(void);
void gomp_acc_init_device(int type);
void gomp_acc_shut_down_device(int type);
int gomp_acc_get_device_count(int type);
int gomp_acc_get_device_type(void);
int gomp_acc_get_device_num(int type);
/* A negative `device_num` selects the default device. */
void gomp_acc_select_device(int device_num, int type);
/* Returns nullptr if `property` is not a string property. */
const char *gomp_acc_get_property_string(int device_num, int type, int property);
/* Returns 0 if `property` is not a numeric property. */
size_t gomp_acc_get_property(int device_num, int type, int property);
/* The field of GOMP_OPENACC_DIM for `dimension`, or 0. */
int32_t gomp_acc_get_default_dimension(unsigned dimension);

/* Returns `queue`, and fails unless it is a valid queue number. */
int gomp_acc_check_queue(int queue);
/* For the calling thread's device: see device/async.h. */
void gomp_acc_wait_for_queue(int queue, int waiter);
bool gomp_acc_is_queue_idle(int queue);
struct kmp_target *gomp_acc_create_target(struct kmp_device *device, enum kmp_target_action action,
                                          const struct gomp_maps *maps, int queue,
                                          struct kmp_call_site site);

/* These print to stderr if GOMP_DEBUG is set. */
KMP_PRINTF(1, 0) void gomp_acc_print_debug(const char *format, va_list arguments);
KMP_PRINTF(1, 2) void gomp_acc_log_debug(const char *format, ...);

/* The events of the profiling interface. An end event is its start event plus 1. */
enum gomp_acc_event : int {
    GOMP_ACC_NO_EVENT,
    GOMP_ACC_INIT_START,
    GOMP_ACC_SHUTDOWN_START = 3,
    GOMP_ACC_ENTER_START = 10,
    GOMP_ACC_EXIT_START = 12,
    GOMP_ACC_UPDATE_START = 14,
    GOMP_ACC_COMPUTE_START = 16,
    GOMP_ACC_LAUNCH_START = 18,
    GOMP_ACC_EVENT_COUNT = 26,
};

enum gomp_acc_construct : int {
    GOMP_ACC_PARALLEL,
    GOMP_ACC_DATA = 3,
    GOMP_ACC_ENTER_DATA,
    GOMP_ACC_EXIT_DATA,
    GOMP_ACC_HOST_DATA,
    GOMP_ACC_DECLARE = 8,
    GOMP_ACC_UPDATE = 12,
    GOMP_ACC_RUNTIME_API = 15,
};

/* The data shared by a start event and its end event. */
struct gomp_acc_event_pair {
    enum gomp_acc_event start;
    enum gomp_acc_construct construct;
    int device_type, device_num, queue;
    bool is_implicit, uses_cuda;
    const struct kmp_target *launch; /* for GOMP_ACC_LAUNCH_START */
    void *tool_info;
};

/* Initializes the runtime. The first call also loads the libraries in ACC_PROFLIB. */
void gomp_acc_load_tools(void);
bool gomp_acc_has_listeners(void);
void gomp_acc_report_start(struct gomp_acc_event_pair *pair);
void gomp_acc_report_end(struct gomp_acc_event_pair *pair);
/* Calls the callbacks registered for the event type in `profile`, an acc_prof_info. */
void gomp_acc_dispatch_event(void *profile, void *event, void *api);

#endif
