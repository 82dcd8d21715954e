! Fortran's array descriptors on the mock device.
program descriptors
  implicit none
  type container
    integer, pointer :: values(:)
  end type
  integer, allocatable :: array(:, :), empty(:)
  integer, target :: first(4), second(6)
  integer, pointer :: view(:)
  type(container) :: object
  integer :: total

  allocate (array(2:4, 3), empty(0), object%values(5))
  array = 1
  !$omp target map(array, empty) map(from: total)
  array(3, 2) = lbound(array, 1) + size(array)
  total = size(empty)
  !$omp end target
  if (array(3, 2) /= 11 .or. total /= 0) error stop "expected the bounds on the device"

  first = 1
  second = 2
  view => first
  !$omp target enter data map(to: view)
  first = 0
  view => second(2:)
  !$omp target map(view) map(from: total)
  total = sum(view)
  !$omp end target
  if (total /= 10) error stop "expected the descriptor of the new target"

  object%values = 3
  !$omp target map(object%values)
  object%values(5) = sum(object%values)
  !$omp end target
  if (object%values(5) /= 15) error stop "expected the component to be mapped"

#if __GNUC__ >= 13
  array = 2
  !$omp target firstprivate(array) map(from: total)
  total = sum(array)
  array = 0
  !$omp end target
  if (total /= 18 .or. array(2, 1) /= 2) error stop "expected a private copy"
#endif
  deallocate (array, empty, object%values)
end program
