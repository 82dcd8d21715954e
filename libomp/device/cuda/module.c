/* Loading GCC's nvptx images and launching their kernels. An image holds PTX objects, which include
 * the device's own libgomp. Optional parts of its contract are detected by their symbols. */
#include "device/cuda/driver.h"

#include "base/heap.h"
#include "device/failure.h"

#include <stdlib.h>

/* An OpenMP thread is a warp, with a stack in global memory. */
constexpr int32_t WARP_SIZE = 32;
constexpr int32_t DEFAULT_WARP_COUNT = 8;
constexpr int32_t MAX_WARP_COUNT = 32;
constexpr size_t STACK_SIZE = (size_t)128 << 10;
/* From this version on, an image has indirect functions and low-latency allocators. */
constexpr unsigned GCC_14_VERSION = 3;
constexpr unsigned LOW_LATENCY_POOL_SIZE = 8 << 10;
/* An OpenACC worker of several warps needs one of the 16 barriers, and the gang needs one. */
constexpr int32_t MAX_WIDE_WORKER_COUNT = 15;

struct nvptx_image {
    const struct {
        const char *text;
        size_t size;
    } *objects;
    unsigned object_count;
    const char *const *variable_names;
    unsigned variable_count;
    const struct nvptx_kernel {
        const char *name;
        unsigned short dimensions[3]; /* that the compiler fixed, or 0 */
    } *kernels;
    unsigned kernel_count, indirect_function_count;
};

struct kmp_gpu_function {
    const struct kmp_gpu_module *module;
    const struct nvptx_kernel *kernel;
    void *handle;
    int register_count, max_block_size;
};

struct kmp_gpu_module {
    const struct kmp_gpu *gpu;
    const struct nvptx_image *image;
    void *handle;
    char *indirect_map;
    unsigned shared_size;
    struct kmp_gpu_icvs icvs; /* zero unless the image reads them */
    struct kmp_gpu_function functions[];
};

static void *link_objects(const struct nvptx_image *image)
{
    enum : int { INPUT_PTX = 1, ERROR_LOG = 5, ERROR_LOG_SIZE = 6 };
    char log[512] = "";
    void *linker, *binary, *handle, *values[] = {log, (void *)sizeof log};
    size_t size;
    int options[] = {ERROR_LOG, ERROR_LOG_SIZE}, status;
    KMP_CUDA_CALL(cuLinkCreate_v2, KMP_ARRAY_LENGTH(options), options, values, &linker);
    for (unsigned i = 0; i < image->object_count; i++) {
        status = kmp_cuda.cuLinkAddData_v2(linker, INPUT_PTX, image->objects[i].text,
                                           image->objects[i].size, nullptr, 0, nullptr, nullptr);
        if (status)
            kmp_cuda_fail("cuLinkAddData", status, log);
    }
    status = kmp_cuda.cuLinkComplete(linker, &binary, &size);
    if (status)
        kmp_cuda_fail("cuLinkComplete", status, log);
    KMP_CUDA_CALL(cuModuleLoadData, &handle, binary);
    KMP_CUDA_CALL(cuLinkDestroy, linker);
    return handle;
}

/* Returns false if the module lacks the variable. */
static bool try_write_variable(const struct kmp_gpu_module *module, const char *name,
                               const void *value, size_t size)
{
    char *address;
    size_t device_size;
    if (!KMP_CUDA_TRY(KMP_CUDA_NOT_FOUND, cuModuleGetGlobal_v2, &address, &device_size,
                      module->handle, name))
        return false;
    kmp_gpu_upload(nullptr, address, value, KMP_MIN(size, device_size));
    kmp_gpu_synchronize(nullptr);
    return true;
}

static char *allocate_for_loading(size_t size)
{
    char *address = kmp_gpu_try_allocate(size);
    if (!address)
        kmp_device_fail("out of device memory: cannot allocate %zu bytes to load the image", size);
    return address;
}

