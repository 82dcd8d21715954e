/* The part of a thread that kmpc/ owns. */
#ifndef KMP_KMPC_TYPES_H
#define KMP_KMPC_TYPES_H

#include "settings/settings.h"

/* Clauses that Clang passes in separate calls before the construct. */
struct kmpc_clauses {
    uint32_t num_threads, num_teams, teams_thread_limit;
    uint8_t bind;
    bool strict, strict_is_fatal;
    const char *strict_message;
    struct kmp_level_list nested_thread_counts;
};

struct kmpc_thread {
    void *threadprivate; /* see kmpc/threadprivate.c */
    struct kmpc_clauses clauses;
    bool has_pending_sections; /* between __kmpc_sections_init and the first section */
};

#endif
