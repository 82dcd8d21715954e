! The Fortran counterpart of injected.c.
program injected
  use omp_lib
  implicit none
  interface
    subroutine usleep(microseconds) bind(c)
      use iso_c_binding, only: c_int
      integer(c_int), value :: microseconds
    end subroutine
  end interface
  character(16) :: fault
  integer(omp_lock_kind) :: lock
  integer, volatile :: sink
  integer :: i

  call get_command_argument(1, fault)
  !$omp parallel num_threads(4) ! baseline
  call usleep(20000)
  !$omp end parallel

  select case (fault)
  case ('imbalance')
    !$omp parallel do schedule(static) num_threads(4) ! imbalance
    do i = 1, 4
      call usleep(merge(200000, 1000, i == 2))
    end do
  case ('lock')
    call omp_init_lock(lock)
    !$omp parallel do num_threads(4)
    do i = 1, 40
      call omp_set_lock(lock) ! lock
      call usleep(5000)
      call omp_unset_lock(lock)
    end do
    call omp_destroy_lock(lock)
  case ('tasks')
    !$omp parallel num_threads(4)
    !$omp single
    do i = 1, 1000000
      !$omp task ! tasks
      sink = 1
      !$omp end task
    end do
    !$omp end single
    !$omp end parallel
  end select
end program
