"""Clusters points with scikit-learn on MKL, and checks the result and the OpenMP runtime."""

import numpy
import sklearn.cluster
import threadpoolctl

offsets = numpy.random.default_rng(0).normal(size=(3000, 20))
groups = numpy.arange(len(offsets)) % 3
labels = sklearn.cluster.KMeans(3, n_init=4).fit_predict(offsets + 100 * groups[:, None])
assert len(set(labels)) == len(set(zip(labels, groups))) == 3

libraries = threadpoolctl.threadpool_info()
runtimes = [library["filepath"] for library in libraries if library["user_api"] == "openmp"]
assert len(runtimes) == 1 and "/tutti/" in runtimes[0], runtimes
assert "mkl" in [library["internal_api"] for library in libraries], libraries
