"""Meaning classification (Lorenz et al. 2021): is a sentence about food or about software?"""

from functools import partial

from protocol import arguments, bits, default, lorenz_labels, published, read, report

given = arguments(__doc__, ["fake_bogota"])
training, test = read(given.data / "train.txt"), read(given.data / "test.txt")
runs = {
    "Published": partial(
        published, lorenz_labels(training), lorenz_labels(test), gain=0.015, ansatz="iqp-lorenz", loss=bits
    ),
    "Default": partial(default, training, test),
}
report(runs, test, given)
