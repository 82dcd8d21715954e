/* Prints the round-trip latency of a cache line between two CPUs, in nanoseconds. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

constexpr int BATCH_COUNT = 9;
constexpr int ROUND_TRIPS_PER_BATCH = 200;

/* Odd while the responder must reply. It publishes no other data, so every access is relaxed. */
static alignas(128) atomic_int sequence;

static void wait_for_sequence(int value)
{
    while (atomic_load_explicit(&sequence, memory_order_relaxed) != value)
        continue;
}

static void *run_responder(void *)
{
    for (int trip_index = 0; trip_index < BATCH_COUNT * ROUND_TRIPS_PER_BATCH; trip_index++) {
        wait_for_sequence(2 * trip_index + 1);
        atomic_store_explicit(&sequence, 2 * trip_index + 2, memory_order_relaxed);
    }
    return nullptr;
}

static double measure_batch_ns(int batch)
{
    struct timespec start;
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int trip_index = batch * ROUND_TRIPS_PER_BATCH;
         trip_index < (batch + 1) * ROUND_TRIPS_PER_BATCH; trip_index++) {
        atomic_store_explicit(&sequence, 2 * trip_index + 1, memory_order_relaxed);
        wait_for_sequence(2 * trip_index + 2);
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
           ROUND_TRIPS_PER_BATCH;
}

static cpu_set_t parse_cpu_mask(const char *cpu_number)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(strtoul(cpu_number, nullptr, 10), &set);
    return set;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s CPU OTHER-CPU\n", argv[0]);
        return 2;
    }
    cpu_set_t initiator_mask = parse_cpu_mask(argv[1]);
    cpu_set_t responder_mask = parse_cpu_mask(argv[2]);
    pthread_attr_t attributes;
    pthread_t thread;
    if (sched_setaffinity(0, sizeof initiator_mask, &initiator_mask) ||
        pthread_attr_init(&attributes) ||
        pthread_attr_setaffinity_np(&attributes, sizeof responder_mask, &responder_mask) ||
        pthread_create(&thread, &attributes, run_responder, nullptr)) {
        fprintf(stderr, "cannot run threads on CPUs %s and %s\n", argv[1], argv[2]);
        return 1;
    }
    /* The minimum excludes batches in which a thread was preempted. */
    double minimum_ns = measure_batch_ns(0);
    for (int batch = 1; batch < BATCH_COUNT; batch++) {
        double batch_ns = measure_batch_ns(batch);
        if (batch_ns < minimum_ns)
            minimum_ns = batch_ns;
    }
    printf("%.0f\n", minimum_ns);
    return pthread_join(thread, nullptr);
}
