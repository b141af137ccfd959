import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from credent._models.distributions.mixture import Mixture
from credent._models.distributions.shapes import SHAPES, LongTailed

REFERENCES = {
    "gaussian": stats.norm(),
    "student": stats.t(4, scale=np.sqrt(0.5)),
}


@pytest.mark.parametrize("family", REFERENCES)
def test_noise_agrees_with_scipy(family):
    noise, reference, z = SHAPES[family], REFERENCES[family], np.linspace(-30, 30, 121)
    assert reference.std() == pytest.approx(1)
    np.testing.assert_allclose(noise.cdf(z), reference.cdf(z), rtol=1e-10)
    np.testing.assert_allclose(noise.logpdf(z), reference.logpdf(z), rtol=1e-12)
    np.testing.assert_allclose(noise.log_tail(z), reference.logsf(z), rtol=1e-9, atol=1e-15)
    slope = (reference.logpdf(z + 1e-5) - reference.logpdf(z - 1e-5)) / 2e-5
    np.testing.assert_allclose(noise.score(z), slope, atol=1e-6)
    assert noise.quantile(0.03) == pytest.approx(reference.ppf(0.03))
    assert noise.mean_absolute == pytest.approx(reference.expect(abs))
    assert stats.kstest(noise.sample(np.random.default_rng(0), (5000,)), reference.cdf)[1] > 1e-3


@pytest.mark.parametrize("family", SHAPES)
def test_the_quick_forms_agree_with_the_plain_ones(family):
    noise, z = SHAPES[family], np.r_[np.linspace(-12, 12, 2401), -1e30, 1e30]
    np.testing.assert_allclose(noise.rough_cdf(z), noise.cdf(z), rtol=0, atol=3e-6)
    density = np.exp(noise.logpdf(z))
    np.testing.assert_allclose(noise.density_and_slope(z), [density, density * noise.score(z)])


def test_long_tailed_noise_is_a_mixture_of_the_other_two():
    noise, z = LongTailed(), np.linspace(-60, 60, 241)

    def blend(method, z):
        core, tail = (getattr(reference, method)(z) for reference in REFERENCES.values())
        return (1 - noise.SHARE) * core + noise.SHARE * tail

    np.testing.assert_allclose(noise.cdf(z), blend("cdf", z), rtol=1e-9)
    np.testing.assert_allclose(noise.logpdf(z), np.log(blend("pdf", z)), rtol=1e-12)
    slope = np.log(blend("pdf", z + 1e-5) / blend("pdf", z - 1e-5)) / 2e-5
    np.testing.assert_allclose(noise.score(z), slope, atol=1e-6)
    for q in (1e-8, 0.03, 0.5, 0.9):
        assert blend("cdf", noise.quantile(q)) == pytest.approx(q)
    far = np.sum(noise.sample(np.random.default_rng(0), (10**6,)) < -4)
    assert stats.binomtest(far, 10**6, blend("cdf", -4)).pvalue > 1e-3


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    noise=st.sampled_from(list(SHAPES.values())),
    components=st.integers(1, 40),
    log_spread=st.floats(-6, 5),
    sd_variation=st.floats(0, 3),
    q=st.sampled_from([1e-9, 1e-3, 0.05, 0.25, 0.5, 0.7, 0.999]),
)
def test_quantile_inverts_cdf(noise, components, log_spread, sd_variation, q):
    rng = np.random.default_rng(components)
    location = 10**log_spread * rng.standard_t(2, (20, components))
    sd = np.exp(sd_variation * rng.standard_normal((20, components)))
    mixture = Mixture(location, sd, noise)
    np.testing.assert_allclose(mixture.cdf(mixture.quantile(q)), q, rtol=1e-5)


def test_a_typical_quantile_takes_under_three_passes(monkeypatch):
    rng, cells = np.random.default_rng(0), []
    location, log_sd = rng.normal(0, [[[0.7]], [[0.3]]], (2, 200, 400))
    step = Mixture._halley_step
    monkeypatch.setattr(Mixture, "_halley_step", lambda *a: cells.append(len(a[1])) or step(*a))
    Mixture(location, np.exp(log_sd), SHAPES["gaussian"]).quantile(0.05)
    assert 200 <= sum(cells) < 3 * 200


def crps_over_all_pairs(location, sd, y):
    """Grimit et al. (2006), for a mixture of Gaussians."""
    to_y = stats.foldnorm.mean(np.abs(location - y) / sd, scale=sd).mean()
    pair_sd = np.hypot(sd, sd[:, None])
    z = (location - location[:, None]) / pair_sd
    return to_y - np.mean(pair_sd * (2 * stats.norm.pdf(z) + z * (2 * stats.norm.cdf(z) - 1))) / 2


@pytest.mark.parametrize("shape", ["one", "typical", "two modes", "spikes", "an outlying draw"])
def test_crps_equals_the_closed_form(shape):
    rng = np.random.default_rng(0)
    z = rng.standard_normal((2, 300))
    location, sd = {
        "one": (np.array([2.0]), np.array([0.5])),
        "typical": (z[0], np.exp(0.5 * z[1])),
        "two modes": (3 * np.sign(z[0]) + 0.1 * z[1], np.full(300, 0.1)),
        "spikes": (z[0], np.full(300, 1e-4)),
        "an outlying draw": (np.append(z[0], 1e4), np.append(np.ones(300), 100)),
    }[shape]
    y = np.array([-500, -3, 0, 0.4, 2, 9])
    mixture = Mixture(np.tile(location, (6, 1)), np.tile(sd, (6, 1)), SHAPES["gaussian"])
    expected = [crps_over_all_pairs(location, sd, value) for value in y]
    np.testing.assert_allclose(
        mixture.squared_tails(y).sum(axis=0), expected, rtol=2e-3 if shape == "spikes" else 2e-4
    )
