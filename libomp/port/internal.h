/* Declarations that the back ends share. Private to the port. */
#ifndef KMP_PORT_INTERNAL_H
#define KMP_PORT_INTERNAL_H

#include "port/port.h"

#include <errno.h>

static constexpr uint64_t KMP_NS_PER_SECOND = 1'000'000'000;

static inline void kmp_port_restore_errno(const int *saved)
{
    errno = *saved;
}

/* Restores errno when the enclosing block is left. */
#define KMP_PRESERVE_ERRNO                                                                         \
    [[maybe_unused, gnu::cleanup(kmp_port_restore_errno)]] const int saved_errno = errno

/* Returns at least 1. */
uint32_t kmp_port_count_online_cpus(void);
/* Stores the calling thread's affinity mask in the zeroed `mask`. Returns false if `mask` is too
 * small. */
bool kmp_port_read_mask(struct kmp_mask mask);
/* Likewise, when the affinity mask is unknown: CPUs 0 to kmp_port_count_online_cpus() - 1. */
bool kmp_port_read_online_mask(struct kmp_mask mask);

/* Returns an upper bound on the size of a thread's static TLS. */
size_t kmp_port_get_tls_size(void);

#endif
