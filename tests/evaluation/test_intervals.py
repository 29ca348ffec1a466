"""Intervals over seeds and targets."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ketsmith.evaluation.statistics import along_curve, bootstrap, over_seeds


def table(values):
    return pd.DataFrame(values).rename_axis("target_id")


@pytest.mark.parametrize(("seeds", "seed_spread"), [(3, 0), (3, 0.3), (3, 1), (5, 1)])
def test_the_interval_holds_the_truth_as_often_as_it_says(seeds, seed_spread):
    rng, held = np.random.default_rng(0), []
    for _ in range(300):
        values = rng.normal(size=(40, 1)) + seed_spread * rng.normal(size=seeds)
        interval = over_seeds(table(values + 0.3 * rng.normal(size=(40, seeds))))
        held.append(interval.low < 0 < interval.high)
    assert 0.88 < np.mean(held) < 0.99


def test_where_only_seeds_differ_it_is_students_and_a_paired_one_is_welchs():
    one, other = [0.5, 0.6, 0.8], [0.3, 0.35]
    expected = stats.ttest_1samp(one, 0).confidence_interval()
    assert over_seeds(table([one] * 9))[1:] == pytest.approx(tuple(expected))
    hardness = np.arange(9)[:, None]  # which pairing takes out
    expected = stats.ttest_ind(one, other, equal_var=False).confidence_interval()
    assert over_seeds(table(one + hardness), table(other + hardness))[1:] == pytest.approx(
        tuple(expected)
    )


def test_a_curves_interval_covers_seeds_and_stays_a_fidelity():
    one_seed = table(np.linspace(0.4, 0.6, 100))
    expected = stats.norm.interval(0.95, 0.5, one_seed[0].sem())
    assert along_curve(one_seed)[1:] == pytest.approx(expected, abs=1e-5)
    assert along_curve(table([[0.4, 0.9]] * 9)) == pytest.approx((0.65, 0, 1))


@pytest.mark.parametrize("targets", [2, 3, 5, 10])
def test_a_few_targets_show_a_difference_that_is_not_there_one_time_in_twenty(targets):
    index = pd.RangeIndex(targets, name="target_id")
    noise = np.random.default_rng(0).normal(size=(400, targets))
    claims = [bootstrap(pd.Series(row, index)).sign != 0 for row in noise]
    assert 0.02 < np.mean(claims) < 0.08
