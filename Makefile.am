ACLOCAL_AMFLAGS = -I m4

AM_CFLAGS = $(STD_CFLAGS) $(WARN_CFLAGS)

## Each directory's local.mk adds to these.
runtime_sources =
pkglib_LTLIBRARIES = lib/libomp.la
pkginclude_HEADERS =
bin_PROGRAMS =
EXTRA_PROGRAMS =
dist_man_MANS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = dev
phony_targets =

runtime_cppflags = -include config.h -I$(srcdir)/libomp -I$(srcdir)/libomp/include $(HWLOC_CFLAGS)

lib_libomp_la_SOURCES = $(runtime_sources)
lib_libomp_la_CPPFLAGS = $(runtime_cppflags) $(export_cppflags)
lib_libomp_la_CFLAGS = $(AM_CFLAGS) $(RUNTIME_CFLAGS)
lib_libomp_la_LDFLAGS = -version-info 5:0:0 -Wl,-z,nodelete $(export_ldflags)

include exports/local.mk

## From the lowest layer to the highest.
include libomp/base/local.mk
include libomp/port/local.mk
include libomp/settings/local.mk
include libomp/sync/local.mk
include libomp/place/local.mk
include libomp/memory/local.mk
include libomp/ompt/local.mk
include libomp/thread/local.mk
include libomp/task/local.mk
include libomp/team/local.mk
include libomp/lifecycle/local.mk
include libomp/work/local.mk
include libomp/locks/local.mk
include libomp/device/local.mk
include libomp/api/local.mk
include libomp/kmpc/local.mk
include gomp-compat/local.mk
include gomp-compat/openacc/local.mk

include tools/local.mk
include packaging/local.mk
include libompd/local.mk
include bench/local.mk
include testsuite/local.mk

.PHONY: $(phony_targets)
