/* Samples the program's instruction pointers from outside, with perf events. The program gets no
 * signal, and the time before its first OpenMP call is covered too. */
#ifndef TUTTI_PROFILE_SAMPLER_H
#define TUTTI_PROFILE_SAMPLER_H

#include "profile/profile.h"

/* Samples the programs that this process's children execute from now on. Sets
 * `profile->sampling_error` if the kernel refuses. */
struct sampler *start_sampler(struct profile *profile);
/* Counts the new samples that fall in a gap between regions. */
void read_samples(struct sampler *sampler, const struct run_state *run);
/* Adds the samples to the merged rows of `profile`, and frees `sampler`. */
void finish_sampler(struct sampler *sampler, struct profile *profile);

#endif
