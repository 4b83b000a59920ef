"""The paper's transforms, against their textbook definitions."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from oncoserve.sequences.features import (
    colour_image,
    grey_image,
    hog_features,
    network_input,
    signals,
    voss,
)
from oncoserve.sequences.sketch import recognise, sketch
from tests.sequences.builders import CDKN2A, KRAS, TP53, mutate, random_bases, reverse


def test_voss_marks_each_base_and_no_ambiguous_one():
    assert_array_equal(
        voss("GATCN"), [[0, 1, 0, 0, 0], [0, 0, 0, 1, 0], [1, 0, 0, 0, 0], [0, 0, 1, 0, 0]]
    )


def test_z_curve_sums_to_the_three_disparities():
    a, c, g, t = map(KRAS.count, "ACGT")

    assert_array_equal(
        signals(KRAS, "z-curve").sum(axis=1), [a + g - c - t, a + c - g - t, a + t - g - c]
    )


def test_tetrahedron_is_regular_with_unit_vertices():
    vertices = signals("ACGT", "tetrahedron").T

    assert_allclose(np.linalg.norm(vertices, axis=1), 1)
    assert_allclose([first @ second for first, second in combinations(vertices, 2)], -1 / 3)


def test_image_has_windows_of_200_that_overlap_by_50():
    image = colour_image(TP53, "z-curve")

    assert image.shape == (8, 200, 3)
    assert_array_equal(image[1:, :50], image[:-1, 150:])
    assert_array_equal(image[2], (signals(TP53[300:500], "z-curve").T + 1) * 127.5)


@pytest.mark.parametrize("transform", ["z-curve", "tetrahedron"])
def test_grey_image_is_the_luma_of_the_colour_image(transform):
    luma = Image.fromarray(colour_image(TP53, transform)).convert("L")

    assert_allclose(grey_image(TP53, transform), np.asarray(luma), atol=1)


def test_hog_of_a_horizontal_ramp_fills_one_bin_of_each_cell():
    cells = hog_features(np.tile(np.arange(200.0), (8, 1))).reshape(4, 9)

    assert_allclose(cells, [[0.5] + [0] * 8] * 4, atol=1e-5)


def test_short_sequence_has_36_features_with_its_own_window():
    image = grey_image(random_bases(122), "z-curve", window=20, overlap=5)

    assert image.shape == (8, 20)
    assert np.linalg.norm(hog_features(image)) == pytest.approx(1)


@pytest.mark.parametrize("transform", ["z-curve", "tetrahedron"])
def test_relative_features_see_a_substitution_at_every_position(transform):
    def change(sequence):
        return network_input(sequence, CDKN2A, transform=transform, features="relative")[36:]

    assert not change(CDKN2A).any()
    for at, base in enumerate(CDKN2A):
        assert change(CDKN2A[:at] + "CGTA"["ACGT".index(base)] + CDKN2A[at + 1 :]).any()


def test_sketch_recognises_parts_and_strands_but_not_other_sequences():
    sketches = {"KRAS": sketch(KRAS), "TP53": sketch(TP53)}

    assert recognise(reverse(mutate(TP53, "c.524G>A")[400:600]), sketches) == "TP53"
    assert recognise(random_bases(500) + KRAS + random_bases(5000, 1), sketches) == "KRAS"
    assert recognise(CDKN2A + random_bases(100_000), sketches) is None
