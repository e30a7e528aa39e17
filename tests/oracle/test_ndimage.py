"""scipy.ndimage, on seeded random calls."""

import os
import random
from functools import partial

import numpy as np
import pytest
import xarray as xr
from scipy import ndimage
from scipy_programs import assert_within

MODES = ["reflect", "constant", "nearest", "mirror", "wrap"]
SHAPES = [(23,), (1, 9), (17, 21), (6, 70), (7, 9, 8), (5, 1, 6), (4, 3, 5, 4)]
DTYPES = ["u1", "i2", "u2", "i8", "f4", "f8"]
SEED = int(os.environ.get("NDC_TEST_SEED", "1"))
pytestmark = pytest.mark.filterwarnings("ignore")


class Calls:
    """Collects calls on arrays of its own, and then runs them all in one script."""

    def __init__(self):
        self.random, self.rng = random.Random(SEED), np.random.default_rng(SEED)
        self.arrays, self.texts = {}, []

    def name(self, array):
        name = f"a{len(self.arrays)}"
        self.arrays[name] = np.asfortranarray(array) if self.random.random() < 0.2 else array
        return name

    def image(self, dtypes=DTYPES, shapes=SHAPES):
        shape, dtype = self.random.choice(shapes), self.random.choice(dtypes)
        values = self.rng.random(shape) * 100
        return self.name(
            (values + 1j * values.T.reshape(shape) if "c" in dtype else values).astype(dtype)
        ), shape

    def mask(self, shape, share=0.5):
        return self.name(self.rng.random(shape) < share)

    def some(self, **options):
        """About half of the keywords, each with one of its values."""
        chosen = [f"{key}={self.random.choice(values)!r}" for key, values in options.items()]
        return "".join(f", {text}" for text in chosen if self.random.random() < 0.6)

    def sizes(self, shape, most=5):
        return tuple(self.random.randint(1, most) for _ in shape)

    def origin(self, sizes):
        return tuple(self.random.randint(-(size // 2), (size - 1) // 2) for size in sizes)

    def add(self, *texts):
        self.texts += texts

    def check(self, ndc, ulps=0):
        """Floats may differ by `ulps` of the largest element, or of 100."""

        def tolerance(text, want):
            if want.dtype.kind in "fc":
                size = np.abs(want[np.isfinite(want)]).max(initial=100)
                return 0, ulps * np.finfo(want.dtype).eps * size
            # SciPy's own truncation of a flat area depends on the processor's exp.
            return 0, int("gaussian" in text and want.dtype.kind in "iu" and 1 in want.shape)

        assert_within(tolerance, ndc, self.texts, self.arrays)


@pytest.fixture
def calls():
    return Calls()


def test_linear_filters_have_the_same_bits(ndc, calls):
    for _ in range(25):
        x, shape = calls.image([*DTYPES, "c8", "c16"])
        sizes, axis = calls.sizes(shape), calls.random.randrange(len(shape))
        edge = partial(calls.some, mode=MODES, cval=[1, 2.5])
        weights, taps = (
            calls.name(calls.rng.random(sizes) / 60),
            calls.name(calls.rng.random(sizes[0] * 7) / 30),
        )
        for name in ["correlate", "convolve"]:
            calls.add(
                f"ndimage.{name}({x}, {weights}, origin={calls.origin(sizes)}{edge()})",
                f"ndimage.{name}1d({x}, {taps}, {axis}{calls.some(origin=[-2, 3])}{edge()})",
                f"ndimage.{name}({x}, {taps}, axes=[{axis}]{edge()})[::-2, ...][..., 1::3]",
            )
        calls.add(
            f"ndimage.sobel({x}, {axis}{edge()})",
            f"ndimage.prewitt({x}, {axis}, mode={[calls.random.choice(MODES) for _ in shape]})",
            f"ndimage.laplace({x}{edge()})",
        )
    calls.check(ndc)


def test_smoothing(ndc, calls):
    for _ in range(25):
        x, shape = calls.image()
        sizes, axis = calls.sizes(shape, 9), calls.random.randrange(len(shape))
        edge = partial(calls.some, mode=MODES, cval=[1, 2.5])
        sigmas = [calls.random.choice([0, 0.6, 1.5, 4]) for _ in shape]
        calls.add(
            f"ndimage.gaussian_filter({x}, {sigmas}{calls.some(truncate=[2], radius=[3])}{edge()})",
            f"ndimage.gaussian_filter({x}, 1, order={calls.sizes(shape, 3)}, output='f8'{edge()})",
            f"ndimage.gaussian_filter({x}, 1.2, axes={axis}{edge()})",
            f"ndimage.gaussian_filter1d({x}, 2, {axis}, {axis}, float32{edge()})",
            f"ndimage.gaussian_laplace({x} * 1.0, 1.5{edge()})",
            f"ndimage.gaussian_gradient_magnitude({x} * 1.0, 0.8{edge()})",
            f"ndimage.uniform_filter({x}, {sizes}, origin={calls.origin(sizes)}{edge()})",
            f"ndimage.uniform_filter1d({x}, 70, {axis}{edge()})",
        )
    z = calls.image(["c16"], [(8, 9)])[0]
    calls.add(
        f"ndimage.correlate({z}, {z}[:2, :3] / 100, mode='constant', cval=1j)",
        f"ndimage.convolve1d({z}.real, {z}[0] / 100)",
        f"ndimage.gaussian_filter({z}, 1)",
        f"ndimage.uniform_filter({z}.real > 20, 2)",
    )
    calls.check(ndc, 64)


def test_rank_filters(ndc, calls):
    for _ in range(25):
        x, shape = calls.image([*DTYPES, "i1", "?"])
        sizes, axis = calls.sizes(shape), calls.random.randrange(len(shape))
        edge = partial(calls.some, mode=MODES, cval=[1])
        footprint = calls.rng.random(sizes) < 0.7
        footprint.flat[0] = True
        # SciPy's rank filters of one axis ignore a footprint's holes.
        footprint = calls.name(footprint | (len(shape) == 1))
        origin = f"origin={calls.origin(sizes)}"
        window = calls.random.choice([f"size={sizes}", f"footprint={footprint}"])
        heights = calls.name(calls.rng.integers(0, 9, sizes))
        calls.add(
            f"ndimage.median_filter({x}, {window}, {origin}{edge()})",
            f"ndimage.percentile_filter({x}, {calls.random.choice([0, 20, -10, 100])}, "
            f"{window}{edge()})",
            f"ndimage.rank_filter({x}, -1, {window}{edge()})",
            f"ndimage.minimum_filter1d({x}, 11, {axis}{calls.some(origin=[-5, 2])}{edge()})",
            f"ndimage.maximum_filter({x}, 9, axes=[{axis}]{edge()})",
            f"ndimage.grey_closing({x} * 1.0, structure={heights}, {origin}{edge()})",
        )
        for name in [
            "minimum_filter",
            "maximum_filter",
            "grey_erosion",
            "grey_dilation",
            "grey_opening",
        ]:
            calls.add(f"ndimage.{name}({x}, {window}, {origin}{edge()})")
        calls.add(*(f"ndimage.{name}_tophat({x}, {window})" for name in ["white", "black"]))
    for dtype in ["u1", "f4", "f8"]:
        x, line = calls.image([dtype], [(40, 50)])[0], calls.image([dtype], [(900,)])[0]
        calls.add(
            f"ndimage.median_filter({x}, 21)",
            f"ndimage.percentile_filter({x}, 30, footprint={calls.mask((25, 30), 0.6)}, "
            "mode='wrap')",
            f"ndimage.median_filter({line}, 401, mode='nearest')",
            f"ndimage.median_filter(stack([{line}, {line}[::-1]], 1), (400, 1))",
            f"ndimage.morphological_gradient({x}, 3)",
        )
    calls.check(ndc)


def test_binary_morphology(ndc, calls):
    for _ in range(25):
        shape = calls.random.choice(SHAPES)
        x, sizes = calls.mask(shape, calls.random.choice([0.05, 0.6, 0.9])), calls.sizes(shape, 4)
        structure = calls.rng.random(sizes) < 0.5
        structure[tuple(size // 2 for size in sizes)] = True
        structure, full = calls.name(structure), f"ones({(3,) * len(shape)})"
        for name in ["erosion", "dilation", "opening", "closing"]:
            which = calls.random.choice(["None", structure, full])
            mask = calls.random.choice(["None", calls.mask(shape, 0.7)])
            more = calls.some(iterations=[0, 2, 11], border_value=[1])
            calls.add(f"ndimage.binary_{name}({x}, {which}, mask={mask}{more}, brute_force=True)")
        calls.add(
            f"ndimage.binary_dilation({x}, {structure}, origin={calls.origin(sizes)})",
            f"ndimage.binary_propagation({x}, mask={calls.mask(shape)})",
            f"ndimage.binary_fill_holes({x}{calls.some(axes=[(0,)])})",
            f"ndimage.binary_fill_holes({x}, {full})",
            f"ndimage.generate_binary_structure({len(shape)}, 2)",
        )
    calls.check(ndc)


def test_labels_and_distances(ndc, calls):
    for shape in [*SHAPES, (150, 130), (40, 9, 64), (1, 1), (300, 2)] * 2:
        x = calls.mask(shape, calls.random.choice([0.1, 0.35, 0.6, 0.97]))
        structure = calls.rng.random((3,) * len(shape)) < 0.3
        for which in [
            "None",
            f"ones({structure.shape})",
            calls.name(structure | np.flip(structure)),
        ]:
            calls.add(f"ndimage.label({x}, {which})[0]", f"ndimage.label({x}, {which})[1]")
        if not calls.arrays[x].all():
            sampling = [calls.random.choice([0.5, 1, 3]) for _ in shape]
            calls.add(
                f"ndimage.distance_transform_edt({x})",
                f"ndimage.distance_transform_edt({x}, {sampling})",
                f"ndimage.distance_transform_edt({x}, {sampling}, False, True)",
            )
    calls.add(
        "ndimage.label(zeros((0, 3)))[0]",
        "ndimage.label(eye(9), output=uint8)[0]",
        "ndimage.label(3)[0]",
    )
    calls.check(ndc)


def test_measurements(ndc, calls):
    for _ in range(12):
        x, shape = calls.image()
        labels = calls.rng.permutation(np.arange(np.prod(shape)) % 5).reshape(shape)
        labels, distinct = calls.name(labels.astype("i4")), calls.name(calls.rng.random(shape))
        for index in ["None", "2", "[3, 1, 1, 0]", "arange(1, 5)", "[2, 1000000, -4, 7]"]:
            names = ["sum_labels", "mean", "variance", "standard_deviation", "minimum", "maximum"]
            calls.add(
                *(f"ndimage.{name}({x} // 1, {labels}, {index})" for name in names[:1] + names[4:])
            )
            calls.add(*(f"ndimage.{name}({distinct}, {labels}, {index})" for name in names[1:4]))
            calls.add(f"array(ndimage.center_of_mass({distinct}, {labels}, {index}))")
            calls.add(
                *(
                    f"array(ndimage.{end}_position({distinct}, {labels}, {index}))"
                    for end in names[4:]
                )
            )
        calls.add(
            f"ndimage.median({x}, {labels}, [4, 2, 0])",
            f"ndimage.median({x}, {labels})",
            f"ndimage.mean({x}, {labels} / 2, [0.5, 2])",
            f"ndimage.maximum({x})",
            *(f"array(ndimage.extrema({distinct}, {labels}, [3, 1])[{part}])" for part in range(4)),
            f"ndimage.morphological_laplace({x}, 3)",
            f"ndimage.spline_filter1d({x}, 3, 0, mode='reflect')",
            f"{x}[ndimage.find_objects(({labels} == 3) * "
            f"({distinct} > {distinct}[{labels} == 3].mean() / 2) * 2)[1]]",
        )
    calls.check(ndc, 64)


def test_interpolation(ndc, calls):
    for _ in range(30):
        x, shape = calls.image([*DTYPES, "c16"], SHAPES[:-1])
        modes = [*MODES, "grid-constant", "grid-wrap"]
        # Without the prefilter, a sum of integers often lies at a half, where last bits decide.
        filters = [True] if calls.arrays[x].dtype.kind in "iu" else [False, True]
        how = partial(calls.some, order=range(6), mode=modes, cval=[7.25], prefilter=filters)
        rank = len(shape)
        matrix = calls.name(np.eye(rank) + calls.rng.normal(0, 0.4, (rank, rank)))
        points = calls.name(calls.rng.uniform(-30, 50, (rank, 5, 8)) / calls.random.choice([1, 8]))
        calls.add(
            f"ndimage.shift({x}, {[calls.random.choice([0, -2, 0.3, 31.2]) for _ in shape]}"
            f"{how()})",
            f"ndimage.zoom({x}, {[calls.random.choice([1, 0.6, 2.3]) for _ in shape]}{how()})",
            f"ndimage.zoom({x}.real * 1.0, 2, grid_mode=True{how()})",
            f"ndimage.affine_transform({x}, {matrix}, 1.3{how()})",
            f"ndimage.affine_transform({x}, diag({matrix}), -0.7, {calls.sizes(shape, 9)}{how()})",
            f"ndimage.affine_transform({x}, hstack([{matrix}, {matrix}[:, :1]]){how()})",
            f"ndimage.map_coordinates({x}, {points}{how()})",
            f"ndimage.spline_filter({x}{calls.some(order=[2, 5], mode=modes)})",
        )
        if rank > 1:
            angle = calls.random.choice([17, -100.5, 90, 180, 270])
            calls.add(
                f"ndimage.rotate({x}, {angle}{calls.some(axes=[(0, -1)], reshape=[False])}{how()})"
            )
    calls.check(ndc, 512)


@pytest.mark.parametrize("ndc", [{}], indirect=True)
@pytest.mark.parametrize("chunks", [None, (1, 150, 160), (16, 32, 32)])
def test_a_volume_larger_than_the_budget(ndc, rng, chunks):
    x = rng.random((90, 150, 160), "f4")
    encoding = {"v": {"chunksizes": chunks, "zlib": True}} if chunks else {}
    xr.Dataset({"v": (("z", "y", "x"), x)}).to_netcdf("v.nc", encoding=encoding)
    for text in [
        "ndimage.gaussian_filter(x, 3, mode='wrap')",
        "ndimage.label(x > 0.7)[0]",
        "ndimage.binary_fill_holes(x > 0.3)",
        "ndimage.rotate(x, 20, order=1)",
    ]:
        np.testing.assert_allclose(ndc.array(text, "v.nc:/v", "--memory", "4M"), eval(text), 1e-6)


@pytest.mark.parametrize("angle", [45, -45, 135, 225, 315, 405, 30, 60])
def test_a_rotation_breaks_ties_as_scipy_does(ndc, angle):
    for x in [np.arange(16).reshape(4, 4), np.arange(35).reshape(5, 7)]:
        got = ndc.array(f"ndimage.rotate({x.tolist()}, {angle}, order=0)")
        np.testing.assert_array_equal(got, ndimage.rotate(x, angle, order=0))


def test_names_and_coordinates_are_kept(ndc, rng):
    coordinates = {"lat": [10.0, 20, 30, 40], "lon": np.arange(5.0)}
    t = xr.DataArray(rng.random((4, 5)), coordinates, name="t", attrs={"units": "K"})
    t.to_netcdf("t.nc")
    for text, want in {
        "ndimage.gaussian_filter1d(x, 1, axis='lon')": ndimage.gaussian_filter1d(t, 1, 1),
        "ndimage.median_filter(x, 3, axes='lat')": ndimage.median_filter(t, (3, 1)),
        "ndimage.shift(x, 1, order=0)": ndimage.shift(t, 1, order=0),
    }.items():
        ndc.run(text, "t.nc:/t", "-o", "out.nc:/t")
        got = xr.load_dataarray("out.nc")
        xr.testing.assert_allclose(got, t.copy(data=want))
        assert got.units == "K"
    for order, units in {1: None, (0, 2): None, (0, 0): "K"}.items():
        ndc.run(f"ndimage.gaussian_filter(x, 1, {order})", "t.nc:/t", "-o", "out.nc:/t")
        got = xr.load_dataarray("out.nc")
        xr.testing.assert_allclose(got, t.copy(data=ndimage.gaussian_filter(t, 1, order)))
        assert got.attrs.get("units") == units
    got = ndc.array("ndimage.sum_labels(x, x.T > 0.5, [1])", "t.nc:/t", "--strict")
    np.testing.assert_allclose(got, [t.where(t > 0.5).sum()])
