"""Timings of glmstab beside R. Run the modules from the root of the repository, as `python -m benchmarks.targets`."""

import os

# Before NumPy loads its BLAS; R and every other child process inherit the same setting.
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
os.environ.update(ONE_THREAD)
