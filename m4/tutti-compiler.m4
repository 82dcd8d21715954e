# TUTTI_C23_SOURCE
# A program that uses each C23 feature that the runtime needs. Compilers with only a part
# of C23 accept -std=gnu23 too.
m4_define([TUTTI_C23_SOURCE], [[
#include <stdckdint.h>
static_assert(__STDC_VERSION__ >= 202311L);
enum state : unsigned char { IDLE };
static constexpr int LIMIT = 8;
static thread_local typeof(LIMIT + 0) counters[LIMIT] = {};
[[nodiscard]] static bool add_limit(int *sum, void *) { return ckd_add(sum, *sum, LIMIT); }
int main() { return add_limit(&counters[IDLE], nullptr); }
]])

# TUTTI_SELECT_CC
# Unless CC is set, set it to the first compiler that supports C23.
AC_DEFUN([TUTTI_SELECT_CC],
[AC_BEFORE([$0], [AC_PROG_CC])dnl
AS_IF([test -z "$CC"],
  [cat >conftest.c <<\_TUTTI_EOF
TUTTI_C23_SOURCE
_TUTTI_EOF
   tutti_prefix=${host_alias:+$host_alias-}
   tutti_target=${host_alias:+ --target=$host_alias}
   for tutti_cc in ${tutti_prefix}gcc ${tutti_prefix}cc ${tutti_prefix}gcc-16 \
       "clang-22$tutti_target" "clang$tutti_target"; do
     AS_IF([AC_RUN_LOG([$tutti_cc -std=gnu23 -c conftest.c])], [CC=$tutti_cc; break])
   done
   rm -f conftest.*])
# This stops AC_PROG_CC from appending -std=gnu11 to CC.
ac_cv_prog_cc_c11=])

# TUTTI_REQUIRE_C23(VARIABLE)
# Set VARIABLE to the option that selects C23, or stop.
AC_DEFUN([TUTTI_REQUIRE_C23],
[AC_SUBST([$1], [-std=gnu23])
AC_CACHE_CHECK([whether $CC supports C23], [tutti_cv_c23],
  [tutti_saved=$CFLAGS
   CFLAGS="$$1 $CFLAGS"
   AC_COMPILE_IFELSE([AC_LANG_SOURCE([TUTTI_C23_SOURCE])], [tutti_cv_c23=yes], [tutti_cv_c23=no])
   CFLAGS=$tutti_saved])
AS_IF([test "$tutti_cv_c23" = no],
  [AC_MSG_ERROR([Tutti needs a C23 compiler, and '$CC $$1 $CFLAGS' does not compile C23.
Install GCC 16 or Clang 22 and set CC to it, for example: $[]0 CC=clang-22])])])

# TUTTI_TRY_CFLAGS(VARIABLE, FLAGS)
# Append to VARIABLE each of FLAGS with which a program compiles and links without a warning.
AC_DEFUN([TUTTI_TRY_CFLAGS],
[for tutti_flag in $2; do
  AC_MSG_CHECKING([whether $CC accepts $tutti_flag])
  tutti_saved=$CFLAGS
  CFLAGS="$CFLAGS -Werror -fPIC $tutti_flag"
  AC_LINK_IFELSE([AC_LANG_SOURCE([[int main(void) { return 0; }]])],
    [tutti_accepted=yes; $1="${$1:+$$1 }$tutti_flag"], [tutti_accepted=no])
  CFLAGS=$tutti_saved
  AC_MSG_RESULT([$tutti_accepted])
done
AC_SUBST([$1])])

# TUTTI_TLS_DESCRIPTORS(VARIABLE)
# TLS descriptors are nearly as fast as static TLS, with which dlopen fails once other libraries
# have used up the loader's reserve.
# The linker removes them from an executable, so only a shared library shows whether the loader
# implements them. That of illumos does not, and those of Linux do. An old linker for RISC-V only
# prints a message, and leaves them unrelocated.
AC_DEFUN([TUTTI_TLS_DESCRIPTORS],
[AC_CACHE_CHECK([for the option that selects TLS descriptors], [tutti_cv_tls_descriptors],
  [tutti_cv_tls_descriptors=none
   echo '_Thread_local int value = 7; int get_value(void); int get_value(void) { return value; }' \
     >conftest-library.c
   echo 'int get_value(void); int main(void) { return get_value() != 7; }' >conftest.c
   for tutti_flag in -mtls-dialect=gnu2 -mtls-dialect=desc; do
     AC_RUN_LOG([$CC $CFLAGS $LDFLAGS -Werror -shared -fPIC $tutti_flag conftest-library.c dnl
-o conftest.so 2>conftest.out && test ! -s conftest.out]) || continue
     AS_CASE([$cross_compiling,$host_os], [yes,linux*], [], [yes,*], [continue],
       [AC_RUN_LOG([$CC $CFLAGS $LDFLAGS conftest.c ./conftest.so -o conftest && ./conftest]) ||
          continue])
     tutti_cv_tls_descriptors=$tutti_flag
     break
   done
   rm -f conftest conftest.c conftest.so conftest.out conftest-library.c])
AS_CASE([$tutti_cv_tls_descriptors], [-*], [$1="$$1 $tutti_cv_tls_descriptors"])])

# TUTTI_LIBATOMIC
# Some 32-bit compilers call a library for 64-bit atomics.
AC_DEFUN([TUTTI_LIBATOMIC],
[AC_CACHE_CHECK([for the library of 64-bit atomics], [tutti_cv_libatomic],
  [tutti_cv_libatomic=missing
   tutti_saved=$LIBS
   for tutti_library in '' -latomic; do
     LIBS="$tutti_saved $tutti_library"
     AC_LINK_IFELSE([AC_LANG_SOURCE([[
         #include <stdatomic.h>
         _Atomic unsigned long long counter;
         int main(void) { return (int)atomic_fetch_add(&counter, 1); }]])],
       [tutti_cv_libatomic=${tutti_library:-none}; break])
   done
   LIBS=$tutti_saved])
AS_CASE([$tutti_cv_libatomic],
  [missing], [AC_MSG_ERROR([Tutti needs 64-bit atomics, from the compiler or from libatomic])],
  [-l*], [LIBS="$LIBS $tutti_cv_libatomic"
    # Clang warns about each of these calls.
    TUTTI_TRY_CFLAGS([WARN_CFLAGS], [-Wno-atomic-alignment])])])
