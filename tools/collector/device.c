/* A transfer is redundant if its bytes equal those of the previous transfer, in either direction,
 * of the same host range and device. */
#include "collector/device.h"

#include "collector/thread.h"

#include <string.h>

constexpr unsigned DIGEST_INDEX_BITS = 14;

/* Direct-mapped by range, so a collision only hides a redundant transfer. Each publishes no other
 * data. */
static _Atomic uint64_t digests[1U << DIGEST_INDEX_BITS];

static uint64_t mix_word(uint64_t state, uint64_t word)
{
    state = (state ^ word) * 0x9e3779b97f4a7c15U;
    return state ^ state >> 32;
}

/* The lanes are independent, so that their multiplications overlap. */
static uint64_t hash_bytes(const char *bytes, size_t size, uint64_t seed)
{
    constexpr size_t LANE_COUNT = 4;
    uint64_t lanes[LANE_COUNT] = {}, words[LANE_COUNT];
    for (; size >= sizeof words; bytes += sizeof words, size -= sizeof words) {
        memcpy(words, bytes, sizeof words);
        for (size_t i = 0; i < LANE_COUNT; i++)
            lanes[i] = mix_word(lanes[i] + 1, words[i]);
    }
    memset(words, 0, sizeof words);
    memcpy(words, bytes, size);
    for (size_t i = 0; i < LANE_COUNT; i++)
        seed = mix_word(mix_word(seed, lanes[i]), words[i]);
    return seed;
}

/* Records the transfer, and returns whether it repeats the previous one. */
static bool exchange_digest(const void *host, size_t size, int device)
{
    uint64_t key = mix_word(mix_word((uintptr_t)host, size), (uint64_t)device);
    uint64_t digest = hash_bytes(host, size, key);
    return digest == atomic_exchange_explicit(&digests[hash_address(key, DIGEST_INDEX_BITS)],
                                              digest, memory_order_relaxed);
}

/* At the end of an operation, returns its site and sets `*time`. An operation's id holds its start.
 */
static struct site *time_operation(ompt_scope_endpoint_t endpoint, ompt_id_t *id,
                                   enum construct construct, const void *address, bool is_in_kernel,
                                   uint64_t *time)
{
    uint64_t now = get_time_ns();
    if (endpoint != ompt_scope_end)
        *id = now;
    struct thread *thread = endpoint == ompt_scope_begin ? nullptr : get_current_thread();
    if (!thread)
        return nullptr;
    struct site *site = is_in_kernel
                            ? find_site(&thread->recorder, construct, address,
                                        find_region_site(thread, CONSTRUCT_KERNEL, address))
                            : find_region_site(thread, construct, address);
    *time = subtract_or_zero(now, *id);
    site->metrics[METRIC_CALL_COUNT]++;
    site->metrics[METRIC_TIME] += *time;
    add_span(&thread->recorder, site, ACTIVITY_RUNNING, *id, now);
    return site;
}

/* The transfers of a region have its kernel as their parent, and so get its source line. */
static void on_target(ompt_target_t kind, ompt_scope_endpoint_t, int, ompt_data_t *, ompt_data_t *,
                      ompt_data_t *target, const void *address)
{
    target->ptr = kind == ompt_target || kind == ompt_target_nowait ? (void *)address : nullptr;
}

static void on_submit(ompt_scope_endpoint_t endpoint, ompt_data_t *target, ompt_id_t *id, unsigned)
{
    uint64_t time;
    (void)time_operation(endpoint, id, CONSTRUCT_KERNEL, target->ptr, false, &time);
}

static ompt_get_num_devices_t count_devices;

static void on_data_operation(ompt_scope_endpoint_t endpoint, ompt_data_t *, ompt_data_t *target,
                              ompt_id_t *id, ompt_target_data_op_t type, void *source,
                              int source_device, void *destination, int destination_device,
                              size_t size, const void *address)
{
    bool is_upload = type == ompt_target_data_transfer_to_device;
    if (!is_upload && type != ompt_target_data_transfer_from_device)
        return;
    uint64_t time;
    struct site *site =
        time_operation(endpoint, id, is_upload ? CONSTRUCT_UPLOAD : CONSTRUCT_DOWNLOAD, address,
                       target && target->ptr, &time);
    if (!site)
        return;
    site->metrics[METRIC_BYTE_COUNT] += size;
    /* A copy between two devices has no host range to read. */
    int host_device = is_upload ? source_device : destination_device;
    bool has_host_range = host_device < 0 || host_device >= count_devices();
    if (has_host_range && size &&
        exchange_digest(is_upload ? source : destination, size,
                        is_upload ? destination_device : source_device)) {
        site->metrics[METRIC_REDUNDANT_COUNT]++;
        site->metrics[METRIC_REDUNDANT_TIME] += time;
    }
}

void register_device_callbacks(ompt_function_lookup_t lookup)
{
    ompt_set_callback_t set_callback = (ompt_set_callback_t)lookup("ompt_set_callback");
    count_devices = (ompt_get_num_devices_t)lookup("ompt_get_num_devices");
    set_callback(ompt_callback_target_emi, (ompt_callback_t)on_target);
    set_callback(ompt_callback_target_submit_emi, (ompt_callback_t)on_submit);
    set_callback(ompt_callback_target_data_op_emi, (ompt_callback_t)on_data_operation);
}
