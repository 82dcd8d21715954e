/* Whichever routine a process calls first starts the tool. A later query does not register its
 * thread, so it is safe in a signal handler.
 *
 * tutti-sources: tool/events.c tool/strict.c
 * tutti-teams: 2
 */
#include "../tutti.c/cases.h"
#include "tool/events.h"

#include <sys/wait.h>

enum { PAUSE_STOP_TOOL = 3, HOST_DEVICE = 0 };

/* Without a prototype from omp.h, the compiler cannot evaluate or remove a call. */
#define CHECK_STARTS_TOOL(type, routine, parameters, ...)                                          \
    do {                                                                                           \
        extern type call_##routine parameters __asm__(#routine);                                   \
        if (fork_for_routine(#routine)) {                                                          \
            call_##routine(__VA_ARGS__);                                                           \
            _exit(runtime.lookup == NULL);                                                         \
        }                                                                                          \
    } while (0)

/* Returns true in the child. The parent checks the child's exit status. */
static bool fork_for_routine(const char *name)
{
    puts(name);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0)
        return true;
    int status = -1;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
    return false;
}

static void first_routine_starts_tool(void)
{
    static omp_lock_t lock;
    CHECK_STARTS_TOOL(int, omp_get_thread_num, (void));
    CHECK_STARTS_TOOL(int, omp_get_num_threads, (void));
    CHECK_STARTS_TOOL(int, omp_in_parallel, (void));
    CHECK_STARTS_TOOL(int, omp_get_level, (void));
    CHECK_STARTS_TOOL(int, omp_get_num_teams, (void));
    CHECK_STARTS_TOOL(int, omp_in_final, (void));
    CHECK_STARTS_TOOL(int, omp_get_team_size, (int), 0);
    CHECK_STARTS_TOOL(int, omp_get_ancestor_thread_num, (int), 0);
    CHECK_STARTS_TOOL(int, omp_get_supported_active_levels, (void));
    CHECK_STARTS_TOOL(int, omp_get_num_devices, (void));
    CHECK_STARTS_TOOL(int, omp_is_initial_device, (void));
    CHECK_STARTS_TOOL(int, omp_get_device_from_uid, (const char *), "");
    CHECK_STARTS_TOOL(double, omp_get_wtime, (void));
    CHECK_STARTS_TOOL(double, omp_get_wtick, (void));
    CHECK_STARTS_TOOL(void, omp_init_lock, (omp_lock_t *), &lock);
    CHECK(runtime.lookup == NULL);
}

static void *query_without_registering(void *unused)
{
    CHECK_EQ(omp_get_thread_num(), 0);
    CHECK(omp_get_wtime() > 0);
    CHECK(runtime.get_thread_data() == NULL);
    return unused;
}

static void later_query_does_not_register_thread(void)
{
    CHECK_EQ(omp_get_level(), 0);
    CHECK(runtime.lookup != NULL);
    join_thread(start_thread(query_without_registering, NULL));
}

static void only_pause_of_all_devices_stops_tool(void)
{
    CHECK(omp_pause_resource((omp_pause_resource_t)PAUSE_STOP_TOOL, HOST_DEVICE) != 0);
    CHECK_EQ(get_finalize_count(), 0);
    CHECK_EQ(omp_pause_resource_all((omp_pause_resource_t)PAUSE_STOP_TOOL), 0);
    CHECK_EQ(get_finalize_count(), 1);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(first_routine_starts_tool),
        CASE(later_query_does_not_register_thread),
        CASE(only_pause_of_all_devices_stops_tool),
    };
    return RUN_CASES(cases, argc, argv);
}
