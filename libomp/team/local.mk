runtime_sources += \
	libomp/team/affinity.c \
	libomp/team/affinity.h \
	libomp/team/barrier.c \
	libomp/team/barrier.h \
	libomp/team/cache.c \
	libomp/team/cache.h \
	libomp/team/cancel.c \
	libomp/team/cancel_barrier.c \
	libomp/team/league.c \
	libomp/team/league.h \
	libomp/team/member.c \
	libomp/team/member.h \
	libomp/team/ompt_join.c \
	libomp/team/ompt_join.h \
	libomp/team/pool.c \
	libomp/team/pool.h \
	libomp/team/region.c \
	libomp/team/region.h \
	libomp/team/slot_blocks.c \
	libomp/team/slot_blocks.h \
	libomp/team/storage.c \
	libomp/team/storage.h \
	libomp/team/team.h \
	libomp/team/tree.c \
	libomp/team/tree.h \
	libomp/team/types.h \
	libomp/team/worker.c
