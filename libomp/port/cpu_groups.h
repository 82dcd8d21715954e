#ifndef KMP_PORT_CPU_GROUPS_H
#define KMP_PORT_CPU_GROUPS_H

#include "port/port.h"

/* Implements kmp_port_read_localities. `root` prefixes every path, and is "" except in tests. May
 * change errno. */
struct kmp_locality_table kmp_cpu_groups_read(const char *root, struct kmp_mask mask);

#endif
