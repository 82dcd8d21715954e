## The library's names: everything that is generated from exports/table, and the aliases.

export_inputs = $(srcdir)/exports/table $(srcdir)/exports/generate.awk
generate = $(MKDIR_P) exports && $(AWK) -f $(srcdir)/exports/generate.awk \
	-v syntax=$(MAP_SYNTAX) -v versions=$(SYMBOL_VERSIONS)
from_table = $(srcdir)/exports/table >$@.tmp && mv $@.tmp $@

EXTRA_DIST += exports/table exports/generate.awk exports/ldconfig-stub.c exports/link-stub.c
CLEANFILES += exports/libomp.map exports/aliases.ld exports/renames.h exports/renames.stamp \
	exports/archive.ld exports/libgomp.map exports/filter-names.h exports/nodes.map \
	exports/libtutti.so lib/*.so lib/lib*.so.* lib/lib*.a lib/ldconfig/libgomp.so.1

exports/libomp.map: $(export_inputs)
	$(AM_V_GEN)$(generate) -v output=map $(from_table)

exports/aliases.ld: $(export_inputs)
	$(AM_V_GEN)$(generate) -v output=aliases $(from_table)

## Every object includes this header, so it is replaced only when its text changes.
exports/renames.stamp: $(export_inputs)
	$(AM_V_GEN)$(generate) -v output=renames $(from_table)
	$(AM_V_at)cmp -s $@ exports/renames.h || cp $@ exports/renames.h

BUILT_SOURCES += exports/atomics.h
CLEANFILES += exports/atomics.h
exports/atomics.h: $(export_inputs)
	$(AM_V_GEN)$(generate) -v output=atomics $(from_table)

exports/archive.ld: $(export_inputs)
	$(AM_V_GEN)$(generate) -v output=archive $(from_table)

export_cppflags =
export_ldflags = $(MAP_FLAG),exports/libomp.map
EXTRA_lib_libomp_la_DEPENDENCIES = exports/libomp.map

if SEVERAL_VERSIONS
BUILT_SOURCES += exports/renames.stamp
export_cppflags += -include exports/renames.h
export_ldflags += -Wl,exports/aliases.ld
EXTRA_lib_libomp_la_DEPENDENCIES += exports/aliases.ld exports/archive.ld
## An archive has no versions, so the two compilers get different files.
split_archive = if test -f libomp.a; then \
	    rm libgomp.a && mv libomp.a libgomp.a && \
	    $(INSTALL_DATA) '$(abs_builddir)/exports/archive.ld' libomp.a; \
	fi
else
split_archive = :
endif

## Symbolic links, as NAME:TARGET. Every name that a program loads is a link to the runtime, so the
## loader maps one instance, and a link to or a copy of any name needs no second file.
library_links = libgomp.so.1:libomp.so.5 libiomp5.so:libomp.so.5 libgomp.a:libomp.a \
	libiomp5.a:libomp.a

## The linker and ldconfig use a file's soname, so each needs a stub whose soname is libgomp.so.1.
## The stubs load the runtime as libtutti.so.1, a name that no other runtime has. Their file names
## do not start with "lib", so that ldconfig does not link libgomp.so.1 to them and threadpoolctl
## does not count them. libtool cannot set a soname that differs from the file name.
stubexecdir = $(pkglibdir)
stubexec_DATA =
link_stub = $(MKDIR_P) lib && $(CC) $(AM_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(STUB_LDFLAGS) \
	-shared -fPIC -o $@
gomp_stub_flags = -Wl,-h,libgomp.so.1 -Wl,-z,nodelete

if GOMP_LINK_STUB
stubexec_DATA += lib/gomp-link-stub.so
library_links += libgomp.so:gomp-link-stub.so libtutti.so.1:libomp.so.5
else
library_links += libgomp.so:libomp.so.5
endif

if GOMP_LDCONFIG_STUB
stubexec_DATA += lib/gomp-ldconfig-stub.so
library_links += ldconfig/libgomp.so.1:../gomp-ldconfig-stub.so
endif

lib/gomp-link-stub.so: $(srcdir)/exports/link-stub.c exports/libgomp.map exports/filter-names.h
	$(AM_V_CCLD)$(link_stub) -I. $(srcdir)/exports/link-stub.c $(gomp_stub_flags) \
	    $(MAP_FLAG),exports/libgomp.map -Wl,-F,libtutti.so.1 '-Wl,-rpath,$$ORIGIN'

lib/gomp-ldconfig-stub.so: $(srcdir)/exports/ldconfig-stub.c exports/nodes.map exports/libtutti.so \
	    Makefile
	$(AM_V_CCLD)$(link_stub) $(srcdir)/exports/ldconfig-stub.c $(gomp_stub_flags) \
	    $(MAP_FLAG),exports/nodes.map -Wl,--no-as-needed exports/libtutti.so \
	    '-Wl,-rpath,$$ORIGIN/..:$(pkglibdir)'

## An empty library that supplies the name for the DT_NEEDED entry above. It is not installed.
exports/libtutti.so: exports/nodes.map
	$(AM_V_CCLD)$(link_stub) -Wl,-h,libtutti.so.1 $(MAP_FLAG),exports/nodes.map

exports/nodes.map: $(export_inputs)
	$(AM_V_GEN)$(generate) -v output=nodes-map $(from_table)

exports/libgomp.map: $(export_inputs)
	$(AM_V_GEN)$(generate) -v output=filter-map $(from_table)

exports/filter-names.h: $(export_inputs)
	$(AM_V_GEN)$(generate) -v output=filter-names $(from_table)

create_library_links = for link in $(library_links); do \
	    name=$${link%:*} target=`echo $$link | cut -d: -f2`; \
	    if test -f `basename $$target`; then \
	        $(MKDIR_P) `dirname $$name` && rm -f $$name && $(LN_S) $$target $$name || exit 1; \
	    fi; \
	done && $(split_archive)

## lib/ mirrors $(pkglibdir), so that LD_LIBRARY_PATH=lib selects Tutti before it is installed.
all-local: lib/links.stamp
CLEANFILES += lib/links.stamp
lib/links.stamp: $(pkglib_LTLIBRARIES) $(stubexec_DATA)
	$(AM_V_GEN)cd lib && for file in .libs/*.so .libs/*.so.? .libs/*.a; do \
	    if test -f $$file; then rm -f `basename $$file` && $(LN_S) $$file . || exit 1; fi; \
	done && $(create_library_links)
	$(AM_V_at)touch $@

## An earlier release installed libgomp.so.1.0.0, to which ldconfig would link libgomp.so.1.
install-exec-hook:
	rm -f '$(DESTDIR)$(pkglibdir)/libgomp.so.1.0.0' '$(DESTDIR)$(pkglibdir)/libgomp.la'
	cd '$(DESTDIR)$(pkglibdir)' && $(create_library_links)

uninstall-local:
	for link in $(library_links); do rm -f '$(DESTDIR)$(pkglibdir)'/$${link%:*}; done
