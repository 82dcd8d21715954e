#include "team/affinity.h"

#include "place/format.h"
#include "team/team.h"
#include "team/tree.h"

static uint32_t add_to_digest(uint32_t digest, uint32_t value)
{
    return kmp_hash_key((uint64_t)digest << 32 | value);
}

/* If any member's line would change, OpenMP requires the lines of all members. */
void kmp_team_prepare_affinity(const struct kmp_thread *self, struct kmp_team *team,
                               const struct kmp_abi_policy *policy)
{
    uint32_t digest = add_to_digest(team->level, team->size);
    digest = add_to_digest(digest, (uint32_t)team->initial->team_num);
    digest = add_to_digest(digest, team->outer->thread_num);
    for (uint32_t thread_num = 0; thread_num < team->size; thread_num++)
        digest = add_to_digest(digest, (uint32_t)kmp_team_get_placement(team, thread_num).place);
    team->affinity.should_display =
        digest != self->displayed_digest &&
        (team->size > 1 || policy->redisplays_serial_affinity || !self->displayed_digest);
    team->affinity.digest = digest;
    team->affinity.displays_on_stdout = policy->displays_affinity_on_stdout;
}

static void bind_member(struct kmp_thread *self, int32_t place)
{
    /* A primary thread belongs to the program, which may have set its mask. */
    if (self->bound_place == KMP_NO_PLACE && self->member->thread_num == 0 &&
        !kmp_place_has_initial_mask())
        self->has_program_mask = true;
    if (!self->has_program_mask)
        kmp_place_bind_thread(place);
    self->bound_place = place;
}

void kmp_member_apply_affinity(struct kmp_thread *self)
{
    const struct kmp_team *team = self->member->team;
    int32_t place = self->member->placement.place;
    if (team->bind != KMP_BIND_FALSE && place != self->bound_place && place != KMP_NO_PLACE)
        bind_member(self, place);
    if (team->affinity.should_display && team->kind == KMP_TEAM_PARALLEL) {
        struct kmp_position position = kmp_team_get_position(self);
        kmp_format_display(nullptr, 0, &position, team->affinity.displays_on_stdout);
        self->displayed_digest = team->affinity.digest;
    }
}

void kmp_team_finish_affinity(struct kmp_thread *self, const struct kmp_team *team)
{
    if (team->outer->team != self->initial_team || !kmp_place_should_reset_mask())
        return;
    if (!self->has_program_mask)
        kmp_place_unbind_thread(self->bound_place);
    self->bound_place = KMP_NO_PLACE;
}

void kmp_team_reset_affinity_in_child(struct kmp_thread *self)
{
    /* A thread that was never bound may have inherited place 0 from a bound initial thread. */
    int32_t place = self && self->bound_place != KMP_NO_PLACE ? self->bound_place : 0;
    kmp_place_unbind_child(self && self->has_program_mask ? KMP_NO_PLACE : place);
    if (self) {
        self->bound_place = KMP_NO_PLACE;
        self->displayed_digest = 0;
    }
}
