"""What makes parallel work repeatable."""

from threadpoolctl import threadpool_limits

# The order of BLAS's sums depends on its threads, and so results would on the number of workers.
repeatable = threadpool_limits.wrap(limits=1, user_api="blas")
