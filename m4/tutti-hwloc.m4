# TUTTI_HWLOC
# The runtime opens hwloc only when places are needed. This finds the header and the soname, and
# does not link the library.
AC_DEFUN([TUTTI_HWLOC],
[AC_ARG_WITH([hwloc],
  [AS_HELP_STRING([--without-hwloc], [treat the machine as a flat list of processors])],
  [], [with_hwloc=yes])
AC_ARG_VAR([HWLOC_SONAME], [name by which the runtime opens hwloc (default: that of hwloc 2)])
AS_IF([test "$with_hwloc" != no],
  [PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0 hwloc < 3], [],
    [AC_MSG_ERROR([hwloc 2 was not found: install it or pass --without-hwloc])])
   : "${HWLOC_SONAME:=libhwloc.so.15}"
   AC_DEFINE([HAVE_HWLOC], [1], [Read the topology through hwloc.])
   AC_DEFINE_UNQUOTED([KMP_HWLOC_SONAME], ["$HWLOC_SONAME"], [The soname that the runtime passes to dlopen.])])
AC_SUBST([WITH_HWLOC], [$with_hwloc])
AM_CONDITIONAL([HAVE_HWLOC], [test "$with_hwloc" != no])])
