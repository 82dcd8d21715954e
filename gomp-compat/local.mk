runtime_sources += \
	gomp-compat/alloc.c \
	gomp-compat/depend.c \
	gomp-compat/depend.h \
	gomp-compat/error.c \
	gomp-compat/gomp.h \
	gomp-compat/image.c \
	gomp-compat/loop.c \
	gomp-compat/maps.c \
	gomp-compat/maps.h \
	gomp-compat/parallel.c \
	gomp-compat/reduction.c \
	gomp-compat/sync.c \
	gomp-compat/target.c \
	gomp-compat/task.c
