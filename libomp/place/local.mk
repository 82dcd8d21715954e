runtime_sources += \
	libomp/place/format.c \
	libomp/place/format.h \
	libomp/place/grammar.c \
	libomp/place/list.c \
	libomp/place/list.h \
	libomp/place/locality.c \
	libomp/place/locality.h \
	libomp/place/machine.h \
	libomp/place/mask.c \
	libomp/place/mask.h \
	libomp/place/ordering.c \
	libomp/place/place.c \
	libomp/place/place.h \
	libomp/place/subset.c \
	libomp/place/topology.c \
	libomp/place/topology.h

if HAVE_HWLOC
runtime_sources += libomp/place/hwloc.c
else
runtime_sources += libomp/place/flat.c
endif
