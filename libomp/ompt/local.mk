pkginclude_HEADERS += libomp/include/omp-tools.h libomp/include/omp-tools-devices.h \
	libomp/include/omp-tools-debug.h

runtime_sources += \
	libomp/ompt/checks.c \
	libomp/ompt/debug.c \
	libomp/ompt/debug.h \
	libomp/ompt/devices.c \
	libomp/ompt/devices.h \
	libomp/ompt/events.h \
	libomp/ompt/inquiry.h \
	libomp/ompt/inquiry_context.c \
	libomp/ompt/inquiry_lookup.c \
	libomp/ompt/inquiry_machine.c \
	libomp/ompt/inquiry_names.c \
	libomp/ompt/regions.c \
	libomp/ompt/sanitizer.c \
	libomp/ompt/search.c \
	libomp/ompt/state_names.h \
	libomp/ompt/sync.c \
	libomp/ompt/tasks.c \
	libomp/ompt/tool.c \
	libomp/ompt/tool.h \
	libomp/ompt/types.h \
	libomp/ompt/work.c
