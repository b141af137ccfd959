"""What makes an accept test valid: reversibility, and a known change of volume."""

import numpy as np
import pytest
from support.targets import skewed_function

from credent import Density, leapfrog
from credent._inference.engines.compiled import CompiledEngine

Q, P = np.array([0.3, 1.0, 0.5]), np.array([2.0, -1.0, 2.0]) / 3
DYNAMICS = ["hamiltonian", "microcanonical"]


def integrate(dynamics, q, p, step_size=0.05, n_steps=20):
    q, p = q.copy(), p.copy()
    engine = CompiledEngine(skewed_function().density, len(q))
    return q, p, engine.integrate(dynamics, q, p, step_size, n_steps)


def logp(q):
    return skewed_function().density.logp_and_grad(q)[0]


def jacobian(function, point, directions, h=1e-6):
    ends = [(function(point + h * d), function(point - h * d)) for d in directions]
    return np.transpose([(ahead - behind) / (2 * h) for ahead, behind in ends])


@pytest.mark.parametrize("dynamics", DYNAMICS)
def test_turning_round_retraces_the_path(dynamics):
    q, p, error = integrate(dynamics, Q, P)
    back_q, back_p, back_error = integrate(dynamics, q, -p)
    assert np.linalg.norm(q - Q) > 0.1
    assert np.r_[back_q, -back_p, -back_error] == pytest.approx(np.r_[Q, P, error], abs=1e-10)


@pytest.mark.parametrize("dynamics", DYNAMICS)
def test_the_energy_error_is_of_second_order(dynamics):
    coarse, fine = (integrate(dynamics, Q, P, 1 / n, n)[2] for n in (200, 400))
    assert coarse / fine == pytest.approx(4, rel=0.01)


def test_hamiltonian_dynamics_keep_volume_and_report_their_energy_error():
    def flow(state):
        return np.concatenate(integrate("hamiltonian", state[:3], state[3:])[:2])

    assert np.linalg.det(jacobian(flow, np.r_[Q, P], np.eye(6))) == pytest.approx(1, abs=1e-6)
    q, p, error = integrate("hamiltonian", Q, P)
    assert error == pytest.approx(logp(Q) - logp(q) + (p @ p - P @ P) / 2)


def test_the_microcanonical_energy_error_accounts_for_the_change_of_volume():
    def flow(state):
        return np.concatenate(integrate("microcanonical", state[:3], state[3:])[:2])

    along_the_sphere = np.linalg.svd(np.r_[0, 0, 0, P][None])[2][1:]
    stretch = np.linalg.svd(jacobian(flow, np.r_[Q, P], along_the_sphere), compute_uv=False)
    q, velocity, error = integrate("microcanonical", Q, P)
    assert np.linalg.norm(velocity) == pytest.approx(1)
    assert error == pytest.approx(logp(Q) - logp(q) - np.log(stretch).sum(), abs=1e-6)


def test_leapfrog_takes_the_textbook_s_step_and_leaves_its_arguments_alone():
    q, p = np.array([1.0]), np.array([0.0])
    end = leapfrog(lambda x: (-(x @ x) / 2, -x), q, p, step_size=0.5, n_steps=1)
    assert np.concatenate(end) == pytest.approx([0.875, -0.46875])
    assert (q[0], p[0]) == (1, 0)


def test_leapfrog_runs_backwards_with_a_negative_step():
    density = skewed_function().density
    there = leapfrog(density, Q, P, 0.05, 30)
    assert np.concatenate(leapfrog(density, *there, -0.05, 30)) == pytest.approx(np.r_[Q, P])


@pytest.mark.parametrize(
    ("density", "p", "message"),
    [
        (Density.from_logp(np.sum), P, "needs a gradient"),
        (lambda q: (0.0, 0 * q), P[:2], "one shape"),
        (lambda q: (0.0 if q[0] < 1 else np.nan, 0 * q), P, "not finite"),
    ],
)
def test_leapfrog_names_what_is_wrong(density, p, message):
    with pytest.raises(ValueError, match=message):
        leapfrog(density, Q, p, 0.5, 10)
