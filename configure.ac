AC_PREREQ([2.69])
AC_INIT([Tutti], [0.1.0], [], [tutti])
AC_CONFIG_SRCDIR([exports/table])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
TUTTI_SELECT_CC
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-extra-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
TUTTI_REQUIRE_C23([STD_CFLAGS])
AC_SYS_LARGEFILE
AC_PROG_AWK
AC_PROG_LN_S
LT_INIT
AC_SUBST([enable_static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

TUTTI_PORT
TUTTI_LINKING

AC_ARG_ENABLE([assertions],
  [AS_HELP_STRING([--enable-assertions], [check the runtime's invariants at run time (slower)])],
  [], [enable_assertions=no])
AS_CASE([$enable_assertions], [yes], [tutti_assertions=1], [no], [tutti_assertions=0],
  [AC_MSG_ERROR([--enable-assertions takes yes or no, not '$enable_assertions'])])
AC_DEFINE_UNQUOTED([KMP_ASSERTIONS], [$tutti_assertions],
  [Whether KMP_ASSERT checks its condition.])

# Compiler flags
TUTTI_TRY_CFLAGS([WARN_CFLAGS], [-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes])
TUTTI_TRY_CFLAGS([RUNTIME_CFLAGS], [-fvisibility=hidden -pthread -Wno-psabi])
# Store forwarding fails for a vector load of two recent scalar stores, which hot paths often have.
TUTTI_TRY_CFLAGS([RUNTIME_CFLAGS], [-fno-tree-slp-vectorize])
# A query such as omp_get_thread_num takes a cycle more if it straddles two fetch blocks.
TUTTI_TRY_CFLAGS([RUNTIME_CFLAGS], [-falign-functions=64])
TUTTI_TLS_DESCRIPTORS([RUNTIME_CFLAGS])

# Libraries of the runtime
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([clock_gettime], [rt])
TUTTI_LIBATOMIC
TUTTI_HWLOC

# The tutti command. It needs elfutils, which conflicts with the libelf of Solaris.
AC_ARG_ENABLE([tools],
  [AS_HELP_STRING([--disable-tools], [build only the runtime, without libelf, libdw and jansson])],
  [], [AS_CASE([$host_os], [solaris*], [enable_tools=no], [enable_tools=yes])])
AS_IF([test "$enable_tools" != no],
  [PKG_CHECK_MODULES([TOOLS], [libelf libdw jansson], [],
    [AC_MSG_ERROR([the tools need libelf, libdw and jansson: install them or pass --disable-tools])])])
AC_SUBST([ENABLE_TOOLS], [$enable_tools])
AM_CONDITIONAL([BUILD_TOOLS], [test "$enable_tools" != no])

# Link-time optimisation compiles again, and Libtool would omit the flags that keep the build
# directory out of the result. This comes last, because only Libtool understands -Wc.
# The stubs in exports/ are linked without Libtool.
AC_SUBST([STUB_LDFLAGS], [$LDFLAGS])
for flag in $CFLAGS; do
  AS_CASE([$flag], [-f*-prefix-map=*], [LDFLAGS="$LDFLAGS -Wc,$flag"])
done

AC_CONFIG_FILES([Makefile tutti.pc testsuite/site.exp])
AC_OUTPUT

AC_MSG_NOTICE([Tutti $PACKAGE_VERSION: port $with_port, libgomp.so as a $gomp_alias, dnl
hwloc $with_hwloc, tools $enable_tools, assertions $enable_assertions])
