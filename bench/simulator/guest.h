/* What guest.c offers to the harness. The weak symbols are null outside the simulator. */
#ifndef BENCH_SIMULATOR_GUEST_H
#define BENCH_SIMULATOR_GUEST_H

/* Advances the calling thread's clock without executing instructions. */
[[gnu::weak]] void simulate_work(long duration_ns);

/* Coarse pauses make long spin-waits cheap to simulate, and every wait inaccurate. */
[[gnu::weak]] void set_coarse_pauses(bool is_enabled);

/* Returns the number of cache misses of all threads so far. */
[[gnu::weak]] long get_simulated_miss_count();

#endif
