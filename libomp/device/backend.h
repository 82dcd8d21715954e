/* The device interface: what the mapping table and the constructs need from a GPU. cuda/ implements
 * it. A function that has no error result terminates the process through kmp_device_fail. Device
 * addresses are `char *`, and are never dereferenced. */
#ifndef KMP_DEVICE_BACKEND_H
#define KMP_DEVICE_BACKEND_H

#include "base/base.h"

struct kmp_gpu;
struct kmp_gpu_stream; /* nullptr is the default stream, which is ordered with all others */
struct kmp_gpu_event;
struct kmp_gpu_module;
struct kmp_gpu_function;

/* Loads the driver. Returns the number of GPUs, which is 0 if there is no driver. */
int kmp_gpu_count_devices(void);
/* Whether the machine has a GPU of any vendor. Loads no driver. */
bool kmp_gpu_is_installed(void);

struct kmp_gpu_properties {
    char name[256], driver[32], uid[48];
    size_t memory_size;
};

void kmp_gpu_get_properties(int index, struct kmp_gpu_properties *properties);
struct kmp_gpu *kmp_gpu_open(int index);
/* The functions below apply to the GPU that the calling thread selected last. */
void kmp_gpu_select(struct kmp_gpu *gpu);
/* Selects `gpu` and waits for all its work. Returns false if the driver has shut down. */
bool kmp_gpu_try_synchronize(struct kmp_gpu *gpu);
/* The driver's own handles, for programs that call it themselves. */
void *kmp_gpu_get_native_device(struct kmp_gpu *gpu);
void *kmp_gpu_get_native_context(struct kmp_gpu *gpu);

/* The alignment of an allocation. */
constexpr size_t KMP_GPU_ALIGNMENT = 256;

/* Returns nullptr if the memory is exhausted. */
char *kmp_gpu_try_allocate(size_t size);
void kmp_gpu_free(char *address);
size_t kmp_gpu_get_free_size(void);
/* Page-locked host memory, which is never freed. */
char *kmp_gpu_allocate_pinned(size_t size);

struct kmp_gpu_stream *kmp_gpu_create_stream(void);
void kmp_gpu_synchronize(struct kmp_gpu_stream *stream);
bool kmp_gpu_is_idle(struct kmp_gpu_stream *stream);
struct kmp_gpu_event *kmp_gpu_create_event(void);
void kmp_gpu_record_event(struct kmp_gpu_event *event, struct kmp_gpu_stream *stream);
/* Later work in `stream` starts after the work that `event` last recorded. */
void kmp_gpu_order_after_event(struct kmp_gpu_stream *stream, struct kmp_gpu_event *event);

/* These enqueue their work. If `host` is pinned, it is in use until the work is complete. */
void kmp_gpu_upload(struct kmp_gpu_stream *stream, char *address, const void *host, size_t size);
void kmp_gpu_download(struct kmp_gpu_stream *stream, void *host, const char *address, size_t size);
/* The two addresses may be on different GPUs. */
void kmp_gpu_copy(struct kmp_gpu_stream *stream, char *destination, const char *source,
                  size_t size);
void kmp_gpu_fill(struct kmp_gpu_stream *stream, char *address, int value, size_t size);

/* A compiler's device code and the host addresses that correspond to its entries. */
struct kmp_image {
    const void *code;
    unsigned version;
    void *const *functions;
    size_t function_count;
    /* The top bit of `size` marks a link variable, whose device copy is a pointer. */
    const struct kmp_image_variable {
        char *host;
        size_t size;
    } *variables;
    size_t variable_count;
    void *const *indirect_functions;
};

/* The ICVs that device code reads, in its layout. */
struct kmp_gpu_icvs {
    int32_t device_num, default_device, num_teams, teams_thread_limit;
};

/* Loads `image` and runs its constructors. */
struct kmp_gpu_module *kmp_gpu_load_module(struct kmp_gpu *gpu, const struct kmp_image *image,
                                           const struct kmp_gpu_icvs *icvs);
/* Runs its destructors. The GPU must be idle. */
void kmp_gpu_unload_module(struct kmp_gpu_module *module);
char *kmp_gpu_get_variable(struct kmp_gpu_module *module, size_t index, size_t *size);
struct kmp_gpu_function *kmp_gpu_get_function(struct kmp_gpu_module *module, size_t index);

const char *kmp_gpu_get_function_name(const struct kmp_gpu_function *function);

/* The dimensions of a launch. In a request, a value below 1 selects the default. */
struct kmp_gpu_grid {
    int32_t team_count, thread_count, lane_count; /* OpenACC's gangs, workers and vector length */
};

/* Completes `grid` for an OpenMP region, and returns the size of the stacks that it needs. */
size_t kmp_gpu_plan_openmp(const struct kmp_gpu_function *function, struct kmp_gpu_grid *grid);
/* Completes `grid` for an OpenACC region. `defaults` is the value of GOMP_OPENACC_DIM. */
void kmp_gpu_plan_openacc(const struct kmp_gpu_function *function, struct kmp_gpu_grid *grid,
                          struct kmp_gpu_grid defaults);
/* `stacks` is nullptr for an OpenACC region. */
void kmp_gpu_launch(struct kmp_gpu_stream *stream, const struct kmp_gpu_function *function,
                    struct kmp_gpu_grid grid, char *arguments, char *stacks);

#endif
