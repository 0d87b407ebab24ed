"""Google's daily quota of search evaluations."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from ces_mcp.models.times import chronological


@dataclass(frozen=True)
class DailyQuota:
    limit: int
    used: int
    renewed_at: datetime

    @classmethod
    def of(cls, limit: int, create_times: Iterable[str], now: float) -> "DailyQuota":
        """Google Cloud's daily quotas begin again at midnight, Pacific time."""
        zone = ZoneInfo("America/Los_Angeles")
        midnight = datetime.combine(datetime.fromtimestamp(now, zone), time.min, zone)
        next_midnight = midnight + timedelta(days=1)
        used = sum(
            midnight.timestamp() <= chronological(each) < next_midnight.timestamp() for each in create_times
        )
        return cls(limit, used, next_midnight.astimezone(UTC))

    @property
    def left(self) -> int:
        return max(self.limit - self.used, 0)

    def shortfall(self, needed: int) -> str:
        """Returns an empty string if enough evaluations are left."""
        if needed <= self.left:
            return ""
        return (
            f"This needs {needed} of the day's quota of {self.limit} search evaluations, and the project has "
            f"{self.left or 'none'} left until {self.renewed_at:%Y-%m-%d %H:%M} UTC. Nothing was started. "
            "If Google has raised the quota, say so with --search-quota."
        )
