runtime_sources += \
	libomp/sync/claim_backoff.c \
	libomp/sync/claim_backoff.h \
	libomp/sync/eventcount.c \
	libomp/sync/eventcount.h \
	libomp/sync/lock.c \
	libomp/sync/lock.h \
	libomp/sync/lock_queue.c \
	libomp/sync/lock_queue.h \
	libomp/sync/once.c \
	libomp/sync/once.h \
	libomp/sync/ranges.c \
	libomp/sync/ranges.h \
	libomp/sync/wait.c \
	libomp/sync/wait.h