/* Gives the device a zero-terminated list of (host address, device address) pairs. */
static void map_indirect_functions(struct kmp_gpu_module *module, void *const *host_functions)
{
    size_t count = module->image->indirect_function_count, size;
    char *table;
    KMP_CUDA_CALL(cuModuleGetGlobal_v2, &table, &size, module->handle, "$offload_ind_func_table");
    size_t map_size = (2 * count + 1) * sizeof(void *);
    void **map = (void **)kmp_heap_allocate_zeroed(3 * count + 1, sizeof(void *));
    void **device_functions = map + 2 * count + 1;
    kmp_gpu_download(nullptr, (void *)device_functions, table, count * sizeof(void *));
    kmp_gpu_synchronize(nullptr);
    for (size_t i = 0; i < count; i++) {
        map[2 * i] = host_functions[i];
        map[2 * i + 1] = device_functions[i];
    }
    module->indirect_map = allocate_for_loading(map_size);
    kmp_gpu_upload(nullptr, module->indirect_map, (void *)map, map_size);
    if (!try_write_variable(module, "__gomp_indirect_addr_map", (void *)&module->indirect_map,
                            sizeof(void *)))
        kmp_device_fail("the image has indirect functions, but no __gomp_indirect_addr_map");
    free((void *)map);
}

/* Runs the kernel `name` if it exists, or else `name_with_stack`, which takes a stack's top. */
static void run_special_kernel(const struct kmp_gpu_module *module, const char *name,
                               const char *name_with_stack)
{
    void *handle;
    char *stack = nullptr;
    if (!KMP_CUDA_TRY(KMP_CUDA_NOT_FOUND, cuModuleGetFunction, &handle, module->handle, name)) {
        if (!KMP_CUDA_TRY(KMP_CUDA_NOT_FOUND, cuModuleGetFunction, &handle, module->handle,
                          name_with_stack))
            return;
        stack = allocate_for_loading(STACK_SIZE);
    }
    char *top = stack ? stack + STACK_SIZE : nullptr;
    KMP_CUDA_CALL(cuLaunchKernel, handle, 1, 1, 1, 1, 1, 1, 0, nullptr, (void *[]){(void *)&top},
                  nullptr);
    kmp_gpu_synchronize(nullptr);
    if (stack)
        kmp_gpu_free(stack);
}

struct kmp_gpu_module *kmp_gpu_load_module(struct kmp_gpu *gpu, const struct kmp_image *image,
                                           const struct kmp_gpu_icvs *icvs)
{
    const struct nvptx_image *code = image->code;
    if (code->kernel_count != image->function_count ||
        code->variable_count != image->variable_count)
        kmp_device_fail("the image has %u kernels and %u variables, but the host has %zu and %zu",
                        code->kernel_count, code->variable_count, image->function_count,
                        image->variable_count);
    struct kmp_gpu_module *module = kmp_heap_allocate_zeroed(
        1, sizeof *module + code->kernel_count * sizeof *module->functions);
    module->gpu = gpu;
    module->image = code;
    module->handle = link_objects(code);

    double seconds_per_cycle = 1e-3 / gpu->clock_khz;
    (void)try_write_variable(module, "__nvptx_clocktick", &seconds_per_cycle, sizeof(double));
    (void)try_write_variable(module, "__gomp_device_num", &icvs->device_num, sizeof(int32_t));
    if (try_write_variable(module, "__gomp_additional_icvs", icvs, sizeof *icvs))
        module->icvs = *icvs;
    if (image->version >= GCC_14_VERSION) {
        module->shared_size = LOW_LATENCY_POOL_SIZE;
        if (code->indirect_function_count)
            map_indirect_functions(module, image->indirect_functions);
    }
    run_special_kernel(module, "__do_global_ctors__entry", "__do_global_ctors__entry__mgomp");
    return module;
}

void kmp_gpu_unload_module(struct kmp_gpu_module *module)
{
    run_special_kernel(module, "__do_global_dtors__entry", "__do_global_dtors__entry__mgomp");
    if (module->indirect_map)
        kmp_gpu_free(module->indirect_map);
    KMP_CUDA_CALL(cuModuleUnload, module->handle);
    free(module);
}

char *kmp_gpu_get_variable(struct kmp_gpu_module *module, size_t index, size_t *size)
{
    char *address;
    KMP_CUDA_CALL(cuModuleGetGlobal_v2, &address, size, module->handle,
                  module->image->variable_names[index]);
    return address;
}

struct kmp_gpu_function *kmp_gpu_get_function(struct kmp_gpu_module *module, size_t index)
{
    enum : int { MAX_BLOCK_SIZE = 0, REGISTER_COUNT = 4 };
    struct kmp_gpu_function *function = &module->functions[index];
    function->module = module;
    function->kernel = &module->image->kernels[index];
    KMP_CUDA_CALL(cuModuleGetFunction, &function->handle, module->handle, function->kernel->name);
    KMP_CUDA_CALL(cuFuncGetAttribute, &function->register_count, REGISTER_COUNT, function->handle);
    KMP_CUDA_CALL(cuFuncGetAttribute, &function->max_block_size, MAX_BLOCK_SIZE, function->handle);
    return function;
}

