! Rows in Fortran. Each function is a row_body_fn, as harness.h describes it.
module fortran_rows
  use, intrinsic :: iso_c_binding, only: c_long
  use omp_lib
  implicit none
contains

  integer(c_long) function run_reduction(repeat_count, length) bind(c)
    integer(c_long), value :: repeat_count, length
    integer(c_long) :: repeat, i, total
    do repeat = 1, repeat_count
      total = 0
      !$omp parallel do reduction(+:total)
      do i = 1, length
        total = total + i
      end do
      if (total /= length * (length + 1) / 2) &
        error stop 'incorrect result: sum of a static loop'
    end do
    run_reduction = repeat_count
  end function

  integer(c_long) function run_dynamic_loop(repeat_count, length) bind(c)
    integer(c_long), value :: repeat_count, length
    integer(c_long) :: repeat, i, total
    do repeat = 1, repeat_count
      total = 0
      !$omp parallel do schedule(dynamic, 4) reduction(+:total)
      do i = 1, length
        total = total + i
      end do
      if (total /= length * (length + 1) / 2) &
        error stop 'incorrect result: sum of a dynamic loop'
    end do
    run_dynamic_loop = repeat_count
  end function

  integer(c_long) function run_workshare(repeat_count, length) bind(c)
    integer(c_long), value :: repeat_count, length
    integer(c_long) :: repeat, counts(length)
    counts = 0
    do repeat = 1, repeat_count
      !$omp parallel workshare
      counts = counts + 1
      !$omp end parallel workshare
    end do
    if (any(counts /= repeat_count)) &
      error stop 'incorrect result: array assignment'
    run_workshare = repeat_count
  end function

  integer(c_long) function run_contended_lock(repeat_count, length) bind(c)
    integer(c_long), value :: repeat_count, length
    integer(c_long) :: i, total
    integer(omp_lock_kind) :: lock
    total = 0
    call omp_init_lock(lock)
    !$omp parallel do
    do i = 1, repeat_count * length
      call omp_set_lock(lock)
      total = total + 1
      call omp_unset_lock(lock)
    end do
    call omp_destroy_lock(lock)
    if (total /= repeat_count * length) &
      error stop 'incorrect result: count under a lock'
    run_contended_lock = total
  end function

  recursive function count_leaves(leaf_count) result(total)
    integer(c_long), value :: leaf_count
    integer(c_long) :: total, left, right
    total = 1
    if (leaf_count == 1) return
    !$omp task shared(left) firstprivate(leaf_count)
    left = count_leaves(leaf_count / 2)
    !$omp end task
    !$omp task shared(right) firstprivate(leaf_count)
    right = count_leaves(leaf_count - leaf_count / 2)
    !$omp end task
    !$omp taskwait
    total = left + right
  end function

  integer(c_long) function run_recursive_tasks(repeat_count, leaf_count) bind(c)
    integer(c_long), value :: repeat_count, leaf_count
    integer(c_long) :: repeat, total
    total = 0
    !$omp parallel
    !$omp single
    do repeat = 1, repeat_count
      total = total + count_leaves(leaf_count)
    end do
    !$omp end single
    !$omp end parallel
    if (total /= repeat_count * leaf_count) &
      error stop 'incorrect result: count of leaves'
    run_recursive_tasks = repeat_count * 2 * (leaf_count - 1)
  end function

end module
