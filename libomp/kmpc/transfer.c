/* The asynchronous device memory routines, for the depend objects of Clang and Flang. */
#include "api/transfer_forms.h"
#include "kmpc/depend.h"

#include <stdlib.h>

KMP_ASYNC(int, kmp_llvm_target_memcpy_async, KMP_MEMCPY, kmpc_decode_depobjs, free)
KMP_ASYNC(int, kmp_llvm_target_memcpy_rect_async, KMP_RECT, kmpc_decode_depobjs, free)
KMP_ASYNC(void *, kmp_llvm_target_memset_async, KMP_MEMSET, kmpc_decode_depobjs, free)
