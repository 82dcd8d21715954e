! Regions, worksharing, locks and tasks as the Fortran compilers emit them.
!   tutti-flags-clang: -fopenmp-version=52
module per_thread
  integer, save :: private_value
  !$omp threadprivate(private_value)
end module

program constructs
  use omp_lib
  use per_thread
  implicit none
  integer, parameter :: trip_count = 100

  call teams_nest
  call threadprivate_data_persists
  call loops_of_each_kind
  call ordered_regions_run_in_order
  call sections_single_and_workshare
  call locks_exclude
  call tasks_and_dependences
  call taskloop_copies_private_data
  call one_variable_serves_many_events
  call task_reductions

contains

  subroutine check(condition, expected)
    logical, intent(in) :: condition
    character(*), intent(in) :: expected
    if (condition) return
    print *, 'expected ', expected
    error stop 1
  end subroutine

  subroutine teams_nest
    integer :: thread_count
    thread_count = 0
    call omp_set_max_active_levels(2)
    !$omp parallel num_threads(2) reduction(+:thread_count)
    !$omp parallel num_threads(3) reduction(+:thread_count)
    call check(omp_get_level() == 2 .and. omp_get_team_size(1) == 2, 'two levels')
    thread_count = thread_count + 1
    !$omp end parallel
    !$omp end parallel
    call omp_set_max_active_levels(1)
    call check(thread_count == 6, 'six nested threads')
  end subroutine

  subroutine threadprivate_data_persists
    private_value = 7
    !$omp parallel copyin(private_value)
    private_value = private_value + omp_get_thread_num()
    !$omp end parallel
    !$omp parallel
    call check(private_value == 7 + omp_get_thread_num(), 'threadprivate data to persist')
    !$omp end parallel
  end subroutine

  subroutine loops_of_each_kind
    integer :: hits(trip_count), i, j, last, schedule
    integer(8) :: wide, total
    do schedule = omp_sched_static, omp_sched_auto
      call omp_set_schedule(int(schedule, omp_sched_kind), 3)
      hits = 0
      total = 0
      !$omp parallel
      !$omp do schedule(runtime) lastprivate(last)
      do i = trip_count, 1, -1
        hits(i) = hits(i) + 1
        last = i
      end do
      !$omp do schedule(guided) collapse(2)
      do i = 0, 9
        do j = 1, 10
          hits(10 * i + j) = hits(10 * i + j) + 1
        end do
      end do
      !$omp do schedule(static, 7)
      do i = 1, trip_count
        hits(i) = hits(i) + 1
      end do
      !$omp do schedule(runtime) reduction(+:total)
      do wide = huge(wide) - trip_count, huge(wide) - 1
        total = total + (huge(wide) - wide)
      end do
      !$omp end parallel
      call check(all(hits == 3), 'each iteration once')
      call check(last == 1, 'the last iteration in lastprivate')
      call check(total == 5050, 'a sum at the top of integer(8)')
    end do
  end subroutine

  subroutine ordered_regions_run_in_order
    integer :: i, next
    next = 1
    !$omp parallel do ordered schedule(dynamic, 2)
    do i = 1, trip_count
      !$omp ordered
      call check(i == next, 'ordered iterations')
      next = next + 1
      !$omp end ordered
    end do
  end subroutine

  subroutine sections_single_and_workshare
    integer :: cells(trip_count), first, second, total
    integer, allocatable :: broadcast(:)
    !$omp parallel private(broadcast)
    !$omp sections
    !$omp section
    first = 1
    !$omp section
    second = 2
    !$omp end sections
    allocate (broadcast(5))
    !$omp single
    broadcast = first + second
    !$omp end single copyprivate(broadcast)
    call check(all(broadcast == 3), 'copyprivate to reach each thread')
    deallocate (broadcast)
    !$omp workshare
    cells = 2
    total = sum(cells)
    !$omp end workshare
    !$omp end parallel
    call check(total == 2 * trip_count, 'a workshare sum')
  end subroutine

  subroutine locks_exclude
    integer(omp_lock_kind) :: lock
    integer(omp_nest_lock_kind) :: nest
    integer :: counts(3), round
    counts = 0
    call omp_init_lock(lock)
    call omp_init_nest_lock(nest)
    !$omp parallel private(round)
    do round = 1, 20
      call omp_set_lock(lock)
      counts(1) = counts(1) + 1
      call omp_unset_lock(lock)
      call omp_set_nest_lock(nest)
      call check(omp_test_nest_lock(nest) == 2, 'a nest lock at depth 2')
      counts(2) = counts(2) + 1
      call omp_unset_nest_lock(nest)
      call omp_unset_nest_lock(nest)
      !$omp critical (named)
      counts(3) = counts(3) + 1
      !$omp end critical (named)
    end do
    !$omp end parallel
    call omp_destroy_lock(lock)
    call omp_destroy_nest_lock(nest)
    call check(all(counts == 20 * omp_get_max_threads()), 'no lost update')
  end subroutine

  recursive integer function fibonacci(n) result(total)
    integer, value :: n
    integer :: first, second
    total = n
    if (n < 2) return
    !$omp task shared(first)
    first = fibonacci(n - 1)
    !$omp end task
    !$omp task shared(second) if(n > 4)
    second = fibonacci(n - 2)
    !$omp end task
    !$omp taskwait
    total = first + second
  end function

  subroutine taskloop_copies_private_data
    integer :: i, seed, observed(trip_count)
    seed = 41
    !$omp parallel
    !$omp single
    !$omp taskloop grainsize(1) firstprivate(seed)
    do i = 1, trip_count
      seed = seed + i
      observed(i) = seed - i
    end do
    !$omp end single
    !$omp end parallel
    call check(all(observed == 41), 'a fresh copy in each task')
  end subroutine

  subroutine one_variable_serves_many_events
    integer(omp_event_handle_kind) :: event
    integer :: i, hits(10)
    hits = 0
    !$omp parallel
    !$omp single
    do i = 1, size(hits)
      !$omp task detach(event) firstprivate(i)
      hits(i) = hits(i) + 1
      call omp_fulfill_event(event)
      !$omp end task
    end do
    !$omp taskwait
    !$omp end single
    !$omp end parallel
    call check(all(hits == 1), 'each detached task complete')
  end subroutine

  subroutine tasks_and_dependences
    integer :: chain, i, hits(trip_count)
    integer, allocatable :: payload(:)
    chain = 0
    hits = 0
    !$omp parallel private(payload)
    !$omp single
    call check(fibonacci(15) == 610, 'recursive tasks')
    allocate (payload(10))
    do i = 1, trip_count
      payload = i
      !$omp task depend(inout: chain) firstprivate(payload)
      chain = chain + 1
      call check(all(payload == chain), 'dependent tasks in order, each with its own copy')
      !$omp end task
    end do
    deallocate (payload)
    !$omp taskloop grainsize(7)
    do i = 1, trip_count
      hits(i) = hits(i) + 1
    end do
    call check(all(hits == 1), 'each taskloop iteration once')
    !$omp end single
    !$omp end parallel
    call check(chain == trip_count, 'every dependent task')
  end subroutine

  subroutine task_reductions
#ifdef __GFORTRAN__
    integer :: total, i
    total = 0
    !$omp parallel
    !$omp single
    !$omp taskgroup task_reduction(+:total)
    do i = 1, trip_count
      !$omp task in_reduction(+:total)
      total = total + i
      !$omp end task
    end do
    !$omp end taskgroup
    !$omp end single
    !$omp end parallel
    call check(total == 5050, 'a task reduction')
#else
    print '(a)', 'Flang does not implement task reductions', 'skipped check task_reductions'
#endif
  end subroutine
end program
