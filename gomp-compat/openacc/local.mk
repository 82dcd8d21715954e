runtime_sources += \
	gomp-compat/openacc/acc.h \
	gomp-compat/openacc/constructs.c \
	gomp-compat/openacc/data.c \
	gomp-compat/openacc/device.c \
	gomp-compat/openacc/plugin.c \
	gomp-compat/openacc/profile.c \
	gomp-compat/openacc/routines.c
