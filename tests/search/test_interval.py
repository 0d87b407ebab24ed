import random

import pytest

from ces_mcp.jobs.search.comparison import critical_t, mean_interval


@pytest.mark.parametrize(
    ("freedom", "tabled"),
    [(1, 12.7062), (2, 4.3027), (3, 3.1824), (9, 2.2622), (30, 2.0423), (120, 1.9799), (1000, 1.9623)],
)
def test_critical_values_are_those_of_the_t_table(freedom, tabled):
    assert critical_t(freedom) == pytest.approx(tabled, abs=5e-5)


def test_the_approximation_takes_over_without_a_step():
    assert critical_t(1001) == pytest.approx(critical_t(1000), abs=1e-5)
    assert critical_t(10**7) == pytest.approx(1.95996, abs=1e-5)


def test_students_sleep_data_gives_the_published_paired_interval():
    first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    differences = [a - b for a, b in zip(first, second, strict=True)]
    assert mean_interval(differences) == pytest.approx((-2.4598858, -0.7001142), abs=1e-7)


def test_one_value_has_no_interval():
    assert mean_interval([]) is None
    assert mean_interval([0.5]) is None


def test_it_covers_the_true_change_of_hit_or_miss_scores_19_times_in_20():
    chance = random.Random(1)
    intervals = [
        mean_interval([(chance.random() < 0.7) - (chance.random() < 0.5) for _ in range(30)])
        for _ in range(2000)
    ]
    assert sum(low <= 0.2 <= high for low, high in intervals) / 2000 == pytest.approx(0.95, abs=0.015)
