"""The distribution of a new measurement, as a mixture over a posterior's draws."""

from typing import Any

from credent._models.distributions.base import Distribution
from credent._models.distributions.point_masses import PointMasses
from credent._models.distributions.recording import Recording
from credent._models.distributions.rounded import Grid

__all__ = ["Distribution", "Grid", "PointMasses", "Recording", "recording_from_record"]


def recording_from_record(record: dict[str, Any]) -> Recording:
    fields = dict(record)
    return {kind.name: kind for kind in (Recording, PointMasses, Grid)}[fields.pop("name")](
        **fields
    )
