runtime_sources += libomp/port/exit.c libomp/port/exit.h libomp/port/frame.c libomp/port/frame.h \
	libomp/port/port.h libomp/port/internal.h libomp/port/common.c libomp/port/image.c \
  libomp/port/self.c libomp/port/self.h \
  libomp/port/cache_line.h libomp/port/elf.h libomp/port/symbol.c

if PORT_LINUX
runtime_sources += libomp/port/linux.c libomp/port/futex.c libomp/port/external_load.c \
  libomp/port/cgroup.c libomp/port/cgroup.h libomp/port/file.c libomp/port/file.h \
  libomp/port/cpu_groups.c libomp/port/cpu_groups.h libomp/port/program.c
else
runtime_sources += libomp/port/parking.c
endif

if PORT_SOLARIS
runtime_sources += libomp/port/solaris.c libomp/port/solaris_binding.c
endif

if PORT_POSIX
runtime_sources += libomp/port/posix.c
endif
