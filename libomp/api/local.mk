pkginclude_HEADERS += libomp/include/omp.h

runtime_sources += \
	libomp/api/address_set.c \
	libomp/api/address_set.h \
	libomp/api/affinity.c \
	libomp/api/affinity.h \
	libomp/api/allocator.c \
	libomp/api/allocator.h \
	libomp/api/controls.c \
	libomp/api/controls.h \
	libomp/api/entry.h \
	libomp/api/error.c \
	libomp/api/error.h \
	libomp/api/forms.h \
	libomp/api/kmp_affinity_mask.c \
	libomp/api/kmp_extensions.c \
	libomp/api/omp_affinity.c \
	libomp/api/omp_device_controls.c \
	libomp/api/omp_devices.c \
	libomp/api/omp_interop.c \
	libomp/api/omp_locks.c \
	libomp/api/omp_memory.c \
	libomp/api/omp_memory_partitions.c \
	libomp/api/omp_memory_spaces.c \
	libomp/api/omp_routines.c \
	libomp/api/position.h \
	libomp/api/transfer_forms.h
