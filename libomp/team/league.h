/* The teams construct. */
#ifndef KMP_TEAM_LEAGUE_H
#define KMP_TEAM_LEAGUE_H

#include "thread/registry.h"

struct kmp_league {
    const struct kmp_abi_policy *policy;
    kmp_body_fn *body;
    void *data;
    const void *code;
    uint32_t num_teams, thread_limit; /* 0: no clause */
};

void kmp_league_run(struct kmp_thread *self, const struct kmp_league *league,
                    struct kmp_call_site site);

/* For a program that calls the body itself. kmp_league_begin starts the first team.
 * kmp_league_advance starts the next, or ends the league and returns false. */
void kmp_league_begin(struct kmp_thread *self, const struct kmp_league *league,
                      struct kmp_call_site site);
bool kmp_league_advance(struct kmp_thread *self, struct kmp_call_site site);

#endif
