runtime_sources += \
	libomp/memory/account.c \
	libomp/memory/account.h \
	libomp/memory/allocator.c \
	libomp/memory/allocator.h \
	libomp/memory/block.c \
	libomp/memory/block.h \
	libomp/memory/cache.c \
	libomp/memory/cache.h \
	libomp/memory/environment.c \
	libomp/memory/space.c \
	libomp/memory/space.h \
	libomp/memory/memory.h
