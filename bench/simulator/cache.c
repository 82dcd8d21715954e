/*
 * The cost of cache coherence. Each core has an unbounded private cache, and the first access to a
 * line is free. A load miss waits for the nearest copy. A write waits to invalidate the farthest
 * one, and the misses on one line serialize. Plain stores complete in the background.
 */
#include "simulator.h"

#include <stdlib.h>
#include <string.h>

constexpr int LINE_SHIFT = 6;
constexpr int LINES_PER_PAGE = 64;
constexpr int BUCKET_COUNT = 1 << 16;
constexpr int SHARER_WORD_COUNT = MAX_CORE_COUNT / 64;
/* For how long a load miss delays the next miss on its line. */
constexpr int64_t LOAD_OCCUPANCY_PS = 4 * PS_PER_NS;

struct line {
    uint64_t sharers[SHARER_WORD_COUNT];
    int64_t ready_ps;
    bool is_shared;
};

struct page {
    uint64_t number;
    struct page *next;
    struct line lines[LINES_PER_PAGE];
};

int64_t miss_count;
static struct page *buckets[BUCKET_COUNT];

static struct line *get_line(uint64_t line_number)
{
    uint64_t page_number = line_number / LINES_PER_PAGE;
    struct page **link = &buckets[(page_number * 0x9e3779b97f4a7c15 >> 32) % BUCKET_COUNT];
    while (*link && (*link)->number != page_number)
        link = &(*link)->next;
    if (!*link) {
        *link = calloc(1, sizeof **link);
        if (!*link)
            exit_with_error("out of memory");
        (*link)->number = page_number;
    }
    return &(*link)->lines[line_number % LINES_PER_PAGE];
}

static int64_t get_latency_ps(int cpu, int other_cpu)
{
    if (cpu / machine.cores_per_l3 == other_cpu / machine.cores_per_l3)
        return machine.l3_latency_ns * PS_PER_NS;
    if (cpu / machine.cores_per_socket == other_cpu / machine.cores_per_socket)
        return machine.socket_latency_ns * PS_PER_NS;
    return machine.remote_latency_ns * PS_PER_NS;
}

/* Returns the latency of a miss, or 0 if no other core has the line. A write ends spins on it. */
static int64_t snoop_sharers(const struct core *core, const struct line *line, uint64_t line_number,
                             bool is_write)
{
    int64_t result_ps = 0;
    for (int word = 0; word < SHARER_WORD_COUNT; word++)
        for (uint64_t bits = line->sharers[word]; bits; bits &= bits - 1) {
            struct core *sharer = &cores[word * 64 + __builtin_ctzll(bits)];
            if (sharer == core)
                continue;
            int64_t latency_ps = get_latency_ps(core->cpu, sharer->cpu);
            if (result_ps == 0 || (is_write ? latency_ps > result_ps : latency_ps < result_ps))
                result_ps = latency_ps;
            if (is_write)
                roll_back_spin(sharer, line_number, core->clock_ps);
        }
    return result_ps;
}

void access_memory(struct core *core, uint64_t address, enum access_kind kind)
{
    uint64_t line_number = address >> LINE_SHIFT;
    struct line *line = get_line(line_number);
    uint64_t *sharer_word = &line->sharers[core->index / 64];
    uint64_t sharer_bit = UINT64_C(1) << core->index % 64;
    if (*sharer_word & sharer_bit && (kind == LOAD || !line->is_shared)) {
        if (kind == LOAD)
            record_load(core, line_number);
        return;
    }
    int64_t latency_ps = snoop_sharers(core, line, line_number, kind != LOAD);
    if (latency_ps == 0) {
        *sharer_word |= sharer_bit;
        return;
    }
    miss_count++;
    int64_t start_ps = line->ready_ps > core->clock_ps ? line->ready_ps : core->clock_ps;
    line->ready_ps = start_ps + (kind == LOAD ? LOAD_OCCUPANCY_PS : latency_ps);
    line->is_shared = kind == LOAD;
    if (kind != LOAD)
        memset(line->sharers, 0, sizeof line->sharers);
    *sharer_word |= sharer_bit;
    if (kind != STORE)
        core->clock_ps = start_ps + latency_ps;
    else if (line->ready_ps > core->stores_complete_ps)
        core->stores_complete_ps = line->ready_ps;
    end_quiet_interval(core);
}