const char *kmp_gpu_get_function_name(const struct kmp_gpu_function *function)
{
    return function->kernel->name;
}

/* The team count is at most the number of blocks that the registers allow at once. If a region has
 * more teams, each block runs several. */
size_t kmp_gpu_plan_openmp(const struct kmp_gpu_function *function, struct kmp_gpu_grid *grid)
{
    const struct kmp_gpu_module *module = function->module;
    if (grid->team_count == 0)
        grid->team_count = module->icvs.num_teams;
    if (grid->thread_count == 0)
        grid->thread_count = module->icvs.teams_thread_limit;
    int32_t max_warp_count = KMP_MIN(function->max_block_size / WARP_SIZE, MAX_WARP_COUNT);
    int32_t warp_count = grid->thread_count > 0 ? grid->thread_count : DEFAULT_WARP_COUNT;
    grid->lane_count = WARP_SIZE;
    grid->thread_count = KMP_MIN(warp_count, max_warp_count);
    int32_t block_registers = KMP_MAX(function->register_count, 1) * WARP_SIZE * grid->thread_count;
    int32_t resident_count = module->gpu->registers_per_multiprocessor / block_registers *
                             module->gpu->multiprocessor_count;
    if (grid->team_count <= 0 || grid->team_count > resident_count)
        grid->team_count = resident_count;
    return STACK_SIZE * (size_t)grid->team_count * (size_t)grid->thread_count;
}

void kmp_gpu_plan_openacc(const struct kmp_gpu_function *function, struct kmp_gpu_grid *grid,
                          struct kmp_gpu_grid defaults)
{
    int32_t *sizes[] = {&grid->team_count, &grid->thread_count, &grid->lane_count};
    for (size_t i = 0; i < KMP_ARRAY_LENGTH(sizes); i++)
        *sizes[i] = function->kernel->dimensions[i] ? function->kernel->dimensions[i]
                                                    : KMP_MAX(*sizes[i], 0);
    if (!grid->team_count || !grid->thread_count || !grid->lane_count) {
        int block_count, block_size;
        KMP_CUDA_CALL(cuOccupancyMaxPotentialBlockSize, &block_count, &block_size, function->handle,
                      nullptr, 0,
                      (int)KMP_MIN((int64_t)grid->thread_count * grid->lane_count, INT32_MAX));
        if (!grid->lane_count)
            grid->lane_count = WARP_SIZE;
        if (!defaults.team_count)
            defaults.team_count = 2 * block_count * (block_size / WARP_SIZE);
        if (!defaults.thread_count)
            defaults.thread_count =
                KMP_MIN(KMP_MAX(block_size / grid->lane_count, 1),
                        grid->lane_count > WARP_SIZE ? MAX_WIDE_WORKER_COUNT : MAX_WARP_COUNT);
        grid->team_count = grid->team_count ? grid->team_count : defaults.team_count;
        grid->thread_count = grid->thread_count ? grid->thread_count : defaults.thread_count;
    }
    int32_t max_worker_count = function->max_block_size / grid->lane_count;
    if (grid->lane_count > WARP_SIZE)
        max_worker_count = KMP_MIN(max_worker_count, MAX_WIDE_WORKER_COUNT);
    if (grid->thread_count > max_worker_count)
        kmp_device_fail("The Nvidia accelerator has insufficient %sresources to launch '%s' with "
                        "num_workers = %d and vector_length = %d; the limit is num_workers = %d",
                        max_worker_count == MAX_WIDE_WORKER_COUNT ? "barrier " : "",
                        function->kernel->name, grid->thread_count, grid->lane_count,
                        max_worker_count);
}

void kmp_gpu_launch(struct kmp_gpu_stream *stream, const struct kmp_gpu_function *function,
                    struct kmp_gpu_grid grid, char *arguments, char *stacks)
{
    size_t stack_size = STACK_SIZE;
    KMP_CUDA_CALL(cuLaunchKernel, function->handle, (unsigned)grid.team_count, 1, 1,
                  (unsigned)grid.lane_count, (unsigned)grid.thread_count, 1,
                  stacks ? function->module->shared_size : 0, stream,
                  (void *[]){(void *)&arguments, (void *)&stacks, &stack_size}, nullptr);
}
