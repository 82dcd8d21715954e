/* File input without stdio or cancellation points. These functions may change errno. */
#ifndef KMP_PORT_FILE_H
#define KMP_PORT_FILE_H

#include "base/base.h"

/* Reads at most `size` - 1 bytes into `text` with one system call, and terminates it. Returns false
 * if the file is unreadable or empty. */
bool kmp_file_read_prefix(int directory_fd, const char *path, char *text, size_t size);

struct kmp_file_mapping {
    void *bytes;
    size_t size;
};

/* Reads a file of unknown size into anonymous memory, as a string, without calling malloc. The
 * caller unmaps it. `bytes` is MAP_FAILED on failure. */
struct kmp_file_mapping kmp_file_read_all(const char *path);
/* Maps the whole file read-only; the caller unmaps it. `bytes` is MAP_FAILED on failure. */
struct kmp_file_mapping kmp_file_map(const char *path);

#endif
