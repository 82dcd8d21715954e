runtime_sources += \
	libomp/task/create.c \
	libomp/task/create.h \
	libomp/task/depend.c \
	libomp/task/depend.h \
	libomp/task/deque.c \
	libomp/task/deque.h \
	libomp/task/exclusion.c \
	libomp/task/graph.c \
	libomp/task/graph.h \
	libomp/task/idle.c \
	libomp/task/idle.h \
	libomp/task/inbox.c \
	libomp/task/inbox.h \
	libomp/task/lineage.c \
	libomp/task/lineage.h \
	libomp/task/pool.c \
	libomp/task/pool.h \
	libomp/task/run.c \
	libomp/task/run.h \
	libomp/task/tally.h \
	libomp/task/task.h \
	libomp/task/taskgroup.c \
	libomp/task/taskgroup.h \
	libomp/task/taskloop.c \
	libomp/task/taskloop.h \
	libomp/task/throttle.c \
	libomp/task/wait.c
