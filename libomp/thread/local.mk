runtime_sources += \
	libomp/thread/layout.c \
	libomp/thread/layout_fields.h \
	libomp/thread/registry.c \
	libomp/thread/registry.h \
	libomp/thread/types.h \
	libomp/thread/worker.c \
	libomp/thread/worker.h
