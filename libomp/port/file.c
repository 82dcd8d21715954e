#include "port/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static constexpr size_t INITIAL_BUFFER_SIZE = 64 * 1024;

/* Uses raw system calls, which are not cancellation points: the caller may hold a lock. */
static long open_file(int directory_fd, const char *path, int flags)
{
    return syscall(SYS_openat, (long)directory_fd, path, (long)(O_RDONLY | O_CLOEXEC | flags));
}

/* Reads once and terminates `text`. Returns its length: 0 at the end of the file or on an error. */
static size_t read_string(long fd, char *text, size_t size)
{
    long length;
    do
        length = syscall(SYS_read, fd, text, size - 1);
    while (length < 0 && errno == EINTR);
    length = KMP_MAX(length, 0);
    text[length] = '\0';
    return (size_t)length;
}

struct kmp_file_mapping kmp_file_read_all(const char *path)
{
    struct kmp_file_mapping text = {MAP_FAILED, INITIAL_BUFFER_SIZE};
    long fd = open_file(AT_FDCWD, path, 0);
    if (fd < 0)
        return text;
    text.bytes = mmap(nullptr, text.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    for (size_t length = 0, read_length = 1; read_length && text.bytes != MAP_FAILED;) {
        read_length = read_string(fd, (char *)text.bytes + length, text.size - length);
        length += read_length;
        if (length >= text.size / 2) {
            void *bytes = mremap(text.bytes, text.size, 2 * text.size, MREMAP_MAYMOVE);
            if (bytes == MAP_FAILED)
                (void)munmap(text.bytes, text.size);
            text = (struct kmp_file_mapping){bytes, 2 * text.size};
        }
    }
    (void)syscall(SYS_close, fd);
    return text;
}

bool kmp_file_read_prefix(int directory_fd, const char *path, char *text, size_t size)
{
    long fd = open_file(directory_fd, path, 0);
    if (fd < 0)
        return false;
    size_t length = read_string(fd, text, size);
    (void)syscall(SYS_close, fd);
    return length > 0;
}

struct kmp_file_mapping kmp_file_map(const char *path)
{
    struct kmp_file_mapping mapping = {MAP_FAILED, 0};
    long fd = open_file(AT_FDCWD, path, O_NONBLOCK);
    if (fd < 0)
        return mapping;
    struct stat status;
    if (fstat((int)fd, &status) == 0) {
        mapping.size = (size_t)status.st_size;
        mapping.bytes = mmap(nullptr, mapping.size, PROT_READ, MAP_PRIVATE, (int)fd, 0);
    }
    (void)syscall(SYS_close, fd);
    return mapping;
}
