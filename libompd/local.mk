## The OMPD library. The tutti command includes the same sources.

ompd_sources = libompd/extension.h libompd/handles.c libompd/inquiry.c libompd/library.c \
	libompd/target.h

if BUILD_TOOLS
tool_module_LTLIBRARIES += libompd/tutti-ompd.la
libompd_tutti_ompd_la_SOURCES = $(ompd_sources)
libompd_tutti_ompd_la_CPPFLAGS = $(runtime_cppflags)
libompd_tutti_ompd_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -shared
libompd_tutti_ompd_la_LDFLAGS = $(tool_module_ldflags)

## A debugger looks for it beside the runtime.
noinst_DATA = lib/tutti-ompd.so
lib/tutti-ompd.so: libompd/tutti-ompd.la
	$(AM_V_GEN)$(MKDIR_P) lib && rm -f $@ && cp libompd/.libs/tutti-ompd.so $@
endif
