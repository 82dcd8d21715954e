# TUTTI_PORT
# Choose the back end in libomp/port/.
AC_DEFUN([TUTTI_PORT],
[AC_ARG_WITH([port],
  [AS_HELP_STRING([--with-port=linux|solaris|posix],
    [operating system back end (default: that of the host, else posix)])],
  [], [AS_CASE([$host_os], [linux*], [with_port=linux], [solaris*], [with_port=solaris],
               [with_port=posix])])
AS_CASE([$with_port],
  [linux], [AC_DEFINE([KMP_PORT_LINUX], [1], [Use the Linux back end.])],
  [solaris], [AC_DEFINE([KMP_PORT_SOLARIS], [1], [Use the Solaris back end.])],
  [posix], [AC_DEFINE([KMP_PORT_POSIX], [1], [Use the portable POSIX back end.])],
  [AC_MSG_ERROR([--with-port takes linux, solaris or posix, not '$with_port'])])
AC_SUBST([PORT], [$with_port])
AM_CONDITIONAL([PORT_LINUX], [test "$with_port" = linux])
AM_CONDITIONAL([PORT_SOLARIS], [test "$with_port" = solaris])
AM_CONDITIONAL([PORT_POSIX], [test "$with_port" = posix])])

# TUTTI_LINKING
# Detect the features of the linker and the loader. Only glibc's loader distinguishes several
# versions of one name, and only it and Solaris's support ELF filters.
AC_DEFUN([TUTTI_LINKING],
[AC_CHECK_DECL([__GLIBC__], [tutti_glibc=yes], [tutti_glibc=no], [[#include <limits.h>]])
AS_CASE([$tutti_glibc,$host_os], [yes,* | *,solaris*], [gomp_alias=link-stub], [gomp_alias=symlink])
AS_CASE([$tutti_glibc,$with_port], [yes,linux], [SYMBOL_VERSIONS=several], [SYMBOL_VERSIONS=one])
AS_CASE([$with_gnu_ld,$host_os],
  [no,solaris*], [MAP_SYNTAX=solaris MAP_FLAG=-Wl,-M],
  [MAP_SYNTAX=gnu MAP_FLAG=-Wl,--version-script])
AS_IF([test "$SYMBOL_VERSIONS" = several], [TUTTI_VERSION_ALIASES
  tutti_has_versions=1], [tutti_has_versions=0])
AC_DEFINE_UNQUOTED([KMP_SEVERAL_VERSIONS], [$tutti_has_versions],
  [Whether each compiler's programs can be given their own version of a name.])
AC_SUBST([GOMP_ALIAS], [$gomp_alias])
AC_SUBST([SYMBOL_VERSIONS])
AC_SUBST([MAP_SYNTAX])
AC_SUBST([MAP_FLAG])
AM_CONDITIONAL([GOMP_LINK_STUB], [test "$gomp_alias" = link-stub])
AM_CONDITIONAL([GOMP_LDCONFIG_STUB], [test "$tutti_glibc" = yes])
AM_CONDITIONAL([SEVERAL_VERSIONS], [test "$SYMBOL_VERSIONS" = several])])

# TUTTI_VERSION_ALIASES
# A linker script gives a name its additional versions. gold omits them and some releases of lld
# corrupt them, without a diagnostic, so inspect a test library and fall back to GNU ld.
AC_DEFUN([TUTTI_VERSION_ALIASES],
[AC_CACHE_CHECK([for a linker that can give a name several versions], [tutti_cv_linker],
  [tutti_cv_linker=missing
   echo 'int name(void); int name(void) { return 0; }' >conftest.c
   echo 'NEW { global: name; local: *; }; OLD {};' >conftest.map
   echo '"name@OLD" = name;' >conftest.ld
   for tutti_flag in '' -fuse-ld=bfd; do
     AS_IF([AC_RUN_LOG([$CC $CFLAGS $LDFLAGS $tutti_flag -shared -fPIC conftest.c -o conftest.so dnl
-Wl,--version-script,conftest.map -Wl,conftest.ld]) &&
            $OBJDUMP -T conftest.so | grep 'OLD)* *name$' >/dev/null],
       [tutti_cv_linker=${tutti_flag:-default}; break])
   done
   rm -f conftest.*])
AS_CASE([$tutti_cv_linker],
  [missing], [AC_MSG_ERROR([libgomp's symbol versions need GNU ld, or --with-port=posix])],
  [-*], [LDFLAGS="$LDFLAGS $tutti_cv_linker"])])
