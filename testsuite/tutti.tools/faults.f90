! The Fortran counterpart of faults.c.
program faults
  use iso_c_binding
  use omp_lib
  implicit none
  integer, parameter :: mask_size = 128, increment_count = 8000000, round_length = 50000
  interface
    subroutine clock_gettime(clock, time) bind(c)
      import
      integer(c_int), value :: clock
      integer(c_long) :: time(2)
    end subroutine
    subroutine sched_getaffinity(process, size, mask) bind(c)
      import
      integer(c_int), value :: process
      integer(c_size_t), value :: size
      integer(c_long) :: mask(*)
    end subroutine
    subroutine sched_setaffinity(process, size, mask) bind(c)
      import
      integer(c_int), value :: process
      integer(c_size_t), value :: size
      integer(c_long) :: mask(*)
    end subroutine
  end interface
  integer(c_long) :: allowed_cpus(0:mask_size - 1) = 0
  integer(8), volatile :: sink
  integer(8) :: total, state
  integer :: counters(0:7) = 0, i, index, done, progress

  call sched_getaffinity(0, c_sizeof(allowed_cpus), allowed_cpus)
  !$omp parallel
  call bind_thread(omp_get_thread_num())
  !$omp end parallel

  !$omp parallel
  call compute(1.0)
  !$omp do schedule(static) ! imbalance
  do i = 1, 60
    call compute(merge(4.0, 0.1, i <= 15))
  end do
  !$omp end do
  !$omp end parallel

  !$omp parallel do
  do i = 1, 60
    !$omp critical ! contention
    call compute(1.0)
    !$omp end critical
  end do

  !$omp parallel
  !$omp single
  do i = 1, 400000
    !$omp task ! small_tasks
    sink = 1
    !$omp end task
  end do
  !$omp end single
  !$omp end parallel

  total = 0
  !$omp parallel
  call compute(1.0)
  !$omp do schedule(dynamic, 1) reduction(+ : total) ! small_chunks
  do i = 1, 6000000
    total = total + i
  end do
  !$omp end parallel

  state = mod(total, 1000_8)
  do i = 1, 10000000; state = mod(state * state + 3, 1000003_8); end do ! serial
  sink = state

  !$omp parallel private(index, done, progress) ! work_inflation
  index = omp_get_thread_num()
  do done = 0, increment_count / omp_get_num_threads() - 1, round_length
    do
      !$omp atomic read
      progress = counters(mod(index + 1, omp_get_num_threads()))
      if (progress >= done) exit
    end do
    do i = 1, round_length
      !$omp atomic
      counters(index) = counters(index) + 1
    end do
  end do
  !$omp end parallel

  !$omp parallel
  !$omp single
  do i = 1, 30
    !$omp task depend(inout : total) ! dependence_chain
    call compute(2.0)
    !$omp end task
  end do
  !$omp end single
  !$omp end parallel

  !$omp parallel
  call bind_thread(0)
  !$omp end parallel
  !$omp parallel do ! shared_cpu
  do i = 1, 60
    call compute(1.0)
  end do

contains
  real(8) function get_cpu_ms()
    integer(c_int), parameter :: clock_thread_cputime_id = 3
    integer(c_long) :: time(2)
    call clock_gettime(clock_thread_cputime_id, time)
    get_cpu_ms = 1d3 * time(1) + 1d-6 * time(2)
  end function

  subroutine compute(duration_ms)
    real, intent(in) :: duration_ms
    real(8) :: end_ms
    end_ms = get_cpu_ms() + duration_ms
    do while (get_cpu_ms() < end_ms)
    end do
  end subroutine

  subroutine bind_thread(cpu_index)
    integer, intent(in) :: cpu_index
    integer, parameter :: word_bits = bit_size(0_c_long)
    integer(c_long) :: mask(0:mask_size - 1)
    integer :: cpu, skip_count
    skip_count = mod(cpu_index, sum(popcnt(allowed_cpus)))
    cpu = -1
    do while (skip_count >= 0)
      cpu = cpu + 1
      if (btest(allowed_cpus(cpu / word_bits), mod(cpu, word_bits))) skip_count = skip_count - 1
    end do
    mask = 0
    mask(cpu / word_bits) = ibset(0_c_long, mod(cpu, word_bits))
    call sched_setaffinity(0, c_sizeof(mask), mask)
  end subroutine
end program
