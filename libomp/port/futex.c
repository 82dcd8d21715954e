/* kmp_port_sleep and kmp_port_wake on Linux futexes. */
#include "port/internal.h"

#include <sys/syscall.h>
#include <unistd.h>

/* <linux/futex.h> is not part of every C library. */
enum futex_operation : long { WAIT_PRIVATE = 128, WAKE_PRIVATE = 129 };

/* The C library's timespec may be wider than the one that SYS_futex takes. */
#ifdef __x86_64__
typedef long long kernel_long; /* also on x32 */
#else
typedef long kernel_long;
#endif

static void call_futex(_Atomic uint32_t *word, enum futex_operation operation, uint32_t value,
                       uint64_t timeout_ns)
{
    KMP_PRESERVE_ERRNO;
    bool has_timeout = timeout_ns != KMP_NO_TIMEOUT;
    int32_t seconds = (int32_t)KMP_MIN(timeout_ns / KMP_NS_PER_SECOND, INT32_MAX);
    int32_t nanoseconds = (int32_t)(timeout_ns % KMP_NS_PER_SECOND);
#ifdef SYS_futex
    kernel_long timeout[] = {seconds, nanoseconds};
    if (syscall(SYS_futex, word, (long)operation, (long)value, has_timeout ? timeout : nullptr) >=
            0 ||
        errno != ENOSYS)
        return;
#endif
    /* Newer 32-bit architectures, such as RISC-V, have only this system call. */
#ifdef SYS_futex_time64
    int64_t timeout64[] = {seconds, nanoseconds};
    (void)syscall(SYS_futex_time64, word, (long)operation, (long)value,
                  has_timeout ? timeout64 : nullptr);
#endif
}

void kmp_port_sleep(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns)
{
    call_futex(word, WAIT_PRIVATE, expected, timeout_ns);
}

void kmp_port_wake(_Atomic uint32_t *word, bool wake_all)
{
    call_futex(word, WAKE_PRIVATE, wake_all ? INT32_MAX : 1, KMP_NO_TIMEOUT);
}

void kmp_port_reset_in_child(void)
{
    /* The wait queues are in the kernel, and are empty in the child. */
}
