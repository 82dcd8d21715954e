/* Reference-counted buffers. */
#ifndef KMP_BASE_SHARED_BUFFER_H
#define KMP_BASE_SHARED_BUFFER_H

#include "base/base.h"

/* Zeroed, on cache lines of its own, and with one reference. */
void *kmp_shared_buffer_allocate(size_t size, size_t alignment);
void kmp_shared_buffer_retain(void *memory);
void kmp_shared_buffer_release(void *memory);

#endif
