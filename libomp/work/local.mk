runtime_sources += \
	libomp/work/doacross.c \
	libomp/work/doacross.h \
	libomp/work/group_claim.c \
	libomp/work/group_claim.h \
	libomp/work/loop.c \
	libomp/work/loop.h \
	libomp/work/ordered.c \
	libomp/work/ordered.h \
	libomp/work/reduction.c \
	libomp/work/reduction.h \
	libomp/work/reduction_tree.c \
	libomp/work/reduction_tree.h \
	libomp/work/single.h \
	libomp/work/slots.c \
	libomp/work/slots.h \
	libomp/work/stealing.c \
	libomp/work/stealing.h \
	libomp/work/types.h
