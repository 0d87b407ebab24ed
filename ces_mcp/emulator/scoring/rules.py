"""The thresholds and switches that apply to one evaluation: the app's, under the evaluation's overrides."""

from dataclasses import dataclass
from typing import Any

from ces_mcp.emulator.scoring import judges
from ces_mcp.emulator.state import Store
from ces_mcp.models.base import Json
from ces_mcp.names import parent_of


@dataclass(frozen=True)
class Rules:
    thresholds: Json
    metrics: Json
    expectations: list[Json]
    harsh: bool
    """Whether the similarity judge fails a close call this time."""

    @classmethod
    def of(cls, store: Store, evaluation: Json, *, harsh: bool) -> "Rules":
        app = store.get(parent_of(evaluation["name"]))
        definition = evaluation.get("golden") or evaluation.get("scenario", {})
        return cls(
            _overlaid(
                app.get("evaluationMetricsThresholds", {}),
                evaluation.get("evaluationMetricsThresholdOverride", {}),
            ),
            dig(app, "evaluationSettings.metricsConfig", {})
            | evaluation.get("evaluationMetricsConfigOverride", {}),
            [store.find(name) or {"name": name} for name in definition.get("evaluationExpectations", ())],
            harsh,
        )

    def golden(self, path: str, default: Any, override: Json | None = None) -> Any:
        """A setting under goldenEvaluationMetricsThresholds, unless `override` has its last name."""
        general = dig(self.thresholds, f"goldenEvaluationMetricsThresholds.{path}", default)
        return (override or {}).get(path.rpartition(".")[2], general)

    def measures_hallucination(self, kind: str, override: str | None = None) -> bool:
        general = self.thresholds.get("hallucinationMetricBehavior")
        return (override or self.thresholds.get(f"{kind}HallucinationMetricBehavior", general)) != "DISABLED"

    def measures(self, path: str) -> bool:
        return enabled(dig(self.metrics, path, None))

    def custom_results(self, turns: list[Json]) -> list[Json]:
        return [judges.custom(expectation, turns) for expectation in self.expectations]


def enabled(config: Json | None) -> bool:
    """Each metric's config has one field, its switch. No config leaves it on; an empty one is `false`."""
    return config is None or any(config.values())


def dig(value: Any, path: str, default: Any) -> Any:
    for name in path.split("."):
        if name not in value:
            return default
        value = value[name]
    return value


def _overlaid(base: Json, override: Json) -> Json:
    return base | {
        key: _overlaid(base.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in override.items()
    }
