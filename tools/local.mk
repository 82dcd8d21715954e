## The tutti command, its LD_AUDIT module and its OMPT collector.

EXTRA_DIST += tools/profile-overhead

if BUILD_TOOLS
tools_cppflags = -include config.h -I$(srcdir)/tools -I$(srcdir)/libomp/include

bin_PROGRAMS += tools/tutti
tools_tutti_SOURCES = tools/main.c tools/commands.h tools/info.c tools/layout.c tools/layout.h \
	tools/run.c tools/run.h tools/runtime-name.h tools/support.c tools/support.h \
	tools/check/binary.c tools/check/binary.h tools/check/command.c \
	tools/check/libraries.c tools/check/libraries.h \
	tools/check/compatibility.c tools/check/compatibility.h \
	tools/text.c tools/text.h $(ompd_sources) \
	tools/status/command.c tools/status/snapshot.c tools/status/snapshot.h tools/status/stack.c \
	tools/status/target.c tools/status/target.h \
	tools/profile/command.c tools/profile/compare.c tools/profile/directive.c \
	tools/profile/directive.h tools/profile/findings.c tools/profile/json.c tools/profile/json.h \
	tools/profile/launch.c tools/profile/locate.c tools/profile/output.c tools/profile/output.h \
	tools/profile/page.c tools/profile/page.html tools/profile/pragma.c tools/profile/profile.h \
	tools/profile/rank.c tools/profile/records.c tools/profile/sampler.c tools/profile/sampler.h \
	tools/profile/serial.c tools/profile/source.c tools/profile/source.h tools/profile/sweep.c \
	tools/profile/table.c tools/profile/trace.c tools/profile/unit.c tools/profile/unit.h \
	tools/profile/worksharing.c
tools_tutti_CPPFLAGS = $(tools_cppflags) -I$(srcdir)/libomp $(TOOLS_CFLAGS)
tools_tutti_LDADD = $(TOOLS_LIBS)

BUILT_SOURCES += tools/directories.h
CLEANFILES += tools/directories.h
tools/directories.h: Makefile
	$(AM_V_GEN)$(MKDIR_P) tools && printf '#define TUTTI_%s "%s"\n' \
	    BINDIR '$(bindir)' LIBDIR '$(pkglibdir)' >$@

## pkglib_LTLIBRARIES is reserved for the runtime and its aliases.
tool_moduledir = $(pkglibdir)
tool_module_LTLIBRARIES = tools/tutti-redirect.la tools/tutti-collector.la
tool_module_ldflags = -module -avoid-version -shared

tools_tutti_redirect_la_SOURCES = tools/redirect/audit.c tools/redirect/redirect.h \
	tools/redirect/static-tls.c
tools_tutti_redirect_la_CPPFLAGS = $(tools_cppflags)
tools_tutti_redirect_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -shared
tools_tutti_redirect_la_LDFLAGS = $(tool_module_ldflags)

tools_tutti_collector_la_SOURCES = tools/collector/events.c tools/collector/format.h \
	tools/collector/recorder.c tools/collector/recorder.h tools/collector/team.c \
	tools/collector/team.h tools/collector/thread.c tools/collector/thread.h \
	tools/collector/caller.c tools/collector/caller.h tools/collector/path.c tools/collector/path.h \
	tools/collector/device.c tools/collector/device.h tools/collector/system.h
tools_tutti_collector_la_CPPFLAGS = $(tools_cppflags)
tools_tutti_collector_la_CFLAGS = $(AM_CFLAGS) $(RUNTIME_CFLAGS) -shared
tools_tutti_collector_la_LDFLAGS = $(tool_module_ldflags) -Wl,-z,nodelete

dist_man_MANS += tools/tutti.1
bash_completiondir = $(datadir)/bash-completion/completions
dist_bash_completion_DATA = tools/completion/tutti
endif
