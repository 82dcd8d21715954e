#ifndef KMP_PORT_CGROUP_H
#define KMP_PORT_CGROUP_H

#include "base/base.h"

/* Returns the minimum CPU quota of the caller's cgroup and its ancestors, rounded up to whole CPUs,
 * or 0 for none. `root` prefixes every path, and is "" except in tests. May change errno. */
uint32_t kmp_cgroup_read_cpu_quota(const char *root);

#endif
