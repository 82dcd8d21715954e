/* The distance that keeps two threads' variables from sharing a cache line. */
#ifndef KMP_PORT_CACHE_LINE_H
#define KMP_PORT_CACHE_LINE_H

#include <stddef.h>

#ifdef __s390x__
constexpr size_t KMP_CACHE_LINE_SIZE = 256;
#elifdef __powerpc64__
constexpr size_t KMP_CACHE_LINE_SIZE = 128;
#else
constexpr size_t KMP_CACHE_LINE_SIZE = 64;
#endif

#endif
