runtime_sources += \
	libomp/kmpc/alloc.c \
	libomp/kmpc/atomic.c \
	libomp/kmpc/depend.c \
	libomp/kmpc/depend.h \
	libomp/kmpc/error.c \
	libomp/kmpc/interop.c \
	libomp/kmpc/kmpc.h \
	libomp/kmpc/locks.c \
	libomp/kmpc/loop.c \
	libomp/kmpc/microtask.c \
	libomp/kmpc/microtask.h \
	libomp/kmpc/parallel.c \
	libomp/kmpc/queries.c \
	libomp/kmpc/sync.c \
	libomp/kmpc/task.c \
	libomp/kmpc/task_reduction.c \
	libomp/kmpc/threadprivate.c \
	libomp/kmpc/transfer.c \
	libomp/kmpc/types.h
