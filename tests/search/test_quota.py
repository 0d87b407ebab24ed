import pytest

from ces_mcp.jobs.search.checks import DailyQuota
from ces_mcp.models.times import chronological


@pytest.mark.parametrize(
    ("now", "yesterday", "today", "renewed"),
    [
        ("2026-01-15T20:00:00Z", "2026-01-15T07:59:59Z", "2026-01-15T08:00:00Z", "2026-01-16 08:00"),
        ("2026-07-16T03:00:00Z", "2026-07-15T06:59:59Z", "2026-07-15T07:00:00Z", "2026-07-16 07:00"),
        ("2026-03-08T20:00:00Z", "2026-03-08T07:59:59Z", "2026-03-08T08:00:00Z", "2026-03-09 07:00"),
    ],
    ids=["winter", "summer", "the clocks change"],
)
def test_the_day_begins_at_midnight_pacific_time(now, yesterday, today, renewed):
    quota = DailyQuota.of(5, [yesterday, "", *[today] * 4], chronological(now))
    assert (quota.left, quota.shortfall(1)) == (1, "")
    assert f"has 1 left until {renewed} UTC" in quota.shortfall(2)
