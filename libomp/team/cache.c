#include "team/cache.h"

void kmp_team_destroy_cached(struct kmp_thread *self)
{
    if (self->outer_team) {
        kmp_team_destroy(self->outer_team);
        self->outer_team = nullptr;
        kmp_team_pool_destroy_idle();
    }
    while (self->cached_serial_teams)
        kmp_team_destroy(kmp_team_take_serial(self));
}
