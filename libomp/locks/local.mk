runtime_sources += \
	libomp/locks/mutex.c \
	libomp/locks/mutex.h \
	libomp/locks/nest_lock.c \
	libomp/locks/nest_lock.h \
	libomp/locks/types.h
