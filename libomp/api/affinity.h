/* OpenMP's place and affinity routines. Each initializes the runtime if necessary. Fortran strings
 * have no terminator, so every string is passed with its length. */
#ifndef KMP_API_AFFINITY_H
#define KMP_API_AFFINITY_H

#include "settings/abi_policy.h"

int kmp_api_get_num_places(void);
/* Returns 0 if `place` is out of range. */
int kmp_api_get_place_num_procs(int place);
/* Writes kmp_api_get_place_num_procs(place) numbers. */
void kmp_api_get_place_proc_ids(int place, int *ids);
int kmp_api_get_place_num(void);
int kmp_api_get_partition_num_places(void);
/* Writes kmp_api_get_partition_num_places() numbers. */
void kmp_api_get_partition_place_nums(int *places);

/* A `length` of 0 selects affinity-format-var, except in kmp_api_set_affinity_format. */
void kmp_api_set_affinity_format(const char *format, size_t length);
void kmp_api_display_affinity(const char *format, size_t length,
                              const struct kmp_abi_policy *policy);
/* These write at most `size` characters and no terminator, and return the untruncated length. */
size_t kmp_api_get_affinity_format(char *buffer, size_t size);
size_t kmp_api_capture_affinity(char *buffer, size_t size, const char *format, size_t length);

#endif
