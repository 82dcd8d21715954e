runtime_sources += \
	libomp/base/base.h \
	libomp/base/heap.c \
	libomp/base/heap.h \
	libomp/base/message.c \
	libomp/base/message.h \
	libomp/base/sanitizer.h \
	libomp/base/shared_buffer.c \
	libomp/base/shared_buffer.h \
	libomp/base/signals.h
