"""scikit-learn, and then scikit-learn again in the forked workers of a multiprocessing.Pool.

The argument is the directory that contains Tutti.
"""

import multiprocessing
import os
import sys

try:
    import numpy
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_info
except ImportError as missing:
    print(missing)
    sys.exit(77)


def run_kmeans(seed: int) -> tuple[list[int], int]:
    """Returns the sizes of three distant clusters, and the process's thread count afterwards."""
    noise = numpy.random.default_rng(seed).normal(size=(6000, 2))
    points = noise + numpy.repeat([0, 100, 200], [1000, 2000, 3000])[:, None]
    labels = KMeans(3, n_init=2, random_state=seed).fit_predict(points)
    return sorted(numpy.bincount(labels).tolist()), len(os.listdir("/proc/self/task"))


def main() -> None:
    results = [run_kmeans(0)]
    runtimes = [pool["filepath"] for pool in threadpool_info() if pool["user_api"] == "openmp"]
    tutti = os.path.realpath(f"{sys.argv[1]}/libomp.so.5")
    assert runtimes == [tutti], f"expected only Tutti, not {runtimes}"
    with multiprocessing.get_context("fork").Pool(2) as pool:
        results += pool.map(run_kmeans, range(4))
    results.append(run_kmeans(0))
    for sizes, thread_count in results:
        assert sizes == [1000, 2000, 3000], sizes
        assert thread_count >= int(os.environ["OMP_NUM_THREADS"]), thread_count


if __name__ == "__main__":
    main()
