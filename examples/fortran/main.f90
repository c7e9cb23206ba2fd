! derive [NODES]: picks a kernel at run time, and checks it against matmul.
program derive
  use, intrinsic :: iso_c_binding, only: c_double, c_int64_t
  use kernels_mod
  implicit none

  integer(c_int64_t), parameter :: elements = 100
  type(tensir_derive_instance) :: kernel
  real(c_double), allocatable :: d(:, :), u(:, :, :), v(:, :, :)
  real(c_double) :: difference
  character(len=16) :: word = '6'
  integer :: nodes, e

  if (command_argument_count() > 0) call get_command_argument(1, word)
  read (word, *) nodes
  kernel = tensir_derive_find(nodes, 'f64')
  if (.not. kernel%found) error stop 'no kernel was built for that many nodes'

  ! Tensors are column-major, like Fortran's arrays.
  allocate(d(nodes, nodes), u(kernel%args%U%extents(1), kernel%args%U%extents(2), elements))
  allocate(v, mold=u)
  call random_number(d)
  call random_number(u)
  ! Items count from 0.
  if (kernel%run(0_c_int64_t, elements, 0.5_c_double, d, u, v) /= 0) error stop 'out of memory'

  difference = sum([(sum(abs(v(:, :, e) - 0.5_c_double * matmul(d, u(:, :, e)))), e = 1, int(elements))])
  print '(a, es9.2)', 'difference from matmul:', difference
  if (.not. difference < 1e-11_c_double) error stop 'wrong result'
end program
