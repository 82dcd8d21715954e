"""Fits two scikit-learn models that use OpenMP, and prints a checksum of what each predicts."""

import zlib

from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.ensemble import HistGradientBoostingClassifier

samples, labels = make_blobs(8000, 12, centers=6, cluster_std=6, random_state=1)
for model in (
    KMeans(6, n_init=3, random_state=1),
    HistGradientBoostingClassifier(max_iter=12, early_stopping=False, random_state=1),
):
    predictions = model.fit(samples, labels).predict(samples)
    print(type(model).__name__, zlib.crc32(predictions.tobytes()))
