! Fortran's constructs and lock routines, annotated with the events that they raise.
! ../source-lines.exp defines the syntax.
module constructs
  use omp_lib
  implicit none
  integer, parameter :: iteration_count = 8
  integer :: work_count = 0, token = 0
  real :: array(iteration_count) = 0
contains
  subroutine do_work()
    !$omp atomic
    work_count = work_count + 1
  end subroutine

  subroutine run_combined_loop()
    integer :: i
    ! raises: parallel 2*join 2*guided
    !$omp parallel do schedule(guided)
      do i = 1, iteration_count
        call do_work()
      end do
    !$omp end parallel do
    call do_work()
  end subroutine

  subroutine run_teams()
    ! raises: league 2*teams_barrier
    !$omp teams num_teams(2)
      call do_work()
    !$omp end teams
    call do_work()
  end subroutine

  subroutine run_ordered_loop()
    integer :: i
    ! raises: 2*dynamic 2*work_barrier
    !$omp do schedule(dynamic) ordered
      do i = 1, iteration_count
        ! raises: 8*ordered 8*held
        !$omp ordered
          call do_work()
        !$omp end ordered
      end do
    !$omp end do
    call do_work()
  end subroutine

  subroutine run_static_loop()
    integer :: i
    ! raises: 2*barrier
    !$omp do schedule(static)
      do i = 1, iteration_count
        call do_work()
      end do
    !$omp end do
    call do_work()
  end subroutine

  subroutine run_sections()
    ! raises: 2*sections 2*work_barrier 2*section
    !$omp sections
      call do_work()
      !$omp section
      call do_work()
    !$omp end sections
    call do_work()
  end subroutine

  subroutine run_copyprivate()
    integer :: value
    ! raises: single single_other 2*runtime_barrier 2*barrier
    !$omp single
      value = 1
    !$omp end single copyprivate(value)
    if (value /= 1) stop 3
    call do_work()
  end subroutine

  subroutine run_workshare()
    ! raises: 2*barrier
    !$omp workshare
      array = array + 1
    !$omp end workshare
    call do_work()
  end subroutine

  subroutine run_critical()
    ! raises: 2*critical 2*held
    !$omp critical (named)
      call do_work()
    !$omp end critical (named)
    call do_work()
  end subroutine

  subroutine run_barrier()
    ! raises: 2*barrier
    !$omp barrier
    call do_work()
  end subroutine

  subroutine run_dependent_task()
    ! raises: 2*task
    !$omp task depend(out: token)
      call do_work()
    !$omp end task
    call do_work()
  end subroutine

  subroutine run_undeferred_dependent_task()
    ! raises: 2*task
    !$omp task if(.false.) depend(in: token)
      call do_work()
    !$omp end task
    call do_work()
  end subroutine

  subroutine run_taskwait()
    ! raises: 2*taskwait
    !$omp taskwait
    call do_work()
  end subroutine

  subroutine run_taskloop()
    integer :: i
    ! raises: 2*taskgroup 2*taskloop 8*task
    !$omp taskloop num_tasks(4)
      do i = 1, iteration_count
        call do_work()
      end do
    !$omp end taskloop
    call do_work()
  end subroutine

  subroutine run_orphaned_constructs()
    ! raises: parallel 2*join
    !$omp parallel
      call run_ordered_loop()
      call run_static_loop()
      call run_sections()
      call run_copyprivate()
      call run_workshare()
      call run_critical()
      call run_barrier()
      call run_dependent_task()
      call run_undeferred_dependent_task()
      call run_taskwait()
      call run_taskloop()
      call do_work()
    !$omp end parallel
    call do_work()
  end subroutine

  ! gfortran attributes a lock's initialization to the first line of the subroutine.
  ! raises: 2*init
  subroutine run_locks()
    integer(omp_lock_kind) :: lock
    integer(omp_nest_lock_kind) :: nest_lock
    call omp_init_lock(lock)
    ! raises: lock held
    call omp_set_lock(lock)
    ! raises: test_lock
    if (omp_test_lock(lock)) stop 1
    ! raises: 0*held
    call omp_unset_lock(lock)
    ! raises: destroy
    call omp_destroy_lock(lock)
    call omp_init_nest_lock(nest_lock)
    ! raises: nest_lock held
    call omp_set_nest_lock(nest_lock)
    ! raises: test_nest_lock nested
    if (omp_test_nest_lock(nest_lock) /= 2) stop 2
    ! raises: 0*nested
    call omp_unset_nest_lock(nest_lock)
    ! raises: 0*held
    call omp_unset_nest_lock(nest_lock)
    ! raises: destroy
    call omp_destroy_nest_lock(nest_lock)
    call do_work()
  end subroutine
end module

program main
  use constructs
  call run_combined_loop()
  call run_teams()
  call run_orphaned_constructs()
  call run_locks()
end program
