/* OpenMP in the constructors and destructors of static and thread-local objects.
   tutti-teams: 4 */
#include "../tutti.c/cases.h"

#include <unistd.h>

namespace
{

int destroyed_count;

struct UsesOpenMP {
    omp_lock_t lock;

    UsesOpenMP() noexcept
    {
        omp_init_lock(&lock);
        check_working_team(2);
    }

    ~UsesOpenMP()
    {
        omp_set_lock(&lock);
        check_working_team(3);
        omp_unset_lock(&lock);
        omp_destroy_lock(&lock);
        increment_relaxed(&destroyed_count);
    }
};

/* Constructed first, so destroyed after both thread-local objects and the static object. */
struct FinalCheck {
    ~FinalCheck()
    {
        CHECK_EQ(load_relaxed(&destroyed_count), 3);
        _exit(0);
    }
} final_check;

UsesOpenMP static_object;

void *use_local_object(void *unused)
{
    static thread_local UsesOpenMP local_object;
    CHECK(omp_test_lock(&local_object.lock));
    omp_unset_lock(&local_object.lock);
    return unused;
}

} // namespace

int main()
{
    join_thread(start_thread(use_local_object, nullptr));
    CHECK_EQ(load_relaxed(&destroyed_count), 1);
    use_local_object(nullptr);
    return 1; /* ~FinalCheck() exits with 0 if the test passes. */
}
