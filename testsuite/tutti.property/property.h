/* Seeded random choices, injected yields, and the loop that tries a property on many seeds.

   A program takes its first seed and its number of seeds as arguments, to replay a failure. With
   SOAK_SECONDS set it runs that long instead, and fails on a hang or on growing memory. */
#ifndef TUTTI_PROPERTY_H
#define TUTTI_PROPERTY_H

#include "../tutti.c/cases.h"

#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* SplitMix64: a seed's n-th child. Threads that hold one seed make the same choices. */
static inline uint64_t derive_seed(uint64_t seed, int n)
{
    uint64_t bits = seed + ((uint64_t)n + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* Returns a number below `bound`, and advances the seed. */
static inline int get_random(uint64_t *seed, int bound)
{
    *seed = derive_seed(*seed, -2);
    return (int)(*seed % (uint64_t)bound);
}

/* Yields occasionally, and rarely sleeps long enough for waiting threads to block. */
static inline void inject_delay(uint64_t seed)
{
    const int sample = get_random(&seed, 4096);
    if (sample == 0)
        sleep_ms(2);
    else if (sample < 256)
        sched_yield();
}

static inline void set_random_schedule(uint64_t *seed)
{
    static const int chunks[] = {0, 1, 1, 2, 3, 7, 64, 1000};
    const unsigned kind = omp_sched_static + (unsigned)get_random(seed, 4);
    const unsigned modifier = get_random(seed, 2) ? omp_sched_monotonic : 0;
    omp_set_schedule((omp_sched_t)(kind | modifier), chunks[get_random(seed, LENGTH(chunks))]);
}

/* In memory that is shared with the parent process. */
static uint64_t *current_seed;

static inline void run_seed(void (*property)(uint64_t), uint64_t seed)
{
    enum { HANG_SECONDS = 120 };
    *current_seed = seed;
    alarm(HANG_SECONDS);
    property(derive_seed(seed, 0));
}

static inline long get_peak_memory_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* Pools fill during the first half; the second may add a tenth and 1 MiB to the peak. */
static inline void run_soak_test(void (*property)(uint64_t), long seconds)
{
    const time_t start = time(NULL);
    const uint64_t first = (uint64_t)start << 24;
    uint64_t seed = first;
    long midpoint_kib = 0;
    for (long elapsed = 0; elapsed < seconds; elapsed = (long)(time(NULL) - start)) {
        run_seed(property, seed++);
        if (elapsed <= seconds / 2)
            midpoint_kib = get_peak_memory_kib();
    }
    printf("%llu seeds in %ld s; peak memory %ld KiB half way and %ld KiB at the end\n",
           (unsigned long long)(seed - first), seconds, midpoint_kib, get_peak_memory_kib());
    CHECK(get_peak_memory_kib() <= midpoint_kib + midpoint_kib / 10 + 1024);
}

/* Forks, and returns in the child. The parent reports the seed of any failure, including a
 * timeout. */
static inline void fork_and_monitor_child(void)
{
    current_seed =
        mmap(NULL, sizeof *current_seed, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(current_seed != MAP_FAILED);
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0)
        return;
    int status;
    signal(SIGTERM, SIG_IGN);
    CHECK_EQ(waitpid(child, &status, 0), child);
    if (status != 0)
        printf("%s at seed %llu\n", WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "failed",
               (unsigned long long)*current_seed);
    exit(status != 0);
}

static inline int check_property(void (*property)(uint64_t), uint64_t seeds, int argc, char **argv)
{
    const char *soak_seconds = getenv("SOAK_SECONDS");
    fork_and_monitor_child();
    if (soak_seconds) {
        const long seconds = strtol(soak_seconds, NULL, 10);
        CHECK(seconds > 0);
        run_soak_test(property, seconds);
        return 0;
    }
    /* Each size of team gets seeds of its own. */
    const uint64_t first =
        argc > 1 ? strtoull(argv[1], NULL, 10) : (uint64_t)omp_get_max_threads() * 100000;
    if (argc > 1)
        seeds = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    for (uint64_t seed = first; seed < first + seeds; seed++)
        run_seed(property, seed);
    return 0;
}

#endif
